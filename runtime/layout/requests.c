#include "runtime/layout/requests.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "proto/members.h"
#include "proto/values.h"
#include "runtime/layout/decimal.h"
#include "runtime/layout/fields.h"
#include "runtime/layout/param.h"

enum {
    DEGREE = 1 << 16
};

/* ---- Members, by their type. Each is known to be there. ---- */

static uint32_t read_material(const karst_fields *in, const karst_entry *entry, int32_t least)
{
    if (karst_fields_failed(in))
        return 0;
    int32_t id = 0;
    karst_fields_param(in, entry,
                       &(karst_param){"material", KARST_PARAM_MATERIAL, least, KARST_MATERIAL_MAX},
                       &id);
    if (!karst_fields_failed(in))
        return (uint32_t)id;
    karst_problem refusal = *in->document->problem;
    if (!strstr(refusal.message, "did you mean"))
        karst_fail(in->document->problem, refusal.status,
                   "%s; 'karst world show' lists the world's palette", refusal.message);
    return 0;
}

static void read_triple(const karst_fields *in, const char *key, int32_t scale, karst_point *value)
{
    const karst_item *list =
        karst_fields_has(in, key) ? karst_item_find(in->mapping, key)->value : NULL;
    if (list && list->kind == KARST_ITEM_LIST && list->count != 3) {
        karst_document_fail(in->document, list->place,
                            "'%s' must be three numbers, as in [0, 0, 2.5], but has %zu", key,
                            list->count);
        in->document->problem->status = KARST_ERR_BAD_REQUEST;
    }
    karst_fields_triple(in, key, scale, value);
}

static void read_materials(const karst_fields *in, const char *key, uint8_t *mask)
{
    const karst_item *list = karst_fields_list(in, key);
    if (list && list->count == 0) {
        karst_problem empty;
        karst_fail(&empty, KARST_ERR_BAD_REQUEST, "'%s' lists no material; leave it out for all",
                   key);
        karst_fields_fail(in, empty.status, empty.message);
    }
    for (size_t i = 0; list && i < list->count; i++) {
        karst_entry entry = {karst_item_find(in->mapping, key)->key, list->entries[i].value};
        uint32_t id = read_material(in, &entry, 1);
        mask[id / 8] |= (uint8_t)(1 << id % 8);
    }
}

static void read_size(const karst_fields *in, const char *key, int32_t size[3])
{
    karst_point sides = {0, 0, 0};
    read_triple(in, key, KARST_UNIT, &sides);
    size[0] = karst_within(sides.x, INT32_MAX);
    size[1] = karst_within(sides.y, INT32_MAX);
    size[2] = karst_within(sides.z, INT32_MAX);
}

static void read_direction(const karst_fields *in, const char *key, int32_t direction[3])
{
    karst_point delta = {0, 0, 0};
    read_triple(in, key, KARST_DIRECTION_SCALE, &delta);
    int64_t components[3] = {delta.x, delta.y, delta.z}, longest = 0;
    for (int axis = 0; axis < 3; axis++)
        longest = karst_greater(longest, karst_greater(components[axis], -components[axis]));
    for (int axis = 0; axis < 3; axis++)
        direction[axis] = (int32_t)(components[axis] / (longest / INT32_MAX + 1));
}

static void read_angle(const karst_fields *in, const karst_member *member, uint32_t *angle)
{
    int32_t degrees = 0;
    karst_fields_number(in, member->name, DEGREE, member->min, member->max, &degrees);
    /* Adding whole turns makes it positive, so that the division rounds to nearest. */
    *angle = (uint32_t)((degrees + INT64_C(36000) * DEGREE + 180) / 360 % KARST_TURN);
}

/* Where the range depends on the kind, the core names it. Only a number that no kind could take is
 * refused here, as a bad request, which is what clients of release 0.1.0 expect. */
static void read_length(const karst_fields *in, const karst_member *member, int32_t *length)
{
    enum {
        READABLE = (1 << 22) * KARST_UNIT
    };
    const karst_entry *entry = karst_item_find(in->mapping, member->name);
    karst_decimal number = {0};
    if (member->max) {
        karst_fields_number(in, member->name, KARST_UNIT, member->min, member->max, length);
    } else if (karst_decimal_parse(entry->value->text, KARST_UNIT, &number) &&
               llabs(number.value) <= READABLE) {
        *length = (int32_t)number.value;
    } else {
        karst_entry_refuse(in->document, entry, number.value ? "a far smaller number" : "a number",
                           "");
        in->document->problem->status = KARST_ERR_BAD_REQUEST;
    }
    /* A person who writes 0 does not mean the default that it stands for. */
    if (member->type == KARST_MEMBER_OPTIONAL_LENGTH && *length == 0)
        *length = 1;
}

