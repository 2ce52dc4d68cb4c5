#include "server/http/routes.h"

#include <string.h>

#include "base/process.h"
#include "runtime/layout/document.h"
#include "runtime/worlds/products.h"
#include "server/http/encoding.h"
#include "server/http/headers.h"

enum {
    PART_WORLD,
    PART_LOD,
    PART_X,
    PART_Y,
    PART_Z
};

enum {
    HEADER_BYTES = 256 /* A tile's own headers fit in this many. */
};

/* Any tile may be dug at any time, so a cache has to ask again, and the ETag makes that cheap. */
static void print_cache_control(karstd_exchange *exchange, const karstd_world *world)
{
    const karstd_service *service = exchange->service;
    uint32_t seconds = service->config->edge_seconds;
    if (!karstd_guard_allows(&service->guard, &(karstd_caller){0}, KARST_MAY_READ, world->name))
        karstd_append_text(&exchange->headers, "Cache-Control: private, no-cache\r\n");
    else if (seconds > 0)
        karstd_print(&exchange->headers, "Cache-Control: public, max-age=0, s-maxage=%u\r\n",
                     seconds);
    else
        karstd_append_text(&exchange->headers, "Cache-Control: no-cache\r\n");
}

bool karstd_respond_if_unchanged(karstd_exchange *exchange, const karstd_world *world,
                                 uint64_t revision, const uint8_t hash[KARST_HASH_SIZE],
                                 karstd_encoding encoding)
{
    karst_buffer *headers = &exchange->headers;
    char tag[KARST_HASH_TEXT_SIZE];
    karstd_must(karst_buffer_reserve(headers, HEADER_BYTES));
    /* The tag is of the content. It is weak when compressed, since those bytes may then differ. */
    karstd_append_text(headers, encoding == KARSTD_IDENTITY ? "ETag: \"" : "ETag: W/\"");
    karstd_append_text(headers, karst_hash_text(hash, tag));
    karstd_append_text(headers, "\"\r\nKarst-Revision: ");
    karstd_append_number(headers, revision);
    karstd_append_text(headers, "\r\n");
    exchange->varies_by_encoding = true;
    print_cache_control(exchange, world);
    if (!karstd_lists_etag(karstd_request_header(&exchange->request, KARSTD_HEADER_IF_NONE_MATCH),
                           tag))
        return false;
    exchange->status = 304;
    return true;
}

static void respond_tile(karstd_exchange *exchange, karstd_tile *tile)
{
    const karstd_tile_head *head = &tile->head;
    karst_buffer *headers = &exchange->headers;
    bool is_unchanged = karstd_respond_if_unchanged(
        exchange, exchange->job.world, exchange->job.revision, head->hash, head->id.form.encoding);
    karstd_append_text(headers, "Karst-Tile: ");
    karstd_append_text(headers, karst_tile_state_name(head->state));
    karstd_append_text(headers, "\r\n");
    if (is_unchanged) {
        karstd_count(exchange->service->metrics, KARSTD_TILES_UNCHANGED, 1);
    } else if (head->plain_size == 0) {
        exchange->status = 204;
        if (exchange->respond_empty)
            exchange->respond_empty(exchange);
    } else {
        const char *type = karst_product_of(head->id.form.product)->media_type;
        karstd_append_text(headers, "Content-Type: ");
        karstd_append_text(headers, type ? type : "application/octet-stream");
        karstd_append_text(headers, "\r\n");
        karstd_append_text(headers, karstd_encoding_line(head->id.form.encoding));
        exchange->status = 200;
        exchange->tile = karstd_tile_retain(tile);
    }
}

static void deliver(karstd_tile_request *request, karstd_tile *tile, karst_status status)
{
    karstd_exchange *exchange = KARSTD_OWNER(request, karstd_exchange, job);
    if (tile) {
        respond_tile(exchange, tile);
    } else {
        karst_problem problem;
        karstd_explain_missing_tile(request->world, status, &problem);
        karstd_respond_problem(exchange, 0, &problem);
    }
    karstd_watch_stop(&exchange->watch);
    exchange->ready(exchange);
}

/* Cuts the extension off `name`. */
static karst_status read_form(char *name, const char *skirts, karstd_form *form,
                              karst_problem *problem)
{
    char *dot = strrchr(name, '.');
    const karst_product *product = dot ? karst_product_of_extension(dot) : NULL;
    if (!product) {
        karst_phrase all = {""};
        for (int32_t i = 0; karst_product_extension(i); i++)
            karst_phrase_list(&all, karst_product_extension(i));
        return karst_fail(problem, KARST_ERR_UNSUPPORTED, "'%.64s' must end in one of %s", name,
                          all.text);
    }
    form->product = (uint16_t)product->number;
    *dot = '\0';
    if (!skirts)
        return KARST_OK;
    if (!product->takes_skirts)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "a %s takes no skirts",
                          product->extension);
    uint32_t mask = 0;
    karst_status status = karst_parse_faces("skirts", skirts, &mask, problem);
    form->skirts = (uint8_t)mask;
    return status;
}

