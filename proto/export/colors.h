/* These are the colours that exported vertices are given. */
#ifndef KARST_PROTO_EXPORT_COLORS_H
#define KARST_PROTO_EXPORT_COLORS_H

#include "core/karst_core.h"

enum {
    KARST_PALETTE_SIZE = 256
};

typedef struct karst_colors {
    uint32_t colors[KARST_PALETTE_SIZE]; /* They go by material id, and are sRGB as 0xRRGGBB. */
} karst_colors;

static inline void karst_colors_of_plan(const karst_plan *plan, karst_colors *palette)
{
    for (uint32_t id = 0; id < KARST_PALETTE_SIZE; id++) {
        const karst_material *material = karst_plan_material(plan, id);
        palette->colors[id] = material ? material->color : 0;
    }
}

/* It gives channel 0, 1 or 2 (red, green, blue) of a material, from 0 to 1 and still in sRGB. */
static inline double karst_colors_channel(const karst_colors *palette, uint8_t id, int channel)
{
    return (palette->colors[id] >> (16 - 8 * channel) & 0xff) / 255.0;
}

#endif
