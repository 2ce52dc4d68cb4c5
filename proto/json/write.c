#include "proto/json/write.h"

#include "core/karst_water.h"
#include "proto/karst.pb-c.h"

#include <inttypes.h>
#include <math.h>

json_t *karst_json_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *karst_json_with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static int take_text(const char *piece, size_t size, void *text)
{
    return karst_buffer_append(text, piece, size) ? 0 : -1;
}

/* 15 digits tell 1/256 voxel apart at the world's edge, and do not show that 0.1 is inexact. */
bool karst_json_print(json_t *value, bool canonical, karst_buffer *text)
{
    size_t flags = JSON_REAL_PRECISION(15) | (canonical ? JSON_SORT_KEYS | JSON_COMPACT : 0);
    bool printed = value && json_dump_callback(value, take_text, text, flags) == 0;
    json_decref(value);
    return printed && karst_buffer_append(text, "\n", 1);
}

bool karst_json_print_item(json_t *value, bool canonical, bool is_first, karst_buffer *text)
{
    bool fits = is_first || karst_buffer_append(text, ", ", canonical ? 1 : 2);
    if (!karst_json_print(value, canonical, text))
        return false;
    text->size--; /* The line goes on. */
    return fits;
}

json_t *karst_json_hash(const uint8_t hash[KARST_HASH_SIZE])
{
    char text[KARST_HASH_TEXT_SIZE];
    return json_string(karst_hash_text(hash, text));
}

json_t *karst_json_seed(uint64_t seed)
{
    return json_sprintf("%" PRIu64, seed);
}

json_t *karst_json_id(uint64_t id)
{
    return json_sprintf("%016" PRIx64, id);
}

json_t *karst_json_length(int64_t length)
{
    return length % KARST_UNIT ? json_real((double)length / KARST_UNIT)
                               : json_integer(length / KARST_UNIT);
}

json_t *karst_json_point(karst_point point)
{
    return json_pack("[ooo]", karst_json_length(point.x), karst_json_length(point.y),
                     karst_json_length(point.z));
}

json_t *karst_json_ratio(int64_t part, int64_t whole)
{
    return json_real((double)llround((double)part / (double)whole * 1e4) / 1e4);
}

json_t *karst_json_region(const karst_region *region)
{
    const int32_t *low = region->low, *high = region->high;
    return json_pack("{s[iii] s[III]}", "from", low[0], low[1], low[2], "to",
                     (json_int_t)high[0] + 1, (json_int_t)high[1] + 1, (json_int_t)high[2] + 1);
}

json_t *karst_json_box(const char *name, const karst_region *region)
{
    json_t *box = json_pack("{ss}", "name", name);
    if (json_object_update_new(box, karst_json_region(region)) == 0)
        return box;
    json_decref(box);
    return NULL;
}

json_t *karst_json_with_forked_edits(json_t *world, int32_t edits)
{
    bool are_shared = edits == KARST__V1__FORKED_EDITS__FORKED_EDITS_SHARED;
    return edits ? karst_json_with(world, "edits", json_string(are_shared ? "shared" : "remade"))
                 : world;
}

json_t *karst_json_world(const karst_world_summary *world)
{
    json_t *summary = json_pack(
        "{ss so so so sI so so sb sI}", "name", world->name, "id", karst_json_hash(world->id),
        "seed", karst_json_seed(world->seed), "terrain_id", karst_json_hash(world->terrain_id),
        "revision", (json_int_t)world->revision, "digest", karst_json_id(world->digest), "chain",
        karst_json_hash(world->chain), "temporary", world->temporary, "trimmed_before",
        (json_int_t)world->trimmed_before);
    if (world->withheld)
        json_object_del(summary, "seed");
    return summary;
}

json_t *karst_json_material(uint32_t id, const karst_material *material)
{
    return json_pack("{si ss so sb}", "id", (int)id, "name", material->name, "color",
                     json_sprintf("#%06x", material->color), "indestructible",
                     (int)material->indestructible);
}

json_t *karst_json_strate(const karst_strate_info *strate, bool has_water_by_columns)
{
    return json_pack("{ss ss si si so so so* sb sb}", "name", strate->name, "archetype",
                     strate->archetype, "top", strate->top, "bottom", strate->bottom, "landing",
                     karst_json_length(strate->landing), "water",
                     strate->water == KARST_DRY ? json_null() : karst_json_length(strate->water),
                     "water_by_columns", has_water_by_columns ? json_true() : NULL, "open_sky",
                     strate->open_sky, "sealed", strate->sealed);
}

json_t *karst_json_with_plan(json_t *object, const karst_plan *plan)
{
    json_t *palette = json_array(), *strates = json_array();
    for (uint32_t id = 1; karst_plan_material(plan, id); id++)
        palette =
            karst_json_append(palette, karst_json_material(id, karst_plan_material(plan, id)));
    for (int32_t i = 0; karst_plan_strate(plan, i); i++)
        strates =
            karst_json_append(strates, karst_json_strate(karst_plan_strate(plan, i),
                                                         karst_plan_has_water_by_columns(plan, i)));
    return karst_json_with(karst_json_with(object, "palette", palette), "strates", strates);
}

static json_t *normal_of(int32_t x, int32_t y, int32_t z)
{
    return json_pack("[ooo]", karst_json_ratio(x, INT16_MAX), karst_json_ratio(y, INT16_MAX),
                     karst_json_ratio(z, INT16_MAX));
}

json_t *karst_json_answer(const karst_answer2 *answer, karst_legend legend)
{
    json_t *object = json_pack(
        "{sb so so so ss? so ss? ss? sb so}", "hit", answer->hit, "position",
        karst_json_point(answer->position), "distance", karst_json_length(answer->distance),
        "normal", normal_of(answer->normal[0], answer->normal[1], answer->normal[2]), "material",
        karst_legend_material(legend, answer->material), "density",
        karst_json_length(answer->density), "strate", karst_legend_strate(legend, answer->strate),
        "biome", answer->biome, "underwater", answer->underwater, "water_level",
        answer->water_level == KARST_DRY ? json_null() : karst_json_length(answer->water_level));
    const char *outcome = karst_path_outcome_name(answer->outcome);
    if (!outcome)
        return object;
    json_t *points = json_array();
    for (uint32_t i = 0; i < answer->point_count; i++)
        points = karst_json_append(points, karst_json_point(answer->points[i]));
    return karst_json_with(karst_json_with(object, "outcome", json_string(outcome)), "points",
                           points);
}

json_t *karst_json_prop(const karst_prop *prop, karst_legend legend)
{
    return json_pack("{so ss ss? so so so so}", "id", karst_json_id(prop->id), "kind", prop->kind,
                     "strate", karst_legend_strate(legend, prop->strate), "position",
                     karst_json_point(prop->position), "normal",
                     normal_of(prop->normal[0], prop->normal[1], prop->normal[2]), "yaw",
                     karst_json_ratio(prop->yaw * 360, KARST_TURN), "scale",
                     karst_json_ratio(prop->scale, 1 << 16));
}

const char *karst_legend_material(karst_legend legend, uint32_t id)
{
    return id > 0 && id < (uint32_t)legend.palette->end ? legend.palette->at[id].name : NULL;
}

const char *karst_legend_strate(karst_legend legend, int32_t index)
{
    const karst_strate_info *strate = legend.plan ? karst_plan_strate(legend.plan, index)
                                      : (uint32_t)index < legend.strate_count
                                          ? &legend.strates[index]
                                          : NULL;
    return strate ? strate->name : NULL;
}
