/* A layout that compiles gives a recipe that the core takes, and is shown as one that gives it
 * again.
 */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karst_buffer recipe = {0}, shown = {0}, again = {0};
    karst_problem problem;
    if (karst_layout_compile("fuzz", bytes, size, &recipe, &problem) == KARST_OK) {
        assert(karst_plan_size(recipe.bytes, recipe.size) > 0);
        karst_layout_show(recipe.bytes, recipe.size, true, &shown, &problem);
        karst_layout_compile("shown", shown.bytes, shown.size, &again, &problem);
        assert(again.bytes && again.size == recipe.size &&
               memcmp(again.bytes, recipe.bytes, recipe.size) == 0);
    }
    karst_buffer_free(&recipe);
    karst_buffer_free(&shown);
    karst_buffer_free(&again);
    return 0;
}
