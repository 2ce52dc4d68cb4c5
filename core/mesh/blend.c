/* This file blends materials. A vertex has the material of one lattice point, so a border between
 * two runs in steps. Averaging each vertex with its neighbours rounds those off. */
#include "core/mesh/draft.h"

enum {
    BLEND_PASSES = 2,
    FULL_WEIGHT = 255,
    /* A tally has room for every material of a triangle's three mixes. */
    TALLY_SLOTS = 3 * KARST_BLEND_SLOTS,
    /* Only this many of the latest palettes are tried, which bounds the time for any tile. */
    PALETTES_TRIED = 16
};

/* ---- Adding up mixes ---- */

typedef struct mix_tally {
    uint16_t sums[TALLY_SLOTS];
    uint8_t ids[TALLY_SLOTS]; /* They ascend. */
    uint8_t count;
} mix_tally;

static void tally_mix(mix_tally *tally, const karst_mix *mix, int times)
{
    for (int slot = 0; slot < KARST_BLEND_SLOTS && mix->ids[slot]; slot++) {
        int at = 0;
        while (at < tally->count && tally->ids[at] < mix->ids[slot])
            at++;
        if (at == tally->count || tally->ids[at] != mix->ids[slot]) {
            if (tally->count == TALLY_SLOTS)
                continue;
            for (int i = tally->count++; i > at; i--) {
                tally->ids[i] = tally->ids[i - 1];
                tally->sums[i] = tally->sums[i - 1];
            }
            tally->ids[at] = mix->ids[slot];
            tally->sums[at] = 0;
        }
        tally->sums[at] = (uint16_t)(tally->sums[at] + times * mix->weights[slot]);
    }
}

static void drop_faintest(mix_tally *tally)
{
    while (tally->count > KARST_BLEND_SLOTS) {
        int faintest = 0;
        for (int i = 1; i < tally->count; i++)
            faintest = tally->sums[i] < tally->sums[faintest] ? i : faintest;
        tally->count--;
        for (int i = faintest; i < tally->count; i++) {
            tally->ids[i] = tally->ids[i + 1];
            tally->sums[i] = tally->sums[i + 1];
        }
    }
}

/* Rounding the running sum makes the weights add up exactly. */
static karst_mix average_of(mix_tally *tally)
{
    drop_faintest(tally);
    uint32_t total = 0, running = 0, given = 0;
    for (int i = 0; i < tally->count; i++)
        total += tally->sums[i];
    karst_mix mix = {{0}, {0}};
    for (int i = 0, slot = 0; i < tally->count && total > 0; i++) {
        running += tally->sums[i];
        uint32_t due = (running * FULL_WEIGHT + total / 2) / total;
        if (due > given) {
            mix.ids[slot] = tally->ids[i];
            mix.weights[slot++] = (uint8_t)(due - given);
        }
        given = due;
    }
    return mix;
}

/* ---- Smoothing ---- */

/* A vertex on a tile's border listens only to vertices that every tile around it has too: those in
 * all the faces that it is in. So those tiles agree on its mix. */
static bool listens_to(const karst_draft_vertex *vertex, const karst_draft_vertex *other)
{
    return (vertex->faces & ~other->faces) == 0;
}

/* An edge in a face has no twin that runs the other way, so it serves both its ends. */
static bool listens_back(const karst_draft_vertex *start, const karst_draft_vertex *end)
{
    return (start->faces & end->faces) && listens_to(end, start);
}

/* Most neighbours have a vertex's own mix. Those are only counted, once for all the passes. */
typedef struct vertex_tally {
    mix_tally others;
    uint8_t heard, unlike; /* It listens to this many neighbours, of which this many differ. */
} vertex_tally;

static void count_heard(const karst_mesh_draft *draft, vertex_tally *restrict tallies)
{
    const karst_draft_vertex *vertices = draft->vertices;
    for (const uint32_t *at = draft->indices; at < draft->indices + draft->index_count; at += 3) {
        for (int k = 0; k < 3; k++)
            tallies[at[k]].heard++;
        if (!(vertices[at[0]].faces | vertices[at[1]].faces | vertices[at[2]].faces))
            continue;
        for (int k = 0; k < 3; k++) {
            const karst_draft_vertex *from = &vertices[at[k]], *to = &vertices[at[(k + 1) % 3]];
            if (!listens_to(from, to))
                tallies[at[k]].heard--;
            if (listens_back(from, to))
                tallies[at[(k + 1) % 3]].heard++;
        }
    }
}

static void tally_edge(const karst_draft_vertex *vertices, uint32_t from, uint32_t to,
                       vertex_tally *tallies)
{
    if (karst_same_mix(&vertices[from].mix, &vertices[to].mix))
        return;
    if (listens_to(&vertices[from], &vertices[to])) {
        tally_mix(&tallies[from].others, &vertices[to].mix, 1);
        tallies[from].unlike++;
    }
    if (listens_back(&vertices[from], &vertices[to])) {
        tally_mix(&tallies[to].others, &vertices[from].mix, 1);
        tallies[to].unlike++;
    }
}

