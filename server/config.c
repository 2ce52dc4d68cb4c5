#include "server/config.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "core/karst_edit.h"
#include "proto/layout/layout.h"
#include "proto/layout/suggest.h"
#include "server/config_file.h"

typedef enum setting_kind {
    NUMBER,
    FOLDER,
    ADDRESS
} setting_kind;

typedef struct setting {
    const char *key; /* In a file. The flag and the variable are spelled from it. */
    size_t offset;
    setting_kind kind;
    uint32_t min, max;
    const char *fallback, *help;
} setting;

#define FIELD(name) #name, offsetof(karstd_config, name)

enum {
    WORKERS_MAX = 256
};

static const setting settings[] = {
    {FIELD(data), FOLDER, 0, 0, "./karst-data", "The folder for worlds.db and cache.db."},
    {FIELD(viewer), FOLDER, 0, 0, "viewer",
     "The viewer's files. A relative path starts at karstd's own folder."},
    {FIELD(listen), ADDRESS, 0, 0, "127.0.0.1:7700",
     "The TCP protocol's address. Port 0 picks a free one."},
    {FIELD(http), ADDRESS, 0, 0, "127.0.0.1:7701", "The HTTP address. Port 0 picks a free one."},
    {FIELD(workers), NUMBER, 0, WORKERS_MAX, "0", "Threads that make tiles. 0 is one per CPU."},
    {FIELD(memory_cache_mb), NUMBER, 0, 1 << 20, "256",
     "MiB of tiles kept in memory. 0 keeps none."},
    {FIELD(disk_cache_mb), NUMBER, 0, 1 << 20, "1024",
     "MiB that cache.db may grow to. 0 uses no cache.db."},
    {FIELD(disk_queue_mb), NUMBER, 1, 1024, "8",
     "MiB of tiles waiting for cache.db. More are not written."},
    {FIELD(max_worlds), NUMBER, 1, 32768, "1024", "Worlds that may exist."},
    {FIELD(max_connections), NUMBER, 1, 1 << 20, "4096",
     "Open connections on each of the two ports."},
    {FIELD(request_kb), NUMBER, 320, 16384, "512", "KiB in one request frame."},
    {FIELD(layout_kb), NUMBER, 1, KARST_LAYOUT_MAX >> 10, "256",
     "KiB in a layout, and so in an HTTP body."},
    {FIELD(header_kb), NUMBER, 2, 32, "8", "KiB of headers in one HTTP request."},
    {FIELD(send_kb), NUMBER, 16, 4096, "256",
     "KiB of replies gathered for one write to a TCP client."},
    {FIELD(batch_tiles), NUMBER, 1, 8192, "4096", "Tiles in one request."},
    {FIELD(tiles_in_flight), NUMBER, 1, 1 << 20, "16384",
     "Tiles that one connection may have unanswered."},
    {FIELD(tiles_at_once), NUMBER, 1, 4096, "64",
     "Tiles made ahead of a client's reading, per priority."},
    {FIELD(requests_in_flight), NUMBER, 64, 4096, "256",
     "Requests other than for tiles that one connection may have unanswered."},
    {FIELD(query_work), NUMBER, 1, 1 << 24, "65536",
     "Blocks of 16 voxels cubed that one request for queries, props or a manifest may sample."},
    {FIELD(edit_volume), NUMBER, 1, KARST_EDIT_VOLUME_MAX, "4000000",
     "Voxels within 12 of the shapes of one edit. A sphere of radius 64 has 1.8 million."},
    {FIELD(edit_queue), NUMBER, KARST_STROKES_MAX, 1 << 24, "65536",
     "Strokes that may wait for the disk, from all clients."},
    {FIELD(edit_cache_mb), NUMBER, 1, 1 << 20, "128", "MiB of edit bricks kept in memory."},
    {FIELD(max_views), NUMBER, 0, 64, "8", "Views that one connection may have open."},
    {FIELD(view_tiles), NUMBER, 1024, 1 << 16, "16384",
     "Tiles in one view, air too. Detail is held back beyond that."},
    {FIELD(hello_seconds), NUMBER, 1, 3600, "10", "Seconds that a TCP client has to say hello."},
    {FIELD(http_seconds), NUMBER, 1, 3600, "60",
     "Seconds that an HTTP client may idle, or take to send or read."},
};

enum {
    SETTING_COUNT = sizeof settings / sizeof *settings
};

typedef struct spelling {
    char text[48];
} spelling;

static spelling flag_of(const setting *row)
{
    spelling flag;
    (void)snprintf(flag.text, sizeof flag.text, "--%s", row->key);
    for (char *at = flag.text; (at = strchr(at, '_'));)
        *at = '-';
    return flag;
}

