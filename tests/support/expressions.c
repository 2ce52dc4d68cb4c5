#include "tests/support/expressions.h"

#include <stdio.h>
#include <string.h>

#include "tests/support/world.h"

/* E stands for an expression, N for a number and W for a wavelength. Those that read z come last.
 */
// clang-format off
static const char *const FORMS[] = {
    "(E + E)", "(E - E)", "(E * E)", "(E / E)", "(E * N)", "(E / N)", "min(E, E)", "max(E, E, N)",
    "abs(E)", "floor(E)", "sqrt(E)", "mod(E, N)", "pow(E, 2.5)", "length(E, E)", "sin(E)",
    "cos(E * 7)", "mix(E, E, E)", "smoothstep(N, N, E)", "ease(E, 3, 0.5)", "terrace(E, W)",
    "curve(E, -9, N, 0.5, N, 40, N)", "smooth_min(E, E, W)", "smooth_max(E, E, 0.25)", "(E < E)",
    "noise2(W, 3)", "ridged2(W, 10, 0.9)", "noise2(W, x=E)", "cells2(W)", "cells2(W, gives=1, y=E)",
    "cells2(W, gives=2)", "gullies(E, E, W, 4, 0.9)", "erode(90 * noise2(W), W, sharpen=1)",
    "noise3(W, 3)", "ridged3(W, 4, 0.9)", "noise3(W, 2, z=E)", "cells3(W)", "at(cells3(W), E)",
    "place(box(W, W, W), N, N, N, N, N, N)", "place(cone(W, W), N)", "torus(W, N)",
};
// clang-format on

enum {
    FORMS_WITH_Z = 8
};

static void put(expression_text *out, const char *text)
{
    size_t length = strlen(out->text);
    assert_true(length + strlen(text) < sizeof out->text);
    memcpy(out->text + length, text, strlen(text) + 1);
}

static void put_expression(expression_text *out, uint64_t *state, const char *inputs, int32_t depth)
{
    static const char *const numbers[] = {"0",   "1",    "-1",  "0.001", "0.37",       "2.5",
                                          "-17", "90.5", "400", "-3000", "1073741000", "2e9"};
    static const char *const wavelengths[] = {"2", "7.5", "24", "64", "300", "4096"};
    static const char *const leaves[] = {"N", "x", "y", "(x / 50)", "z", "(z / 9)"};
    bool has_z = strchr(inputs, 'z') != NULL;
    const char *form =
        depth == 0
            ? leaves[random_between(state, 0, has_z ? 5 : 3)]
            : FORMS[random_between(state, 0, KARST_COUNT_OF(FORMS) - 1 - !has_z * FORMS_WITH_Z)];
    for (; *form; form++) {
        if (*form == 'E')
            put_expression(out, state, inputs, depth - 1);
        else if (*form == 'N')
            put(out, numbers[random_between(state, 0, KARST_COUNT_OF(numbers) - 1)]);
        else if (*form == 'W')
            put(out, wavelengths[random_between(state, 0, KARST_COUNT_OF(wavelengths) - 1)]);
        else
            put(out, (const char[]){*form, 0});
    }
}

expression_text random_expression(uint64_t *state, const char *inputs, int32_t depth)
{
    expression_text out = {""};
    put_expression(&out, state, inputs, depth);
    return out;
}
