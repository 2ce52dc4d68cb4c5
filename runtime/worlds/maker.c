#include "runtime/worlds/maker.h"

#include <string.h>
#include <uv.h>

#include "proto/export/gltf.h"

enum {
    /* Air or rock that took less, as proven tiles do, costs more to store and read than to make. */
    WORTH_STORING_NANOSECONDS = 25000
};

static Karst__V1__Product wire_product(karstd_form form)
{
    return form.product == KARSTD_PRODUCT_GLB ? KARST__V1__PRODUCT__PRODUCT_UNSET
                                              : (Karst__V1__Product)form.product;
}

/* The content lives in `glb`, and is empty if there is nothing to draw. */
static karst_status make_glb(karst_codec *codec, const karst_plan *plan, const karstd_tile_id *id,
                             karst_buffer *glb, karst_plain *plain)
{
    karst_scratch *scratch = karst_codec_scratch(codec);
    karst_packed packed = {0};
    karst_mesh mesh = {0};
    karst_problem problem;
    karst_status status = karst_tile_pack(plan, scratch, id->key, 0, &packed);
    if (status == KARST_OK)
        status = karst_tile_mesh(scratch, packed.bytes, packed.size, id->form.skirts, &mesh);
    if (status == KARST_OK && mesh.index_count > 0)
        status = karst_glb_of_tile(plan, id->key, &mesh, glb, &problem);
    *plain = (karst_plain){.state = packed.state,
                           .content = {glb->size ? glb->bytes : (const uint8_t *)"", glb->size}};
    return status;
}

static karst_status seal(karst_codec *codec, const karstd_tile_id *id, const karst_plain *plain,
                         karstd_tile **tile)
{
    karst_sealed sealed;
    karst_status status = karst_product_seal(codec, plain, &sealed);
    if (status != KARST_OK)
        return status;
    karstd_tile_head head = {.id = *id, .plain_size = sealed.plain_size, .state = sealed.state};
    memcpy(head.hash, sealed.hash, sizeof head.hash);
    *tile = karstd_tile_new(&head, sealed.frame);
    return KARST_OK;
}

static karst_status generate(const karstd_maker *maker, const karst_plan *plan,
                             const karstd_tile_id *id, const karst_status *reading,
                             karstd_tile **tile)
{
    uint64_t start = uv_hrtime();
    karst_buffer glb = {0};
    karst_plain plain;
    karst_status status =
        id->form.product == KARSTD_PRODUCT_GLB
            ? make_glb(maker->codec, plan, id, &glb, &plain)
            : karst_product_make(maker->codec, plan, id->key, wire_product(id->form), &plain);
    status = *reading == KARST_OK ? status : *reading;
    uint64_t made = karstd_time_stage(maker->metrics, KARSTD_STAGE_MAKE, start);
    if (status == KARST_OK)
        status = seal(maker->codec, id, &plain, tile);
    karst_buffer_free(&glb);
    if (status != KARST_OK)
        return status;
    uint64_t cost = karstd_time_stage(maker->metrics, KARSTD_STAGE_SEAL, made) - start;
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

karst_status karstd_maker_transcode(const karstd_maker *maker, const karstd_tile *compressed,
                                    karstd_encoding encoding, karstd_encoder *encode,
                                    karstd_tile **tile)
{
    uint64_t start = uv_hrtime();
    karstd_tile_head head = compressed->head;
    karst_sealed sealed = {.state = head.state,
                           .plain_size = head.plain_size,
                           .frame = {compressed->bytes, compressed->size}};
    memcpy(sealed.hash, head.hash, sizeof sealed.hash);
    karst_bytes content;
    if (karst_product_open(maker->codec, wire_product(head.id.form), &sealed, &content) != KARST_OK)
        return KARST_ERR_INTERNAL;
    karst_buffer encoded = {0};
    if (encode)
        encode(content, &encoded);
    head.id.form.encoding = encoding;
    *tile = karstd_tile_new(&head, encode ? (karst_bytes){encoded.bytes, encoded.size} : content);
    karst_buffer_free(&encoded);
    karstd_time_stage(maker->metrics, KARSTD_STAGE_DECOMPRESS, start);
    return KARST_OK;
}
