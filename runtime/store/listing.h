/* A *listing* is the short way to store a brick: base samples, often none, and the strokes that
 * were baked since. It is a tenth of the size of the samples that it makes, or less, and is read by
 * baking those strokes again. docs/formats.md gives its bytes.
 *
 * A brick in the cache carries its listing, if it has one, and the next stroke extends that. A
 * stroke that cannot be listed, or a listing that is full, leaves a brick without one, which is
 * then stored as samples. */
#ifndef KARST_RUNTIME_STORE_LISTING_H
#define KARST_RUNTIME_STORE_LISTING_H

#include <stdbool.h>

#include "core/karst_store.h"

enum {
    /* A listing is full at either of these. The second bounds the time that reading it takes. */
    KARSTD_LISTING_BYTES = 768,
    KARSTD_LISTING_WORK = 4096,
    KARSTD_LISTING_ROOM = KARSTD_LISTING_BYTES + KARST_STROKE_BYTES_MAX
};

/* A size of 0 stands for no listing. */
typedef struct karstd_listing {
    const uint8_t *bytes;
    uint32_t size;
    uint32_t work; /* It adds up what karst_brick_list_stroke gave. */
} karstd_listing;

/* These are the two parts of a stored brick. Either may be empty. */
typedef struct karstd_brick_row {
    const uint8_t *base, *strokes; /* The base is a zstd frame. */
    size_t base_size, strokes_size;
} karstd_brick_row;

/* Takes a listing, or a bare frame of samples. Returns false for bad bytes. */
bool karstd_brick_row_split(const uint8_t *bytes, size_t size, karstd_brick_row *row);

/* Returns the listing of a row whose strokes take that much work, written to `room`. Samples that
 * are too large to keep beside their brick give none. */
karstd_listing karstd_listing_of_row(const karstd_brick_row *row, uint32_t work,
                                     uint8_t room[KARSTD_LISTING_ROOM]);

/* Returns the listing of unedited ground. */
karstd_listing karstd_listing_empty(void);

static inline bool karstd_listing_has_room(karstd_listing listing)
{
    return listing.size > 0 && listing.size < KARSTD_LISTING_BYTES &&
           listing.work < KARSTD_LISTING_WORK;
}

/* Returns a listing that has room, followed by one more stroke, and written to `room`. */
karstd_listing karstd_listing_extend(karstd_listing listing, karst_brick_key key,
                                     const karst_stroke2 *stroke,
                                     uint8_t room[KARSTD_LISTING_ROOM]);

#endif
