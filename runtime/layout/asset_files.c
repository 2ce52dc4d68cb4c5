#include "runtime/layout/asset_files.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/hash.h"

karst_status karst_asset_convert(const karst_asset_use *use, const karst_buffer *file,
                                 karst_buffer *asset, karst_problem *problem)
{
    static karst_asset_converter *const converters[] = {
        [KARST_ASSET_IMAGE] = karst_image_file_convert,
        [KARST_ASSET_MESH] = karst_mesh_file_convert,
        [KARST_ASSET_PLACES] = karst_places_file_convert};
    return converters[use->kind](use, file, asset, problem);
}

/* A relative name starts from the layout's folder. */
static karst_status read_beside(const char *layout_path, const char *name, karst_buffer *file,
                                karst_problem *problem)
{
    size_t folder = name[0] == '/' || (name[0] && name[1] == ':') ? 0 : strlen(layout_path);
    while (folder > 0 && !strchr("/\\", layout_path[folder - 1]))
        folder--;
    karst_buffer path = {0};
    karst_status status =
        karst_buffer_append(&path, layout_path, folder) &&
                karst_buffer_append(&path, name, strlen(name) + 1)
            ? karst_file_read((const char *)path.bytes, KARST_ASSET_FILE_MAX, file, problem)
            : karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for a path");
    karst_buffer_free(&path);
    return status;
}

static karst_status read_file(const karst_asset_files *files, const char *name, karst_buffer *file,
                              karst_problem *problem)
{
    karst_status status = files->read_given
                              ? files->read_given(files->context, name, file, problem)
                              : karst_fail(problem, KARST_ERR_NO_ASSET, "there is no such file");
    return status == KARST_ERR_NO_ASSET && files->layout_path
               ? read_beside(files->layout_path, name, file, problem)
               : status;
}

static karst_status add_file(karst_asset_files *files, const karst_asset_use *use,
                             karst_problem *problem)
{
    if (files->count == KARST_ASSETS_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE, "a layout may name at most %d files",
                          KARST_ASSETS_MAX);
    karst_buffer file = {0}, bytes = {0};
    char *name = strdup(use->name);
    karst_status status = name ? read_file(files, name, &file, problem)
                               : karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for a name");
    if (status == KARST_OK)
        status = files->convert(use, &file, &bytes, problem);
    karst_buffer_free(&file);
    if (status != KARST_OK) {
        karst_buffer_free(&bytes);
        free(name);
        return status;
    }
    karst_asset *asset = &files->assets[files->count];
    *asset = (karst_asset){.kind = use->kind, .bytes = bytes.bytes, .size = bytes.size};
    karst_hash(bytes.bytes, bytes.size, asset->hash);
    files->uses[files->count++] = (karst_asset_use){use->kind, name, use->resolution};
    return KARST_OK;
}

static karst_status find_file(void *context, const karst_asset_use *use,
                              uint8_t hash[KARST_ASSET_HASH_SIZE], karst_problem *problem)
{
    karst_asset_files *files = context;
    const karst_asset_use *known = files->uses;
    files->was_asked = true;
    while (known < files->uses + files->count &&
           (known->kind != use->kind || known->resolution != use->resolution ||
            strcmp(known->name, use->name) != 0))
        known++;
    if (known == files->uses + files->count && add_file(files, use, problem) != KARST_OK)
        return problem->status;
    memcpy(hash, files->assets[known - files->uses].hash, KARST_ASSET_HASH_SIZE);
    return KARST_OK;
}

karst_asset_source karst_asset_files_source(karst_asset_files *files)
{
    return (karst_asset_source){files, find_file};
}

void karst_asset_files_free(karst_asset_files *files)
{
    for (; files->count > 0; files->count--) {
        free((void *)files->assets[files->count - 1].bytes);
        free((void *)files->uses[files->count - 1].name);
    }
}
