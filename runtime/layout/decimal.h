/* These functions turn decimal text into fixed point and back. They use integers alone, so the
 * result is the same on every machine and in every locale. */
#ifndef KARST_RUNTIME_LAYOUT_DECIMAL_H
#define KARST_RUNTIME_LAYOUT_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct karst_decimal {
    /* It is rounded to nearest, with halves away from zero, and saturates far outside int32_t. */
    int64_t value;
    bool exact; /* Nothing was rounded off. */
} karst_decimal;

/* Reads the like of 8, -8.0, +.5 or 8e-1 in units of 1/scale, for a scale up to 2^20. Returns false
 * for all else, and for a leading zero as in 010, which some YAML readers take for eight. */
bool karst_decimal_parse(const char *text, int32_t scale, karst_decimal *decimal);

typedef struct karst_decimal_text {
    char text[32];
} karst_decimal_text;

/* Returns the decimal with the fewest places that reads back as `value`. */
karst_decimal_text karst_decimal_format(int32_t value, int32_t scale);

#endif
