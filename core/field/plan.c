/* From seed and recipe to plan. */
#include "core/field/plan.h"

#include "core/field/recipe.h"
#include "core/math/hash.h"

enum {
    SEAL = 4,            /* Voxels of bedrock under a boundary. */
    LEAST_OPEN_CELLS = 4 /* A lower closed strate is solid at that LOD. */
};

enum {
    WORLD_TOP,
    WORLD_ENDLESS
};

const karst_schema *karst_world_schema(void)
{
    static const karst_param params[] = {
        [WORLD_TOP] = {"top", KARST_PARAM_VOXELS, -(1 << 24), 1 << 24, 128,
                       .help = "The height at which the first strate starts."},
        [WORLD_ENDLESS] = {"endless", KARST_PARAM_SWITCH, 0, 1, 0,
                           .help = "The first strate has no ceiling, and the last no floor."},
    };
    static const karst_schema schema = {"world", "The whole stack of strates.", params,
                                        KARST_COUNT_OF(params)};
    return &schema;
}

enum {
    STRATE_HEIGHT
};

const karst_schema *karst_strate_schema(void)
{
    static const karst_param params[] = {
        [STRATE_HEIGHT] = {"height", KARST_PARAM_VOXELS, 32, 8192, 256,
                           .help = "From its top to the next strate's, with its seal."},
    };
    static const karst_schema schema = {"strate", "One horizontal layer of the world.", params,
                                        KARST_COUNT_OF(params)};
    return &schema;
}

static size_t aligned(size_t size)
{
    return (size + KARST_ALIGNMENT - 1) & ~(size_t)(KARST_ALIGNMENT - 1);
}

static void *take(uint8_t **memory, size_t size)
{
    void *taken = *memory;
    *memory += aligned(size);
    return taken;
}

/* Returns the plan's size, or 0. */
static size_t measure(const void *recipe, size_t recipe_size, size_t *strate_count)
{
    karst_recipe_reader in;
    karst_node world;
    if (!karst_recipe_open(&in, recipe, recipe_size, &world))
        return 0;
    size_t size = KARST_ALIGNMENT + aligned(sizeof(karst_plan));
    do {
        karst_layout_strate strate;
        if (!karst_recipe_next(&in, &strate))
            return 0;
        size += aligned(karst_op_of(strate.archetype.schema)->state_size);
    } while (in.at < in.end);
    *strate_count = (size_t)in.strate_count;
    return size + aligned(*strate_count * sizeof(karst_strate)) +
           aligned(*strate_count * sizeof(karst_band)) * (KARST_LOD_MAX + 1);
}

size_t karst_plan_size(const void *recipe, size_t recipe_size)
{
    size_t strate_count = 0;
    return measure(recipe, recipe_size, &strate_count);
}

static void stack_strates(karst_recipe_reader *in, const karst_node *world, uint64_t seed,
                          karst_strate *strates, uint8_t **memory)
{
    int32_t top = world->values[WORLD_TOP];
    bool endless = world->values[WORLD_ENDLESS];
    karst_layout_strate written;
    for (karst_strate *strate = strates; karst_recipe_next(in, &written); strate++) {
        const karst_op *op = karst_op_of(written.archetype.schema);
        karst_site site = {karst_salt_text(karst_salt_text(seed, written.name), op->schema.name),
                           top - written.settings.values[STRATE_HEIGHT], top};
        void *state = take(memory, op->state_size);
        bool open_sky = op->prepare(state, written.archetype.values, &site);
        *strate = (karst_strate){op, state, site.bottom, site.top};
        if (strate == strates && (open_sky || endless))
            strate->top = KARST_ENDLESS;
        if (in->at == in->end && endless)
            strate->bottom = -KARST_ENDLESS;
        top = site.bottom;
    }
}

/* A seal is at least a cell thick, so that it always holds a lattice point. It grows downward,
 * which keeps it out of the ground above. */
static karst_bands find_bands(const karst_strate *strates, size_t count, int32_t lod,
                              karst_band *bands)
{
    int32_t seal = karst_max(SEAL, 1 << lod);
    int32_t found = 0;
    for (const karst_strate *strate = strates; strate < strates + count; strate++)
        if ((int64_t)strate->top - strate->bottom >= LEAST_OPEN_CELLS << lod)
            bands[found++] =
                (karst_band){strate, strate->bottom, strate->top - seal, strate->bottom - seal};
    return (karst_bands){bands, found};
}

karst_status karst_plan_init(void *memory, size_t size, uint64_t seed, const void *recipe,
                             size_t recipe_size, const karst_plan **plan)
{
    size_t count = 0;
    size_t needed = measure(recipe, recipe_size, &count);
    karst_recipe_reader in;
    karst_node world;
    if (needed == 0 || !karst_recipe_open(&in, recipe, recipe_size, &world))
        return KARST_ERR_BAD_LAYOUT;
    if (!memory || size < needed)
        return KARST_ERR_NO_MEMORY;
    uint8_t *rest = karst_align(memory);
    karst_plan *made = take(&rest, sizeof *made);
    karst_strate *strates = take(&rest, count * sizeof *strates);
    stack_strates(&in, &world, seed, strates, &rest);
    for (int32_t lod = 0; lod <= KARST_LOD_MAX; lod++)
        made->bands[lod] = find_bands(strates, count, lod, take(&rest, count * sizeof(karst_band)));
    *plan = made;
    return KARST_OK;
}

const karst_material *karst_plan_material(const karst_plan *plan, uint32_t id)
{
#define MATERIAL(id, name, color) {name, color},
    static const karst_material palette[] = {KARST_PALETTE(MATERIAL)};
    (void)plan;
    return id > KARST_MATERIAL_NONE && id < KARST_MATERIAL_END ? &palette[id - 1] : NULL;
}
