/* This product is a packed tile and the props in it, under one hash. So a view sends both again
 * when either changes, and shows them at one revision. */
#include <stdlib.h>

#include "base/bytes.h"
#include "proto/messages.h"
#include "runtime/worlds/products.h"

static karst_status make(karst_codec *codec, const karst_product_request *request,
                         karst_plain *plain)
{
    karst_status status = karst_product_packed.make(codec, request, plain);
    if (status != KARST_OK)
        return status;
    Karst__V1__Props message = KARST__V1__PROPS__INIT;
    message.n_props = request->prop_count;
    message.props = karst_message_list(&karst__v1__prop__descriptor, karst_prop_to_message,
                                       request->props, sizeof *request->props, message.n_props);
    karst_bytes packed = plain->content;
    size_t start = sizeof(uint32_t) + packed.size;
    size_t size = message.props ? start + protobuf_c_message_get_packed_size(&message.base) : 0;
    uint8_t *bytes = size ? karst_buffer_reserve(karst_codec_buffer(codec), size) : NULL;
    if (bytes) {
        karst_store32(bytes, (uint32_t)packed.size);
        memcpy(bytes + sizeof(uint32_t), packed.bytes, packed.size);
        protobuf_c_message_pack(&message.base, bytes + start);
    }
    free((void *)message.props);
    for (int i = 0; i < KARST_PACKED_SECTIONS; i++)
        plain->section_ends[i] += plain->section_ends[i] ? (uint32_t)sizeof(uint32_t) : 0;
    plain->content = (karst_bytes){bytes, size};
    /* Coarse ground may pass by a tile that has props, and views leave out the bytes of air. */
    if (request->prop_count > 0)
        plain->state = KARST_TILE_SURFACE;
    return bytes ? KARST_OK : KARST_ERR_NO_MEMORY;
}

const karst_product karst_product_with_props = {KARST_PRODUCT_WITH_PROPS, .is_small = true,
                                                .make = make};
