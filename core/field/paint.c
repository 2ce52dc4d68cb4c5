/* Materials are worked out only for the samples that need one. Later steps win: the strate's rock
 * and cover, what its ops paint, its shapes' and splines', the seal, and what is drawn over the
 * stack. */
#include <string.h>

#include "core/field/borders.h"
#include "core/field/field.h"
#include "core/ops/ground.h"

enum {
    BATCH = 1024,
    /* Further out a seal is thinner than a cell, and would show through the ground above it. */
    LAST_SEAL_LOD = 2,
    /* It is in 1/256 cell, so that the cover shows at every LOD. */
    COVER_DEPTH = KARST_UNIT * 3 / 2,
    /* Density must rise this much over two cells upward, which admits slopes to about 50
     * degrees. */
    COVER_RISE = KARST_UNIT * 5 / 4
};

/* These are the samples of one batch that lie in one layer. */
typedef struct batch {
    karst_samples samples;
    uint16_t source[BATCH], column[BATCH], offset[BATCH];
    uint8_t slice[BATCH], material[BATCH];
    int16_t density[BATCH];
} batch;

KARST_VECTORIZED(split_offsets, (const karst_layer *layer, int32_t count, batch *at),
                 (layer, count, at))
{
    int32_t area = layer->canvas.box.size[0] * layer->canvas.box.size[1], first = layer->first;
    for (int32_t i = 0; i < count; i++) {
        int32_t slice = karst_divide(at->offset[i], area);
        at->column[i] = (uint16_t)(at->offset[i] - slice * area);
        at->slice[i] = (uint8_t)(slice - first);
    }
}

static bool fills_box(const karst_sampled *sampled, const karst_layer *layer)
{
    return layer->canvas.box.size[2] == sampled->box.size[2];
}

/* It leaves the densities to paint_strate, which reads them anyway. */
static void collect(const karst_sampled *sampled, const karst_layer *layer, const uint16_t *offsets,
                    int32_t count, batch *into)
{
    int32_t area = sampled->box.size[0] * sampled->box.size[1], kept = 0;
    uint32_t first = (uint32_t)(layer->first * area);
    uint32_t size = (uint32_t)(layer->canvas.box.size[2] * area);
    if (fills_box(sampled, layer)) {
        memcpy(into->offset, offsets, (size_t)count * sizeof *offsets);
        for (; kept < count; kept++)
            into->source[kept] = (uint16_t)kept;
    }
    for (int32_t i = kept; i < count; i++) {
        into->source[kept] = (uint16_t)i;
        into->offset[kept] = offsets[i];
        kept += offsets[i] - first < size;
    }
    split_offsets[layer->canvas.scratch->isa](layer, kept, into);
    into->samples = (karst_samples){kept, into->column, into->slice, into->density};
}

void karst_strate_materials(const karst_strate *strate, karst_material_pair pairs[KARST_BIOMES_MAX])
{
    for (int32_t i = 0; i < KARST_BIOMES_MAX; i++) {
        const karst_biomes *biomes = &strate->biomes;
        int32_t rock = i < biomes->count ? karst_biome_value(biomes, i, KARST_BIOME_ROCK) : 0;
        int32_t cover = i < biomes->count ? karst_biome_value(biomes, i, KARST_BIOME_COVER) : 0;
        rock = rock ? rock : strate->rock;
        cover = cover ? cover : strate->cover;
        pairs[i] = (karst_material_pair){(uint8_t)rock, (uint8_t)(cover ? cover : rock)};
    }
}

/* It gives the samples the materials of shapes, but for one. Paint goes over shapes of the strate's
 * own rock, and under ores and linings. */
static void lay_tint(const karst_canvas *canvas, batch *at, uint8_t skipped)
{
    int32_t stride = karst_whole_vectors(canvas->box.size[0] * canvas->box.size[1]);
    for (int32_t i = 0; canvas->tint && i < at->samples.count; i++) {
        uint8_t tint = canvas->tint[at->slice[i] * stride + at->column[i]];
        at->material[i] = tint && tint != skipped ? tint : at->material[i];
    }
}

