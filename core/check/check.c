/* This file runs the corpus. */
#include "core/check/corpus.h"
#include "core/math/hash.h"

enum {
    /* The fingerprint is made of the first tile of this many cases, and must never change. */
    FINGERPRINT_CASES = 10
};

size_t karst_check_size(void)
{
    return KARST_ALIGNMENT + sizeof(karst_checker) + karst_scratch_size();
}

karst_status karst_checker_init(void *memory, size_t size, karst_isa isa, karst_checker **checker)
{
    if (!memory || size < karst_check_size())
        return KARST_ERR_NO_MEMORY;
    *checker = (karst_checker *)karst_align(memory);
    (*checker)->plan = NULL;
    (*checker)->assets[0].bytes = NULL;
    (*checker)->scratch = karst_scratch_init(*checker + 1, karst_scratch_size(), isa);
    return (*checker)->scratch ? KARST_OK : KARST_ERR_UNSUPPORTED;
}

static void *take_from_pool(void *context, size_t size)
{
    karst_checker *checker = context;
    uint8_t *start = karst_align(checker->pool + checker->pool_used);
    if (size > (size_t)(checker->pool + KARST_CASE_POOL - start))
        return NULL;
    checker->pool_used = (size_t)(start - checker->pool) + size;
    return start;
}

