/* The banner is what karstd prints once it is serving. */
#ifndef KARST_SERVER_MAIN_BANNER_H
#define KARST_SERVER_MAIN_BANNER_H

#include "server/service.h"

/* Prints the addresses, and commands to try. `program` is karstd's argv[0], and karst is taken to
 * be beside it. */
void karstd_print_banner(const karstd_service *service, const karst_address *tcp,
                         const karst_address *http, bool has_viewer, const char *program);

#endif
