#include "core/query/probe.h"

#include "core/mesh/lattice.h"
#include "core/mesh/packed.h"

enum {
    SLOTS = 4 * 4 * 4, /* No two blocks that are near each other share one. */
    WATER_SLOTS = 4 * 4
};

karst_probe karst_probe_start(const karst_plan *plan, karst_scratch *scratch)
{
    karst_scratch_begin(scratch);
    karst_probe probe = {plan, scratch, KARST_TAKE(scratch, karst_block, SLOTS)};
    for (int32_t i = 0; i < SLOTS; i++)
        probe.blocks[i].state = KARST_TILE_UNKNOWN;
    probe.waters = KARST_TAKE(scratch, karst_water_patch, WATER_SLOTS);
    for (int32_t i = 0; i < WATER_SLOTS; i++)
        probe.waters[i].strate = NULL;
    return probe;
}

bool karst_probe_pause(karst_probe *probe, const void *state, size_t size)
{
    if (karst_scratch_has_room(probe->scratch) &&
        !(probe->should_pause && probe->should_pause(probe->pause_context)))
        return false;
    assert(size <= sizeof probe->progress->saved);
    memcpy(probe->progress->saved, state, size);
    probe->progress->saved_size = (uint32_t)size;
    return true;
}

bool karst_probe_restore(karst_probe *probe, void *state)
{
    size_t size = probe->progress->saved_size;
    memcpy(state, probe->progress->saved, size);
    probe->progress->saved_size = 0;
    return size > 0;
}

static karst_tile_state sample_block(const karst_probe *probe, karst_block *block)
{
    karst_box box = {0, {0}, {KARST_BLOCK_SIDE, KARST_BLOCK_SIDE, KARST_BLOCK_SIDE}};
    for (int axis = 0; axis < 3; axis++) {
        box.origin[axis] = block->at[axis] * KARST_BLOCK_CELLS;
        if (box.origin[axis] < -KARST_WORLD_EDGE || box.origin[axis] >= KARST_WORLD_EDGE)
            return KARST_TILE_AIR;
    }
    karst_interval bound = karst_field_bound(probe->plan, probe->scratch, &box);
    if (bound.low >= 0 || bound.high < 0)
        return bound.low >= 0 ? KARST_TILE_AIR : KARST_TILE_SOLID;
    size_t mark = probe->scratch->used;
    karst_field_sample(probe->plan, probe->scratch, &box, block->samples, NULL);
    probe->scratch->used = mark;
    return KARST_TILE_SURFACE;
}

void karst_block_fill(const karst_probe *probe, karst_block *block)
{
    block->state = sample_block(probe, block);
}

const karst_block *karst_probe_block(karst_probe *probe, const int32_t voxel[3])
{
    int32_t x = voxel[0] >> 4, y = voxel[1] >> 4, z = voxel[2] >> 4;
    karst_block *block = &probe->blocks[(x & 3) + 4 * (y & 3) + 16 * (z & 3)];
    if (block->state == KARST_TILE_UNKNOWN || block->at[0] != x || block->at[1] != y ||
        block->at[2] != z) {
        block->at[0] = x;
        block->at[1] = y;
        block->at[2] = z;
        karst_block_fill(probe, block);
    }
    return block;
}

void karst_probe_cell(karst_probe *probe, karst_point origin, karst_cell *cell)
{
    karst_block_cell(karst_probe_block(probe, cell->voxel), origin, cell);
}

void karst_block_cell(const karst_block *block, karst_point origin, karst_cell *cell)
{
    cell->count = 0;
    cell->solid = block->state == KARST_TILE_SOLID;
    if (block->state != KARST_TILE_SURFACE)
        return;
    const int16_t *first = karst_block_sample(block, cell->voxel);
    int32_t density[8];
    uint32_t solid = 0;
    for (int c = 0; c < 8; c++) {
        density[c] =
            first[(c & 1) + ((c >> 1 & 1) + (c >> 2) * KARST_BLOCK_SIDE) * KARST_BLOCK_SIDE];
        solid |= (uint32_t)(density[c] < 0) << c;
    }
    cell->solid = solid & 1;
    uint8_t edges[KARST_CELL_INDICES];
    int32_t count = karst_cube_edges(solid, edges);
    cell->count = count / 3;
    for (int32_t i = 0; i < count; i++) {
        int corner = edges[i] / 3, along = edges[i] % 3;
        int64_t place[3];
        for (int axis = 0; axis < 3; axis++)
            place[axis] = (int64_t)(cell->voxel[axis] + (corner >> axis & 1)) * KARST_UNIT;
        place[along] += karst_crossing(density[corner], density[corner | 1 << along]);
        cell->triangles[i / 3].corners[i % 3] =
            karst_minus((karst_point){place[0], place[1], place[2]}, origin);
    }
}

void karst_probe_cells(karst_probe *probe, const karst_region *region, karst_point origin,
                       void (*visit)(void *context, const karst_cell *cell), void *context)
{
    karst_cell cell;
    int32_t *at = cell.voxel;
    for (at[2] = region->low[2]; at[2] <= region->high[2]; at[2]++) {
        for (at[1] = region->low[1]; at[1] <= region->high[1]; at[1]++) {
            for (at[0] = region->low[0]; at[0] <= region->high[0]; at[0]++) {
                karst_probe_cell(probe, origin, &cell);
                if (cell.count > 0)
                    visit(context, &cell);
            }
        }
    }
}

karst_point karst_with_length(karst_point delta, int32_t length)
{
    int64_t longest = 0;
    for (int axis = 0; axis < 3; axis++)
        longest = karst_max64(
            longest, karst_max64(karst_component(delta, axis), -karst_component(delta, axis)));
    if (longest == 0)
        return delta;
    delta = karst_between((karst_point){0, 0, 0}, delta, 1 << 28, longest);
    return karst_between((karst_point){0, 0, 0}, delta, length, karst_length(delta));
}
