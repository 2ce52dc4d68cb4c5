/* `karst load --check` compares what the clients hold at the end with what the server makes
 * anew. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/load/load.h"
#include "tools/cli/report.h"

enum {
    SAMPLED = 16, /* Of the tiles that no edit has replaced, one in this many is checked. */
    TILES_MAX = 512
};

karst_status cli_check_digs(cli_run *run, const cli_digger *digger)
{
    cli_call *call = run->source.call;
    const cli_remote *remote = &run->source.remote;
    uint8_t *seen = calloc(run->digs + 1, 1);
    if (!seen)
        return cli_no_memory(call);
    karst_get_edits_def def = {sizeof def, .world = run->source.world,
                               .after_revision = digger->first_revision - 1};
    const karst_event *page = NULL;
    karst_request_id request = 0;
    while (def.after_revision < digger->last_revision &&
           cli_remote_ask(call, remote, karst_client_get_edits(remote->client, &def, &request),
                          &request, &page) == KARST_OK &&
           page->record_count > 0) {
        for (uint32_t i = 0; i < page->record_count; i++, def.after_revision++) {
            uint64_t number = 0;
            if (cli_read_dig_id(run, page->records[i]->id, &(double){0}, &number) &&
                number < run->digs)
                seen[number] = seen[number] ? 2 : 1;
        }
    }
    for (uint64_t i = 0; i < run->digs && call->problem.status == KARST_OK; i++) {
        if (seen[i] != 1)
            karst_fail(&call->problem, KARST_ERR_DIVERGED,
                       "dig %" PRIu64 " was acknowledged, and %s", i,
                       seen[i] ? "made twice" : "is lost");
    }
    free(seen);
    return call->problem.status;
}

static bool agree(const karst_tile_data *shown, const karst_tile_data *made)
{
    return shown->state == made->state &&
           (shown->state == KARST_TILE_AIR || memcmp(shown->hash, made->hash, KARST_ID_SIZE) == 0);
}

karst_status cli_check_tiles(cli_run *run, const cli_player *player)
{
    cli_call *call = run->source.call;
    const cli_remote *remote = &run->source.remote;
    karst_tile_key keys[TILES_MAX];
    karst_get_tiles_def def = {sizeof def,
                               0,
                               run->source.world,
                               keys,
                               .min_revision = player->revision,
                               .fresh = 1,
                               .options = run->options};
    uint64_t turn = player->salt;
    for (const karst_shown_tile *tile = NULL;
         def.count < TILES_MAX && (tile = karst_stream_next(player->stream, tile));) {
        if (tile->is_update || turn++ % SAMPLED == 0)
            keys[def.count++] = tile->data.key;
    }
    karst_request_id request = 0;
    const karst_event *event = NULL;
    karst_status status = karst_client_get_tiles(remote->client, &def, &request);
    while ((status = cli_remote_ask(call, remote, status, &request, &event)) == KARST_OK &&
           event->type == KARST_EVENT_TILE) {
        karst_tile_key key = event->tile->key;
        if (event->tile->revision != player->revision)
            return karst_fail(&call->problem, KARST_ERR_CONFLICT,
                              "someone else is editing '%s', so it cannot be checked", def.world);
        if (!agree(&karst_stream_find(player->stream, key)->data, event->tile))
            return karst_fail(&call->problem, KARST_ERR_DIVERGED,
                              "a client was left with a wrong tile (%d, %d, %d) at LOD %d", key.x,
                              key.y, key.z, key.lod);
        run->checked_tiles++;
    }
    return status;
}
