#include "runtime/worlds/reads.h"

#include "runtime/jobs/accounts.h"
#include "runtime/worlds/mirror.h"

enum {
    SHORT_BYTES = 64 << 10,
    LONG_BYTES = 10 << 20 /* The most props that a region may have take about this much as JSON. */
};

void karstd_reads_init(karstd_reads *reads, karstd_pool *pool, karstd_quotas *quotas)
{
    *reads = (karstd_reads){pool, quotas};
    karstd_link_init(&reads->paused);
    karstd_link_init(&reads->waiting);
}

/* A batch of queries in which nobody walks is short however long it runs: its answers are no longer
 * than its questions, and nor is their message. */
static size_t short_bytes(const karstd_read_job *job)
{
    return SHORT_BYTES + 2 * job->input_size;
}

/* ---- On a worker ---- */

bool karstd_read_may_hold(void *job, size_t bytes)
{
    karstd_read_job *read = job;
    read->needs_memory = !read->has_memory && read->reply.size + bytes > short_bytes(read);
    read->is_paused |= read->needs_memory;
    return !read->needs_memory;
}

bool karstd_read_pauses(void *job, size_t bytes)
{
    karstd_read_job *read = job;
    if (karstd_read_may_hold(read, bytes) && karstd_job_should_pause(&read->job))
        read->is_paused = true;
    return read->is_paused;
}

static void stop_reading(karstd_read_job *read)
{
    if (read->is_reading)
        karstd_reader_stop(&read->world->versions, &read->reader);
    read->is_reading = false;
}

static void run(karstd_job *job, void *context)
{
    karstd_read_job *read = KARSTD_OWNER(job, karstd_read_job, job);
    karstd_worker *worker = context;
    if (!read->is_reading)
        karstd_reader_start(&read->world->versions, &read->reader);
    read->is_reading = true;
    read->is_paused = read->needs_memory = false;
    karstd_revision revision;
    karstd_revision_open(&revision, worker, job, read->world, &read->reader);
    karst_status status = read->run(read, &revision, &read->reply, &read->problem);
    read->problem.status = karstd_revision_close(&revision, status, &read->problem);
    read->lacks_blocks |= revision.cursor.lacks_blocks;
    read->slices++;
    read->is_paused &= read->problem.status == KARST_OK;
    if (!read->is_paused)
        stop_reading(read);
    karstd_time_stage(worker->metrics, KARSTD_STAGE_READ_JOB, job->started_at);
}

/* ---- Memory for long replies ---- */

/* Returns NULL if the job is no longer wanted. */
static karstd_read_request *request_of(const karstd_read_job *read)
{
    return karstd_link_alone(&read->job.wants)
               ? NULL
               : KARSTD_OWNER(read->job.wants.next, karstd_read_request, want.in_job);
}

/* Long replies get half of either cap, but one at least. */
static bool fits_another(size_t count, uint32_t cap_mb)
{
    return count == 0 || (count + 1) * LONG_BYTES <= ((size_t)cap_mb << 20) / 2;
}

static bool server_has_memory(const karstd_reads *reads)
{
    return fits_another(reads->quotas->reserved / LONG_BYTES,
                        reads->quotas->env->settings.reply_memory_mb);
}

/* The job is not with a worker. A client's connections share one allowance. */
static bool take_memory(karstd_read_job *read)
{
    karstd_read_request *request = request_of(read);
    karstd_quotas *quotas = read->owner->quotas;
    karstd_client *client = request->want.client;
    if (!server_has_memory(read->owner) ||
        !fits_another(client->long_replies, quotas->env->settings.connection_memory_mb))
        return false;
    client->long_replies++;
    read->has_memory = request->has_memory = true;
    karstd_link_remove(&read->in_waiting);
    karstd_quotas_reserve(quotas, LONG_BYTES);
    return true;
}

