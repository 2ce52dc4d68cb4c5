/* Loading, creating, forking and deleting worlds, on the keeper's thread. */
#include "runtime/worlds/writer.h"

#include <inttypes.h>

#include "base/process.h"
#include "runtime/layout/layout.h"
#include "runtime/store/world_store.h"

karstd_edit_lane *karstd_keeper_lane_named(const karstd_keeper *keeper, const char *name)
{
    for (karstd_link *link = keeper->lanes.next; link != &keeper->lanes; link = link->next) {
        karstd_edit_lane *lane = KARSTD_OWNER(link, karstd_edit_lane, in_keeper);
        if (strcmp(lane->world->name, name) == 0)
            return lane;
    }
    return NULL;
}

karstd_edit_lane *karstd_keeper_lane_numbered(const karstd_keeper *keeper, uint64_t number)
{
    for (karstd_link *link = keeper->lanes.next; link != &keeper->lanes; link = link->next) {
        karstd_edit_lane *lane = KARSTD_OWNER(link, karstd_edit_lane, in_keeper);
        if (lane->world->number == number)
            return lane;
    }
    return NULL;
}

void karstd_keeper_close_lane(karstd_keeper *keeper, karstd_edit_lane *lane)
{
    karstd_lane_free(lane);
    keeper->lane_count--;
}

/* Bakes what the log has beyond the checkpoint. That is little, except in a fork of an early
 * revision, and other worlds' edits go on meanwhile. The loop does not have this world yet. */
static karst_status catch_up(karstd_keeper *keeper, karstd_edit_lane *lane, uint64_t last,
                             karst_problem *problem)
{
    karstd_world *world = lane->world;
    while (lane->head.revision < last) {
        if (karstd_keeper_is_closing(keeper))
            return karst_fail(problem, KARST_ERR_CANCELLED, "the server is shutting down");
        if (karstd_lane_replay(lane, last, problem) != KARST_OK)
            return problem->status;
        karstd_records baked = karstd_lane_keep_group(lane);
        karstd_records_free(&baked);
        karstd_versions_publish(&world->versions, lane->head.revision, lane->head.digest);
        karstd_keeper_run_edits(keeper);
        if (keeper->shop.held_bytes >= keeper->shop.parts->capacity / 4)
            karstd_keeper_checkpoint(keeper, true);
    }
    world->head = lane->head;
    karstd_versions_publish(&world->versions, lane->head.revision, lane->head.digest);
    return KARST_OK;
}

karst_status karstd_keeper_open_lane(karstd_keeper *keeper, karstd_world *world,
                                     karst_problem *problem)
{
    uint64_t last = 0;
    karstd_edit_lane *lane = karstd_lane_open(&keeper->shop, world, &last, problem);
    if (!lane)
        return problem->status;
    karstd_list_append(&keeper->lanes, &lane->in_keeper);
    keeper->lane_count++;
    if (catch_up(keeper, lane, last, problem) == KARST_OK)
        return KARST_OK;
    karstd_keeper_close_lane(keeper, lane);
    return problem->status;
}

/* ---- Changes ---- */

/* The world that a change describes, not yet stored. `*head` is where its history will stand. */
static karstd_world *build(const karstd_keeper *keeper, const karstd_world_def *def,
                           karstd_head *head, karst_problem *problem)
{
    uint32_t layout_kb = keeper->env->settings.layout_kb;
    if (!def->is_recipe && def->layout_size > (size_t)layout_kb << 10) {
        karst_fail(problem, KARST_ERR_TOO_LARGE,
                   "a layout of %zu bytes is over the limit of %u KiB (layout_kb)",
                   def->layout_size, layout_kb);
        return NULL;
    }
    if (!def->source)
        return karstd_world_build(def, problem);
    const karstd_edit_lane *source = karstd_keeper_lane_named(keeper, def->source);
    if (!source)
        karstd_no_world(def->source, problem);
    else if (def->has_revision && def->revision > source->head.revision)
        karst_fail(problem, KARST_ERR_BAD_REQUEST,
                   "the world '%s' is at revision %" PRIu64 ", and has no revision %" PRIu64,
                   def->source, source->head.revision, def->revision);
    else if (def->has_revision)
        karstd_store_read_head_at(keeper->shop.shelf.db, source->world->number, def->revision, head,
                                  problem);
    else
        *head = source->head;
    if (!source || problem->status != KARST_OK)
        return NULL;
    const karst_terrain *terrain = source->world->terrain;
    return karstd_world_build(&(karstd_world_def){.name = def->name,
                                                  .seed = terrain->seed,
                                                  .is_recipe = true,
                                                  .layout = terrain->recipe,
                                                  .layout_size = terrain->recipe_size,
                                                  .temporary = def->temporary},
                              problem);
}

