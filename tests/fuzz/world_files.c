/* A world file as it is, and one whose zstd stream holds the input. */
#include "proto/edits/world_file.h"
#include "proto/messages.h"
#include "tests/fuzz/fuzz.h"

enum {
    EDITS_MAX = 1000
};

static void read_all(const void *bytes, size_t size)
{
    karst_problem problem;
    karst_world_file file = {fmemopen((void *)bytes, size, "rb"), "fuzz"};
    const Karst__V1__World *world =
        karst_world_file_read(&file, &karst__v1__world__descriptor, &problem);
    uint64_t left = world ? world->revision % EDITS_MAX : 1;
    karst_asset named[KARST_ASSETS_MAX];
    int32_t count = world && file.has_assets
                        ? karst_recipe_assets(world->recipe.data, world->recipe.len, named)
                        : 0;
    for (int32_t i = 0; world && i < count; i++) {
        world = karst_world_file_read_asset(&file, &named[i], &problem) == KARST_OK ? world : NULL;
        free((void *)named[i].bytes);
    }
    for (bool has_more = world && file.version == KARST_FILE_WITH_SNAPSHOT; has_more;) {
        const Karst__V1__Bricks *page =
            karst_world_file_read(&file, &karst__v1__bricks__descriptor, &problem);
        world = page ? world : NULL;
        has_more = page && !page->is_last;
    }
    for (; world && left > 0; left--) {
        if (file.version == KARST_FILE_WITH_SNAPSHOT) {
            if (!karst_world_file_read(&file, &karst__v1__edit_record__descriptor, &problem))
                break;
            continue;
        }
        const Karst__V1__Edit *edit =
            karst_world_file_read(&file, &karst__v1__edit__descriptor, &problem);
        if (!edit)
            break;
        for (size_t i = 0; i < edit->n_strokes; i++)
            karst_stroke_of_message(edit->strokes[i], karst_world_file_rules(&file, edit));
    }
    if (left == 0)
        karst_world_file_finish(&file, &problem);
    karst_world_file_free(&file);
    (void)fclose(file.file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char magic[8] = "KARSTWF\1";
    size_t room = ZSTD_compressBound(size);
    char *file = malloc(sizeof magic + room);
    assert(file);
    memcpy(file, magic, sizeof magic);
    size_t file_size = sizeof magic + ZSTD_compress(file + sizeof magic, room, bytes, size, 1);
    read_all(file, file_size);
    file[sizeof magic - 1] = size % 2 ? KARST_FILE_WITH_SNAPSHOT : KARST_FILE_WITH_RULES;
    read_all(file, file_size);
    file[sizeof magic - 1] = size % 2 ? 4 : 5; /* These two have assets. */
    read_all(file, file_size);
    free(file);
    read_all(bytes, size);
    return 0;
}
