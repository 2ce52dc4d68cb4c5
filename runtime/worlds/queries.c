#include "runtime/worlds/queries.h"

#include "base/process.h"
#include "runtime/layout/requests.h"

typedef struct query_job {
    karstd_read_job base;
    karstd_query_def def;
    uint32_t work_limit;
} query_job;

static karst_status run(karstd_read_job *base, karstd_revision *revision, karst_buffer *reply,
                        karst_problem *problem)
{
    query_job *job = KARSTD_OWNER(base, query_job, base);
    karstd_query_def *def = &job->def;
    def->question.is_cancelled = &base->job.is_cancelled;
    if (def->is_json && (karst_queries_read("body", def->json.bytes, def->json.size,
                                            &def->question.queries, problem) != KARST_OK ||
                         karst_lookup_check(&def->question, revision->terrain.plan, job->work_limit,
                                            problem) != KARST_OK))
        return problem->status;
    if (karst_lookup_run(&def->question, &revision->terrain,
                         karst_codec_scratch(revision->worker->codec), problem) != KARST_OK)
        return problem->status;
    return def->encode(def->tag, &def->question, revision, reply)
               ? KARST_OK
               : karstd_no_memory("the answers", problem);
}

static void free_job(karstd_read_job *base)
{
    query_job *job = KARSTD_OWNER(base, query_job, base);
    karst_lookup_free(&job->def.question);
    karst_buffer_free(&job->def.json);
    free(job);
}

karstd_read_job *karstd_query_job_new(karstd_query_def def, const karstd_world *world,
                                      const karstd_settings *settings, karst_problem *problem)
{
    query_job *job = karstd_alloc(sizeof *job);
    *job = (query_job){{run, free_job}, def, settings->query_work};
    if (def.is_json || karst_lookup_check(&def.question, world->terrain->plan, job->work_limit,
                                          problem) == KARST_OK)
        return &job->base;
    free_job(&job->base);
    return NULL;
}
