/* Commands print through these. main checks standard output once, at the end. */
#ifndef KARST_TOOLS_CLI_REPORT_H
#define KARST_TOOLS_CLI_REPORT_H

#include "proto/json/write.h"
#include "tools/cli/command.h"

/* Both take the reference, and fail for NULL, which is how jansson runs out of memory. */
karst_status cli_print_json(cli_call *call, json_t *value);

/* This prints an object as JSON, or as one "name value" line for each member, so that both say the
 * same. A member that is a list of objects is printed as a table with headings. */
karst_status cli_print_record(cli_call *call, json_t *record);

/* This makes a string of a file's name, which need not be UTF-8. */
json_t *cli_json_text(const char *text);

karst_status cli_no_memory(cli_call *call);

/* A bar is drawn on standard error, if that is a terminal and the label is not NULL. */
typedef struct cli_progress {
    const char *label;
    uint64_t total;
    int percent; /* This is what was last drawn, or -1 before that. */
    bool visible;
    const char *unit;
} cli_progress;

cli_progress cli_progress_begin(const char *label, uint64_t total);
void cli_progress_show(cli_progress *progress, uint64_t done);
void cli_progress_end(const cli_progress *progress);

#endif
