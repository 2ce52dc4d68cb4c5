#include "runtime/worlds/write_queue.h"

#include "base/process.h"
#include "proto/messages.h"
#include "runtime/jobs/accounts.h"

enum {
    /* More are replaced by one which says that anything may have happened. */
    NOTIFICATIONS_MAX = 1024,
    /* A commit takes as much CPU time as baking three digs, so patient groups gather this long. */
    GATHER_NANOSECONDS = 8000000
};

karstd_change *karstd_change_advance(karstd_world *world, karstd_records records)
{
    karstd_change *advance = karstd_alloc(sizeof *advance);
    advance->kind = KARSTD_ADVANCE;
    advance->world = world;
    advance->records = records;
    return advance;
}

void karstd_change_free(karstd_change *change)
{
    karstd_world_release(change->world);
    karstd_account_release(change->payer);
    karstd_record_release(change->outcome.record);
    karstd_protection_hold(&change->protection, NULL);
    karst_buffer_free(&change->outcome.list);
    karstd_records_free(&change->outcome.records);
    free(change->outcome.old_edits);
    karst_edit_free(&change->edit);
    karst_message_free(change->message);
    karstd_shared_terrain_release(change->terrain);
    free(change);
}

uint64_t karstd_change_bake(karstd_change *edit, karstd_sequencer *sequencer, uint64_t start)
{
    karstd_outcome *outcome = &edit->outcome;
    karstd_record_release(outcome->record);
    outcome->problem.status = karstd_sequencer_edit(sequencer, &edit->edit, &outcome->record,
                                                    &outcome->repeated, &outcome->problem);
    uint64_t end = uv_hrtime();
    edit->unpaid_nanoseconds += end - start;
    return end;
}

void karstd_write_queue_init(karstd_write_queue *queue, uv_async_t *wake_loop)
{
    *queue = (karstd_write_queue){wake_loop};
    karstd_must_succeed(uv_mutex_init(&queue->lock));
    karstd_must_succeed(uv_cond_init(&queue->wake_writer));
    karstd_link_init(&queue->edits);
    karstd_link_init(&queue->world_changes);
    karstd_link_init(&queue->finished);
}

void karstd_write_queue_free(karstd_write_queue *queue)
{
    karst_buffer_free(&queue->notifications);
    uv_cond_destroy(&queue->wake_writer);
    uv_mutex_destroy(&queue->lock);
}

void karstd_write_queue_submit(karstd_write_queue *queue, karstd_change *change)
{
    bool is_group = change->kind == KARSTD_EDIT_GROUP;
    uv_mutex_lock(&queue->lock);
    /* An earlier group has the writer awake by the time that a patient one is due. */
    bool wakes = !is_group || !change->group->is_patient || karstd_link_alone(&queue->edits);
    karstd_list_append(is_group ? &queue->edits : &queue->world_changes, &change->link);
    uv_mutex_unlock(&queue->lock);
    if (wakes)
        uv_cond_signal(&queue->wake_writer);
}

bool karstd_write_queue_withdraw(karstd_write_queue *queue, karstd_change *change)
{
    uv_mutex_lock(&queue->lock);
    bool waiting = !change->begun;
    if (waiting)
        karstd_link_remove(&change->link);
    uv_mutex_unlock(&queue->lock);
    return waiting;
}

void karstd_write_queue_collect(karstd_write_queue *queue, karstd_link *finished)
{
    uv_mutex_lock(&queue->lock);
    karstd_list_move(&queue->finished, finished);
    uv_mutex_unlock(&queue->lock);
}

void karstd_write_queue_notify(void *context, karstd_notification notification)
{
    karstd_write_queue *queue = context;
    uv_mutex_lock(&queue->lock);
    if (queue->notifications.size == NOTIFICATIONS_MAX * sizeof notification) {
        queue->notifications.size = 0;
        notification = (karstd_notification){0};
    }
    karstd_append(&queue->notifications, &notification, sizeof notification);
    uv_mutex_unlock(&queue->lock);
    uv_cond_signal(&queue->wake_writer);
}

