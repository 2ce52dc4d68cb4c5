#include "runtime/worlds/mirror.h"

#include "base/numbers.h"
#include "base/process.h"
#include "proto/messages.h"
#include "runtime/worlds/delta.h"

enum {
    /* Up to this LOD, whose cells are a metre wide, other players' edits show as they are made. */
    NEAR_LOD_MAX = 2
};

struct karstd_mirror {
    karstd_world *world;
    karstd_mirror_def def;
    karstd_blocks blocks;
    karstd_zone_filter filter;
    karst_replica *replica; /* It is NULL once the mirror has stopped. */
    bool has_failed;

    /* These zones may differ between the replica and the tree. */
    karst_buffer touched;
    karstd_records records; /* They were applied since the last publication. */
    /* There is no database to read from, so this holds every node of the latest tree. */
    karstd_delta tree;
};

static void *allocate(void *context, size_t size)
{
    (void)context;
    return malloc(size);
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

void karstd_mirror_start(karstd_world *world, const karstd_mirror_def *def)
{
    karstd_mirror *self = karstd_alloc(sizeof *self);
    *self = (karstd_mirror){world, *def};
    karstd_blocks_init(&self->blocks);
    karstd_delta_init(&self->tree, world->versions.cache);
    karst_replica_def replica = {sizeof replica, world->terrain->plan, NULL, allocate, release};
    if (karst_replica_new(&replica, &self->replica) != KARST_OK)
        karstd_out_of("memory");
    karst_replica_reset(self->replica, def->head.revision);
    world->mirror = self;
    world->blocks = &self->blocks;
    world->head = def->head;
    karstd_versions_publish(&world->versions, (karstd_version){0, def->head.revision});
}

void karstd_mirror_stop(karstd_mirror *mirror)
{
    karst_replica_free(mirror->replica);
    mirror->replica = NULL;
}

void karstd_mirror_free(karstd_mirror *mirror)
{
    karst_buffer_free(&mirror->touched);
    karstd_records_free(&mirror->records);
    karstd_delta_free(&mirror->tree);
    karstd_blocks_free(&mirror->blocks);
    free(mirror);
}

void karstd_mirror_postpone(karstd_mirror *mirror, karstd_job *job)
{
    karstd_pool_postpone(mirror->def.pool, job);
    if (mirror->replica)
        mirror->def.wake(mirror->def.context);
}

karst_status karstd_mirror_check(const karstd_mirror *mirror, karst_problem *problem)
{
    return mirror->has_failed ? karstd_no_memory("the world's edits", problem) : KARST_OK;
}

/* ---- Publishing ---- */

/* This is the next tree, while it is being made. */
typedef struct draft {
    karstd_mirror *mirror;
    karstd_cursor cursor;
    karst_problem problem;
    karstd_delta delta;
    karst_buffer boxes; /* They are karstd_changed_box values. */
} draft;

static void open_draft(draft *next, karstd_mirror *mirror)
{
    const karstd_world *world = mirror->world;
    *next = (draft){mirror};
    karstd_cursor_open(&next->cursor, world->versions.cache, NULL, world->number,
                       world->versions.latest.digest, &next->problem);
    karstd_delta_init(&next->delta, world->versions.cache);
}

/* A tile reads exactly the bricks whose centres lie within the reach of karst_tiles_reached. */
static void widen(karstd_changed_box *box, karst_brick_key brick)
{
    const int32_t at[3] = {brick.x, brick.y, brick.z};
    for (int axis = 0; axis < 3; axis++) {
        int32_t centre = at[axis] * (16 << box->finest_lod);
        box->region.low[axis] = (int32_t)karst_lesser(box->region.low[axis], centre);
        box->region.high[axis] = (int32_t)karst_greater(box->region.high[axis], centre);
    }
}

/* Makes the tree's zone equal to the replica's, which is empty unless the replica holds it. Views
 * are told if they may show the zone. */
static void copy_bricks(draft *next, karst_zone_key zone, bool may_be_shown)
{
    const karst_replica *replica = next->mirror->replica;
    bool is_held = karst_replica_holds(replica, zone);
    karstd_changed_box box = {
        {{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}},
        karst_zone_holder(zone).lod};
    for (int32_t slot = 0; slot < KARST_ZONE_BRICKS; slot++) {
        karst_brick_key key = karst_brick_in(zone, slot);
        const karst_edit_brick *brick = is_held ? karst_replica_brick(replica, key) : NULL;
        if (karst_brick_sum(brick) == karstd_cursor_sum(&next->cursor, karstd_place_of_brick(key)))
            continue;
        karstd_delta_put(&next->delta, &next->cursor, key, brick, NULL);
        widen(&box, key);
    }
    if (may_be_shown && box.region.low[0] != INT32_MAX)
        karstd_append(&next->boxes, &box, sizeof box);
}

static void copy_zone(draft *next, karst_zone_key zone, bool may_be_shown)
{
    zone = karst_zone_holder(zone);
    copy_bricks(next, zone, may_be_shown);
    if (zone.lod == 0)
        copy_bricks(next, (karst_zone_key){KARST_PROP_LAYER, zone.x, zone.y, zone.z}, may_be_shown);
}

static void copy_block(draft *next, const karstd_block *block, bool may_be_shown)
{
    for (int i = 0; i < KARSTD_BLOCK_ZONES; i++) {
        if (karst_zone_valid(karstd_block_zone(block, i)))
            copy_zone(next, karstd_block_zone(block, i), may_be_shown);
    }
}

/* A predicted zone changes whenever the ground under it does, and when its prediction ends. So this
 * is called before and after each change of the replica. */
static void touch_predicted(karstd_mirror *self)
{
    uint32_t count = karst_replica_predicted_zones(self->replica, NULL, 0);
    void *room = karstd_must(karst_buffer_reserve(&self->touched, count * sizeof(karst_zone_key)));
    karst_replica_predicted_zones(self->replica, room, count);
    self->touched.size += count * sizeof(karst_zone_key);
}

static bool has_all_zones(const karstd_mirror *self, const karstd_block *block)
{
    for (int i = 0; i < KARSTD_BLOCK_ZONES; i++) {
        karst_zone_key zone = karstd_block_zone(block, i);
        if (karst_zone_valid(zone) && !karst_replica_holds(self->replica, zone))
            return false;
    }
    return true;
}

static void copy_touched(draft *next)
{
    karstd_mirror *self = next->mirror;
    touch_predicted(self);
    karst_zone_key *zones = (void *)self->touched.bytes;
    size_t count = karstd_zones_sort_unique(zones, self->touched.size / sizeof *zones);
    for (size_t i = 0; i < count; i++) {
        uv_mutex_lock(&self->blocks.lock);
        karstd_block *block = karstd_blocks_find(&self->blocks, zones[i]);
        bool is_in_tree = block && block->since != UINT64_MAX;
        bool is_held = karst_replica_holds(self->replica, zones[i]);
        if (block && !is_held)
            block->is_up_to_date = false;
        /* The replica could not compute an edit here. A near zone must be true of the revision
         * that it is read at, so readers wait until it is loaded again. */
        if (block && !is_held && zones[i].lod <= NEAR_LOD_MAX)
            block->since = UINT64_MAX;
        uv_mutex_unlock(&self->blocks.lock);
        if (is_in_tree && is_held)
            copy_zone(next, zones[i], true);
    }
    karst_buffer_free(&self->touched);
}

static void publish_draft(draft *next, const karstd_head *head)
{
    karstd_mirror *self = next->mirror;
    karstd_world *world = self->world;
    karstd_version version = {world->versions.latest.serial + 1, head->revision,
                              karstd_delta_finish(&next->delta, &next->cursor)};
    self->has_failed |= karstd_cursor_close(&next->cursor) != KARST_OK;
    if (!self->has_failed) {
        karstd_delta_retire(&next->delta, &world->versions, version.serial);
        karstd_delta_merge(&self->tree, &next->delta);
        karstd_news news = {(void *)self->records.pointers.bytes,
                            karstd_records_count(&self->records), (void *)next->boxes.bytes,
                            next->boxes.size / sizeof(karstd_changed_box)};
        karstd_world_publish(world, head, version, &news);
    }
    karstd_records_free(&self->records);
    karstd_delta_free(&next->delta);
    karst_buffer_free(&next->boxes);
}

karst_status karstd_mirror_publish(karstd_mirror *mirror, const karstd_head *head,
                                   karst_problem *problem)
{
    karst_replica_skip(mirror->replica, head->revision);
    if (mirror->touched.size == 0 && head->revision == mirror->world->head.revision)
        return karstd_mirror_check(mirror, problem);
    draft next;
    open_draft(&next, mirror);
    copy_touched(&next);
    publish_draft(&next, head);
    return karstd_mirror_check(mirror, problem);
}

/* ---- Loading ---- */

void karstd_mirror_list_missing(karstd_mirror *mirror, bool includes_far, size_t most,
                                karst_buffer *zones)
{
    uv_mutex_lock(&mirror->blocks.lock);
    KARSTD_EACH (karstd_block, block, &mirror->blocks.all, link) {
        bool can_wait = block->since != UINT64_MAX && block->first.lod > NEAR_LOD_MAX;
        if (block->is_up_to_date || (can_wait && !includes_far))
            continue;
        for (int i = 0; i < KARSTD_BLOCK_ZONES && zones->size < most * sizeof block->first; i++) {
            karst_zone_key zone = karstd_block_zone(block, i);
            if (karst_zone_valid(zone) && !karst_replica_holds(mirror->replica, zone))
                karstd_append(zones, &zone, sizeof zone);
        }
    }
    uv_mutex_unlock(&mirror->blocks.lock);
}

const karstd_zone_filter *karstd_mirror_filter(karstd_mirror *mirror)
{
    karstd_zone_filter *filter = &mirror->filter;
    uv_mutex_lock(&mirror->blocks.lock);
    if (mirror->blocks.has_changed) {
        filter->near_boxes.count = filter->far_boxes.count = 0;
        KARSTD_EACH (karstd_block, block, &mirror->blocks.all, link) {
            karst_zone_key low = block->first;
            karst_zone_key high = karstd_block_zone(block, KARSTD_BLOCK_ZONES - 1);
            karstd_zone_boxes_add(
                low.lod <= NEAR_LOD_MAX ? &filter->near_boxes : &filter->far_boxes,
                (karstd_zone_box){low.lod, {low.x, low.y, low.z}, {high.x, high.y, high.z}});
        }
    }
    mirror->blocks.has_changed = false;
    uv_mutex_unlock(&mirror->blocks.lock);
    return filter;
}

karst_status karstd_mirror_load(karstd_mirror *mirror, const void *snapshot, size_t size,
                                const karst_zone_key *zones, size_t count, karst_problem *problem)
{
    touch_predicted(mirror);
    karst_status status = karst_replica_load(mirror->replica, mirror->def.scratch, snapshot, size);
    if (status != KARST_OK)
        return karst_fail(problem, status, "the server's snapshot cannot be loaded: %s",
                          karst_status_text(status));
    for (size_t i = 0; i < count; i++) {
        if (!karst_replica_holds(mirror->replica, zones[i]))
            return karst_fail(problem, KARST_ERR_BAD_FRAME,
                              "the server's snapshot lacks a zone that was asked for");
    }
    karstd_append(&mirror->touched, zones, count * sizeof *zones);
    draft next;
    open_draft(&next, mirror);
    copy_touched(&next);
    uv_mutex_lock(&mirror->blocks.lock);
    KARSTD_EACH (karstd_block, block, &mirror->blocks.all, link) {
        if (block->is_up_to_date || !has_all_zones(mirror, block))
            continue;
        block->is_up_to_date = true;
        if (block->since == UINT64_MAX) {
            copy_block(&next, block, block->was_shown);
            block->was_shown = true;
            block->since = mirror->world->versions.latest.serial + 1;
        }
    }
    uv_mutex_unlock(&mirror->blocks.lock);
    karstd_head head = mirror->world->head;
    publish_draft(&next, &head);
    karstd_pool_resume(mirror->def.pool);
    return karstd_mirror_check(mirror, problem);
}

bool karstd_mirror_sweep(karstd_mirror *mirror)
{
    karstd_world_mark_shown(mirror->world);
    draft next;
    open_draft(&next, mirror);
    uv_mutex_lock(&mirror->blocks.lock);
    KARSTD_EACH (karstd_block, block, &mirror->blocks.all, link) {
        bool stays = block->is_used || block->since == UINT64_MAX;
        block->is_used = false;
        if (stays)
            continue;
        for (int i = 0; i < KARSTD_BLOCK_ZONES; i++)
            karst_replica_drop(mirror->replica, karstd_block_zone(block, i));
        copy_block(&next, block, false);
        karstd_blocks_remove(&mirror->blocks, block);
    }
    bool has_blocks = !karstd_link_alone(&mirror->blocks.all);
    uv_mutex_unlock(&mirror->blocks.lock);
    karstd_head head = mirror->world->head;
    publish_draft(&next, &head);
    karstd_delta_forget_removed(&mirror->tree);
    return has_blocks;
}

/* Each brick is held twice, by the replica and by the tree. */
bool karstd_mirror_is_large(const karstd_mirror *mirror)
{
    return 2 * mirror->tree.bytes > mirror->tree.cache->capacity;
}

/* ---- Edits ---- */

void karstd_mirror_outdate(karstd_mirror *mirror, karst_zone_key zone)
{
    if (!karst_zone_valid(zone))
        return;
    karst_replica_drop(mirror->replica, zone);
    karstd_append(&mirror->touched, &zone, sizeof zone);
}

/* A replica that lacked some of what a stroke reads also drops zones that the edit did not change.
 * The tree is still right about those, but the replica needs them for later edits. */
static void note_dropped_zones(karstd_mirror *mirror)
{
    uv_mutex_lock(&mirror->blocks.lock);
    KARSTD_EACH (karstd_block, block, &mirror->blocks.all, link)
        block->is_up_to_date = block->is_up_to_date && has_all_zones(mirror, block);
    uv_mutex_unlock(&mirror->blocks.lock);
}

karst_status karstd_mirror_apply(karstd_mirror *mirror, const Karst__V1__EditRecord *record,
                                 const karstd_head *head, uint64_t tag, karst_problem *problem)
{
    void *memory = malloc(karst_record_size(record));
    if (!memory)
        return karstd_no_memory("an edit", problem);
    const karst_edit_record *edit = karst_record_of_message(record, memory);
    touch_predicted(mirror);
    karst_replica_skip(mirror->replica, head->revision - 1);
    karst_status status = karst_replica_apply(mirror->replica, mirror->def.scratch, edit->bytes,
                                              edit->byte_count, tag, NULL);
    free(memory);
    /* The zones that then differed have been dropped, and so are loaded again. */
    if (status != KARST_OK && status != KARST_ERR_DIVERGED)
        return karst_fail(problem, status, "the server's edit cannot be applied: %s",
                          karst_status_text(status));
    if (status == KARST_ERR_DIVERGED)
        note_dropped_zones(mirror);
    for (size_t i = 0; i < record->n_zones; i++) {
        karst_zone_key zone = karst_zone_of_message(record->zones[i]);
        karstd_append(&mirror->touched, &zone, sizeof zone);
    }
    karstd_record *kept = karstd_record_of_message(record, head);
    if (!kept)
        return karstd_no_memory("an edit", problem);
    karstd_records_add(&mirror->records, kept);
    return KARST_OK;
}

/* Publishes a change of the predictions, to which the replica answered `status`. */
static void publish_own(karstd_mirror *mirror, karst_status status)
{
    karstd_head head = mirror->world->head;
    mirror->has_failed |= status == KARST_ERR_NO_MEMORY;
    touch_predicted(mirror);
    (void)karstd_mirror_publish(mirror, &head, &(karst_problem){0});
    mirror->def.wake(mirror->def.context);
}

void karstd_mirror_predict(karstd_mirror *mirror, uint64_t tag, const karst_stroke2 *strokes,
                           uint32_t count)
{
    /* However far away the edit is, the filter will then let its record through. */
    karstd_blocks_use(&mirror->blocks, karst_zone_at(strokes[0].center, 0), 0);
    publish_own(mirror, karst_replica_predict2(mirror->replica, mirror->def.scratch, tag, strokes,
                                               sizeof *strokes, count, NULL));
}

void karstd_mirror_settle(karstd_mirror *mirror, uint64_t tag)
{
    touch_predicted(mirror);
    publish_own(mirror, karst_replica_settle(mirror->replica, mirror->def.scratch, tag));
}
