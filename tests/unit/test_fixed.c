/* These tests check fixed-point arithmetic against its definitions. */
#include "tests/support/world.h"

#include "core/math/lengths.h"
#include "core/mesh/lattice.h"

static void square_roots_are_exact_around_every_square(void **state)
{
    (void)state;
    assert_int_equal(karst_sqrt(0), 0);
    for (int32_t root = 1; root < 46339; root++) {
        assert_int_equal(karst_sqrt(root * root - 1), root - 1);
        assert_int_equal(karst_sqrt(root * root), root);
    }
}

static void lengths_are_exact_on_every_instruction_set(void **state)
{
    (void)state;
    enum {
        COUNT = 1024,
        MOST = 26000 /* Three such squares are within the range of a root. */
    };
    uint64_t random = 1;
    int16_t parts[3][COUNT], lengths[COUNT];
    for (int32_t round = 0; round < test_rounds(100); round++) {
        /* Some parts are tiny, so that many squares lie on a whole root or just beside one. */
        for (int32_t i = 0; i < 3 * COUNT; i++) {
            int32_t most = random_between(&random, 0, 1) ? MOST : MOST >> round % 16;
            parts[i % 3][i / 3] = (int16_t)random_between(&random, -most, most);
        }
        for (karst_isa isa = 0; isa < KARST_ISA_COUNT; isa++) {
            if (!karst_isa_available(isa))
                continue;
            karst_lengths(isa, parts[0], parts[1], parts[2], COUNT, lengths);
            for (int32_t i = 0; i < COUNT; i++) {
                int32_t square = parts[0][i] * parts[0][i] + parts[1][i] * parts[1][i] +
                                 parts[2][i] * parts[2][i];
                assert_int_equal(lengths[i], karst_min((int32_t)sqrt(square), INT16_MAX));
            }
        }
    }
}

static void quotients_are_exact_around_multiples(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int32_t round = 0; round < test_rounds(100000); round++) {
        int32_t divisor = random_between(&random, 1, 1 << random_between(&random, 0, 29));
        int32_t quotient = random_between(&random, 1, karst_min(INT32_MAX / divisor - 1, 1 << 20));
        assert_int_equal(karst_divide(quotient * divisor, divisor), quotient);
        assert_int_equal(karst_divide(quotient * divisor - 1, divisor), quotient - 1);
    }
}

static void scaling_rounds_down_as_wide_arithmetic_does(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (int32_t round = 0; round < test_rounds(100000); round++) {
        int32_t value = random_between(&random, -(1 << 29), 1 << 29);
        int32_t factor = random_between(&random, -65536, 65536);
        assert_int_equal(karst_scale(value, factor), (int64_t)value * factor >> 15);
    }
}

static void fade_is_within_two_units_of_the_quintic(void **state)
{
    (void)state;
    for (int32_t step = 0; step <= KARST_Q15; step++) {
        double t = step / 32768.0;
        assert_true(fabs(karst_fade(step) - 32768 * t * t * t * (10 - 15 * t + 6 * t * t)) < 2);
    }
}

static void every_lattice_index_splits_into_its_place(void **state)
{
    (void)state;
    for (int32_t point = 0; point < KARST_POINTS; point++) {
        int32_t place[3];
        karst_point_place(point, place);
        int32_t expected[3] = {point % 33, point / 33 % 33, point / 1089};
        assert_memory_equal(place, expected, sizeof place);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(square_roots_are_exact_around_every_square),
        cmocka_unit_test(lengths_are_exact_on_every_instruction_set),
        cmocka_unit_test(quotients_are_exact_around_multiples),
        cmocka_unit_test(scaling_rounds_down_as_wide_arithmetic_does),
        cmocka_unit_test(fade_is_within_two_units_of_the_quintic),
        cmocka_unit_test(every_lattice_index_splits_into_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
