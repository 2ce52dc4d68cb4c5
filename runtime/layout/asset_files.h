/* These functions convert the files that a layout names, as their tools saved them, to assets. */
#ifndef KARST_RUNTIME_LAYOUT_ASSET_FILES_H
#define KARST_RUNTIME_LAYOUT_ASSET_FILES_H

#include "base/buffer.h"
#include "runtime/layout/asset_source.h"

enum {
    KARST_ASSET_FILE_MAX = 1 << 29 /* A file has at most this many bytes. */
};

/* A converter fills an empty buffer, which the caller frees after a failure too. Any bytes are
 * safe, and its message does not name the file. */
typedef karst_status karst_asset_converter(const karst_asset_use *use, const karst_buffer *file,
                                           karst_buffer *asset, karst_problem *problem);

/* The first chooses among the others by the kind. */
karst_asset_converter karst_asset_convert, karst_image_file_convert, karst_mesh_file_convert,
    karst_places_file_convert;

/* These are the assets of the files beside one layout. The owner sets up to four fields and
 * zeroes the rest. A server never uses this, since it opens whatever path the layout names. */
typedef struct karst_asset_files {
    const char *layout_path; /* With NULL, no file is opened. */
    karst_asset_converter *convert;
    /* Unless it is NULL, this is asked first, and fills an empty buffer as karst_file_read does. It
     * fails with KARST_ERR_NO_ASSET for a file that it does not have. */
    karst_status (*read_given)(const void *context, const char *name, karst_buffer *file,
                               karst_problem *problem);
    const void *context;
    bool was_asked; /* The layout has named a file, whether or not that could be read. */
    int32_t count;
    karst_asset assets[KARST_ASSETS_MAX]; /* Their bytes are owned here. */
    karst_asset_use uses[KARST_ASSETS_MAX];
} karst_asset_files;

/* The source reads and converts each file once, however often it is named. */
karst_asset_source karst_asset_files_source(karst_asset_files *files);
void karst_asset_files_free(karst_asset_files *files);

#endif
