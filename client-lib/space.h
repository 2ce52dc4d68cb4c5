/* This maps the public numbers of conventions to their axes. */
#ifndef KARST_CLIENT_SPACE_H
#define KARST_CLIENT_SPACE_H

#include "client-lib/karst.h"
#include "proto/convention.h"

/* It returns NULL for a number that is no convention. */
const karst_axes *karst_convention_axes(karst_convention convention);

#endif
