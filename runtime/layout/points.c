#include "runtime/layout/points.h"

#include <math.h>
#include <string.h>

#include "runtime/layout/decimal.h"
#include "runtime/layout/param.h"

static karst_status read_point(const karst_document *document, const karst_item *item,
                               karst_waypoint *point)
{
    if (item->kind != KARST_ITEM_LIST || item->count < 2 || item->count > 3)
        return karst_document_fail(document, item->place,
                                   "each of the 'points' must be [x, y] or [x, y, z], not %s",
                                   item->kind == KARST_ITEM_LIST ? "a list of another length"
                                                                 : karst_item_phrase(item).text);
    point->has_z = item->count == 3;
    karst_status status = KARST_OK;
    for (size_t axis = 0; status == KARST_OK && axis < item->count; axis++) {
        const karst_param *param = &karst_line_rule_of(KARST_LINE_POINT)->schema->params[axis];
        const karst_item key = {KARST_ITEM_SCALAR, item->place, .text = param->name};
        status = karst_param_read(document, param, &(karst_entry){&key, item->entries[axis].value},
                                  &point->at[axis]);
    }
    return status;
}

karst_status karst_points_read(const karst_document *document, const karst_entry *entry,
                               int32_t *value)
{
    karst_listed_points *all = document->points;
    const karst_item *list = entry->value;
    int32_t most = karst_line_rule_of(KARST_LINE_POINT)->max;
    if (list->kind != KARST_ITEM_LIST)
        return karst_entry_refuse(document, entry, "a list such as [[0, 0], [200, 50]]", "");
    if (list->count < 2)
        return karst_document_fail(document, list->place, "a spline needs two or more 'points'");
    if (list->count > (size_t)(most - all->count))
        return karst_document_fail(document, list->place,
                                   "the splines of a layout may have at most %d points in all",
                                   most);
    *value = all->count + 1;
    karst_status status = KARST_OK;
    for (size_t i = 0; status == KARST_OK && i < list->count; i++)
        status = read_point(document, list->entries[i].value, &all->at[all->count++]);
    all->at[all->count - 1].is_last = true;
    return status;
}

static int32_t value_named(const karst_node *node, const char *name, const karst_param **param)
{
    for (*param = node->schema->params; strcmp((*param)->name, name) != 0;)
        ++*param;
    return node->values[*param - node->schema->params];
}

karst_status karst_points_check(const karst_document *document, const karst_item *mapping,
                                const karst_node *spline)
{
    const karst_entry *list = karst_item_find(mapping, "points");
    if (!list)
        return karst_document_fail(document, mapping->place, "a spline needs the key 'points'");
    const karst_param *param;
    const karst_waypoint *points = &document->points->at[value_named(spline, "points", &param) - 1];
    double grade = (double)value_named(spline, "grade", &param) / KARST_RATIO_ONE, length = 0;
    int32_t choice = value_named(spline, "kind", &param);
    const char *kind = param->choices[choice];
    const karst_waypoint *pinned = points->has_z ? points : NULL;
    for (const karst_waypoint *point = points + 1; !point[-1].is_last; point++) {
        length += hypot(point->at[0] - point[-1].at[0], point->at[1] - point[-1].at[1]);
        if (!point->has_z)
            continue;
        double rise = pinned ? point->at[2] - pinned->at[2] : 0;
        karst_place place = list->value->entries[point - points].value->place;
        if (strcmp(kind, "river") == 0 && rise > 0)
            return karst_document_fail(document, place,
                                       "this point is higher than one before it; list a river's "
                                       "points from its source down");
        if (strcmp(kind, "road") == 0 && fabs(rise) > grade * length + KARST_UNIT / 2.0)
            return karst_document_fail(document, place,
                                       "the road climbs or falls %.0f voxels in %.0f to reach this "
                                       "point; make it longer, or its 'grade' steeper",
                                       fabs(rise) / KARST_UNIT, length / KARST_UNIT);
        pinned = point;
        length = 0;
    }
    return KARST_OK;
}

void karst_points_write(const karst_listed_points *points, karst_line *lines, int32_t *count)
{
    karst_line *first = karst_lines_insert(lines, count, points->count);
    for (int32_t i = 0; i < points->count; i++)
        first[i] = karst_line_of_waypoint(&points->at[i]);
}

static bool append_text(karst_buffer *text, const char *more)
{
    return karst_buffer_append(text, more, strlen(more));
}

bool karst_points_show(const karst_line *lines, int32_t number, karst_buffer *text)
{
    while (lines->kind != KARST_LINE_POINT)
        lines++;
    bool ok = true;
    karst_waypoint point = {.is_last = false};
    for (const karst_line *line = lines + number - 1; !point.is_last; line++) {
        point = karst_waypoint_of_line(line);
        ok &= append_text(text, line == lines + number - 1 ? "[[" : "], [");
        for (int axis = 0; axis < 2 + point.has_z; axis++)
            ok &= append_text(text, axis ? ", " : "") &&
                  append_text(text, karst_decimal_format(point.at[axis], KARST_UNIT).text);
    }
    return ok && append_text(text, "]]");
}
