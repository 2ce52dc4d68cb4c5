#include "runtime/worlds/undo_list.h"

#include <inttypes.h>

#include "base/process.h"
#include "base/regions.h"
#include "runtime/store/edit_store.h"
#include "runtime/store/lineage.h"

enum {
    PAGE_EDITS = 32,
    CHANGED_CELLS = 8, /* An edit changes no sample further than this from its changed box. */
    READ_CELLS = 24,   /* A stroke that looks at the ground looks no further from its shape. */
    /* docs/editing.md states these limits. */
    LOG_MAX = 1 << 20,
    STEPS_MAX = 1 << 16,
    VOLUME_MAX = 1 << 30,
    STANDING_MAX = 4096
};

bool karstd_log_read(const karstd_log *log, const karstd_slice *slice, uint64_t first,
                     uint64_t last, karstd_records *records)
{
    karstd_cursor *cursor = slice->cursor;
    size_t before = karstd_records_count(records);
    uint64_t last_stored = log->last - karstd_records_count(log->pending);
    for (uint64_t next = first; next <= last && cursor->status == KARST_OK;
         next = first + (karstd_records_count(records) - before)) {
        if (next > last_stored)
            karstd_records_add(records, karstd_record_retain(karstd_records_at(
                                            log->pending, (size_t)(next - last_stored - 1))));
        else
            cursor->status = karstd_store_read_records(cursor->store->db, cursor->world, next,
                                                       last < last_stored ? last : last_stored,
                                                       records, cursor->problem);
    }
    return cursor->status == KARST_OK;
}

bool karstd_stroke_is_plain(const karst_stroke2 *stroke)
{
    static const uint8_t ANY[sizeof stroke->affects] = {0};
    return !karst_stroke_reads_neighbours(stroke, sizeof *stroke) && stroke->op != KARST_SCULPT &&
           !stroke->only && memcmp(stroke->affects, ANY, sizeof ANY) == 0;
}

/* ---- The undos that stand ---- */

static Karst__V1__EditRecord **standing(const karstd_undo_list *list, size_t *count)
{
    *count = list->standing.size / sizeof(Karst__V1__EditRecord *);
    return (void *)list->standing.bytes;
}

static size_t bytes_of(const Karst__V1__EditRecord *undo)
{
    return undo->undo->n_revisions * sizeof(uint64_t) +
           undo->n_zones * (sizeof(Karst__V1__ZoneSum) + sizeof(void *));
}

/* Forgets those that chose nothing as early as this revision. */
static void forget_standing(karstd_undo_list *list, uint64_t revision)
{
    size_t count, kept = 0;
    Karst__V1__EditRecord **all = standing(list, &count);
    for (size_t i = 0; i < count; i++) {
        if (all[i]->first_undone <= revision) {
            all[kept++] = all[i];
            continue;
        }
        list->standing_bytes -= bytes_of(all[i]);
        karst_message_free(all[i]);
    }
    list->standing.size = kept * sizeof(Karst__V1__EditRecord *);
}

typedef enum share {
    NONE,
    PART,
    WHOLE
} share;

/* Tells how much of an edit an undo takes back. Another undo is taken back whole or not at all. */
static share share_of(const Karst__V1__EditFilter *filter, const Karst__V1__EditRecord *record)
{
    if (!karst_filter_chooses(filter, record))
        return NONE;
    karst_region box = karst_region_of_message(filter->box);
    karst_region changed = karst_region_of_message(record->changed);
    if (!filter->box || karst_region_contains(&box, &changed))
        return WHOLE;
    return record->undo ? NONE : PART;
}

static void leave_out(karstd_undo_list *list, karstd_undo_step *step,
                      const Karst__V1__EditFilter *filter, const Karst__V1__EditRecord *record)
{
    share own = share_of(filter, record);
    step->is_left_out |= own == WHOLE;
    if (own != PART)
        return;
    karst_region box = karst_region_of_message(filter->box);
    karstd_append(&list->boxes, &box, sizeof box);
    step->box_count++;
}

/* It appends the step's boxes to the list's. */
static karstd_undo_step judge(karstd_undo_list *list, const Karst__V1__EditFilter *filter,
                              const Karst__V1__EditRecord *record)
{
    karstd_undo_step step = {record->revision,
                             .first_box = list->boxes.size / sizeof(karst_region)};
    size_t count;
    Karst__V1__EditRecord **earlier = standing(list, &count);
    for (size_t i = 0; i < count && !step.is_left_out; i++)
        leave_out(list, &step, earlier[i]->undo, record);
    step.is_target = !step.is_left_out && share_of(filter, record) != NONE;
    leave_out(list, &step, filter, record);
    return step;
}

/* ---- The first walk ---- */

/* The state of a prop lies where that was generated, which may be outside the changed box. It can
 * also change in an edit that has no such box. */
static uint64_t slots_reached(karst_zone_key zone, const karst_region *changed)
{
    return zone.lod == KARST_PROP_LAYER ? UINT64_MAX
                                        : karstd_slots_near(zone, changed, CHANGED_CELLS);
}

