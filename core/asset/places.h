/* A list of places holds copies in the order of a curve that fills space, and a tree of boxes over
 * them. Both are read straight from the asset's bytes. */
#ifndef KARST_ASSET_PLACES_H
#define KARST_ASSET_PLACES_H

#include "core/asset/asset.h"
#include "core/karst_stamp.h"

enum {
    KARST_GROUP_SIZE = 8, /* A group is this many of the level below, or the rest of them. */
    KARST_GROUP_LEVELS = 7
};

/* A group bounds the places of some copies, and their scales. */
typedef struct karst_copy_group {
    int32_t low[3], high[3], scale;
} karst_copy_group;

/* Level 0 has the copies themselves. Level `top` has one entry, or none in an empty list. */
typedef struct karst_copy_list {
    const uint8_t *body;
    int32_t top;
    int32_t counts[KARST_GROUP_LEVELS], starts[KARST_GROUP_LEVELS];
} karst_copy_list;

/* The body must be valid, and is borrowed. */
karst_copy_list karst_copy_list_open(const uint8_t *body);

karst_copy karst_copy_at(const karst_copy_list *list, int32_t index);
karst_copy_group karst_copy_group_at(const karst_copy_list *list, int32_t level, int32_t index);

#endif