/* Asking for the same world again is no error, so that it is safe to retry. */
static karst_status check_twin(const karstd_edit_lane *twin, const karstd_world *wanted,
                               const karstd_head *fork, karst_problem *problem)
{
    const karst_terrain *terrain = twin->world->terrain;
    const char *other = NULL;
    if (terrain->seed != wanted->terrain->seed)
        other = "seed";
    else if (memcmp(terrain->id, wanted->terrain->id, KARST_HASH_SIZE) != 0)
        other = "layout";
    else if (fork && memcmp(&twin->head, fork, sizeof *fork) != 0)
        other = "history";
    else if (twin->world->temporary != wanted->temporary)
        other = "lifetime";
    if (!other)
        return KARST_OK;
    return karst_fail(
        problem, KARST_ERR_WORLD_EXISTS,
        "the world '%s' exists with another %s; delete it first, or choose another name",
        wanted->name, other);
}

static karst_status store_world(karstd_keeper *keeper, karstd_world *world,
                                const karstd_world_def *def, uint64_t revision,
                                karst_problem *problem)
{
    karstd_db *db = keeper->shop.shelf.db;
    if (keeper->lane_count >= keeper->env->settings.max_worlds)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "the server has its limit of %u worlds (max_worlds); delete one first",
                          keeper->env->settings.max_worlds);
    world->owner = world->temporary ? keeper->node : 0;
    karst_status status = karstd_db_begin_snapshot(db, problem);
    db->is_patient = revision > 0;
    if (status == KARST_OK)
        status = karstd_store_insert_world(db, world, def, problem);
    if (status == KARST_OK && revision > 0)
        status = karstd_store_copy_edits(
            db, world, karstd_keeper_lane_named(keeper, def->source)->world, revision, problem);
    status = karstd_db_conclude(db, status, problem);
    db->is_patient = false;
    if (status != KARST_OK || karstd_keeper_open_lane(keeper, world, problem) == KARST_OK)
        return problem->status;
    karst_problem unused;
    if (!db->is_shared) /* Otherwise it may be in use on another node already. */
        karstd_store_delete_world(db, world->number, &unused);
    return problem->status;
}

static void create_world(karstd_keeper *keeper, karstd_change *change)
{
    karst_problem *problem = &change->outcome.problem;
    karstd_head head = {0};
    karstd_world *world = build(keeper, &change->def, &head, problem);
    if (!world)
        return;
    const karstd_edit_lane *twin = karstd_keeper_lane_named(keeper, world->name);
    if (twin)
        check_twin(twin, world, change->def.source ? &head : NULL, problem);
    if (!twin && store_world(keeper, world, &change->def, head.revision, problem) == KARST_OK)
        change->created = world;
    else
        karstd_world_release(world);
}

static void delete_world(karstd_keeper *keeper, karstd_change *change)
{
    karst_problem *problem = &change->outcome.problem;
    karstd_edit_lane *lane = change->world
                                 ? karstd_keeper_lane_numbered(keeper, change->world->number)
                                 : karstd_keeper_lane_named(keeper, change->def.name);
    if (!lane)
        karstd_no_world(change->def.name, problem);
    else if (karstd_store_delete_world(keeper->shop.shelf.db, lane->world->number, problem) ==
             KARST_OK)
        karstd_keeper_close_lane(keeper, lane);
}

