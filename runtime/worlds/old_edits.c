#include "runtime/worlds/old_edits.h"

#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "proto/messages.h"

/* ---- The ground ---- */

/* Appends a recipe without its materials' lines, which go into the palette. */
static karst_status split_recipe(karst_bytes recipe, karst_buffer *rest, karst_palette *palette,
                                 karst_problem *problem)
{
    int32_t capacity = karst_recipe_lines_max(), count = 0, kept = 0;
    karst_line *lines = malloc((size_t)capacity * sizeof *lines);
    uint8_t *room = karst_buffer_reserve(rest, recipe.size);
    if (!lines || !room) {
        free(lines);
        return karstd_no_memory("a recipe's lines", problem);
    }
    karst_status status = karst_recipe_to_lines(recipe.bytes, recipe.size, lines, capacity, &count);
    karst_palette_start(palette);
    for (int32_t i = 0; i < count && status == KARST_OK; i++) {
        if (lines[i].kind == KARST_LINE_MATERIAL)
            karst_palette_set(palette, &lines[i]);
        else
            lines[kept++] = lines[i];
    }
    rest->size = karst_recipe_from_lines(lines, kept, room, recipe.size);
    free(lines);
    return status == KARST_OK && rest->size <= recipe.size
               ? KARST_OK
               : karst_fail(problem, KARST_ERR_BAD_LAYOUT,
                            "the source's recipe was written by a newer version of Karst");
}

/* Even a further material counts. A stroke that lists all the others as those that it affects would
 * spare that one, and is baked in another way once it spares any. */
static bool are_equal_but_for_colors(const karst_palette *a, const karst_palette *b)
{
    bool are_equal = a->end == b->end;
    for (int32_t id = 1; are_equal && id < a->end; id++)
        are_equal = strcmp(a->at[id].name, b->at[id].name) == 0 &&
                    a->at[id].indestructible == b->at[id].indestructible;
    return are_equal;
}

karst_status karstd_compare_ground(uint64_t seed, karst_bytes recipe, const karst_terrain *terrain,
                                   karst_palette *palette, bool *is_same, karst_problem *problem)
{
    karst_buffer old = {0}, own = {0};
    karst_palette own_palette;
    karst_status status = split_recipe(recipe, &old, palette, problem);
    if (status == KARST_OK)
        status = split_recipe((karst_bytes){terrain->recipe, terrain->recipe_size}, &own,
                              &own_palette, problem);
    *is_same = status == KARST_OK && seed == terrain->seed && old.size == own.size &&
               memcmp(old.bytes, own.bytes, own.size) == 0 &&
               are_equal_but_for_colors(&own_palette, palette);
    karst_buffer_free(&old);
    karst_buffer_free(&own);
    return status;
}

/* ---- Edits ---- */

bool karstd_old_edits_may_not_fit(const karstd_old_edits *old, const karst_plan *plan)
{
    const karst_palette *palette = karst_plan_palette(plan);
    for (int32_t id = 1; id < old->palette.end; id++) {
        if (karst_palette_find(palette, old->palette.at[id].name) == palette->end)
            return true;
    }
    return false;
}

static karst_status translate_id(const karst_palette *from, const karst_palette *to, uint32_t *id,
                                 karst_problem *problem)
{
    if (*id >= (uint32_t)from->end)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "it uses an unknown material");
    int32_t found = karst_palette_find(to, from->at[*id].name);
    if (found == to->end)
        return karst_fail(problem, KARST_ERR_BAD_LAYOUT,
                          "it uses the material '%s', which the new layout lacks",
                          from->at[*id].name);
    *id = (uint32_t)found;
    return KARST_OK;
}

static karst_status translate_stroke(const karst_palette *from, const karst_palette *to,
                                     karst_stroke2 *stroke, karst_problem *problem)
{
    uint8_t affects[sizeof stroke->affects] = {0};
    for (uint32_t old = 1; old <= KARST_MATERIAL_MAX; old++) {
        uint32_t id = old;
        if (!(stroke->affects[old / 8] >> old % 8 & 1))
            continue;
        if (translate_id(from, to, &id, problem) != KARST_OK)
            return problem->status;
        affects[id / 8] |= (uint8_t)(1U << id % 8);
    }
    memcpy(stroke->affects, affects, sizeof affects);
    return translate_id(from, to, &stroke->material, problem);
}

static karst_status read_request(const Karst__V1__EditRecord *message, karst_edit_request *edit,
                                 karst_problem *problem)
{
    edit->time_ms = message->time_ms;
    edit->detach = message->detach;
    if (karst_edit_add_strokes(message->strokes, message->n_strokes,
                               karst_rules_of_stored(message->rules), edit, problem) != KARST_OK ||
        karst_edit_add_undo(message->undo, NULL, edit, problem) != KARST_OK ||
        karst_edit_label("id", message->id, edit->id, problem) != KARST_OK)
        return problem->status;
    return karst_edit_label("actor", message->actor, edit->actor, problem);
}

karst_status karstd_old_edit_translate(const karstd_old_edits *old, const karstd_record *record,
                                       const karst_plan *plan, karst_edit_request *edit,
                                       karst_problem *problem)
{
    Karst__V1__EditRecord *message = karstd_record_unpack(record);
    karst_status status =
        message ? read_request(message, edit, problem) : karstd_no_memory("the edit", problem);
    karst_message_free(message);
    karst_stroke2 *strokes = (void *)edit->strokes.bytes;
    for (uint32_t i = 0; i < karst_edit_count(edit) && status == KARST_OK; i++)
        status = translate_stroke(&old->palette, karst_plan_palette(plan), &strokes[i], problem);
    /* The volume was within the limit of its day. */
    return status == KARST_OK ? karst_edit_check(edit, plan, UINT64_MAX, &(uint64_t){0}, problem)
                              : status;
}
