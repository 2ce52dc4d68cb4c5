/* This file decides when a view needs a survey, runs that on the workers, and gives the rules what
 * it has seen. Each survey adds to the last, so one that follows a short move needs few rays. */
#include <math.h>

#include "base/numbers.h"
#include "base/process.h"
#include "runtime/views/survey.h"
#include "runtime/views/view.h"
#include "runtime/worlds/mirror.h"

enum {
    STRIDE = 6, /* A survey is due once the eye, or the way ahead, has moved this many voxels. */
    JUMP = 256, /* After a move of this many voxels at once, what was seen before is forgotten. */
    RAYS_PER_VOXEL = 64,
    RAYS_FOR_MOVE_MAX = 2048,
    FIRST_RAYS = 4096,
    UNTIMED_STEPS = 32 /* The clock is read after this many, or after making a tile. */
};

typedef struct survey_job {
    karstd_job job;
    karstd_occupancy_cache *cache;
    karstd_world *world; /* It is retained. */
    bool is_complete, lacks_blocks;
    karst_problem problem;
    karstd_survey survey;
} survey_job;

typedef struct karstd_occlusion {
    karstd_view *view;
    karstd_want want;       /* It waits for the survey that is under way, if there is one. */
    bool is_lost;           /* No survey has ended since the view began, or jumped. */
    bool has_news;          /* A survey has found something since the last selection began. */
    karstd_survey_def last; /* The last survey in all directions was of this. */
    karstd_survey_def next; /* This gathers the targets of the next survey. */
    /* Surveys that ended early have left the sectors from this one on, at this many rays for all
     * sectors. They have left none if that is 0. */
    uint32_t owed_sector, owed_rays;
    double eye[3]; /* The eye was here at the last move. */
    size_t charged;
    karst_seen seen;
} karstd_occlusion;

/* ---- On a worker ---- */

/* Each slice reads the latest revision, so that none is kept for long. The view hears of the edits
 * that come meanwhile, and has them looked at by the next survey. */
static void run(karstd_job *base, void *context)
{
    survey_job *job = KARSTD_OWNER(base, survey_job, job);
    karstd_worker *worker = context;
    karstd_reader version;
    karstd_revision revision;
    karstd_reader_start(&job->world->versions, &version);
    karstd_revision_open(&revision, worker, base, job->world, &version);
    karstd_occupancy_reader reader = {job->cache, &revision, base};
    for (uint32_t steps = 1; reader.status == KARST_OK && !job->is_complete; steps++) {
        uint32_t made = reader.made;
        job->is_complete = !karstd_survey_step(&job->survey, &reader);
        if (reader.has_refused ||
            ((reader.made != made || steps % UNTIMED_STEPS == 0) && karstd_job_should_pause(base)))
            break;
    }
    karstd_occupancy_reader_close(&reader);
    job->problem.status = karstd_revision_close(&revision, reader.status, &job->problem);
    job->lacks_blocks |= revision.cursor.lacks_blocks;
    karstd_reader_stop(&job->world->versions, &version);
    karstd_time_stage(worker->metrics, KARSTD_STAGE_SURVEY, base->started_at);
}

/* ---- On the loop ---- */

static void free_job(karstd_job *base)
{
    survey_job *job = KARSTD_OWNER(base, survey_job, job);
    karstd_world_release(job->world);
    free(job);
}

static karst_bounds box_around(karst_bounds box, const karst_bounds *other)
{
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = other->low[axis] < box.low[axis] ? other->low[axis] : box.low[axis];
        box.high[axis] = other->high[axis] > box.high[axis] ? other->high[axis] : box.high[axis];
    }
    return box;
}