static bool refuse_trimmed(const karstd_undo_list *list, const karstd_slice *slice,
                           const char *advice)
{
    return karstd_slice_fail(slice, KARST_ERR_DIVERGED,
                             "the history before revision %" PRIu64 " was trimmed, so %s",
                             list->first_revision, advice);
}

static bool add_target(karstd_undo_list *list, const Karst__V1__EditFilter *filter,
                       const Karst__V1__EditRecord *record, const karstd_slice *slice)
{
    karst_region changed = karst_region_of_message(record->changed);
    if (record->n_zones == 0)
        return refuse_trimmed(list, slice, "edits that came with its snapshot cannot be undone");
    for (size_t i = 0; i < record->n_zones; i++) {
        karst_zone_key zone = karst_zone_of_message(record->zones[i]);
        uint64_t slots = slots_reached(zone, &changed);
        if (!karstd_brick_set_add(&list->scope, zone, slots) ||
            !karstd_brick_set_add(&list->needed, zone, slots))
            return karstd_slice_lacks_memory(slice);
    }
    if (!record->changed && record->n_strokes > 0) {
        karst_stroke2 first =
            karst_stroke_of_message(record->strokes[0], karst_rules_of_stored(record->rules));
        karst_stroke_bounds(&first, sizeof first, &changed);
    }
    if (filter->box)
        changed = karst_regions_intersection(karst_region_of_message(filter->box), &changed);
    list->changed = karst_regions_union(list->changed, &changed);
    list->target_count++;
    return true;
}

static bool find_target(karstd_undo_list *list, const karst_edit_request *edit,
                        const Karst__V1__EditRecord *record, const karstd_undo_step *step,
                        const karstd_slice *slice)
{
    const Karst__V1__EditFilter *filter = edit->undo;
    if (edit->restraints.undoes_only_own && karst_filter_names(filter, record->revision) &&
        strcmp(record->actor, edit->actor) != 0)
        return karstd_slice_fail(slice, KARST_ERR_FORBIDDEN,
                                 "revision %" PRIu64
                                 " is another actor's, which only an admin may undo",
                                 record->revision);
    if (record->revision == list->first_revision && record->revision > 1 &&
        filter->n_revisions == 0 && filter->since_ms < record->time_ms)
        return refuse_trimmed(list, slice,
                              "an undo must name later revisions, or be 'since' that edit's time");
    if (karst_filter_chooses(filter, record))
        list->first_chosen = record->revision;
    return !step->is_target || (!record->changed && record->n_zones == 0) ||
           add_target(list, filter, record, slice);
}

/* ---- The second walk ---- */

/* Returns a bit for each layer in which the edit reaches a needed brick. */
static uint32_t needed_layers(const karstd_undo_list *list, const Karst__V1__EditRecord *record)
{
    karst_region changed = karst_region_of_message(record->changed);
    uint32_t layers = 0;
    for (size_t i = 0; i < record->n_zones; i++) {
        karst_zone_key zone = karst_zone_of_message(record->zones[i]);
        uint64_t slots = karstd_brick_set_slots(&list->needed, zone);
        if (slots && slots & slots_reached(zone, &changed))
            layers |= 1U << zone.lod;
    }
    return layers;
}

/* A stroke that looks at the ground is replayed truly only if the ground around it is, and it makes
 * each LOD from the finer ones. Any stroke looks at the ground under props. */
static bool add_reads(karstd_undo_list *list, const karst_stroke2 *stroke, uint32_t layers)
{
    karst_region bounds;
    karst_stroke_bounds(stroke, sizeof *stroke, &bounds);
    uint32_t lods = karst_stroke_reads_neighbours(stroke, sizeof *stroke)
                        ? layers & ((1U << KARST_PROP_LAYER) - 1)
                        : 0;
    lods |= layers >> KARST_PROP_LAYER;
    bool fits = true;
    for (int32_t lod = 0; fits && lods >> lod; lod++)
        fits = karstd_brick_set_add_near(&list->needed, lod, &bounds, READ_CELLS);
    return fits;
}

static bool add_step(karstd_undo_list *list, const Karst__V1__EditRecord *record,
                     const karstd_undo_step *step, uint32_t layers, const karstd_slice *slice)
{
    bool fits = karst_buffer_append(&list->steps, step, sizeof *step);
    for (size_t i = 0; i < record->n_strokes; i++) {
        karst_stroke2 stroke =
            karst_stroke_of_message(record->strokes[i], karst_rules_of_stored(record->rules));
        list->volume += karst_stroke_volume2(&stroke, sizeof stroke);
        fits = fits && add_reads(list, &stroke, layers);
    }
    if (!fits)
        return karstd_slice_lacks_memory(slice);
    return (list->steps.size / sizeof *step <= STEPS_MAX && list->volume <= VOLUME_MAX) ||
           karstd_slice_fail(slice, KARST_ERR_TOO_LARGE,
                             "the undo would replay over %d edits or %d voxels around its own; "
                             "undo fewer at a time",
                             STEPS_MAX, VOLUME_MAX);
}

/* ---- Walking ---- */

