/* This file lays out and checks the bytes of a mesh's asset. */
#include "core/asset/mesh.h"

static bool mesh_grid_valid(const karst_mesh_grid *grid)
{
    const int64_t reach = (int64_t)KARST_MESH_REACH * KARST_MESH_VOXEL;
    int64_t nodes = 1;
    for (int axis = 0; axis < 3; axis++) {
        int64_t start = (int64_t)grid->first[axis] * grid->cell;
        if (grid->size[axis] <= 2 * KARST_MESH_PADDING || grid->size[axis] > KARST_MESH_SIDE_MAX ||
            start < -reach || start > reach)
            return false;
        nodes *= grid->size[axis];
    }
    return grid->cell > 0 && grid->cell <= 256 * KARST_MESH_VOXEL && nodes <= KARST_MESH_NODES_MAX;
}

static karst_mesh_grid read_mesh_grid(const uint8_t *body)
{
    karst_mesh_grid grid = {(int32_t)karst_load_le32(body)};
    for (size_t axis = 0; axis < 3; axis++) {
        grid.first[axis] = (int32_t)karst_load_le32(body + 4 + 4 * axis);
        grid.size[axis] = (int32_t)karst_load_le32(body + 16 + 4 * axis);
    }
    return grid;
}

static size_t mesh_level_end(const karst_mesh_level *level)
{
    return karst_mesh_offset(level, 0, 0, level->size[2]);
}

static karst_mesh_field lay_out_mesh(const uint8_t *body, karst_mesh_grid grid)
{
    karst_mesh_field field = {body, grid};
    for (int32_t i = 0; i < KARST_MESH_LEVELS; i++) {
        for (int axis = 0; axis < 3; axis++)
            field.levels[i].size[axis] = ((grid.size[axis] - 1) >> i) + 1;
        field.levels[i].start = i ? mesh_level_end(&field.levels[i - 1]) : KARST_MESH_HEAD_SIZE;
    }
    return field;
}

karst_mesh_field karst_mesh_field_open(const uint8_t *body)
{
    return lay_out_mesh(body, read_mesh_grid(body));
}

size_t karst_mesh_asset_size(const karst_mesh_grid *grid)
{
    if (!mesh_grid_valid(grid))
        return 0;
    karst_mesh_field field = lay_out_mesh(NULL, *grid);
    return KARST_ASSET_HEAD_SIZE + mesh_level_end(&field.levels[KARST_MESH_LEVELS - 1]);
}

int32_t karst_mesh_least(const karst_mesh_field *field, int32_t level, const int32_t low[3],
                         const int32_t high[3])
{
    int32_t least = INT16_MAX;
    for (int32_t z = low[2]; z <= high[2]; z++) {
        for (int32_t y = low[1]; y <= high[1]; y++) {
            const uint8_t *row = field->body + karst_mesh_offset(&field->levels[level], 0, y, z);
            for (ptrdiff_t x = low[0]; x <= high[0]; x++)
                least = karst_min(least, (int16_t)karst_load_le16(row + 2 * x));
        }
    }
    return least;
}

/* It works a level out from the one below, and tells whether the body holds just that. `body` is
 * NULL to only look, or else the field's own, to write the level first. */
static bool settle_mesh_level(const karst_mesh_field *field, int32_t level, uint8_t *body)
{
    const karst_mesh_level *own = &field->levels[level];
    const int32_t *below = field->levels[level - 1].size;
    for (int32_t z = 0; z < own->size[2]; z++) {
        for (int32_t y = 0; y < own->size[1]; y++) {
            for (int32_t x = 0; x < own->size[0]; x++) {
                int32_t low[3] = {2 * x, 2 * y, 2 * z}, high[3];
                for (int axis = 0; axis < 3; axis++)
                    high[axis] = karst_min(low[axis] + 1, below[axis] - 1);
                uint16_t least = (uint16_t)karst_mesh_least(field, level - 1, low, high);
                size_t at = karst_mesh_offset(own, x, y, z);
                if (body)
                    karst_store_le16(body + at, least);
                if (karst_load_le16(field->body + at) != least)
                    return false;
            }
        }
    }
    return true;
}

void karst_mesh_finish(const karst_mesh_grid *grid, uint8_t *asset)
{
    karst_asset_write_head(asset, KARST_ASSET_MESH);
    uint8_t *body = asset + KARST_ASSET_HEAD_SIZE;
    karst_store_le32(body, (uint32_t)grid->cell);
    for (size_t axis = 0; axis < 3; axis++) {
        karst_store_le32(body + 4 + 4 * axis, (uint32_t)grid->first[axis]);
        karst_store_le32(body + 16 + 4 * axis, (uint32_t)grid->size[axis]);
    }
    karst_mesh_field field = lay_out_mesh(body, *grid);
    for (int32_t level = 1; level < KARST_MESH_LEVELS; level++)
        settle_mesh_level(&field, level, body);
}

/* The distances may be anything, since the bounds rest on the pyramid alone. */
bool karst_mesh_body_valid(const uint8_t *body, size_t size)
{
    if (size < KARST_MESH_HEAD_SIZE)
        return false;
    karst_mesh_grid grid = read_mesh_grid(body);
    if (karst_mesh_asset_size(&grid) != KARST_ASSET_HEAD_SIZE + size)
        return false;
    karst_mesh_field field = lay_out_mesh(body, grid);
    bool valid = true;
    for (int32_t level = 1; valid && level < KARST_MESH_LEVELS; level++)
        valid = settle_mesh_level(&field, level, NULL);
    return valid;
}
