/* What a build makes of one tile, stage by stage, each as one list of numbers. */
#ifndef KARST_CHECK_VALUES_H
#define KARST_CHECK_VALUES_H

#include "core/karst_check.h"
#include "core/karst_corpus.h"
#include "core/scratch.h"

enum {
    KARST_CHECK_STAGES = KARST_CHECK_FEATURES + 1,
    KARST_CHECK_PROPS_MAX = 512
};

uint64_t karst_values_hash(const karst_values *values);

/* The index of the one value that keeps the list from having that hash, and what it should be. It
 * is -1 if more than one is wrong. */
int32_t karst_values_locate(const karst_values *values, uint64_t hash, int32_t *expected);

#endif
