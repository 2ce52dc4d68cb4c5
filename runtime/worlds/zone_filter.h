/* A zone filter says which zones a follower holds, so that it is not sent every edit of its world.
 * ZoneFilter in karst.proto gives the rules. */
#ifndef KARST_RUNTIME_WORLDS_ZONE_FILTER_H
#define KARST_RUNTIME_WORLDS_ZONE_FILTER_H

#include <stdbool.h>

#include "base/problem.h"
#include "core/karst_edit.h"
#include "proto/karst.pb-c.h"

enum {
    KARSTD_BOXES_MAX = 64 /* Each of a filter's two lists has at most this many. */
};

/* These are the zones of one LOD from `low` to `high`, both ends included. */
typedef struct karstd_zone_box {
    int32_t lod, low[3], high[3];
} karstd_zone_box;

typedef struct karstd_zone_boxes {
    size_t count;
    karstd_zone_box each[KARSTD_BOXES_MAX];
} karstd_zone_boxes;

/* A zeroed filter has no zones. */
typedef struct karstd_zone_filter {
    karstd_zone_boxes near_boxes, far_boxes;
} karstd_zone_filter;

bool karstd_zone_boxes_hold(const karstd_zone_boxes *boxes, karst_zone_key zone);

/* Makes the list hold a box. It joins boxes that lie close together, and any past eight of one LOD,
 * so the list may hold more zones than were added. A list takes boxes of up to eight LODs. */
void karstd_zone_boxes_add(karstd_zone_boxes *boxes, karstd_zone_box box);

karst_status karstd_zone_filter_read(const Karst__V1__ZoneFilter *message,
                                     karstd_zone_filter *filter, karst_problem *problem);

/* The message points into the filter. */
Karst__V1__ZoneFilter karstd_zone_filter_to_message(const karstd_zone_filter *filter);

#endif
