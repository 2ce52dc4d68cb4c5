/* The keeper's thread and its queues. */
#include "runtime/worlds/writer.h"

#include "base/process.h"
#include "runtime/store/folder.h"

/* After this long without work, checkpoints are brought up to date. */
#define IDLE_NANOSECONDS UINT64_C(5000000000)

enum {
    NOTICES_MAX = 1024
};

static size_t strokes_of(const karstd_change *change)
{
    return karst_edit_count(&change->edit);
}

bool karstd_keeper_submit(karstd_keeper *keeper, karstd_change *change)
{
    uv_mutex_lock(&keeper->lock);
    bool fits = keeper->strokes_waiting + strokes_of(change) <= keeper->env->settings.edit_queue;
    if (fits) {
        keeper->strokes_waiting += strokes_of(change);
        karstd_list_append(change->kind == KARSTD_EDIT      ? &keeper->edits
                           : change->kind == KARSTD_REFRESH ? &keeper->refreshes
                                                            : &keeper->changes,
                           &change->link);
    }
    uv_mutex_unlock(&keeper->lock);
    uv_cond_signal(&keeper->wake);
    return fits;
}

bool karstd_keeper_withdraw(karstd_keeper *keeper, karstd_change *change)
{
    uv_mutex_lock(&keeper->lock);
    bool waiting = !change->begun;
    if (waiting) {
        karstd_link_remove(&change->link);
        keeper->strokes_waiting -= strokes_of(change);
    }
    uv_mutex_unlock(&keeper->lock);
    return waiting;
}

void karstd_keeper_collect(karstd_keeper *keeper, karstd_link *finished)
{
    uv_mutex_lock(&keeper->lock);
    karstd_list_move(&keeper->finished, finished);
    uv_mutex_unlock(&keeper->lock);
}

karstd_change *karstd_keeper_take(karstd_keeper *keeper, karstd_link *queue)
{
    uv_mutex_lock(&keeper->lock);
    karstd_link *link = keeper->closing ? NULL : karstd_list_pop(queue);
    karstd_change *change = link ? KARSTD_OWNER(link, karstd_change, link) : NULL;
    if (change) {
        change->begun = true;
        keeper->strokes_waiting -= strokes_of(change);
    }
    uv_mutex_unlock(&keeper->lock);
    return change;
}

void karstd_keeper_finish(karstd_keeper *keeper, karstd_link *changes)
{
    uv_mutex_lock(&keeper->lock);
    for (karstd_link *link; (link = karstd_list_pop(changes));)
        karstd_list_append(&keeper->finished, link);
    uv_mutex_unlock(&keeper->lock);
    uv_async_send(keeper->wake_loop);
}

void karstd_keeper_finish_one(karstd_keeper *keeper, karstd_change *change)
{
    karstd_link finished;
    karstd_link_init(&finished);
    karstd_list_append(&finished, &change->link);
    karstd_keeper_finish(keeper, &finished);
}

static void hear(void *context, karstd_notification notice)
{
    karstd_keeper *keeper = context;
    uv_mutex_lock(&keeper->lock);
    if (keeper->notices.size == NOTICES_MAX * sizeof notice) {
        keeper->notices.size = 0;
        notice = (karstd_notification){0};
    }
    karstd_append(&keeper->notices, &notice, sizeof notice);
    uv_mutex_unlock(&keeper->lock);
    uv_cond_signal(&keeper->wake);
}

karst_buffer karstd_keeper_take_news(karstd_keeper *keeper, karstd_link *refreshes)
{
    uv_mutex_lock(&keeper->lock);
    karst_buffer notices = keeper->notices;
    keeper->notices = (karst_buffer){0};
    karstd_list_move(&keeper->refreshes, refreshes);
    for (karstd_link *link = refreshes->next; link != refreshes; link = link->next)
        KARSTD_OWNER(link, karstd_change, link)->begun = true;
    uv_mutex_unlock(&keeper->lock);
    return notices;
}

bool karstd_keeper_is_closing(karstd_keeper *keeper)
{
    uv_mutex_lock(&keeper->lock);
    bool closing = keeper->closing;
    uv_mutex_unlock(&keeper->lock);
    return closing;
}

void karstd_keeper_complain(karstd_keeper *keeper, const karst_problem *problem)
{
    bool is_away = problem->status == KARST_ERR_UNAVAILABLE;
    if (is_away && !karstd_keeper_is_away(keeper))
        keeper->next_survey_at = 0;
    if (is_away) {
        keeper->def.database->is_down = true;
        karstd_gauge(keeper->metrics, KARSTD_DATABASE_AWAY, 1);
    }
    karstd_count(keeper->metrics, KARSTD_STORE_ERRORS, !is_away);
    if (strcmp(problem->message, keeper->last_failure.message) != 0)
        karstd_log_to(&keeper->env->logger, KARSTD_ERROR, "%s", problem->message);
    keeper->last_failure = *problem;
}