static void paint_strate(const karst_sampled *sampled, const karst_layer *layer, batch *at)
{
    const karst_canvas *canvas = &layer->canvas;
    const karst_strate *strate = canvas->strate;
    int32_t area = sampled->box.size[0] * sampled->box.size[1];
    karst_material_pair pairs[KARST_BIOMES_MAX];
    karst_strate_materials(strate, pairs);
    bool coarse = canvas->box.lod > 1; /* Then the sample below may be past a thin body. */
    const int16_t *generated = sampled->generated;
    const uint8_t *biome = canvas->biome;
    for (int32_t i = 0, count = at->samples.count; i < count; i++) {
        const int16_t *here = &generated[at->offset[i]];
        int32_t rise = coarse ? 2 * (here[area] - *here) : here[area] - here[-area];
        bool floor = (*here > -COVER_DEPTH) & (rise >= COVER_RISE);
        karst_material_pair pair = pairs[biome ? biome[at->column[i]] : 0];
        at->density[i] = *here;
        at->material[i] = floor ? pair.cover : pair.rock;
    }
    if (strate->is_painted)
        strate->stages->op->paint(strate->stages->state, canvas, &at->samples, at->material);
    lay_tint(canvas, at, 0);
    for (int32_t i = 1; i < strate->stage_count; i++) {
        const karst_stage *stage = &strate->stages[i];
        if (stage->op->paint) {
            stage->op->paint(stage->state, canvas, &at->samples, at->material);
            lay_tint(canvas, at, strate->rock);
        }
    }
    if (strate->splines.count > 0 && karst_strate_has_ground(strate))
        karst_ground_pave(canvas, &at->samples, at->material);
}

static bool has_seal(const karst_layer *layer)
{
    const karst_box *box = &layer->canvas.box;
    return (box->lod <= LAST_SEAL_LOD || !karst_strate_has_ground(layer->canvas.strate)) &&
           karst_box_voxel(box, 2, 0) < layer->band->floor;
}

/* Where two strates overlap, the lower one is painted last and keeps to its side of the boundary.
 */
static bool belongs_above(const karst_canvas *canvas, int32_t column, int32_t z)
{
    const karst_strate *strate = canvas->strate;
    const karst_box *box = &canvas->box;
    if (strate->above.depth == 0 || z < strate->info.top - strate->above.depth)
        return false;
    int32_t lift =
        karst_border_lift(&strate->above, box->lod, karst_box_voxel(box, 0, column % box->size[0]),
                          karst_box_voxel(box, 1, column / box->size[0]));
    return (z - strate->info.top) * KARST_UNIT >= lift;
}

static void paint_batch(const karst_sampled *sampled, const karst_layer *layer,
                        const uint16_t *offsets, int32_t count, uint8_t *materials)
{
    batch at;
    collect(sampled, layer, offsets, count, &at);
    paint_strate(sampled, layer, &at);
    bool sealed = has_seal(layer);
    if (fills_box(sampled, layer) && !sealed && layer->canvas.strate->above.depth == 0) {
        memcpy(materials, at.material, (size_t)count);
        return;
    }
    for (int32_t i = 0; i < at.samples.count; i++) {
        int32_t z = karst_box_voxel(&layer->canvas.box, 2, at.slice[i]);
        if (!belongs_above(&layer->canvas, at.column[i], z))
            materials[at.source[i]] =
                sealed && z < layer->band->floor ? KARST_MATERIAL_BEDROCK : at.material[i];
    }
}

/* It tells whether the box is all of one strate's rock, as the benchmark field's are. */
static bool is_plain(const karst_sampled *sampled)
{
    const karst_layer *layer = sampled->layers;
    if (sampled->layer_count != 1 || !fills_box(sampled, layer))
        return false;
    const karst_strate *strate = layer->canvas.strate;
    bool is_painted = strate->is_painted || strate->splines.count > 0;
    for (int32_t i = 1; i < strate->stage_count; i++)
        is_painted |= strate->stages[i].op->paint != NULL;
    return !strate->cover && !layer->canvas.biome && !is_painted && !layer->canvas.tint &&
           !has_seal(layer) && strate->above.depth == 0;
}

void karst_field_paint(const karst_sampled *sampled, const uint16_t *offsets, int32_t count,
                       uint8_t *materials)
{
    bool plain = is_plain(sampled);
    memset(materials, plain ? sampled->layers->canvas.strate->rock : KARST_MATERIAL_ROCK,
           (size_t)count);
    for (int32_t i = 0; !plain && i < sampled->layer_count; i++)
        for (int32_t at = 0; at < count; at += BATCH)
            paint_batch(sampled, &sampled->layers[i], offsets + at, karst_min(count - at, BATCH),
                        materials + at);
    for (int32_t i = 0; sampled->tint && i < count; i++)
        materials[i] = sampled->tint[offsets[i]] ? sampled->tint[offsets[i]] : materials[i];
    karst_overlay_materials(&sampled->edits, offsets, count, materials);
}
