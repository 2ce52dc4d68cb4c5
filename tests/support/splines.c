#include "tests/support/splines.h"

#include <stdio.h>
#include <string.h>

static void append(karst_buffer *text, const char *format, ...) KARST_PRINTF(2, 3);
static void append(karst_buffer *text, const char *format, ...)
{
    char part[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(part, sizeof part, format, arguments);
    va_end(arguments);
    assert_true(karst_buffer_append(text, part, strlen(part)));
}

static void append_spline(uint64_t *random, karst_buffer *text, const char *kind, int32_t centre)
{
    static const char *const kinds[] = {"road", "river", "tunnel"};
    kind = kind ? kind : kinds[random_between(random, 0, 2)];
    append(text, "{kind: %s, material: path, ", kind);
    append(text, "width: %d, ", 2 << random_between(random, 0, 6));
    append(text, "falloff: %d, ", 1 << random_between(random, 0, 8));
    int32_t grade = random_between(random, 0, 40);
    if (strcmp(kind, "road") == 0)
        append(text, "grade: 0.%02d, ", grade);
    append(text, "depth: %d, ", random_between(random, 0, 30));
    append(text, "wander: %d, points: [", karst_max(random_between(random, -40, 40), 0));
    for (int32_t left = random_between(random, 2, 5), x = 0, y = 0; left > 0; left--) {
        /* Now and then a point repeats the one before. */
        if (random_between(random, 0, 9) > 0) {
            x = random_between(random, -300, 300);
            y = random_between(random, -300, 300);
        }
        append(text, "[%d, %d], ", centre + x, y - centre);
    }
    append(text, "]}, ");
}

karst_terrain *random_spline_terrain(uint64_t *random, const char *kind, int32_t count)
{
    karst_buffer text = {0};
    int32_t centre = random_between(random, 0, 3) ? 0 : 1999000;
    append(&text, "{endless: true, strates: [{archetype: %s, splines: [",
           random_between(random, 0, 2) ? "custom, water: -20, height: '200 * noise2(400, 4)'"
                                        : "surface, modifiers: [{modifier: erosion}]");
    for (int32_t i = 0; i < count; i++)
        append_spline(random, &text, kind, centre);
    append(&text, "], waters: [{level: 10, mask: 'length(x - %d, y + %d) < 90'}]}]}", centre,
           centre);
    assert_true(karst_buffer_append(&text, "", 1));
    karst_terrain *terrain = terrain_of_text((const char *)text.bytes, random_bits(random));
    karst_buffer_free(&text);
    return terrain;
}

karst_tile_key tile_by_spline(uint64_t *random, const karst_plan *plan, int32_t lod_max)
{
    const karst_splines *all = &plan->strates->splines;
    const karst_spline *spline = &all->at[random_between(random, 0, all->count - 1)];
    karst_point at = spline->nodes[random_between(random, 0, spline->segment_count)].at;
    int32_t lod = karst_max(random_between(random, -3, lod_max), 0), index[3];
    for (int axis = 0; axis < 3; axis++)
        index[axis] =
            (int32_t)(karst_component(at, axis) >> (13 + lod)) + random_between(random, -2, 2) / 2;
    return (karst_tile_key){lod, index[0], index[1], index[2]};
}
