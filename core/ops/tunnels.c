/* This archetype is a dry cave system. */
#include "core/ops/caverns.h"

static const karst_param params[] = {KARST_CAVERN_PARAMS(50, 16, 6, 4, KARST_ROUGH_FBM, 0)};

static void prepare(void *state, const int32_t *values, uint64_t salt, karst_strate *strate)
{
    karst_caverns_prepare(state, values, salt, strate);
    karst_strate_default_materials(strate, KARST_MATERIAL_LIMESTONE, KARST_MATERIAL_CLAY);
}

const karst_op karst_op_tunnels = {
    .schema = {"tunnels", "Rooms around a hub, all joined by winding, walkable tunnels.", params,
               KARST_COUNT_OF(params), karst_caverns_check},
    .traits = KARST_HAS_WALLS | KARST_HAS_ROOMS,
    .state_size = sizeof(karst_caverns),
    .prepare = prepare,
    .bound = karst_caverns_draw,
    .eval = karst_caverns_draw,
    .finish = karst_roughness_draw,
    .describe = karst_caverns_describe,
};
