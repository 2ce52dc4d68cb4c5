/* A view's rules say how fine each region of space is to be. docs/views.md states them. */
#ifndef KARST_RUNTIME_VIEWS_LOD_RULES_H
#define KARST_RUNTIME_VIEWS_LOD_RULES_H

#include <stdbool.h>

#include "base/problem.h"
#include "core/karst_world.h"
#include "proto/karst.pb-c.h"
#include "proto/values.h"
#include "runtime/views/seen.h"

enum {
    KARST_HOLES_MAX = 30
};

/* Bounds are in voxels. */
typedef struct karst_bounds {
    double low[3], high[3];
} karst_bounds;

static inline karst_bounds karst_bounds_of_region(const karst_region *region)
{
    return (karst_bounds){{region->low[0], region->low[1], region->low[2]},
                          {region->high[0] + 1.0, region->high[1] + 1.0, region->high[2] + 1.0}};
}

typedef struct karst_lod_rules {
    bool has_camera, was_clamped;
    /* Its defaults are filled in, and its values are within their limits. */
    Karst__V1__Camera camera;
    double eye[3], forward[3];
    double ahead[3];     /* This leads from the eye to where the eye will be. */
    double planes[4][3]; /* These are the normals of the frustum's sides, pointing in. */
    double reach;        /* A cell is too large within this many of its own sizes. */
    double detail;       /* This scales `reach`, to keep within the budget. */

    double open_low, open_high; /* No seal lies between the eye and any height in this range. */
    /* The eye sees through a seal at these boxes: up to two passage mouths, and then dug holes.
     * Without a camera they are the anchors. */
    karst_bounds *boxes;
    uint32_t mouth_count, box_count;

    /* Unless this is NULL, a tile that it lacks is occluded. The rules' owner sets it. */
    const karst_seen *seen;
} karst_lod_rules;

/* This has a bit for each box that may matter to a tile. Its children need look at no other. */
typedef struct karst_near {
    uint64_t bits[KARST_ANCHORS_MAX / 64];
} karst_near;

#define KARST_NEAR_ALL ((karst_near){{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}})

typedef struct karst_verdict {
    enum {
        KARST_OUT_OF_REACH,
        KARST_FINE,
        KARST_HELD_BACK,
        KARST_HIDDEN,
        KARST_OCCLUDED,
        KARST_TOO_COARSE
    } wish;
    bool underfoot;
    float weight; /* This is about how much the tile contributes to the screen. */
} karst_verdict;

/* The rules start zeroed, and stay as they were on failure. `*moved` tells whether the choice of
 * tiles may change: a camera that has hardly moved is ignored. */
karst_status karst_lod_rules_aim(karst_lod_rules *rules, const Karst__V1__Camera *camera,
                                 const karst_plan *plan, bool *moved, karst_problem *problem);
karst_status karst_lod_rules_anchor(karst_lod_rules *rules, const Karst__V1__Anchors *anchors,
                                    uint32_t tile_limit, karst_problem *problem);
void karst_lod_rules_free(karst_lod_rules *rules);

/* Gives the range of LOD 10 tiles that may be in reach of the camera, or of one anchor. */
void karst_lod_rules_roots(const karst_lod_rules *rules, uint32_t anchor, karst_tile_key *low,
                           karst_tile_key *high);

/* What is there already gets some slack: a tile that is `shown` stays in reach for longer, and one
 * that is `split` stays so. */
karst_verdict karst_lod_rules_judge(const karst_lod_rules *rules, karst_tile_key key, bool shown,
                                    bool split, karst_near *nearby);

/* These have a bit for each of a tile's children. */
typedef struct karst_settled {
    uint8_t stay;       /* They are surely to stay as they are: shown, split or empty. */
    uint8_t split_once; /* They stay split, and any child that they show is surely to stay so. */
} karst_settled;

/* Takes a bit for each of a tile's children that is shown, and for each that is split. It settles
 * most of them, and takes about as long as judging one. */
karst_settled karst_lod_rules_settled(const karst_lod_rules *rules, karst_tile_key parent,
                                      uint8_t shown, uint8_t split, const karst_near *nearby);

/* Notes an edited tile that has a surface. Returns true if it may be a new hole in a seal. */
bool karst_lod_rules_note_edited(karst_lod_rules *rules, karst_tile_key key);

/* Tells whether a box is large enough on the screen to matter, and meets a tile that was seen. The
 * rules must have `seen`. */
bool karst_lod_rules_may_see(const karst_lod_rules *rules, const karst_bounds *box);

/* It asks only whether the box is near enough to cover a cell, whatever lies before it. */
bool karst_lod_rules_may_show(const karst_lod_rules *rules, const karst_bounds *box);

bool karst_lod_rules_is_near(const karst_lod_rules *rules, const karst_region *region,
                             double radius);

#endif
