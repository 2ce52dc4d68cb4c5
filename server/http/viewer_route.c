/* The viewer's files. They are few and small, so they are read once, at start-up. */
#include <string.h>

#include "base/files.h"
#include "base/process.h"
#include "server/http/routes.h"

static const char WITHOUT_VIEWER[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>Karst</title>\n"
    "<h1>karstd " KARST_VERSION
    "</h1>\n<p>The viewer is not built. Run <code>make viewer</code> in Karst's "
    "source folder, and start karstd again.\n<ul>\n"
    "<li><a href=\"v1/worlds\">/v1/worlds</a> lists the worlds.\n"
    "<li><code>PUT /v1/worlds/{name}?seed=7</code> creates one.\n"
    "<li><code>/v1/worlds/{name}/tiles/{lod}/{x}/{y}/{z}.glb</code> is a tile as glTF.\n"
    "<li><a href=\"metrics\">/metrics</a>, <a href=\"healthz\">/healthz</a> and "
    "<a href=\"readyz\">/readyz</a> are for monitoring.\n</ul>\n</html>\n";

static const struct file {
    const char *name, *type;
} FILES[KARSTD_VIEWER_FILES] = {{"index.html", "text/html; charset=utf-8"},
                                {"viewer.js", "text/javascript; charset=utf-8"},
                                {"viewer.css", "text/css; charset=utf-8"},
                                {"karst.wasm", "application/wasm"}};

void karstd_viewer_load(karstd_service *service)
{
    const char *folder = service->config->viewer;
    char program[4096] = "";
    if (folder[0] != '/' && uv_exepath(program, &(size_t){sizeof program}) == 0)
        strrchr(program, '/')[1] = '\0';
    for (int i = 0; i < KARSTD_VIEWER_FILES; i++) {
        karst_buffer path = {0};
        karstd_print(&path, "%s%s/%s", program, folder, FILES[i].name);
        if (karst_file_read((const char *)path.bytes, SIZE_MAX, &service->viewer[i],
                            &(karst_problem){0}) != KARST_OK)
            karst_buffer_free(&service->viewer[i]);
        karst_buffer_free(&path);
    }
}

karst_status karstd_http_get_viewer(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    int i = 0;
    while (parts[0] && i < KARSTD_VIEWER_FILES && strcmp(parts[0], FILES[i].name) != 0)
        i++;
    const karst_buffer *file = i < KARSTD_VIEWER_FILES ? &exchange->service->viewer[i] : NULL;
    if (!file || (parts[0] && file->size == 0))
        return karst_fail(problem, KARST_ERR_UNSUPPORTED, "the viewer has no file '%.64s'",
                          parts[0]);
    if (file->size > 0)
        karstd_append(&exchange->content, file->bytes, file->size);
    else
        karstd_append(&exchange->content, WITHOUT_VIEWER, sizeof WITHOUT_VIEWER - 1);
    karstd_print(&exchange->headers, "Content-Security-Policy: default-src 'self'; script-src "
                                     "'self' 'wasm-unsafe-eval'; img-src 'self' data:\r\n");
    karstd_respond(exchange, 200, FILES[i].type);
    return KARST_OK;
}
