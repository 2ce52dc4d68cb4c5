/* What libFuzzer's targets share. */
#ifndef KARST_TESTS_FUZZ_H
#define KARST_TESTS_FUZZ_H

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "proto/product.h"
#include "proto/terrain.h"
#include "runtime/layout/layout.h"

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
