#include "server/worlds/world.h"

#include <string.h>

#include "proto/layout/layout.h"
#include "server/base/process.h"

karstd_world *karstd_world_new(const char *name, const uint8_t id[KARSTD_WORLD_ID_SIZE],
                               karst_terrain *terrain)
{
    karstd_world *world = karstd_alloc(sizeof *world);
    memcpy(world->name, name, strnlen(name, KARST_WORLD_NAME_MAX));
    memcpy(world->id, id, sizeof world->id);
    world->terrain = terrain;
    world->references = 1;
    karstd_link_init(&world->watches);
    return world;
}

karstd_world *karstd_world_build(const karstd_world_def *def, karst_problem *problem)
{
    if (karst_check_world_name(def->name, problem) != KARST_OK)
        return NULL;
    karst_buffer recipe = {0};
    karst_status status = def->preset ? karst_preset_compile(def->preset, &recipe, problem)
                                      : karst_layout_compile(def->layout_name, def->layout,
                                                             def->layout_size, &recipe, problem);
    karst_terrain *terrain = status == KARST_OK
                                 ? karst_terrain_new(def->seed, recipe.bytes, recipe.size, problem)
                                 : NULL;
    karst_buffer_free(&recipe);
    if (!terrain)
        return NULL;
    uint8_t id[KARSTD_WORLD_ID_SIZE];
    randombytes_buf(id, sizeof id);
    return karstd_world_new(def->name, id, terrain);
}

karstd_world *karstd_world_retain(karstd_world *world)
{
    world->references++;
    return world;
}

void karstd_world_release(karstd_world *world)
{
    if (!world || --world->references > 0)
        return;
    free(world->terrain);
    free(world);
}

void karstd_world_release_all(karst_buffer *worlds)
{
    karstd_world **all = (void *)worlds->bytes;
    for (size_t i = 0; i < worlds->size / sizeof(karstd_world *); i++)
        karstd_world_release(all[i]);
    karst_buffer_free(worlds);
}

void karstd_watch_start(karstd_watch *watch, karstd_world *world,
                        void (*deleted)(karstd_watch *watch))
{
    watch->world = karstd_world_retain(world);
    watch->deleted = deleted;
    karstd_list_append(&world->watches, &watch->link);
}

void karstd_watch_stop(karstd_watch *watch)
{
    if (!watch->world)
        return;
    karstd_link_remove(&watch->link);
    karstd_world_release(watch->world);
    watch->world = NULL;
}

void karstd_world_announce_deletion(karstd_world *world)
{
    for (karstd_link *link; (link = karstd_list_pop(&world->watches));) {
        karstd_watch *watch = KARSTD_OWNER(link, karstd_watch, link);
        watch->deleted(watch);
    }
}

karst_status karstd_no_world(const char *name, karst_problem *problem)
{
    if (karst_check_world_name(name, problem) != KARST_OK)
        return problem->status;
    return karst_fail(problem, KARST_ERR_NO_WORLD, "there is no world named '%s'", name);
}
