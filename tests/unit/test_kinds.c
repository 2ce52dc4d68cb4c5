/* The tables of strokes, queries and products agree with karst.proto, and every kind that they list
 * survives the trip through messages and JSON. These tests find new kinds by themselves. */
#include "tests/support/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "proto/members.h"
#include "proto/messages.h"
#include "runtime/layout/requests.h"
#include "runtime/worlds/products.h"

static void check_kinds(const karst_member *member, const ProtobufCEnumDescriptor *values)
{
    int32_t count = (int32_t)values->n_values - 1;
    assert_in_range(count, 1, KARST_KINDS_MAX);
    for (int32_t number = 1; number <= count; number++) {
        const karst_kind *kind = member->kind(number);
        assert_non_null(kind);
        assert_int_equal(values->values[number].value, number);
        assert_int_equal(strcasecmp(strchr(values->values[number].name, '_') + 1, kind->name), 0);
        assert_int_equal(kind->needs & ~kind->takes, 0);
    }
    const int32_t unknown[] = {INT32_MIN, -1, 0, count + 1, INT32_MAX};
    for (size_t i = 0; i < sizeof unknown / sizeof *unknown; i++)
        assert_null(member->kind(unknown[i]));
}

static size_t width_of(const ProtobufCFieldDescriptor *field)
{
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return sizeof(((karst_stroke2 *)0)->affects);
    return field->type == PROTOBUF_C_TYPE_SINT64 || field->type == PROTOBUF_C_TYPE_FIXED64 ? 8 : 4;
}

static void check_members(karst_members *members, const ProtobufCMessageDescriptor *type)
{
    uint32_t covered = 0;
    for (int32_t i = 0; members(i); i++) {
        const karst_member *member = members(i);
        const ProtobufCFieldDescriptor *field = &type->fields[member->field - 1];
        uint32_t count = (uint32_t)(member->size / width_of(field));
        assert_true(count == 1 || count == 3);
        for (uint32_t k = 0; k < count; k++, covered++) {
            char name[64];
            (void)snprintf(name, sizeof name, "%s_%c", member->name, 'x' + k);
            assert_int_equal(field[k].id, member->field + k);
            assert_int_equal(field[k].type, field->type);
            /* The first point of a message has fields that are just x, y and z. */
            if (strlen(field[k].name) > 1)
                assert_string_equal(field[k].name, count == 1 ? member->name : name);
        }
        if (member->kind)
            check_kinds(member, field->descriptor);
    }
    assert_int_equal(covered, type->n_fields);
    assert_null(members(-1));
}

static void members_and_kinds_are_those_of_the_protocol(void **state)
{
    (void)state;
    check_members(karst_stroke_member, &karst__v1__stroke__descriptor);
    check_members(karst_query_member, &karst__v1__query__descriptor);
}

static void products_are_those_of_the_protocol(void **state)
{
    (void)state;
    const ProtobufCEnumDescriptor *values = &karst__v1__product__descriptor;
    for (karst_tile_product number = 1; number < KARST_PRODUCT_GLB; number++) {
        bool listed = protobuf_c_enum_descriptor_get_value(values, number) != NULL;
        assert_int_equal(karst_product_of(number) != NULL, listed);
        assert_int_equal(karst_is_product(number),
                         listed && number != KARST_PRODUCT_DENSITY_PREDICTED);
    }
    for (int32_t i = 0; karst_product_extension(i); i++)
        assert_ptr_equal(karst_product_of_extension(karst_product_extension(i))->extension,
                         karst_product_extension(i));
}

static void fill_member(const karst_member *member, void *item)
{
    int32_t *numbers = karst_member_in(member, item);
    if (member->type == KARST_MEMBER_POINT)
        *(karst_point *)numbers = (karst_point){300, -500 - (int64_t)member->field, 700};
    else if (member->type == KARST_MEMBER_SIZE || member->type == KARST_MEMBER_DIRECTION)
        memcpy(numbers, (int32_t[]){512, 640, 768}, member->size);
    else if (member->type == KARST_MEMBER_MATERIALS)
        *(uint8_t *)numbers = 6;
    else if (member->type == KARST_MEMBER_ID)
        *(uint64_t *)numbers = UINT64_C(0xf0123456789abcde);
    else if (member->type == KARST_MEMBER_CHOICE)
        *numbers = 1;
    else
        *numbers = member->type == KARST_MEMBER_MATERIAL ? 2 : KARST_UNIT;
}

