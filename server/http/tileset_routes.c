/* These are the routes of 3D Tiles: the tileset, its subtrees and their meshes. */
#include "server/http/routes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "proto/export/gltf.h"
#include "proto/values.h"
#include "runtime/worlds/products.h"
#include "server/http/encoding.h"
#include "server/http/headers.h"
#include "server/http/tileset.h"

/* Cesium's clients add the tileset's query to every URI, so all three routes take all of these. */
enum {
    FROM,
    TO,
    ORIGIN,
    SIMPLIFY,
    MIN_REVISION,
    WORLD_ID,
    PARAMETERS
};

static const char *const NAMES[PARAMETERS + 1] = {"from", "to", "origin", "simplify",
                                                  KARSTD_WORLD_PARAMETERS};

/* ---- The query ---- */

static karst_status read_origin(const char *text, karstd_tileset_def *def, karst_problem *problem)
{
    static const double limits[3] = {180, 90, 1e6};
    double values[3] = {0};
    const char *at = text;
    for (int i = 0; i < 3; i++) {
        char *end;
        values[i] = strtod(at, &end);
        if (end == at || !(fabs(values[i]) <= limits[i]) || (*end && *end != ','))
            break;
        if (!*end && i > 0) {
            def->has_origin = true;
            def->longitude = values[0];
            def->latitude = values[1];
            def->height = values[2];
            return KARST_OK;
        }
        at = *end ? end + 1 : end;
    }
    return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                      "origin must be LONGITUDE,LATITUDE[,HEIGHT], within 180 and 90 degrees and "
                      "1000000 metres, not '%.64s'",
                      text);
}

static karst_status read_options(const karstd_exchange *exchange, karst_region *region,
                                 karstd_tileset_def *def, karst_problem *problem)
{
    /* A client may add a parameter that a URI has already. The URI's own comes first, and holds. */
    const karstd_target *target = &exchange->target;
    const char *values[PARAMETERS];
    for (const char *pair = target->query; pair < target->query_end; pair += strlen(pair) + 1) {
        karstd_target one = {.query = pair, .query_end = pair + strlen(pair)};
        memset((void *)values, 0, sizeof values);
        if (karstd_read_query(&one, NAMES, values, problem) != KARST_OK)
            return problem->status;
    }
    for (int i = 0; i < PARAMETERS; i++)
        values[i] = karstd_target_parameter(target, NAMES[i]);
    const int32_t edge = KARST_WORLD_EDGE;
    *region = (karst_region){{-edge, -edge, -edge}, {edge - 1, edge - 1, edge - 1}};
    if (((values[FROM] || values[TO]) &&
         karst_parse_region(&NAMES[FROM], &values[FROM], region, problem) != KARST_OK) ||
        (values[ORIGIN] && read_origin(values[ORIGIN], def, problem) != KARST_OK))
        return problem->status;
    return karst_parse_mesh_error(NAMES[SIMPLIFY], values[SIMPLIFY] ? values[SIMPLIFY] : "0.125",
                                  &def->max_error, problem);
}

/* Other clients add nothing, so each URI has what it needs. The query has been judged by now. */
static void write_queries(const karstd_target *target, const karst_region *region,
                          karstd_tileset_def *def)
{
    karst_buffer query = {0};
    const char *revision = karstd_target_parameter(target, NAMES[MIN_REVISION]);
    const char *id = karstd_target_parameter(target, NAMES[WORLD_ID]);
    if (karstd_target_parameter(target, NAMES[SIMPLIFY]))
        karstd_print(&query, "&simplify=%.8g", (double)def->max_error / KARST_UNIT);
    if (revision)
        karstd_print(&query, "&min_revision=%llu", strtoull(revision, NULL, 10));
    if (id)
        karstd_print(&query, "&world_id=%s", id);
    if (query.size)
        (void)snprintf(def->mesh_query, sizeof def->mesh_query, "?%s", query.bytes + 1);
    if (karstd_target_parameter(target, NAMES[FROM]))
        karstd_print(&query, "&from=%d,%d,%d&to=%d,%d,%d", region->low[0], region->low[1],
                     region->low[2], region->high[0] + 1, region->high[1] + 1, region->high[2] + 1);
    if (query.size)
        (void)snprintf(def->subtree_query, sizeof def->subtree_query, "?%s", query.bytes + 1);
    karst_buffer_free(&query);
}

/* ---- The tileset and its subtrees ---- */

/* This follows the content in a job's reply. */
typedef struct reply_tail {
    uint64_t revision;
    uint8_t hash[KARST_HASH_SIZE];
    karstd_encoding encoding;
} reply_tail;

typedef struct tileset_job {
    karstd_read_job base;
    karstd_encoding encoding;
    karstd_tileset_def def;
    karstd_subtree subtree;
} tileset_job;

