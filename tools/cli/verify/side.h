/* One side of a comparison is this build, a server or a saved report. */
#ifndef KARST_TOOLS_CLI_VERIFY_SIDE_H
#define KARST_TOOLS_CLI_VERIFY_SIDE_H

#include "core/karst_check.h"
#include "core/karst_corpus.h"
#include "tools/cli/output.h"
#include "tools/cli/remote.h"

enum {
    VERIFY_TILES_MAX = 256
};

/* A suite is some tiles of one world, which is a case of the corpus or one that the servers
 * have. */
typedef struct verify_suite {
    const char *name;
    const karst_corpus_world *from_corpus; /* If this is set, the checker has that world loaded. */
    karst_checker *checker;
    uint64_t revision; /* The servers' world must be at this revision. */
    int32_t count;
    karst_tile_key keys[VERIFY_TILES_MAX];
} verify_suite;

typedef struct verify_side verify_side;
struct verify_side {
    cli_call *call;
    char name[160];
    /* It may be NULL. The suite stays in place while it is fetched from. */
    karst_status (*begin)(verify_side *side, const verify_suite *suite);
    /* This sets the count to -1 if this side does not have that result. */
    karst_status (*fetch)(verify_side *side, const verify_suite *suite, int32_t index,
                          karst_check_stage stage, karst_values *values);
    /* It may be NULL. The side itself is released with free(). */
    void (*release)(verify_side *side);
};

/* Each sets `*side` after a failure too, unless there was no memory for it. */
karst_status verify_open_server(cli_call *call, const cli_flag *address, verify_side **side);
karst_status verify_open_report(cli_call *call, const char *path, verify_side **side);

/* This picks tiles of a server's own world: around its landings and its latest edits. */
karst_status verify_pick_tiles(verify_side *server, verify_suite *suite);

karst_status verify_report_begin(const cli_output *output);
karst_status verify_report_add(const cli_output *output, const verify_suite *suite, int32_t index,
                               karst_check_stage stage, const karst_values *values);
karst_status verify_report_end(const cli_output *output);

#endif
