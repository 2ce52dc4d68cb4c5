#include "server/worlds/worlds.h"

#include <inttypes.h>
#include <string.h>

#include "proto/layout/layout.h"
#include "server/base/process.h"
#include "server/storage/world_store.h"

struct karstd_change {
    karstd_link link;
    bool begun, deletion;
    karstd_world_def def; /* Points into `copies`. */
    karstd_world *created;
    karst_problem problem;
    karstd_change_done *done; /* Loop thread only. NULL once abandoned. */
    void *owner;
    char copies[];
};

struct karstd_worlds {
    const karstd_config *config;
    karstd_metrics *metrics;
    karst_buffer sorted;       /* Of karstd_world pointers. The loop's. */
    karstd_world_store *store; /* The thread's. */
    uv_thread_t thread;
    uv_cond_t wake_thread;
    uv_async_t wake_loop;

    uv_mutex_t lock; /* Guards this group, and each change's `link` and `begun`. */
    karstd_link waiting, finished;
    bool closing;
};

/* ---- On the store's thread ---- */

static void store_change(const karstd_worlds *worlds, karstd_change *change)
{
    uint64_t start = uv_hrtime();
    const karstd_world_def *def = &change->def;
    uint32_t layout_kb = worlds->config->layout_kb;
    karst_problem *problem = &change->problem;
    if (change->deletion)
        problem->status = karstd_world_store_delete(worlds->store, def->name, problem);
    else if (def->layout_size > (size_t)layout_kb << 10)
        karst_fail(problem, KARST_ERR_TOO_LARGE,
                   "a layout of %zu bytes is over the limit of %u KiB (layout_kb)",
                   def->layout_size, layout_kb);
    else
        problem->status = karstd_world_store_create(worlds->store, def, worlds->config->max_worlds,
                                                    &change->created, problem);
    if (problem->status == KARST_ERR_STORAGE)
        karstd_log("cannot change the world '%.64s': %s", def->name, problem->message);
    karstd_time_stage(worlds->metrics, KARSTD_STAGE_WORLD_CHANGE, start);
}

static void store_until_closed(void *context)
{
    karstd_worlds *worlds = context;
    uv_mutex_lock(&worlds->lock);
    while (!worlds->closing) {
        karstd_link *link = karstd_list_pop(&worlds->waiting);
        if (!link) {
            uv_cond_wait(&worlds->wake_thread, &worlds->lock);
            continue;
        }
        karstd_change *change = KARSTD_OWNER(link, karstd_change, link);
        change->begun = true;
        uv_mutex_unlock(&worlds->lock);
        store_change(worlds, change);
        uv_mutex_lock(&worlds->lock);
        karstd_list_append(&worlds->finished, link);
        uv_async_send(&worlds->wake_loop);
    }
    uv_mutex_unlock(&worlds->lock);
}

/* ---- On the loop ---- */

karstd_world *const *karstd_worlds_list(const karstd_worlds *worlds, size_t *count)
{
    *count = worlds->sorted.size / sizeof(karstd_world *);
    return (const void *)worlds->sorted.bytes;
}

/* The world, or NULL. `*place` is where it is or would be in the list. */
static karstd_world *search(const karstd_worlds *worlds, const char *name, size_t *place)
{
    size_t end = 0;
    karstd_world *const *all = karstd_worlds_list(worlds, &end);
    for (*place = 0; *place < end;) {
        size_t middle = *place + (end - *place) / 2;
        int order = strcmp(name, all[middle]->name);
        if (order == 0) {
            *place = middle;
            return all[middle];
        }
        if (order < 0)
            end = middle;
        else
            *place = middle + 1;
    }
    return NULL;
}

karstd_world *karstd_worlds_find(const karstd_worlds *worlds, const char *name,
                                 uint64_t min_revision, karst_problem *problem)
{
    size_t place = 0;
    karstd_world *world = search(worlds, name, &place);
    if (world && world->revision >= min_revision)
        return world;
    if (world)
        karst_fail(problem, KARST_ERR_UNAVAILABLE,
                   "the world '%s' is at revision %" PRIu64 ", before min_revision %" PRIu64, name,
                   world->revision, min_revision);
    else
        karstd_no_world(name, problem);
    return NULL;
}

static void enlist(karstd_worlds *worlds, size_t place, karstd_world *world)
{
    size_t count = worlds->sorted.size / sizeof(karstd_world *);
    karstd_append(&worlds->sorted, &world, sizeof(karstd_world *));
    karstd_world **all = (void *)worlds->sorted.bytes;
    memmove(all + place + 1, all + place, (count - place) * sizeof(karstd_world *));
    all[place] = world;
    karstd_count(worlds->metrics, KARSTD_WORLDS, 1);
}

static void delist(karstd_worlds *worlds, size_t place)
{
    karstd_world **all = (void *)worlds->sorted.bytes;
    karstd_world *world = all[place];
    worlds->sorted.size -= sizeof(karstd_world *);
    memmove(all + place, all + place + 1, worlds->sorted.size - place * sizeof(karstd_world *));
    karstd_count(worlds->metrics, KARSTD_WORLDS, -1);
    karstd_world_announce_deletion(world);
    karstd_world_release(world);
}