/* A .tile with props or water is a bundle. */
static karst_status read_options(const char *list, karstd_form *form, karst_problem *problem)
{
    static const struct {
        const char *name;
        uint8_t bit;
    } known[] = {
        {"props", KARST_WITH_PROPS}, {"water", KARST_WITH_WATER}, {"lean", KARST_WITH_LEAN}};
    const karst_product *asked = karst_product_of(form->product);
    const karst_product *product = asked == &karst_product_packed ? &karst_product_bundle : asked;
    for (const char *word = list; word;) {
        size_t length = strcspn(word, ",");
        uint8_t bit = 0;
        for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
            if (strlen(known[i].name) == length && memcmp(known[i].name, word, length) == 0)
                bit = known[i].bit;
        }
        if (!(bit & product->options))
            return karst_fail(
                problem, KARST_ERR_BAD_REQUEST,
                "a %s cannot come with '%.64s'; a .tile takes props, water and lean, and a "
                ".glb takes water",
                asked->extension, list);
        form->options |= bit;
        if (asked == &karst_product_packed)
            form->product = (uint16_t)karst_packed_product(form->options);
        word = word[length] ? word + length + 1 : NULL;
    }
    return KARST_OK;
}

static karst_status read_finish(const char *list, const char *error, karstd_form *form,
                                karst_problem *problem)
{
    static const char *const names[] = {"seamless", "blend", "closed"}; /* They go by bit. */
    if ((list || error) && !karst_product_of(form->product)->takes_skirts)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "only a .glb takes finish and simplify");
    for (const char *word = list; word;) {
        size_t length = strcspn(word, ","), bit = 0;
        while (strlen(names[bit]) != length || memcmp(names[bit], word, length) != 0) {
            if (++bit == sizeof names / sizeof *names)
                return karst_fail(
                    problem, KARST_ERR_BAD_REQUEST,
                    "finish must be a list of seamless, blend and closed, not '%.64s'", list);
        }
        form->finish |= (uint8_t)(1 << bit);
        word = word[length] ? word + length + 1 : NULL;
    }
    uint32_t max_error = 0;
    karst_status status = karst_parse_mesh_error("simplify", error, &max_error, problem);
    form->max_error = (uint16_t)max_error;
    return status;
}

karst_status karstd_read_tile_key(char **parts, karst_tile_key *key, karst_problem *problem)
{
    static const char *const names[] = {
        [PART_LOD] = "lod", [PART_X] = "x", [PART_Y] = "y", [PART_Z] = "z"};
    int64_t values[PART_Z + 1] = {0};
    for (int part = PART_LOD; part <= PART_Z; part++) {
        if (karst_parse_integer(names[part], parts[part], INT32_MIN, INT32_MAX, &values[part],
                                problem) != KARST_OK)
            return problem->status;
    }
    *key = (karst_tile_key){(int32_t)values[PART_LOD], (int32_t)values[PART_X],
                            (int32_t)values[PART_Y], (int32_t)values[PART_Z]};
    return KARST_OK;
}

karst_status karstd_respond_with_tile(karstd_exchange *exchange, const char *world,
                                      karst_tile_key key, karstd_form form, karst_problem *problem)
{
    form.encoding = (uint8_t)karstd_choose_encoding(
        karstd_request_header(&exchange->request, KARSTD_HEADER_ACCEPT_ENCODING));
    karstd_tile_request *request = &exchange->job;
    *request = (karstd_tile_request){
        .want = {.client = karstd_exchange_client(exchange), .priority = KARSTD_NORMAL},
        .world = karstd_read_world(exchange, world, problem),
        .key = key,
        .form = form,
        .encode = form.encoding == KARSTD_GZIP ? karstd_encode_gzip : NULL,
        .deliver = deliver};
    if (!request->world)
        return problem->status;
    karstd_tile *tile = karstd_tiles_get(exchange->service->runtime.tiles, request);
    if (tile)
        respond_tile(exchange, tile);
    else
        karstd_exchange_watch(exchange, request->world);
    return KARST_OK;
}

karst_status karstd_http_get_tile(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    static const char *const names[] = {
        "skirts", "with", "finish", "simplify", KARSTD_WORLD_PARAMETERS, NULL};
    const char *values[sizeof names / sizeof *names] = {0};
    karstd_form form = {0};
    karst_tile_key key = {0};
    if (karstd_read_query(&exchange->target, names, values, problem) != KARST_OK ||
        read_form(parts[PART_Z], values[0], &form, problem) != KARST_OK ||
        read_options(values[1], &form, problem) != KARST_OK ||
        read_finish(values[2], values[3], &form, problem) != KARST_OK ||
        karstd_read_tile_key(parts, &key, problem) != KARST_OK ||
        karst_check_tile(key, problem) != KARST_OK)
        return problem->status;
    return karstd_respond_with_tile(exchange, parts[PART_WORLD], key, form, problem);
}
