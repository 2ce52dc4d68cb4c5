#include "runtime/layout/decimal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define SATURATED (INT64_C(1) << 40)

enum {
    /* More zeros than this beside the digits change nothing: the number is then saturated, or
     * rounds to zero. */
    ZEROS_MAX = 16
};

/* This is the digits on both sides of the point as one row, with zeros beyond its ends. */
typedef struct digit_row {
    const char *whole, *fraction;
    int64_t whole_count, count;
} digit_row;

static int64_t digit_at(const digit_row *row, int64_t at)
{
    if (at < 0 || at >= row->count)
        return 0;
    return (at < row->whole_count ? row->whole[at] : row->fraction[at - row->whole_count]) - '0';
}

static int64_t push_digit(int64_t number, int64_t digit)
{
    return number < SATURATED / 10 ? number * 10 + digit : SATURATED;
}

/* Steps over a sign, if there is one, and returns 1 or -1. */
static int64_t take_sign(const char **text)
{
    char first = **text;
    *text += first == '-' || first == '+';
    return first == '-' ? -1 : 1;
}

/* The rest of the text must be an exponent, or nothing. */
static bool read_exponent(const char *text, int64_t *exponent)
{
    *exponent = 0;
    if (*text != 'e' && *text != 'E')
        return !*text;
    text++;
    int64_t sign = take_sign(&text);
    if (!*text || text[strspn(text, DIGITS)])
        return false;
    for (; *text; text++)
        *exponent = push_digit(*exponent, *text - '0');
    *exponent *= sign;
    return true;
}

/* `point` is the number of digits before the decimal point. */
static karst_decimal scale_row(const digit_row *row, int64_t point, int64_t scale)
{
    if (point < -ZEROS_MAX)
        point = -ZEROS_MAX;
    if (point > row->count + ZEROS_MAX)
        point = row->count + ZEROS_MAX;
    int64_t whole = 0;
    for (int64_t at = 0; at < point; at++)
        whole = push_digit(whole, digit_at(row, at));

    /* This is long multiplication from the last digit. What is carried over the point is the
     * fraction in half units, rounded down. */
    int64_t halves = 0;
    bool exact = true;
    for (int64_t at = row->count - 1; at >= point; at--) {
        int64_t product = digit_at(row, at) * 2 * scale + halves;
        exact = exact && product % 10 == 0;
        halves = product / 10;
    }
    return (karst_decimal){whole * scale + (halves + 1) / 2, exact && halves % 2 == 0};
}

bool karst_decimal_parse(const char *text, int32_t scale, karst_decimal *decimal)
{
    int64_t sign = take_sign(&text);
    digit_row row = {.whole = text, .whole_count = (int64_t)strspn(text, DIGITS)};
    row.fraction = text + row.whole_count + (text[row.whole_count] == '.');
    size_t places = strspn(row.fraction, DIGITS);
    row.count = row.whole_count + (int64_t)places;

    int64_t exponent = 0;
    bool leading_zero = row.whole_count > 1 && text[0] == '0';
    if (row.count == 0 || leading_zero || !read_exponent(row.fraction + places, &exponent))
        return false;
    *decimal = scale_row(&row, row.whole_count + exponent, scale);
    decimal->value *= sign;
    return true;
}

static int64_t divide_to_nearest(int64_t dividend, int64_t divisor)
{
    return (2 * dividend + divisor) / (2 * divisor);
}

karst_decimal_text karst_decimal_format(int32_t value, int32_t scale)
{
    int64_t magnitude = value < 0 ? -(int64_t)value : value;
    int64_t power = 1;
    int places = 0;
    int64_t digits = divide_to_nearest(magnitude, scale);
    while (divide_to_nearest(digits * scale, power) != magnitude) {
        power *= 10;
        places++;
        digits = divide_to_nearest(magnitude * power, scale);
    }
    /* With a precision of zero, a zero prints as nothing. */
    karst_decimal_text result;
    (void)snprintf(result.text, sizeof result.text, "%s%" PRId64 "%s%.*" PRId64,
                   value < 0 ? "-" : "", digits / power, places ? "." : "", places, digits % power);
    return result;
}
