/* This file creates and frees replicas, and applies their edits, predictions and snapshots. */
#include "core/diff/replica.h"

#include "core/brushes/stroke.h"
#include "core/diff/bake.h"

enum {
    PREDICTIONS_MAX = 256
};

static const karst_edit_brick *find_confirmed(void *context, karst_brick_key key)
{
    const karst_zone *zone =
        karst_zones_find(&((const karst_replica *)context)->confirmed, karst_zone_of(key));
    return zone && zone->bricks ? zone->bricks[karst_slot_of(key)] : NULL;
}

static const karst_edit_brick *find_predicted(void *context, karst_brick_key key)
{
    const karst_zone *zone =
        karst_zones_find(&((const karst_replica *)context)->predicted, karst_zone_of(key));
    return zone && zone->set >> karst_slot_of(key) & 1 ? zone->bricks[karst_slot_of(key)]
                                                       : find_confirmed(context, key);
}

static void put_predicted(void *context, karst_brick_key key, const karst_edit_brick *brick)
{
    karst_zones_put(context, &((karst_replica *)context)->predicted, key, brick);
}

static int32_t holds_brick(void *context, karst_brick_key key)
{
    return karst_replica_holds(context, karst_zone_of(key));
}

static void note_prop(void *context, const karst_prop *prop, int32_t is_removed)
{
    karst_replica *replica = context;
    if (!is_removed)
        return;
    if (!replica->removed_props)
        replica->removed_props =
            karst_replica_allocate(replica, KARST_REMOVED_PROPS_MAX * sizeof *prop);
    if (replica->removed_props && replica->removed_prop_count++ < KARST_REMOVED_PROPS_MAX)
        replica->removed_props[replica->removed_prop_count - 1] = *prop;
}

const karst_prop *karst_replica_removed_props(const karst_replica *replica, uint32_t *count)
{
    *count = replica->removed_prop_count;
    return replica->removed_props;
}

static karst_zone_key prop_zone_of(karst_zone_key zone)
{
    return (karst_zone_key){KARST_PROP_LAYER, zone.x, zone.y, zone.z};
}

/* It gives the zone whose presence and revision count for this one, or NULL if that is not held. */
static const karst_zone *find_holder(const karst_replica *replica, karst_zone_key zone)
{
    return karst_zones_find(&replica->confirmed, karst_zone_holder(zone));
}

static void remove_with_props(karst_replica *replica, karst_zones *zones, karst_zone_key zone)
{
    karst_zones_remove(replica, zones, zone);
    if (zone.lod == 0)
        karst_zones_remove(replica, zones, prop_zone_of(zone));
}

karst_status karst_replica_new(const karst_replica_def *def, karst_replica **replica)
{
    *replica = NULL;
    if (!def || def->size < sizeof *def || !def->plan || !def->allocate || !def->release)
        return KARST_ERR_BAD_REQUEST;
    karst_replica *made = def->allocate(def->context, sizeof *made);
    if (!made)
        return KARST_ERR_NO_MEMORY;
    *made = (karst_replica){*def,
                            karst_plan_with(def->plan, &made->diff),
                            {sizeof made->diff, made, find_predicted, put_predicted,
                             .holds = holds_brick, .note_prop = note_prop},
                            .whole = true};
    *replica = made;
    return KARST_OK;
}

/* The tag 0 forgets all of them. */
static void forget_predictions(karst_replica *replica, uint64_t tag)
{
    for (karst_prediction **link = &replica->predictions; *link;) {
        karst_prediction *at = *link;
        if (tag && at->tag != tag) {
            link = &at->next;
            continue;
        }
        *link = at->next;
        karst_replica_release(replica, at);
    }
}

void karst_replica_reset(karst_replica *replica, uint64_t revision)
{
    karst_zones_clear(replica, &replica->confirmed);
    karst_zones_clear(replica, &replica->predicted);
    forget_predictions(replica, 0);
    replica->revision = revision;
    replica->loaded_revision = 0;
    replica->whole = replica->failed = false;
}

