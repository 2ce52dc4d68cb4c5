#include "proto/edits/edit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "proto/members.h"

void karst_edit_set_rules(karst_edit_request *edit, uint32_t rules)
{
    karst_stroke2 *strokes = (void *)edit->strokes.bytes;
    edit->rules = rules;
    for (uint32_t i = 0; i < karst_edit_count(edit); i++)
        strokes[i].rules = rules;
}

karst_status karst_edit_add_strokes(Karst__V1__Stroke *const *strokes, size_t count, uint32_t rules,
                                    karst_edit_request *edit, karst_problem *problem)
{
    edit->rules = rules;
    for (size_t i = 0; i < count && i <= KARST_STROKES_MAX; i++) {
        karst_stroke2 stroke = karst_stroke_of_message(strokes[i], rules);
        if (!karst_buffer_append(&edit->strokes, &stroke, sizeof stroke))
            return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the strokes");
    }
    return KARST_OK;
}

karst_status karst_edit_add_undo(const Karst__V1__EditFilter *undo,
                                 const ProtobufCBinaryData *patch, karst_edit_request *edit,
                                 karst_problem *problem)
{
    if (undo && !(edit->undo = karst_filter_copy(undo, problem)))
        return problem->status;
    edit->has_patch = patch != NULL;
    if (!patch || patch->len == 0)
        return KARST_OK;
    if (patch->len > KARST_PATCH_BYTES)
        return karst_fail(problem, KARST_ERR_TOO_LARGE, "a patch has at most %d KiB",
                          KARST_PATCH_BYTES >> 10);
    return karst_buffer_append(&edit->patch, patch->data, patch->len)
               ? KARST_OK
               : karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the patch");
}

void karst_edit_free(karst_edit_request *edit)
{
    karst_buffer_free(&edit->strokes);
    karst_buffer_free(&edit->patch);
    karst_message_free(edit->undo);
    edit->undo = NULL;
}

karst_status karst_edit_label(const char *what, const char *text, char label[KARST_LABEL_MAX + 1],
                              karst_problem *problem)
{
    text = text ? text : "";
    (void)snprintf(label, KARST_LABEL_MAX + 1, "%s", text);
    karst_text_tame(label);
    if (strcmp(label, text) == 0)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                      "%s must be at most %d bytes of UTF-8, without control characters", what,
                      KARST_LABEL_MAX);
}

/* A filter without a condition would undo a whole world by mistake. */
static karst_status check_undo(const karst_edit_request *edit, karst_problem *problem)
{
    const Karst__V1__EditFilter *undo = edit->undo;
    if (karst_edit_count(edit) > 0 || edit->detach)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "an undo has no strokes, and does not detach");
    if (undo->n_revisions == 0 && !undo->actor[0] && !undo->box && undo->since_ms == 0)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "an undo must give revisions, an actor, a box or a time");
    return KARST_OK;
}

karst_status karst_edit_check(const karst_edit_request *edit, const karst_plan *plan,
                              uint64_t volume_limit, uint64_t *volume, karst_problem *problem)
{
    uint32_t count = karst_edit_count(edit);
    *volume = 0;
    if (edit->undo)
        return check_undo(edit, problem);
    if (edit->detach && edit->rules < 2)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "'detach' needs rules 2");
    if (edit->patch.size > 0 && !edit->detach)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "plain strokes have no patch");
    if (count == 0 || count > KARST_STROKES_MAX)
        return karst_fail(problem, count ? KARST_ERR_TOO_LARGE : KARST_ERR_BAD_REQUEST,
                          "an edit has 1 to %d strokes, not %u", KARST_STROKES_MAX, count);
    bool is_weighted = false;
    for (uint32_t i = 0; i < count; i++) {
        karst_status status;
        const char *fault =
            karst_stroke_fault2(plan, &karst_edit_strokes(edit)[i], sizeof(karst_stroke2), &status);
        if (fault)
            return karst_fail(problem, status, "stroke %u: %s", i + 1, fault);
        *volume += karst_stroke_volume2(&karst_edit_strokes(edit)[i], sizeof(karst_stroke2));
        karst_stroke_op op = karst_edit_strokes(edit)[i].op;
        is_weighted |= op == KARST_SCULPT || op == KARST_SMOOTH || op == KARST_FLATTEN;
    }
    if (*volume <= volume_limit)
        return KARST_OK;
    return karst_fail(
        problem, KARST_ERR_TOO_LARGE,
        "the strokes and up to 12 voxels around each come to %" PRIu64
        " voxels, and the limit is %" PRIu64 " (edit_volume)%s",
        *volume, volume_limit,
        is_weighted && edit->rules > 1
            ? "; a sculpt, smooth or flatten counts 2 to 5 times, by how far it can move the ground"
            : "");
}

karst_region karst_stroke_reach(const karst_stroke2 *stroke)
{
    karst_region reach;
    karst_stroke_bounds(stroke, sizeof *stroke, &reach);
    for (int axis = 0; axis < 3; axis++) {
        reach.low[axis] -= KARST_STROKE_REACH;
        reach.high[axis] += KARST_STROKE_REACH;
    }
    return reach;
}

karst_region karst_edit_reach(const karst_edit_request *edit)
{
    karst_region all = karst_stroke_reach(karst_edit_strokes(edit));
    for (uint32_t i = 1; i < karst_edit_count(edit); i++) {
        karst_region one = karst_stroke_reach(&karst_edit_strokes(edit)[i]);
        for (int axis = 0; axis < 3; axis++) {
            all.low[axis] = (int32_t)karst_lesser(all.low[axis], one.low[axis]);
            all.high[axis] = (int32_t)karst_greater(all.high[axis], one.high[axis]);
        }
    }
    return all;
}

