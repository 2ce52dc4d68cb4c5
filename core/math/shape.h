/* A shape is a distance function with a hull that bounds them. Lengths are in 1/256 voxel, and no
 * shape reaches more than 8192 voxels from its anchor. */
#ifndef KARST_MATH_SHAPE_H
#define KARST_MATH_SHAPE_H

#include "core/math/space.h"

enum {
    /* In a run's units, a shape and all that it influences lie within KARST_RUN_REACH of the anchor
     * along any line, and positions are clamped to KARST_RUN_LIMIT: three squares fit 32 bits, and
     * each component of the offset to a line through the anchor fits 16. */
    KARST_RUN_REACH = 22000,
    KARST_RUN_LIMIT = 23900
};

/* This is what a capsule's loop needs, in the run's unit. Directions and rates are Q15. */
typedef struct karst_capsule_terms {
    int16_t direction[3], half_length, radius, widening, floor, grade[2], half_rise;
} karst_capsule_terms;

/* A shape's first run leaves here what its others, at the same scale, would work out again. The
 * caller starts with zeros. */
typedef struct karst_run_notes {
    bool are_made;
    karst_capsule_terms capsule;
} karst_run_notes;

/* A run is a list of positions from a shape's anchor, turned into its frame. A length of the shape
 * is brought into their unit by `>> scale`. `count` is a whole number of vectors. */
typedef struct karst_run {
    int32_t count, scale;
    const int16_t *x, *y, *z;
    karst_isa isa;
    karst_run_notes *notes;
} karst_run;

typedef struct karst_shape karst_shape;

/* It gives distances in the run's unit, negative inside, and saturated. */
typedef void karst_distance_function(const karst_shape *shape, const karst_run *run,
                                     int16_t *distances);

typedef struct karst_capsule_def {
    karst_point ends[2];
    int32_t radii[2];
    /* Unless it is 0, a floor lies this far under the axis, level across it, for grades up to 1.
     * Past the upper end it goes on rising, so that it cuts no step into the stretch before. */
    int32_t floor;
} karst_capsule_def;

typedef struct karst_ellipsoid_def {
    karst_point center;
    int32_t radii[3]; /* None may be more than 8 times another. */
    int32_t yaw;
    int32_t floor; /* Unless it is 0, a level floor lies this far under the centre. */
} karst_ellipsoid_def;

/* A prism is a rounded rectangle drawn out along z: a box, a cylinder, a cone, a pyramid, a ramp.
 * The rates are Q15, within 1 either way. Give a `slope`, or `taper` and `lean`, but not both. */
typedef struct karst_prism_def {
    karst_point center;
    int32_t half[3];
    int32_t yaw;
    /* This is the radius of the upright edges, at most the smaller of half[0] and half[1]. */
    int32_t corner;
    int32_t edge;    /* This is the radius of the top and bottom edges. */
    int32_t taper;   /* This is how fast the sides close in, going up. */
    int32_t lean[2]; /* This is how fast the outline moves along its own x and y, going up. */
    int32_t slope;   /* This is how fast top and bottom rise along its own x. */
} karst_prism_def;

/* A hoop is a tube around an ellipse that lies level, or stands upright along its own x. */
typedef struct karst_hoop_def {
    karst_point center;
    /* The first is along its own x and is the longer. The second is across that. */
    int32_t radii[2];
    int32_t tube, yaw;
    bool upright;
} karst_hoop_def;

/* An op makes a shape of its own by filling in all of this. */
struct karst_shape {
    /* There is one for each instruction set: see KARST_VECTORIZED. */
    karst_distance_function *const *distance;
    karst_point anchor;
    int32_t yaw;
    /* The shape lies within `half` of the anchor along the world's axes, and within `radius` of the
     * segment from anchor - axis to anchor + axis. Its distance is nowhere under -radius, and
     * outside it is at least the distance to either of these hulls divided by `stretch` (Q8). */
    int32_t half[3], axis[3], radius, stretch;
    /* A shape may know a closer bound than its hulls give, which then takes the place of -radius.
     * Its distance is at least this within `half` of `center`, but for the run's rounding. */
    int64_t (*least)(const karst_shape *shape, karst_point center, karst_point half);
    union {
        struct {
            int32_t radii[2], floor;
        } capsule;
        karst_ellipsoid_def ellipsoid;
        karst_prism_def prism;
        karst_hoop_def hoop;
        const void *own;
    } as;
};

karst_shape karst_capsule(karst_capsule_def def);
karst_shape karst_sphere(karst_point center, int32_t radius);
karst_shape karst_ellipsoid(karst_ellipsoid_def def);
karst_shape karst_prism(karst_prism_def def);
karst_shape karst_hoop(karst_hoop_def def);

/* The distance is at least this anywhere within `half` of `center`, but for the run's rounding. */
int64_t karst_shape_least(const karst_shape *shape, karst_point center, karst_point half);

/* It gives the length of a vector whose components are within KARST_RUN_LIMIT. */
KARST_INLINE int32_t karst_run_length(int32_t x, int32_t y, int32_t z)
{
    return karst_sqrt(x * x + y * y + z * z);
}

KARST_INLINE int32_t karst_run_clamp(int32_t part)
{
    return karst_clamp(part, -KARST_RUN_LIMIT, KARST_RUN_LIMIT);
}

#endif