void karst_replica_free(karst_replica *replica)
{
    if (!replica)
        return;
    karst_replica_reset(replica, 0);
    karst_replica_release(replica, replica->out.bytes);
    karst_replica_release(replica, replica->removed_props);
    karst_replica_release(replica, replica);
}

const karst_plan *karst_replica_plan(const karst_replica *replica)
{
    return &replica->plan;
}

uint64_t karst_replica_revision(const karst_replica *replica)
{
    return replica->revision;
}

uint64_t karst_replica_digest(const karst_replica *replica)
{
    return replica->confirmed.sum;
}

int32_t karst_replica_holds(const karst_replica *replica, karst_zone_key zone)
{
    return replica->whole || find_holder(replica, zone);
}

int32_t karst_replica_covers(const karst_replica *replica, karst_tile_key tile)
{
    bool covered = karst_tile_check(tile) == KARST_OK;
    for (int32_t i = 0; covered && !replica->whole && i < 8; i++) {
        karst_brick_key corner = {tile.lod, 2 * (tile.x + (i & 1)), 2 * (tile.y + (i >> 1 & 1)),
                                  2 * (tile.z + (i >> 2))};
        const karst_zone *zone = karst_zones_find(&replica->confirmed, karst_zone_of(corner));
        covered = zone && zone->as_of <= replica->revision;
    }
    return covered;
}

void karst_replica_drop(karst_replica *replica, karst_zone_key zone)
{
    if (replica->whole)
        return;
    remove_with_props(replica, &replica->confirmed, karst_zone_holder(zone));
    remove_with_props(replica, &replica->predicted, karst_zone_holder(zone));
}

void karst_replica_skip(karst_replica *replica, uint64_t revision)
{
    if (!replica->whole && revision > replica->revision)
        replica->revision = revision;
}

const karst_edit_brick *karst_replica_brick(const karst_replica *replica, karst_brick_key key)
{
    return replica->diff.find(replica->diff.context, key);
}

/* ---- Predictions ---- */

uint32_t karst_replica_predicted_zones(const karst_replica *replica, karst_zone_key *zones,
                                       uint32_t capacity)
{
    uint32_t count = 0;
    for (size_t i = 0; i < replica->predicted.bucket_count; i++) {
        for (const karst_zone *zone = replica->predicted.buckets[i]; zone && count < capacity;
             zone = zone->next)
            zones[count++] = zone->key;
    }
    return (uint32_t)replica->predicted.count;
}

static void bake_prediction(karst_replica *replica, karst_scratch *scratch,
                            const karst_prediction *own, karst_outcome *outcome)
{
    karst_outcome unwanted;
    if (outcome)
        replica->removed_prop_count = 0;
    if (karst_bake(&replica->plan, scratch, &replica->diff,
                   (karst_strokes){own->strokes, sizeof *own->strokes, own->count}, outcome != NULL,
                   outcome ? outcome : &unwanted) != KARST_OK)
        replica->failed = true;
}

static karst_status reset_if_failed(karst_replica *replica, karst_status status)
{
    if (!replica->failed)
        return status;
    karst_replica_reset(replica, replica->revision);
    return KARST_ERR_NO_MEMORY;
}

/* It ends a change, by baking the predictions again over whatever has changed beneath them. */
static karst_status finish_change(karst_replica *replica, karst_scratch *scratch,
                                  karst_status status)
{
    karst_zones_clear(replica, &replica->predicted);
    for (const karst_prediction *at = replica->predictions; at && !replica->failed; at = at->next)
        bake_prediction(replica, scratch, at, NULL);
    return reset_if_failed(replica, status);
}

