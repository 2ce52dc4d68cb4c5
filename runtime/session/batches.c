#include "runtime/session/batches.h"

#include <string.h>

#include "base/process.h"
#include "runtime/session/replies.h"
#include "runtime/worlds/products.h"

enum {
    BULKY_WEIGHT = 4,     /* In a window, a large product counts as this many packed tiles. */
    UNTIMED_ENTRIES = 256 /* The clock is read after this many. */
};

typedef struct karstd_batch_queue batch_queue;

typedef struct entry {
    karst_tile_key key;
    uint8_t known_hash[KARST_HASH_SIZE];
    uint32_t known_size; /* The client sent a hash of this size, which may be wrong. */
} entry;

typedef struct batch {
    karstd_batches *owner;
    uint64_t id;
    karstd_entry by_id;
    karstd_link in_all, in_queue;
    karstd_link slots;
    karstd_watch watch;
    karstd_priority priority;
    uint16_t product, options;
    bool fresh;
    karst_status refusal; /* Once this is set, it answers every entry that is still open. */
    uint32_t count, started, answered;
    entry entries[];
} batch;

/* A slot is an entry that has to wait for its tile. */
typedef struct slot {
    karstd_tile_request request;
    batch *batch;
    uint32_t index;
    karstd_link in_batch, in_ready;
    karstd_tile *tile; /* It is retained. */
    size_t charged;
    karst_status status;
} slot;

static batch_queue *queue_of(const batch *of)
{
    return &of->owner->queues[of->priority];
}

static size_t weight_of(const batch *of)
{
    return karst_product_of(of->product)->is_small ? 1 : BULKY_WEIGHT;
}

static void free_slot(slot *gone)
{
    batch *of = gone->batch;
    karstd_tiles_withdraw(of->owner->runtime->tiles, &gone->request);
    karstd_link_remove(&gone->in_batch);
    karstd_link_remove(&gone->in_ready);
    queue_of(of)->started--;
    queue_of(of)->weight -= weight_of(of);
    karstd_quota_charge(of->owner->quota, &gone->charged, 0);
    karstd_tile_release(gone->tile);
    free(gone);
}

static void free_batch(batch *gone)
{
    for (karstd_link *link; (link = karstd_list_pop(&gone->slots));)
        free_slot(KARSTD_OWNER(link, slot, in_batch));
    gone->owner->in_flight -= gone->count - gone->answered;
    karstd_table_remove(&gone->owner->by_id, &gone->by_id);
    karstd_link_remove(&gone->in_all);
    karstd_link_remove(&gone->in_queue);
    karstd_watch_stop(&gone->watch);
    free(gone);
}

static void count_cancelled(const batch *of)
{
    if (!of->refusal)
        karstd_count(&of->owner->runtime->env.metrics, KARSTD_TILES_CANCELLED,
                     of->count - of->answered);
}

/* ---- Answering ---- */

/* Answers with `tile`, or else with `problem`. The batch is freed after its last entry. */
static void answer(batch *of, uint32_t index, karstd_tile *tile, uint64_t revision,
                   const karst_problem *problem, karstd_output *output)
{
    const entry *asked = &of->entries[index];
    karstd_answer reply = {
        .index = index, .key = asked->key, .tile = tile, .revision = revision, .problem = problem};
    reply.unchanged = tile && asked->known_size == KARST_HASH_SIZE &&
                      memcmp(asked->known_hash, tile->head.hash, KARST_HASH_SIZE) == 0;
    if (reply.unchanged)
        karstd_count(&of->owner->runtime->env.metrics, KARSTD_TILES_UNCHANGED, 1);
    karstd_reply_tile(output, of->id, &reply);
    of->owner->in_flight--;
    if (++of->answered < of->count)
        return;
    karstd_reply_done(output, of->id);
    free_batch(of);
}

static void answer_slot(slot *ready, karstd_output *output)
{
    batch *of = ready->batch;
    uint32_t index = ready->index;
    karstd_tile *tile = ready->tile;
    uint64_t revision = ready->request.revision;
    karst_problem problem;
    if (!tile)
        karstd_explain_missing_tile(of->watch.world, ready->status, &problem);
    ready->tile = NULL;
    free_slot(ready);
    answer(of, index, tile, revision, &problem, output);
    karstd_tile_release(tile);
}

static void deliver(karstd_tile_request *request, karstd_tile *tile, karst_status status)
{
    slot *waiting = KARSTD_OWNER(request, slot, request);
    karstd_tile_release(waiting->tile);
    waiting->tile = tile ? karstd_tile_retain(tile) : NULL;
    waiting->status = status;
    karstd_quota_charge(waiting->batch->owner->quota, &waiting->charged, tile ? tile->size : 0);
    if (karstd_link_alone(&waiting->in_ready))
        karstd_list_append(&queue_of(waiting->batch)->ready, &waiting->in_ready);
    waiting->batch->owner->wake(waiting->batch->owner->context);
}