static void read_id(const karst_fields *in, const char *key, uint64_t *id)
{
    const char *text = NULL;
    karst_problem problem;
    karst_fields_text(in, key, &text);
    if (text && karst_parse_id(key, text, id, &problem) != KARST_OK)
        karst_fields_fail(in, problem.status, problem.message);
}

/* A kind that is left out is the first. */
static int32_t read_kind(const karst_fields *in, const karst_member *member)
{
    const char *names[KARST_KINDS_MAX + 1];
    int32_t index = 0;
    karst_member_names(member, names);
    karst_fields_choice(in, member->name, names, &index);
    return index + 1;
}

static void read_value(const karst_fields *in, const karst_member *member, void *value)
{
    switch (member->type) {
    case KARST_MEMBER_CHOICE:
        *(int32_t *)value = read_kind(in, member);
        break;
    case KARST_MEMBER_POINT:
        read_triple(in, member->name, KARST_UNIT, value);
        break;
    case KARST_MEMBER_SIZE:
        read_size(in, member->name, value);
        break;
    case KARST_MEMBER_DIRECTION:
        read_direction(in, member->name, value);
        break;
    case KARST_MEMBER_ANGLE:
        read_angle(in, member, value);
        break;
    case KARST_MEMBER_ID:
        read_id(in, member->name, value);
        break;
    case KARST_MEMBER_MATERIAL:
        *(uint32_t *)value = read_material(in, karst_item_find(in->mapping, member->name), 0);
        break;
    case KARST_MEMBER_MATERIALS:
        read_materials(in, member->name, value);
        break;
    default:
        read_length(in, member, value);
    }
}

/* ---- Strokes and queries ---- */

/* A box that does not say its shape lacks that, and not a sphere's radius. */
static void require_implied(const karst_fields *in, const karst_member *member, uint32_t given)
{
    int32_t implied = karst_member_implied(member, given);
    if (karst_fields_has(in, member->name) || implied == 1 || !(member->kind(1)->needs & ~given))
        return;
    karst_phrase message;
    (void)snprintf(message.text, sizeof message.text, "%s with these keys needs \"%s\": \"%s\"",
                   in->what, member->name, member->kind(implied)->name);
    karst_fields_fail(in, KARST_ERR_BAD_REQUEST, message.text);
}

static void read_members(const karst_fields *in, karst_members *members, void *item)
{
    uint32_t needs = 0, given = 0;
    const karst_member *member;
    for (int32_t i = 0; (member = members(i)); i++)
        given |= (uint32_t)karst_fields_has(in, member->name) << i;
    for (int32_t i = 0; (member = members(i)); i++) {
        if (member->required || needs >> i & 1)
            karst_fields_require(in, member->name);
        if (member->type == KARST_MEMBER_KIND)
            require_implied(in, member, given);
        if (member->type == KARST_MEMBER_KIND)
            needs |= karst_member_choose(members, member, read_kind(in, member), item)->needs;
        else if (karst_fields_has(in, member->name))
            read_value(in, member, karst_member_in(member, item));
    }
}

/* It appends an item of `size` bytes for each mapping in the list under `key`. */
static void read_list(const karst_fields *in, const char *key, const char *what,
                      karst_members *members, size_t size, karst_buffer *items)
{
    const char *keys[KARST_MEMBERS_MAX + 1] = {0};
    for (int32_t i = 0; members(i); i++)
        keys[i] = members(i)->name;
    karst_fields_require(in, key);
    const karst_item *list = karst_fields_list(in, key);
    for (size_t i = 0; list && i < list->count && !karst_fields_failed(in); i++) {
        void *item = karst_buffer_reserve(items, size);
        if (!item) {
            karst_fail(in->document->problem, KARST_ERR_NO_MEMORY, "no memory for the %s", key);
            return;
        }
        karst_fields own = karst_fields_open(in->document, list->entries[i].value, what, keys);
        read_members(&own, members, memset(item, 0, size));
        items->size += size;
    }
}

static void read_label(const karst_fields *in, const char *key, char label[KARST_LABEL_MAX + 1])
{
    const char *text = NULL;
    karst_problem problem;
    karst_fields_text(in, key, &text);
    if (karst_edit_label(key, text, label, &problem) != KARST_OK)
        karst_fields_fail(in, problem.status, problem.message);
}

/* ---- Undo ---- */

static void read_revisions(const karst_fields *in, karst_buffer *revisions)
{
    const karst_item *list = karst_fields_list(in, "revisions");
    if (list && list->count == 0)
        karst_fields_fail(in, KARST_ERR_BAD_REQUEST, "'revisions' lists none");
    for (size_t i = 0; list && i < list->count && !karst_fields_failed(in); i++) {
        uint64_t revision = 0;
        karst_problem problem;
        if (karst_parse_unsigned("a revision", list->entries[i].value->text, &revision, &problem) !=
            KARST_OK)
            karst_fields_fail(in, problem.status, problem.message);
        if (!karst_buffer_append(revisions, &revision, sizeof revision))
            karst_fields_fail(in, KARST_ERR_NO_MEMORY, "no memory for the revisions");
    }
}