karst_status karst_replica_predict2(karst_replica *replica, karst_scratch *scratch, uint64_t tag,
                                    const karst_stroke2 *strokes, size_t stroke_size,
                                    uint32_t count, karst_outcome *outcome)
{
    karst_status status =
        tag && count
            ? karst_strokes_check(&replica->plan, (karst_strokes){strokes, stroke_size, count})
            : KARST_ERR_BAD_REQUEST;
    karst_prediction **end = &replica->predictions;
    for (int32_t before = 1; *end; end = &(*end)->next)
        status = before++ == PREDICTIONS_MAX ? KARST_ERR_LIMIT : status;
    if (status != KARST_OK)
        return status;
    *end = replica->def.allocate(replica->def.context, sizeof **end + count * sizeof *strokes);
    if (!*end)
        return KARST_ERR_NO_MEMORY;
    **end = (karst_prediction){NULL, tag, count};
    for (uint32_t i = 0; i < count; i++)
        (*end)->strokes[i] = karst_stroke_at(strokes, stroke_size, i);
    bake_prediction(replica, scratch, *end, outcome);
    return reset_if_failed(replica, KARST_OK);
}

karst_status karst_replica_predict(karst_replica *replica, karst_scratch *scratch, uint64_t tag,
                                   const karst_stroke *strokes, uint32_t count,
                                   karst_outcome *outcome)
{
    return karst_replica_predict2(replica, scratch, tag, (const void *)strokes, sizeof *strokes,
                                  count, outcome);
}

karst_status karst_replica_settle(karst_replica *replica, karst_scratch *scratch, uint64_t tag)
{
    if (tag)
        forget_predictions(replica, tag);
    return finish_change(replica, scratch, KARST_OK);
}

/* ---- Edits ---- */

static void put_confirmed(void *context, karst_brick_key key, const karst_edit_brick *brick)
{
    karst_replica *replica = context;
    /* While an edit is baked, the table of predictions notes the zones that it changes, and by how
     * much it changes their sums. */
    karst_zone *note = karst_zones_add(replica, &replica->predicted, karst_zone_of(key));
    if (note)
        note->sum += karst_brick_sum(brick) - karst_brick_sum(find_confirmed(replica, key));
    karst_zones_put(replica, &replica->confirmed, key, brick);
}

static int32_t wants_confirmed(void *context, karst_brick_key key)
{
    const karst_replica *replica = context;
    const karst_zone *zone = find_holder(replica, karst_zone_of(key));
    return zone ? zone->as_of < replica->revision : replica->whole;
}

static void bake_next(karst_replica *replica, karst_scratch *scratch, karst_strokes strokes,
                      karst_outcome *outcome)
{
    karst_outcome unwanted;
    karst_zones_clear(replica, &replica->predicted);
    replica->revision++;
    if (outcome)
        replica->removed_prop_count = 0;
    if (karst_bake(&replica->plan, scratch,
                   &(karst_brick_store){sizeof(karst_brick_store), replica, find_confirmed,
                                        put_confirmed, wants_confirmed, .holds = wants_confirmed,
                                        .note_prop = note_prop},
                   strokes, outcome != NULL, outcome ? outcome : &unwanted) != KARST_OK)
        replica->failed = true;
}

/* It reads the sender's sums, and with a replica drops the zones that differ. It returns whether
 * any did. */
static bool compare_zones(karst_reader *in, karst_replica *replica)
{
    bool differs = false;
    while (in->left > 0 && !in->bad) {
        karst_zone_key key = karst_zone_key_read(in);
        uint64_t sum = karst_get_sum(in);
        const karst_zone *holder = replica ? find_holder(replica, key) : NULL;
        if (!holder || holder->as_of >= replica->revision)
            continue;
        const karst_zone *zone = karst_zones_find(&replica->confirmed, key);
        karst_zones_remove(replica, &replica->predicted, key);
        if ((zone ? zone->sum : 0) != sum) {
            karst_replica_drop(replica, key);
            differs = true;
        }
    }
    return differs;
}

/* A replica that lacks some of what a stroke reads may change a zone that the sender did not. This
 * drops the zones whose notes compare_zones has left, and returns whether there were any. */
