/* A site grid hashes each cell of the XY plane into at most one site. All is decided locally, so
 * neighbouring tiles cannot disagree. The origin is the middle of cell (0, 0). */
#ifndef KARST_MATH_SITES_H
#define KARST_MATH_SITES_H

#include "core/math/hash.h"
#include "core/math/space.h"

typedef struct karst_site_grid {
    uint64_t salt;
    int32_t spacing; /* It is in whole voxels, from 8 to 4096. */
    /* This is the share of cells with a site, in Q16. In a linked grid it is at least a quarter. */
    int32_t density;
    /* In a linked grid, one cell of every 2 x 2 block holds a trunk site, which links to the trunk
     * of the next block toward the origin, and the block's other sites link to it. The root is at
     * the origin. */
    bool linked;
    int32_t loops; /* This is the chance of each other link between neighbouring trunks, in Q16. */
} karst_site_grid;

typedef struct karst_site {
    uint64_t id; /* It is also the salt for the site's random numbers, of which 0 to 7 are taken. */
    karst_point place; /* It lies within 15 to 85% of its cell, at z = 0. */
    int32_t cell[2];
    bool root;
} karst_site;

typedef struct karst_site_link {
    uint64_t id;
    karst_site from, to;
    bool loop; /* Without the loops, the links are a tree that holds every site. */
} karst_site_link;

typedef struct karst_site_visitor {
    void *context;
    void (*site)(void *context, const karst_site *site);      /* It may be NULL. */
    void (*link)(void *context, const karst_site_link *link); /* It may be NULL. */
} karst_site_visitor;

/* It returns false if the cell has no site. */
bool karst_site_at(const karst_site_grid *grid, int32_t x, int32_t y, karst_site *site);

/* It visits the sites within `reach` of the region in XY, and then the links whose ends' box is.
 * The order is the same for any region. The cost grows with the number of cells, so leave out
 * features that a LOD does not show before calling this. */
void karst_visit_sites(const karst_site_grid *grid, const karst_region *region, int32_t reach,
                       const karst_site_visitor *visitor);

#endif