/* It gives a stroke with a value in every member that its op and shape take. */
static karst_stroke2 stroke_of(karst_stroke_op op, karst_stroke_shape shape)
{
    karst_stroke2 stroke = {.op = op, .shape = shape, .rules = 2};
    uint32_t takes =
        karst_stroke_member(0)->kind(op)->takes | karst_stroke_member(1)->kind(shape)->takes;
    for (int32_t i = 0; karst_stroke_member(i); i++) {
        if (takes >> i & 1)
            fill_member(karst_stroke_member(i), &stroke);
    }
    return stroke;
}

static void for_each_stroke(void (*check)(const karst_plan *plan, karst_stroke2 stroke))
{
    karst_terrain *terrain = terrain_of_preset("noise", 1);
    for (karst_stroke_op op = 1; karst_stroke_member(0)->kind(op); op++) {
        for (karst_stroke_shape shape = 1; karst_stroke_member(1)->kind(shape); shape++)
            check(terrain->plan, stroke_of(op, shape));
    }
    free(terrain);
}

static void check_round_trips(const karst_plan *plan, karst_stroke2 stroke)
{
    Karst__V1__Stroke message = KARST__V1__STROKE__INIT;
    karst_stroke_to_message(&stroke, &message);
    karst_stroke2 back = karst_stroke_of_message(&message, stroke.rules);
    assert_memory_equal(&back, &stroke, sizeof stroke);

    karst_edit_record record = {.id = "", .actor = "", .strokes2 = &stroke, .stroke_count = 1};
    json_t *written = karst_json_record(&record, karst_legend_of(plan));
    karst_buffer text = {0};
    assert_true(karst_json_print(json_pack("{sO}", "strokes", json_object_get(written, "strokes")),
                                 false, &text));
    karst_edit_request edit = {0};
    assert_int_equal(karst_edit_read("test", text.bytes, text.size, karst_legend_of(plan), &edit,
                                     &(karst_problem){0}),
                     KARST_OK);
    assert_int_equal(karst_edit_count(&edit), 1);
    assert_memory_equal(karst_edit_strokes(&edit), &stroke, sizeof stroke);
    karst_buffer_free(&edit.strokes);
    karst_buffer_free(&text);
    json_decref(written);
}

static void every_stroke_survives_messages_and_json(void **state)
{
    (void)state;
    for_each_stroke(check_round_trips);
}

static void check_unwanted_members(const karst_plan *plan, karst_stroke2 stroke)
{
    karst_status status;
    assert_null(karst_stroke_fault2(plan, &stroke, sizeof stroke, &status));
    for (int32_t i = 0; karst_stroke_member(i); i++) {
        karst_stroke2 more = stroke;
        if (karst_member_is_set(karst_stroke_member(i), &stroke))
            continue;
        fill_member(karst_stroke_member(i), &more);
        const char *fault = karst_stroke_fault2(plan, &more, sizeof more, &status);
        assert_int_equal(status, KARST_ERR_BAD_REQUEST);
        assert_non_null(strstr(fault, karst_stroke_member(i)->name));
    }
}

static void a_member_that_is_not_taken_is_refused_by_name(void **state)
{
    (void)state;
    for_each_stroke(check_unwanted_members);
}

static void every_query_survives_messages_and_is_valid_with_defaults(void **state)
{
    (void)state;
    for (karst_query_kind kind = 1; karst_query_member(0)->kind(kind); kind++) {
        karst_query2 query = {.kind = kind, .direction = {0, 0, -1}};
        assert_null(karst_query_fault2(&query, sizeof query));
        assert_true(karst_query_work2(&query, sizeof query) > 0);
        for (int32_t i = 1; karst_query_member(i); i++)
            fill_member(karst_query_member(i), &query);
        Karst__V1__Query message = KARST__V1__QUERY__INIT;
        karst_query_to_message(&query, &message);
        karst_query2 back = karst_query_of_message(&message);
        assert_memory_equal(&back, &query, sizeof query);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_and_kinds_are_those_of_the_protocol),
        cmocka_unit_test(products_are_those_of_the_protocol),
        cmocka_unit_test(every_stroke_survives_messages_and_json),
        cmocka_unit_test(a_member_that_is_not_taken_is_refused_by_name),
        cmocka_unit_test(every_query_survives_messages_and_is_valid_with_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
