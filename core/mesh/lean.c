/* This file turns the content of a lean tile into lists of small numbers, and back. The bytes that
 * it reads may come from anywhere, and nothing trusts them. */
#include "core/mesh/lean.h"

#include "core/mesh/golomb.h"

enum {
    LEAN_COUNT_BITS = 16,
    /* Materials come in groups of this many vertices, so that counts and lengths fit 16 bits. */
    LEAN_GROUP = 1 << 15,
    LEAN_BORDER_MAX = KARST_FACES * 2 * KARST_TILE_CELLS * KARST_POINTS_SIDE
};

static uint16_t *take_numbers(karst_scratch *scratch, int32_t count)
{
    return KARST_TAKE(scratch, uint16_t, count + KARST_GOLOMB_BLOCK);
}

/* Steps of 0, -1, 1, -2 and so on, modulo 256, become the numbers 0, 1, 2, 3. */
KARST_INLINE uint16_t number_of_step(int32_t step)
{
    return (uint8_t)((uint8_t)step << 1 ^ (int8_t)step >> 7);
}

KARST_INLINE uint8_t step_of_number(uint16_t number)
{
    return (uint8_t)(number >> 1 ^ -(number & 1));
}

/* ---- The border ---- */

KARST_VECTORIZED(mark_border, (const karst_edges *edges, uint8_t *restrict marks), (edges, marks))
{
    for (int axis = 0; axis < 3; axis++) {
        const uint16_t *restrict points = edges->points;
        /* Whole vectors run over into the next axis's marks, which are written afterwards. */
        int32_t first = edges->first[axis], count = (edges->first[axis + 1] - first + 63) & -64;
        for (int32_t i = first; i < first + count; i++)
            marks[i] = karst_edge_faces(points[i], axis) != 0;
    }
}

karst_tile_border karst_find_border(karst_scratch *scratch, const karst_edges *edges)
{
    int32_t room = karst_min(edges->first[3], LEAN_BORDER_MAX) + KARST_LIST_SLACK, count = 0;
    karst_tile_border border = {{KARST_TAKE(scratch, uint16_t, room), {0}},
                                KARST_TAKE(scratch, int32_t, room)};
    size_t mark = scratch->used;
    uint8_t *marks = KARST_TAKE(scratch, uint8_t, edges->first[3] + KARST_LIST_SLACK);
    mark_border[scratch->isa](edges, marks);
    for (int axis = 0; axis < 3; axis++) {
        for (int32_t i = edges->first[axis], end = edges->first[axis + 1]; i < end; i++) {
            border.vertices[count] = i;
            count += marks[i];
        }
        border.edges.first[axis + 1] = count;
    }
    for (int32_t i = 0; i < count; i++)
        border.edges.points[i] = edges->points[border.vertices[i]];
    memset(border.edges.points + count, 0, KARST_LIST_SLACK * sizeof *border.edges.points);
    scratch->used = mark;
    return border;
}

/* ---- Signs ---- */

/* A sign tends to change where it changed the same way in the row before. Each of these has a bit
 * for the changes of one direction among the last 33 points, with the oldest lowest. */
typedef struct recent_changes {
    uint64_t like_next, like_last;
} recent_changes;

/* It gives the number of points that are expected to pass before the next change. */
KARST_INLINE uint32_t expected_run(recent_changes recent)
{
    return (uint32_t)karst_lowest_bit(recent.like_next) % 64;
}

KARST_INLINE recent_changes after_run(recent_changes recent, uint32_t run)
{
    int32_t shift = karst_min((int32_t)run + 1, KARST_POINTS_SIDE);
    return (recent_changes){recent.like_last >> shift,
                            recent.like_next >> shift | UINT64_C(1) << KARST_TILE_CELLS};
}

