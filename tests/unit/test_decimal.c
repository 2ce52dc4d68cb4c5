/* Decimal text to fixed point and back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "runtime/layout/decimal.h"

static void expect(const char *text, int32_t scale, int64_t value, bool exact)
{
    karst_decimal decimal = {0};
    if (!karst_decimal_parse(text, scale, &decimal) || decimal.value != value ||
        decimal.exact != exact)
        fail_msg("%s at scale %d gave %jd, exact %d", text, scale, (intmax_t)decimal.value,
                 decimal.exact);
}

static void every_spelling_of_a_number_is_that_number(void **state)
{
    (void)state;
    const char *eights[] = {"8",     "8.0",  "8.",   "+8",    "8e0",    "8E+0",   "0.8e1",
                            "80e-1", ".8e1", "8e00", "8.e-0", "8.0000", "0.008e3"};
    for (size_t i = 0; i < sizeof eights / sizeof *eights; i++)
        expect(eights[i], 256, 2048, true);
    expect("0.000000000000000000000000000000000008e36", 1, 8, true);
    expect("8000000000000000000000000000000000000e-36", 1, 8, true);
    expect("-0", 256, 0, true);
    expect("0e999999999999999999999", 256, 0, true);
}

static void rounding_is_to_nearest_however_long_the_digits(void **state)
{
    (void)state;
    expect("0.001953125", 256, 1, false); /* Half a unit. */
    expect("-0.001953125", 256, -1, false);
    expect("0.00195312499999999999999999999999999999", 256, 0, false);
    expect("0.00390625", 256, 1, true);
    expect("0.1", 65536, 6554, false);
    expect("8.00000000000000000000000000000000000001", 1, 8, false);
    expect("1e-999999999999999999999", 65536, 0, false);
}

static void all_four_place_decimals_match_integer_arithmetic(void **state)
{
    (void)state;
    for (int n = 0; n < 30000; n++) {
        char text[16];
        (void)snprintf(text, sizeof text, "%d.%04d", n / 10000, n % 10000);
        int64_t scaled = (int64_t)n * 65536;
        expect(text, 65536, (scaled + 5000) / 10000, scaled % 10000 == 0);
    }
}

static void huge_numbers_never_wrap_into_range(void **state)
{
    (void)state;
    const char *huge[] = {"4294967304", "18446744073709551624", "1e10", "1e4294967296",
                          "0.000001e99999999999999999999999"};
    for (size_t i = 0; i < sizeof huge / sizeof *huge; i++) {
        karst_decimal decimal;
        assert_true(karst_decimal_parse(huge[i], 1, &decimal));
        assert_true(decimal.value > INT32_MAX);
        assert_true(karst_decimal_parse(huge[i], 65536, &decimal));
        assert_true(decimal.value > INT32_MAX);
    }
}

static void other_text_is_no_number(void **state)
{
    (void)state;
    const char *bad[] = {"",      ".",     "-",     "--1",  "e1",   "1e",  "1e+",
                         "1e1.0", "1.2.3", "12abc", "0,5",  "1 2",  " 1",  "010",
                         "-007",  "0x10",  "1_000", ".inf", ".nan", "1:30"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        karst_decimal decimal;
        if (karst_decimal_parse(bad[i], 256, &decimal))
            fail_msg("'%s' was read", bad[i]);
    }
}

static void formatting_is_short_and_reads_back(void **state)
{
    (void)state;
    assert_string_equal(karst_decimal_format(6554, 65536).text, "0.1");
    assert_string_equal(karst_decimal_format(-3277, 65536).text, "-0.05");
    assert_string_equal(karst_decimal_format(3200, 256).text, "12.5");
    assert_string_equal(karst_decimal_format(0, 256).text, "0");
    assert_string_equal(karst_decimal_format(INT32_MIN, 1).text, "-2147483648");
    for (int32_t value = -70000; value <= 70000; value += 3) {
        karst_decimal decimal;
        assert_true(karst_decimal_parse(karst_decimal_format(value, 65536).text, 65536, &decimal));
        assert_int_equal(decimal.value, value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_number_is_that_number),
        cmocka_unit_test(rounding_is_to_nearest_however_long_the_digits),
        cmocka_unit_test(all_four_place_decimals_match_integer_arithmetic),
        cmocka_unit_test(huge_numbers_never_wrap_into_range),
        cmocka_unit_test(other_text_is_no_number),
        cmocka_unit_test(formatting_is_short_and_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
