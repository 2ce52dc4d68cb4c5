#include "tests/support/probe.h"

#include <stdlib.h>

int32_t density_at(const karst_plan *plan, int32_t x, int32_t y, int32_t z)
{
    int16_t density = 0;
    karst_field_sample(plan, best_scratch(), &(karst_box){0, {x, y, z}, {1, 1, 1}}, &density, NULL);
    return density;
}

const char *material_at(const karst_plan *plan, int32_t x, int32_t y, int32_t z)
{
    int16_t density[3];
    karst_sampled sampled;
    uint8_t material = 0;
    karst_field_sample(plan, best_scratch(), &(karst_box){0, {x, y, z - 1}, {1, 1, 3}}, density,
                       &sampled);
    assert_true(density[1] < 0);
    karst_field_paint(&sampled, &(uint16_t){1}, 1, &material);
    return karst_plan_material(plan, material)->name;
}

typedef struct samples {
    int16_t density[KARST_BRICK_SAMPLES];
    uint8_t materials[KARST_BRICK_SAMPLES]; /* 0 where it cannot be painted. */
} samples;

static void sample_box(const karst_plan *plan, karst_isa isa, const karst_box *box, samples *out)
{
    static uint16_t offsets[KARST_BRICK_SAMPLES];
    static uint8_t painted[KARST_BRICK_SAMPLES];
    karst_sampled sampled;
    karst_field_sample(plan, scratch_for(isa), box, out->density, &sampled);
    int32_t area = box->size[0] * box->size[1];
    int32_t count = 0;
    for (int32_t i = 0; i < area * box->size[2]; i++) {
        out->materials[i] = 0;
        if (out->density[i] < 0 && i >= area && i < area * (box->size[2] - 1))
            offsets[count++] = (uint16_t)i;
    }
    karst_field_paint(&sampled, offsets, count, painted);
    for (int32_t i = 0; i < count; i++)
        out->materials[offsets[i]] = painted[i];
}

static void expect_part_agrees(const karst_plan *plan, uint64_t *random, const karst_box *box,
                               const samples *whole)
{
    static samples own;
    karst_box part = *box;
    int32_t shift[3];
    for (int axis = 0; axis < 3; axis++) {
        part.size[axis] =
            karst_min(random_between(random, 1, box->size[axis] * 3 / 2), box->size[axis]);
        shift[axis] = random_between(random, 0, box->size[axis] - part.size[axis]);
        part.origin[axis] += shift[axis];
    }
    karst_isa isa = random_between(random, 0, KARST_ISA_COUNT - 1);
    isa = karst_isa_available(isa) ? isa : karst_isa_best();
    sample_box(plan, isa, &part, &own);
    karst_interval bound = karst_field_bound(plan, scratch_for(isa), &part);
    int32_t at = 0;
    for (int32_t z = shift[2]; z < shift[2] + part.size[2]; z++) {
        for (int32_t y = shift[1]; y < shift[1] + part.size[1]; y++) {
            for (int32_t x = shift[0]; x < shift[0] + part.size[0]; x++, at++) {
                int32_t there = (z * box->size[1] + y) * box->size[0] + x;
                int32_t density = own.density[at];
                if (density != whole->density[there] || density < bound.low ||
                    density > bound.high ||
                    (own.materials[at] && own.materials[at] != whole->materials[there]))
                    fail_msg("LOD %d, point (%d, %d, %d): density %d against %d within %d to %d, "
                             "material %d against %d",
                             box->lod, box->origin[0] + x, box->origin[1] + y, box->origin[2] + z,
                             density, whole->density[there], bound.low, bound.high,
                             own.materials[at], whole->materials[there]);
            }
        }
    }
}

bool expect_parts_agree(const karst_plan *plan, const karst_box *box, uint64_t *random)
{
    static samples whole;
    sample_box(plan, karst_isa_best(), box, &whole);
    for (int32_t i = 0; i < 3; i++)
        expect_part_agrees(plan, random, box, &whole);
    int32_t count = box->size[0] * box->size[1] * box->size[2];
    int32_t solid = 0;
    for (int32_t i = 0; i < count; i++)
        solid += whole.density[i] < 0;
    return solid > 0 && solid < count;
}

enum {
    ROCK,
    AIR,
    REACHED
};

