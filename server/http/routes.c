#include "server/http/routes.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/process.h"
#include "runtime/layout/document.h"
#include "server/http/handshake.h"
#include "server/http/origin.h"
#include "server/prometheus.h"

enum {
    READ = KARSTD_GET | KARSTD_HEAD
};

static karst_status get_health(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    (void)parts;
    (void)problem;
    karstd_print(&exchange->content, "ok\n");
    karstd_respond(exchange, 200, "text/plain; charset=utf-8");
    return KARST_OK;
}

/* The loop does not run before start-up is over, so only a server that is leaving is not ready. */
static karst_status get_readiness(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    if (exchange->service->phase != KARSTD_SERVING)
        return karstd_shutting_down(problem);
    return get_health(exchange, parts, problem);
}

static karst_status get_metrics(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    (void)parts;
    (void)problem;
    const karstd_service *service = exchange->service;
    karstd_metrics_print(service->metrics, service->config->runtime.isa, &exchange->content);
    karstd_respond(exchange, 200, "text/plain; version=0.0.4; charset=utf-8");
    return KARST_OK;
}

static const struct karstd_route {
    const char *pattern; /* A star is one segment of the path. */
    unsigned methods;
    karstd_handler *handle;
    karst_rights right; /* Over the world that the first star names, or else over the server. */
    bool is_open;       /* No token is looked at. */
} routes[] = {
    {"/v1/worlds/*/tiles/*/*/*/*", READ, karstd_http_get_tile, KARST_MAY_READ},
    {"/v1/worlds/*/edits", KARSTD_POST, karstd_http_post_edit, KARST_MAY_EDIT},
    {"/v1/worlds/*/edits", READ, karstd_http_get_edits, KARST_MAY_READ},
    {"/v1/worlds/*/edits", KARSTD_DELETE, karstd_http_trim_world, KARST_MAY_ADMIN},
    {"/v1/worlds/*/queries", KARSTD_POST, karstd_http_post_queries, KARST_MAY_READ},
    {"/v1/worlds/*/props", READ, karstd_http_get_props, KARST_MAY_READ},
    {"/v1/worlds/*/manifest", READ, karstd_http_get_manifest, KARST_MAY_READ},
    {"/v1/worlds/*/protected", READ, karstd_http_get_protected, KARST_MAY_READ},
    {"/v1/worlds/*/protected/*", KARSTD_PUT, karstd_http_put_protected, KARST_MAY_ADMIN},
    {"/v1/worlds/*/protected/*", KARSTD_DELETE, karstd_http_delete_protected, KARST_MAY_ADMIN},
    {"/v1/worlds/*/maps/*", READ, karstd_http_get_map, KARST_MAY_READ},
    {"/v1/worlds/*/3d-tiles/tileset.json", READ, karstd_http_get_tileset, KARST_MAY_READ},
    {"/v1/worlds/*/3d-tiles/*/*/*/*", READ, karstd_http_get_tileset_part, KARST_MAY_READ},
    {"/v1/worlds/*", READ, karstd_http_get_world, KARST_MAY_READ},
    {"/v1/worlds/*", KARSTD_PUT, karstd_http_put_world, KARST_MAY_ADMIN},
    {"/v1/worlds/*", KARSTD_DELETE, karstd_http_delete_world, KARST_MAY_ADMIN},
    {"/v1/worlds", READ, karstd_http_list_worlds, KARST_NO_RIGHT},
    {"/v1/assets", KARSTD_POST, karstd_http_post_asset, KARST_MAY_ADMIN},
    {"/metrics", READ, get_metrics, KARST_MAY_ADMIN},
    {"/healthz", READ, get_health, .is_open = true},
    {"/readyz", READ, get_readiness, .is_open = true},
    {"/viewer/*", READ, karstd_http_get_viewer, .is_open = true},
    {"/", READ, karstd_http_get_viewer, .is_open = true},
};

/* Notes where each star's segment starts. */
static bool matches(const char *pattern, char *path, char **parts)
{
    for (; *pattern; pattern++) {
        size_t length = *pattern == '*' ? strcspn(path, "/") : *pattern == *path;
        if (length == 0)
            return false;
        if (*pattern == '*')
            *parts++ = path;
        path += length;
    }
    return !*path;
}

