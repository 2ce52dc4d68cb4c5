/* These functions read and show the lists of points that splines pass through. */
#ifndef KARST_RUNTIME_LAYOUT_POINTS_H
#define KARST_RUNTIME_LAYOUT_POINTS_H

#include "base/buffer.h"
#include "core/karst_recipe.h"
#include "runtime/layout/document.h"

/* These are the points that a layout has listed so far. It starts zeroed. */
typedef struct karst_listed_points {
    int32_t count;
    karst_waypoint *at; /* They live in the document. */
} karst_listed_points;

/* Adds the entry's points. `value` is the number of the first. */
karst_status karst_points_read(const karst_document *document, const karst_entry *entry,
                               int32_t *value);

/* Refuses a spline without points, or with heights that its kind cannot follow. */
karst_status karst_points_check(const karst_document *document, const karst_item *mapping,
                                const karst_node *spline);

/* Adds a line for each point. `lines` has room for karst_recipe_lines_max(). */
void karst_points_write(const karst_listed_points *points, karst_line *lines, int32_t *count);

/* Appends the list that starts with point `number` of a valid recipe's lines. */
bool karst_points_show(const karst_line *lines, int32_t number, karst_buffer *text);

#endif
