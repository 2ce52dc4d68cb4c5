/* The HTTP routes. */
#ifndef KARST_SERVER_HTTP_ROUTES_H
#define KARST_SERVER_HTTP_ROUTES_H

#include "server/http/exchange.h"

/* Judges a request by its head, before any body is read: it finds the route, and checks the
 * caller's right to it. If it returns false it has responded. */
bool karstd_route_admit(karstd_exchange *exchange);

/* Responds to a whole request that was admitted, at once or through its `ready`. */
void karstd_route_run(karstd_exchange *exchange);

/* `parts` are what the stars of the route's pattern matched. A handler that returns a failure has
 * not responded. */
typedef karst_status karstd_handler(karstd_exchange *exchange, char **parts,
                                    karst_problem *problem);

karstd_handler karstd_http_list_worlds, karstd_http_get_world, karstd_http_put_world,
    karstd_http_delete_world, karstd_http_trim_world, karstd_http_get_tile,
    karstd_http_post_queries, karstd_http_get_props, karstd_http_get_manifest, karstd_http_get_map,
    karstd_http_post_edit, karstd_http_get_edits, karstd_http_get_viewer;
karstd_handler karstd_http_get_protected, karstd_http_put_protected, karstd_http_delete_protected;
karstd_handler karstd_http_get_tileset, karstd_http_get_tileset_part;

/* Reads the four numbers that follow the world's name, without judging their ranges. */
karst_status karstd_read_tile_key(char **parts, karst_tile_key *key, karst_problem *problem);

/* Responds as a handler does, with a valid tile in the encoding that the request prefers. */
karst_status karstd_respond_with_tile(karstd_exchange *exchange, const char *world,
                                      karst_tile_key key, karstd_form form, karst_problem *problem);

/* Adds the headers by which caches keep content that an edit may change. If the client has that
 * content already, it responds and returns true. */
bool karstd_respond_if_unchanged(karstd_exchange *exchange, const karstd_world *world,
                                 uint64_t revision, const uint8_t hash[KARST_HASH_SIZE],
                                 karstd_encoding encoding);

/* The first makes room for an upload's body before that is read. */
karst_status karstd_http_admit_asset(karstd_exchange *exchange, karst_problem *problem);
karstd_handler karstd_http_post_asset;

#endif