/* For a request that has no route. */
static void respond_with_methods(karstd_exchange *exchange, unsigned allowed)
{
    const char *path = exchange->target.path;
    karst_problem problem;
    if (strcmp(path, "*") == 0)
        allowed = READ | KARSTD_PUT | KARSTD_DELETE | KARSTD_POST;
    if (strcmp(path, "/v1/socket") == 0) {
        karst_fail(&problem, KARST_ERR_UNSUPPORTED,
                   "/v1/socket takes only a WebSocket handshake; a proxy must pass on its Upgrade "
                   "and Connection headers");
        karstd_respond_problem(exchange, 404, &problem);
        return;
    }
    if (!allowed) {
        karst_fail(&problem, KARST_ERR_UNSUPPORTED,
                   "there is no route '%.200s'; tiles are at "
                   "/v1/worlds/{name}/tiles/{lod}/{x}/{y}/{z}.{tile|glb|brick}",
                   path);
        karstd_respond_problem(exchange, 404, &problem);
        return;
    }
    static const char *const names[] = {"GET", "HEAD", "PUT", "DELETE", "POST"};
    karst_phrase methods = {""};
    for (unsigned bit = 0; bit < sizeof names / sizeof *names; bit++) {
        if (allowed >> bit & 1)
            karst_phrase_list(&methods, names[bit]);
    }
    if (exchange->request.method == KARSTD_OPTIONS) {
        karstd_print(&exchange->headers,
                     "Allow: %s\r\nAccess-Control-Allow-Methods: %s\r\n"
                     "Access-Control-Allow-Headers: Authorization, Content-Type, If-None-Match\r\n"
                     "Access-Control-Max-Age: 7200\r\n",
                     methods.text, methods.text);
        exchange->status = 204;
        return;
    }
    karst_fail(&problem, KARST_ERR_UNSUPPORTED, "'%.200s' takes only %s", path, methods.text);
    karstd_print(&exchange->headers, "Allow: %s\r\n", methods.text);
    karstd_respond_problem(exchange, 405, &problem);
}

static bool find_route(karstd_exchange *exchange)
{
    unsigned allowed = 0;
    char **parts = exchange->parts;
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        memset((void *)parts, 0, sizeof exchange->parts);
        if (!matches(routes[i].pattern, exchange->target.path, parts))
            continue;
        allowed |= routes[i].methods;
        if (!(routes[i].methods & exchange->request.method))
            continue;
        for (size_t part = 0; part < KARSTD_PARTS_MAX && parts[part]; part++)
            parts[part][strcspn(parts[part], "/")] = '\0';
        exchange->route = &routes[i];
        return true;
    }
    respond_with_methods(exchange, allowed);
    return false;
}

static karst_status permit(karstd_exchange *exchange, karst_problem *problem)
{
    static const char scheme[] = "Bearer ";
    karstd_guard *guard = &exchange->service->guard;
    const char *header = karstd_request_header(&exchange->request, KARSTD_HEADER_AUTHORIZATION);
    const char *token = strncasecmp(header, scheme, strlen(scheme)) == 0 ? strchr(header, ' ') : "";
    token += strspn(token, " ");
    if (karstd_guard_identify(guard, token, strlen(token), exchange->slot->address,
                              &exchange->caller, problem) != KARST_OK)
        return problem->status;
    return karstd_guard_permit(guard, &exchange->caller, exchange->route->right, exchange->parts[0],
                               problem);
}

/* A node whose port is full is alive, and a probe that was refused would have it restarted. */
static bool is_liveness_probe(const karstd_exchange *exchange)
{
    return exchange->request.headers[KARSTD_HEADER_PROBE].bytes &&
           strcmp(exchange->target.path, "/healthz") == 0;
}

/* Checks all that does not depend on the route. It sets `*http_status` if the problem's code does
 * not tell that. */
