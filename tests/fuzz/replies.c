/* A server's bytes, as a client, a stream or a feed reads them. The first byte chooses which. This
 * file stands in for client-lib/system.c. */
#include "client-lib/karst_feed.h"
#include "client-lib/karst_stream.h"
#include "client-lib/system.h"
#include "tests/fuzz/fuzz.h"

enum {
    POLLS = 200
};

static karst_bytes unread;

uint64_t karst_system_now(void)
{
    return 0;
}

void karst_system_sleep(uint32_t milliseconds)
{
    (void)milliseconds;
}

void *karst_socket_open(const karst_address *address, karst_problem *problem)
{
    (void)address;
    (void)problem;
    return &unread;
}

void karst_socket_close(void *connection)
{
    (void)connection;
}

karst_status karst_socket_connect(void *connection, bool *connected, karst_problem *problem)
{
    (void)connection;
    (void)problem;
    *connected = true;
    return KARST_OK;
}

size_t karst_socket_send(void *connection, const void *bytes, size_t size)
{
    (void)connection;
    fuzz_touch(bytes, size);
    return size;
}

/* A frame at a time, so that the client can send what the next one answers. */
karst_status karst_socket_receive(void *connection, void *bytes, size_t capacity, size_t *received,
                                  karst_problem *problem)
{
    (void)connection;
    size_t frame = unread.size < 2 ? unread.size : 4U + unread.bytes[0] + 256U * unread.bytes[1];
    *received = frame < unread.size ? frame : unread.size;
    *received = *received < capacity ? *received : capacity;
    memcpy(bytes, unread.bytes, *received);
    unread = (karst_bytes){unread.bytes + *received, unread.size - *received};
    return *received ? KARST_OK : karst_fail(problem, KARST_ERR_CONNECTION, "the end");
}

void karst_socket_sleep(void *connection, bool sending, uint32_t timeout_ms)
{
    (void)connection;
    (void)sending;
    (void)timeout_ms;
}

/* The real one would take most of the time. */
karst_status __wrap_karst_own_fingerprint(karst_isa isa, uint64_t *fingerprint);
karst_status __wrap_karst_own_fingerprint(karst_isa isa, uint64_t *fingerprint)
{
    (void)isa;
    *fingerprint = KARST_FINGERPRINT;
    return KARST_OK;
}

static void use_tile(const karst_tile_data *tile)
{
    static karst_decoder *decoder;
    const karst_engine_mesh *mesh;
    const karst_prop *props;
    uint32_t count;
    if (!decoder && karst_decoder_new(karst_isa_best(), &decoder) != KARST_OK)
        return;
    karst_decode_mesh(decoder, tile, NULL, &mesh);
    if (karst_decode_props(decoder, tile, &props, &count) == KARST_OK)
        fuzz_touch(props, count * sizeof *props);
}

static void use_records(const karst_edit_record *const *records, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        fuzz_touch(records[i]->strokes, records[i]->stroke_count * sizeof(karst_stroke));
        fuzz_touch(records[i]->yields, records[i]->yield_count * sizeof(karst_yield));
        fuzz_touch(records[i]->removed_props, records[i]->removed_prop_count * sizeof(karst_prop));
        fuzz_touch(records[i]->bytes, records[i]->byte_count);
        fuzz_touch(records[i]->actor, strlen(records[i]->actor));
    }
}

