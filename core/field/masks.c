#include "core/field/masks.h"

#include <string.h>

#include "core/field/op.h"
#include "core/math/hash.h"

const char *const karst_reads_nothing[] = {NULL};
const char *const karst_reads_column[] = {"x", "y", NULL};
const char *const karst_reads_place[] = {"x", "y", "z", NULL};
const char *const karst_reads_density[] = {"x", "y", "z", "density", NULL};

const karst_program *karst_mask_of(const karst_program *programs, const karst_node *node)
{
    for (int32_t i = 0; i < node->schema->param_count; i++)
        if (strcmp(node->schema->params[i].name, "mask") == 0)
            return karst_program_of(programs, node->values[i]);
    return NULL;
}

bool karst_mask_admits(const karst_program *mask, karst_point place, uint64_t id)
{
    return !mask || karst_happens(karst_salt_text(id, "mask"), 0,
                                  2 * karst_mask_share(karst_program_at(mask, place)));
}

/* ---- Fading what an op draws ---- */

enum {
    SHARE_BITS = 14,
    WHOLE = 1 << SHARE_BITS
};

KARST_VECTORIZED(fade_samples,
                 (const int16_t *restrict before, const int16_t *restrict shares, int32_t count,
                  int16_t *restrict samples),
                 (before, shares, count, samples))
{
    for (int32_t i = 0; i < (count & -KARST_LANES_MAX); i++)
        samples[i] = (int16_t)(before[i] + ((samples[i] - before[i]) * shares[i] >> SHARE_BITS));
}

KARST_VECTORIZED(fade_tint,
                 (const uint8_t *restrict before, const int16_t *restrict shares, int32_t count,
                  uint8_t *restrict tint),
                 (before, shares, count, tint))
{
    for (int32_t i = 0; i < (count & -KARST_LANES_MAX); i++) {
        uint8_t old = before[i], drawn = tint[i];
        tint[i] = shares[i] < WHOLE / 2 ? old : drawn;
    }
}

static void keep_before(const karst_canvas *canvas, karst_masking *masking, size_t count)
{
    if (masking->before.stride == 0)
        *masking = (karst_masking){karst_grid_take(canvas->scratch, &canvas->box),
                                   karst_grid_take(canvas->scratch, &canvas->box),
                                   KARST_TAKE(canvas->scratch, uint8_t, count)};
    memcpy(masking->before.samples, canvas->grid->samples, count * sizeof(int16_t));
    if (canvas->tint)
        memcpy(masking->tint, canvas->tint, count);
    else
        memset(masking->tint, 0, count);
}

void karst_draw_masked(karst_canvas *canvas, karst_masking *masking, const karst_program *mask,
                       void (*draw)(const void *state, karst_canvas *canvas), const void *state)
{
    karst_scratch *scratch = canvas->scratch;
    /* The rise is that at its first use, which must not depend on whether this op is left out. */
    if (canvas->grid && canvas->strate->apron)
        karst_canvas_rise(canvas);
    karst_scope scope = karst_scope_of_box(scratch->isa, &canvas->box);
    karst_span range = karst_program_bound(mask, &scope);
    if (range.high <= 0)
        return;
    if (!canvas->grid || range.low >= KARST_VALUE_ONE) {
        karst_interval before = canvas->bound;
        draw(state, canvas);
        if (range.low < KARST_VALUE_ONE)
            canvas->bound = karst_interval_hull(canvas->bound, before);
        return;
    }
    int32_t count = canvas->grid->stride * canvas->box.size[2];
    keep_before(canvas, masking, (size_t)count);
    karst_program_fill(mask, scratch, &masking->shares,
                       (karst_narrowing){KARST_VALUE_BITS - SHARE_BITS, 0, WHOLE});
    if (!karst_scratch_has_room(scratch))
        return;
    draw(state, canvas);
    const int16_t *shares = masking->shares.samples;
    fade_samples[scratch->isa](masking->before.samples, shares, count, canvas->grid->samples);
    if (canvas->tint)
        fade_tint[scratch->isa](masking->tint, shares, count, canvas->tint);
}

/* ---- Density from an expression ---- */

void karst_draw_density(karst_canvas *canvas, const karst_program *density)
{
    const karst_narrowing to_cells = {KARST_VALUE_TO_UNIT + canvas->box.lod, -KARST_FAR, KARST_FAR};
    if (canvas->grid) {
        karst_program_fill(density, canvas->scratch, canvas->grid, to_cells);
        return;
    }
    karst_scope scope = karst_scope_of_box(canvas->scratch->isa, &canvas->box);
    scope.inputs[KARST_INPUT_DENSITY] = karst_span_of_density(canvas->bound, canvas->box.lod);
    karst_span range = karst_program_bound(density, &scope);
    canvas->bound =
        (karst_interval){karst_narrowed(to_cells, range.low), karst_narrowed(to_cells, range.high)};
}
