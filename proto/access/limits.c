#include "proto/access/limits.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/regions.h"
#include "proto/values.h"

/* ---- Reading. Each reader tells whether its value is well formed. ---- */

/* The op is a stroke's first member. */
static const karst_kind *op_kind(karst_stroke_op op)
{
    return karst_stroke_member(0)->kind(op);
}

static bool read_ops(const json_t *list, karst_edit_limits *limits)
{
    limits->denied_ops = UINT32_MAX;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (name && strcmp(name, "undo") == 0) {
            limits->denied_ops &= ~1U;
            continue;
        }
        karst_stroke_op op = 1;
        while (name && op_kind(op) && strcmp(op_kind(op)->name, name) != 0)
            op++;
        if (!name || !op_kind(op))
            return false;
        limits->denied_ops &= ~(1U << op);
    }
    return json_is_array(list);
}

static bool read_materials(const json_t *list, karst_material_limit *limit)
{
    limit->is_set = true;
    for (size_t i = 0, used = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!name || !karst_name_valid(name, strlen(name)) || strcmp(name, "auto") == 0 ||
            used + strlen(name) + 1 >= sizeof limit->names)
            return false;
        used += (size_t)snprintf(limit->names + used, sizeof limit->names - used, "%s,", name);
    }
    return json_is_array(list);
}

static bool read_adds(const json_t *list, karst_edit_limits *limits)
{
    return read_materials(list, &limits->adds);
}

static bool read_removes(const json_t *list, karst_edit_limits *limits)
{
    return read_materials(list, &limits->removes);
}

static bool read_whole(const json_t *value, int32_t least, int32_t *whole)
{
    double number = json_number_value(value);
    if (!json_is_number(value) || number < least || number > KARST_WORLD_EDGE)
        return false;
    *whole = (int32_t)number;
    return *whole == number;
}

static bool read_size(const json_t *value, karst_edit_limits *limits)
{
    return read_whole(value, 1, &limits->places.size);
}

static bool read_box(const json_t *object, karst_region *box)
{
    const json_t *from = json_object_get(object, "from"), *to = json_object_get(object, "to");
    if (json_object_size(object) != 2 || json_array_size(from) != 3 || json_array_size(to) != 3)
        return false;
    for (size_t axis = 0; axis < 3; axis++) {
        if (!read_whole(json_array_get(from, axis), -KARST_WORLD_EDGE, &box->low[axis]) ||
            !read_whole(json_array_get(to, axis), box->low[axis] + 1, &box->high[axis]))
            return false;
        box->high[axis]--;
    }
    return true;
}

static bool read_boxes(const json_t *list, karst_edit_limits *limits)
{
    limits->places.has_boxes = true;
    if (!json_is_array(list) || json_array_size(list) > KARST_LIMIT_BOXES_MAX)
        return false;
    for (; limits->places.box_count < json_array_size(list); limits->places.box_count++) {
        if (!read_box(json_array_get(list, limits->places.box_count),
                      &limits->places.boxes[limits->places.box_count]))
            return false;
    }
    return true;
}

#define SPACED_NAME(name, ...) " " #name
#define MATERIAL_NAMES "a list of materials' names, of under 1024 bytes in all"

static const struct key {
    const char *name, *form;
    bool (*read)(const json_t *value, karst_edit_limits *limits);
} KEYS[] = {
    {"ops", "a list of:" KARST_STROKE_OPS(SPACED_NAME) " undo", read_ops},
    {"adds", MATERIAL_NAMES, read_adds},
    {"removes", MATERIAL_NAMES, read_removes},
    {"size", "a whole number of voxels, from 1", read_size},
    {"boxes",
     "a list of at most 32 of {\"from\": [X, Y, Z], \"to\": [X, Y, Z]}, in whole voxels, with "
     "'from' below 'to'",
     read_boxes}};

karst_status karst_limits_read(const json_t *claim, karst_edit_limits *limits,
                               karst_problem *problem)
{
    size_t known = 0;
    for (const struct key *key = KEYS; key < KEYS + sizeof KEYS / sizeof *KEYS; key++) {
        const json_t *value = json_object_get(claim, key->name);
        known += value != NULL;
        if (value && !key->read(value, limits))
            return karst_fail(problem, KARST_ERR_UNAUTHORIZED,
                              "the token's " KARST_LIMITS_CLAIM ".%s must be %s", key->name,
                              key->form);
    }
    if (json_is_object(claim) && known == json_object_size(claim))
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_UNAUTHORIZED,
                      "the token's " KARST_LIMITS_CLAIM
                      " must be an object with no keys but ops, adds, removes, size and boxes");
}

/* ---- Checking ---- */