/* With the lock held. */
static bool has_work(const karstd_keeper *keeper)
{
    return keeper->closing || keeper->deferred || keeper->notices.size > 0 ||
           !karstd_link_alone(&keeper->changes) || !karstd_link_alone(&keeper->edits) ||
           !karstd_link_alone(&keeper->refreshes);
}

/* False if nothing came until then. */
static bool wait_for_work(karstd_keeper *keeper, uint64_t until)
{
    uv_mutex_lock(&keeper->lock);
    for (uint64_t now; !has_work(keeper) && (now = uv_hrtime()) < until;)
        (void)uv_cond_timedwait(&keeper->wake, &keeper->lock, until - now);
    bool came = has_work(keeper);
    uv_mutex_unlock(&keeper->lock);
    return came;
}

static void keep_until_closed(void *context)
{
    karstd_keeper *keeper = context;
    bool is_shared = keeper->shop.shelf.db->is_shared;
    uint64_t idle_at = uv_hrtime() + IDLE_NANOSECONDS;
    while (!karstd_keeper_is_closing(keeper)) {
        bool busy = wait_for_work(keeper, is_shared && keeper->next_survey_at < idle_at
                                              ? keeper->next_survey_at
                                              : idle_at);
        bool is_idle = !busy && uv_hrtime() >= idle_at;
        if (is_shared)
            karstd_keeper_keep_up(keeper);
        karstd_keeper_run_edits(keeper);
        karstd_change *change = karstd_keeper_take(keeper, &keeper->changes);
        if (change)
            karstd_keeper_change_world(keeper, change);
        karstd_keeper_checkpoint(keeper, is_idle);
        if (busy || is_idle)
            idle_at = uv_hrtime() + IDLE_NANOSECONDS;
    }
    karstd_keeper_run_edits(keeper);
    if (keeper->def.flushes_on_close)
        karstd_keeper_checkpoint(keeper, true);
}

karst_status karstd_keeper_open(karstd_keeper *keeper, karstd_env *env,
                                const karstd_worlds_def *def, karstd_parts *parts,
                                karst_buffer *worlds, karst_problem *problem)
{
    *keeper =
        (karstd_keeper){env, *def, parts->metrics, .shop = {parts, {.isa = env->settings.isa}}};
    keeper->scratch_memory = karstd_must(malloc(karst_scratch_size()));
    keeper->shop.scratch =
        karst_scratch_init(keeper->scratch_memory, karst_scratch_size(), env->settings.isa);
    karstd_changes_init(&keeper->shop.draft, parts);
    karstd_link_init(&keeper->lanes);
    karstd_link_init(&keeper->changes);
    karstd_link_init(&keeper->edits);
    karstd_link_init(&keeper->refreshes);
    karstd_link_init(&keeper->finished);
    keeper->node = def->folder ? karstd_folder_node(def->folder) : 1;
    karstd_must_succeed(uv_mutex_init(&keeper->lock));
    karstd_must_succeed(uv_cond_init(&keeper->wake));
    bool is_new = false;
    karst_problem cause;
    karstd_db *db = keeper->shop.shelf.db = def->database->connect(def->database, false);
    if (db->driver->claim(db, &is_new, &cause) == KARST_OK &&
        karstd_keeper_load(keeper, is_new, worlds, &cause) == KARST_OK)
        return KARST_OK;
    if (db->is_shared)
        return karst_fail(problem, cause.status, "cannot use PostgreSQL: %s", cause.message);
    return karst_fail(problem, cause.status,
                      "cannot use the data folder %s, which is unchanged: %s",
                      def->folder ? def->folder : "in memory", cause.message);
}

void karstd_keeper_start(karstd_keeper *keeper, uv_async_t *wake_loop)
{
    keeper->wake_loop = wake_loop;
    if (keeper->shop.shelf.db->is_shared)
        keeper->def.database->listen(keeper->def.database, hear, keeper);
    karstd_must_succeed(uv_thread_create(&keeper->thread, keep_until_closed, keeper));
}

void karstd_keeper_stop(karstd_keeper *keeper)
{
    uv_mutex_lock(&keeper->lock);
    keeper->closing = true;
    uv_mutex_unlock(&keeper->lock);
    uv_cond_signal(&keeper->wake);
    if (keeper->def.database->is_shared)
        keeper->def.database->stop_listening(keeper->def.database);
    uv_thread_join(&keeper->thread);
    for (karstd_link *link; (link = karstd_list_pop(&keeper->changes));) {
        KARSTD_OWNER(link, karstd_change, link)->outcome.problem.status = KARST_ERR_CANCELLED;
        karstd_list_append(&keeper->finished, link);
    }
}

void karstd_keeper_free(karstd_keeper *keeper)
{
    for (karstd_link *link; (link = karstd_list_pop(&keeper->lanes));)
        karstd_lane_free(KARSTD_OWNER(link, karstd_edit_lane, in_keeper));
    karstd_changes_free(&keeper->shop.draft);
    karstd_shelf_free(&keeper->shop.shelf);
    free(keeper->scratch_memory);
    karst_buffer_free(&keeper->notices);
    uv_cond_destroy(&keeper->wake);
    uv_mutex_destroy(&keeper->lock);
}
