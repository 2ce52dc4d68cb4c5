/* This measures how far one surface strays from another, by other means than the simplifier's. */
#ifndef KARST_TESTS_MESH_GAP_H
#define KARST_TESTS_MESH_GAP_H

#include "core/karst_core.h"

/* It gives the greatest distance from a point of `from` to the surface of `to`, in 1/256 cell. The
 * points are at most a quarter of a cell apart. Skirts do not count, and a cell is the most. */
double mesh_gap(const karst_mesh *from, const karst_mesh *to);

#endif
