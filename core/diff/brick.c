#include "core/diff/brick.h"

#include "core/math/hash.h"

enum {
    PLANE_BYTES = KARST_EDIT_SAMPLES * sizeof(int16_t)
};

void karst_brick_open(karst_isa isa, karst_edit_brick *draft, const karst_edit_brick *from,
                      uint32_t planes)
{
    draft->planes = planes | (from ? from->planes : 0);
    int16_t *to = draft->samples;
    for (int plane = 0; plane < KARST_PLANES; plane++) {
        if (!(draft->planes >> plane & 1))
            continue;
        if (karst_brick_plane(from, plane))
            memcpy(to, karst_brick_plane(from, plane), PLANE_BYTES);
        else
            karst_grid_fill(isa, &(karst_grid){{.size = {1, 1, 1}}, KARST_EDIT_SAMPLES, to},
                            karst_plane_default(plane));
        to += KARST_EDIT_SAMPLES;
    }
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