/* Changes arrive in the order in which they were stored, so the list follows the file. */
static void publish(karstd_worlds *worlds, const karstd_change *change)
{
    karstd_outcome outcome = {.problem = change->problem, .created = change->created != NULL};
    size_t place = 0;
    const karstd_world *listed = search(worlds, change->def.name, &place);
    if (change->created)
        enlist(worlds, place, change->created);
    if (change->problem.status == KARST_OK && !change->deletion)
        outcome.world = change->created ? change->created : listed;
    else if (change->problem.status == KARST_OK && listed)
        delist(worlds, place);
    if (change->done)
        change->done(change->owner, &outcome);
}

static void publish_all(uv_async_t *handle)
{
    karstd_worlds *worlds = handle->data;
    karstd_link finished;
    uv_mutex_lock(&worlds->lock);
    karstd_list_move(&worlds->finished, &finished);
    uv_mutex_unlock(&worlds->lock);
    for (karstd_link *link; (link = karstd_list_pop(&finished));) {
        karstd_change *change = KARSTD_OWNER(link, karstd_change, link);
        publish(worlds, change);
        free(change);
    }
}

static size_t size_of_text(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

/* Copies to `*space`, and moves that on. NULL stays NULL. */
static const char *keep(char **space, const void *bytes, size_t size)
{
    if (!bytes)
        return NULL;
    *space += size;
    return memcpy(*space - size, bytes, size);
}

static karstd_change *submit(karstd_worlds *worlds, const karstd_world_def *def, bool deletion,
                             karstd_change_done *done, void *owner)
{
    karstd_change *change =
        karstd_alloc(sizeof *change + size_of_text(def->name) + size_of_text(def->preset) +
                     size_of_text(def->layout_name) + def->layout_size);
    char *space = change->copies;
    change->def = *def;
    change->def.name = keep(&space, def->name, size_of_text(def->name));
    change->def.preset = keep(&space, def->preset, size_of_text(def->preset));
    change->def.layout_name = keep(&space, def->layout_name, size_of_text(def->layout_name));
    change->def.layout = keep(&space, def->layout ? def->layout : "", def->layout_size);
    change->deletion = deletion;
    change->done = done;
    change->owner = owner;
    uv_mutex_lock(&worlds->lock);
    karstd_list_append(&worlds->waiting, &change->link);
    uv_mutex_unlock(&worlds->lock);
    uv_cond_signal(&worlds->wake_thread);
    return change;
}

karstd_change *karstd_worlds_create(karstd_worlds *worlds, const karstd_world_def *def,
                                    karstd_change_done *done, void *owner)
{
    return submit(worlds, def, false, done, owner);
}

karstd_change *karstd_worlds_delete(karstd_worlds *worlds, const char *name,
                                    karstd_change_done *done, void *owner)
{
    return submit(worlds, &(karstd_world_def){.name = name}, true, done, owner);
}

void karstd_worlds_abandon(karstd_worlds *worlds, karstd_change *change)
{
    change->done = NULL;
    uv_mutex_lock(&worlds->lock);
    if (!change->begun) {
        karstd_link_remove(&change->link);
        free(change);
    }
    uv_mutex_unlock(&worlds->lock);
}

karstd_worlds *karstd_worlds_open(uv_loop_t *loop, const karstd_config *config,
                                  karstd_metrics *metrics, karst_problem *problem)
{
    karstd_world_def demo = {.name = KARSTD_DEMO_WORLD, .seed = 1, .preset = KARST_DEFAULT_PRESET};
    karstd_world_store *store = karstd_world_store_open(config->data, &demo, problem);
    if (!store)
        return NULL;
    karstd_worlds *worlds = karstd_alloc(sizeof *worlds);
    worlds->config = config;
    worlds->metrics = metrics;
    worlds->store = store;
    worlds->sorted = karstd_world_store_take_worlds(store);
    karstd_gauge(metrics, KARSTD_WORLDS, worlds->sorted.size / sizeof(karstd_world *));
    karstd_link_init(&worlds->waiting);
    karstd_link_init(&worlds->finished);
    karstd_must_succeed(uv_mutex_init(&worlds->lock));
    karstd_must_succeed(uv_cond_init(&worlds->wake_thread));
    karstd_must_succeed(uv_async_init(loop, &worlds->wake_loop, publish_all));
    worlds->wake_loop.data = worlds;
    karstd_must_succeed(uv_thread_create(&worlds->thread, store_until_closed, worlds));
    return worlds;
}

void karstd_worlds_close(karstd_worlds *worlds)
{
    uv_mutex_lock(&worlds->lock);
    worlds->closing = true;
    uv_mutex_unlock(&worlds->lock);
    uv_cond_signal(&worlds->wake_thread);
    uv_thread_join(&worlds->thread);
    publish_all(&worlds->wake_loop);
    karstd_world_release_all(&worlds->sorted);
    karstd_world_store_close(worlds->store);
    uv_cond_destroy(&worlds->wake_thread);
    uv_mutex_destroy(&worlds->lock);
    uv_close((uv_handle_t *)&worlds->wake_loop, karstd_free_handle_data);
}
