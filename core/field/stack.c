/* The stack: the strates' order, their heights, and what parts them. */
#include "core/field/plan.h"
#include "core/field/settings.h"
#include "core/math/hash.h"

enum {
    LEAST_OPEN_CELLS = 4, /* A lower closed strate is solid at that LOD. */
    FINGER_CLOSING = 8    /* Voxels. */
};

static bool in_pool(const karst_strate *strate)
{
    return karst_strate_settings(strate)[KARST_STRATE_POOL];
}

/* Sorts the pool by a hash of each name, so that adding a strate keeps the others' order. */
static void deal_pool(karst_plan *plan, int32_t deal)
{
    karst_strate *strates = plan->strates;
    int32_t kept = 0;
    int32_t dealt = 0;
    for (int32_t i = 0; i < plan->strate_count; i++) {
        int32_t first = i;
        for (int32_t k = i + 1; in_pool(&strates[i]) && k < plan->strate_count; k++)
            if (in_pool(&strates[k]) && strates[k].salt < strates[first].salt)
                first = k;
        karst_strate next = strates[first];
        strates[first] = strates[i];
        if (!in_pool(&next) || deal == 0 || dealt++ < deal)
            strates[kept++] = next;
    }
    plan->strate_count = kept;
}

static karst_border border_between(const karst_strate *upper, const karst_strate *lower)
{
    const int32_t *settings = karst_strate_settings(upper);
    karst_border border = {0};
    if (settings[KARST_STRATE_TRANSITION] == KARST_HARD)
        return border;
    int32_t room =
        karst_min(settings[KARST_STRATE_HEIGHT], karst_strate_settings(lower)[KARST_STRATE_HEIGHT]);
    border.depth = karst_min(settings[KARST_STRATE_TRANSITION_DEPTH], room / 2);
    border.closing = border.depth * KARST_UNIT;
    if (settings[KARST_STRATE_TRANSITION] == KARST_INTERLEAVED) {
        border.closing = FINGER_CLOSING * KARST_UNIT;
        karst_noise_def def = {KARST_NOISE_FBM, 2, border.depth * KARST_UNIT,
                               (border.depth - FINGER_CLOSING) * KARST_UNIT * 3 / 2,
                               KARST_PERCENT(30)};
        border.fingers = karst_noise_make(karst_salt_text(upper->salt, "fingers"), def);
    }
    return border;
}

void karst_stack_strates(karst_plan *plan, uint64_t seed, const int32_t *world_values)
{
    for (karst_strate *strate = plan->strates; strate < plan->strates + plan->strate_count;
         strate++)
        strate->salt = karst_salt_text(seed, strate->lines[KARST_LINE_STRATE].at->name);
    deal_pool(plan, world_values[KARST_WORLD_DEAL]);
    int32_t top = world_values[KARST_WORLD_TOP];
    for (int32_t i = 0; i < plan->strate_count; i++) {
        karst_strate *strate = &plan->strates[i];
        const int32_t *settings = karst_strate_settings(strate);
        if (i + 1 < plan->strate_count)
            strate->below = strate[1].above = border_between(strate, &strate[1]);
        strate->index = i;
        strate->world_radius = plan->radius;
        strate->info.top = top;
        strate->info.bottom = top - settings[KARST_STRATE_HEIGHT];
        strate->info.sealed = strate->below.depth == 0;
        strate->high =
            (int64_t)(top + (strate->above.depth ? strate->above.depth : -KARST_SEAL_DEPTH)) *
            KARST_UNIT;
        strate->low = (int64_t)(strate->info.bottom - strate->below.depth) * KARST_UNIT;
        top = strate->info.bottom - settings[KARST_STRATE_GAP];
    }
}

/* A seal is at least a cell thick, so that it always holds a lattice point. It grows downward,
 * which keeps it out of the ground above. */
karst_bands karst_find_bands(const karst_plan *plan, int32_t lod, karst_band *bands)
{
    int32_t seal = karst_max(KARST_SEAL_DEPTH, 1 << lod);
    int32_t found = 0;
    for (int32_t i = 0; i < plan->strate_count; i++) {
        const karst_strate *strate = &plan->strates[i];
        int32_t top =
            i == 0 && (strate->info.open_sky || plan->endless) ? KARST_ENDLESS : strate->info.top;
        int32_t bottom =
            i == plan->strate_count - 1 && plan->endless ? -KARST_ENDLESS : strate->info.bottom;
        if ((int64_t)top - bottom < LEAST_OPEN_CELLS << lod)
            continue;
        int32_t floor = bottom - strate->below.depth;
        bands[found++] =
            (karst_band){strate, floor, top + (strate->above.depth ? strate->above.depth : -seal),
                         karst_min(floor, bottom - seal)};
    }
    return (karst_bands){bands, found};
}
