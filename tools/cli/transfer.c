/* This file is `karst world export` and `karst world import`. */
#include <errno.h>
#include <string.h>

#include "client-lib/local/world_files.h"
#include "tools/cli/output.h"
#include "tools/cli/remote.h"
#include "tools/cli/report.h"

static int show_progress(void *context, uint64_t done, uint64_t total)
{
    cli_progress *bar = context;
    bar->total = total;
    bar->unit = "edits";
    if (done > 0)
        cli_progress_show(bar, done);
    return 0;
}

static karst_waiter waiter_with_bar(cli_call *call, const cli_remote *remote, cli_progress *bar)
{
    karst_waiter waiter = cli_remote_waiter(call, remote);
    waiter.progress = show_progress;
    waiter.context = bar;
    return waiter;
}

static int write_to(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) != size;
}

static karst_status export_world(cli_call *call, const cli_remote *remote)
{
    cli_output output;
    karst_status status = cli_output_open(call, call->arguments[1], &output);
    karst_world_file file = {.name = call->arguments[1], .write = write_to, .context = output.file};
    cli_progress bar = cli_progress_begin("export", 1);
    karst_waiter waiter = waiter_with_bar(call, remote, &bar);
    uint64_t revision = 0;
    /* Nobody else can edit a folder that this command has open. */
    if (status == KARST_OK)
        status = karst_export(&waiter, call->arguments[0], remote->def.local, &file, &revision);
    cli_progress_end(&bar);
    if (status == KARST_OK)
        status = cli_output_commit(&output);
    if (status == KARST_OK)
        status = cli_print_record(call, json_pack("{so sI sI}", "file", cli_json_text(output.name),
                                                  "revision", (json_int_t)revision, "bytes",
                                                  (json_int_t)output.size));
    karst_world_file_free(&file);
    cli_output_close(&output);
    return status;
}

static karst_status import_world(cli_call *call, const cli_remote *remote)
{
    if (karst_check_world_name(call->arguments[1], &call->problem) != KARST_OK)
        return call->problem.status;
    karst_world_file file = {fopen(call->arguments[0], "rb"), call->arguments[0]};
    if (!file.file)
        return karst_fail(&call->problem, KARST_ERR_STORAGE, "cannot read %s: %s", file.name,
                          strerror(errno));
    cli_progress bar = cli_progress_begin("import", 1);
    karst_waiter waiter = waiter_with_bar(call, remote, &bar);
    karst_world_info made;
    karst_status status = karst_import(&waiter, &file, call->arguments[1], &made);
    cli_progress_end(&bar);
    karst_world_file_free(&file);
    (void)fclose(file.file);
    return status == KARST_OK ? cli_print_made_world(call, &made) : status;
}

static karst_status run_export(cli_call *call)
{
    return cli_remote_run(call, export_world);
}

static karst_status run_import(cli_call *call)
{
    return cli_remote_run(call, import_world);
}

const cli_command cli_world_export = {
    .name = "world export",
    .arguments = "NAME FILE",
    .least_arguments = 2,
    .most_arguments = 2,
    .summary = "Save a world and its history as one file",
    .details = "The world may be in use: the file holds it as it was when the export began.\n"
               "For a trimmed world, that takes the right to fork it.\n\n"
               "  karst world export demo demo.karst\n",
    .flags = {CLI_REMOTE_FLAGS},
    .run = run_export,
};

const cli_command cli_world_import = {
    .name = "world import",
    .arguments = "FILE NAME",
    .least_arguments = 2,
    .most_arguments = 2,
    .summary = "Make a world from an exported file",
    .details = "It appears whole or not at all, and never replaces another.\n\n"
               "  karst world import demo.karst demo-again\n",
    .flags = {CLI_REMOTE_FLAGS},
    .run = run_import,
    .folder_use = CLI_CREATES_FOLDER,
};
