#include "runtime/worlds/history.h"

#include <inttypes.h>

#include "base/process.h"
#include "runtime/store/edit_store.h"

enum {
    SKIPPED_MAX = 128,  /* This is half of a world's recent edits, so no follower needs the log. */
    SEARCH_EDITS = 128, /* A search reads this many at a time. */
    PAGE_BYTES = 1 << 20,     /* It adds no edit to its page after this many. */
    SNAPSHOT_BYTES = 1 << 20, /* A snapshot begins no zone after this many. */
    FRAMING_BYTES = 64        /* The head of a snapshot, or of a zone in it, takes fewer. */
};

/* ---- Pages of the log ---- */

typedef struct history_job {
    karstd_read_job base;
    karstd_history_def def;
    uint64_t seen;          /* The filter lists no edit up to this revision. */
    karstd_records records; /* This is the page, once it has been read. */
    size_t page_bytes;
    karstd_zone_filter filter[];
} history_job;

/* The client's own last edit is read too, if its chain is to be compared. */
static bool checks_chain(const karstd_history_def *def)
{
    return def->has_chain && def->after > 0;
}

/* Without memory to look at its zones, an edit is listed, which is always right. */
static bool is_listed(const karstd_zone_filter *filter, karstd_record *record)
{
    if (!filter || !karstd_record_list_zones(record))
        return true;
    for (size_t i = 0; i < record->zone_count; i++) {
        if (karstd_zone_boxes_hold(&filter->near_boxes, record->zones[i]))
            return true;
    }
    return false;
}

/* Returns false if there is no memory. */
static bool encode_filtered(const karstd_history_def *def, karstd_history_page page,
                            karst_buffer *reply)
{
    karst_buffer listed = {0}, far_zones = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < page.count; i++) {
        karstd_record *record = page.records[i];
        page.last_skipped = is_listed(def->filter, record) ? NULL : &record->head;
        if (!page.last_skipped)
            fits = karst_buffer_append(&listed, &record, sizeof(karstd_record *));
        for (size_t z = 0; fits && page.last_skipped && z < record->zone_count; z++) {
            if (karstd_zone_boxes_hold(&def->filter->far_boxes, record->zones[z]))
                fits = karst_buffer_append(&far_zones, &record->zones[z], sizeof *record->zones);
        }
    }
    page.records = (void *)listed.bytes;
    page.count = listed.size / sizeof(karstd_record *);
    page.far_zones = (void *)far_zones.bytes;
    page.far_zone_count =
        karstd_zones_sort_unique((void *)far_zones.bytes, far_zones.size / sizeof *page.far_zones);
    fits = fits && def->encode(def->tag, &page, reply);
    karst_buffer_free(&listed);
    karst_buffer_free(&far_zones);
    return fits;
}

static karst_status encode_page(const karstd_history_def *def, karstd_history_page page,
                                karst_buffer *reply, karst_problem *problem)
{
    if (checks_chain(def)) {
        if (page.count == 0 ||
            memcmp(page.records[0]->head.chain, def->chain, KARST_HASH_SIZE) != 0)
            return karstd_no_revision(def->after, problem);
        page.records++;
        page.count--;
    }
    page.count = page.count < def->limit ? page.count : def->limit;
    page.protocol = def->protocol;
    for (size_t i = 0; def->needs_rules1 && i < page.count; i++) {
        if (karstd_record_rules(page.records[i]) != 1)
            return karst_fail(problem, KARST_ERR_VERSION,
                              "revision %" PRIu64 " has brushes that this client does not know; "
                              "use a newer one",
                              page.records[i]->head.revision);
    }
    bool fits =
        def->filter ? encode_filtered(def, page, reply) : def->encode(def->tag, &page, reply);
    return fits ? KARST_OK : karstd_no_memory("the edits", problem);
}

static karstd_history_page page_of(history_job *self, const karstd_revision *revision)
{
    return (karstd_history_page){(void *)self->records.pointers.bytes,
                                 karstd_records_count(&self->records),
                                 revision->number,
                                 revision->terrain.plan,
                                 karstd_trimmed_before(revision->world->first_revision),
                                 &self->base};
}

static bool has_room(const history_job *self)
{
    return karstd_records_count(&self->records) < self->def.limit && self->page_bytes < PAGE_BYTES;
}

