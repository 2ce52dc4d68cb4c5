/* This modifier chooses a material by a mask, which may also read how deep a sample lies and how
 * steep the surface over it is. It changes no density, so only samples that need a material ask. */
#include "core/field/op.h"

static const char *const reads[] = {"x", "y", "z", "depth", "slope", NULL};

static const karst_param params[] = {
    {"material", KARST_PARAM_MATERIAL, 1, KARST_MATERIAL_MAX, KARST_MATERIAL_ROCK,
     .help = "What the rock becomes."},
    KARST_EXPRESSION_PARAM("mask", reads, "It paints where this is at least 0.5."),
};

typedef struct painting {
    const karst_program *mask;
    uint8_t material;
} painting;

static void prepare(void *state, const int32_t *values, uint64_t salt, karst_strate *strate)
{
    (void)salt;
    painting *own = state;
    *own = (painting){karst_program_of(strate->programs, values[1]), (uint8_t)values[0]};
    strate->apron |= own->mask && karst_program_reads(own->mask, KARST_INPUT_SLOPE);
}

/* It gives the angle whose cosine is `rise` over two cells, to within a degree. The polynomial is
 * the start of a series for the angle over the root of one less the cosine. */
KARST_INLINE int64_t degrees_of(int32_t rise)
{
    enum {
        LEVEL = 2 * KARST_UNIT
    };
    int32_t drop = LEVEL - karst_min(karst_abs(rise), LEVEL);                      /* It is Q9. */
    int32_t factor = 20743 + (1729 * drop >> 9) + (568 * (drop * drop >> 9) >> 9); /* It is Q8. */
    int64_t angle = (int64_t)karst_sqrt(drop << 15) * factor;
    return rise < 0 ? karst_value_of_voxels(180) - angle : angle;
}

KARST_VECTORIZED(find_slopes, (int32_t count, int64_t *values), (count, values))
{
    for (int32_t i = 0; i < count; i++)
        values[i] = degrees_of((int32_t)values[i]);
}

KARST_VECTORIZED(find_coordinates,
                 (const karst_box *box, const karst_samples *samples, int axis,
                  int64_t *restrict values),
                 (box, samples, axis, values))
{
    const uint16_t *restrict columns = samples->column;
    const uint8_t *restrict slices = samples->slice;
    int32_t count = samples->count, width = box->size[0], inverse = (1 << 19) / width + 1;
    int64_t first = karst_value_of_voxels(karst_box_voxel(box, axis, 0));
    int32_t shift = KARST_VALUE_BITS + box->lod;
    for (int32_t i = 0; i < count; i++) {
        int32_t y = columns[i] * inverse >> 19;
        int32_t x = columns[i] - y * width, z = slices[i];
        values[i] = first + ((int64_t)(axis == 0 ? x : axis == 1 ? y : z) << shift);
    }
}

/* Depth counts from a cell under the surface, so that what a mesh shows is at 0 on every LOD. */
KARST_VECTORIZED(find_depths,
                 (const int16_t *restrict densities, int32_t lod, int32_t count,
                  int64_t *restrict values),
                 (densities, lod, count, values))
{
    for (int32_t i = 0; i < count; i++)
        values[i] = karst_value_of_length((int64_t)karst_max(-densities[i] - KARST_UNIT, 0) << lod);
}

/* The slope reads the slices of the strate's apron. The values are padded to whole vectors. */
static const int64_t *take_input(const karst_canvas *canvas, const karst_samples *samples,
                                 karst_input input)
{
    const karst_grid grid = canvas->drawn;
    const karst_samples at = *samples;
    karst_isa isa = canvas->scratch->isa;
    int32_t padded = karst_whole_vectors(at.count);
    int64_t *values = KARST_TAKE(canvas->scratch, int64_t, padded);
    int16_t *read = KARST_TAKE(canvas->scratch, int16_t, padded);
    if (input == KARST_INPUT_SLOPE) {
        for (int32_t i = 0; i < at.count; i++) {
            const int16_t *here = karst_grid_slice(&grid, at.slice[i]) + at.column[i];
            values[i] = here[grid.stride] - here[-grid.stride];
        }
        find_slopes[isa](at.count, values);
    } else if (input == KARST_INPUT_DEPTH) {
        for (int32_t i = 0; i < at.count; i++)
            read[i] = karst_grid_slice(&grid, at.slice[i])[at.column[i]];
        find_depths[isa](read, canvas->box.lod, at.count, values);
    } else {
        find_coordinates[isa](&canvas->box, samples, (int)input, values);
    }
    for (int32_t i = at.count; i < padded; i++)
        values[i] = values[0];
    return values;
}

KARST_VECTORIZED(lay_paint,
                 (const int64_t *restrict shares, int32_t count, uint8_t material,
                  uint8_t *restrict materials),
                 (shares, count, material, materials))
{
    for (int32_t i = 0; i < count; i++) {
        uint8_t old = materials[i];
        materials[i] = shares[i] >= KARST_VALUE_ONE / 2 ? material : old;
    }
}

static void paint(const void *state, const karst_canvas *canvas, const karst_samples *samples,
                  uint8_t *materials)
{
    const painting *own = state;
    karst_scratch *scratch = canvas->scratch;
    for (int32_t i = 0; !own->mask && i < samples->count; i++)
        materials[i] = own->material;
    if (!own->mask || samples->count == 0 || !karst_scratch_has_room(scratch))
        return;
    size_t mark = scratch->used;
    int32_t count = karst_whole_vectors(samples->count);
    const int64_t *inputs[KARST_INPUTS] = {NULL};
    for (int input = 0; input < KARST_INPUTS; input++)
        if (karst_program_reads(own->mask, (karst_input)input))
            inputs[input] = take_input(canvas, samples, (karst_input)input);
    int64_t *shares = KARST_TAKE(scratch, int64_t, count);
    karst_program_run(own->mask, scratch, canvas->box.lod, inputs, count, shares);
    lay_paint[scratch->isa](shares, samples->count, own->material, materials);
    scratch->used = mark;
}

const karst_op karst_op_paint = {
    .schema = {"paint", "Chooses a material by height, depth, slope or any field.", params,
               KARST_COUNT_OF(params), NULL},
    .state_size = sizeof(painting),
    .prepare = prepare,
    .paint = paint,
    .recipe_version = 2,
};
