/* Seeded random expressions. */
#ifndef KARST_TESTS_EXPRESSIONS_H
#define KARST_TESTS_EXPRESSIONS_H

#include <stdint.h>

typedef struct expression_text {
    char text[4096];
} expression_text;

/* `inputs` is "xy" or "xyz". Calls are nested up to `depth` deep, which is at most 3. */
expression_text random_expression(uint64_t *state, const char *inputs, int32_t depth);

#endif
