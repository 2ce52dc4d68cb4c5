#include "runtime/views/unseen.h"

#include "base/numbers.h"

enum {
    /* An edit that is no wider than this, in voxels, reaches few tiles that its strokes do not. */
    COMPACT_SPAN = 48,
    STROKES_MAX = 2 * KARST_STROKES_MAX, /* Past this many, scattered edits count as boxes too. */
    /* No event is added past this many bytes, so that a batch stays far below KARST_REPLY_MAX. */
    EVENT_BYTES = 1 << 20
};

void karstd_unseen_free(karstd_unseen_edits *edits)
{
    karstd_records_free(&edits->scattered);
    karstd_records_free(&edits->events);
    *edits = (karstd_unseen_edits){0};
}

void karstd_unseen_add_box(karstd_unseen_edits *edits, karstd_changed_box changed)
{
    if (edits->box_count < KARSTD_CHANGES_MAX) {
        edits->boxes[edits->box_count++] = changed;
        return;
    }
    const karst_region *box = &changed.region;
    karstd_changed_box *nearest = edits->boxes;
    int64_t least = INT64_MAX;
    for (karstd_changed_box *other = edits->boxes; other < edits->boxes + KARSTD_CHANGES_MAX;
         other++) {
        int64_t growth = 0;
        for (int axis = 0; axis < 3; axis++)
            growth += karst_greater((int64_t)other->region.low[axis] - box->low[axis], 0) +
                      karst_greater((int64_t)box->high[axis] - other->region.high[axis], 0);
        nearest = growth < least ? other : nearest;
        least = karst_lesser(growth, least);
    }
    karst_region *joined = &nearest->region;
    for (int axis = 0; axis < 3; axis++) {
        joined->low[axis] = (int32_t)karst_lesser(joined->low[axis], box->low[axis]);
        joined->high[axis] = (int32_t)karst_greater(joined->high[axis], box->high[axis]);
    }
    nearest->finest_lod = (int32_t)karst_lesser(nearest->finest_lod, changed.finest_lod);
}

static bool is_compact(const karst_region *region)
{
    bool all = true;
    for (int axis = 0; axis < 3; axis++)
        all &= (int64_t)region->high[axis] - region->low[axis] <= COMPACT_SPAN;
    return all;
}

/* Without memory to look at its strokes, an edit counts as one box, which is always right. */
void karstd_unseen_add_edit(karstd_unseen_edits *edits, karstd_record *record)
{
    if (is_compact(&record->changed) || !karstd_record_list_regions(record) ||
        record->region_count < 2 || edits->stroke_count + record->region_count > STROKES_MAX) {
        karstd_unseen_add_box(edits, (karstd_changed_box){record->changed});
        return;
    }
    karstd_records_add(&edits->scattered, karstd_record_retain(record));
    edits->stroke_count += record->region_count;
}

void karstd_unseen_add_event(karstd_unseen_edits *edits, karstd_record *record)
{
    if (karstd_records_count(&edits->events) < KARSTD_EVENTS_MAX &&
        edits->event_bytes < EVENT_BYTES) {
        karstd_records_add(&edits->events, karstd_record_retain(record));
        edits->event_bytes += record->stored_size;
    } else if (edits->missed++ == 0) {
        edits->missed_after = record->head.revision - 1;
    }
}

bool karstd_box_reaches(const karstd_changed_box *box, karst_tile_key key)
{
    karst_tile_key low, high;
    karst_tiles_reached(&box->region, key.lod, &low, &high);
    return key.lod >= box->finest_lod && key.x >= low.x && key.x <= high.x && key.y >= low.y &&
           key.y <= high.y && key.z >= low.z && key.z <= high.z;
}

static bool strokes_reach(const karstd_record *record, karst_tile_key key)
{
    if (!karstd_box_reaches(&(karstd_changed_box){record->changed}, key))
        return false;
    for (size_t i = 0; i < record->region_count; i++) {
        if (karstd_box_reaches(&(karstd_changed_box){record->regions[i]}, key))
            return true;
    }
    return false;
}

bool karstd_unseen_reach(const karstd_unseen_edits *edits, karst_tile_key key)
{
    for (uint32_t i = 0; i < edits->box_count; i++) {
        if (karstd_box_reaches(&edits->boxes[i], key))
            return true;
    }
    for (size_t i = 0; i < karstd_records_count(&edits->scattered); i++) {
        if (strokes_reach(karstd_records_at(&edits->scattered, i), key))
            return true;
    }
    return false;
}

bool karstd_unseen_list(const karstd_unseen_edits *edits, karst_buffer *boxes)
{
    bool fits = karst_buffer_append(boxes, edits->boxes, edits->box_count * sizeof *edits->boxes);
    for (size_t i = 0; i < karstd_records_count(&edits->scattered); i++) {
        const karstd_record *record = karstd_records_at(&edits->scattered, i);
        for (size_t each = 0; fits && each < record->region_count; each++)
            fits = karst_buffer_append(boxes, &(karstd_changed_box){record->regions[each]},
                                       sizeof(karstd_changed_box));
    }
    return fits;
}
