/* These are the read jobs that give a world's edits: as a page of its log, or as a snapshot of some
 * zones. An adapter for messages or for HTTP gives the question, and encodes the answer. */
#ifndef KARST_RUNTIME_WORLDS_HISTORY_H
#define KARST_RUNTIME_WORLDS_HISTORY_H

#include "runtime/worlds/reads.h"
#include "runtime/worlds/zone_filter.h"

typedef struct karstd_history_page {
    karstd_record *const *records;
    size_t count;
    uint64_t revision; /* The world has reached this one, which may lie past the page. */
    const karst_plan *plan;
    uint64_t trimmed_before;
    karstd_read_job *job; /* An encoder may pause with this. It is NULL on the loop. */
    /* Only a filter sets the rest, as Edits in karst.proto explains. */
    const karstd_head *last_skipped;
    const karst_zone_key *far_zones;
    size_t far_zone_count;
    uint32_t protocol; /* It is the definition's. */
} karstd_history_page;

typedef struct karstd_history_def {
    uint64_t after; /* The page starts with the revision that follows this one. */
    uint32_t limit; /* It has at most this many edits, and fewer once it holds about a MiB. */
    /* With `has_chain`, the job fails with KARST_ERR_DIVERGED unless the edit `after` has it. */
    bool has_chain;
    uint8_t chain[KARST_HASH_SIZE];
    /* This appends the reply, on any thread. It returns false if there is no memory. */
    bool (*encode)(uint64_t tag, const karstd_history_page *page, karst_buffer *reply);
    uint64_t tag;
    const karstd_zone_filter *filter; /* The job copies this, unless it is NULL. */
    uint32_t protocol;                /* Only the encoder reads this. */
    bool needs_rules1; /* A page with an edit of later rules fails with KARST_ERR_VERSION. */
    /* Unless it is NULL, the page has only the edits that this chooses, however far apart. The job
     * takes it over. */
    Karst__V1__EditFilter *only;
} karstd_history_def;

karstd_read_job *karstd_history_job_new(const karstd_history_def *def);

/* Tells whether a client that waits for edits should now have that job answered. It remembers which
 * edits it has looked at, so each call costs only the new ones. */
bool karstd_history_is_due(karstd_read_job *job, const karstd_world *world);

/* Answers such a job at once, on the loop, if the world's recent edits reach back far enough, or
 * its history does not. The problem's status then tells how that went. Returns false if the job
 * must be submitted. */
bool karstd_history_answer_recent(const karstd_read_job *job, const karstd_world *world,
                                  karst_buffer *reply, karst_problem *problem);

typedef struct karstd_snapshot {
    uint64_t revision;
    uint32_t zone_count; /* It has this many of the zones that were asked for, from the first. */
    uint32_t plain_size;
    karst_bytes compressed;
} karstd_snapshot;

typedef struct karstd_snapshot_def {
    karst_buffer zones;   /* It holds valid karst_zone_key values. */
    uint32_t max_version; /* The client reads no newer format of snapshot. */
    /* The worker calls this to append the reply. It returns false if there is no memory. */
    bool (*encode)(uint64_t tag, const karstd_snapshot *snapshot, karst_buffer *reply);
    uint64_t tag;
} karstd_snapshot_def;

/* Takes over the definition's buffer. */
karstd_read_job *karstd_snapshot_job_new(karstd_snapshot_def def);

#endif
