#include "runtime/worlds/maker.h"

#include <string.h>
#include <uv.h>

#include "runtime/worlds/products.h"

enum {
    /* Air or rock that took less, as proven tiles do, costs more to store and read than to make. */
    WORTH_STORING_NANOSECONDS = 25000
};

static karst_status compress(karst_codec *codec, const karstd_tile_id *id, const karst_plain *plain,
                             karstd_tile **tile)
{
    karst_compressed compressed;
    karst_status status = karst_codec_compress(codec, plain, &compressed);
    if (status != KARST_OK)
        return status;
    karstd_tile_head head = {
        .id = *id, .plain_size = compressed.plain_size, .state = compressed.state};
    memcpy(head.hash, compressed.hash, sizeof head.hash);
    *tile = karstd_tile_new(&head, compressed.frame);
    return *tile ? KARST_OK : KARST_ERR_NO_MEMORY;
}

static karst_status generate(const karstd_maker *maker, const karst_plan *plan,
                             const karstd_tile_id *id, const karst_status *reading,
                             karstd_tile **tile)
{
    uint64_t start = uv_hrtime();
    karst_plain plain;
    karst_status status =
        karst_product_make(maker->codec, id->form.product,
                           &(karst_product_request){plan, id->key, id->form.skirts}, &plain);
    status = *reading == KARST_OK ? status : *reading;
    uint64_t made = karstd_time_stage(maker->metrics, KARSTD_STAGE_MAKE, start);
    if (status == KARST_OK)
        status = compress(maker->codec, id, &plain, tile);
    if (status != KARST_OK)
        return status;
    uint64_t cost = karstd_time_stage(maker->metrics, KARSTD_STAGE_COMPRESS, made) - start;
    karstd_count(maker->metrics, KARSTD_TILES_GENERATED, 1);
    if (maker->disk && (plain.state == KARST_TILE_SURFACE || cost > WORTH_STORING_NANOSECONDS))
        karstd_disk_cache_offer(maker->disk, *tile);
    return KARST_OK;
}

karst_status karstd_maker_obtain(const karstd_maker *maker, const karst_plan *plan,
                                 const karstd_tile_id *id, const karst_status *reading,
                                 karstd_tile **tile)
{
    if (*reading != KARST_OK)
        return *reading;
    *tile = maker->disk ? karstd_disk_cache_read(maker->disk, id) : NULL;
    return *tile ? KARST_OK : generate(maker, plan, id, reading, tile);
}

karst_status karstd_maker_transcode(const karstd_maker *maker, const karstd_tile *stored,
                                    karstd_encoding encoding, karstd_encoder *encode,
                                    karstd_tile **tile)
{
    uint64_t start = uv_hrtime();
    karstd_tile_head head = stored->head;
    karst_compressed compressed = {
        .state = head.state, .plain_size = head.plain_size, .frame = {stored->bytes, stored->size}};
    memcpy(compressed.hash, head.hash, sizeof compressed.hash);
    karst_bytes content;
    karst_status status =
        karst_codec_decompress(maker->codec, head.id.form.product, &compressed, &content);
    if (status != KARST_OK)
        return status == KARST_ERR_NO_MEMORY ? status : KARST_ERR_INTERNAL;
    karst_buffer encoded = {0};
    if (encode)
        encode(content, &encoded);
    head.id.form.encoding = encoding;
    *tile = karstd_tile_new(&head, encode ? (karst_bytes){encoded.bytes, encoded.size} : content);
    karst_buffer_free(&encoded);
    karstd_time_stage(maker->metrics, KARSTD_STAGE_DECOMPRESS, start);
    return *tile ? KARST_OK : KARST_ERR_NO_MEMORY;
}
