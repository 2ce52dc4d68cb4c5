#include "runtime/worlds/bake_queue.h"

#include "base/process.h"
#include "runtime/jobs/accounts.h"
#include "runtime/worlds/workers.h"

enum {
    /* A slice begins no edit after this, so that those that are done get on to the disk. */
    BEGIN_NANOSECONDS = 6000000,
    UNWRITTEN_EDITS_MAX = 256, /* One world's baking gets about this far ahead of the disk. */
    PAYERS_SEEN_MAX = 256,
    SMALL_GROUP_SHARE = 128, /* A small group takes at most one part in this many of the cache. */
    FEW_GROUPS = 16,
    FEW_STROKES_SHARE = 256 /* Few strokes are at most one part in this many of `edit_queue`. */
};

typedef struct karstd_bake_queue {
    karstd_bake_queues *owner;
    karstd_world *world;
    karstd_link in_all, in_drafting;
    karstd_link in_held; /* It is in `waiting_for_disk` or `crowded_out`, or in neither. */
    karstd_link waiting;
    size_t unwritten_edits;
    size_t strokes, draft_bytes; /* These are its shares of the owner's. */
    bool has_abandoned;
    /* The writer has not stored a group as it was baked, so what was baked on top is of no use. */
    bool is_stale;

    bool has_slice;
    bool is_long; /* The last slice finished no edit. */
    karstd_job job;
    karstd_want want;
    karstd_client client; /* Edits without a payer take their turns as this one. */

    /* While there is a slice, these are its worker's. */
    karstd_link in_slice;
    karstd_baker baker;
    karstd_sequencer sequencer;
    karstd_edit_group *group;
} karstd_bake_queue;

static karstd_change *first_of(const karstd_link *edits)
{
    return karstd_link_alone(edits) ? NULL : KARSTD_OWNER(edits->next, karstd_change, link);
}

/* A waiting edit counts as the strokes that would take as much memory, but as no more than fit. */
static size_t weight_of(const karst_edit_request *edit)
{
    size_t bytes =
        edit->strokes.size + edit->patch.size +
        (edit->undo ? sizeof(karst_stroke2) + edit->undo->n_revisions * sizeof(uint64_t) : 0);
    return bytes / sizeof(karst_stroke2) < KARST_STROKES_MAX ? bytes / sizeof(karst_stroke2)
                                                             : KARST_STROKES_MAX;
}

/* ---- On a worker ---- */

static int32_t should_pause(void *job)
{
    return karstd_job_should_pause(job);
}

static void add_to_group(karstd_bake_queue *queue, karstd_change *edit)
{
    if (!queue->group) {
        queue->group = karstd_alloc(sizeof *queue->group);
        karstd_link_init(&queue->group->edits);
    }
    karstd_list_move_last(&queue->group->edits, &edit->link);
    queue->group->edit_count++;
}

static void bake_slice(karstd_job *job, void *context)
{
    karstd_bake_queue *queue = KARSTD_OWNER(job, karstd_bake_queue, job);
    karstd_worker *worker = context;
    queue->baker.store = &worker->store;
    queue->baker.scratch = karst_codec_scratch(worker->codec);
    uint64_t start = uv_hrtime(), now = start;
    do {
        karstd_change *edit = first_of(&queue->in_slice);
        edit->begun = true;
        now = karstd_change_bake(edit, &queue->sequencer, now);
        if (karstd_baker_is_paused(&queue->baker))
            break;
        add_to_group(queue, edit);
    } while (!karstd_link_alone(&queue->in_slice) && now < start + BEGIN_NANOSECONDS &&
             !karstd_job_should_pause(job));
    if (queue->group)
        karstd_sequencer_hand_over(&queue->sequencer, &queue->group->baked);
}

/* ---- Drafts of long edits ---- */

static bool advance(karstd_bake_queue *queue);

/* Wakes queues until one has a use for it. */
static void wake_one(karstd_link *held)
{
    for (karstd_link *link; (link = karstd_list_pop(held));) {
        if (advance(KARSTD_OWNER(link, karstd_bake_queue, in_held)))
            return;
    }
}

/* Brings the owner's account of this queue's draft up to date. */
static void count_draft(karstd_bake_queue *queue)
{
    karstd_bake_queues *all = queue->owner;
    size_t bytes = karstd_baker_bytes(&queue->baker);
    all->draft_bytes += bytes - queue->draft_bytes;
    queue->draft_bytes = bytes;
    bool is_paused = karstd_baker_is_paused(&queue->baker);
    if (is_paused == !karstd_link_alone(&queue->in_drafting))
        return;
    if (is_paused)
        karstd_list_append(&all->drafting, &queue->in_drafting);
    else
        karstd_link_remove(&queue->in_drafting);
    all->draft_count += is_paused ? 1 : (size_t)-1;
}

