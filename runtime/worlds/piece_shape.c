#include "runtime/worlds/piece_shape.h"

#include "base/process.h"

enum {
    CUBE_SIDE = KARST_TILE_CELLS * KARST_UNIT,
    NORMAL_DIVISOR = 32767 / 127
};

void karstd_piece_shape_free(karstd_piece_shape *shape)
{
    karst_buffer_free(&shape->positions);
    karst_buffer_free(&shape->normals);
    karst_buffer_free(&shape->materials);
    karst_buffer_free(&shape->indices);
    karst_buffer_free(&shape->on_faces);
    shape->next_cube = 0;
}

/* Returns the number of a cube's vertex in the whole mesh. `offset` is the cube's, in voxels. The
 * limit on vertices bounds these buffers. */
static uint32_t add_vertex(karstd_piece_shape *shape, const karst_mesh *mesh, size_t index,
                           const int32_t offset[3])
{
    int32_t position[3], normal[3];
    bool is_on_face = false;
    for (size_t axis = 0; axis < 3; axis++) {
        is_on_face |= mesh->positions[3 * index + axis] % CUBE_SIDE == 0;
        position[axis] = mesh->positions[3 * index + axis] + offset[axis] * KARST_UNIT;
        int32_t long_one = mesh->normals[3 * index + axis];
        normal[axis] = (long_one + (long_one < 0 ? -1 : 1) * NORMAL_DIVISOR / 2) / NORMAL_DIVISOR;
    }
    const uint32_t *shared = (const void *)shape->on_faces.bytes;
    for (size_t i = 0; is_on_face && i < shape->on_faces.size / sizeof *shared; i++) {
        if (memcmp(shape->positions.bytes + shared[i] * sizeof position, position,
                   sizeof position) == 0)
            return shared[i];
    }
    uint32_t number = (uint32_t)shape->materials.size;
    karstd_append(&shape->positions, position, sizeof position);
    karstd_append(&shape->normals, normal, sizeof normal);
    karstd_append(&shape->materials, &mesh->materials[index], 1);
    if (is_on_face)
        karstd_append(&shape->on_faces, &number, sizeof number);
    return number;
}

/* Cubes start one voxel below the piece's bounds. */
static bool add_cube(karstd_piece_shape *shape, const karstd_piece_search *search,
                     const karstd_piece *piece, const int32_t offset[3])
{
    karstd_slice *slice = search->map.slice;
    const karstd_voxel *voxels = karstd_piece_voxels(search, piece);
    uint8_t kept[KARST_BRICK_SAMPLES] = {0};
    int32_t corner[3];
    bool has_any = false;
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = piece->bounds.low[axis] - 1 + offset[axis];
    for (size_t i = 0; i < piece->count; i++) {
        int32_t index = 0;
        for (int axis = 2; axis >= 0 && index >= 0; axis--) {
            int32_t along = voxels[i].at[axis] - corner[axis] + 1;
            index = along >= 0 && along < KARST_BRICK_SIDE ? index * KARST_BRICK_SIDE + along : -1;
        }
        if (index >= 0)
            kept[index] = has_any = true;
    }
    karst_brick_store store = karstd_slice_store(slice);
    karst_mesh mesh = {0};
    if (has_any && !karstd_slice_check(slice, karst_piece_mesh(slice->plan, slice->scratch, &store,
                                                               corner, kept, &mesh)))
        return false;
    uint32_t *numbers = karstd_alloc((mesh.vertex_count + 1) * sizeof *numbers);
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        numbers[i] = add_vertex(shape, &mesh, i, offset);
    for (uint32_t i = 0; i < mesh.index_count; i++)
        karstd_append(&shape->indices, &numbers[mesh.indices[i]], sizeof *numbers);
    free(numbers);
    return true;
}

static bool add_to_patch(karstd_piece_shape *shape, karstd_piece_search *search,
                         const karstd_piece *piece, karst_buffer *patch)
{
    const karstd_voxel *voxels = karstd_piece_voxels(search, piece);
    const int32_t *low = piece->bounds.low;
    uint32_t volumes[KARST_MATERIAL_MAX + 1] = {0};
    int64_t center[3] = {0}; /* It counts from the corner of the first cube. */
    for (size_t i = 0; i < piece->count; i++) {
        uint8_t material;
        karstd_voxel_marks(&search->map, 0, voxels[i], &material);
        volumes[material]++;
        for (int axis = 0; axis < 3; axis++)
            center[axis] += (int64_t)(voxels[i].at[axis] - low[axis] + 1) * KARST_UNIT;
    }
    Karst__V1__Piece message = KARST__V1__PIECE__INIT;
    message.positions = (void *)shape->positions.bytes;
    message.normals = (void *)shape->normals.bytes;
    message.n_positions = message.n_normals = 3 * shape->materials.size;
    for (size_t axis = 0; axis < 3 && piece->count > 0; axis++) {
        center[axis] /= (int64_t)piece->count;
        for (size_t i = axis; i < message.n_positions; i += 3)
            message.positions[i] -= (int32_t)center[axis];
        center[axis] += ((int64_t)low[axis] - 1) * KARST_UNIT;
    }
    message.x = center[0];
    message.y = center[1];
    message.z = center[2];
    message.materials = (ProtobufCBinaryData){shape->materials.size, shape->materials.bytes};
    message.indices = (void *)shape->indices.bytes;
    message.n_indices = shape->indices.size / sizeof *message.indices;
    karst_yield yields[KARST_MATERIAL_MAX];
    for (uint32_t id = 1; id <= KARST_MATERIAL_MAX; id++) {
        if (volumes[id])
            yields[message.n_volumes++] = (karst_yield){id, volumes[id]};
    }
    message.volumes =
        karstd_must(karst_message_list(&karst__v1__yield__descriptor, karst_yield_to_message,
                                       yields, sizeof *yields, message.n_volumes));
    Karst__V1__Patch part = KARST__V1__PATCH__INIT;
    part.n_detached = 1;
    part.detached = (Karst__V1__Piece *[]){&message};
    bool fits = karstd_patch_add(patch, search->map.slice, &part);
    free((void *)message.volumes);
    karstd_piece_shape_free(shape);
    return fits;
}

bool karstd_piece_describe(karstd_piece_shape *shape, karstd_piece_search *search,
                           const karstd_piece *piece, karst_buffer *patch)
{
    int32_t cubes[3];
    for (int axis = 0; axis < 3; axis++)
        cubes[axis] =
            (piece->bounds.high[axis] - piece->bounds.low[axis] + 1) / KARST_TILE_CELLS + 1;
    for (; shape->next_cube < cubes[0] * cubes[1] * cubes[2]; shape->next_cube++) {
        int32_t offset[3];
        for (int32_t axis = 0, rest = shape->next_cube; axis < 3; rest /= cubes[axis++])
            offset[axis] = rest % cubes[axis] * KARST_TILE_CELLS;
        if (!karstd_slice_goes_on(search->map.slice) || !add_cube(shape, search, piece, offset))
            return false;
    }
    return add_to_patch(shape, search, piece, patch);
}
