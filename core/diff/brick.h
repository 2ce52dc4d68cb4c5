/* An edit brick holds all that edits have done to 16 x 16 x 16 lattice points of one LOD: a sample
 * becomes clamp(density + add, low, high). A finished brick never changes. */
#ifndef KARST_DIFF_BRICK_H
#define KARST_DIFF_BRICK_H

#include "core/diff/wire.h"
#include "core/math/grid.h"

enum {
    KARST_EDIT_SIDE = 16,
    KARST_EDIT_ROWS = KARST_EDIT_SIDE * KARST_EDIT_SIDE,
    KARST_EDIT_SAMPLES = KARST_EDIT_ROWS * KARST_EDIT_SIDE
};

/* Brick b starts at lattice point 16b - 8. With that offset a tile and its apron meet three along
 * each axis, not four. */
KARST_INLINE int32_t karst_brick_of(int32_t point)
{
    return (point + KARST_EDIT_SIDE / 2) >> 4;
}

KARST_INLINE int32_t karst_brick_start(int32_t brick)
{
    return brick * KARST_EDIT_SIDE - KARST_EDIT_SIDE / 2;
}

/* It gives the index of a lattice point in its brick. */
KARST_INLINE int32_t karst_edit_index(int32_t x, int32_t y, int32_t z)
{
    return ((x + 8) & 15) | ((y + 8) & 15) << 4 | ((z + 8) & 15) << 8;
}

/* This is a brick's number in its zone. */
KARST_INLINE int32_t karst_slot_of(karst_brick_key key)
{
    return ((key.x + 2) & 3) | ((key.y + 2) & 3) << 2 | ((key.z + 2) & 3) << 4;
}

enum {
    KARST_ADD,
    KARST_LOW,
    KARST_HIGH,
    KARST_PAINTED, /* This is the material, or 0 for the generated one. */
    KARST_PLANES
};

/* It gives what a plane holds where nothing was edited. */
KARST_INLINE int16_t karst_plane_default(int plane)
{
    return (int16_t)(((plane == KARST_HIGH) - (plane == KARST_LOW)) * KARST_BRICK_LIMIT);
}

struct karst_edit_brick {
    uint64_t sum; /* This is a checksum of its key and content, never 0. Digests add these up. */
    /* It has a bit for each plane that differs from its default. Only those are in `samples`. */
    uint32_t planes;
    int16_t least[KARST_PLANES], most[KARST_PLANES];
    uint32_t padding;
    int16_t samples[];
};

KARST_INLINE size_t karst_planes_size(uint32_t planes)
{
    return sizeof(karst_edit_brick) +
           (size_t)karst_count_bits(planes) * KARST_EDIT_SAMPLES * sizeof(int16_t);
}

/* It gives NULL for a plane that is at its default, as all of a NULL brick's are. */
KARST_INLINE const int16_t *karst_brick_plane(const karst_edit_brick *brick, int plane)
{
    if (!brick || !(brick->planes >> plane & 1))
        return NULL;
    return brick->samples +
           (ptrdiff_t)karst_count_bits(brick->planes & ((1U << plane) - 1)) * KARST_EDIT_SAMPLES;
}

KARST_INLINE int16_t *karst_draft_plane(karst_edit_brick *draft, int plane)
{
    const int16_t *own = karst_brick_plane(draft, plane);
    return own ? draft->samples + (own - draft->samples) : NULL;
}

/* It takes room for a brick with every plane from the scratch. */
KARST_INLINE karst_edit_brick *karst_brick_take(karst_scratch *scratch)
{
    return karst_take_bytes(scratch, karst_planes_size((1U << KARST_PLANES) - 1));
}

/* It starts a draft as a copy of `from`, which may be NULL or the draft itself, with at least
 * these planes. */
void karst_brick_open(karst_isa isa, karst_edit_brick *draft, const karst_edit_brick *from,
                      uint32_t planes);

/* It drops a draft's default planes and works out the rest of its head. It gives NULL if none is
 * left. */
const karst_edit_brick *karst_brick_finish(karst_isa isa, karst_edit_brick *draft,
                                           karst_brick_key key);

/* ---- plain_samples.c ---- */

/* A sample is plain if its low and high are equal, so that the edits alone give its density. */
enum {
    KARST_NOT_PLAIN = INT16_MAX
};

/* It gives each sample's density, or KARST_NOT_PLAIN. It returns whether that tells all of low and
 * high, which it does if they have their defaults wherever they differ. */
bool karst_brick_find_plain(karst_isa isa, const karst_edit_brick *brick,
                            int16_t plain[KARST_EDIT_SAMPLES]);

void karst_plain_write(karst_isa isa, karst_writer *out, const int16_t plain[KARST_EDIT_SAMPLES]);

/* It fills in both planes. */
void karst_plain_read(karst_isa isa, karst_reader *in, int16_t *low, int16_t *high);

/* ---- brick_bytes.c ---- */

/* It writes every plane in full, which is the one form that snapshots have. */
void karst_brick_write_planes(karst_writer *out, karst_scratch *scratch,
                              const karst_edit_brick *brick);

/* It reads into a draft, and finishes it. Bad bytes give NULL, and a fault in the reader. */
const karst_edit_brick *karst_brick_parse(karst_isa isa, karst_reader *in, karst_brick_key key,
                                          karst_edit_brick *draft);

#endif
