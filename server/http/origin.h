/* Which pages in a browser may use the server. */
#ifndef KARST_SERVER_HTTP_ORIGIN_H
#define KARST_SERVER_HTTP_ORIGIN_H

#include "server/config.h"

/* A server without keys trusts whoever reaches it, and any page can make its visitor's browser
 * reach loopback: directly, which shows in Origin, or through a name of its own, which shows in
 * Host. A token is never sent by a browser unasked, so with keys nothing is refused. A header that
 * is absent is "". */
karst_status karstd_check_origin(const karstd_config *config, const char *host, const char *origin,
                                 karst_problem *problem);

/* Whether the setting cors_origins lists it. */
bool karstd_origin_is_welcome(const karstd_config *config, const char *origin);

#endif