/* The next case empties the pool. */
static void leave_in_pool(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

static karst_status apply_strokes(karst_checker *checker, const karst_case *world)
{
    karst_replica_def def = {sizeof def, checker->plan, checker, take_from_pool, leave_in_pool};
    karst_replica *replica;
    const uint8_t *edit;
    size_t size;
    karst_status status = karst_replica_new(&def, &replica);
    if (status != KARST_OK)
        return status;
    checker->plan = karst_replica_plan(replica);
    return karst_replica_commit2(replica, checker->scratch, world->strokes, sizeof *world->strokes,
                                 world->stroke_count, NULL, &edit, &size);
}

/* A case that names any asset is offered all. */
static int32_t assets_offered(const karst_layout *layout)
{
    for (int32_t i = 0; i < layout->line_count; i++)
        if (layout->lines[i].kind == KARST_LINE_ASSET)
            return KARST_CASE_ASSETS;
    return 0;
}

karst_status karst_checker_build(karst_checker *checker, const karst_case *world)
{
    /* Each plan gets a number of its own, so a tile's later stages use the columns of its first. */
    karst_scratch_share_columns(checker->scratch, checker->scratch->stack + 1);
    checker->pool_used = 0;
    checker->recipe_size =
        karst_recipe_write(&checker->layout, checker->recipe, sizeof checker->recipe);
    if (checker->recipe_size > sizeof checker->recipe)
        return KARST_ERR_TOO_LARGE;
    size_t size = karst_plan_size(checker->recipe, checker->recipe_size);
    int32_t asset_count = assets_offered(&checker->layout);
    if (asset_count > 0 && !checker->assets[0].bytes)
        karst_checker_make_assets(checker);
    karst_status status = karst_plan_init_with_assets(
        take_from_pool(checker, size), size, world->seed, checker->recipe, checker->recipe_size,
        checker->assets, asset_count, &checker->plan);
    return status == KARST_OK && world->stroke_count > 0 ? apply_strokes(checker, world) : status;
}

karst_status karst_checker_load_case(karst_checker *checker, const karst_case *world)
{
    return karst_short_recipe_read(world->short_recipe, &checker->layout)
               ? karst_checker_build(checker, world)
               : KARST_ERR_BAD_LAYOUT;
}

int32_t karst_corpus_world_count(void)
{
    return karst_case_count;
}

karst_status karst_checker_load(karst_checker *checker, int32_t index,
                                const karst_corpus_world **world)
{
    if (index < 0 || index >= karst_case_count)
        return KARST_ERR_OUT_OF_RANGE;
    const karst_case *chosen = &karst_cases[index];
    karst_status status = karst_checker_load_case(checker, chosen);
    if (status != KARST_OK) {
        checker->plan = NULL;
        return status;
    }
    uint32_t count = 0;
    for (int32_t i = 0; i < karst_golden_count && count < KARST_CASE_TILES_MAX; i++)
        if (karst_goldens[i].case_index == index)
            checker->tiles[count++] = karst_goldens[i].key;
    checker->world =
        (karst_corpus_world){chosen->name,         chosen->seed,   checker->recipe,
                             chosen->strokes,      checker->tiles, (uint32_t)checker->recipe_size,
                             chosen->stroke_count, count,          sizeof *chosen->strokes};
    checker->world.assets = checker->assets;
    checker->world.asset_count = (uint32_t)assets_offered(&checker->layout);
    *world = &checker->world;
    return KARST_OK;
}

static bool starts_case(const karst_golden *golden)
{
    return golden == karst_goldens || golden[-1].case_index != golden->case_index;
}

/* A build that is broken enough to fail outright makes no values, which no golden has. */
static uint64_t hash_stage(karst_checker *checker, karst_tile_key key, karst_check_stage stage)
{
    if (karst_checker_make(checker, key, stage, &checker->values) == KARST_OK)
        return karst_values_hash(&checker->values);
    checker->values.count = 0;
    return 0;
}

static void load_case(karst_checker *checker, const karst_golden *golden)
{
    if (karst_checker_load_case(checker, &karst_cases[golden->case_index]) != KARST_OK)
        checker->plan = NULL;
}

static void check_stage(karst_checker *checker, const karst_golden *golden, karst_check_stage stage)
{
    karst_self_test_result *result = &checker->result;
    uint64_t hash = hash_stage(checker, golden->key, stage);
    uint64_t *total = stage < KARST_CHECK_PACKED    ? &result->density_hash
                      : stage < KARST_CHECK_QUERIES ? &result->mesh_hash
                                                    : &result->query_hash;
    *total = karst_salt(*total, hash);
    result->checked++;
    if (hash == golden->hashes[stage] || result->failed++ > 0)
        return;
    result->world = karst_cases[golden->case_index].name;
    result->stage = karst_check_stage_name(stage);
    result->tile = golden->key;
    result->sample =
        karst_values_locate(&checker->values, golden->hashes[stage], &result->expected);
    result->found = result->sample < 0 ? 0 : checker->values.at[result->sample];
}

karst_status karst_self_test(void *memory, size_t size, karst_isa isa,
                             const karst_self_test_result **result)
{
    karst_checker *checker;
    karst_status status = karst_checker_init(memory, size, isa, &checker);
    if (status != KARST_OK)
        return status;
    checker->result = (karst_self_test_result){
        .world = "", .stage = "", .sample = -1, .tile_count = (uint32_t)karst_golden_count};
    for (const karst_golden *golden = karst_goldens; golden < karst_goldens + karst_golden_count;
         golden++) {
        if (starts_case(golden))
            load_case(checker, golden);
        for (int stage = 0; stage < KARST_CHECK_STAGES; stage++)
            if (golden->hashes[stage] != 0)
                check_stage(checker, golden, stage);
    }
    if (result)
        *result = &checker->result;
    return checker->result.failed ? KARST_ERR_DIVERGED : KARST_OK;
}

karst_status karst_core_fingerprint(void *memory, size_t size, karst_isa isa, uint64_t *fingerprint)
{
    karst_checker *checker;
    karst_status status = karst_checker_init(memory, size, isa, &checker);
    if (status != KARST_OK)
        return status;
    *fingerprint = 0;
    for (const karst_golden *golden = karst_goldens; golden->case_index < FINGERPRINT_CASES;
         golden++) {
        if (!starts_case(golden))
            continue;
        load_case(checker, golden);
        for (int stage = 0; stage <= KARST_CHECK_QUERIES; stage++)
            *fingerprint = karst_salt(*fingerprint, hash_stage(checker, golden->key, stage));
    }
    return KARST_OK;
}
