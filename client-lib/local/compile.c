/* This file makes the layout compiler and the presets public. */
#include <stdlib.h>
#include <string.h>

#include "client-lib/def.h"
#include "client-lib/local/instance.h"
#include "runtime/layout/layout.h"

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

static karst_status compile(const karst_layout_def *def, karst_buffer *recipe,
                            karst_problem *problem)
{
    karst_layout_def whole;
    if (karst_def_read(def, &whole, sizeof whole, problem) != KARST_OK)
        return problem->status;
    if (whole.text && whole.preset)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "give a text or a preset, not both");
    if (whole.text)
        return karst_layout_compile("", whole.text, whole.text_size, recipe, problem);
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
    if (compile(def, &recipe, &problem) == KARST_OK) {
        if ((*layout = malloc(sizeof **layout))) {
            **layout = (karst_compiled_layout){recipe.bytes, (uint32_t)recipe.size};
            return KARST_OK;
        }
        karst_fail(&problem, KARST_ERR_NO_MEMORY, "no memory for the recipe");
    }
    karst_buffer_free(&recipe);
    karst_local_report(&problem, error);
    if (error)
        separate_place(error);
    return problem.status;
}

void karst_compiled_layout_free(karst_compiled_layout *layout)
{
    if (layout)
        free((void *)layout->recipe);
    free(layout);
}

const char *karst_local_preset_name(uint32_t index)
{
    return karst_preset_name(index);
}

const char *karst_local_preset_description(uint32_t index)
{
    return karst_preset_description(index);
}
