/* This product is a packed tile with its props, its water or both, under one hash. So a view sends
 * all again when any changes, and shows them at one revision. */
#include <stdlib.h>

#include "base/bytes.h"
#include "proto/messages.h"
#include "runtime/worlds/products.h"

/* It gives the room for the part's bytes, or NULL without memory. */
static uint8_t *add_part(karst_buffer *bundle, karst_part part, size_t size)
{
    uint8_t *at = karst_buffer_reserve(bundle, KARST_PART_HEAD + size);
    if (!at)
        return NULL;
    karst_store32(at, (uint32_t)size << 8 | (uint32_t)part);
    bundle->size += KARST_PART_HEAD + size;
    return at + KARST_PART_HEAD;
}

static karst_status copy_part(karst_buffer *bundle, karst_part part, karst_bytes content)
{
    uint8_t *at = add_part(bundle, part, content.size);
    if (at)
        memcpy(at, content.bytes, content.size);
    return at ? KARST_OK : KARST_ERR_NO_MEMORY;
}

static karst_status add_props(karst_buffer *bundle, const karst_product_request *request)
{
    Karst__V1__Props message = KARST__V1__PROPS__INIT;
    message.n_props = request->prop_count;
    message.props = karst_message_list(&karst__v1__prop__descriptor, karst_prop_to_message,
                                       request->props, sizeof *request->props, message.n_props);
    uint8_t *at = message.props ? add_part(bundle, KARST_PART_PROPS,
                                           protobuf_c_message_get_packed_size(&message.base))
                                : NULL;
    if (at)
        protobuf_c_message_pack(&message.base, at);
    free((void *)message.props);
    return at ? KARST_OK : KARST_ERR_NO_MEMORY;
}

karst_status karst_product_water(karst_codec *codec, const karst_product_request *request,
                                 uint8_t bytes[KARST_PACKED_WATER_MAX], size_t *size)
{
    *size = 0;
    if (!(request->options & KARST_WITH_WATER))
        return KARST_OK;
    karst_water_surface surface;
    karst_status status =
        karst_tile_water(request->plan, karst_codec_scratch(codec), request->key, 0, &surface);
    if (status == KARST_OK)
        *size = karst_water_pack(&surface, bytes);
    return status;
}

static karst_status make(karst_codec *codec, const karst_product_request *request,
                         karst_plain *plain)
{
    karst_buffer *bundle = karst_codec_buffer(codec);
    karst_status status = karst_product_packed.make(codec, request, plain);
    if (status == KARST_OK)
        status = copy_part(bundle, KARST_PART_GROUND, plain->content);
    size_t ground_end = bundle->size, water_size = 0;
    uint8_t water[KARST_PACKED_WATER_MAX];
    if (status == KARST_OK && request->prop_count > 0)
        status = add_props(bundle, request);
    if (status == KARST_OK && plain->state != KARST_TILE_SOLID)
        status = karst_product_water(codec, request, water, &water_size);
    if (status == KARST_OK && water_size > 0)
        status = copy_part(bundle, KARST_PART_WATER, (karst_bytes){water, water_size});
    for (int i = 0; i < KARST_PACKED_SECTIONS; i++)
        plain->section_ends[i] += plain->section_ends[i] ? KARST_PART_HEAD : 0;
    plain->content = (karst_bytes){bundle->bytes, bundle->size};
    /* The ground may pass by a tile that has props or water, and views leave out the bytes of air.
     */
    if (bundle->size > ground_end)
        plain->state = KARST_TILE_SURFACE;
    return status;
}

const karst_product karst_product_bundle = {KARST_PRODUCT_BUNDLE,
                                            .options = KARST_BUNDLE_OPTIONS | KARST_WITH_LEAN,
                                            .is_small = true, .make = make};
