/* watcher ADDRESS WORLD: a stream and a feed at the origin, driven by lines on standard input.
 *
 *     token JWT        Gives both a new token.
 *     until REVISION   Runs until both show exactly that one. Prints why the stream was lost on the
 *                      way, as a list of statuses.
 *     edits            Prints how many edits the stream has had as events, how many it was told
 * that it missed, and the revision after which it last did.
 *     props            Prints a checksum of the props within 32 voxels, as each of the two has
 * them.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client-lib/karst_feed.h"
#include "client-lib/karst_stream.h"

enum {
    STEP_MS = 10,
    STEPS_MAX = 6000
};

static uint64_t events, missed, missed_after;
static uint32_t waiting; /* The stream's last batch said that this many tiles are to come. */

static int run_until(karst_stream *stream, karst_feed *feed, uint64_t revision)
{
    int shown = 0, replicated = 0, losses = 0;
    printf("[");
    for (int step = 0; step < STEPS_MAX && !(shown && replicated); step++) {
        const karst_stream_event *event = karst_stream_wait(stream, STEP_MS);
        if (event && event->type == KARST_STREAM_BATCH) {
            shown = event->revision == revision;
            waiting = event->waiting;
            events += event->edit_count;
            missed += event->missed_edits;
            missed_after = event->missed_edits ? event->missed_after : missed_after;
        }
        if (event && event->type == KARST_STREAM_LOST)
            printf("%s%d", losses++ ? ", " : "", event->status);
        (void)karst_feed_poll(feed);
        const karst_replica *replica = karst_feed_replica(feed);
        replicated = replica && karst_replica_revision(replica) == revision;
    }
    printf("]\n");
    return fflush(stdout) != 0 || !shown || !replicated;
}

static uint64_t sum_of(const karst_prop *props, uint32_t count)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += props[i].id + (uint64_t)props[i].position.z;
    return sum;
}

static int covers_origin(karst_feed *feed)
{
    int covers = 1;
    for (int32_t i = 0; i < 8; i++)
        covers &= karst_replica_covers(karst_feed_replica(feed),
                                       (karst_tile_key){0, -(i & 1), -(i >> 1 & 1), -(i >> 2)});
    return covers;
}

static int print_props(karst_stream *stream, karst_feed *feed)
{
    static karst_prop found[1024];
    const karst_prop *props;
    uint32_t count = 0;
    uint64_t shown = 0;
    karst_decoder *decoder = NULL;
    void *memory = malloc(karst_scratch_size());
    karst_scratch *scratch = karst_scratch_init(memory, karst_scratch_size(), karst_isa_best());
    int failed = !scratch || karst_decoder_new(karst_isa_best(), &decoder) != KARST_OK;
    for (int step = 0; step < STEPS_MAX && waiting > 0; step++) {
        const karst_stream_event *event = karst_stream_wait(stream, STEP_MS);
        waiting = event && event->type == KARST_STREAM_BATCH ? event->waiting : waiting;
    }
    for (const karst_shown_tile *tile = NULL;
         !failed && (tile = karst_stream_next(stream, tile));) {
        if (tile->data.byte_count == 0)
            continue;
        failed = karst_decode_props(decoder, &tile->data, &props, &count) != KARST_OK;
        shown += sum_of(props, count);
    }
    /* The feed has its revision before it has its zones. */
    for (int step = 0; step < STEPS_MAX && !covers_origin(feed); step++)
        (void)karst_feed_wait(feed, STEP_MS);
    failed = failed ||
             karst_props(karst_replica_plan(karst_feed_replica(feed)), scratch,
                         &(karst_region){{-32, -32, -32}, {31, 31, 31}}, found, 1024,
                         &count) != KARST_OK ||
             printf("[%" PRIu64 ", %" PRIu64 "]\n", shown, sum_of(found, count)) < 0;
    karst_decoder_free(decoder);
    free(memory);
    return failed;
}

static int obey(karst_stream *stream, karst_feed *feed, char *line)
{
    line[strcspn(line, "\n")] = 0;
    const char *word = line + strlen("token ");
    if (line[0] == 'e')
        return printf("[%" PRIu64 ", %" PRIu64 ", %" PRIu64 "]\n", events, missed, missed_after) <
                   0 ||
               fflush(stdout) != 0;
    if (line[0] == 'p')
        return print_props(stream, feed);
    if (line[0] == 'u')
        return run_until(stream, feed, strtoull(word, NULL, 10));
    return karst_stream_set_token(stream, word) != KARST_OK ||
           karst_feed_set_token(feed, word) != KARST_OK;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    karst_client_def client = {sizeof client, .address = argv[1]};
    karst_stream_def stream_def = {sizeof stream_def, .window_bytes = 1,  .client = &client,
                                   .world = argv[2],  .event_radius = 64, .prop_lods = 1};
    karst_feed_def feed_def = {sizeof feed_def, .client = &client, .world = argv[2]};
    karst_stream *stream = NULL;
    karst_feed *feed = NULL;
    int failed = karst_stream_new(&stream_def, &stream) != KARST_OK ||
                 karst_stream_anchor(stream, &(karst_anchor){.radius = 16}, 1, NULL) != KARST_OK ||
                 karst_feed_new(&feed_def, &feed) != KARST_OK ||
                 karst_feed_focus(feed, &(karst_point){0}, 1) != KARST_OK;
    for (char line[1024]; !failed && fgets(line, sizeof line, stdin);)
        failed = obey(stream, feed, line);
    karst_stream_free(stream);
    karst_feed_free(feed);
    return failed;
}
