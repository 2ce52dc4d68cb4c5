/* This file turns a recipe back into a layout that people can read and change. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/layout/assets.h"
#include "runtime/layout/bind.h"
#include "runtime/layout/expressions.h"
#include "runtime/layout/layout.h"
#include "runtime/layout/param.h"
#include "runtime/layout/points.h"

enum {
    COMMENT_COLUMN = 34
};

typedef struct writer {
    karst_buffer *text;
    bool brief, failed;
    int indent;
    bool starts_item; /* The next key gets the list's dash. */
    karst_palette palette;
    int32_t first_own_material;
    const karst_line *lines, *biomes;
} writer;

static void put(writer *out, const char *format, ...) KARST_PRINTF(2, 3);
static void put(writer *out, const char *format, ...)
{
    char line[640];
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    out->failed |= size >= sizeof line || !karst_buffer_append(out->text, line, size);
}

static void put_key(writer *out, const char *key, const char *value, const char *help)
{
    size_t start = out->text->size;
    put(out, "%*s%s: %s", out->indent, out->starts_item ? "- " : "", key, value);
    out->starts_item = false;
    int gap = COMMENT_COLUMN - (int)(out->text->size - start);
    if (help)
        put(out, "%*s# %s", gap > 1 ? gap : 1, "", help);
    put(out, "\n");
}

/* A name such as "null" or "1e3" must stay text for any reader of YAML. */
static karst_phrase quoted(const char *name)
{
    karst_phrase text;
    (void)snprintf(text.text, sizeof text.text, "\"%.64s\"", name);
    return text;
}

static karst_phrase spell(const writer *out, const karst_param *param, int32_t value)
{
    if (param->unit == KARST_PARAM_BIOME && value > 0)
        return quoted(out->biomes[value - 1].name);
    if (param->unit == KARST_PARAM_ASSET)
        return karst_asset_spell(out->lines, value);
    if (param->unit == KARST_PARAM_MATERIAL && value >= out->first_own_material)
        return quoted(out->palette.at[value].name);
    return karst_param_spell(param, value, &out->palette);
}

/* An expression or a list may be too long for a comment beside it, and one that is absent has no
 * spelling. */
static void put_long_value(writer *out, const karst_param *param, int32_t value)
{
    if (!value)
        return;
    put(out, "%*s%s: ", out->indent, out->starts_item ? "- " : "", param->name);
    out->starts_item = false;
    out->failed |= !(param->unit == KARST_PARAM_POINTS ? karst_points_show : karst_expression_show)(
        out->lines, value, out->text);
    put(out, "\n");
}

static void put_node(writer *out, const karst_schema *schema, const int32_t *values)
{
    for (int32_t i = 0; i < schema->param_count; i++) {
        const karst_param *param = &schema->params[i];
        if (param->unit == KARST_PARAM_EXPRESSION || param->unit == KARST_PARAM_POINTS)
            put_long_value(out, param, values[i]);
        else if (values[i] != param->fallback || (!out->brief && param->unit != KARST_PARAM_ASSET))
            put_key(out, param->name, spell(out, param, values[i]).text, param->help);
    }
}

static void put_line(writer *out, const karst_line *line)
{
    const karst_line_rule *rule = karst_line_rule_of(line->kind);
    /* A strate's archetype is the next line, and its keys stand beside the strate's own. */
    const karst_line *op = line->kind == KARST_LINE_STRATE ? line + 1 : rule->schema ? NULL : line;
    size_t start = out->text->size;
    if (rule->named)
        put_key(out, "name", quoted(line->name).text, NULL);
    if (op)
        put_key(out, karst_line_rule_of(op->kind)->word, op->node.schema->name,
                op->node.schema->help);
    karst_strate_table table = {*line->node.schema};
    if (op && op != line) {
        put_node(out, op->node.schema, op->node.values);
        karst_strate_table_for(&table, op->node.schema);
    }
    put_node(out, &table.schema, line->node.values);
    if (out->starts_item && start == out->text->size)
        put(out, "%*s{}\n", out->indent, "- ");
}

static void put_layout(writer *out, const karst_line *lines, int32_t count)
{
    karst_line_kind last = KARST_LINE_WORLD;
    bool has_strates = false;
    for (const karst_line *line = lines; line < lines + count; line++) {
        if (line->kind >= KARST_LINE_ASSET)
            continue;
        if (line->kind == KARST_LINE_STRATE && !has_strates)
            out->failed |= !karst_fields_show(lines, out->text);
        const char *list = karst_line_rule_of(line->kind)->list;
        bool strate = line->kind == KARST_LINE_STRATE;
        int depth = karst_line_rule_of(line->kind)->in_strate ? 4 : 0;
        if (line->kind == KARST_LINE_BIOME && last != line->kind)
            out->biomes = line;
        if (list && (strate ? !has_strates : line->kind != last))
            put(out, "%*s%s:\n", depth, "", list);
        else if (strate)
            put(out, "\n");
        has_strates |= strate;
        last = line->kind;
        out->starts_item = list != NULL;
        out->indent = list ? depth + 4 : 0;
        if (line->kind != KARST_LINE_ARCHETYPE)
            put_line(out, line);
        if (line->kind == KARST_LINE_MATERIAL)
            karst_palette_set(&out->palette, line);
    }
}

karst_status karst_layout_show(const void *recipe, size_t recipe_size, bool brief,
                               karst_buffer *text, karst_problem *problem)
{
    int32_t capacity = karst_recipe_lines_max(), count = 0;
    karst_line *lines = malloc((size_t)capacity * sizeof *lines);
    karst_status status = lines
                              ? karst_recipe_to_lines(recipe, recipe_size, lines, capacity, &count)
                              : KARST_ERR_NO_MEMORY;
    writer out = {.text = text, .brief = brief, .lines = lines};
    karst_palette_start(&out.palette);
    out.first_own_material = out.palette.end;
    if (status == KARST_OK) {
        put(&out, "# A Karst layout. Lengths are in voxels of 25 cm. A key that is left out has "
                  "its default.\n");
        put_layout(&out, lines, count);
        status = out.failed ? KARST_ERR_NO_MEMORY : KARST_OK;
    }
    free(lines);
    return status == KARST_OK ? KARST_OK
                              : karst_fail(problem, status, "%s", karst_status_text(status));
}
