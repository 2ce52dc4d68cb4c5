#include "core/field/recipe.h"

#include <string.h>

#include "core/field/op.h"

#define FIRST_LINE "karst-recipe 1\n"

karst_node karst_node_default(const karst_schema *schema)
{
    karst_node node = {.schema = schema};
    for (int32_t i = 0; i < schema->param_count; i++)
        node.values[i] = schema->params[i].fallback;
    return node;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool karst_name_valid(const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!is_digit(name[i]) && (name[i] < 'a' || name[i] > 'z') && name[i] != '-' &&
            name[i] != '_')
            return false;
    return length > 0 && length < KARST_NAME_SIZE;
}

/* ---- Writing ---- */

typedef struct writer {
    char *bytes;
    size_t capacity, size;
} writer;

static void put_char(writer *out, char c)
{
    if (out->size < out->capacity)
        out->bytes[out->size] = c;
    out->size++;
}

static void put_text(writer *out, const char *text)
{
    while (*text)
        put_char(out, *text++);
}

static void put_number(writer *out, int64_t number)
{
    if (number < 0) {
        put_char(out, '-');
        number = -number;
    }
    int64_t power = 1;
    while (power * 10 <= number)
        power *= 10;
    for (; power > 0; power /= 10)
        put_char(out, (char)('0' + number / power % 10));
}

static void put_line(writer *out, const char *start, const char *name, const karst_node *node)
{
    put_text(out, start);
    put_text(out, name);
    for (int32_t i = 0; i < node->schema->param_count; i++) {
        const karst_param *param = &node->schema->params[i];
        if (param->omitted_at_default && node->values[i] == param->fallback)
            continue;
        put_char(out, ' ');
        put_text(out, param->name);
        put_char(out, '=');
        put_number(out, node->values[i]);
    }
    put_char(out, '\n');
}

size_t karst_recipe_write(const karst_layout *layout, void *recipe, size_t capacity)
{
    writer out = {recipe, capacity, 0};
    put_line(&out, FIRST_LINE, "world", &layout->world);
    for (int32_t i = 0; i < layout->strate_count; i++) {
        const karst_layout_strate *strate = &layout->strates[i];
        put_line(&out, "strate ", strate->name, &strate->settings);
        put_line(&out, "archetype ", strate->archetype.schema->name, &strate->archetype);
    }
    return out.size;
}

/* ---- Reading. It takes exactly what the writer gives. ---- */

static bool take_text(karst_recipe_reader *in, const char *text)
{
    size_t length = strlen(text);
    if ((size_t)(in->end - in->at) < length || memcmp(in->at, text, length) != 0)
        return false;
    in->at += length;
    return true;
}

static bool take_number(karst_recipe_reader *in, const karst_param *param, int32_t *value)
{
    bool negative = take_text(in, "-");
    const char *start = in->at;
    int64_t number = 0;
    while (in->at < in->end && is_digit(*in->at) && number <= INT32_MAX)
        number = number * 10 + (*in->at++ - '0');
    if (in->at == start || (*start == '0' && (negative || in->at - start > 1)))
        return false;
    number = negative ? -number : number;
    *value = karst_narrow(number, INT32_MAX);
    return number >= param->min && number <= param->max;
}

static bool take_param(karst_recipe_reader *in, const karst_param *param, int32_t *value)
{
    const char *start = in->at;
    if (take_text(in, " ") && take_text(in, param->name) && take_text(in, "="))
        return take_number(in, param, value) &&
               !(param->omitted_at_default && *value == param->fallback);
    in->at = start;
    return param->omitted_at_default;
}

static bool take_node(karst_recipe_reader *in, const karst_schema *schema, karst_node *node)
{
    *node = karst_node_default(schema);
    for (int32_t i = 0; i < schema->param_count; i++)
        if (!take_param(in, &schema->params[i], &node->values[i]))
            return false;
    return take_text(in, "\n");
}

static bool take_name(karst_recipe_reader *in, char name[KARST_NAME_SIZE])
{
    const char *start = in->at;
    while (in->at < in->end && *in->at != ' ' && *in->at != '\n')
        in->at++;
    size_t length = (size_t)(in->at - start);
    if (!karst_name_valid(start, length))
        return false;
    memset(name, 0, KARST_NAME_SIZE);
    memcpy(name, start, length);
    return true;
}

static bool take_archetype(karst_recipe_reader *in, karst_node *node)
{
    char name[KARST_NAME_SIZE];
    if (!take_text(in, "archetype ") || !take_name(in, name))
        return false;
    for (int32_t i = 0; karst_archetype_schema(i); i++)
        if (strcmp(karst_archetype_schema(i)->name, name) == 0)
            return take_node(in, karst_archetype_schema(i), node);
    return false;
}

bool karst_recipe_open(karst_recipe_reader *in, const void *recipe, size_t size, karst_node *world)
{
    if (!recipe || size > KARST_RECIPE_MAX)
        return false;
    in->at = recipe;
    in->end = in->at + size;
    in->strate_count = 0;
    return take_text(in, FIRST_LINE "world") && take_node(in, karst_world_schema(), world);
}

bool karst_recipe_next(karst_recipe_reader *in, karst_layout_strate *strate)
{
    if (in->strate_count == KARST_STRATES_MAX || !take_text(in, "strate ") ||
        !take_name(in, strate->name))
        return false;
    for (int32_t i = 0; i < in->strate_count; i++)
        if (strcmp(in->names[i], strate->name) == 0)
            return false;
    memcpy(in->names[in->strate_count++], strate->name, KARST_NAME_SIZE);
    return take_node(in, karst_strate_schema(), &strate->settings) &&
           take_archetype(in, &strate->archetype);
}

karst_status karst_recipe_read(const void *recipe, size_t size, karst_layout *layout)
{
    karst_recipe_reader in;
    if (!karst_recipe_open(&in, recipe, size, &layout->world))
        return KARST_ERR_BAD_LAYOUT;
    do {
        karst_layout_strate strate;
        if (!karst_recipe_next(&in, &strate))
            return KARST_ERR_BAD_LAYOUT;
        layout->strates[in.strate_count - 1] = strate;
    } while (in.at < in.end);
    layout->strate_count = in.strate_count;
    return KARST_OK;
}