static void add_target(karstd_occlusion *occlusion, const karst_bounds *box)
{
    karstd_survey_def *next = &occlusion->next;
    if (next->target_count < KARSTD_SURVEY_TARGETS) {
        next->targets[next->target_count++] = *box;
        return;
    }
    /* With so many changes, a box joins the one with which it makes the smallest. Rays at that lie
     * further apart, so the next survey also looks everywhere. */
    karst_bounds *best = next->targets;
    double least = INFINITY;
    for (uint32_t i = 0; i < KARSTD_SURVEY_TARGETS; i++) {
        karst_bounds both = box_around(next->targets[i], box);
        double size = 0;
        for (int axis = 0; axis < 3; axis++)
            size += both.high[axis] - both.low[axis];
        if (size < least) {
            least = size;
            best = &next->targets[i];
        }
    }
    *best = box_around(*best, box);
    occlusion->last.spread_rays = 0;
}

/* Keeps for later surveys what this one has not come to. */
static void keep_rest(karstd_occlusion *occlusion, const karstd_survey *survey)
{
    for (uint32_t i = karstd_survey_next_target(survey); i < survey->def.target_count; i++)
        add_target(occlusion, &survey->def.targets[i]);
    uint32_t sector = karstd_survey_next_sector(survey);
    if (sector == KARSTD_SURVEY_SECTORS)
        return;
    if (occlusion->owed_rays == 0 || sector < occlusion->owed_sector)
        occlusion->owed_sector = sector;
    if (survey->def.spread_rays > occlusion->owed_rays)
        occlusion->owed_rays = survey->def.spread_rays;
}

static void finish(karstd_job *base)
{
    survey_job *job = KARSTD_OWNER(base, survey_job, job);
    if (karstd_link_alone(&base->wants))
        return;
    if (job->problem.status == KARST_OK && !job->is_complete) {
        karstd_job_continue(base);
        return;
    }
    /* It has run to its end all the same, so that the mirror can fetch all that it needs at once.
     */
    if (job->problem.status == KARST_OK && job->lacks_blocks) {
        job->is_complete = job->lacks_blocks = false;
        job->survey.progress = (struct karstd_survey_progress){0};
        karstd_mirror_postpone(job->world->mirror, base);
        return;
    }
    karstd_occlusion *occlusion = KARSTD_OWNER(karstd_job_pop(base), karstd_occlusion, want);
    karstd_view *view = occlusion->view;
    if (job->problem.status != KARST_OK)
        karstd_explain_missing_tile(view->world, job->problem.status, &view->failure);
    else
        keep_rest(occlusion, &job->survey);
    /* The set changes under a selection or a report that is under way, but only grows. */
    occlusion->seen = job->survey.seen;
    occlusion->has_news |= job->survey.has_found || occlusion->is_lost;
    occlusion->is_lost = false;
    view->host.wake(view->host.context);
}

