/* These are `karstd backup` and `karstd restore`, for worlds.db. Both check the copy, and print its
 * worlds. */
#ifndef KARST_SERVER_MAIN_BACKUP_H
#define KARST_SERVER_MAIN_BACKUP_H

#include "server/config.h"

/* It only reads the data folder, so a server may be running. The file appears whole or not at
 * all. */
karst_status karstd_back_up(const karstd_config *config, const char *file, karst_problem *problem);

/* The database that this replaces is kept in a new folder within the data folder. */
karst_status karstd_restore(const karstd_config *config, const char *file, karst_problem *problem);

#endif
