#include "runtime/worlds/brick_pages.h"

#include "base/process.h"

enum {
    PAGE_BYTES = 128 << 10, /* No brick begins past this, so a page fits any server's request_kb. */
    KEY_LIMIT = 1 << 30     /* This is far outside the world, and keeps arithmetic in range. */
};

typedef struct page_job {
    karstd_read_job base;
    karstd_bricks_encoder *encode;
    uint64_t tag;
    /* The path from the root to the last brick so far has these slots, by the child's level. */
    bool has_last;
    uint32_t last[KARSTD_ROOT_LEVEL];
    karst_buffer
        bricks; /* It holds Karst__V1__Brick messages, whose bytes lie in `data` in turn. */
    karst_buffer data;
    bool is_full, lacks_memory;
} page_job;

bool karstd_brick_key_valid(karst_brick_key key)
{
    return key.x < KEY_LIMIT && key.y < KEY_LIMIT && key.z < KEY_LIMIT &&
           karst_zone_valid(karst_zone_of(key));
}

karst_status karstd_brick_key_read(const Karst__V1__Brick *brick, karst_brick_key *key,
                                   karst_problem *problem)
{
    *key = (karst_brick_key){(int32_t)brick->lod, brick->x, brick->y, brick->z};
    if (karstd_brick_key_valid(*key))
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_OUT_OF_RANGE, "a brick is outside the world");
}

static void set_last(page_job *job, karstd_place place)
{
    job->has_last = true;
    while (place.level < KARSTD_ROOT_LEVEL)
        place = karstd_place_above(place, &job->last[place.level]);
}

/* Both of these return false if the walk is to stop. */
static bool add_brick(page_job *job, karstd_revision *revision, const karstd_edit_node *node)
{
    job->is_full = job->bricks.size == KARSTD_PAGE_BRICKS * sizeof(Karst__V1__Brick) ||
                   job->data.size >= PAGE_BYTES;
    if (job->is_full)
        return false;
    karstd_tree_store *store = &revision->worker->store;
    size_t size = karstd_tree_store_pack(store, karst_codec_scratch(revision->worker->codec), node);
    karst_brick_key key = karstd_brick_of_place(node->id.place);
    Karst__V1__Brick brick = {PROTOBUF_C_MESSAGE_INIT(&karst__v1__brick__descriptor),
                              (uint32_t)key.lod,
                              key.x,
                              key.y,
                              key.z,
                              node->id.sum,
                              {size}};
    job->lacks_memory = size == 0 || !karst_buffer_append(&job->data, store->work.bytes, size) ||
                        !karst_buffer_append(&job->bricks, &brick, sizeof brick);
    set_last(job, node->id.place);
    return !job->lacks_memory &&
           !karstd_read_pauses(&job->base, 2 * (job->data.size + job->bricks.size));
}

/* An index that `has_last` lies on the path to the last brick, and is read from there on. */
static bool add_below(page_job *job, karstd_revision *revision, const karstd_edit_node *index,
                      bool has_last)
{
    const karstd_child *children = (const void *)index->content;
    size_t count = index->size / sizeof *children;
    uint32_t last = job->last[index->id.place.level - 1];
    bool goes_on = true;
    for (size_t i = has_last ? karstd_child_search(children, count, last) : 0; goes_on && i < count;
         i++) {
        karstd_place place = karstd_place_below(index->id.place, (uint32_t)children[i].slot);
        bool is_on_path = has_last && children[i].slot == last;
        if (is_on_path && place.level == 0)
            continue;
        karstd_edit_node *node = karstd_cursor_hold(&revision->cursor, place);
        goes_on = node && (place.level > 0 ? add_below(job, revision, node, is_on_path)
                                           : add_brick(job, revision, node));
        karstd_edit_cache_release(revision->cursor.cache, &node, 1);
    }
    return goes_on;
}

static karst_status read_page(karstd_read_job *base, karstd_revision *revision, karst_buffer *reply,
                              karst_problem *problem)
{
    page_job *job = KARSTD_OWNER(base, page_job, base);
    karstd_edit_node *root =
        karstd_cursor_hold(&revision->cursor, (karstd_place){KARSTD_ROOT_LEVEL});
    bool is_last = !root || add_below(job, revision, root, job->has_last);
    karstd_edit_cache_release(revision->cursor.cache, &root, 1);
    if (job->lacks_memory)
        return karstd_no_memory("the bricks", problem);
    if (!is_last && !job->is_full) /* It has paused, or the cursor has a failure to report. */
        return KARST_OK;
    Karst__V1__Brick *bricks = (void *)job->bricks.bytes, *list[KARSTD_PAGE_BRICKS];
    Karst__V1__Bricks page = KARST__V1__BRICKS__INIT;
    page.revision = revision->number;
    page.bricks = list;
    page.n_bricks = job->bricks.size / sizeof *bricks;
    page.is_last = is_last;
    for (size_t i = 0, at = 0; i < page.n_bricks; at += bricks[i++].data.len) {
        bricks[i].data.data = job->data.bytes + at;
        list[i] = &bricks[i];
    }
    return job->encode(job->tag, &page, reply) ? KARST_OK : karstd_no_memory("the bricks", problem);
}

static void free_job(karstd_read_job *base)
{
    page_job *job = KARSTD_OWNER(base, page_job, base);
    karst_buffer_free(&job->bricks);
    karst_buffer_free(&job->data);
    free(job);
}

karstd_read_job *karstd_brick_page_job_new(const karst_brick_key *after,
                                           karstd_bricks_encoder *encode, uint64_t tag)
{
    page_job *job = karstd_alloc(sizeof *job);
    *job = (page_job){{read_page, free_job}, encode, tag};
    if (after)
        set_last(job, karstd_place_of_brick(*after));
    return &job->base;
}