static spelling variable_of(const setting *row)
{
    spelling variable;
    (void)snprintf(variable.text, sizeof variable.text, "KARST_%s", row->key);
    for (char *at = variable.text; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return variable;
}

/* `what` is the setting's name as the user spelled it. */
static karst_status apply(karstd_config *config, const setting *row, const char *what,
                          const char *text, karst_problem *problem)
{
    void *field = (char *)config + row->offset;
    if (row->kind == ADDRESS)
        return karst_parse_address(what, text, field, problem);
    if (row->kind == FOLDER) {
        if (!text[0] || snprintf(field, KARSTD_PATH_SIZE, "%s", text) >= KARSTD_PATH_SIZE)
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "%s must be a path of 1 to %d bytes",
                              what, KARSTD_PATH_SIZE - 1);
        return KARST_OK;
    }
    int64_t number = 0;
    karst_status status = karst_parse_integer(what, text, row->min, row->max, &number, problem);
    *(uint32_t *)field = (uint32_t)number;
    return status;
}

static karst_status unknown(const char *noun, const char *typed, karst_problem *problem)
{
    spelling flags[SETTING_COUNT];
    karst_suggestion nearest = karst_suggest_for(typed);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        flags[i] = flag_of(&settings[i]);
        karst_suggest_offer(&nearest, typed[0] == '-' ? flags[i].text : settings[i].key);
    }
    return karst_fail(problem, KARST_ERR_BAD_REQUEST, "there is no %s '%.64s'%s", noun, typed,
                      nearest.name ? nearest.hint : "; karstd --help lists them");
}

/* What the command line says, which is applied last. */
typedef struct sources {
    karstd_config *config;
    const char *file, *flags[SETTING_COUNT];
} sources;

static karst_status take_from_file(void *config, const char *key, const char *value,
                                   karst_problem *problem)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (strcmp(key, settings[i].key) == 0)
            return apply(config, &settings[i], key, value, problem);
    }
    return unknown("setting", key, problem);
}

static bool names(const char *argument, const char *flag)
{
    size_t length = strcspn(argument, "=");
    return length == strlen(flag) && memcmp(argument, flag, length) == 0;
}

/* Where the value of the flag in `argument` belongs; NULL if there is no such flag. */
static const char **value_slot(sources *given, const char *argument)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (names(argument, flag_of(&settings[i]).text))
            return &given->flags[i];
    }
    return names(argument, "--config") ? &given->file : NULL;
}

static karst_status read_arguments(sources *given, int argc, char **argv, karst_problem *problem)
{
    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i];
        const char *equals = strchr(argument, '=');
        const char **slot = value_slot(given, argument);
        if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
            given->config->wants_help = true;
        else if (strcmp(argument, "--version") == 0)
            given->config->wants_version = true;
        else if (!slot)
            return unknown("option", argument, problem);
        else if (equals)
            *slot = equals + 1;
        else if (i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
            *slot = argv[++i];
        else
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "%s needs a value", argument);
    }
    return KARST_OK;
}

static karst_status apply_override(const sources *given, size_t index, karst_problem *problem)
{
    const setting *row = &settings[index];
    if (given->flags[index])
        return apply(given->config, row, flag_of(row).text, given->flags[index], problem);
    spelling variable = variable_of(row);
    const char *text = getenv(variable.text);
    return text && text[0] ? apply(given->config, row, variable.text, text, problem) : KARST_OK;
}

karst_status karstd_config_read(karstd_config *config, int argc, char **argv,
                                karst_problem *problem)
{
    *config = (karstd_config){0};
    sources given = {.config = config};
    karst_status status = read_arguments(&given, argc, argv, problem);
    if (config->wants_help || config->wants_version)
        return KARST_OK;
    for (size_t i = 0; i < SETTING_COUNT && status == KARST_OK; i++)
        status = apply(config, &settings[i], settings[i].key, settings[i].fallback, problem);
    if (status == KARST_OK && given.file)
        status = karstd_config_file_read(given.file, take_from_file, config, problem);
    for (size_t i = 0; i < SETTING_COUNT && status == KARST_OK; i++)
        status = apply_override(&given, i, problem);
    if (status != KARST_OK)
        return status;
    if (config->workers == 0)
        config->workers = uv_available_parallelism();
    if (config->workers > WORKERS_MAX)
        config->workers = WORKERS_MAX;
    if (config->batch_tiles > config->tiles_in_flight)
        config->batch_tiles = config->tiles_in_flight;
    return karst_isa_from_environment(&config->isa, problem);
}

void karstd_config_print_help(void)
{
    static const char *const placeholders[] = {
        [NUMBER] = "N", [FOLDER] = "DIR", [ADDRESS] = "HOST:PORT"};
    printf(
        "Usage: karstd [OPTION]...\n"
        "Serves voxel terrain tiles over TCP and HTTP until SIGINT or SIGTERM.\n\n"
        "  --config FILE  Read settings from a YAML file of 'key: value' lines.\n"
        "  -h, --help     Print this text.\n"
        "  --version      Print the version.\n\n"
        "Settings, as flag, key in the file and environment variable. A flag beats a variable,\n"
        "which beats the file. KARST_ISA=baseline|avx2|avx512|neon forces an instruction set.\n");
    for (const setting *row = settings; row < settings + SETTING_COUNT; row++) {
        printf("\n  %s %s, %s, %s\n      %s\n      Default %s", flag_of(row).text,
               placeholders[row->kind], row->key, variable_of(row).text, row->help, row->fallback);
        if (row->kind == NUMBER)
            printf(", from %u to %u", row->min, row->max);
        printf(".\n");
    }
}