KARST_VECTORIZED(number_changes,
                 (const uint16_t *restrict changes, int32_t count, uint16_t *restrict numbers),
                 (changes, count, numbers))
{
    recent_changes recent = {0};
    for (int32_t i = 0, next = 0; i < count; next = changes[i++] + 1) {
        uint32_t run = (uint32_t)(changes[i] - next);
        numbers[i] = (uint16_t)expected_run(recent);
        recent = after_run(recent, run);
    }
    /* A run of over twice the expected length stands for itself. */
    numbers[0] = changes[0];
    for (int32_t i = 1; i < count; i++) {
        uint16_t run = (uint16_t)(changes[i] - changes[i - 1] - 1);
        numbers[i] = run > 2 * numbers[i] ? run : number_of_step(run - numbers[i]);
    }
}

static bool read_signs(karst_scratch *scratch, karst_bit_reader *in, uint8_t *signs)
{
    int32_t count = (int32_t)karst_get_bits(in, LEAN_COUNT_BITS);
    uint16_t *numbers = take_numbers(scratch, count);
    if (!karst_get_numbers(scratch->isa, in, numbers, count, UINT16_MAX))
        return false;
    recent_changes recent = {0};
    for (uint32_t i = 0, point = 0; i < (uint32_t)count; i++, point++) {
        uint32_t expected = expected_run(recent), number = numbers[i];
        uint32_t stepped = (uint8_t)(expected + step_of_number(numbers[i]));
        uint32_t run = number > 2 * expected ? number : stepped;
        recent = after_run(recent, run);
        point += run;
        if (point >= KARST_POINTS)
            return false;
        signs[point / 8] |= (uint8_t)(1 << point % 8);
    }
    karst_accumulate_changes(signs);
    return true;
}

/* ---- Crossings ---- */

KARST_VECTORIZED(number_steps,
                 (const uint8_t *restrict values, int32_t count, uint16_t *restrict numbers),
                 (values, count, numbers))
{
    numbers[0] = number_of_step(values[0]);
    for (int32_t i = 1; i < count; i++)
        numbers[i] = number_of_step(values[i] - values[i - 1]);
}

static bool read_crossings(karst_scratch *scratch, karst_bit_reader *in, int32_t count,
                           uint8_t *crossings)
{
    uint16_t *numbers = take_numbers(scratch, count);
    if (!karst_get_numbers(scratch->isa, in, numbers, count, UINT8_MAX))
        return false;
    for (int32_t i = 0; i < count; i++)
        crossings[i] = step_of_number(numbers[i]);
    uint8_t crossing = 0;
    for (int32_t i = 0; i < count; i++)
        crossings[i] = crossing = (uint8_t)(crossing + crossings[i]);
    return true;
}

/* ---- Normals ---- */

/* A vertex inside the tile gets a step of 0, and its true normal once there are triangles. */
static bool read_normals(karst_scratch *scratch, karst_bit_reader *in, const karst_edges *edges,
                         uint8_t *steps)
{
    karst_tile_border border = karst_find_border(scratch, edges);
    int32_t count = border.edges.first[3];
    uint16_t *numbers = take_numbers(scratch, count);
    for (int part = 0; part < 2; part++, steps += edges->first[3]) {
        if (!karst_get_numbers(scratch->isa, in, numbers, count, UINT8_MAX))
            return false;
        memset(steps, 0, (size_t)edges->first[3]);
        for (int32_t i = 0; i < count; i++)
            steps[border.vertices[i]] = step_of_number(numbers[i]);
    }
    return true;
}

/* ---- Materials ---- */

static void write_material_runs(karst_scratch *scratch, karst_bit_writer *out,
                                const uint8_t *materials, int32_t count)
{
    uint16_t *ids = take_numbers(scratch, count), *lengths = take_numbers(scratch, count);
    int32_t runs = 0;
    for (int32_t at = 0, last = 0, before_last = 0; at < count; runs++) {
        int32_t start = at, id = materials[at];
        uint64_t others = 0;
        for (; at < count && !others; at += karst_lowest_bit(others) / 8)
            others = karst_load_le64(materials + at) ^ (uint64_t)id * UINT64_C(0x0101010101010101);
        at = karst_min(at, count);
        lengths[runs] = (uint16_t)(at - start - 1);
        ids[runs] = (uint16_t)(id == before_last ? 0 : id);
        before_last = last;
        last = id;
    }
    karst_put_bits(out, (uint32_t)runs, LEAN_COUNT_BITS);
    karst_put_numbers(scratch->isa, out, ids, runs);
    karst_put_numbers(scratch->isa, out, lengths, runs);
}

