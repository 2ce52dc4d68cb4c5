/* This is the JSON that the HTTP routes and the karst command share. Lengths are in voxels.
 *
 * A function that takes a json_t takes over its reference. NULL stands for a lack of memory, and
 * passes through all of them. */
#ifndef KARST_PROTO_JSON_WRITE_H
#define KARST_PROTO_JSON_WRITE_H

#include <jansson.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "core/karst_query.h"
#include "core/karst_recipe.h"

/* A legend holds the names that JSON gives in place of ids. A client may have them without a plan,
 * since the seed and the recipe can be withheld from it. */
typedef struct karst_legend {
    const karst_palette *palette;
    const karst_plan *plan; /* If it is NULL, the strates are listed below. */
    const karst_strate_info *strates;
    uint32_t strate_count;
} karst_legend;

static inline karst_legend karst_legend_of(const karst_plan *plan)
{
    return (karst_legend){karst_plan_palette(plan), plan};
}

/* These give NULL for an id or an index that the world does not have, and for material 0. */
const char *karst_legend_material(karst_legend legend, uint32_t id);
const char *karst_legend_strate(karst_legend legend, int32_t index);

json_t *karst_json_append(json_t *array, json_t *item);
json_t *karst_json_with(json_t *object, const char *key, json_t *value);

/* It appends one line. The canonical form has sorted keys and no spaces. It returns false without
 * memory. */
bool karst_json_print(json_t *value, bool canonical, karst_buffer *text);

/* It appends one item of a list, so that a long list need not be in memory whole. The caller prints
 * the brackets. */
bool karst_json_print_item(json_t *value, bool canonical, bool is_first, karst_buffer *text);

json_t *karst_json_hash(const uint8_t hash[KARST_HASH_SIZE]);

/* Both are strings, since many readers of JSON round numbers past 2^53. */
json_t *karst_json_seed(uint64_t seed);
json_t *karst_json_id(uint64_t id); /* It has 16 hexadecimal digits. */

/* These take 1/256 voxel, and give voxels. */
json_t *karst_json_length(int64_t length);
json_t *karst_json_point(karst_point point);

/* It gives `part` over `whole`, to four places. */
json_t *karst_json_ratio(int64_t part, int64_t whole);

/* It gives {"from": [...], "to": [...]}, where `to` is the first voxel beyond it. */
json_t *karst_json_region(const karst_region *region);

/* It gives the same with a "name", for a protected box. */
json_t *karst_json_box(const char *name, const karst_region *region);

/* This is what every answer about a world holds. */
typedef struct karst_world_summary {
    const char *name;
    const uint8_t *id, *terrain_id, *chain;
    uint64_t seed, revision, digest;
    bool temporary;
    bool withheld; /* If it is set, the seed is left out. */
    uint64_t trimmed_before;
} karst_world_summary;

json_t *karst_json_world(const karst_world_summary *world);

/* It adds how a fork got its edits, which is a ForkedEdits of karst.proto, unless that is 0. */
json_t *karst_json_with_forked_edits(json_t *world, int32_t edits);
json_t *karst_json_material(uint32_t id, const karst_material *material);
json_t *karst_json_strate(const karst_strate_info *strate, bool has_water_by_columns);
json_t *karst_json_answer(const karst_answer2 *answer, karst_legend legend);
json_t *karst_json_prop(const karst_prop *prop, karst_legend legend);

/* It adds "palette" and "strates". */
json_t *karst_json_with_plan(json_t *object, const karst_plan *plan);

#endif
