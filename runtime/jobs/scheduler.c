#include "runtime/jobs/scheduler.h"

void karstd_client_init(karstd_client *client)
{
    *client = (karstd_client){0};
    for (int priority = 0; priority < KARSTD_PRIORITIES; priority++) {
        karstd_link_init(&client->queues[priority].turn);
        karstd_link_init(&client->queues[priority].wants);
    }
}

void karstd_scheduler_init(karstd_scheduler *scheduler, unsigned workers)
{
    *scheduler = (karstd_scheduler){.long_jobs_max = (workers + 1) / 2};
    for (int priority = 0; priority < KARSTD_PRIORITIES; priority++)
        karstd_link_init(&scheduler->turns[priority]);
}

void karstd_scheduler_add(karstd_scheduler *scheduler, karstd_job *job)
{
    job->started = false;
    karstd_link_init(&job->wants);
    karstd_link_init(&job->in_stack);
    scheduler->waiting_jobs++;
}

static bool is_same_place(const karstd_stack_place *a, const karstd_stack_place *b)
{
    return a->terrain == b->terrain && a->lod == b->lod && a->x == b->x && a->y == b->y;
}

/* The other job is alive, so an equal address is the same terrain. */
static void find_stack(karstd_scheduler *scheduler, karstd_job *job, const karstd_want *want)
{
    const karstd_link *wants = &want->client->queues[want->priority].wants;
    job->stack = ++scheduler->stacks;
    job->stack_size = 1;
    karstd_link *link = want->priority == KARSTD_NORMAL ? wants->previous : NULL;
    for (int seen = 0; link && link != wants && seen < KARSTD_STACK_REACH; seen++) {
        karstd_job *other = KARSTD_OWNER(link, karstd_want, in_queue)->job;
        link = link->previous;
        if (!is_same_place(&other->place, &job->place))
            continue;
        if (other->stack_size < KARSTD_STACK_MAX) {
            job->stack = other->stack;
            job->stack_size = other->stack_size + 1;
            karstd_list_prepend(&other->in_stack, &job->in_stack);
        }
        return;
    }
}

void karstd_scheduler_join(karstd_scheduler *scheduler, karstd_job *job, karstd_want *want)
{
    want->job = job;
    karstd_list_append(&job->wants, &want->in_job);
    if (job->started)
        return;
    if (job->place.terrain && !job->stack)
        find_stack(scheduler, job, want);
    struct karstd_queue *queue = &want->client->queues[want->priority];
    if (karstd_link_alone(&queue->wants))
        karstd_list_append(&scheduler->turns[want->priority], &queue->turn);
    karstd_list_append(&queue->wants, &want->in_queue);
}

static void unqueue(karstd_want *want)
{
    struct karstd_queue *queue = &want->client->queues[want->priority];
    karstd_link_remove(&want->in_queue);
    if (karstd_link_alone(&queue->wants))
        karstd_link_remove(&queue->turn);
}

bool karstd_scheduler_leave(karstd_scheduler *scheduler, karstd_want *want)
{
    karstd_job *job = want->job;
    want->job = NULL;
    karstd_link_remove(&want->in_job);
    if (job->started)
        return false;
    unqueue(want);
    if (!karstd_link_alone(&job->wants))
        return false;
    karstd_link_remove(&job->in_stack);
    scheduler->waiting_jobs--;
    return true;
}

static karstd_priority next_priority(karstd_scheduler *scheduler)
{
    bool urgent = !karstd_link_alone(&scheduler->turns[KARSTD_URGENT]);
    if (!karstd_link_alone(&scheduler->turns[KARSTD_HEAVY]) &&
        scheduler->light_streak++ == KARSTD_LIGHT_STREAK) {
        scheduler->light_streak = 0;
        return KARSTD_HEAVY;
    }
    if (!karstd_link_alone(&scheduler->turns[KARSTD_LONG]) &&
        scheduler->short_streak++ >= KARSTD_SHORT_STREAK)
        return KARSTD_LONG;
    if (karstd_link_alone(&scheduler->turns[KARSTD_NORMAL]))
        return KARSTD_URGENT;
    if (urgent && scheduler->urgent_streak++ < KARSTD_URGENT_STREAK)
        return KARSTD_URGENT;
    scheduler->urgent_streak = 0;
    return KARSTD_NORMAL;
}

/* Returns the job of the first client that may start one, and sends that client to the back. */
static karstd_job *take_turn(karstd_scheduler *scheduler, karstd_priority priority)
{
    karstd_link *turns = &scheduler->turns[priority];
    if (priority == KARSTD_HEAVY && scheduler->heavy_jobs >= scheduler->long_jobs_max)
        return NULL;
    for (karstd_link *turn = turns->next; turn != turns; turn = turn->next) {
        const struct karstd_queue *queue = KARSTD_OWNER(turn, struct karstd_queue, turn);
        karstd_job *job = KARSTD_OWNER(queue->wants.next, karstd_want, in_queue)->job;
        if (job->long_for && job->long_for->long_jobs >= scheduler->long_jobs_max)
            continue;
        karstd_list_move_last(turns, turn);
        return job;
    }
    return NULL;
}

static karstd_job *start(karstd_scheduler *scheduler, karstd_job *job, karstd_priority priority)
{
    if (job->long_for)
        job->long_for->long_jobs++;
    for (karstd_link *link = job->wants.next; link != &job->wants; link = link->next)
        unqueue(KARSTD_OWNER(link, karstd_want, in_job));
    job->started = true;
    job->priority = priority;
    scheduler->short_streak = priority == KARSTD_LONG ? 0 : scheduler->short_streak;
    scheduler->heavy_jobs += priority == KARSTD_HEAVY;
    scheduler->waiting_jobs--;
    return job;
}

karstd_job *karstd_scheduler_start(karstd_scheduler *scheduler)
{
    if (scheduler->waiting_jobs == 0)
        return NULL;
    karstd_priority priority = next_priority(scheduler);
    karstd_job *job = take_turn(scheduler, priority);
    for (karstd_priority other = 0; !job && other < KARSTD_PRIORITIES; other++)
        job = take_turn(scheduler, priority = other);
    return job ? start(scheduler, job, priority) : NULL;
}

karstd_job *karstd_scheduler_follow(karstd_scheduler *scheduler, karstd_job *job)
{
    if (!karstd_link_alone(&scheduler->turns[KARSTD_URGENT]))
        return NULL;
    KARSTD_EACH (karstd_job, next, &job->in_stack, in_stack) {
        if (next->started)
            continue;
        scheduler->short_streak += !karstd_link_alone(&scheduler->turns[KARSTD_LONG]);
        return start(scheduler, next, KARSTD_NORMAL);
    }
    return NULL;
}

void karstd_scheduler_stop(karstd_scheduler *scheduler, karstd_job *job)
{
    karstd_link_remove(&job->in_stack);
    if (job->priority == KARSTD_URGENT && job->nanoseconds >= KARSTD_STREAK_NANOSECONDS)
        scheduler->urgent_streak = KARSTD_URGENT_STREAK;
    scheduler->heavy_jobs -= job->priority == KARSTD_HEAVY;
    if (job->long_for)
        job->long_for->long_jobs--;
}

karstd_want *karstd_job_pop(karstd_job *job)
{
    karstd_link *link = karstd_list_pop(&job->wants);
    if (!link)
        return NULL;
    karstd_want *want = KARSTD_OWNER(link, karstd_want, in_job);
    want->job = NULL;
    return want;
}
