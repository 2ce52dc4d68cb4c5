/* An output is a file that appears whole or not at all. It is written under another name in the
 * same folder and then renamed, so that a failure or an interrupt leaves an older file as it was.
 * Only one may be open at a time. */
#ifndef KARST_TOOLS_CLI_OUTPUT_H
#define KARST_TOOLS_CLI_OUTPUT_H

#include <stdio.h>

#include "tools/cli/command.h"

typedef struct cli_output {
    cli_call *call;
    const char *name; /* The user gave this name. */
    char *target;     /* This is the path with links followed. */
    FILE *file;
    uint64_t size; /* It is set when the output is committed. */
} cli_output;

/* This tells whether a path ends in an extension such as ".glb", in any case. */
bool cli_has_extension(const char *path, const char *extension);

/* The caller closes the output after a failure too. Closing discards what was not committed. */
karst_status cli_output_open(cli_call *call, const char *path, cli_output *output);
karst_status cli_output_commit(cli_output *output);
void cli_output_close(cli_output *output);

/* This fails with errno's reason unless `written`. */
karst_status cli_output_check(const cli_output *output, bool written);
karst_status cli_output_write(const cli_output *output, FILE *file, const void *bytes, size_t size);

/* This opens a file without a name, on the output's disk rather than in a /tmp that may be
 * memory. */
karst_status cli_output_spool(const cli_output *output, FILE **spool);

#endif
