#include "core/diff/brick.h"

#include "core/math/hash.h"

enum {
    PLANE_BYTES = KARST_EDIT_SAMPLES * sizeof(int16_t)
};

/* It works from the last plane down, so that a draft can gain planes where it is. */
void karst_brick_open(karst_isa isa, karst_edit_brick *draft, const karst_edit_brick *from,
                      uint32_t planes)
{
    planes |= from ? from->planes : 0;
    int16_t *to = draft->samples + (ptrdiff_t)karst_count_bits(planes) * KARST_EDIT_SAMPLES;
    for (int plane = KARST_PLANES - 1; plane >= 0; plane--) {
        if (!(planes >> plane & 1))
            continue;
        to -= KARST_EDIT_SAMPLES;
        const int16_t *own = karst_brick_plane(from, plane);
        if (!own)
            karst_grid_fill(isa, &(karst_grid){{.size = {1, 1, 1}}, KARST_EDIT_SAMPLES, to},
                            karst_plane_default(plane));
        else if (own != to)
            memcpy(to, own, PLANE_BYTES);
    }
    draft->planes = planes;
}

/* The checksum runs 32 chains side by side, each of two 32-bit words, and then folds them into one.
 * Each step can be undone, so one changed sample always changes its chain. */
enum {
    CHAINS = 32
};

KARST_VECTORIZED(summarise, (const int16_t *restrict samples, karst_interval *range, uint64_t *sum),
                 (samples, range, sum))
{
    int16_t least = INT16_MAX, most = INT16_MIN;
    for (int32_t i = 0; i < KARST_EDIT_SAMPLES; i++) {
        least = (int16_t)(samples[i] < least ? samples[i] : least);
        most = (int16_t)(samples[i] > most ? samples[i] : most);
    }
    *range = (karst_interval){least, most};
    uint32_t first[CHAINS] = {0}, second[CHAINS] = {0};
    for (const int16_t *at = samples; at < samples + KARST_EDIT_SAMPLES; at += 2 * CHAINS) {
        for (int32_t i = 0; i < CHAINS; i++) {
            uint32_t pair = (uint16_t)at[i] | (uint32_t)(uint16_t)at[CHAINS + i] << 16;
            first[i] = karst_mix32(first[i] + pair + 0x3c6ef373U);
            second[i] = karst_mix32(second[i] ^ first[i]);
        }
    }
    uint64_t folded = 0;
    for (uint32_t i = 0; i < CHAINS; i++)
        folded +=
            karst_mix64(((uint64_t)first[i] << 32 | second[i]) + i * UINT64_C(0x510e527fade682d1));
    *sum = folded;
}

const karst_edit_brick *karst_brick_finish(karst_isa isa, karst_edit_brick *draft,
                                           karst_brick_key key)
{
    uint64_t sum = karst_salt_pair(karst_salt_pair(0, key.lod, key.x), key.y, key.z);
    const int16_t *from = draft->samples;
    int16_t *to = draft->samples;
    for (int plane = 0; plane < KARST_PLANES; plane++) {
        karst_interval range = {karst_plane_default(plane), karst_plane_default(plane)};
        uint64_t own = 0;
        if (draft->planes >> plane & 1) {
            summarise[isa](from, &range, &own);
            from += KARST_EDIT_SAMPLES;
        }
        draft->least[plane] = (int16_t)range.low;
        draft->most[plane] = (int16_t)range.high;
        if (range.low == range.high && range.low == karst_plane_default(plane)) {
            draft->planes &= ~(1U << plane);
            continue;
        }
        if (to != from - KARST_EDIT_SAMPLES)
            memcpy(to, from - KARST_EDIT_SAMPLES, PLANE_BYTES);
        to += KARST_EDIT_SAMPLES;
        sum = karst_salt(sum + (uint32_t)plane, own);
    }
    draft->sum = sum ? sum : 1;
    draft->padding = 0;
    return draft->planes ? draft : NULL;
}

karst_zone_key karst_zone_of(karst_brick_key key)
{
    return (karst_zone_key){key.lod, (key.x + 2) >> 2, (key.y + 2) >> 2, (key.z + 2) >> 2};
}

karst_brick_key karst_brick_in(karst_zone_key zone, int32_t slot)
{
    return (karst_brick_key){zone.lod, zone.x * 4 - 2 + (slot & 3),
                             zone.y * 4 - 2 + (slot >> 2 & 3), zone.z * 4 - 2 + (slot >> 4)};
}

karst_zone_key karst_zone_holder(karst_zone_key zone)
{
    zone.lod = zone.lod == KARST_PROP_LAYER ? 0 : zone.lod;
    return zone;
}

int32_t karst_zone_valid(karst_zone_key zone)
{
    zone = karst_zone_holder(zone);
    int32_t limit = karst_tile_limit(zone.lod) / 2 + 1;
    return zone.lod >= 0 && zone.lod <= KARST_LOD_MAX &&
           karst_min(zone.x, karst_min(zone.y, zone.z)) >= -limit &&
           karst_max(zone.x, karst_max(zone.y, zone.z)) <= limit;
}

uint64_t karst_brick_sum(const karst_edit_brick *brick)
{
    return brick ? brick->sum : 0;
}

size_t karst_brick_size(const karst_edit_brick *brick)
{
    return brick ? karst_planes_size(brick->planes) : 0;
}