/* ---- Starting ---- */

static karst_status check_entry(const batch *of, const entry *asked, karst_problem *problem)
{
    if (of->refusal)
        return karstd_explain_missing_tile(of->watch.world, of->refusal, problem);
    if (karstd_account_check(of->owner->caller.account, KARSTD_WORK, problem) != KARST_OK)
        return problem->status;
    if (asked->known_size != 0 && asked->known_size != KARST_HASH_SIZE)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "known_hash must be empty or have %d bytes, not %u", KARST_HASH_SIZE,
                          asked->known_size);
    return karst_check_tile(asked->key, problem);
}

static void start_entry(batch *of, karstd_output *output)
{
    uint32_t index = of->started++;
    if (of->started == of->count)
        karstd_link_remove(&of->in_queue);
    karst_problem problem;
    if (check_entry(of, &of->entries[index], &problem) != KARST_OK) {
        answer(of, index, NULL, 0, &problem, output);
        return;
    }
    slot *started = karstd_must(malloc(sizeof *started));
    *started = (slot){.request = {.want = {.client = of->owner->client, .priority = of->priority},
                                  .world = of->watch.world,
                                  .key = of->entries[index].key,
                                  .form = {of->product, .options = (uint8_t)of->options},
                                  .fresh = of->fresh,
                                  .deliver = deliver},
                      .batch = of,
                      .index = index};
    karstd_tile *tile = karstd_tiles_get(of->owner->runtime->tiles, &started->request);
    if (tile) {
        free(started);
        answer(of, index, tile, of->watch.world->head.revision, NULL, output);
        return;
    }
    karstd_link_init(&started->in_ready);
    karstd_list_append(&of->slots, &started->in_batch);
    queue_of(of)->started++;
    queue_of(of)->weight += weight_of(of);
}

/* However small the window, one client alone can keep every worker busy. */
static bool may_start(const batch *of)
{
    const karstd_settings *settings = &of->owner->runtime->env.settings;
    return of->refusal || queue_of(of)->started < (size_t)2 * settings->workers ||
           (queue_of(of)->weight < settings->tiles_at_once &&
            karstd_quota_has_room(of->owner->quota));
}

/* Answers or starts one entry. Returns false if all must wait. */
static bool advance(batch_queue *queue, karstd_output *output)
{
    karstd_link *ready = karstd_list_pop(&queue->ready);
    if (ready) {
        answer_slot(KARSTD_OWNER(ready, slot, in_ready), output);
        return true;
    }
    if (karstd_link_alone(&queue->unstarted))
        return false;
    batch *first = KARSTD_OWNER(queue->unstarted.next, batch, in_queue);
    if (!may_start(first))
        return false;
    start_entry(first, output);
    return true;
}

void karstd_batches_fill(karstd_batches *batches, karstd_output *output, size_t budget)
{
    uint64_t turn_end = 0;
    size_t count = 0;
    for (batch_queue *queue = batches->queues; queue < batches->queues + KARSTD_PRIORITIES;) {
        if (output->size >= budget || !advance(queue, output)) {
            queue++;
        } else if (++count == UNTIMED_ENTRIES) {
            turn_end = karstd_turn_end();
        } else if (count % UNTIMED_ENTRIES == 0 && uv_hrtime() >= turn_end) {
            batches->wake(batches->context);
            return;
        }
    }
}

/* ---- Ending early ---- */

static void refuse(batch *of, karst_status refusal)
{
    if (of->refusal)
        return;
    count_cancelled(of);
    of->refusal = refusal;
    for (karstd_link *link = of->slots.next; link != &of->slots; link = link->next) {
        karstd_tile_request *request = &KARSTD_OWNER(link, slot, in_batch)->request;
        karstd_tiles_withdraw(of->owner->runtime->tiles, request);
        deliver(request, NULL, refusal);
    }
    if (of->started < of->count) {
        karstd_link_remove(&of->in_queue);
        karstd_list_prepend(&queue_of(of)->unstarted, &of->in_queue);
    }
    of->owner->wake(of->owner->context);
}

static void on_world_deleted(karstd_watch *watch)
{
    refuse(KARSTD_OWNER(watch, batch, watch), KARST_ERR_NO_WORLD);
}

void karstd_batches_cancel(karstd_batches *batches, uint64_t id)
{
    karstd_entry *found = karstd_table_find(&batches->by_id, &id);
    if (found)
        refuse(KARSTD_OWNER(found, batch, by_id), KARST_ERR_CANCELLED);
}

