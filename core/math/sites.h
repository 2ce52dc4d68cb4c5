/* A site grid hashes each cell of the XY plane into at most one site. All is decided locally, so
 * neighbouring tiles cannot disagree. The origin is the middle of cell (0, 0). */
#ifndef KARST_MATH_SITES_H
#define KARST_MATH_SITES_H

#include "core/math/hash.h"
#include "core/math/space.h"

typedef struct karst_site_grid {
    uint64_t salt;
    int32_t spacing; /* Whole voxels, 8 to 4096. */
    int32_t density; /* Q16: the share of cells with a site. At least a quarter, if linked. */
    /* Then one cell of every 2 x 2 block holds a trunk site, which links to the trunk of the next
     * block toward the origin, and the block's other sites link to it. The root is at the origin.
     */
    bool linked;
    int32_t loops; /* Q16: the chance of each other link between neighbouring trunks. */
} karst_site_grid;

typedef struct karst_site {
    uint64_t id;       /* Also the salt for all that is rolled about it; rolls 0 to 7 are taken. */
    karst_point place; /* Within 15 to 85% of its cell, at z = 0. */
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
    void (*site)(void *context, const karst_site *site);      /* May be NULL. */
    void (*link)(void *context, const karst_site_link *link); /* May be NULL. */
} karst_site_visitor;

/* False if the cell has none. */
bool karst_site_at(const karst_site_grid *grid, int32_t x, int32_t y, karst_site *site);

/* Visits the sites within `reach` of the region in XY, and then the links whose ends' box is. The
 * order is the same for any region. The cost grows with the number of cells, so leave out features
 * that a LOD does not show before calling this. */
void karst_visit_sites(const karst_site_grid *grid, const karst_region *region, int32_t reach,
                       const karst_site_visitor *visitor);

#endif
