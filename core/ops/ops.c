/* The list of ops. */
#include "core/field/op.h"

#define ARCHETYPES(X) X(surface) X(noise)

#define DECLARE(name) extern const karst_op karst_op_##name;
#define ADDRESS(name) &karst_op_##name,

ARCHETYPES(DECLARE)

const karst_op *karst_archetype(int32_t index)
{
    static const karst_op *const archetypes[] = {ARCHETYPES(ADDRESS) NULL};
    int32_t at = 0;
    while (at != index && archetypes[at])
        at++;
    return archetypes[at];
}

const karst_schema *karst_archetype_schema(int32_t index)
{
    const karst_op *op = karst_archetype(index);
    return op ? &op->schema : NULL;
}
