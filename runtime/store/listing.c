#include "runtime/store/listing.h"

#include <string.h>

#include "base/bytes.h"

enum {
    LISTING_MARK = 2, /* A zstd frame starts with 0x28. */
    HEAD_MAX = 3
};

bool karstd_brick_row_split(const uint8_t *bytes, size_t size, karstd_brick_row *row)
{
    *row = (karstd_brick_row){bytes, bytes, size, 0};
    if (size == 0 || bytes[0] != LISTING_MARK)
        return size > 0;
    uint64_t base_size = 0;
    size_t head = 1 + karst_load_varint(bytes + 1, size - 1, &base_size);
    if (head == 1 || size > KARSTD_LISTING_ROOM || base_size > size - head)
        return false;
    *row = (karstd_brick_row){bytes + head, bytes + head + base_size, (size_t)base_size,
                              size - head - (size_t)base_size};
    return true;
}

karstd_listing karstd_listing_of_row(const karstd_brick_row *row, uint32_t work,
                                     uint8_t room[KARSTD_LISTING_ROOM])
{
    if (row->base_size > KARSTD_LISTING_BYTES / 2 ||
        HEAD_MAX + row->base_size + row->strokes_size > KARSTD_LISTING_ROOM)
        return (karstd_listing){0};
    room[0] = LISTING_MARK;
    size_t head = 1 + karst_store_varint(room + 1, row->base_size);
    memcpy(room + head, row->base, row->base_size);
    memcpy(room + head + row->base_size, row->strokes, row->strokes_size);
    return (karstd_listing){room, (uint32_t)(head + row->base_size + row->strokes_size), work};
}

karstd_listing karstd_listing_empty(void)
{
    static const uint8_t HEAD[] = {LISTING_MARK, 0};
    return (karstd_listing){HEAD, sizeof HEAD};
}

karstd_listing karstd_listing_extend(karstd_listing listing, karst_brick_key key,
                                     const karst_stroke2 *stroke, uint8_t room[KARSTD_LISTING_ROOM])
{
    karst_writer out = {memcpy(room, listing.bytes, listing.size), KARSTD_LISTING_ROOM,
                        listing.size};
    uint32_t work = karst_brick_list_stroke(&out, key, stroke);
    return (karstd_listing){room, (uint32_t)out.size, listing.work + work};
}
