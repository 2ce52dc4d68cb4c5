/* This route takes a file as its tool saved it, and stores its asset. */
#include "server/http/routes.h"

#include <strings.h>

#include "base/process.h"
#include "runtime/worlds/upload.h"

static karst_asset_kind kind_of(const char *name)
{
    const char *extension = strrchr(name, '.');
    if (extension && strcasecmp(extension, ".glb") == 0)
        return KARST_ASSET_MESH;
    return extension && strcasecmp(extension, ".csv") == 0 ? KARST_ASSET_PLACES : KARST_ASSET_IMAGE;
}

static karst_status read_use(const karstd_exchange *exchange, karst_asset_use *use,
                             karst_problem *problem)
{
    static const char *const names[] = {"name", "resolution", NULL};
    const char *values[2] = {0};
    int64_t resolution = 0;
    if (karstd_read_query(&exchange->target, names, values, problem) != KARST_OK ||
        (values[1] &&
         karst_parse_integer(names[1], values[1], 1, INT32_MAX, &resolution, problem) != KARST_OK))
        return problem->status;
    if (!values[0] || !exchange->request.has_body)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "send a file as the body, and its name as in ?name=island.png");
    *use = (karst_asset_use){kind_of(values[0]), values[0], (int32_t)resolution};
    return KARST_OK;
}

karst_status karstd_http_admit_asset(karstd_exchange *exchange, karst_problem *problem)
{
    if (read_use(exchange, &(karst_asset_use){0}, problem) != KARST_OK)
        return problem->status;
    exchange->upload = karstd_upload_new(exchange->service->runtime.worlds);
    return karstd_upload_reserve(exchange->upload, exchange->request.most_body_bytes, problem);
}

static void on_stored(void *owner, const karst_problem *problem)
{
    karstd_exchange *exchange = owner;
    const karst_asset *asset = &exchange->upload->asset;
    if (problem->status == KARST_OK)
        karstd_respond_json(exchange, 200,
                            json_pack("{so ss sI}", "hash", karst_json_hash(asset->hash), "kind",
                                      karst_asset_kind_name(asset->kind), "bytes",
                                      (json_int_t)asset->size));
    else
        karstd_respond_problem(exchange, 0, problem);
    exchange->ready(exchange);
}

karst_status karstd_http_post_asset(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    (void)parts;
    karst_asset_use use = {0};
    karst_buffer *file = &exchange->request.body;
    if (read_use(exchange, &use, problem) != KARST_OK)
        return problem->status;
    /* A converter may count on the NUL that follows a file which was read from a disk. */
    if (!karst_buffer_append(file, "", 1))
        return karstd_no_memory("the file", problem);
    file->size--;
    karstd_upload_file(exchange->upload, &use, file, on_stored, exchange);
    return KARST_OK;
}