static bool read_material_runs(karst_scratch *scratch, karst_bit_reader *in, int32_t count,
                               uint8_t *materials)
{
    int32_t runs = (int32_t)karst_get_bits(in, LEAN_COUNT_BITS), at = 0;
    uint16_t *ids = take_numbers(scratch, runs), *lengths = take_numbers(scratch, runs);
    if (!karst_get_numbers(scratch->isa, in, ids, runs, UINT8_MAX) ||
        !karst_get_numbers(scratch->isa, in, lengths, runs, UINT16_MAX))
        return false;
    for (int32_t i = 0; i < runs; at += lengths[i++] + 1) {
        if (lengths[i] >= count - at)
            return false;
        if (ids[i] == 0 && i >= 2)
            ids[i] = ids[i - 2];
        memset(materials + at, ids[i], lengths[i] + 1U);
    }
    return at == count;
}

/* ---- The whole ---- */

uint32_t karst_lean_write(karst_scratch *scratch, const karst_lean_content *content, uint8_t *bytes)
{
    karst_isa isa = scratch->isa;
    karst_bit_writer out = {bytes};
    size_t mark = scratch->used;
    uint16_t *numbers =
        take_numbers(scratch, karst_max(content->change_count, content->vertex_count));
    karst_put_bits(&out, (uint32_t)content->change_count, LEAN_COUNT_BITS);
    number_changes[isa](content->changes, content->change_count, numbers);
    karst_put_numbers(isa, &out, numbers, content->change_count);
    number_steps[isa](content->crossings, content->vertex_count, numbers);
    karst_put_numbers(isa, &out, numbers, content->vertex_count);
    for (int part = 0; part < 2 && content->border_count > 0; part++) {
        number_steps[isa](content->normals[part], content->border_count, numbers);
        karst_put_numbers(isa, &out, numbers, content->border_count);
    }
    for (int32_t at = 0; at < content->vertex_count; at += LEAN_GROUP) {
        scratch->used = mark;
        write_material_runs(scratch, &out, content->materials + at,
                            karst_min(content->vertex_count - at, LEAN_GROUP));
    }
    return (uint32_t)(out.at - bytes) + (out.count > 0);
}

bool karst_lean_read(karst_scratch *scratch, const uint8_t *bytes, size_t size, uint8_t *signs,
                     karst_surface *surface)
{
    if (size > KARST_PACKED_MAX)
        return false;
    /* With zeros after a copy, the reader has to look for the end only once in each block. */
    uint8_t *padded = memcpy(KARST_TAKE(scratch, uint8_t, size + KARST_GOLOMB_SLACK), bytes, size);
    memset(padded + size, 0, KARST_GOLOMB_SLACK);
    karst_bit_reader in = {padded, 0, 8 * (uint32_t)size};
    if (!read_signs(scratch, &in, signs))
        return false;
    surface->edges = karst_find_edges(scratch, signs);
    int32_t count = surface->edges.first[3];
    uint8_t *vertices = KARST_TAKE(scratch, uint8_t, 4 * count);
    surface->vertices = vertices;
    surface->vertices_size = 4 * (size_t)count;
    size_t mark = scratch->used;
    bool is_sound = read_crossings(scratch, &in, count, vertices) &&
                    read_normals(scratch, &in, &surface->edges, vertices + count);
    for (int32_t at = 0; is_sound && at < count; at += LEAN_GROUP)
        is_sound = read_material_runs(scratch, &in, karst_min(count - at, LEAN_GROUP),
                                      vertices + (ptrdiff_t)3 * count + at);
    scratch->used = mark;
    return is_sound && in.end - in.at < 8 && karst_peek_bits(&in) == 0;
}
