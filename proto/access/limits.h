/* A token's claim `edit_limits` narrows the edits that it may make. docs/security.md has its keys.
 */
#ifndef KARST_PROTO_ACCESS_LIMITS_H
#define KARST_PROTO_ACCESS_LIMITS_H

#include <jansson.h>

#include "proto/edits/edit.h"

#define KARST_LIMITS_CLAIM "edit_limits"

enum {
    KARST_LIMIT_NAMES_SIZE = 1024
};

/* A token names materials, since its worlds may number them differently. */
typedef struct karst_material_limit {
    bool is_set;
    char names[KARST_LIMIT_NAMES_SIZE]; /* This is a list for karst_list_has. */
} karst_material_limit;

/* Zeroed limits allow everything. */
typedef struct karst_edit_limits {
    uint32_t denied_ops; /* It has the bit `1 << op` of each, and bit 0 for undo. */
    karst_place_limits places;
    karst_material_limit adds, removes;
} karst_edit_limits;

/* It reads the claim into zeroed limits. Whatever it does not understand is
 * KARST_ERR_UNAUTHORIZED, since to ignore that would allow more than the minter meant. */
karst_status karst_limits_read(const json_t *claim, karst_edit_limits *limits,
                               karst_problem *problem);

/* It fills in the restraints of an edit that has passed karst_edit_check. */
void karst_limits_apply(const karst_edit_limits *limits, const karst_plan *plan,
                        karst_edit_request *edit);

/* It fails with KARST_ERR_FORBIDDEN unless some voxels that a patch changes lie in a token's box.
 */
karst_status karst_limits_check_region(const karst_edit_restraints *restraints,
                                       const karst_region *voxels, karst_problem *problem);

/* It does so if a changed box is larger than the token allows. */
karst_status karst_limits_check_span(const karst_edit_restraints *restraints,
                                     const karst_region *changed, karst_problem *problem);

/* It fails with KARST_ERR_FORBIDDEN if a baked edit has added or removed a material that its
 * restraints deny. Strokes alone cannot tell that: a restore, a sculpt or a fill without a material
 * may each make gold. */
karst_status karst_limits_check_outcome(const karst_edit_restraints *restraints,
                                        const karst_plan *plan, const karst_outcome *outcome,
                                        karst_problem *problem);

#endif