static bool drop_unlisted_zones(karst_replica *replica)
{
    bool differs = false;
    for (size_t i = 0; i < replica->predicted.bucket_count && !replica->whole; i++) {
        for (const karst_zone *note = replica->predicted.buckets[i]; note; note = note->next) {
            if (note->sum != 0)
                remove_with_props(replica, &replica->confirmed, karst_zone_holder(note->key));
            differs |= note->sum != 0;
        }
    }
    return differs;
}

/* `in` stands at the strokes, which it has room for. */
static karst_status apply_strokes(karst_replica *replica, karst_scratch *scratch, karst_reader *in,
                                  karst_stroke2 *strokes, uint32_t count, karst_outcome *outcome)
{
    for (uint32_t i = 0; i < count; i++)
        strokes[i] = karst_stroke_read(in);
    karst_reader rest = *in;
    compare_zones(&rest, NULL);
    karst_strokes all = {strokes, sizeof *strokes, count};
    if (rest.bad || karst_strokes_check(&replica->plan, all) != KARST_OK)
        return KARST_ERR_BAD_REQUEST;
    bake_next(replica, scratch, all, outcome);
    bool differs = compare_zones(in, replica);
    return drop_unlisted_zones(replica) || differs ? KARST_ERR_DIVERGED : KARST_OK;
}

/* Tells whether the edit that was just baked is the oldest of several predictions. The predicted
 * bricks are then still right, unless a snapshot had brought the edit already. Baking them again
 * would make a long queue of edits cost the square of its length. */
static bool was_predicted(const karst_replica *replica, uint64_t tag, const karst_stroke2 *strokes,
                          uint32_t count)
{
    const karst_prediction *oldest = replica->predictions;
    return oldest && oldest->next && oldest->tag == tag && oldest->count == count &&
           replica->loaded_revision < replica->revision &&
           memcmp(oldest->strokes, strokes, count * sizeof *strokes) == 0;
}

karst_status karst_replica_apply(karst_replica *replica, karst_scratch *scratch, const void *edit,
                                 size_t size, uint64_t tag, karst_outcome *outcome)
{
    karst_reader in = {edit, size, false};
    karst_edit_head head;
    karst_status status = karst_edit_head_read(&in, &head);
    if (status != KARST_OK || head.revision != replica->revision + 1)
        return status != KARST_OK ? status : KARST_ERR_CONFLICT;
    uint64_t revision = head.revision;
    uint32_t count = head.stroke_count;
    karst_stroke2 *strokes = karst_replica_allocate(replica, (count + 1) * sizeof *strokes);
    /* Baking uses the table of predictions for its notes. */
    karst_zones predicted = replica->predicted;
    replica->predicted = (karst_zones){0};
    status = strokes ? apply_strokes(replica, scratch, &in, strokes, count, outcome)
                     : KARST_ERR_NO_MEMORY;
    karst_zones_clear(replica, &replica->predicted);
    replica->predicted = predicted;
    bool keeps_predicted = status == KARST_OK && was_predicted(replica, tag, strokes, count);
    karst_replica_release(replica, strokes);
    if (status == KARST_ERR_BAD_REQUEST)
        return status;
    replica->revision = revision;
    if (replica->whole && !replica->failed &&
        (status != KARST_OK || replica->confirmed.sum != head.digest)) {
        karst_replica_reset(replica, revision);
        return KARST_ERR_DIVERGED;
    }
    if (tag)
        forget_predictions(replica, tag);
    return keeps_predicted ? reset_if_failed(replica, status)
                           : finish_change(replica, scratch, status);
}

