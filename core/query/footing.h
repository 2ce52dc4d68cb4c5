/* These functions tell where a walking capsule stands, and whether it can take one stride.
 *
 * They test the triangles of the LOD 0 mesh with a capsule that is a little larger than the walker:
 * so much that if it is clear at two places within a voxel of each other, the walker is clear all
 * the way between them. That spares a search from sweeping. Lengths are in 1/256 voxel. */
#ifndef KARST_QUERY_FOOTING_H
#define KARST_QUERY_FOOTING_H

#include "core/query/probe.h"

enum {
    KARST_STRIDE_MAX = 182, /* This is the diagonal of half a voxel, rounded up. */
    KARST_FACET_BUCKETS = 1024,
    KARST_FACET_BYTES = 3 << 20
};

/* ---- facets.c ---- */

/* A facet is a triangle that is ready for many tests. It counts from its column's low corner. */
typedef struct karst_facet {
    int16_t corners[3][3];
    int16_t low[3], high[3];
    int16_t normal[3]; /* It points into the air, in Q14. */
} karst_facet;

/* These are the facets of one column of cells in one block. */
typedef struct karst_facets {
    const karst_facet *at;
    int32_t count;
} karst_facets;

/* This cache lies in a batch's memory, so that it outlasts a pause. It starts over when full. */
typedef struct karst_facet_cache {
    struct karst_facet_block *buckets[KARST_FACET_BUCKETS], *last;
    size_t used;
    uint64_t pool[KARST_FACET_BYTES / sizeof(uint64_t)];
} karst_facet_cache;

void karst_facets_clear(karst_facet_cache *cache);

/* It gives the column that holds a voxel. The facets last until the next call. */
karst_facets karst_facets_at(karst_facet_cache *cache, const karst_probe *probe,
                             const int32_t voxel[3]);

/* ---- footing.c ---- */

/* A stance is a place on a walk. It counts from the walker's origin. */
typedef struct karst_stance {
    int32_t x, y;
    int32_t floor, ceiling; /* The foot is clear at any height between these. */
    /* On the edge of a step the capsule touches at more than its slope. These are the height of the
     * last ground that was not so steep, and how far it has come since. */
    int32_t ground, unsteady;
} karst_stance;

typedef struct karst_walker {
    const karst_probe *probe; /* It is set anew after a pause. */
    karst_point origin;       /* It lies on a whole voxel. */
    int32_t radius, span; /* These are the larger capsule's radius and the length of its axis. */
    int32_t margin;       /* It is larger by this much on every side. */
    int32_t step;
    int32_t cosine, tangent; /* These are of the steepest slope, in Q15. */
    int32_t rise;            /* No stride goes up or down by more. */
    int32_t drop;            /* The ground straight under the foot is no further than this. */
    /* This counts columns and triangles tested, whatever was cached, so a limit on it gives the
     * same answers however a search is paused. */
    int64_t effort;
    karst_facet_cache cache;
} karst_walker;

/* The query has its defaults filled in. The cache is left as it is. */
void karst_walker_start(karst_walker *walker, const karst_query2 *query);

/* It finds the highest steady stance at a place whose floor is from `lowest` to `highest`. */
bool karst_stand(karst_walker *walker, int32_t x, int32_t y, int32_t lowest, int32_t highest,
                 karst_stance *stance);

/* It tells whether the walker can get to a place within KARST_STRIDE_MAX, by rising to the higher
 * of the two floors, moving level, and sinking. `to` may be `from`, and changes only on success. */
bool karst_stride(karst_walker *walker, const karst_stance *from, int32_t x, int32_t y,
                  karst_stance *to);

KARST_INLINE karst_point karst_stance_point(const karst_stance *stance)
{
    return (karst_point){stance->x, stance->y, stance->floor};
}

#endif