/* ---- Writing. A record from a server may hold anything. ---- */

static const char *material_name(karst_legend legend, uint32_t id)
{
    return karst_legend_material(legend, id) ? karst_legend_material(legend, id) : "auto";
}

static json_t *materials_of(const uint8_t *mask, karst_legend legend)
{
    json_t *list = json_array();
    for (uint32_t id = 1; id <= KARST_MATERIAL_MAX; id++) {
        if (mask[id / 8] >> id % 8 & 1)
            list = karst_json_append(list, json_string(material_name(legend, id)));
    }
    return list;
}

static json_t *value_of(const karst_member *member, const void *value, karst_legend legend)
{
    const int32_t *numbers = value;
    switch (member->type) {
    case KARST_MEMBER_KIND:
    case KARST_MEMBER_CHOICE:
        return json_string(member->kind(*numbers) ? member->kind(*numbers)->name : "unknown");
    case KARST_MEMBER_POINT:
        return karst_json_point(*(const karst_point *)value);
    case KARST_MEMBER_DIRECTION:
        return json_pack("[fff]", numbers[0] / (double)KARST_DIRECTION_SCALE,
                         numbers[1] / (double)KARST_DIRECTION_SCALE,
                         numbers[2] / (double)KARST_DIRECTION_SCALE);
    case KARST_MEMBER_SIZE:
        return karst_json_point((karst_point){numbers[0], numbers[1], numbers[2]});
    case KARST_MEMBER_ANGLE:
        return karst_json_ratio((int64_t)(uint32_t)*numbers * 360, KARST_TURN);
    case KARST_MEMBER_ID:
        return karst_json_id(*(const uint64_t *)value);
    case KARST_MEMBER_MATERIAL:
        return json_string(material_name(legend, (uint32_t)*numbers));
    case KARST_MEMBER_MATERIALS:
        return materials_of(value, legend);
    default:
        return karst_json_length(*numbers);
    }
}

/* It writes the members that are set or that the op and shape take, but for an empty list or
 * choice. */
static json_t *stroke_of(const karst_stroke2 *stroke, karst_legend legend)
{
    json_t *object = json_object();
    uint32_t takes = 0;
    const karst_member *member;
    for (int32_t i = 0; (member = karst_stroke_member(i)); i++) {
        const void *value = karst_member_in(member, stroke);
        const karst_kind *kind =
            member->type == KARST_MEMBER_KIND ? member->kind(*(const int32_t *)value) : NULL;
        takes |= kind ? kind->takes : 0;
        if (member->type == KARST_MEMBER_KIND || karst_member_is_set(member, stroke) ||
            (takes >> i & 1 && member->type != KARST_MEMBER_MATERIALS &&
             member->type != KARST_MEMBER_CHOICE && member->type != KARST_MEMBER_ID))
            object = karst_json_with(object, member->name, value_of(member, value, legend));
    }
    return object;
}

static json_t *props_of(const karst_prop *props, uint32_t count, karst_legend legend)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        list = karst_json_append(list, karst_json_prop(&props[i], legend));
    return list;
}

static json_t *outcome_of(const karst_edit_record *record, karst_legend legend)
{
    json_t *removed = json_object(), *added = json_object();
    for (uint32_t i = 0; i < record->yield_count; i++) {
        const karst_yield *yield = &record->yields[i];
        if (yield->removed)
            removed = karst_json_with(removed, material_name(legend, yield->material),
                                      json_integer(yield->removed));
        if (yield->added)
            added = karst_json_with(added, material_name(legend, yield->material),
                                    json_integer(yield->added));
    }
    json_t *object =
        json_pack("{sI so so sI so so so}", "revision", (json_int_t)record->revision, "digest",
                  karst_json_id(record->digest), "chain", karst_json_hash(record->chain), "rules",
                  (json_int_t)record->rules, "changed",
                  record->has_changed ? karst_json_region(&record->changed) : json_null(),
                  "removed", removed, "added", added);
    object = karst_json_with(object, "removed_props",
                             props_of(record->removed_props, record->removed_prop_count, legend));
    if (record->undo || record->restored_prop_count > 0)
        object =
            karst_json_with(object, "restored_props",
                            props_of(record->restored_props, record->restored_prop_count, legend));
    if (record->undo)
        object = karst_json_with(object, "undone", json_integer(record->undone));
    return record->unlisted_props
               ? karst_json_with(object, "unlisted_props", json_integer(record->unlisted_props))
               : object;
}

json_t *karst_json_edited(const karst_edit_record *record, bool dry_run, bool repeated,
                          karst_legend legend)
{
    return karst_json_with(
        karst_json_with(outcome_of(record, legend), "dry_run", json_boolean(dry_run)), "repeated",
        json_boolean(repeated));
}

json_t *karst_json_record(const karst_edit_record *record, karst_legend legend)
{
    json_t *object = outcome_of(record, legend), *strokes = json_array();
    for (uint32_t i = 0; i < record->stroke_count; i++)
        strokes = karst_json_append(strokes, stroke_of(&record->strokes2[i], legend));
    object = karst_json_with(object, "id", json_string(record->id));
    object = karst_json_with(object, "actor", json_string(record->actor));
    object = karst_json_with(object, "time", karst_json_time(record->time_ms));
    if (record->detach)
        object = karst_json_with(object, "detach", json_true());
    if (record->undo)
        object = karst_json_with(object, "undo", karst_json_filter(record->undo));
    return karst_json_with(object, "strokes", strokes);
}
