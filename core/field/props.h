/* These functions give the props of the generated ground. core/diff/prop_state.h adds what edits
 * have done to them. */
#ifndef KARST_FIELD_PROPS_H
#define KARST_FIELD_PROPS_H

#include "core/field/field.h"

/* This is a stretch of one line of the LOD 0 lattice, along which props of one kind may stand. */
typedef struct karst_prop_line {
    const karst_strate *strate;
    int32_t kind; /* It counts among the strate's kinds, of which there are at most 32. */
    uint64_t id;
    int axis;
    int32_t first[3], length; /* These are the voxels at which its edges start. */
} karst_prop_line;

typedef void karst_prop_line_visitor(void *context, const karst_prop_line *line);

/* It visits the lines that pass through a region, in a fixed order. Each is cut off `margin` voxels
 * beyond the region. */
void karst_visit_prop_lines(const karst_plan *plan, const karst_region *region, int32_t margin,
                            karst_prop_line_visitor *visit, void *context);

/* It gives the box that must be sampled for the props of the edges that start in a region. */
karst_box karst_prop_box(const karst_region *edges);

/* It tells whether the line has a prop on the edge that starts at `voxel`. If so it gives the prop,
 * and whether the edge starts in rock. `sampled` is unedited ground. */
bool karst_prop_generate(const karst_prop_line *line, const karst_sampled *sampled,
                         const int32_t voxel[3], karst_prop *prop, bool *starts_solid);

/* It sets the prop's position and normal to those of the surface on an edge. It returns false, and
 * changes nothing, unless the surface crosses that edge in the way given. */
bool karst_prop_stand(const karst_box *box, const int16_t *density, const int32_t voxel[3],
                      int axis, bool starts_solid, karst_prop *prop);

#endif