/* As in replies, `to` is the first voxel beyond the box. */
static void read_box(const karst_fields *in, karst_region *box)
{
    karst_fields corners =
        karst_fields_open(in->document, karst_item_find(in->mapping, "box")->value, "a box",
                          (const char *[]){"from", "to", NULL});
    karst_point from = {0, 0, 0}, to = {0, 0, 0};
    karst_fields_require(&corners, "from");
    karst_fields_require(&corners, "to");
    read_triple(&corners, "from", 1, &from);
    read_triple(&corners, "to", 1, &to);
    const int64_t ends[3][2] = {{from.x, to.x}, {from.y, to.y}, {from.z, to.z}};
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = karst_within(karst_lesser(ends[axis][0], ends[axis][1]), INT32_MAX);
        box->high[axis] = karst_within(karst_greater(ends[axis][0], ends[axis][1]) - 1, INT32_MAX);
    }
}

static void read_undo(const karst_fields *outer, karst_edit_request *edit)
{
    karst_fields in =
        karst_fields_open(outer->document, karst_item_find(outer->mapping, "undo")->value,
                          "an undo", (const char *[]){"revisions", "actor", "box", "since", NULL});
    karst_edit_filter filter = {sizeof filter};
    karst_buffer revisions = {0};
    karst_region box;
    karst_problem problem;
    const char *since = NULL;
    karst_fields_text(&in, "actor", &filter.actor);
    if (filter.actor && !filter.actor[0])
        karst_fields_fail(&in, KARST_ERR_BAD_REQUEST, "'actor' is empty; leave it out for any");
    karst_fields_text(&in, "since", &since);
    if (since && karst_parse_time("'since'", since, &filter.since_ms, &problem) != KARST_OK)
        karst_fields_fail(&in, problem.status, problem.message);
    if (karst_fields_has(&in, "box")) {
        read_box(&in, &box);
        filter.box = &box;
    }
    read_revisions(&in, &revisions);
    filter.revisions = (const void *)revisions.bytes;
    filter.revision_count = (uint32_t)(revisions.size / sizeof *filter.revisions);
    if (!karst_fields_failed(&in) &&
        karst_edit_add_undo(karst_filter_to_message(&filter, &(karst_filter_message){0}), NULL,
                            edit, &problem) != KARST_OK)
        karst_fields_fail(&in, problem.status, problem.message);
    karst_buffer_free(&revisions);
}

/* ---- Whole requests ---- */

karst_status karst_edit_read(const char *file_name, const void *text, size_t size,
                             karst_legend legend, karst_edit_request *edit, karst_problem *problem)
{
    static const char *const keys[] = {
        "strokes", "id", "actor", "expected_revision", "dry_run", "rules", "undo", "detach", NULL};
    karst_document document = {.file_name = file_name,
                               .problem = problem,
                               .palette = legend.palette,
                               .has_fixed_palette = true};
    karst_fields in = karst_fields_of_text(&document, text, size, "an edit", keys);
    read_label(&in, "id", edit->id);
    read_label(&in, "actor", edit->actor);
    edit->has_expected = karst_fields_has(&in, "expected_revision");
    karst_fields_unsigned(&in, "expected_revision", &edit->expected_revision);
    karst_fields_switch(&in, "detach", &edit->detach);
    karst_fields_switch(&in, "dry_run", &edit->dry_run);
    int32_t rules_index = KARST_RULES_NEWEST - 1;
    karst_fields_choice(&in, "rules", (const char *[]){"1", "2", NULL}, &rules_index);
    if (karst_fields_has(&in, "undo"))
        read_undo(&in, edit);
    if (!edit->undo || karst_fields_has(&in, "strokes"))
        read_list(&in, "strokes", "a stroke", karst_stroke_member, sizeof(karst_stroke2),
                  &edit->strokes);
    karst_edit_set_rules(edit, (uint32_t)rules_index + 1);
    karst_document_free(&document);
    return problem->status;
}

karst_status karst_queries_read(const char *file_name, const void *text, size_t size,
                                karst_buffer *queries, karst_problem *problem)
{
    karst_document document = {.file_name = file_name, .problem = problem};
    karst_fields in =
        karst_fields_of_text(&document, text, size, "a batch", (const char *[]){"queries", NULL});
    read_list(&in, "queries", "a query", karst_query_member, sizeof(karst_query2), queries);
    karst_document_free(&document);
    return problem->status;
}
