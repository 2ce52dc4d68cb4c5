#include "proto/export/weld.h"

#include <stdlib.h>

enum {
    SPAN = KARST_TILE_CELLS * KARST_UNIT
};

typedef struct known_place {
    karstd_entry entry; /* It comes first, so that an entry's address is its place's. */
    int64_t at[3];      /* It is in 1/256 cell from the world's origin. */
    uint64_t number;
} known_place;

static bool number_vertex(karst_welder *welder, karst_tile_key key, const uint16_t position[3],
                          uint64_t *number)
{
    if (position[0] % SPAN && position[1] % SPAN && position[2] % SPAN) {
        *number = welder->count++;
        return true;
    }
    known_place wanted = {.at = {(int64_t)key.x * SPAN + position[0],
                                 (int64_t)key.y * SPAN + position[1],
                                 (int64_t)key.z * SPAN + position[2]}};
    known_place *place = (known_place *)karstd_table_find(&welder->places, wanted.at);
    if (!place) {
        place = malloc(sizeof *place);
        if (!place)
            return false;
        *place = wanted;
        place->number = welder->count++;
        karstd_table_add(&welder->places, &place->entry, place->at);
    }
    *number = place->number; // NOLINT(clang-analyzer-unix.Malloc): the table has it.
    return true;
}

const uint64_t *karst_weld(karst_welder *welder, karst_tile_key key, const karst_mesh *mesh)
{
    welder->places.key_size = sizeof(int64_t[3]);
    uint64_t *numbers = (uint64_t *)karst_buffer_reserve(
        &welder->numbers, (mesh->vertex_count + (size_t)1) * sizeof *numbers);
    for (size_t v = 0; numbers && v < mesh->vertex_count; v++) {
        if (!number_vertex(welder, key, mesh->positions + 3 * v, &numbers[v]))
            return NULL;
    }
    return numbers;
}

void karst_welder_free(karst_welder *welder)
{
    karstd_entry *next = karstd_table_next(&welder->places, NULL);
    while (next) {
        karstd_entry *entry = next;
        next = karstd_table_next(&welder->places, entry);
        free(entry);
    }
    karstd_table_free(&welder->places);
    karst_buffer_free(&welder->numbers);
}