/* Adds the chosen ones among the next edits to the page. */
static karst_status search_some(history_job *self, const karstd_revision *revision, uint64_t last,
                                karst_problem *problem)
{
    karstd_records read = {0};
    karst_status status = karstd_store_read_records(
        revision->worker->store.db, revision->world->number, self->seen + 1,
        last - self->seen < SEARCH_EDITS ? last : self->seen + SEARCH_EDITS, &read, problem);
    for (size_t i = 0; status == KARST_OK && i < karstd_records_count(&read) && has_room(self);
         i++, self->seen++) {
        karstd_record *record = karstd_records_at(&read, i);
        Karst__V1__EditRecord *message = karstd_record_unpack(record);
        if (!message) {
            status = karstd_no_memory("the edits", problem);
        } else if (karst_filter_chooses(self->def.only, message)) {
            karstd_records_add(&self->records, karstd_record_retain(record));
            self->page_bytes += record->stored_size;
        }
        karst_message_free(message);
    }
    karstd_records_free(&read);
    return status;
}

static karst_status search_page(karstd_read_job *base, karstd_revision *revision,
                                karst_buffer *reply, karst_problem *problem)
{
    history_job *self = KARSTD_OWNER(base, history_job, base);
    const Karst__V1__EditFilter *only = self->def.only;
    uint64_t last = revision->number;
    if (only->n_revisions > 0 && only->revisions[only->n_revisions - 1] < last)
        last = only->revisions[only->n_revisions - 1];
    if (only->n_revisions > 0 && only->revisions[0] > self->seen)
        self->seen = only->revisions[0] - 1;
    while (self->seen < last && has_room(self)) {
        if (search_some(self, revision, last, problem) != KARST_OK)
            return problem->status;
        if (karstd_read_pauses(base, 2 * self->page_bytes))
            return KARST_OK;
    }
    return encode_page(&self->def, page_of(self, revision), reply, problem);
}

static karst_status read_page(karstd_read_job *base, karstd_revision *revision, karst_buffer *reply,
                              karst_problem *problem)
{
    history_job *self = KARSTD_OWNER(base, history_job, base);
    const karstd_history_def *def = &self->def;
    karstd_records *records = &self->records;
    uint64_t head = revision->number, after = def->after < head ? def->after : head;
    if (karstd_records_count(records) == 0 &&
        karstd_store_read_records(
            revision->worker->store.db, revision->world->number, after + !checks_chain(def),
            head - after < def->limit ? head : after + def->limit, records, problem) != KARST_OK)
        return problem->status;
    karstd_history_page page = page_of(self, revision);
    size_t bytes = 0;
    for (size_t i = 0; i < page.count; i++)
        bytes += page.records[i]->stored_size;
    if (karstd_read_may_hold(base, 2 * bytes))
        return encode_page(def, page, reply, problem);
    karstd_records_free(records); /* It may wait long for the memory. */
    return KARST_OK;
}

bool karstd_history_is_due(karstd_read_job *job, const karstd_world *world)
{
    history_job *self = KARSTD_OWNER(job, history_job, base);
    size_t count = karstd_records_count(&world->recent);
    uint64_t head = world->head.revision;
    if (head - self->def.after >= SKIPPED_MAX || head - self->seen > count)
        return true;
    for (; self->seen < head; self->seen++) {
        if (is_listed(self->def.filter,
                      karstd_records_at(&world->recent, count - (size_t)(head - self->seen))))
            return true;
    }
    return false;
}

bool karstd_history_answer_recent(const karstd_read_job *job, const karstd_world *world,
                                  karst_buffer *reply, karst_problem *problem)
{
    const karstd_history_def *def = &KARSTD_OWNER(job, history_job, base)->def;
    size_t count = karstd_records_count(&world->recent);
    uint64_t wanted = world->head.revision - def->after + checks_chain(def);
    uint64_t first = world->first_revision;
    if (def->only)
        return false;
    /* The recent edits may include trimmed ones, which the database would not give. */
    if (def->after + !checks_chain(def) < first) {
        karstd_history_trimmed(first, problem);
        return true;
    }
    if (def->after > world->head.revision || wanted > count)
        return false;
    karstd_record *const *recent = (void *)world->recent.pointers.bytes;
    karstd_history_page page = {wanted ? recent + (count - wanted) : NULL, (size_t)wanted,
                                world->head.revision, world->terrain->plan,
                                karstd_trimmed_before(first)};
    problem->status = encode_page(def, page, reply, problem);
    return true;
}