void karstd_batches_drop(karstd_batches *batches)
{
    for (karstd_link *link; (link = karstd_list_pop(&batches->all));) {
        batch *gone = KARSTD_OWNER(link, batch, in_all);
        count_cancelled(gone);
        free_batch(gone);
    }
}

/* ---- Arriving ---- */

static karst_status check_request(const karstd_batches *batches, const Karst__V1__GetTiles *request,
                                  karst_problem *problem)
{
    const karstd_settings *settings = &batches->runtime->env.settings;
    if (request->product == KARST__V1__PRODUCT__PRODUCT_UNSET)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "the request names no product");
    if ((uint32_t)request->product >= KARST_PRODUCT_GLB ||
        !karst_product_of((karst_tile_product)request->product))
        return karst_fail(problem, KARST_ERR_UNSUPPORTED, "this server has no product %d",
                          (int)request->product);
    if (karst_product_check_options(karst_product_of((karst_tile_product)request->product),
                                    request->options, problem) != KARST_OK)
        return problem->status;
    if ((uint32_t)request->priority > KARST__V1__PRIORITY__PRIORITY_BACKGROUND)
        return karst_fail(problem, KARST_ERR_UNSUPPORTED, "this server has no priority %d",
                          (int)request->priority);
    if (request->n_tiles > settings->batch_tiles)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "a batch of %zu tiles is over the limit of %u (batch_tiles)",
                          request->n_tiles, settings->batch_tiles);
    if (batches->in_flight + request->n_tiles > settings->tiles_in_flight)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "%zu tiles on top of %zu unanswered are over the limit of %u "
                          "(tiles_in_flight)",
                          request->n_tiles, batches->in_flight, settings->tiles_in_flight);
    return KARST_OK;
}

static void copy_entry(entry *copy, const Karst__V1__TileWant *want)
{
    copy->key = (karst_tile_key){(int32_t)want->lod, want->x, want->y, want->z};
    copy->known_size = (uint32_t)want->known_hash.len;
    if (copy->known_size == KARST_HASH_SIZE)
        memcpy(copy->known_hash, want->known_hash.data, KARST_HASH_SIZE);
}

karst_status karstd_batches_add(karstd_batches *batches, uint64_t id,
                                const Karst__V1__GetTiles *request, karst_problem *problem)
{
    static const karstd_priority priorities[] = {
        [KARST__V1__PRIORITY__PRIORITY_NORMAL] = KARSTD_NORMAL,
        [KARST__V1__PRIORITY__PRIORITY_URGENT] = KARSTD_URGENT,
        [KARST__V1__PRIORITY__PRIORITY_BACKGROUND] = KARSTD_BACKGROUND};
    karstd_world *world = karstd_worlds_find(batches->runtime->worlds, request->world,
                                             request->min_revision, problem);
    if (!world || check_request(batches, request, problem) != KARST_OK)
        return problem->status;
    if (request->n_tiles == 0)
        return KARST_OK;
    batch *added = calloc(1, sizeof *added + request->n_tiles * sizeof(entry));
    if (!added)
        return karstd_no_memory("the list of tiles", problem);
    added->owner = batches;
    added->id = id;
    added->priority = priorities[request->priority];
    added->product = (uint16_t)request->product;
    added->options = (uint16_t)request->options;
    added->fresh = request->fresh;
    added->count = (uint32_t)request->n_tiles;
    for (uint32_t i = 0; i < added->count; i++)
        copy_entry(&added->entries[i], request->tiles[i]);
    karstd_link_init(&added->slots);
    karstd_watch_start(&added->watch, world, on_world_deleted);
    karstd_table_add(&batches->by_id, &added->by_id, &added->id);
    karstd_list_append(&batches->all, &added->in_all);
    karstd_list_append(&queue_of(added)->unstarted, &added->in_queue);
    batches->in_flight += added->count;
    return KARST_OK;
}

bool karstd_batches_has(const karstd_batches *batches, uint64_t id)
{
    return karstd_table_find(&batches->by_id, &id) != NULL;
}

void karstd_batches_init(karstd_batches *batches, karstd_runtime *runtime,
                         void (*wake)(void *context), void *context)
{
    *batches = (karstd_batches){.runtime = runtime, .wake = wake, .context = context};
    karstd_client_init(batches->client = &batches->own_client);
    karstd_table_init(&batches->by_id, sizeof(uint64_t));
    karstd_link_init(&batches->all);
    for (int priority = 0; priority < KARSTD_PRIORITIES; priority++) {
        karstd_link_init(&batches->queues[priority].unstarted);
        karstd_link_init(&batches->queues[priority].ready);
    }
}

void karstd_batches_free(karstd_batches *batches)
{
    karstd_batches_drop(batches);
    karstd_table_free(&batches->by_id);
    if (batches->runtime->access)
        batches->runtime->access->forget(&batches->caller);
}
