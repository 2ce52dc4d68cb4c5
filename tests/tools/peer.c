/* peer ADDRESS WORLD: a feed around the origin, driven by lines on standard input.
 *
 *     dig X Y Z RADIUS    Predicts and sends a dig, and prints the voxels predicted.
 *     old X Y Z RADIUS    Does the same through the function of release 0.1.0.
 *     sculpt X Y Z RADIUS Raises the ground.
 *     cut X Y Z RADIUS    Digs, and detaches what that cuts off.
 *     back REVISION       Undoes it.
 *     focus X Y Z
 *     until REVISION      Runs until it is that far, whole and settled. Prints what it saw so far.
 *     tile LOD X Y Z      Prints the hash of a packed tile, or "uncovered".
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "client-lib/karst_feed.h"

typedef struct peer {
    karst_feed *feed;
    karst_scratch *scratch;
    unsigned events[KARST_FEED_DETACHED + 1], unsettled;
    unsigned redrawn; /* This many loads have named ground that changed. */
    uint64_t mined, fallen;
    int loaded;
} peer;

static void hear(peer *self, const karst_feed_event *event)
{
    self->events[event->type]++;
    self->redrawn += event->type == KARST_FEED_LOADED && event->has_changed;
    self->unsettled -= event->tag != 0;
    for (uint32_t i = 0; i < event->detached_count; i++)
        self->fallen += event->detached[i]->volumes[0].removed;
    if (event->type == KARST_FEED_DETACHED)
        return;
    for (uint32_t i = 0; event->tag && event->record && i < event->record->yield_count; i++)
        self->mined += event->record->yields[i].removed;
    if (event->type == KARST_FEED_OPENED || event->type == KARST_FEED_DRIFT ||
        event->type == KARST_FEED_LOADED)
        self->loaded = event->type == KARST_FEED_LOADED && event->missing == 0;
}

static void run_until(peer *self, uint64_t revision)
{
    for (int silences = 0; silences < 60;) {
        const karst_replica *replica = karst_feed_replica(self->feed);
        bool is_there =
            self->loaded && !self->unsettled && karst_replica_revision(replica) >= revision;
        /* News of drift follows the edit that caused it. */
        const karst_feed_event *event = karst_feed_wait(self->feed, is_there ? 0 : 1000);
        if (is_there && !event)
            break;
        silences += !event || event->type == KARST_FEED_LOST;
        if (event)
            hear(self, event);
    }
    const karst_replica *replica = karst_feed_replica(self->feed);
    printf("{\"revision\": %" PRIu64 ", \"digest\": %" PRIu64 ", \"mined\": %" PRIu64
           ", \"fallen\": %" PRIu64
           ", \"opened\": %u, \"refused\": %u, \"drift\": %u, \"redrawn\": %u}\n",
           karst_replica_revision(replica), karst_replica_digest(replica), self->mined,
           self->fallen, self->events[KARST_FEED_OPENED], self->events[KARST_FEED_REFUSED],
           self->events[KARST_FEED_DRIFT], self->redrawn);
}

static void edit(peer *self, char command, karst_point center, int32_t radius)
{
    karst_stroke released = {
        .center = center, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = radius * KARST_UNIT};
    karst_stroke2 stroke = {0};
    memcpy(&stroke, &released, sizeof released);
    if (command == 's') {
        stroke.op = KARST_SCULPT;
        stroke.strength = 2 * KARST_UNIT;
    }
    karst_outcome predicted = {0};
    uint32_t volume = 0;
    self->unsettled += (command == 'o' ? karst_feed_edit(self->feed, &released, 1, NULL, &predicted)
                                       : karst_feed_edit2(self->feed, &stroke, sizeof stroke, 1,
                                                          NULL, &predicted)) == KARST_OK;
    for (int id = 0; id < 256; id++)
        volume += predicted.removed[id];
    for (const karst_feed_event *event; (event = karst_feed_poll(self->feed));)
        hear(self, event);
    printf("%u\n", volume);
}

static void print_tile(const peer *self, karst_tile_key key)
{
    const karst_replica *replica = karst_feed_replica(self->feed);
    karst_packed packed = {0};
    uint8_t hash[KARST_HASH_SIZE];
    char text[KARST_HASH_TEXT_SIZE];
    karst_tile_pack(karst_replica_plan(replica), self->scratch, key, 0, &packed);
    karst_hash(packed.bytes, packed.size, hash);
    printf("\"%s\"\n",
           karst_replica_covers(replica, key) ? karst_hash_text(hash, text) : "uncovered");
}

static void obey(peer *self, char *line)
{
    int32_t n[4];
    char *rest = line + strcspn(line, " ");
    for (int i = 0; i < 4; i++)
        n[i] = (int32_t)strtol(rest, &rest, 10);
    karst_point place = {(int64_t)n[0] * KARST_UNIT, (int64_t)n[1] * KARST_UNIT,
                         (int64_t)n[2] * KARST_UNIT};
    if (line[0] == 'd' || line[0] == 'o' || line[0] == 's') {
        edit(self, line[0], place, n[3]);
    } else if (line[0] == 'c') { /* A cut has two events. */
        karst_stroke2 cut = {place, .op = KARST_DIG, .shape = KARST_SPHERE,
                             .radius = n[3] * KARST_UNIT};
        self->unsettled += 2;
        printf("%d\n", karst_feed_detach(self->feed, &cut, sizeof cut, 1, NULL, NULL));
    } else if (line[0] == 'b') {
        karst_edit_filter back = {sizeof back, 1, &(uint64_t){(uint64_t)n[0]}};
        self->unsettled++;
        printf("%d\n", karst_feed_undo(self->feed, &back, NULL));
    } else if (line[0] == 'u') {
        run_until(self, (uint64_t)n[0]);
    } else if (line[0] == 't') {
        print_tile(self, (karst_tile_key){n[0], n[1], n[2], n[3]});
    } else {
        self->loaded = 0;
        printf("%d\n", karst_feed_focus(self->feed, &place, 1));
    }
    (void)fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    void *memory = malloc(karst_scratch_size());
    peer self = {.scratch = karst_scratch_init(memory, karst_scratch_size(), karst_isa_best())};
    karst_client_def client = {sizeof client, .address = argv[1]};
    karst_feed_def def = {sizeof def, .client = &client, .world = argv[2], .actor = "peer",
                          .coarsest_lod = KARST_LOD_MAX};
    int failed = !self.scratch || karst_feed_new(&def, &self.feed) != KARST_OK ||
                 karst_feed_focus(self.feed, &(karst_point){0}, 1) != KARST_OK;
    for (char line[256]; !failed && fgets(line, sizeof line, stdin);)
        obey(&self, line);
    karst_feed_free(self.feed);
    free(memory);
    return failed;
}