/* It takes over the record. */
static bool visit(karstd_undo_list *list, const karst_edit_request *edit,
                  Karst__V1__EditRecord *record, const karstd_slice *slice)
{
    forget_standing(list, record->revision);
    karstd_undo_step step = judge(list, edit->undo, record);
    uint32_t layers = list->walks_done == 0 ? 0 : needed_layers(list, record);
    bool is_fine = list->walks_done == 0 ? find_target(list, edit, record, &step, slice)
                                         : !layers || add_step(list, record, &step, layers, slice);
    if (!layers)
        list->boxes.size = step.first_box * sizeof(karst_region);
    if (!record->undo || record->undone == 0 || step.is_left_out) {
        karst_message_free(record);
        return is_fine;
    }
    karstd_append(&list->standing, &record, sizeof(Karst__V1__EditRecord *));
    list->standing_bytes += bytes_of(record);
    if (list->standing.size > STANDING_MAX * sizeof(Karst__V1__EditRecord *))
        return karstd_slice_fail(slice, KARST_ERR_TOO_LARGE,
                                 "over %d earlier undos span one revision, which is too many to "
                                 "heed",
                                 STANDING_MAX);
    return is_fine;
}

static bool begin(karstd_undo_list *list, const Karst__V1__EditFilter *filter,
                  const karstd_log *log, const karstd_slice *slice)
{
    karstd_cursor *cursor = slice->cursor;
    karstd_lineage lineage;
    cursor->status =
        karstd_lineage_read(cursor->store->db, cursor->world, &lineage, cursor->problem);
    if (cursor->status != KARST_OK)
        return false;
    list->first_revision = lineage.first_revision > 1 ? lineage.first_revision : 1;
    size_t count = filter->n_revisions;
    if (count > 0 && filter->revisions[count - 1] > log->last)
        return karstd_slice_fail(slice, KARST_ERR_BAD_REQUEST,
                                 "the world is at revision %" PRIu64
                                 ", and has no revision %" PRIu64 " to undo",
                                 log->last, filter->revisions[count - 1]);
    if (count > 0 && filter->revisions[0] < list->first_revision)
        return refuse_trimmed(list, slice, "earlier edits cannot be undone");
    return log->last < list->first_revision + LOG_MAX ||
           karstd_slice_fail(slice, KARST_ERR_TOO_LARGE,
                             "an undo reads a history of at most %d edits; trim this one", LOG_MAX);
}

/* Visits the next record, which is the last of the page. */
static bool step_back(karstd_undo_list *list, const karst_edit_request *edit, const karstd_log *log,
                      const karstd_slice *slice, uint64_t end)
{
    karstd_records *page = &list->page;
    uint64_t first = list->next - end < PAGE_EDITS ? end : list->next - PAGE_EDITS + 1;
    if (karstd_records_count(page) == 0 && !karstd_log_read(log, slice, first, list->next, page))
        return false;
    karstd_record *stored = karstd_records_at(page, karstd_records_count(page) - 1);
    Karst__V1__EditRecord *record = karstd_record_unpack(stored);
    page->pointers.size -= sizeof(karstd_record *);
    karstd_record_release(stored);
    list->next--;
    if (!record)
        return karstd_slice_lacks_memory(slice);
    return visit(list, edit, record, slice) &&
           karstd_slice_may_hold(slice, karstd_undo_list_bytes(list));
}

bool karstd_undo_list_make(karstd_undo_list *list, const karst_edit_request *edit,
                           const karstd_log *log, karstd_slice *slice)
{
    const Karst__V1__EditFilter *filter = edit->undo;
    if (list->first_revision == 0) {
        if (!begin(list, filter, log, slice))
            return false;
        list->next = log->last;
    }
    while (list->walks_done < 2) {
        uint64_t end = list->walks_done == 0 && filter->n_revisions > 0 ? filter->revisions[0]
                                                                        : list->first_revision;
        while (list->next >= end) {
            if (!karstd_slice_goes_on(slice) || !step_back(list, edit, log, slice, end))
                return false;
        }
        forget_standing(list, 0);
        list->next = list->target_count > 0 ? log->last : 0;
        list->walks_done++;
    }
    return true;
}

void karstd_undo_list_init(karstd_undo_list *list)
{
    *list = (karstd_undo_list){.changed = karst_no_region()};
    karstd_brick_set_init(&list->scope);
    karstd_brick_set_init(&list->needed);
}

void karstd_undo_list_free(karstd_undo_list *list)
{
    size_t count;
    Karst__V1__EditRecord **all = standing(list, &count);
    for (size_t i = 0; i < count; i++)
        karst_message_free(all[i]);
    karst_buffer_free(&list->standing);
    karstd_records_free(&list->page);
    karstd_brick_set_free(&list->scope);
    karstd_brick_set_free(&list->needed);
    karst_buffer_free(&list->steps);
    karst_buffer_free(&list->boxes);
}

size_t karstd_undo_list_bytes(const karstd_undo_list *list)
{
    return list->scope.bytes + list->needed.bytes + list->steps.size + list->boxes.size +
           list->standing_bytes;
}
