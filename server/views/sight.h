/* The rules of a view: how fine each part of space is to be. docs/views.md states them. */
#ifndef KARSTD_VIEWS_SIGHT_H
#define KARSTD_VIEWS_SIGHT_H

#include <stdbool.h>

#include "core/karst_world.h"
#include "proto/karst.pb-c.h"
#include "proto/problem.h"

enum {
    KARSTD_ANCHORS_MAX = 256,
    KARSTD_HOLES_MAX = 30
};

/* Voxels. */
typedef struct karstd_box {
    double low[3], high[3];
} karstd_box;

typedef struct karstd_sight {
    bool has_camera, was_clamped;
    Karst__V1__Camera camera; /* Without defaults, and within its limits. */
    double eye[3], forward[3];
    double ahead[3];     /* From the eye to where it will be. */
    double planes[4][3]; /* The frustum's, pointing in. */
    double reach;        /* A cell is too large within this many of its own sizes. */
    double detail;       /* Scales that, to keep within the budget. */

    double open_low, open_high; /* The heights that no seal parts from the eye. */
    /* Where to see through a seal: up to two passage mouths, and then dug holes. Without a camera,
     * the anchors. */
    karstd_box *boxes;
    uint32_t mouth_count, box_count;
} karstd_sight;

/* A bit for each box that may matter to a tile. Its children need look at no other. */
typedef struct karstd_near {
    uint64_t bits[KARSTD_ANCHORS_MAX / 64];
} karstd_near;

#define KARSTD_NEAR_ALL ((karstd_near){{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}})

typedef struct karstd_verdict {
    enum {
        KARSTD_OUT_OF_REACH,
        KARSTD_FINE,
        KARSTD_HELD_BACK,
        KARSTD_HIDDEN,
        KARSTD_TOO_COARSE
    } wish;
    bool underfoot;
    float weight; /* Its contribution to the screen. */
} karstd_verdict;

/* Starts from a zeroed sight, and leaves it as it was on failure. `*moved` tells whether the choice
 * of tiles may change: a camera that has hardly moved is ignored. */
karst_status karstd_sight_aim(karstd_sight *sight, const Karst__V1__Camera *camera,
                              const karst_plan *plan, bool *moved, karst_problem *problem);
karst_status karstd_sight_anchor(karstd_sight *sight, const Karst__V1__Anchors *anchors,
                                 uint32_t tile_limit, karst_problem *problem);
void karstd_sight_free(karstd_sight *sight);

/* The LOD 10 tiles that may be in reach of the camera, or of one anchor. */
void karstd_sight_roots(const karstd_sight *sight, uint32_t anchor, karst_tile_key *low,
                        karst_tile_key *high);

/* What is there already gets some slack: a tile that is `shown` stays in reach for longer, and one
 * that is `split` stays so. */
karstd_verdict karstd_sight_judge(const karstd_sight *sight, karst_tile_key key, bool shown,
                                  bool split, karstd_near *near);

/* An edited tile with a surface. True if it may be a new hole in a seal. */
bool karstd_sight_note_edited(karstd_sight *sight, karst_tile_key key);

bool karstd_sight_is_near(const karstd_sight *sight, const karst_region *region, double radius);

#endif
