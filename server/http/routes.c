#include "server/http/routes.h"

#include <string.h>

#include "proto/layout/document.h"
#include "server/base/process.h"

enum {
    PARTS_MAX = 5,
    READ = KARSTD_GET | KARSTD_HEAD
};

/* The loop runs only between start-up and shutdown, so a server that answers is also ready. */
static karst_status get_health(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    (void)parts;
    (void)problem;
    karstd_print(&exchange->content, "ok\n");
    karstd_respond(exchange, 200, "text/plain; charset=utf-8");
    return KARST_OK;
}

static karst_status get_metrics(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    (void)parts;
    (void)problem;
    const karstd_service *service = exchange->service;
    karstd_metrics_print(service->metrics, service->config->isa, &exchange->content);
    karstd_respond(exchange, 200, "text/plain; version=0.0.4; charset=utf-8");
    return KARST_OK;
}

static const struct route {
    const char *pattern; /* A star is one segment of the path. */
    unsigned methods;
    karstd_handler *handle;
} routes[] = {
    {"/v1/worlds/*/tiles/*/*/*/*", READ, karstd_http_get_tile},
    {"/v1/worlds/*/edits", KARSTD_POST, karstd_http_post_edit},
    {"/v1/worlds/*/edits", READ, karstd_http_get_edits},
    {"/v1/worlds/*/queries", KARSTD_POST, karstd_http_post_queries},
    {"/v1/worlds/*/props", READ, karstd_http_get_props},
    {"/v1/worlds/*/manifest", READ, karstd_http_get_manifest},
    {"/v1/worlds/*", READ, karstd_http_get_world},
    {"/v1/worlds/*", KARSTD_PUT, karstd_http_put_world},
    {"/v1/worlds/*", KARSTD_DELETE, karstd_http_delete_world},
    {"/v1/worlds", READ, karstd_http_list_worlds},
    {"/healthz", READ, get_health},
    {"/readyz", READ, get_health},
    {"/metrics", READ, get_metrics},
    {"/viewer/*", READ, karstd_http_get_viewer},
    {"/", READ, karstd_http_get_viewer},
};

/* Notes where each star's segment starts. A final slash on the path is let pass. */
static bool matches(const char *pattern, char *path, char *parts[PARTS_MAX])
{
    for (; *pattern; pattern++) {
        size_t length = *pattern == '*' ? strcspn(path, "/") : *pattern == *path;
        if (length == 0)
            return false;
        if (*pattern == '*')
            *parts++ = path;
        path += length;
    }
    return !path[path[0] == '/'];
}

static void refuse(karstd_exchange *exchange, unsigned allowed)
{
    const char *path = (const char *)exchange->path.bytes;
    karst_problem problem;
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
    karst_fail(&problem, KARST_ERR_UNSUPPORTED, "'%.200s' takes only %s", path, methods.text);
    karstd_print(&exchange->headers, "Allow: %s\r\n", methods.text);
    karstd_respond_problem(exchange, 405, &problem);
}

void karstd_route(karstd_exchange *exchange)
{
    unsigned allowed = 0;
    for (const struct route *route = routes; route < routes + sizeof routes / sizeof *routes;
         route++) {
        char *parts[PARTS_MAX] = {0};
        if (!matches(route->pattern, (char *)exchange->path.bytes, parts))
            continue;
        allowed |= route->methods;
        if (!(route->methods & exchange->method))
            continue;
        for (size_t i = 0; i < PARTS_MAX && parts[i]; i++)
            parts[i][strcspn(parts[i], "/")] = '\0';
        karst_problem problem;
        if (route->handle(exchange, parts, &problem) != KARST_OK)
            karstd_respond_problem(exchange, 0, &problem);
        return;
    }
    refuse(exchange, allowed);
}
