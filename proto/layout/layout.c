#include "proto/layout/layout.h"

#include <stdio.h>
#include <string.h>

#include "proto/layout/bind.h"

static const karst_place FILE_START = {1, 1};

/* Strates with a name of their own count too, so that naming one renames no other. */
static void name_by_occurrence(karst_layout *layout, int32_t index)
{
    karst_layout_strate *strate = &layout->strates[index];
    const karst_schema *archetype = strate->archetype.schema;
    int occurrence = 1;
    for (int32_t i = 0; i < index; i++)
        occurrence += layout->strates[i].archetype.schema == archetype;
    if (occurrence == 1)
        (void)snprintf(strate->name, sizeof strate->name, "%s", archetype->name);
    else
        (void)snprintf(strate->name, sizeof strate->name, "%s-%d", archetype->name, occurrence);
}

static karst_status name_strate(const karst_document *document, const karst_item *list,
                                karst_layout *layout, int32_t index)
{
    const karst_item *mapping = list->entries[index].value;
    const karst_entry *given = karst_item_find(mapping, "name");
    char *name = layout->strates[index].name;
    name_by_occurrence(layout, index);
    karst_status status = given ? karst_bind_name(document, given, name) : KARST_OK;
    for (int32_t i = 0; status == KARST_OK && i < index; i++) {
        if (strcmp(layout->strates[i].name, name) == 0)
            status =
                karst_document_fail(document, given ? given->value->place : mapping->place,
                                    "strates %d and %d are both called '%s': give each its "
                                    "own 'name' (the first is on line %zu)",
                                    i + 1, index + 1, name, list->entries[i].value->place.line);
    }
    return status;
}

static karst_status read_strate(const karst_document *document, const karst_item *mapping,
                                karst_layout_strate *strate)
{
    const karst_entry *archetype = NULL;
    karst_status status =
        karst_bind_required(document, mapping, "a strate", "archetype", &archetype);
    if (status == KARST_OK)
        status = karst_bind_schema(document, archetype, karst_archetype_schema, &strate->archetype);
    if (status != KARST_OK)
        return status;

    char what[64];
    (void)snprintf(what, sizeof what, "a strate of archetype %s", strate->archetype.schema->name);
    strate->settings = karst_node_default(karst_strate_schema());
    return karst_bind_nodes(document, mapping, what, (const char *[]){"archetype", "name", NULL},
                            (karst_node *[]){&strate->settings, &strate->archetype, NULL});
}

static karst_status read_strates(const karst_document *document, const karst_entry *entry,
                                 karst_layout *layout)
{
    const karst_item *list = entry->value;
    karst_status status = karst_bind_list(document, entry, 1, KARST_STRATES_MAX);
    layout->strate_count = (int32_t)list->count;
    for (int32_t i = 0; status == KARST_OK && i < layout->strate_count; i++) {
        status = read_strate(document, list->entries[i].value, &layout->strates[i]);
        if (status == KARST_OK)
            status = name_strate(document, list, layout, i);
    }
    return status;
}

static karst_status read_layout(const karst_document *document, karst_layout *layout)
{
    const karst_item *root = document->root;
    if (!root)
        return karst_document_fail(document, FILE_START,
                                   "the layout is empty; the least it needs is 'strates: "
                                   "[{archetype: surface}]'");
    if (root->kind != KARST_ITEM_MAPPING)
        return karst_document_fail(document, root->place,
                                   "a layout must be a mapping with the key 'strates', not %s",
                                   karst_item_phrase(root).text);
    layout->world = karst_node_default(karst_world_schema());
    const karst_entry *strates = NULL;
    karst_status status =
        karst_bind_nodes(document, root, "a layout", (const char *[]){"strates", NULL},
                         (karst_node *[]){&layout->world, NULL});
    if (status == KARST_OK)
        status = karst_bind_required(document, root, "a layout", "strates", &strates);
    return status == KARST_OK ? read_strates(document, strates, layout) : status;
}

static karst_status write_recipe(const karst_document *document, const karst_layout *layout,
                                 karst_buffer *recipe)
{
    size_t size = karst_recipe_write(layout, NULL, 0);
    uint8_t *bytes = karst_buffer_reserve(recipe, size);
    if (!bytes)
        return karst_fail(document->problem, KARST_ERR_NO_MEMORY, "no memory for the recipe");
    recipe->size += karst_recipe_write(layout, bytes, size);
    return KARST_OK;
}

karst_status karst_layout_compile(const char *file_name, const void *text, size_t size,
                                  karst_buffer *recipe, karst_problem *problem)
{
    karst_document document = {.file_name = file_name, .problem = problem};
    if (size > KARST_LAYOUT_MAX) {
        karst_document_fail(&document, FILE_START, "a layout may have at most %d KiB",
                            KARST_LAYOUT_MAX >> 10);
        problem->status = KARST_ERR_TOO_LARGE;
        return problem->status;
    }
    karst_layout *layout = karst_document_allocate(&document, sizeof *layout);
    karst_status status = layout ? karst_document_read(&document, text, size) : KARST_ERR_NO_MEMORY;
    if (status == KARST_OK)
        status = read_layout(&document, layout);
    if (status == KARST_OK)
        status = write_recipe(&document, layout, recipe);
    karst_document_free(&document);
    return status;
}
