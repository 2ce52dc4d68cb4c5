/* This file lists the ops. Modifiers may share a name if no archetype suits both. */
#include <string.h>

#include "core/field/op.h"

// clang-format off
#define ARCHETYPES(X) \
    X(surface) X(tunnels) X(underwater) X(plain) X(crystal) X(maze) X(shafts) X(islands) X(noise) \
    X(custom)

#define MODIFIERS(X) \
    X(ground_cliff) X(ground_terrace) X(ground_layer_lines) X(ground_overhang) X(ground_caves) \
    X(wall_terrace) X(wall_layer_lines) X(wall_ribbing) X(wall_overhang) X(wall_cliff) \
    X(wall_scallop) \
    X(room_arch) X(room_column) X(room_pit) X(room_chimney) X(room_dome) X(room_pinch) \
    X(chasm) X(bridge) X(ridge) X(ore) \
    X(ground_erosion) X(ground_reshape) X(reshape) X(paint)
// clang-format on

#define DECLARE(name) extern const karst_op karst_op_##name;
#define ADDRESS(name) &karst_op_##name,

ARCHETYPES(DECLARE)
MODIFIERS(DECLARE)

static const karst_schema *find_op(const karst_op *const *ops, uint32_t offered, int32_t index)
{
    for (; *ops; ops++)
        if (((*ops)->traits & ~offered) == 0 && index-- == 0)
            return &(*ops)->schema;
    return NULL;
}

const karst_schema *karst_archetype_schema(int32_t index)
{
    static const karst_op *const archetypes[] = {ARCHETYPES(ADDRESS) NULL};
    return find_op(archetypes, UINT32_MAX, index);
}

const karst_schema *karst_modifier_schema(const karst_schema *archetype, int32_t index)
{
    static const karst_op *const modifiers[] = {MODIFIERS(ADDRESS) NULL};
    return find_op(modifiers, karst_op_of(archetype)->traits, index);
}

const karst_schema *karst_op_named(const karst_schema *archetype, const char *name)
{
    for (int32_t i = 0;; i++) {
        const karst_schema *schema =
            archetype ? karst_modifier_schema(archetype, i) : karst_archetype_schema(i);
        if (!schema || strcmp(schema->name, name) == 0)
            return schema;
    }
}