/* A conflict says that another node has just taken the name, which the next survey finds. */
static void change_latest(karstd_keeper *keeper, karstd_change *change)
{
    karst_problem *problem = &change->outcome.problem;
    for (int turn = 0; turn == 0 || (turn < 3 && problem->status == KARST_ERR_CONFLICT); turn++) {
        if (karstd_keeper_is_away(keeper))
            karstd_database_down(problem);
        else if ((problem->status = karstd_keeper_survey(keeper, problem)) == KARST_OK)
            (change->kind == KARSTD_DELETE ? delete_world : create_world)(keeper, change);
    }
}

void karstd_keeper_change_world(karstd_keeper *keeper, karstd_change *change)
{
    uint64_t start = uv_hrtime();
    const karst_problem *problem = &change->outcome.problem;
    change_latest(keeper, change);
    if (problem->status == KARST_ERR_STORAGE || problem->status == KARST_ERR_UNAVAILABLE) {
        karstd_keeper_complain(keeper, problem);
        karstd_edit_lane *lane =
            change->world ? karstd_keeper_lane_numbered(keeper, change->world->number) : NULL;
        if (lane)
            lane->is_unwanted = true;
    }
    karstd_time_stage(keeper->metrics, KARSTD_STAGE_WORLD_CHANGE, start);
    karstd_keeper_finish_one(keeper, change);
}

/* ---- Loading ---- */

/* In the transaction that made the tables, so that a database gets it once and once only. */
static karst_status add_demo(karstd_db *db, karst_problem *problem)
{
    karstd_world_def def = {.name = KARSTD_DEMO_WORLD, .seed = 1, .preset = KARST_DEFAULT_PRESET};
    karstd_world *demo = karstd_world_build(&def, problem);
    karst_status status =
        demo ? karstd_store_insert_world(db, demo, &def, problem) : problem->status;
    karstd_world_release(demo);
    return karstd_db_conclude(db, status, problem);
}

/* A temporary world of this node has lost its connection. Those of other nodes have not. */
static bool is_left_over(const karstd_keeper *keeper, const karstd_world *world)
{
    return world->temporary && (!keeper->shop.shelf.db->is_shared || world->owner == keeper->node);
}

static karst_status open_lanes(karstd_keeper *keeper, const karst_buffer *worlds,
                               karst_problem *problem)
{
    karstd_world *const *all = (const void *)worlds->bytes;
    for (size_t i = 0; i < worlds->size / sizeof(karstd_world *); i++) {
        karst_problem cause;
        karstd_stored_head head;
        /* Another node may delete it meanwhile. */
        if (!is_left_over(keeper, all[i]) &&
            karstd_keeper_open_lane(keeper, all[i], &cause) != KARST_OK &&
            karstd_store_read_head(keeper->shop.shelf.db, all[i]->number, &head, problem) !=
                KARST_ERR_NO_WORLD)
            return karst_fail(problem, cause.status, "the world '%s' cannot be read: %s",
                              all[i]->name, cause.message);
    }
    return KARST_OK;
}

karst_status karstd_keeper_load(karstd_keeper *keeper, bool is_new, karst_buffer *worlds,
                                karst_problem *problem)
{
    karstd_db *db = keeper->shop.shelf.db;
    if ((is_new &&
         (keeper->def.adds_demo ? add_demo(db, problem)
                                : karstd_db_conclude(db, KARST_OK, problem)) != KARST_OK) ||
        karstd_store_load_worlds(db, worlds, problem) != KARST_OK ||
        open_lanes(keeper, worlds, problem) != KARST_OK)
        return problem->status;
    karst_status status = db->driver->accept ? db->driver->accept(db, problem) : KARST_OK;
    karstd_world **all = (void *)worlds->bytes;
    size_t kept = 0;
    for (size_t i = 0; i < worlds->size / sizeof(karstd_world *); i++) {
        if (all[i]->lane) {
            all[kept++] = all[i];
            continue;
        }
        if (status == KARST_OK && is_left_over(keeper, all[i]))
            status = karstd_store_delete_world(db, all[i]->number, problem);
        karstd_world_release(all[i]);
    }
    worlds->size = kept * sizeof(karstd_world *);
    return status;
}
