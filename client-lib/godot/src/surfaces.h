/* This file turns meshes into the arrays of a Godot surface, as ArrayMesh takes them. */
#ifndef KARST_GODOT_SURFACES_H
#define KARST_GODOT_SURFACES_H

#include "client-lib/godot/src/units.h"

/* It gives an Array, which is empty if the mesh is. Positions count from `corner`. A mesh with
 * blended materials has its colour in COLOR, and in CUSTOM0 four floats that are each an id plus
 * its weight / 256. Bytes would do, but the Compatibility renderer reads only the first of four. */
gd_value gd_surface(const gd_units *units, const karst_engine_mesh *mesh, const double corner[3]);

/* It gives the same for a piece of loose rock, from its centre. */
gd_value gd_piece_surface(const gd_units *units, const karst_piece *piece);

#endif
