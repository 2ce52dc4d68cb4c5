#include "runtime/worlds/commit.h"

void karstd_commit_init(karstd_commit *commit, karstd_db *db, karstd_metrics *metrics)
{
    *commit = (karstd_commit){db, metrics};
    karstd_link_init(&commit->sequencers);
}

karst_status karstd_commit_lock(karstd_commit *commit, uint64_t world, karstd_stored_head *stored,
                                bool *must_wait, karst_problem *problem)
{
    bool is_first = !commit->has_begun;
    if (is_first && karstd_db_begin(commit->db, problem) != KARST_OK)
        return problem->status;
    commit->has_begun = true;
    karst_status status = karstd_store_lock_head(commit->db, world, is_first, stored, problem);
    *must_wait = status == KARST_ERR_NO_WORLD && !is_first;
    return status;
}

void karstd_commit_add(karstd_commit *commit, karstd_sequencer *sequencer)
{
    karstd_list_append(&commit->sequencers, &sequencer->in_commit);
}

karst_status karstd_commit_write(karstd_commit *commit, karst_problem *problem)
{
    uint64_t start = uv_hrtime();
    karst_status status = KARST_OK;
    for (const karstd_link *link = commit->sequencers.next;
         link != &commit->sequencers && status == KARST_OK; link = link->next) {
        const karstd_sequencer *sequencer = KARSTD_OWNER(link, karstd_sequencer, in_commit);
        if (karstd_records_count(&sequencer->pending) == 0)
            continue;
        status = commit->has_begun ? KARST_OK : karstd_db_begin(commit->db, problem);
        commit->has_begun = true;
        if (status == KARST_OK)
            status = karstd_store_append(commit->db, sequencer->world->number, &sequencer->pending,
                                         problem);
    }
    if (!commit->has_begun)
        return KARST_OK;
    status = karstd_db_conclude(commit->db, status, problem);
    karstd_time_stage(commit->metrics, KARSTD_STAGE_COMMIT, start);
    return status;
}

karstd_sequencer *karstd_commit_pop(karstd_commit *commit)
{
    karstd_link *link = karstd_list_pop(&commit->sequencers);
    return link ? KARSTD_OWNER(link, karstd_sequencer, in_commit) : NULL;
}
