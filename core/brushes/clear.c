/* Clearing removes props, and leaves the ground as it is. core/diff/prop_changes.c does the work.
 */
#include "core/brushes/stroke.h"

const karst_brush karst_brush_clear = {
    .kind = {"clear", "Removes the props in the shape, or only the one with an id.",
             KARST_TAKES_PROP},
};
