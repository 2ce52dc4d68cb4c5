/* A backup or a restored database is written in a hidden folder, and moved to its place when it is
 * whole. That folder is removed even if a signal ends the process. After SIGKILL or a power cut,
 * the next draft beside it removes it. A process has one draft at a time. */
#ifndef KARST_SERVER_MAIN_DRAFT_H
#define KARST_SERVER_MAIN_DRAFT_H

#include "runtime/store/folder.h"

/* Makes the hidden folder within `parent`, and gives the path of an empty file in it, which only
 * its owner may read. Call karstd_draft_end after a failure too. */
karst_status karstd_draft_begin(const char *parent, karstd_path *file, karst_problem *problem);

/* Removes the hidden folder, with the file if that is still there. */
void karstd_draft_end(void);

#endif