static void smooth_mixes(karst_mesh_draft *draft, vertex_tally *tallies)
{
    karst_draft_vertex *vertices = draft->vertices;
    for (const uint32_t *at = draft->indices, *end = at + draft->index_count; at < end; at += 3) {
        const karst_mix *first = &vertices[at[0]].mix;
        if (karst_same_mix(first, &vertices[at[1]].mix) &&
            karst_same_mix(first, &vertices[at[2]].mix))
            continue;
        for (int k = 0; k < 3; k++)
            tally_edge(vertices, at[k], at[(k + 1) % 3], tallies);
    }
    for (uint32_t v = 0, count = draft->vertex_count; v < count; v++) {
        vertex_tally *tally = &tallies[v];
        if (tally->unlike == 0)
            continue;
        tally_mix(&tally->others, &vertices[v].mix, 1 + tally->heard - tally->unlike);
        vertices[v].mix = average_of(&tally->others);
        tally->others.count = tally->unlike = 0;
    }
}

size_t karst_blend_size(size_t vertex_count)
{
    return vertex_count * sizeof(vertex_tally);
}

void karst_blend_surface(karst_mesh_draft *draft)
{
    uint32_t alike = 0;
    while (alike < draft->vertex_count &&
           draft->vertices[alike].material == draft->vertices[0].material)
        alike++;
    if (alike == draft->vertex_count)
        return;
    size_t start = draft->arena->used;
    vertex_tally *tallies = KARST_TAKE(draft->arena, vertex_tally, draft->vertex_count);
    memset(tallies, 0, karst_blend_size(draft->vertex_count));
    count_heard(draft, tallies);
    for (int pass = 0; pass < BLEND_PASSES; pass++)
        smooth_mixes(draft, tallies);
    draft->arena->used = start;
}

/* ---- Palettes ---- */

/* It gives the slot that holds the id, or else the first free one, or else KARST_BLEND_SLOTS. */
static int slot_for(const karst_blend_palette *palette, uint8_t id)
{
    int slot = 0;
    while (slot < KARST_BLEND_SLOTS && palette->ids[slot] && palette->ids[slot] != id)
        slot++;
    return slot;
}

/* It adds the ids that the palette lacks, unless there is no room for them all. */
static bool extend_palette(karst_blend_palette *palette, const mix_tally *needed)
{
    karst_blend_palette extended = *palette;
    for (int i = 0; i < needed->count; i++) {
        int slot = slot_for(&extended, needed->ids[i]);
        if (slot == KARST_BLEND_SLOTS)
            return false;
        extended.ids[slot] = needed->ids[i];
    }
    *palette = extended;
    return true;
}

KARST_INLINE uint32_t word_of_ids(const uint8_t *ids)
{
    uint32_t word;
    memcpy(&word, ids, sizeof word);
    return word;
}

static bool all_have_ids(const karst_mesh_draft *draft, const uint32_t *corners, const uint8_t *ids)
{
    bool same = true;
    for (int k = 0; k < 3; k++)
        same &= word_of_ids(draft->vertices[corners[k]].mix.ids) == word_of_ids(ids);
    return same;
}

void karst_choose_palettes(const karst_mesh_draft *draft, karst_blend_palette *palettes,
                           uint32_t *palette_of)
{
    uint32_t count = 0, chosen = 0;
    uint8_t last_ids[KARST_BLEND_SLOTS] = {0}; /* The chosen palette is known to hold these. */
    for (size_t triangle = 0; triangle < draft->index_count / 3; triangle++) {
        const uint32_t *corners = &draft->indices[3 * triangle];
        if (!all_have_ids(draft, corners, last_ids)) {
            mix_tally needed = {.count = 0};
            for (int k = 0; k < 3; k++)
                tally_mix(&needed, &draft->vertices[corners[k]].mix, 1);
            drop_faintest(&needed);
            memcpy(last_ids, needed.ids, sizeof last_ids);
            chosen = count > PALETTES_TRIED ? count - PALETTES_TRIED : 0;
            while (chosen < count && !extend_palette(&palettes[chosen], &needed))
                chosen++;
            if (chosen == count)
                memcpy(palettes[count++].ids, last_ids, sizeof last_ids);
        }
        palette_of[triangle] = chosen;
    }
}

void karst_weigh_mix(const karst_mix *mix, const karst_blend_palette *palette, uint8_t *weights)
{
    memset(weights, 0, KARST_BLEND_SLOTS);
    int left = FULL_WEIGHT, strongest = 0;
    for (int i = 0; i < KARST_BLEND_SLOTS && mix->ids[i]; i++) {
        int slot = slot_for(palette, mix->ids[i]);
        if (slot == KARST_BLEND_SLOTS)
            continue;
        weights[slot] = mix->weights[i];
        left -= mix->weights[i];
        strongest = weights[slot] > weights[strongest] ? slot : strongest;
    }
    /* Weight is left only where more materials meet at one triangle than there are slots. */
    weights[strongest] = (uint8_t)(weights[strongest] + left);
}
