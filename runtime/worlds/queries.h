/* These are the read jobs that answer a batch of queries, list a region's props, or write its
 * manifest or map. An adapter for messages or for HTTP gives the question, and encodes the answer.
 */
#ifndef KARST_RUNTIME_WORLDS_QUERIES_H
#define KARST_RUNTIME_WORLDS_QUERIES_H

#include "runtime/worlds/lookup.h"
#include "runtime/worlds/reads.h"

typedef struct karstd_query_def {
    karst_lookup question;
    /* With `is_json`, the queries are still this text, which the worker reads. */
    bool is_json;
    karst_buffer json;
    /* The worker calls this to append to the job's reply, and again if karstd_read_pauses told it
     * to return. It returns false if there is no memory. */
    bool (*encode)(uint64_t tag, const karst_lookup *answered, const karstd_revision *revision,
                   karstd_read_job *job);
    uint64_t tag;
} karstd_query_def;

/* Takes over the definition's buffers. Returns NULL if the question is refused, as it is when it
 * would take more work than the setting query_work allows. */
karstd_read_job *karstd_query_job_new(karstd_query_def def, const karstd_world *world,
                                      const karstd_settings *settings, karst_problem *problem);

#endif