/* The array has a border of rock one voxel thick, so that the fill needs no checks. */
static int32_t side_of(const flood *filled, int axis)
{
    return filled->region.high[axis] - filled->region.low[axis] + 3;
}

static int32_t index_of(const flood *filled, int32_t x, int32_t y, int32_t z)
{
    const int32_t *low = filled->region.low;
    return ((z - low[2] + 1) * side_of(filled, 1) + y - low[1] + 1) * side_of(filled, 0) + x -
           low[0] + 1;
}

static void mark_air(const karst_plan *plan, karst_box box, flood *filled)
{
    static int16_t density[KARST_BRICK_SAMPLES];
    for (int axis = 0; axis < 3; axis++)
        box.size[axis] = karst_min(KARST_BOX_MAX, filled->region.high[axis] - box.origin[axis] + 1);
    if (karst_field_bound(plan, best_scratch(), &box).high < 0)
        return;
    karst_field_sample(plan, best_scratch(), &box, density, NULL);
    const int16_t *next = density;
    for (int32_t row = 0; row < box.size[1] * box.size[2]; row++) {
        uint8_t *voxel =
            &filled->voxels[index_of(filled, box.origin[0], box.origin[1] + row % box.size[1],
                                     box.origin[2] + row / box.size[1])];
        for (int32_t x = 0; x < box.size[0]; x++, next++) {
            voxel[x] = *next >= 0 ? AIR : ROCK;
            filled->air_count += *next >= 0;
        }
    }
}

static int32_t index_of_point(const flood *filled, karst_point point)
{
    karst_region around = karst_region_around(point, point, 0);
    for (int axis = 0; axis < 3; axis++)
        assert_true(around.low[axis] >= filled->region.low[axis] &&
                    around.low[axis] <= filled->region.high[axis]);
    return index_of(filled, around.low[0], around.low[1], around.low[2]);
}

static flood map_region(const karst_plan *plan, karst_region region)
{
    flood filled = {.region = region};
    filled.voxels = calloc((size_t)side_of(&filled, 0) * (size_t)side_of(&filled, 1),
                           (size_t)side_of(&filled, 2));
    for (int32_t z = region.low[2]; z <= region.high[2]; z += KARST_BOX_MAX)
        for (int32_t y = region.low[1]; y <= region.high[1]; y += KARST_BOX_MAX)
            for (int32_t x = region.low[0]; x <= region.high[0]; x += KARST_BOX_MAX)
                mark_air(plan, (karst_box){.origin = {x, y, z}}, &filled);
    return filled;
}

static int32_t volume_of(const flood *filled)
{
    return side_of(filled, 0) * side_of(filled, 1) * side_of(filled, 2);
}

/* Reaches all that is joined to `start` and of its kind. */
static void spread(flood *filled, int32_t start)
{
    int32_t steps[3] = {1, side_of(filled, 0), side_of(filled, 0) * side_of(filled, 1)};
    int32_t volume = volume_of(filled), *queue = malloc((size_t)volume * sizeof *queue);
    uint8_t kind = filled->voxels[start];
    queue[filled->reached_count++] = start;
    filled->voxels[start] = REACHED;
    for (int64_t next = 0; next < filled->reached_count; next++) {
        for (int way = 0; way < 6; way++) {
            int32_t neighbour = queue[next] + (way % 2 ? 1 : -1) * steps[way / 2];
            if (neighbour >= 0 && neighbour < volume && filled->voxels[neighbour] == kind) {
                filled->voxels[neighbour] = REACHED;
                queue[filled->reached_count++] = neighbour;
            }
        }
    }
    free(queue);
}

flood flood_from(const karst_plan *plan, karst_region region, karst_point start)
{
    flood filled = map_region(plan, region);
    assert_int_equal(filled.voxels[index_of_point(&filled, start)], AIR);
    spread(&filled, index_of_point(&filled, start));
    return filled;
}

int64_t floating_rock(const karst_plan *plan, karst_region region)
{
    flood filled = map_region(plan, region);
    spread(&filled, 0);
    free(filled.voxels);
    return volume_of(&filled) - filled.air_count - filled.reached_count;
}

bool flood_reaches(const flood *filled, karst_point point)
{
    return filled->voxels[index_of_point(filled, point)] == REACHED;
}
