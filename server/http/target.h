/* What a request asks for: its host, path and query. */
#ifndef KARST_SERVER_HTTP_TARGET_H
#define KARST_SERVER_HTTP_TARGET_H

#include "server/http/request.h"

/* The texts are decoded, and live in the request. */
typedef struct karstd_target {
    const char *host; /* It may have a port. It is "" if an HTTP/1.0 request names none. */
    char *path;       /* It has no empty, "." or ".." segments. For the whole server it is "*". */
    /* This is a run of "name=value" texts, each of which ends in a NUL. */
    const char *query, *query_end;
} karstd_target;

/* Decodes the request's target in place. */
karst_status karstd_target_read(karstd_request *request, karstd_target *target,
                                karst_problem *problem);

/* Returns the first value of a parameter, or NULL. */
const char *karstd_target_parameter(const karstd_target *target, const char *name);

/* Finds the value of each of `names`, a list that ends in NULL, or leaves it NULL. Fails for a
 * parameter that is repeated or not on the list. */
karst_status karstd_read_query(const karstd_target *target, const char *const *names,
                               const char **values, karst_problem *problem);

karst_status karstd_check_no_query(const karstd_target *target, karst_problem *problem);

#endif
