/* This file checks the worlds in a reply, and copies each into a karst_world_info. */
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client-lib/client.h"
#include "proto/messages.h"

enum {
    COLOR_MASK = 0xffffff
};

static bool well_formed(const Karst__V1__World *world)
{
    for (size_t i = 0; i < world->n_palette; i++) {
        if (world->palette[i]->id == 0 || world->palette[i]->id > UINT8_MAX)
            return false;
    }
    karst_problem problem;
    return karst_check_world_name(world->name, &problem) == KARST_OK &&
           world->id.len == KARST_ID_SIZE && world->terrain_id.len == KARST_ID_SIZE;
}

static uint32_t palette_count(const Karst__V1__World *world)
{
    uint32_t count = 0;
    for (size_t i = 0; i < world->n_palette; i++) {
        if (world->palette[i]->id >= count)
            count = world->palette[i]->id + 1;
    }
    return count;
}

static size_t aligned(size_t size)
{
    return (size + alignof(karst_world_info) - 1) & ~(alignof(karst_world_info) - 1);
}

/* A world is laid out as its info, strates, palette, recipe and name. */
static size_t world_size(const Karst__V1__World *world)
{
    return aligned(sizeof(karst_world_info) + world->n_strates * sizeof(karst_strate_info) +
                   palette_count(world) * sizeof(karst_material) + world->recipe.len +
                   strlen(world->name) + 1);
}

static karst_world_info *copy_world(const Karst__V1__World *world, void *zeroed)
{
    karst_world_info *info = zeroed;
    *info = (karst_world_info){.seed = world->seed,
                               .revision = world->revision,
                               .digest = world->digest,
                               .recipe_size = (uint32_t)world->recipe.len,
                               .palette_count = palette_count(world),
                               .created = world->created != 0,
                               .temporary = world->temporary != 0,
                               .withheld = world->withheld != 0,
                               .trimmed_before = world->trimmed_before,
                               .edits = (karst_forked_edits)world->edits};
    if (world->chain.len == KARST_ID_SIZE)
        memcpy(info->chain, world->chain.data, KARST_ID_SIZE);
    memcpy(info->id, world->id.data, KARST_ID_SIZE);
    memcpy(info->terrain_id, world->terrain_id.data, KARST_ID_SIZE);
    karst_strate_info *strates = (karst_strate_info *)(info + 1);
    for (; info->strate_count < world->n_strates; info->strate_count++) {
        strates[info->strate_count] = karst_strate_of_message(world->strates[info->strate_count]);
        if (world->strates[info->strate_count]->water_by_columns &&
            info->strate_count < 8 * sizeof info->water_by_columns)
            info->water_by_columns[info->strate_count / 8] |= 1U << info->strate_count % 8;
        info->strates = strates;
    }
    karst_material *palette = (karst_material *)(strates + info->strate_count);
    for (size_t i = 0; i < world->n_palette; i++) {
        karst_material *material = &palette[world->palette[i]->id];
        (void)snprintf(material->name, sizeof material->name, "%s", world->palette[i]->name);
        karst_text_tame(material->name);
        material->color = world->palette[i]->color & COLOR_MASK;
        material->indestructible = world->palette[i]->indestructible != 0;
        info->palette = palette;
    }
    uint8_t *recipe = (uint8_t *)(palette + info->palette_count);
    if (info->recipe_size > 0)
        info->recipe = memcpy(recipe, world->recipe.data, info->recipe_size);
    info->name = memcpy(recipe + info->recipe_size, world->name, strlen(world->name) + 1);
    return info;
}

karst_status karst_worlds_keep(karst_call *call, Karst__V1__World *const *worlds, size_t count,
                               karst_problem *problem)
{
    if (count == 0)
        return KARST_OK;
    size_t pointers_size = aligned(count * sizeof(karst_world_info *));
    size_t size = pointers_size;
    for (size_t i = 0; i < count; i++) {
        /* A list with palettes could ask for two hundred times its own size. */
        if (!well_formed(worlds[i]) || (count > 1 && worlds[i]->n_palette > 0))
            return karst_fail(problem, KARST_ERR_BAD_FRAME, "the server sent a malformed world");
        size += world_size(worlds[i]);
    }
    uint8_t *room = karst_call_take(call, size);
    if (!room)
        return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the worlds");
    const karst_world_info **list = (void *)room;
    call->results = (karst_event){.worlds = list, .world_count = (uint32_t)count};
    room += pointers_size;
    for (size_t i = 0; i < count; room += world_size(worlds[i++]))
        list[i] = copy_world(worlds[i], room);
    return KARST_OK;
}
