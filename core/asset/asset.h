/* This header has what all kinds of asset share: the start of their bytes, and how a recipe names
 * them. */
#ifndef KARST_ASSET_ASSET_H
#define KARST_ASSET_ASSET_H

#include "core/field/schema.h"
#include "core/karst_asset.h"

enum {
    /* An asset starts with "KRSTAST", a byte for its kind, and the version of that kind's format as
     * a uint32. What follows is the kind's own, and is called its body. */
    KARST_ASSET_HEAD_SIZE = 12
};

void karst_asset_write_head(uint8_t *bytes, karst_asset_kind kind);

static inline const uint8_t *karst_asset_body(const karst_asset *asset)
{
    return (const uint8_t *)asset->bytes + KARST_ASSET_HEAD_SIZE;
}

/* Each kind's file has one of these. It tells whether any bytes are a body of that kind. */
bool karst_image_body_valid(const uint8_t *body, size_t size);
bool karst_mesh_body_valid(const uint8_t *body, size_t size);
bool karst_places_body_valid(const uint8_t *body, size_t size);

extern const char *const karst_asset_kind_names[];

/* This is the row of a table for a parameter that may name an asset. */
#define KARST_ASSET_PARAM(name, kind, help)                                         \
    {                                                                               \
        name, KARST_PARAM_ASSET, 0, 0, 0, help, &karst_asset_kind_names[kind], true \
    }

/* It gives a parameter's asset among the plan's, or NULL if it names none. */
static inline const karst_asset *karst_asset_of(const karst_asset *assets, int32_t value)
{
    return value ? &assets[value - 1] : NULL;
}

extern const karst_schema karst_asset_schema;

#endif
