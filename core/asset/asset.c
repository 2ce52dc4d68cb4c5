#include "core/asset/asset.h"

#include "core/math/bytes.h"

#define ASSET_MAGIC "KRSTAST"

enum {
    ASSET_KIND_AT = sizeof ASSET_MAGIC - 1,
    ASSET_FORMAT = 1
};

const char *const karst_asset_kind_names[] = {NULL, "image", "mesh", "places"};

const char *karst_asset_kind_name(karst_asset_kind kind)
{
    return kind > 0 && kind <= KARST_ASSET_PLACES ? karst_asset_kind_names[kind] : NULL;
}

void karst_asset_write_head(uint8_t *bytes, karst_asset_kind kind)
{
    memcpy(bytes, ASSET_MAGIC, ASSET_KIND_AT);
    bytes[ASSET_KIND_AT] = (uint8_t)kind;
    karst_store_le32(bytes + ASSET_KIND_AT + 1, ASSET_FORMAT);
}

karst_asset_kind karst_asset_check(const void *bytes, size_t size)
{
    static bool (*const is_valid[])(const uint8_t *, size_t) = {
        NULL, karst_image_body_valid, karst_mesh_body_valid, karst_places_body_valid};
    if (!bytes || size < KARST_ASSET_HEAD_SIZE || size > KARST_ASSET_BYTES_MAX)
        return 0;
    const uint8_t *start = bytes;
    uint8_t head[KARST_ASSET_HEAD_SIZE];
    karst_asset_kind kind = start[ASSET_KIND_AT];
    karst_asset_write_head(head, kind);
    return karst_asset_kind_name(kind) && memcmp(head, start, sizeof head) == 0 &&
                   is_valid[kind](start + sizeof head, size - sizeof head)
               ? kind
               : 0;
}

/* ---- Lines of recipes ---- */

#define HASH_PART(name)                           \
    {                                             \
        name, KARST_PARAM_COUNT, 0, UINT16_MAX, 0 \
    }

static const karst_param asset_params[] = {
    {"kind", KARST_PARAM_CHOICE, KARST_ASSET_IMAGE, KARST_ASSET_PLACES, KARST_ASSET_IMAGE, NULL,
     karst_asset_kind_names},
    HASH_PART("h0"),
    HASH_PART("h1"),
    HASH_PART("h2"),
    HASH_PART("h3"),
    HASH_PART("h4"),
    HASH_PART("h5"),
    HASH_PART("h6"),
    HASH_PART("h7"),
};

const karst_schema karst_asset_schema = {"asset", NULL, asset_params, KARST_COUNT_OF(asset_params)};

karst_asset_kind karst_param_asset_kind(const karst_param *param)
{
    return param->unit == KARST_PARAM_ASSET
               ? (karst_asset_kind)(param->choices - karst_asset_kind_names)
               : 0;
}

karst_line karst_line_of_asset(const karst_asset *asset)
{
    karst_line line = {KARST_LINE_ASSET, "", {&karst_asset_schema, {asset->kind}}};
    for (size_t i = 0; i < KARST_ASSET_HASH_SIZE / 2; i++)
        line.node.values[1 + i] = karst_load_le16(asset->hash + 2 * i);
    return line;
}

karst_asset karst_asset_of_line(const karst_line *line)
{
    karst_asset asset = {.kind = line->node.values[0]};
    for (size_t i = 0; i < KARST_ASSET_HASH_SIZE / 2; i++)
        karst_store_le16(asset.hash + 2 * i, (uint16_t)line->node.values[1 + i]);
    return asset;
}
