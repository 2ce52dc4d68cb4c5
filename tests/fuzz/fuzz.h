/* What libFuzzer's targets share. */
#ifndef KARST_TESTS_FUZZ_H
#define KARST_TESTS_FUZZ_H

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "proto/codec.h"
#include "proto/terrain.h"
#include "runtime/layout/layout.h"
#include "runtime/runtime.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline karst_codec *fuzz_codec(void)
{
    static karst_codec *codec;
    return codec ? codec : (codec = karst_codec_new(karst_isa_best()));
}

/* The `noise` preset at seed 1, which the seeds are made on too. */
static inline const karst_plan *fuzz_plan(void)
{
    static karst_terrain *terrain;
    karst_buffer recipe = {0};
    karst_problem problem;
    if (!terrain && karst_preset_compile("noise", &recipe, &problem) == KARST_OK)
        terrain = karst_terrain_new(1, recipe.bytes, recipe.size, &problem);
    karst_buffer_free(&recipe);
    assert(terrain);
    return terrain->plan;
}

/* Describes a runtime in memory, whose limits are so low that every input is done quickly. */
static inline karstd_runtime_def fuzz_runtime_def(karstd_settings settings)
{
    karstd_runtime_def def = karstd_runtime_def_default();
    def.settings = settings;
    def.settings.workers = 1;
    def.settings.max_worlds = def.settings.tiles_at_once = 4;
    def.settings.view_tiles = 1024;
    def.settings.query_work = 256;
    def.settings.edit_cache_mb = def.settings.memory_cache_mb = 8;
    def.settings.edit_volume = 200000;
    return def;
}

/* The input with a NUL after it, for free(). */
static inline char *fuzz_text(const uint8_t *bytes, size_t size)
{
    char *text = calloc(1, size + 1);
    assert(text);
    return memcpy(text, bytes, size);
}

/* Reads every byte, so that AddressSanitizer sees a pointer or a count that is wrong. */
static inline void fuzz_touch(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        (void)((const volatile uint8_t *)bytes)[i];
}

#endif