static void use_event(const karst_event *event)
{
    fuzz_touch(event->message, strlen(event->message));
    fuzz_touch(event->answers, event->answer_count * sizeof(karst_answer));
    for (uint32_t i = 0; i < event->answer_count; i++) {
        const karst_answer2 *answer = &event->answers2[i];
        fuzz_touch(answer->points, answer->point_count * sizeof(karst_point));
        fuzz_touch(answer->biome, answer->biome ? strlen(answer->biome) : 0);
    }
    fuzz_touch(event->png, event->png_size);
    fuzz_touch(event->snapshot, event->snapshot_size);
    use_records(event->records, event->record_count);
    for (uint32_t i = 0; i < event->prop_count; i++)
        fuzz_touch(event->props[i].kind, strlen(event->props[i].kind));
    for (uint32_t i = 0; i < event->world_count; i++) {
        const karst_world_info *world = event->worlds[i];
        fuzz_touch(world->recipe, world->recipe_size);
        fuzz_touch(world->palette, world->palette_count * sizeof(karst_material));
        fuzz_touch(world->strates, world->strate_count * sizeof(karst_strate_info));
    }
    if (event->tile && event->status == KARST_OK)
        use_tile(event->tile);
}

/* Requests 2 to 11, and flight 12 for the tiles. Each must end exactly once. */
static void be_client(void)
{
    karst_client *client = NULL;
    if (karst_client_new(NULL, &client) != KARST_OK)
        return;
    karst_region_def region = {sizeof region, .world = "w"};
    karst_client_open_world(client, "w", NULL);
    karst_client_list_worlds(client, NULL);
    karst_client_query(
        client, &(karst_query_def){sizeof(karst_query_def), 1, "w", &(karst_query){{0}}}, NULL);
    karst_client_get_props(client, &region, NULL);
    karst_client_get_manifest(client, &region, NULL);
    karst_client_get_map(client, &(karst_map_def){sizeof(karst_map_def), KARST_MAP_BIOME, "w"},
                         NULL);
    karst_client_edit(client, &(karst_edit_def){sizeof(karst_edit_def), 0, "w"}, NULL);
    karst_client_get_edits(client, &(karst_get_edits_def){sizeof(karst_get_edits_def), 0, "w"},
                           NULL);
    karst_client_get_zones(client, &(karst_get_zones_def){sizeof(karst_get_zones_def), 0, "w"},
                           NULL);
    karst_client_get_tiles(client,
                           &(karst_get_tiles_def){sizeof(karst_get_tiles_def), 2, "w",
                                                  (karst_tile_key[2]){{0}, {0, 1}}},
                           NULL);
    int ends = 0, tiles = 0;
    for (const karst_event *event; (event = karst_client_wait(client, 1));) {
        ends += event->type == KARST_EVENT_DONE;
        tiles += event->type == KARST_EVENT_TILE;
        use_event(event);
    }
    assert(ends == 10 && tiles == 2);
    karst_client_free(client);
}

static void be_stream(void)
{
    karst_stream *stream = NULL;
    if (karst_stream_new(&(karst_stream_def){sizeof(karst_stream_def), .world = "w"}, &stream))
        return;
    karst_stream_look(stream, &(karst_camera){sizeof(karst_camera), .forward = {1}}, NULL);
    for (int i = 0; i < POLLS; i++) {
        const karst_stream_event *event = karst_stream_poll(stream);
        if (!event)
            continue;
        use_records(event->edits, event->edit_count);
        for (uint32_t add = 0; add < event->add_count; add++)
            use_tile(&event->adds[add]->data);
        for (uint32_t other = 0; other < event->reskirted_count; other++)
            fuzz_touch(event->reskirted[other], sizeof(karst_shown_tile));
    }
    karst_stream_free(stream);
}

static void be_feed(void)
{
    karst_feed *feed = NULL;
    if (karst_feed_new(&(karst_feed_def){sizeof(karst_feed_def), 1, .world = "w"}, &feed))
        return;
    karst_feed_focus(feed, &(karst_point){0}, 1);
    for (int i = 0; i < POLLS; i++) {
        const karst_feed_event *event = karst_feed_poll(feed);
        if (event && event->record)
            use_records(&event->record, 1);
    }
    karst_feed_free(feed);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static void (*const roles[])(void) = {be_client, be_stream, be_feed};
    if (size == 0)
        return 0;
    unread = (karst_bytes){bytes + 1, size - 1};
    roles[bytes[0] % 3]();
    return 0;
}