static double distance_between(const double a[3], const double b[3])
{
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

/* Returns how many rays the moves since the last survey call for. */
static uint32_t rays_due(const karstd_occlusion *occlusion)
{
    const karst_lod_rules *rules = &occlusion->view->rules;
    const karstd_survey_def *last = &occlusion->last;
    if (last->spread_rays == 0 || rules->reach > last->reach ||
        rules->camera.distance > last->distance)
        return FIRST_RAYS;
    /* A walker who turns changes the way ahead, but stays within the spread of the origins. */
    double moved = fmax(distance_between(rules->eye, last->eye),
                        distance_between(rules->ahead, last->ahead) / 4);
    return moved < STRIDE ? 0 : (uint32_t)fmin(moved * RAYS_PER_VOXEL, RAYS_FOR_MOVE_MAX);
}

bool karstd_occlusion_is_busy(const karstd_view *view)
{
    const karstd_occlusion *occlusion = view->occlusion;
    return occlusion && (occlusion->want.job || occlusion->has_news || occlusion->owed_rays > 0 ||
                         occlusion->next.target_count > 0 || rays_due(occlusion) > 0);
}

void karstd_occlusion_start(karstd_view *view)
{
    static const karstd_job_kind kind = {run, finish, free_job};
    karstd_occlusion *occlusion = view->occlusion;
    if (!occlusion || occlusion->want.job || occlusion->has_news)
        return;
    const karst_lod_rules *rules = &view->rules;
    karstd_survey_def *def = &occlusion->next;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < def->target_count; i++)
        if (karst_lod_rules_may_see(rules, &def->targets[i]))
            def->targets[kept++] = def->targets[i];
    def->target_count = kept;
    def->spread_rays = rays_due(occlusion);
    if (def->spread_rays == 0 && def->target_count == 0 && occlusion->owed_rays == 0)
        return;
    survey_job *job = calloc(1, sizeof *job);
    if (!job) {
        view->tree.lacks_memory = true;
        return;
    }
    memcpy(def->eye, rules->eye, sizeof def->eye);
    memcpy(def->ahead, rules->ahead, sizeof def->ahead);
    def->reach = rules->reach;
    def->distance = rules->camera.distance;
    def->seed = karst_scramble(def->seed + 1);
    def->first_sector = 0;
    if (def->spread_rays > 0) {
        occlusion->last = *def;
    } else {
        def->first_sector = occlusion->owed_sector;
        def->spread_rays = occlusion->owed_rays;
        occlusion->owed_rays = 0;
    }
    karstd_client *client = view->host.client;
    job->job.kind = &kind;
    /* The job retains the account, so only an account's client is sure to outlast it. */
    job->job.long_for = client->account ? client : NULL;
    job->cache = view->host.occupancy;
    job->world = karstd_world_retain(view->world);
    job->survey.def = *def;
    job->survey.seen = occlusion->seen;
    /* Only the first survey holds tiles back. On a busy server the others give way to tiles. */
    occlusion->want = (karstd_want){client, occlusion->is_lost ? KARSTD_NORMAL : KARSTD_LONG};
    def->target_count = 0;
    karstd_pool_submit(view->host.pool, &job->job, &occlusion->want);
}

void karstd_occlusion_take_news(karstd_view *view)
{
    karstd_occlusion *occlusion = view->occlusion;
    if (!occlusion)
        return;
    view->needs_selection |= occlusion->has_news;
    view->is_unsurveyed = occlusion->is_lost;
    occlusion->has_news = false;
}

void karstd_occlusion_stop(karstd_view *view)
{
    karstd_occlusion *occlusion = view->occlusion;
    if (!occlusion)
        return;
    karstd_pool_withdraw(view->host.pool, &occlusion->want);
    karstd_quota_charge(view->host.quota, &occlusion->charged, 0);
    free(occlusion);
    view->occlusion = NULL;
    view->rules.seen = NULL;
    view->is_unsurveyed = false;
}

void karstd_occlusion_note_move(karstd_view *view)
{
    karst_lod_rules *rules = &view->rules;
    karstd_occlusion *occlusion = view->occlusion;
    /* A camera that keeps jumping still has each survey finished, or it would never get cover. */
    if (!rules->camera.occlusion ||
        (occlusion && !occlusion->is_lost && distance_between(rules->eye, occlusion->eye) > JUMP))
        karstd_occlusion_stop(view);
    if (!rules->camera.occlusion)
        return;
    if (!view->occlusion) {
        occlusion = view->occlusion = calloc(1, sizeof *occlusion);
        if (!occlusion) {
            view->tree.lacks_memory = true;
            return;
        }
        occlusion->view = view;
        occlusion->is_lost = view->is_unsurveyed = true;
        karst_seen_center(&occlusion->seen, rules->eye);
        rules->seen = &occlusion->seen;
        karstd_quota_charge(view->host.quota, &occlusion->charged,
                            sizeof *occlusion + sizeof(survey_job));
    }
    memcpy(occlusion->eye, rules->eye, sizeof occlusion->eye);
}

void karstd_occlusion_note_change(karstd_view *view, const karst_region *region)
{
    karstd_occlusion *occlusion = view->occlusion;
    if (!occlusion)
        return;
    karst_bounds box = karst_bounds_of_region(region);
    /* A survey that is under way may yet bring the change into sight. */
    if ((occlusion->want.job ? karst_lod_rules_may_show : karst_lod_rules_may_see)(&view->rules,
                                                                                   &box))
        add_target(occlusion, &box);
}
