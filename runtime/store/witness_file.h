/* The witness file names one commit that worlds.db is known to have reached. witness.h says why,
 * and docs/formats.md gives its bytes. */
#ifndef KARST_RUNTIME_STORE_WITNESS_FILE_H
#define KARST_RUNTIME_STORE_WITNESS_FILE_H

#include "base/problem.h"

#define KARSTD_WITNESS_FILE "worlds.witness"

typedef struct karstd_commit_id {
    uint64_t run;    /* Each opening of the database draws this at random. */
    uint64_t number; /* Commits count up from 1, across runs. 0 stands for no commit. */
} karstd_commit_id;

/* Gives the latest commit that the folder's witness names. A file that is missing, or damaged
 * throughout, names none. */
karst_status karstd_witness_file_read(const char *folder, karstd_commit_id *commit,
                                      karst_problem *problem);

/* Writes and syncs a commit, which must be later than the file's and be on disk already. If this is
 * cut short, the file still names the commit that it named before. */
karst_status karstd_witness_file_write(const char *folder, karstd_commit_id commit,
                                       karst_problem *problem);

#endif
