/* This file makes the layout compiler and the presets public. */
#include <stdlib.h>
#include <string.h>

#include "client-lib/def.h"
#include "client-lib/local/instance.h"
#include "client-lib/local/waiter.h"
#include "runtime/layout/asset_files.h"
#include "runtime/layout/layout.h"

typedef struct compiled {
    karst_compiled_layout layout; /* The caller has a pointer to this. */
    karst_asset_files files;
} compiled;

/* With an empty file name, a fault's message starts with ":LINE:COLUMN: ". */
static void separate_place(karst_local_error *error)
{
    char *rest = error->message;
    if (*rest != ':')
        return;
    error->line = (uint32_t)strtoull(rest + 1, &rest, 10);
    error->column = (uint32_t)strtoull(rest + 1, &rest, 10);
    rest += strspn(rest, ": ");
    memmove(error->message, rest, strlen(rest) + 1);
}

static karst_status find_given(const void *context, const char *name, karst_buffer *file,
                               karst_problem *problem)
{
    const karst_layout_def *def = context;
    for (uint32_t i = 0; i < def->file_count; i++) {
        const karst_layout_file *given = &def->files[i];
        if (!given->name || strcmp(given->name, name) != 0)
            continue;
        if (given->size > KARST_ASSET_FILE_MAX || (given->size > 0 && !given->bytes))
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "its bytes are NULL, or over %d MiB",
                              KARST_ASSET_FILE_MAX >> 20);
        if (!karst_buffer_reserve(file, given->size + 1))
            return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the file");
        karst_buffer_append(file, given->bytes, given->size);
        file->bytes[file->size] = 0;
        return KARST_OK;
    }
    return karst_fail(problem, KARST_ERR_NO_ASSET, "it is not among the files that were given");
}

static karst_status compile(const karst_layout_def *def, karst_asset_files *files,
                            karst_buffer *recipe, karst_problem *problem)
{
    karst_layout_def whole;
    if (karst_def_read(def, &whole, sizeof whole, problem) != KARST_OK)
        return problem->status;
    if (whole.text && whole.preset)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "give a text or a preset, not both");
    if (whole.file_count > 0 && !whole.files)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "the files are NULL");
    *files = (karst_asset_files){whole.path, karst_asset_convert, find_given, &whole};
    karst_asset_source source = karst_asset_files_source(files);
    if (whole.text)
        return karst_layout_compile_with(&source, "", whole.text, whole.text_size, recipe, problem);
    if (whole.text_size > 0)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "there is a text_size, but no text");
    return karst_preset_compile(whole.preset ? whole.preset : KARST_DEFAULT_PRESET, recipe,
                                problem);
}

karst_status karst_local_compile(const karst_layout_def *def, karst_compiled_layout **layout,
                                 karst_local_error *error)
{
    *layout = NULL;
    karst_buffer recipe = {0};
    karst_problem problem;
    compiled *made = calloc(1, sizeof *made);
    if (!made) {
        karst_fail(&problem, KARST_ERR_NO_MEMORY, "no memory for the recipe");
    } else if (compile(def, &made->files, &recipe, &problem) == KARST_OK) {
        made->layout = (karst_compiled_layout){recipe.bytes, (uint32_t)recipe.size,
                                               (uint32_t)made->files.count, made->files.assets};
        *layout = &made->layout;
        return KARST_OK;
    }
    karst_compiled_layout_free((karst_compiled_layout *)made);
    karst_buffer_free(&recipe);
    karst_local_report(&problem, error);
    if (error)
        separate_place(error);
    return problem.status;
}

void karst_compiled_layout_free(karst_compiled_layout *layout)
{
    if (!layout)
        return;
    karst_asset_files_free(&((compiled *)layout)->files);
    free((void *)layout->recipe);
    free(layout);
}

static karst_status create_compiled(const karst_waiter *waiter, const karst_create_world_def *def,
                                    const karst_compiled_layout *layout)
{
    karst_create_world_def given;
    if (karst_def_read(def, &given, sizeof given, waiter->problem) != KARST_OK)
        return waiter->problem->status;
    if (!given.name || !layout || !layout->recipe || layout->recipe_size == 0 ||
        (layout->asset_count > 0 && !layout->assets))
        return karst_fail(waiter->problem, KARST_ERR_BAD_REQUEST,
                          "the name, the layout, its recipe or its assets are missing");
    if (karst_check_world_name(given.name, waiter->problem) != KARST_OK ||
        karst_waiter_upload(waiter, layout->assets, layout->asset_count) != KARST_OK)
        return waiter->problem->status;
    karst_create_world_def world = {sizeof world,
                                    .name = given.name,
                                    .seed = given.seed,
                                    .recipe = layout->recipe,
                                    .recipe_size = layout->recipe_size,
                                    .temporary = given.temporary};
    karst_request_id request = 0;
    return karst_waiter_ask(waiter, karst_client_create_world(waiter->client, &world, &request),
                            &request, NULL);
}

karst_status karst_client_create_compiled(karst_client *client, const karst_create_world_def *def,
                                          const karst_compiled_layout *layout,
                                          karst_progress *progress, void *context,
                                          karst_local_error *error)
{
    karst_problem problem;
    karst_waiter waiter = {client, &problem, UINT32_MAX, progress, context, .total = 1};
    return create_compiled(&waiter, def, layout) == KARST_OK ? KARST_OK
                                                             : karst_local_report(&problem, error);
}

const char *karst_local_preset_name(uint32_t index)
{
    return karst_preset_name(index);
}

const char *karst_local_preset_description(uint32_t index)
{
    return karst_preset_description(index);
}
