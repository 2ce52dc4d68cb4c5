/* The nearest name for a typo. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "runtime/layout/suggest.h"

static karst_suggestion suggest(const char *typed)
{
    const char *names[] = {"top", "height", "weight", "wavelength", "sky_cap", "cap", "--workers"};
    karst_suggestion nearest = karst_suggest_for(typed);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        karst_suggest_offer(&nearest, names[i]);
    return nearest;
}

static void typos_find_their_name(void **state)
{
    (void)state;
    const char *pairs[][2] = {
        {"heigth", "height"},   {"HEIGHT", "height"},  {"wieght", "weight"},
        {"eight", "height"},    {"tpo", "top"},        {"wave", "wavelength"},
        {"Sky-Cap", "sky_cap"}, {"skycap", "sky_cap"}, {"--worker", "--workers"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        assert_string_equal(suggest(pairs[i][0]).name, pairs[i][1]);
    assert_string_equal(suggest("hight").hint, "; did you mean 'height'?");
}

static void unrelated_words_find_none(void **state)
{
    (void)state;
    char long_word[500] = "";
    memset(long_word, 'h', sizeof long_word - 1);
    const char *words[] = {"", "x", "seed", "colour", "--port", long_word};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        assert_null(suggest(words[i]).name);
        assert_string_equal(suggest(words[i]).hint, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(typos_find_their_name),
        cmocka_unit_test(unrelated_words_find_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