static void free_history_job(karstd_read_job *base)
{
    history_job *job = KARSTD_OWNER(base, history_job, base);
    karstd_records_free(&job->records);
    karst_message_free(job->def.only);
    free(job);
}

karstd_read_job *karstd_history_job_new(const karstd_history_def *def)
{
    history_job *job = karstd_alloc(sizeof *job + (def->filter ? sizeof *def->filter : 0));
    *job = (history_job){{def->only ? search_page : read_page, free_history_job}, *def, def->after};
    if (def->filter)
        job->def.filter = memcpy(job->filter, def->filter, sizeof *def->filter);
    return &job->base;
}

/* ---- Snapshots of zones ---- */

typedef struct snapshot_job {
    karstd_read_job base;
    karstd_snapshot_def def;
    karst_buffer plain; /* This is the snapshot so far, of that many zones. */
    uint32_t count;
} snapshot_job;

/* Returns false if there is no memory. A zone without edits is left out if it `is_optional`. */
static bool append_zone(karstd_revision *revision, karst_zone_key zone, bool is_optional,
                        karst_buffer *bytes)
{
    karstd_cursor *cursor = &revision->cursor;
    const karst_edit_brick *bricks[KARST_ZONE_BRICKS] = {NULL};
    uint32_t slot;
    karstd_place place = karstd_place_above(karstd_place_of_brick(karst_brick_in(zone, 0)), &slot);
    bool has_edits = karstd_cursor_sum(cursor, place) != 0;
    if (is_optional && !has_edits)
        return true;
    size_t capacity = FRAMING_BYTES;
    for (int32_t i = 0; has_edits && i < KARST_ZONE_BRICKS; i++) {
        bricks[i] = cursor->diff.find(cursor, karst_brick_in(zone, i));
        capacity += bricks[i] ? karst_brick_size_max() : 0;
    }
    karst_writer out = {karst_buffer_reserve(bytes, capacity), capacity, 0};
    if (!out.bytes)
        return false;
    karst_snapshot_add(&out, karst_codec_scratch(revision->worker->codec), zone, bricks);
    bytes->size += out.size;
    return true;
}

static karst_status read_zones(karstd_read_job *base, karstd_revision *revision,
                               karst_buffer *reply, karst_problem *problem)
{
    snapshot_job *job = KARSTD_OWNER(base, snapshot_job, base);
    const karstd_snapshot_def *def = &job->def;
    const karst_zone_key *zones = (const void *)def->zones.bytes;
    karst_buffer *plain = &job->plain;
    bool fits = true;
    if (base->slices == 0) {
        uint8_t head[FRAMING_BYTES];
        karst_writer out = {head, sizeof head, 0};
        karst_snapshot_begin(&out, def->max_version, revision->terrain.plan, revision->number,
                             false);
        plain->size = job->count = 0;
        fits = karst_buffer_append(plain, head, out.size);
    }
    while (fits && job->count < def->zones.size / sizeof *zones && plain->size < SNAPSHOT_BYTES) {
        karst_zone_key zone = zones[job->count++],
                       props = {KARST_PROP_LAYER, zone.x, zone.y, zone.z};
        fits = append_zone(revision, zone, false, plain) &&
               (zone.lod > 0 || def->max_version < 2 || append_zone(revision, props, true, plain));
        if (fits && karstd_read_pauses(base, 2 * plain->size))
            return KARST_OK;
    }
    karst_compressed compressed;
    karst_status status =
        fits ? karst_codec_compress(revision->worker->codec,
                                    &(karst_plain){.content = {plain->bytes, plain->size}},
                                    &compressed)
             : KARST_ERR_NO_MEMORY;
    if (status != KARST_OK)
        return karst_fail(problem, status, "%s", karst_status_text(status));
    karstd_snapshot snapshot = {revision->number, job->count, compressed.plain_size,
                                compressed.frame};
    return def->encode(def->tag, &snapshot, reply) ? KARST_OK
                                                   : karstd_no_memory("the zones", problem);
}

static void free_snapshot_job(karstd_read_job *base)
{
    snapshot_job *job = KARSTD_OWNER(base, snapshot_job, base);
    karst_buffer_free(&job->def.zones);
    karst_buffer_free(&job->plain);
    free(job);
}

karstd_read_job *karstd_snapshot_job_new(karstd_snapshot_def def)
{
    snapshot_job *job = karstd_alloc(sizeof *job);
    *job = (snapshot_job){{read_zones, free_snapshot_job, def.zones.size}, def};
    return &job->base;
}
