/* This file starts the listeners and the runtime, handles signals, and stops everything again. */
#ifndef KARST_SERVER_MAIN_SERVE_H
#define KARST_SERVER_MAIN_SERVE_H

#include "server/config.h"

/* Returns after a signal, or a failure to start. `program` is argv[0]. It may lower
 * max_connections. */
karst_status karstd_serve(karstd_config *config, const char *program, karst_problem *problem);

#endif