static void return_memory(karstd_reads *reads, karstd_read_request *request)
{
    karstd_quota_charge(request->quota, &request->charged, 0);
    if (!request->has_memory)
        return;
    request->has_memory = false;
    request->want.client->long_replies--;
    karstd_quotas_reserve(reads->quotas, -LONG_BYTES);
    KARSTD_EACH (karstd_read_job, each, &reads->waiting, in_waiting) {
        if (!server_has_memory(reads))
            break;
        if (each->job.is_postponed && take_memory(each))
            karstd_job_resume(&each->job);
    }
}

/* ---- On the loop ---- */

void karstd_reads_withdraw(karstd_reads *reads, karstd_read_request *request)
{
    karstd_pool_withdraw(reads->pool, &request->want);
    return_memory(reads, request);
}

static karst_status check_pinned(karstd_read_job *read, karst_problem *problem)
{
    return karstd_quota_check_pinned(
        request_of(read)->quota,
        karstd_versions_retired(&read->world->versions) - read->reader.retired_before, problem);
}

static void queue_next_slice(karstd_read_job *read)
{
    karstd_reads *reads = read->owner;
    if (karstd_link_alone(&read->in_paused))
        karstd_list_append(&reads->paused, &read->in_paused);
    if (!read->needs_memory || take_memory(read)) {
        karstd_job_continue(&read->job);
        return;
    }
    if (karstd_link_alone(&read->in_waiting))
        karstd_list_append(&reads->waiting, &read->in_waiting);
    karstd_pool_postpone(reads->pool, &read->job);
}

/* A job that has found blocks missing runs to its end all the same, so that a mirror can fetch all
 * that it needs at once. */
static void start_over(karstd_read_job *read)
{
    karst_buffer_free(&read->reply);
    karstd_link_remove(&read->in_paused);
    read->slices = 0;
    read->encoded = 0;
    read->lacks_blocks = false;
    karstd_mirror_postpone(read->world->mirror, &read->job);
}

static void finish(karstd_job *job)
{
    karstd_read_job *read = KARSTD_OWNER(job, karstd_read_job, job);
    karstd_read_request *request = request_of(read);
    if (!request)
        return;
    if (!read->is_paused && read->lacks_blocks) {
        start_over(read);
    } else if (read->is_paused &&
               karstd_account_check(job->payer, KARSTD_WORK, &read->problem) == KARST_OK &&
               check_pinned(read, &read->problem) == KARST_OK) {
        queue_next_slice(read);
    } else {
        karstd_job_pop(job);
        return_memory(read->owner, request);
        request->deliver(request, &read->reply, &read->problem);
    }
}

static void free_job(karstd_job *job)
{
    karstd_read_job *read = KARSTD_OWNER(job, karstd_read_job, job);
    stop_reading(read);
    karstd_link_remove(&read->in_paused);
    karstd_link_remove(&read->in_waiting);
    karst_buffer_free(&read->reply);
    karstd_world_release(read->world);
    read->free(read);
}

void karstd_reads_submit(karstd_reads *reads, karstd_world *world, karstd_read_job *job,
                         karstd_read_request *request)
{
    static const karstd_job_kind kind = {run, finish, free_job};
    karstd_client *client = request->want.client;
    job->job.kind = &kind;
    /* Only an account's client is sure to outlast the job, and others have no share to keep to. */
    job->job.long_for = client->account ? client : NULL;
    job->owner = reads;
    job->world = karstd_world_retain(world);
    job->has_memory = !request->quota;
    karstd_link_init(&job->in_paused);
    karstd_link_init(&job->in_waiting);
    karstd_quota_charge(request->quota, &request->charged, job->input_size + short_bytes(job));
    request->want.priority = KARSTD_URGENT;
    karstd_pool_submit(reads->pool, &job->job, &request->want);
}

void karstd_reads_review(karstd_reads *reads)
{
    KARSTD_EACH (karstd_read_job, each, &reads->paused, in_paused) {
        karstd_read_request *request = request_of(each);
        karst_problem problem;
        if (!request || check_pinned(each, &problem) == KARST_OK)
            continue;
        karstd_reads_withdraw(reads, request);
        request->deliver(request, &(karst_buffer){0}, &problem);
    }
}
