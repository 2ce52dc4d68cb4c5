/* Biomes are warped Voronoi cells of the XY plane. Each cell's site has a relief and a moisture,
 * and takes the biome that is nearest to those. A biome with a mask takes no cell, and lies over
 * the others where the mask says. */
#ifndef KARST_FIELD_BIOMES_H
#define KARST_FIELD_BIOMES_H

#include "core/field/masks.h"
#include "core/field/recipe.h"
#include "core/math/noise.h"
#include "core/math/sites.h"

extern const karst_schema karst_biome_schema;

enum {
    KARST_BIOMES_MAX = 16
};

enum {
    KARST_BIOME_RELIEF,
    KARST_BIOME_MOISTURE,
    KARST_BIOME_ROCK,
    KARST_BIOME_COVER,
    KARST_BIOME_LIFT,
    KARST_BIOME_MOUNTAINS,
    KARST_BIOME_DETAIL,
    KARST_BIOME_MASK
};

typedef struct karst_biomes {
    const karst_line *lines;
    int32_t count;
    const karst_program *programs;
    /* This has a bit for each biome that takes cells. If all have masks, the first does. */
    uint32_t dealt;
    karst_site_grid sites;
    int64_t border; /* A site counts while its squared distance is within this of the nearest's. */
    karst_noise warp[2], climate[2];
} karst_biomes;

void karst_biomes_prepare(karst_biomes *biomes, const karst_line *lines, int32_t count,
                          const int32_t *strate_settings, uint64_t strate_salt,
                          const karst_program *programs);

KARST_INLINE int32_t karst_biome_value(const karst_biomes *biomes, int32_t biome, int32_t param)
{
    return biomes->lines[biome].node.values[param];
}

/* These are the biomes at some points, in the scratch. */
typedef struct karst_biome_map {
    int32_t count;
    uint8_t *biome; /* This is the biome of each point's nearest site. */
    /* This is each biome's share of each point in Q15, or NULL where it has none. All are NULL if
     * all points have one biome alone. */
    int32_t *shares[KARST_BIOMES_MAX];
} karst_biome_map;

/* These take a strate that has biomes, and points no further apart than a box's at that LOD. Where
 * a biome's cell is under 6 cells of the LOD, all is the first biome. */
karst_biome_map karst_map_biomes(const karst_biomes *biomes, karst_scratch *scratch, int32_t lod,
                                 const karst_points *points);

/* It gives one parameter at each point, blended across borders. */
int32_t *karst_blend_biomes(const karst_biomes *biomes, karst_scratch *scratch,
                            const karst_biome_map *map, int32_t param);

/* It gives a bit for each biome that may have a share in the area. */
uint32_t karst_biomes_in(const karst_biomes *biomes, karst_isa isa, int32_t lod,
                         const karst_area *area);

/* It bounds karst_blend_biomes where only those are present. */
karst_interval karst_biome_range(const karst_biomes *biomes, uint32_t present, int32_t param);

#endif
