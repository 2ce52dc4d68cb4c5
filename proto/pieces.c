#include "proto/pieces.h"

bool karst_pieces_are_sound(Karst__V1__Piece *const *pieces, size_t count)
{
    for (size_t each = 0; each < count; each++) {
        const Karst__V1__Piece *piece = pieces[each];
        size_t vertex_count = piece->materials.len;
        if (piece->n_positions != 3 * vertex_count || piece->n_normals != 3 * vertex_count ||
            piece->n_indices % 3 != 0)
            return false;
        for (size_t i = 0; i < piece->n_indices; i++) {
            if (piece->indices[i] >= vertex_count)
                return false;
        }
    }
    return true;
}

static size_t size_of(const Karst__V1__Piece *piece)
{
    size_t size = sizeof(karst_piece) + piece->n_volumes * sizeof(karst_yield) +
                  piece->n_positions * (sizeof(int32_t) + sizeof(int8_t)) +
                  piece->n_indices * sizeof(uint32_t) + piece->materials.len;
    return (size + 7) & ~(size_t)7;
}

/* Eight bytes for each pointer keep the pieces aligned. */
size_t karst_pieces_size(Karst__V1__Piece *const *pieces, size_t count)
{
    size_t size = count * sizeof(uint64_t);
    for (size_t i = 0; i < count; i++)
        size += size_of(pieces[i]);
    return size;
}

static const karst_piece *copy(const Karst__V1__Piece *from, void *memory)
{
    karst_piece *piece = memory;
    karst_yield *volumes = (karst_yield *)(piece + 1);
    int32_t *positions = (int32_t *)(volumes + from->n_volumes);
    uint32_t *indices = (uint32_t *)(positions + from->n_positions);
    int8_t *normals = (int8_t *)(indices + from->n_indices);
    uint8_t *materials = (uint8_t *)(normals + from->n_normals);
    for (size_t i = 0; i < from->n_volumes; i++)
        volumes[i] = (karst_yield){from->volumes[i]->material, from->volumes[i]->removed};
    for (size_t i = 0; i < from->n_positions; i++) {
        positions[i] = from->positions[i];
        normals[i] = (int8_t)from->normals[i];
        materials[i / 3] = from->materials.data[i / 3];
    }
    for (size_t i = 0; i < from->n_indices; i++)
        indices[i] = from->indices[i];
    *piece = (karst_piece){{from->x, from->y, from->z},
                           volumes,
                           positions,
                           normals,
                           materials,
                           indices,
                           (uint32_t)from->n_volumes,
                           (uint32_t)from->materials.len,
                           (uint32_t)from->n_indices};
    return piece;
}

const karst_piece *const *karst_pieces_of_messages(Karst__V1__Piece *const *pieces, size_t count,
                                                   void *memory)
{
    const karst_piece **list = memory;
    char *room = (char *)memory + count * sizeof(uint64_t);
    for (size_t i = 0; i < count; room += size_of(pieces[i++]))
        list[i] = copy(pieces[i], room);
    return list;
}
