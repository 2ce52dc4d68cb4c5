/* A body is a stroke's shape as rules 2 measure it: turned in any way, and with a true distance.
 *
 * Every lattice point is either inside or outside. A point on a face belongs to the body that lies
 * toward +x, +y and +z of it, so bodies that share a face neither overlap nor leave a gap. */
#ifndef KARST_BRUSHES_BODY_H
#define KARST_BRUSHES_BODY_H

#include "core/karst_edit.h"
#include "core/math/grid.h"
#include "core/math/space.h"

enum {
    KARST_FINE_BITS = 10, /* A body's own frame counts in 1/256 cell, with this many more bits. */
    /* Distances outside a body are true up to here, and at least this large beyond. */
    KARST_BODY_RANGE = 40 * KARST_UNIT,
    /* A ball of this radius, half of a cell's diagonal, holds a lattice point wherever it lies. */
    KARST_BALL_MIN = 224
};

/* These lengths describe every shape. Each shape leaves those at 0 that it does not use. */
typedef struct karst_body_sizes {
    int32_t half[3];  /* They reach from the middle along the body's own axes. */
    int32_t ball;     /* The body is that much thicker in every direction. */
    int32_t discs[2]; /* These are the radii of its bottom and top, around its own z. */
} karst_body_sizes;

typedef struct karst_body karst_body;

/* It gives distances in 1/256 cell, negative inside and only there, for places in the body's own
 * frame. */
typedef void karst_body_function(const karst_body *body, int32_t count, const int32_t *x,
                                 const int32_t *y, const int32_t *z, int32_t *distances);

struct karst_body {
    karst_body_function *const *distance; /* There is one for each instruction set. */
    karst_point middle;
    int32_t axes[3][3];      /* These are its own x, y and z as directions in the world, in Q30. */
    karst_body_sizes stated; /* They are in 1/512 voxel, which keeps half of an odd side exact. */
    /* These are set by karst_body_move_to_lod. */
    int32_t lod;
    karst_body_sizes sizes; /* They are in the unit of the body's own frame. */
    int32_t coarsen;        /* Roots are taken in a unit of 2^coarsen / 256 cell, to fit 32 bits. */
};

/* It gives the axes of a stroke's yaw, pitch and roll. Right angles are exact. */
void karst_axes_of_turns(const karst_stroke2 *stroke, int32_t axes[3][3]);

/* It gives axes whose x runs along `direction`, and whose y is level. */
void karst_axes_along(karst_point direction, int32_t axes[3][3]);

/* It scales a vector to a length of 1 in Q30, unless it is 0. */
karst_point karst_unit_vector(karst_point vector);

/* The stroke must be valid. The body is at LOD 0. */
karst_body karst_body_of(const karst_stroke2 *stroke);

void karst_body_move_to_lod(karst_body *body, int32_t lod);

/* It tells whether the body is a box whose faces lie along the world's axes. The second also asks
 * that they lie on whole voxels. */
bool karst_body_is_upright_box(const karst_body *body);
bool karst_body_is_whole_voxels(const karst_body *body);

/* It gives how far the body reaches from its middle along the world's axes, in 1/256 voxel. */
karst_point karst_body_extent(const karst_body *body);

/* It gives the lattice points within `margin` (in 1/256 cell) of the box around the body. */
karst_box karst_body_box(const karst_body *body, int32_t margin);

/* It writes the distance of each point of a box, x fastest and within KARST_FAR. The box is at most
 * 128 points long, and at most that far from the body's. */
void karst_body_measure(karst_isa isa, const karst_body *body, const karst_box *box,
                        int16_t *distances);

enum {
    KARST_PLACES_MAX = 256
};

/* It gives the distances of places between lattice points. They are in 1/256 cell from the first
 * point of `box`, and within 128 cells of it. */
void karst_body_measure_places(karst_isa isa, const karst_body *body, const karst_box *box,
                               int32_t count, int32_t places[3][KARST_PLACES_MAX],
                               int32_t *distances);

/* It tells whether all of a box, of at most 40 points a side, is more than `margin` from the body.
 */
bool karst_body_misses(const karst_body *body, const karst_box *box, int32_t margin);

/* For shapes' distance functions, it brings a length of the body's frame into the unit of roots. */
KARST_INLINE int32_t karst_root_part(int32_t length, int32_t coarsen)
{
    enum {
        MOST = 23900 /* Three squares of this fit 32 bits. */
    };
    return karst_clamp(length >> (KARST_FINE_BITS + coarsen), 0, MOST);
}

#endif
