/* A level set is a box of signed distances, whose zeros are a surface. These functions make it from
 * any density, and keep it a distance while the surface moves.
 *
 * The points *at the surface* are those with a neighbour of the other sign. They alone say where
 * the surface is, and all other distances follow from them. */
#ifndef KARST_MATH_LEVEL_SET_H
#define KARST_MATH_LEVEL_SET_H

#include "core/math/grid.h"

enum {
    /* Distances have this many more bits than density, so that small steps are not lost. */
    KARST_LEVEL_BITS = 4,
    KARST_LEVEL_CELL = KARST_UNIT << KARST_LEVEL_BITS,
    KARST_LEVEL_FAR = KARST_BRICK_LIMIT << KARST_LEVEL_BITS
};

typedef struct karst_level_set {
    karst_isa isa;
    karst_box box; /* It may be larger than a grid's, and is at least 3 points along each axis. */
    int32_t steps[3]; /* An index grows by this much along each axis. */
    int32_t count;    /* It is the number of points, rounded up to whole vectors. */
    int16_t *distances;
    int16_t *border; /* It is -1 for the points on the box's faces, which lack a neighbour. */
    /* Any function may overwrite these. The last two are for karst_level_set_list. */
    int16_t *spare[3];
    uint8_t *marks;
    int32_t *listed;
} karst_level_set;

/* It takes room from the scratch. The distances are all 0. */
karst_level_set karst_level_set_take(karst_scratch *scratch, const karst_box *box);

/* It lists the indices whose mark is 1, and returns how many there are. Other marks must be 0. */
int32_t karst_level_set_list(const karst_level_set *set);

/* It lists the points at the surface, but for those of the border. */
int32_t karst_level_set_list_surface(const karst_level_set *set);

/* It takes density as it is for the distances. */
void karst_level_set_load(const karst_level_set *set, const int16_t *density);

/* It divides each point at the surface by the slope of `density` there, which leaves the surface
 * where it is. Generated ground, and the joints between blocks, are far from a slope of 1. */
void karst_level_set_normalise(const karst_level_set *set, const int16_t *density);

/* It works out all other distances from the points at the surface and those of the border. */
void karst_level_set_extend(const karst_level_set *set);

/* It blurs the distances into `spare[0]`, over 3 points either way. The results within that many
 * points of the box's faces mean nothing. */
void karst_level_set_blur(const karst_level_set *set);

enum {
    KARST_FEET_MAX = 256
};

/* This is a batch of points, each with its foot: the nearest place on the surface. */
typedef struct karst_feet {
    int32_t count;
    int32_t places[3][KARST_FEET_MAX];  /* They are in 1/256 cell from the box's first point. */
    int32_t normals[3][KARST_FEET_MAX]; /* They point to the air, with a length of 2^12. */
} karst_feet;

/* It finds the feet of up to KARST_FEET_MAX of the points, none of which may be on the border. */
void karst_level_set_find_feet(const karst_level_set *set, const int32_t *indices, int32_t count,
                               karst_feet *feet);

/* It gives how far the surface moves toward the air at each foot, at most a cell either way and in
 * the unit of the distances. It may change the feet. */
typedef void karst_surface_speed(const void *context, karst_feet *feet, int32_t *amounts);

/* It moves the surface along its normals, by at most `most`. Only the points near it change, so the
 * set must be extended afterwards. */
void karst_level_set_move(const karst_level_set *set, int32_t most, karst_surface_speed *speed,
                          const void *context);

#endif
