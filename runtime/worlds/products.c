/* This file lists the products, and has those that come straight from the core. */
#include "runtime/worlds/products.h"

#include <string.h>

#include "base/bytes.h"

#define ADDRESS(name, ...) &karst_product_##name,

static const karst_product *const PRODUCTS[] = {
    &karst_product_glb, &karst_product_density_predicted, KARST_TILE_PRODUCTS(ADDRESS) NULL};

const karst_product *karst_product_of(karst_tile_product number)
{
    const karst_product *const *row = PRODUCTS;
    while (*row && (*row)->number != number)
        row++;
    return *row;
}

const karst_product *karst_product_of_extension(const char *extension)
{
    const karst_product *const *row = PRODUCTS;
    while (*row && !((*row)->extension && strcmp((*row)->extension, extension) == 0))
        row++;
    return *row;
}

const char *karst_product_extension(int32_t index)
{
    for (const karst_product *const *row = PRODUCTS; *row; row++) {
        if ((*row)->extension && index-- == 0)
            return (*row)->extension;
    }
    return NULL;
}

karst_status karst_product_check_options(const karst_product *product, uint32_t options,
                                         karst_problem *problem)
{
    if (options & ~product->options)
        return karst_fail(problem, KARST_ERR_UNSUPPORTED, "product %d does not take the options %u",
                          (int)product->number, options & ~product->options);
    return KARST_OK;
}

karst_status karst_product_make(karst_codec *codec, karst_tile_product number,
                                const karst_product_request *request, karst_plain *plain)
{
    const karst_product *product = karst_product_of(number);
    *plain = (karst_plain){.product = number};
    return product ? product->make(codec, request, plain) : KARST_ERR_UNSUPPORTED;
}

static karst_status make_packed(karst_codec *codec, const karst_product_request *request,
                                karst_plain *plain)
{
    karst_packed packed;
    uint32_t flags = request->options & KARST_WITH_LEAN ? KARST_PACK_LEAN : 0;
    karst_status status =
        karst_tile_pack(request->plan, karst_codec_scratch(codec), request->key, flags, &packed);
    if (status != KARST_OK)
        return status;
    plain->state = packed.state;
    plain->content = (karst_bytes){packed.bytes, packed.size};
    memcpy(plain->section_ends, packed.section_ends, sizeof plain->section_ends);
    plain->dense_size = flags ? packed.size : 0;
    return KARST_OK;
}

const karst_product karst_product_packed = {KARST_PRODUCT_PACKED, ".tile",
                                            .options = KARST_WITH_LEAN, .is_small = true,
                                            .make = make_packed};

/* The buffer's second half takes the samples in the host's byte order. */
static karst_status make_density(karst_codec *codec, const karst_product_request *request,
                                 karst_plain *plain)
{
    uint8_t *bytes = karst_buffer_reserve(karst_codec_buffer(codec), 2 * (size_t)KARST_BRICK_BYTES);
    if (!bytes)
        return KARST_ERR_NO_MEMORY;
    int16_t *brick = (int16_t *)(bytes + KARST_BRICK_BYTES);
    karst_status status =
        karst_tile_density(request->plan, karst_codec_scratch(codec), request->key, 0, brick);
    if (status != KARST_OK)
        return status;
    karst_copy16(bytes, brick, KARST_BRICK_SAMPLES);
    plain->state = karst_brick_state(brick);
    plain->content = (karst_bytes){bytes, KARST_BRICK_BYTES};
    return KARST_OK;
}

const karst_product karst_product_density = {KARST_PRODUCT_DENSITY, ".brick", .make = make_density};
const karst_product karst_product_density_predicted = {KARST_PRODUCT_DENSITY_PREDICTED,
                                                       .make = make_density};

static karst_status make_materials(karst_codec *codec, const karst_product_request *request,
                                   karst_plain *plain)
{
    uint8_t *bytes = karst_buffer_reserve(karst_codec_buffer(codec), KARST_BRICK_SAMPLES);
    if (!bytes)
        return KARST_ERR_NO_MEMORY;
    plain->content = (karst_bytes){bytes, KARST_BRICK_SAMPLES};
    return karst_tile_materials(request->plan, karst_codec_scratch(codec), request->key, 0, bytes,
                                &plain->state);
}

const karst_product karst_product_materials = {KARST_PRODUCT_MATERIALS, .make = make_materials};
