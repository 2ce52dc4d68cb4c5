/* `karstd check` reads all that is stored, as of one moment, and changes nothing. */
#ifndef KARST_SERVER_MAIN_CHECK_H
#define KARST_SERVER_MAIN_CHECK_H

#include "server/config.h"

/* Checks a backup or, with `file` NULL, the database that the settings name. It prints a line for
 * each world, and fails if any is damaged. */
karst_status karstd_check(const karstd_config *config, const char *file, karst_problem *problem);

#endif