/* It runs `write` into the replica's own bytes, a second time if they had to grow. */
static karst_status write_own_bytes(karst_replica *replica,
                                    void (*write)(const void *context, karst_writer *out),
                                    const void *context, const uint8_t **bytes, size_t *size)
{
    karst_writer *out = &replica->out;
    out->size = 0;
    write(context, out);
    if (out->size > out->capacity) {
        karst_replica_release(replica, out->bytes);
        uint8_t *room = replica->def.allocate(replica->def.context, out->size);
        *out = (karst_writer){room, room ? out->size : 0, 0};
        write(context, out);
    }
    *bytes = out->bytes;
    *size = out->bytes ? out->size : 0;
    return out->bytes ? KARST_OK : KARST_ERR_NO_MEMORY;
}

typedef struct commit {
    const karst_replica *replica;
    karst_strokes strokes;
} commit;

static void write_commit(const void *context, karst_writer *out)
{
    const commit *made = context;
    const karst_replica *replica = made->replica;
    karst_strokes strokes = made->strokes;
    uint32_t version = 1;
    for (uint32_t i = 0; i < strokes.count; i++)
        version =
            karst_stroke_at(strokes.at, strokes.size, i).rules > 1 ? KARST_EDIT_VERSION : version;
    karst_edit_begin(out, version, replica->revision, replica->confirmed.sum, strokes.count);
    for (uint32_t i = 0; i < strokes.count; i++) {
        karst_stroke2 stroke = karst_stroke_at(strokes.at, strokes.size, i);
        karst_stroke_write(out, &stroke, sizeof stroke);
    }
    for (size_t i = 0; i < replica->predicted.bucket_count; i++) {
        for (const karst_zone *changed = replica->predicted.buckets[i]; changed;
             changed = changed->next)
            karst_zone_sum_write(out, changed->key,
                                 karst_zones_find(&replica->confirmed, changed->key)->sum);
    }
}

karst_status karst_replica_commit2(karst_replica *replica, karst_scratch *scratch,
                                   const karst_stroke2 *strokes, size_t stroke_size, uint32_t count,
                                   karst_outcome *outcome, const uint8_t **edit, size_t *size)
{
    karst_strokes all = {strokes, stroke_size, count};
    karst_status status =
        replica->whole ? karst_strokes_check(&replica->plan, all) : KARST_ERR_UNAVAILABLE;
    if (status != KARST_OK)
        return status;
    bake_next(replica, scratch, all, outcome);
    replica->failed =
        replica->failed ||
        write_own_bytes(replica, write_commit, &(commit){replica, all}, edit, size) != KARST_OK;
    return finish_change(replica, scratch, KARST_OK);
}

karst_status karst_replica_commit(karst_replica *replica, karst_scratch *scratch,
                                  const karst_stroke *strokes, uint32_t count,
                                  karst_outcome *outcome, const uint8_t **edit, size_t *size)
{
    return karst_replica_commit2(replica, scratch, (const void *)strokes, sizeof *strokes, count,
                                 outcome, edit, size);
}

/* ---- Snapshots ---- */

/* Without a replica it only checks. */
static void read_zone(karst_reader *in, karst_scratch *scratch, karst_replica *replica,
                      uint64_t revision)
{
    karst_zone_key key = karst_zone_key_read(in);
    uint64_t present = karst_get_unsigned(in, UINT64_MAX), sum = 0;
    scratch->used = 0;
    karst_edit_brick *draft = karst_brick_take(scratch);
    if (replica) {
        remove_with_props(replica, &replica->confirmed, key);
        karst_zone *zone = karst_zones_add(replica, &replica->confirmed, key);
        if (zone)
            zone->as_of = revision;
        if (revision > replica->loaded_revision)
            replica->loaded_revision = revision;
    }
    for (uint64_t rest = present; rest && !in->bad; rest &= rest - 1) {
        karst_brick_key at = karst_brick_in(key, karst_lowest_bit(rest));
        const karst_edit_brick *brick = karst_brick_parse(scratch->isa, in, at, draft);
        sum += brick ? brick->sum : 0;
        if (replica)
            karst_zones_put(replica, &replica->confirmed, at, brick);
    }
    if (present && karst_get_sum(in) != sum)
        in->bad = true;
}

