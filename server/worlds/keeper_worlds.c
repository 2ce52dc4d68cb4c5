/* Loading, creating, forking and deleting worlds, on the keeper's thread. */
#include "server/worlds/keeper.h"

#include <inttypes.h>

#include "proto/layout/layout.h"
#include "server/base/process.h"
#include "server/storage/world_store.h"

static karstd_edit_lane *lane_named(const karstd_keeper *keeper, const char *name)
{
    for (karstd_link *link = keeper->lanes.next; link != &keeper->lanes; link = link->next) {
        karstd_edit_lane *lane = KARSTD_OWNER(link, karstd_edit_lane, in_keeper);
        if (strcmp(lane->world->name, name) == 0)
            return lane;
    }
    return NULL;
}

static void close_lane(karstd_keeper *keeper, karstd_edit_lane *lane)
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
            return karstd_shutting_down(problem);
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

static karst_status open_lane(karstd_keeper *keeper, karstd_world *world, karst_problem *problem)
{
    uint64_t last = 0;
    karstd_edit_lane *lane = karstd_lane_open(&keeper->shop, world, &last, problem);
    if (!lane)
        return problem->status;
    karstd_list_append(&keeper->lanes, &lane->in_keeper);
    keeper->lane_count++;
    if (catch_up(keeper, lane, last, problem) == KARST_OK)
        return KARST_OK;
    close_lane(keeper, lane);
    return problem->status;
}

/* ---- Changes ---- */

/* The world that a change describes, not yet stored. `*head` is where its history will stand. */
static karstd_world *build(const karstd_keeper *keeper, const karstd_world_def *def,
                           karstd_head *head, karst_problem *problem)
{
    uint32_t layout_kb = keeper->config->layout_kb;
    if (!def->is_recipe && def->layout_size > (size_t)layout_kb << 10) {
        karst_fail(problem, KARST_ERR_TOO_LARGE,
                   "a layout of %zu bytes is over the limit of %u KiB (layout_kb)",
                   def->layout_size, layout_kb);
        return NULL;
    }
    if (!def->source)
        return karstd_world_build(def, problem);
    const karstd_edit_lane *source = lane_named(keeper, def->source);
    karstd_records last = {0};
    if (!source)
        karstd_no_world(def->source, problem);
    else if (def->has_revision && def->revision > source->head.revision)
        karst_fail(problem, KARST_ERR_BAD_REQUEST,
                   "the world '%s' is at revision %" PRIu64 ", and has no revision %" PRIu64,
                   def->source, source->head.revision, def->revision);
    else if (def->has_revision && def->revision > 0)
        karstd_store_read_records(keeper->shop.shelf.db, source->world->number, def->revision,
                                  def->revision, &last, problem);
    if (!source || problem->status != KARST_OK)
        return NULL;
    *head = def->has_revision ? *head : source->head;
    *head = karstd_records_count(&last) ? karstd_records_at(&last, 0)->head : *head;
    karstd_records_free(&last);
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
    if (keeper->lane_count >= keeper->config->max_worlds)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "the server has its limit of %u worlds (max_worlds); delete one first",
                          keeper->config->max_worlds);
    karst_status status = karstd_db_begin(db, problem);
    if (status == KARST_OK)
        status = karstd_store_insert_world(db, world, def, problem);
    if (status == KARST_OK && revision > 0)
        status = karstd_store_copy_edits(db, world, lane_named(keeper, def->source)->world,
                                         revision, problem);
    if (karstd_db_conclude(db, status, problem) != KARST_OK ||
        open_lane(keeper, world, problem) == KARST_OK)
        return problem->status;
    karst_problem unused;
    karstd_store_delete_world(db, world, &unused);
    return problem->status;
}

static void create_world(karstd_keeper *keeper, karstd_change *change)
{
    karst_problem *problem = &change->outcome.problem;
    karstd_head head = {0};
    karstd_world *world = build(keeper, &change->def, &head, problem);
    if (!world)
        return;
    const karstd_edit_lane *twin = lane_named(keeper, world->name);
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
    karstd_edit_lane *lane =
        change->world ? change->world->lane : lane_named(keeper, change->def.name);
    if (!lane)
        karstd_no_world(change->def.name, problem);
    else if (karstd_store_delete_world(keeper->shop.shelf.db, lane->world, problem) == KARST_OK)
        close_lane(keeper, lane);
}

void karstd_keeper_change_world(karstd_keeper *keeper, karstd_change *change)
{
    uint64_t start = uv_hrtime();
    (change->kind == KARSTD_DELETE ? delete_world : create_world)(keeper, change);
    if (change->outcome.problem.status == KARST_ERR_STORAGE)
        karstd_keeper_complain(keeper, &change->outcome.problem);
    karstd_time_stage(keeper->metrics, KARSTD_STAGE_WORLD_CHANGE, start);
    karstd_link finished;
    karstd_link_init(&finished);
    karstd_list_append(&finished, &change->link);
    karstd_keeper_finish(keeper, &finished);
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

karst_status karstd_keeper_load(karstd_keeper *keeper, bool is_new, karst_buffer *worlds,
                                karst_problem *problem)
{
    karstd_db *db = keeper->shop.shelf.db;
    if ((is_new && add_demo(db, problem) != KARST_OK) ||
        karstd_store_load_worlds(db, worlds, problem) != KARST_OK)
        return problem->status;
    karstd_world **all = (void *)worlds->bytes;
    size_t count = worlds->size / sizeof(karstd_world *), kept = 0;
    for (size_t i = 0; i < count; i++) {
        karst_problem cause;
        if (!all[i]->temporary && open_lane(keeper, all[i], &cause) != KARST_OK)
            return karst_fail(problem, cause.status, "the world '%s' cannot be read: %s",
                              all[i]->name, cause.message);
    }
    karst_status status = db->driver->accept(db, problem);
    for (size_t i = 0; i < count; i++) {
        if (!all[i]->temporary) {
            all[kept++] = all[i];
            continue;
        }
        status = status == KARST_OK ? karstd_store_delete_world(db, all[i], problem) : status;
        karstd_world_release(all[i]);
    }
    worlds->size = kept * sizeof(karstd_world *);
    return status;
}