static karst_status check_head(karstd_exchange *exchange, int *http_status, karst_problem *problem)
{
    const karstd_service *service = exchange->service;
    karstd_request *request = &exchange->request;
    karst_status status = karstd_target_read(request, &exchange->target, problem);
    /* A page cannot read a refused handshake, so a WebSocket hears of a limit through its session.
     */
    bool is_exempt =
        status == KARST_OK && (is_liveness_probe(exchange) || karstd_asks_for_websocket(exchange));
    if ((!is_exempt && karstd_slot_check(exchange->slot, problem) != KARST_OK) ||
        status != KARST_OK)
        return problem->status;
    if (service->phase == KARSTD_DRAINING)
        return karstd_shutting_down(problem);
    if (request->headers[KARSTD_HEADER_CONTENT_ENCODING].size > 0) {
        *http_status = 415;
        return karst_fail(problem, KARST_ERR_UNSUPPORTED,
                          "a body must have no Content-Encoding; none is decompressed");
    }
    const char *expectation = karstd_request_header(request, KARSTD_HEADER_EXPECT);
    if (expectation[0] && strcasecmp(expectation, "100-continue") != 0) {
        *http_status = 417;
        return karst_fail(problem, KARST_ERR_UNSUPPORTED, "Expect can only be 100-continue");
    }
    return karstd_check_origin(service->config, exchange->target.host,
                               karstd_request_header(request, KARSTD_HEADER_ORIGIN), problem);
}

bool karstd_route_admit(karstd_exchange *exchange)
{
    karst_problem problem;
    int http_status = 0;
    karst_status status = check_head(exchange, &http_status, &problem);
    if (status == KARST_OK && karstd_asks_for_websocket(exchange))
        karstd_respond_to_handshake(exchange);
    else if (status == KARST_OK && find_route(exchange) && !exchange->route->is_open)
        status = permit(exchange, &problem);
    if (status == KARST_OK && !exchange->status &&
        exchange->route->handle == karstd_http_post_asset)
        status = karstd_http_admit_asset(exchange, &problem);
    if (status != KARST_OK)
        karstd_respond_problem(exchange, http_status, &problem);
    return !exchange->status;
}

static void handle(karstd_exchange *exchange)
{
    karstd_account *account = exchange->caller.account;
    uint64_t start = account ? uv_hrtime() : 0;
    karst_problem problem;
    if (exchange->route->handle(exchange, exchange->parts, &problem) != KARST_OK)
        karstd_respond_problem(exchange, 0, &problem);
    if (account)
        karstd_account_charge(account, KARSTD_WORK, uv_hrtime() - start);
}

static void on_refreshed(void *owner, const karstd_outcome *outcome)
{
    karstd_exchange *exchange = owner;
    exchange->change = NULL;
    if (outcome->problem.status == KARST_OK)
        handle(exchange);
    else
        karstd_respond_problem(exchange, 0, &outcome->problem);
    if (exchange->status)
        exchange->ready(exchange);
}

/* Gives the revision that this node must know of before the handler judges the request. Another
 * node may have replaced the world, so for a world_id that differs here no revision is enough. */
static uint64_t revision_needed(const karstd_exchange *exchange)
{
    karst_problem problem;
    if (karstd_target_parameter(&exchange->target, "world_id") &&
        !karstd_read_world(exchange, exchange->parts[0], &problem) &&
        problem.status == KARST_ERR_DIVERGED)
        return UINT64_MAX;
    const char *min_revision = karstd_target_parameter(&exchange->target, "min_revision");
    return min_revision ? strtoull(min_revision, NULL, 10) : 0;
}

void karstd_route_run(karstd_exchange *exchange)
{
    karst_rights right = exchange->route->right;
    karst_problem problem;
    if ((right == KARST_MAY_READ || right == KARST_MAY_EDIT) &&
        karstd_worlds_refresh(exchange->service->runtime.worlds, exchange->parts[0],
                              revision_needed(exchange), on_refreshed, exchange, &exchange->change,
                              &problem) != KARST_OK)
        karstd_respond_problem(exchange, 0, &problem);
    else if (!exchange->change)
        handle(exchange);
}