karst_status karst_replica_load(karst_replica *replica, karst_scratch *scratch,
                                const void *snapshot, size_t size)
{
    karst_reader in = {snapshot, size, false};
    uint64_t version = karst_get_unsigned(&in, UINT64_MAX);
    if (version < 1 || version > KARST_SNAPSHOT_VERSION)
        return in.bad ? KARST_ERR_BAD_REQUEST : KARST_ERR_VERSION;
    if (version > 1 && karst_get_sum(&in) != replica->plan.terrain_sum)
        return in.bad ? KARST_ERR_BAD_REQUEST : KARST_ERR_DIVERGED;
    uint64_t revision = karst_get_unsigned(&in, UINT64_MAX);
    bool whole = karst_get_unsigned(&in, 1);
    karst_reader trial = in;
    while (trial.left > 0 && !trial.bad)
        read_zone(&trial, scratch, NULL, 0);
    if (trial.bad)
        return KARST_ERR_BAD_REQUEST;
    /* A whole replica's digest would not hold with a zone from ahead of it. */
    if (!whole &&
        (revision < replica->revision || (replica->whole && revision > replica->revision)))
        return KARST_ERR_CONFLICT;
    if (whole) {
        karst_zones_clear(replica, &replica->confirmed);
        replica->revision = revision;
        replica->whole = true;
    }
    while (in.left > 0 && !replica->failed)
        read_zone(&in, scratch, replica, revision);
    return finish_change(replica, scratch, KARST_OK);
}

typedef struct choice {
    const karst_replica *replica;
    karst_scratch *scratch;
    const karst_zone_key *zones;
    uint32_t count;
} choice;

static void write_zone(const choice *of, karst_zone_key key, karst_writer *out)
{
    static const karst_edit_brick *const none[KARST_ZONE_BRICKS] = {NULL};
    const karst_zone *zone = karst_zones_find(&of->replica->confirmed, key);
    karst_snapshot_add(out, of->scratch, key,
                       zone && zone->bricks ? (const karst_edit_brick *const *)zone->bricks : none);
    const karst_zone *props =
        key.lod == 0 ? karst_zones_find(&of->replica->confirmed, prop_zone_of(key)) : NULL;
    if (props && props->sum)
        karst_snapshot_add(out, of->scratch, props->key,
                           (const karst_edit_brick *const *)props->bricks);
}

static void write_snapshot(const void *context, karst_writer *out)
{
    const choice *of = context;
    const karst_zones *all = &of->replica->confirmed;
    karst_snapshot_begin(out, KARST_SNAPSHOT_VERSION, &of->replica->plan, of->replica->revision,
                         !of->zones);
    for (uint32_t i = 0; of->zones && i < of->count; i++)
        write_zone(of, of->zones[i], out);
    for (size_t i = 0; !of->zones && i < all->bucket_count; i++)
        for (const karst_zone *zone = all->buckets[i]; zone; zone = zone->next)
            if (zone->key.lod != KARST_PROP_LAYER || !find_holder(of->replica, zone->key))
                write_zone(of, zone->key, out);
}

karst_status karst_replica_snapshot(karst_replica *replica, karst_scratch *scratch,
                                    const karst_zone_key *zones, uint32_t count,
                                    const uint8_t **snapshot, size_t *size)
{
    for (uint32_t i = 0; zones && i < count; i++) {
        const karst_zone *zone = find_holder(replica, zones[i]);
        if (!karst_zone_valid(zones[i]))
            return KARST_ERR_OUT_OF_RANGE;
        if (zone ? zone->as_of > replica->revision : !replica->whole)
            return KARST_ERR_UNAVAILABLE;
    }
    if (!zones && !replica->whole)
        return KARST_ERR_UNAVAILABLE;
    return write_own_bytes(replica, write_snapshot, &(choice){replica, scratch, zones, count},
                           snapshot, size);
}
