/* Edits as people write and read them. */
#include <string.h>
#include <time.h>

#include "base/numbers.h"
#include "proto/edits/edit.h"
#include "runtime/layout/fields.h"
#include "runtime/layout/param.h"

const char *const karst_stroke_ops[] = {"dig", "fill", "sculpt", "paint", "restore", NULL};
const char *const karst_stroke_shapes[] = {"sphere", "box", "capsule", NULL};

enum {
    /* Sizes are read up to here, so that the core can say what its limit is. */
    READABLE = 1 << 22,
    DEGREE = 1 << 16
};

static uint32_t read_material(const karst_fields *in, const karst_entry *entry, int32_t least)
{
    int32_t id = 0;
    karst_fields_param(in, entry,
                       &(karst_param){"material", KARST_PARAM_MATERIAL, least, KARST_MATERIAL_MAX},
                       &id);
    return karst_fields_failed(in) ? 0 : (uint32_t)id;
}

static void read_materials(const karst_fields *in, karst_stroke *stroke)
{
    if (karst_fields_has(in, "material"))
        stroke->material = read_material(in, karst_item_find(in->mapping, "material"), 0);
    const karst_item *list = karst_fields_list(in, "affects");
    if (list && list->count == 0)
        karst_fields_fail(in, KARST_ERR_BAD_REQUEST,
                          "'affects' lists no material; leave it out to affect all");
    for (size_t i = 0; list && i < list->count; i++) {
        uint32_t id = read_material(
            in,
            &(karst_entry){karst_item_find(in->mapping, "affects")->key, list->entries[i].value},
            1);
        stroke->affects[id / 8] |= (uint8_t)(1 << id % 8);
    }
}

static void read_shape(const karst_fields *in, karst_stroke *stroke)
{
    karst_point size = {0, 0, 0};
    int32_t yaw = 0;
    karst_fields_choice(in, "shape", karst_stroke_shapes, &stroke->shape);
    stroke->shape += KARST_SPHERE;
    karst_fields_require(in, "center");
    karst_fields_require(in, stroke->shape == KARST_BOX ? "size" : "radius");
    if (stroke->shape == KARST_CAPSULE)
        karst_fields_require(in, "end");
    karst_fields_triple(in, "center", KARST_UNIT, &stroke->center);
    karst_fields_triple(in, "end", KARST_UNIT, &stroke->end);
    karst_fields_triple(in, "size", KARST_UNIT, &size);
    karst_fields_number(in, "radius", KARST_UNIT, 0, READABLE, &stroke->radius);
    karst_fields_number(in, "yaw", DEGREE, -3600, 3600, &yaw);
    stroke->size[0] = karst_within(size.x, INT32_MAX);
    stroke->size[1] = karst_within(size.y, INT32_MAX);
    stroke->size[2] = karst_within(size.z, INT32_MAX);
    /* Ten whole turns make it positive, so that the division rounds to nearest. */
    stroke->yaw = (uint32_t)((yaw + 3600 * DEGREE + 180) / 360 % KARST_TURN);
}

static karst_stroke read_stroke(const karst_document *document, const karst_item *item)
{
    static const char *const keys[] = {"op",  "shape",    "center",   "radius",  "end", "size",
                                       "yaw", "strength", "material", "affects", NULL};
    karst_fields in = karst_fields_open(document, item, "a stroke", keys);
    karst_stroke stroke = {0};
    karst_fields_require(&in, "op");
    karst_fields_choice(&in, "op", karst_stroke_ops, &stroke.op);
    stroke.op += KARST_DIG;
    read_shape(&in, &stroke);
    stroke.strength = stroke.op == KARST_SCULPT ? KARST_UNIT : 0;
    karst_fields_number(&in, "strength", KARST_UNIT, -KARST_STRENGTH_MAX / KARST_UNIT,
                        KARST_STRENGTH_MAX / KARST_UNIT, &stroke.strength);
    if (stroke.op == KARST_PAINT)
        karst_fields_require(&in, "material");
    read_materials(&in, &stroke);
    return stroke;
}

static void read_label(const karst_fields *in, const char *key, char label[KARST_LABEL_MAX + 1])
{
    const char *text = NULL;
    karst_problem problem;
    karst_fields_text(in, key, &text);
    if (karst_edit_label(key, text, label, &problem) != KARST_OK)
        karst_fields_fail(in, problem.status, problem.message);
}

