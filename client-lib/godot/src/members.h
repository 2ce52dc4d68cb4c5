/* A stroke or a query is a Dictionary with one key for each of its members, in Godot's axes, metres
 * and radians. The keys come from the core's tables. */
#ifndef KARST_GODOT_MEMBERS_H
#define KARST_GODOT_MEMBERS_H

#include "client-lib/godot/src/units.h"
#include "proto/members.h"

/* It fills a zeroed karst_stroke2 or karst_query2. */
karst_status gd_read_members(const gd_units *units, karst_members *members, const gd_value *given,
                             void *item, karst_problem *problem);

/* It gives the members that the stroke uses. */
gd_value gd_stroke(const gd_units *units, const karst_stroke2 *stroke);

#endif