static karst_status run(karstd_read_job *base, karstd_revision *revision, karst_buffer *reply,
                        karst_problem *problem)
{
    tileset_job *job = KARSTD_OWNER(base, tileset_job, base);
    karst_status status =
        karstd_subtree_list(&job->subtree, revision, (karst_pacer){karstd_read_pauses, base});
    if (status != KARST_OK)
        return karst_fail(problem, status, "%s", karst_status_text(status));
    if (!job->subtree.is_done)
        return KARST_OK;
    karst_buffer text = {0};
    if (!karst_json_print(karstd_json_tileset(&job->subtree, &job->def), true, &text)) {
        karst_buffer_free(&text);
        return karstd_no_memory("the tileset", problem);
    }
    reply_tail tail = {revision->number, .encoding = job->encoding};
    karst_hash(text.bytes, text.size, tail.hash);
    if (job->encoding == KARSTD_IDENTITY)
        karstd_append(reply, text.bytes, text.size);
    else
        (job->encoding == KARSTD_GZIP ? karstd_encode_gzip : karstd_encode_zstd)(
            (karst_bytes){text.bytes, text.size}, reply);
    karst_buffer_free(&text);
    karstd_append(reply, &tail, sizeof tail);
    return KARST_OK;
}

static void free_job(karstd_read_job *base)
{
    free(KARSTD_OWNER(base, tileset_job, base));
}

static void deliver(karstd_read_request *request, karst_buffer *reply, const karst_problem *problem)
{
    karstd_exchange *exchange = KARSTD_OWNER(request, karstd_exchange, read);
    if (problem->status == KARST_OK) {
        reply_tail tail;
        reply->size -= sizeof tail;
        memcpy(&tail, reply->bytes + reply->size, sizeof tail);
        if (!karstd_respond_if_unchanged(exchange, exchange->watch.world, tail.revision, tail.hash,
                                         tail.encoding)) {
            exchange->content = *reply;
            *reply = (karst_buffer){0};
            karstd_quota_charge(exchange->quota, &exchange->charged, exchange->content.size);
            karstd_print(&exchange->headers, "Content-Type: application/json\r\n%s",
                         karstd_encoding_line(tail.encoding));
            exchange->status = 200;
        }
    } else {
        karstd_respond_problem(exchange, 0, problem);
    }
    karstd_watch_stop(&exchange->watch);
    exchange->ready(exchange);
}

/* `root` is NULL for the tileset itself. */
static karst_status list(karstd_exchange *exchange, const char *name, const karst_tile_key *root,
                         karst_problem *problem)
{
    karst_region region = {0};
    karstd_tileset_def def = {0};
    if (read_options(exchange, &region, &def, problem) != KARST_OK)
        return problem->status;
    if (root && !karstd_region_has_tile(&region, *root))
        return karst_fail(
            problem, KARST_ERR_OUT_OF_RANGE,
            "the subtree %d/%d/%d/%d must meet the tileset's region, and have a level "
            "from 0 to %d",
            root->lod, root->x, root->y, root->z, karstd_top_level(&region));
    karstd_world *world = karstd_read_world(exchange, name, problem);
    if (!world)
        return problem->status;
    tileset_job *job = karstd_alloc(sizeof *job);
    job->base = (karstd_read_job){run, free_job, sizeof *job};
    job->encoding = karstd_choose_encoding(
        karstd_request_header(&exchange->request, KARSTD_HEADER_ACCEPT_ENCODING));
    write_queries(&exchange->target, &region, &def);
    job->def = def;
    job->subtree.region = region;
    job->subtree.is_top = !root;
    if (root)
        job->subtree.root = *root;
    exchange->read =
        (karstd_read_request){{karstd_exchange_client(exchange)}, deliver, exchange->quota};
    karstd_exchange_watch(exchange, world);
    karstd_reads_submit(&exchange->service->runtime.reads, world, &job->base, &exchange->read);
    return KARST_OK;
}

karst_status karstd_http_get_tileset(karstd_exchange *exchange, char **parts,
                                     karst_problem *problem)
{
    return list(exchange, parts[0], NULL, problem);
}

/* ---- Meshes ---- */

/* An edit may empty a tile after it was listed, and clients take a 204 for a failure. */
static void respond_empty(karstd_exchange *exchange)
{
    karst_problem problem;
    if (karst_glb_head(&(karst_glb){0}, NULL, false, &exchange->content, &problem) != KARST_OK)
        karstd_out_of("memory");
    karstd_print(&exchange->headers, "Content-Type: %s\r\n", karst_product_glb.media_type);
    exchange->status = 200;
}

karst_status karstd_http_get_tileset_part(karstd_exchange *exchange, char **parts,
                                          karst_problem *problem)
{
    char *file = parts[KARSTD_PARTS_MAX - 1], *dot = strrchr(file, '.');
    bool is_subtree = dot && strcmp(dot, ".json") == 0;
    if (!is_subtree && !(dot && strcmp(dot, ".glb") == 0))
        return karst_fail(problem, KARST_ERR_UNSUPPORTED, "'%.64s' must end in .json or .glb",
                          file);
    *dot = '\0';
    karst_tile_key key = {0};
    if (karstd_read_tile_key(parts, &key, problem) != KARST_OK)
        return problem->status;
    if (is_subtree)
        return list(exchange, parts[0], &key, problem);
    karstd_tileset_def def = {0};
    if (karst_check_tile(key, problem) != KARST_OK ||
        read_options(exchange, &(karst_region){0}, &def, problem) != KARST_OK)
        return problem->status;
    exchange->respond_empty = respond_empty;
    karstd_form form = {KARST_PRODUCT_GLB, (uint16_t)def.max_error,
                        KARST_FINISH_SEAMLESS | KARST_FINISH_BLEND, KARST_SKIRTS_ALL,
                        KARST_WITH_WATER};
    return karstd_respond_with_tile(exchange, parts[0], key, form, problem);
}
