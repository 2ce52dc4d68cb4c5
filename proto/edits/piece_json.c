/* A mesh can have over 100,000 numbers. Making a json_t of each would hold up the server's loop, so
 * they are written as text. */
#include "proto/edits/piece_json.h"

#include <string.h>

enum {
    NUMBER_MAX = 24, /* A number and its comma take fewer bytes. */
    UNIT_PLACES = 8, /* This many decimal places give any number of 256ths exactly. */
    NORMAL_PLACES = 3
};

static const char *name_of(karst_legend legend, uint32_t material)
{
    const char *name = karst_legend_material(legend, material);
    return name ? name : "unknown";
}

json_t *karst_json_piece(const karst_piece *piece, karst_legend legend)
{
    json_t *volume = json_object();
    for (uint32_t i = 0; i < piece->volume_count; i++)
        volume = karst_json_with(volume, name_of(legend, piece->volumes[i].material),
                                 json_integer(piece->volumes[i].removed));
    return json_pack("{so so}", "volume", volume, "center", karst_json_point(piece->center));
}

static bool put(karst_buffer *text, const char *words)
{
    return karst_buffer_append(text, words, strlen(words));
}

/* It writes `part` over `whole`, cut off after `places`, as item `index` of a list. */
static bool put_number(karst_buffer *text, size_t index, int64_t part, int64_t whole, int places)
{
    char digits[NUMBER_MAX], *start = digits + NUMBER_MAX - UNIT_PLACES - 1, *end = start;
    int64_t size = part < 0 ? -part : part;
    for (int64_t rest = size / whole; rest > 0 || start == end; rest /= 10)
        *--start = (char)('0' + rest % 10);
    if (part < 0)
        *--start = '-';
    if (index > 0)
        *--start = ',';
    if (size % whole)
        *end++ = '.';
    for (int64_t rest = size % whole; rest > 0 && places-- > 0; rest = rest * 10 % whole)
        *end++ = (char)('0' + rest * 10 / whole);
    return karst_buffer_append(text, start, (size_t)(end - start));
}

static bool put_mesh(karst_buffer *text, const karst_piece *piece)
{
    size_t components = 3 * (size_t)piece->vertex_count;
    bool fits = put(text, ", \"mesh\": {\"positions\": [");
    for (size_t i = 0; fits && i < components; i++)
        fits = put_number(text, i, piece->positions[i], KARST_UNIT, UNIT_PLACES);
    fits = fits && put(text, "], \"normals\": [");
    for (size_t i = 0; fits && i < components; i++)
        fits = put_number(text, i, piece->normals[i], INT8_MAX, NORMAL_PLACES);
    fits = fits && put(text, "], \"materials\": [");
    for (size_t i = 0; fits && i < piece->vertex_count; i++)
        fits = put_number(text, i, piece->materials[i], 1, 0);
    fits = fits && put(text, "], \"indices\": [");
    for (size_t i = 0; fits && i < piece->index_count; i++)
        fits = put_number(text, i, piece->indices[i], 1, 0);
    return fits && put(text, "]}");
}

/* It prints an object that has a member, without its closing brace. */
static bool put_unclosed(karst_buffer *text, json_t *object)
{
    if (!karst_json_print(object, false, text))
        return false;
    text->size -= strlen("}\n");
    return true;
}

bool karst_json_print_detached(json_t *reply, const karst_piece *const *pieces, size_t count,
                               karst_legend legend, karst_buffer *text)
{
    bool fits = put_unclosed(text, reply) && put(text, ", \"detached\": [");
    for (size_t i = 0; fits && i < count; i++)
        fits = (i == 0 || put(text, ", ")) &&
               put_unclosed(text, karst_json_piece(pieces[i], legend)) &&
               put_mesh(text, pieces[i]) && put(text, "}");
    return fits && put(text, "]}\n");
}