static void drop_draft(karstd_bake_queue *queue)
{
    karstd_baker_drop(&queue->baker);
    count_draft(queue);
    karstd_change *unfinished = first_of(&queue->waiting);
    if (unfinished)
        unfinished->begun = false;
}

/* Drafts cannot leave the cache, so those of many worlds at once could take any amount of memory.
 * Past half of it the larger ones must give way, and past all of it any but the oldest. */
static bool is_crowded_out(const karstd_bake_queue *queue)
{
    const karstd_bake_queues *all = queue->owner;
    if (karstd_link_alone(&queue->in_drafting) || all->drafting.next == &queue->in_drafting)
        return false;
    bool is_large = queue->draft_bytes * all->draft_count >= all->draft_bytes;
    return all->draft_bytes > (is_large ? all->cache->capacity / 2 : all->cache->capacity);
}

/* ---- Ending edits ---- */

static void charge(karstd_change *edit)
{
    karstd_account_charge(edit->payer, KARSTD_WORK, edit->unpaid_nanoseconds);
    edit->unpaid_nanoseconds = 0;
}

static void free_edit(karstd_bake_queue *queue, karstd_change *edit)
{
    karstd_link_remove(&edit->link);
    queue->strokes -= weight_of(&edit->edit);
    queue->owner->strokes -= weight_of(&edit->edit);
    charge(edit);
    karstd_change_free(edit);
}

static void drop_abandoned(karstd_bake_queue *queue)
{
    bool is_stopping = !queue->owner->pool;
    KARSTD_EACH (karstd_change, each, &queue->waiting, link) {
        if (each->done || (each->begun && !each->edit.dry_run && !is_stopping))
            continue;
        if (each->begun)
            drop_draft(queue);
        free_edit(queue, each);
    }
    queue->has_abandoned = false;
}

static void free_queue(karstd_bake_queue *queue)
{
    karstd_link_remove(&queue->in_all);
    karstd_link_remove(&queue->in_held);
    karstd_sequencer_free(&queue->sequencer);
    karstd_baker_free(&queue->baker);
    queue->world->bake_queue = NULL;
    karstd_world_release(queue->world);
    free(queue);
}

/* Advances a queue after an event, and then those that the event may have made room for. The
 * crowded out come last, since a queue that waited for the disk may drop an abandoned draft. */
static void advance_all(karstd_bake_queue *queue, size_t earlier_draft_count)
{
    karstd_bake_queues *all = queue->owner;
    advance(queue);
    while (all->unwritten_bytes <= all->cache->capacity / 2 &&
           !karstd_link_alone(&all->waiting_for_disk))
        wake_one(&all->waiting_for_disk);
    if (all->draft_count < earlier_draft_count || all->draft_count == 0)
        wake_one(&all->crowded_out);
}

static void on_group_written(void *owner, const karstd_outcome *outcome)
{
    karstd_edit_group *group = owner;
    karstd_bake_queue *queue = group->queue;
    karstd_bake_queues *all = queue->owner;
    bool has_failed = outcome->problem.status != KARST_OK;
    queue->is_stale |= has_failed || group->was_baked_again;
    for (karstd_change *edit; (edit = first_of(&group->edits));) {
        /* Dry runs and refusals fail too, since they may rest on edits that are now gone. */
        if (has_failed)
            edit->outcome.problem = outcome->problem;
        edit->outcome.world = edit->world;
        edit->outcome.detaches = edit->edit.detach;
        edit->outcome.dry_run = edit->edit.dry_run;
        if (edit->done)
            edit->done(edit->owner, &edit->outcome);
        free_edit(queue, edit);
    }
    queue->unwritten_edits -= group->edit_count;
    all->unwritten_groups--;
    all->unwritten_bytes -= group->bytes;
    karstd_baked_free(&group->baked);
    free(group);
    advance_all(queue, all->draft_count);
}

/* ---- Slices ---- */

