/* A focus decides which zones a feed should hold. */
#ifndef KARST_CLIENT_FOCUS_H
#define KARST_CLIENT_FOCUS_H

#include "base/buffer.h"
#include "core/karst_edit.h"

typedef struct karst_focus {
    int32_t radius, coarsest_lod;
    karst_buffer centers; /* Each of the three holds karst_zone_key. */
    karst_buffer wanted;  /* The nearest come first. */
    karst_buffer held;    /* These have been asked for, and not yet dropped. */
    bool moved;
} karst_focus;

void karst_focus_free(karst_focus *focus);

/* The places must be in the world. This returns false without memory. */
bool karst_focus_set(karst_focus *focus, const karst_point *places, uint32_t count);

/* After a move, this lists what is wanted, and drops what is more than a zone beyond that. */
bool karst_focus_update(karst_focus *focus, karst_replica *replica);

/* This counts the wanted zones that the replica lacks, and gives up to `capacity` of the first. */
uint32_t karst_focus_missing(const karst_focus *focus, const karst_replica *replica,
                             karst_zone_key *zones, uint32_t capacity);

#endif