karst_status karst_edit_read(const char *file_name, const void *text, size_t size,
                             karst_legend legend, karst_edit_request *edit, karst_problem *problem)
{
    static const char *const keys[] = {"strokes",           "id",      "actor",
                                       "expected_revision", "dry_run", NULL};
    karst_document document = {.file_name = file_name,
                               .problem = problem,
                               .palette = legend.palette,
                               .has_fixed_palette = true};
    karst_fields in = karst_fields_of_text(&document, text, size, "an edit", keys);
    read_label(&in, "id", edit->id);
    read_label(&in, "actor", edit->actor);
    edit->has_expected = karst_fields_has(&in, "expected_revision");
    karst_fields_unsigned(&in, "expected_revision", &edit->expected_revision);
    karst_fields_switch(&in, "dry_run", &edit->dry_run);
    karst_fields_require(&in, "strokes");
    const karst_item *list = karst_fields_list(&in, "strokes");
    for (size_t i = 0; list && i < list->count && !karst_fields_failed(&in); i++) {
        karst_stroke stroke = read_stroke(&document, list->entries[i].value);
        if (!karst_buffer_append(&edit->strokes, &stroke, sizeof stroke))
            karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the strokes");
    }
    karst_document_free(&document);
    return problem->status;
}

/* ---- Writing. A record from a server may hold anything. ---- */

static const char *material_name(karst_legend legend, uint32_t id)
{
    return karst_legend_material(legend, id) ? karst_legend_material(legend, id) : "auto";
}

static json_t *with_shape(json_t *object, const karst_stroke *stroke)
{
    const int32_t *size = stroke->size;
    object = karst_json_with(object, "center", karst_json_point(stroke->center));
    if (stroke->shape == KARST_CAPSULE)
        object = karst_json_with(object, "end", karst_json_point(stroke->end));
    if (stroke->shape != KARST_BOX)
        return karst_json_with(object, "radius", karst_json_length(stroke->radius));
    object =
        karst_json_with(object, "size", karst_json_point((karst_point){size[0], size[1], size[2]}));
    return karst_json_with(object, "yaw", karst_json_ratio((int64_t)stroke->yaw * 360, KARST_TURN));
}

static json_t *stroke_of(const karst_stroke *stroke, karst_legend legend)
{
    bool known = stroke->op >= KARST_DIG && stroke->op <= KARST_RESTORE &&
                 stroke->shape >= KARST_SPHERE && stroke->shape <= KARST_CAPSULE;
    json_t *object = with_shape(
        json_pack("{ss ss}", "op", known ? karst_stroke_ops[stroke->op - KARST_DIG] : "unknown",
                  "shape", known ? karst_stroke_shapes[stroke->shape - KARST_SPHERE] : "unknown"),
        stroke);
    if (stroke->op == KARST_SCULPT)
        object = karst_json_with(object, "strength", karst_json_length(stroke->strength));
    if (stroke->op == KARST_FILL || stroke->op == KARST_PAINT)
        object = karst_json_with(object, "material",
                                 json_string(material_name(legend, stroke->material)));
    static const uint8_t any[sizeof stroke->affects] = {0};
    if (memcmp(stroke->affects, any, sizeof any) == 0)
        return object;
    json_t *affects = json_array();
    for (uint32_t id = 1; id <= KARST_MATERIAL_MAX; id++) {
        if (stroke->affects[id / 8] >> id % 8 & 1)
            affects = karst_json_append(affects, json_string(material_name(legend, id)));
    }
    return karst_json_with(object, "affects", affects);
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
    return json_pack("{sI so so so so so}", "revision", (json_int_t)record->revision, "digest",
                     karst_json_id(record->digest), "chain", karst_json_hash(record->chain),
                     "changed",
                     record->has_changed ? karst_json_region(&record->changed) : json_null(),
                     "removed", removed, "added", added);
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
    char when[64] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)(record->time_ms / 1000)}, &parts))
        (void)strftime(when, sizeof when, "%Y-%m-%dT%H:%M:%S", &parts);
    json_t *object = outcome_of(record, legend), *strokes = json_array();
    for (uint32_t i = 0; i < record->stroke_count; i++)
        strokes = karst_json_append(strokes, stroke_of(&record->strokes[i], legend));
    object = karst_json_with(object, "id", json_string(record->id));
    object = karst_json_with(object, "actor", json_string(record->actor));
    object = karst_json_with(object, "time",
                             json_sprintf("%s.%03dZ", when, (int)(record->time_ms % 1000)));
    return karst_json_with(object, "strokes", strokes);
}