void karstd_write_queue_close(karstd_write_queue *queue)
{
    uv_mutex_lock(&queue->lock);
    queue->is_closing = true;
    for (karstd_link *link; (link = karstd_list_pop(&queue->world_changes)) ||
                            (link = karstd_list_pop(&queue->edits));) {
        KARSTD_OWNER(link, karstd_change, link)->outcome.problem.status = KARST_ERR_CANCELLED;
        karstd_list_append(&queue->finished, link);
    }
    uv_mutex_unlock(&queue->lock);
    uv_cond_signal(&queue->wake_writer);
}

/* Returns the uv_hrtime from which the writer has work, or UINT64_MAX. The caller holds the lock.
 */
static uint64_t work_due(const karstd_write_queue *queue)
{
    if (queue->is_closing || queue->notifications.size > 0 ||
        !karstd_link_alone(&queue->world_changes))
        return 0;
    uint64_t due = UINT64_MAX;
    KARSTD_EACH (karstd_change, each, &queue->edits, link) {
        if (!each->group->is_patient)
            return 0;
        if (due == UINT64_MAX)
            due = each->group->sent_at + GATHER_NANOSECONDS;
    }
    return due;
}

bool karstd_write_queue_wait(karstd_write_queue *queue, uint64_t until)
{
    uv_mutex_lock(&queue->lock);
    for (uint64_t now, due; (now = uv_hrtime()) < until && now < (due = work_due(queue));)
        (void)uv_cond_timedwait(&queue->wake_writer, &queue->lock,
                                (due < until ? due : until) - now);
    bool came = work_due(queue) != UINT64_MAX;
    uv_mutex_unlock(&queue->lock);
    return came;
}

bool karstd_write_queue_is_closing(karstd_write_queue *queue)
{
    uv_mutex_lock(&queue->lock);
    bool closing = queue->is_closing;
    uv_mutex_unlock(&queue->lock);
    return closing;
}

static karstd_change *take(karstd_write_queue *queue, karstd_link *list,
                           karstd_change_filter *accepts, void *context)
{
    karstd_change *taken = NULL;
    uv_mutex_lock(&queue->lock);
    KARSTD_EACH (karstd_change, each, list, link) {
        if (queue->is_closing || (accepts && !accepts(each, context)))
            continue;
        taken = each;
        taken->begun = true;
        karstd_link_remove(&taken->link);
        break;
    }
    uv_mutex_unlock(&queue->lock);
    return taken;
}

karstd_change *karstd_write_queue_take_world_change(karstd_write_queue *queue)
{
    return take(queue, &queue->world_changes, NULL, NULL);
}

karstd_change *karstd_write_queue_take_group(karstd_write_queue *queue,
                                             karstd_change_filter *accepts, void *context)
{
    return take(queue, &queue->edits, accepts, context);
}

karst_buffer karstd_write_queue_take_notifications(karstd_write_queue *queue)
{
    uv_mutex_lock(&queue->lock);
    karst_buffer notifications = queue->notifications;
    queue->notifications = (karst_buffer){0};
    uv_mutex_unlock(&queue->lock);
    return notifications;
}

void karstd_write_queue_finish(karstd_write_queue *queue, karstd_link *changes)
{
    uv_mutex_lock(&queue->lock);
    for (karstd_link *link; (link = karstd_list_pop(changes));)
        karstd_list_append(&queue->finished, link);
    uv_mutex_unlock(&queue->lock);
    uv_async_send(queue->wake_loop);
}

void karstd_write_queue_finish_one(karstd_write_queue *queue, karstd_change *change)
{
    karstd_link finished;
    karstd_link_init(&finished);
    karstd_list_append(&finished, &change->link);
    karstd_write_queue_finish(queue, &finished);
}