static void send_group(karstd_bake_queue *queue)
{
    karstd_edit_group *group = queue->group;
    queue->group = NULL;
    group->queue = queue;
    group->is_patient = !karstd_link_alone(&queue->waiting) && queue->owner->pool &&
                        karstd_pool_has_waiting(queue->owner->pool);
    group->sent_at = uv_hrtime();
    group->bytes = group->baked.delta.bytes;
    group->is_small = queue->unwritten_edits == 0 &&
                      group->bytes <= queue->owner->cache->capacity / SMALL_GROUP_SHARE;
    queue->unwritten_edits += group->edit_count;
    queue->owner->unwritten_groups++;
    queue->owner->unwritten_bytes += group->bytes;
    karstd_change *change = karstd_alloc(sizeof *change);
    *change = (karstd_change){.kind = KARSTD_EDIT_GROUP,
                              .world = karstd_world_retain(queue->world),
                              .group = group,
                              .done = on_group_written,
                              .owner = group};
    karstd_write_queue_submit(queue->owner->writes, change);
}

static void pop_want(karstd_job *job)
{
    karstd_job_pop(job);
}

static void end_slice(karstd_job *job)
{
    karstd_bake_queue *queue = KARSTD_OWNER(job, karstd_bake_queue, job);
    karstd_bake_queues *all = queue->owner;
    size_t earlier_draft_count = all->draft_count;
    queue->has_slice = false;
    queue->is_long = !queue->group;
    while (!karstd_link_alone(&queue->in_slice)) {
        karstd_link *last = queue->in_slice.previous;
        karstd_link_remove(last);
        karstd_list_prepend(&queue->waiting, last);
    }
    karstd_change *unfinished = first_of(&queue->waiting);
    if (unfinished)
        charge(unfinished);
    if (queue->group) {
        /* Any draft that is left is a later edit's, which goes to the back. */
        all->draft_count -= !karstd_link_alone(&queue->in_drafting);
        karstd_link_remove(&queue->in_drafting);
        send_group(queue);
    }
    count_draft(queue);
    if (is_crowded_out(queue)) {
        drop_draft(queue);
        karstd_list_append(&all->crowded_out, &queue->in_held);
        earlier_draft_count = 0;
    }
    advance_all(queue, earlier_draft_count);
}

/* A slice takes the turn of its first payer that is not heavy, since that one's edit must wait for
 * all before it. */
static karstd_client *client_for(karstd_bake_queue *queue)
{
    int seen = 0;
    KARSTD_EACH (karstd_change, each, &queue->in_slice, link) {
        if (!karstd_account_is_heavy(each->payer))
            return each->payer ? &each->payer->client : &queue->client;
        if (++seen == PAYERS_SEEN_MAX)
            break;
    }
    return &first_of(&queue->in_slice)->payer->client;
}

/* No volume tells what a patch will cost, and a client can queue many before it has paid for the
 * first. So each is begun only while its payer still has work to spend. */
static void refuse_unpaid_patch(karstd_change *edit)
{
    karst_problem *refusal = &edit->edit.restraints.refusal;
    if (karst_edit_makes_patch(&edit->edit) && !edit->begun && refusal->status == KARST_OK)
        karstd_account_check(edit->payer, KARSTD_WORK, refusal);
}

static void start_slice(karstd_bake_queue *queue)
{
    static const karstd_job_kind kind = {
        .run = bake_slice, .finish = pop_want, .free = end_slice, .charges_itself = true};
    for (int i = 0; i < UNWRITTEN_EDITS_MAX && !karstd_link_alone(&queue->waiting); i++) {
        refuse_unpaid_patch(first_of(&queue->waiting));
        karstd_list_move_last(&queue->in_slice, queue->waiting.next);
    }
    karstd_sequencer_forget(&queue->sequencer, queue->world->head.revision);
    /* A paused edit was judged by the earlier protection, which its group must own up to. */
    if (!karstd_baker_is_paused(&queue->baker))
        karstd_protection_hold(&queue->sequencer.protection, queue->world->protection);
    queue->has_slice = true;
    karstd_client *client = client_for(queue);
    /* As with any job, only the first slice of a long edit is urgent. */
    queue->job = (karstd_job){&kind, queue->is_long ? client : NULL};
    queue->want = (karstd_want){client, queue->is_long ? KARSTD_LONG : KARSTD_URGENT};
    karstd_pool_submit(queue->owner->pool, &queue->job, &queue->want);
}

/* When a few large groups fill the writer's share of the cache, a world that has none of them may
 * still begin, so that its short edit does not wait for those. */