static bool is_in_a_box(const karst_place_limits *places, const karst_region *reach)
{
    for (uint32_t i = 0; i < places->box_count; i++) {
        if (karst_region_contains(&places->boxes[i], reach))
            return true;
    }
    return !places->has_boxes;
}

karst_status karst_limits_check_region(const karst_edit_restraints *restraints,
                                       const karst_region *voxels, karst_problem *problem)
{
    if (is_in_a_box(&restraints->places, voxels))
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_FORBIDDEN,
                      "the edit would change ground outside the token's boxes (" KARST_LIMITS_CLAIM
                      ".boxes)");
}

/* A material that a stroke names is refused even where it adds no voxel, since paint on air would
 * pass to whatever rock later grew there. */
static karst_status check_stroke(const karst_edit_limits *limits, const karst_plan *plan,
                                 const karst_edit_request *edit, uint32_t index,
                                 karst_problem *problem)
{
    const karst_stroke2 *stroke = &karst_edit_strokes(edit)[index];
    karst_region reach = karst_stroke_reach(stroke);
    if (limits->denied_ops >> stroke->op & 1)
        return karst_fail(problem, KARST_ERR_FORBIDDEN,
                          "stroke %u: the token may not %s (" KARST_LIMITS_CLAIM ".ops)", index + 1,
                          op_kind(stroke->op)->name);
    if (edit->restraints.may_not_add[stroke->material])
        return karst_fail(problem, KARST_ERR_FORBIDDEN,
                          "stroke %u: the token may not add %s (" KARST_LIMITS_CLAIM ".adds)",
                          index + 1, karst_plan_material(plan, stroke->material)->name);
    if (!is_in_a_box(&limits->places, &reach))
        return karst_fail(problem, KARST_ERR_FORBIDDEN,
                          "stroke %u: it and %d voxels around it lie in none of the token's boxes "
                          "(" KARST_LIMITS_CLAIM ".boxes)",
                          index + 1, KARST_STROKE_REACH);
    return KARST_OK;
}

/* The size is that of the whole edit, or many small strokes could do the work of a large one. */
karst_status karst_limits_check_span(const karst_edit_restraints *restraints,
                                     const karst_region *changed, karst_problem *problem)
{
    int32_t size = restraints->places.size;
    for (int axis = 0; size && axis < 3; axis++) {
        /* Bounds end one voxel past their shape. */
        int64_t span = (int64_t)changed->high[axis] - changed->low[axis] - 1;
        if (span > size)
            return karst_fail(problem, KARST_ERR_FORBIDDEN,
                              "the edit spans %" PRId64 " voxels along %c, and the token allows %d "
                              "(" KARST_LIMITS_CLAIM ".size)",
                              span, 'x' + axis, size);
    }
    return KARST_OK;
}

static bool denies(const karst_material_limit *limit, const karst_material *material)
{
    return limit->is_set && !karst_list_has(limit->names, material->name);
}

void karst_limits_apply(const karst_edit_limits *limits, const karst_plan *plan,
                        karst_edit_request *edit)
{
    karst_edit_restraints *restraints = &edit->restraints;
    const karst_material *material;
    for (uint32_t id = 1; (material = karst_plan_material(plan, id)); id++) {
        restraints->may_not_add[id] = denies(&limits->adds, material);
        restraints->may_not_remove[id] = denies(&limits->removes, material);
    }
    restraints->places = limits->places;
    if (edit->undo && limits->denied_ops & 1)
        karst_fail(&restraints->refusal, KARST_ERR_FORBIDDEN,
                   "the token may not undo (" KARST_LIMITS_CLAIM ".ops)");
    for (uint32_t i = 0; i < karst_edit_count(edit); i++) {
        if (check_stroke(limits, plan, edit, i, &restraints->refusal) != KARST_OK)
            return;
    }
    if (karst_edit_count(edit) == 0)
        return;
    karst_region bounds = karst_region_widened(karst_edit_reach(edit), -KARST_STROKE_REACH);
    karst_limits_check_span(restraints, &bounds, &restraints->refusal);
}

karst_status karst_limits_check_outcome(const karst_edit_restraints *restraints,
                                        const karst_plan *plan, const karst_outcome *outcome,
                                        karst_problem *problem)
{
    for (uint32_t id = 1; id <= KARST_MATERIAL_MAX; id++) {
        bool adds = outcome->added[id] && restraints->may_not_add[id];
        if (adds || (outcome->removed[id] && restraints->may_not_remove[id]))
            return karst_fail(problem, KARST_ERR_FORBIDDEN,
                              "the edit would %s %s, which the token may not (" KARST_LIMITS_CLAIM
                              ".%s)",
                              adds ? "add" : "remove", karst_plan_material(plan, id)->name,
                              adds ? "adds" : "removes");
    }
    return KARST_OK;
}
