/* Surveys as people write and read them. */
#include "base/numbers.h"
#include "proto/survey/survey.h"
#include "runtime/layout/fields.h"

enum {
    DIRECTION_SCALE = 1 << 16,
    LONGEST = KARST_RAY_MAX / KARST_UNIT
};

const char *const karst_query_kinds[] = {"point", "ray", "overlap", "sweep", "spawn", NULL};

static void read_direction(const karst_fields *in, int32_t direction[3])
{
    karst_point way = {0, 0, 0};
    karst_fields_triple(in, "direction", DIRECTION_SCALE, &way);
    int64_t parts[3] = {way.x, way.y, way.z}, longest = 0;
    for (int axis = 0; axis < 3; axis++)
        longest = karst_greater(longest, karst_greater(parts[axis], -parts[axis]));
    for (int axis = 0; axis < 3; axis++)
        direction[axis] = (int32_t)(parts[axis] / (longest / INT32_MAX + 1));
}

/* In the core 0 stands for the default, which is not what a person who writes 0 means. */
static void read_length(const karst_fields *in, const char *key, int32_t *length)
{
    karst_fields_number(in, key, KARST_UNIT, 0, LONGEST, length);
    if (karst_fields_has(in, key) && *length == 0)
        *length = 1;
}

static karst_query read_query(const karst_document *document, const karst_item *item)
{
    static const char *const keys[] = {"kind",   "position", "direction", "distance",
                                       "radius", "height",   NULL};
    karst_fields in = karst_fields_open(document, item, "a query", keys);
    karst_query query = {0};
    karst_fields_require(&in, "kind");
    karst_fields_require(&in, "position");
    karst_fields_choice(&in, "kind", karst_query_kinds, &query.kind);
    query.kind += KARST_QUERY_POINT;
    karst_fields_triple(&in, "position", KARST_UNIT, &query.position);
    read_direction(&in, query.direction);
    read_length(&in, "distance", &query.distance);
    read_length(&in, "radius", &query.radius);
    read_length(&in, "height", &query.height);
    return query;
}

karst_status karst_survey_read_queries(const char *file_name, const void *text, size_t size,
                                       karst_survey *survey, karst_problem *problem)
{
    karst_document document = {.file_name = file_name, .problem = problem};
    karst_fields in =
        karst_fields_of_text(&document, text, size, "a batch", (const char *[]){"queries", NULL});
    karst_fields_require(&in, "queries");
    const karst_item *list = karst_fields_list(&in, "queries");
    for (size_t i = 0; list && i < list->count && !karst_fields_failed(&in); i++) {
        karst_query query = read_query(&document, list->entries[i].value);
        if (!karst_buffer_append(&survey->queries, &query, sizeof query))
            karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the queries");
    }
    karst_document_free(&document);
    return problem->status;
}

static json_t *normal_of(int32_t x, int32_t y, int32_t z)
{
    return json_pack("[ooo]", karst_json_ratio(x, INT16_MAX), karst_json_ratio(y, INT16_MAX),
                     karst_json_ratio(z, INT16_MAX));
}

json_t *karst_json_answer(const karst_answer *answer, karst_legend legend)
{
    return json_pack("{sb so so so ss? so}", "hit", answer->hit, "position",
                     karst_json_point(answer->position), "distance",
                     karst_json_length(answer->distance), "normal",
                     normal_of(answer->normal[0], answer->normal[1], answer->normal[2]), "material",
                     karst_legend_material(legend, answer->material), "density",
                     karst_json_length(answer->density));
}

static json_t *prop_of(const karst_prop *prop, karst_legend legend)
{
    return json_pack("{so ss ss? so so so so}", "id", karst_json_id(prop->id), "kind", prop->kind,
                     "strate", karst_legend_strate(legend, prop->strate), "position",
                     karst_json_point(prop->position), "normal",
                     normal_of(prop->normal[0], prop->normal[1], prop->normal[2]), "yaw",
                     karst_json_ratio(prop->yaw * 360, KARST_TURN), "scale",
                     karst_json_ratio(prop->scale, 1 << 16));
}

json_t *karst_json_survey(const karst_survey *survey, karst_legend legend, uint64_t revision)
{
    const karst_buffer *result = &survey->result;
    bool props = survey->kind == KARST_SURVEY_PROPS;
    json_t *list = json_array();
    for (size_t at = 0; at < result->size;
         at += props ? sizeof(karst_prop) : sizeof(karst_answer)) {
        const void *item = result->bytes + at;
        list = karst_json_append(list,
                                 props ? prop_of(item, legend) : karst_json_answer(item, legend));
    }
    return json_pack("{sI so}", "revision", (json_int_t)revision, props ? "props" : "answers",
                     list);
}