static bool must_wait_for_disk(const karstd_bake_queue *queue)
{
    const karstd_bake_queues *all = queue->owner;
    return all->unwritten_bytes > all->cache->capacity / 2 &&
           (queue->is_long || queue->unwritten_edits > 0 || all->unwritten_groups > FEW_GROUPS);
}

/* Starts the next slice if that is due, or frees a queue that has no edit left. Returns whether
 * the queue still has any, and so will come here again. */
static bool advance(karstd_bake_queue *queue)
{
    karstd_bake_queues *all = queue->owner;
    if (queue->has_slice)
        return true;
    if (queue->has_abandoned || !all->pool)
        drop_abandoned(queue);
    if (queue->unwritten_edits == 0 && karstd_link_alone(&queue->waiting)) {
        free_queue(queue);
        return false;
    }
    if (queue->unwritten_edits == 0 &&
        (queue->is_stale || !karstd_baker_is_paused(&queue->baker))) {
        drop_draft(queue);
        karstd_sequencer_restart(&queue->sequencer, &queue->world->head);
        queue->is_stale = false;
    }
    if (karstd_link_alone(&queue->waiting) || queue->is_stale ||
        queue->unwritten_edits >= UNWRITTEN_EDITS_MAX || !karstd_link_alone(&queue->in_held))
        return true;
    if (must_wait_for_disk(queue))
        karstd_list_append(&all->waiting_for_disk, &queue->in_held);
    else
        start_slice(queue);
    return true;
}

/* ---- The queues of all worlds ---- */

void karstd_bake_queues_init(karstd_bake_queues *queues, karstd_env *env, karstd_edit_cache *cache,
                             karstd_write_queue *writes)
{
    *queues = (karstd_bake_queues){env, cache, writes};
    karstd_link_init(&queues->all);
    karstd_link_init(&queues->waiting_for_disk);
    karstd_link_init(&queues->drafting);
    karstd_link_init(&queues->crowded_out);
}

void karstd_bake_queues_stop(karstd_bake_queues *queues)
{
    karstd_pool *pool = queues->pool;
    queues->pool = NULL;
    /* Then no queue wakes, and so frees, another. */
    KARSTD_EACH (karstd_bake_queue, each, &queues->all, in_all)
        karstd_link_remove(&each->in_held);
    KARSTD_EACH (karstd_bake_queue, each, &queues->all, in_all) {
        if (each->has_slice)
            karstd_pool_withdraw(pool, &each->want);
        else
            advance(each);
    }
}

static karstd_bake_queue *new_queue(karstd_bake_queues *queues, karstd_world *world)
{
    karstd_bake_queue *queue = karstd_alloc(sizeof *queue);
    queue->owner = queues;
    queue->world = karstd_world_retain(world);
    karstd_list_append(&queues->all, &queue->in_all);
    karstd_link_init(&queue->in_drafting);
    karstd_link_init(&queue->in_held);
    karstd_link_init(&queue->waiting);
    karstd_link_init(&queue->in_slice);
    karstd_client_init(&queue->client);
    queue->baker = (karstd_baker){queues->cache, .progress = {should_pause, &queue->job}};
    karstd_delta_init(&queue->baker.draft, queues->cache);
    karstd_sequencer_init(&queue->sequencer, &queue->baker, world, &world->head);
    return queue;
}

/* One client can fill the queue, so worlds with few strokes waiting have as much room again. */
static bool has_room(const karstd_bake_queues *queues, const karstd_world *world, size_t strokes)
{
    size_t limit = queues->env->settings.edit_queue;
    size_t own = strokes + (world->bake_queue ? world->bake_queue->strokes : 0);
    return queues->strokes + strokes <= (own <= limit / FEW_STROKES_SHARE ? 2 * limit : limit);
}

bool karstd_bake_queues_add(karstd_bake_queues *queues, karstd_change *edit)
{
    karstd_world *world = edit->world;
    size_t strokes = weight_of(&edit->edit);
    if (!world->remaking && !has_room(queues, world, strokes))
        return false;
    if (!world->bake_queue)
        world->bake_queue = new_queue(queues, world);
    queues->strokes += strokes;
    world->bake_queue->strokes += strokes;
    karstd_list_append(&world->bake_queue->waiting, &edit->link);
    advance(world->bake_queue);
    return true;
}

/* An owner that leaves abandons its edits one by one, and a later one must not be baked without an
 * earlier one. So they are dropped together, when the queue next advances. */
void karstd_bake_queues_abandon(karstd_change *edit)
{
    edit->world->bake_queue->has_abandoned = true;
}
