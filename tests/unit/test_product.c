/* Products survive compression, and damage never passes. */
#include "proto/karst.pb-c.h"
#include "runtime/worlds/products.h"
#include "tests/support/world.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static karst_compressed compress(karst_codec *codec, const karst_terrain *terrain,
                                 karst_tile_key key, karst_tile_product product, karst_plain *plain)
{
    karst_compressed compressed;
    assert_int_equal(
        karst_product_make(codec, product, &(karst_product_request){terrain->plan, key}, plain),
        KARST_OK);
    assert_int_equal(karst_codec_compress(codec, plain, &compressed), KARST_OK);
    return compressed;
}

static void every_product_decompresses_to_its_bytes_and_agrees_on_the_state(void **state)
{
    (void)state;
    uint64_t random = 1;
    karst_codec *sender = karst_codec_new(karst_isa_best());
    karst_codec *receiver = karst_codec_new(KARST_ISA_BASELINE);
    uint32_t states_seen = 0;
    for (int32_t round = 0; round < test_rounds(48); round++) {
        karst_terrain *terrain = terrain_of_layout(random_layout(&random), 1);
        karst_tile_key key = {round % 7, round, -round,
                              random_between(&random, -9, 9) >> round % 7};
        karst_plain plain;
        karst_tile_state tile_state = compress(sender, terrain, key, 1, &plain).state;
        for (karst_tile_product product = 1; karst_product_of(product); product++) {
            karst_compressed compressed = compress(sender, terrain, key, product, &plain);
            karst_bytes decompressed;
            assert_int_equal(compressed.state, tile_state);
            assert_int_equal(karst_codec_decompress(receiver, product, &compressed, &decompressed),
                             KARST_OK);
            assert_int_equal(decompressed.size, plain.content.size);
            assert_memory_equal(decompressed.bytes, plain.content.bytes, decompressed.size);
        }
        states_seen |= 1U << tile_state;
        free(terrain);
    }
    assert_int_equal(karst_count_bits(states_seen), 3);
    karst_codec_free(sender);
    karst_codec_free(receiver);
}

static void a_predicted_brick_is_smaller_and_has_the_same_hash(void **state)
{
    (void)state;
    karst_codec *codec = karst_codec_new(karst_isa_best());
    karst_terrain *terrain = terrain_of_preset("noise", 1);
    karst_plain plain;
    karst_tile_key key = {0, 1, 2, 3};
    karst_compressed direct = compress(codec, terrain, key, KARST_PRODUCT_DENSITY, &plain);
    karst_compressed predicted =
        compress(codec, terrain, key, KARST_PRODUCT_DENSITY_PREDICTED, &plain);
    assert_memory_equal(direct.hash, predicted.hash, KARST_HASH_SIZE);
    assert_true(predicted.frame.size < direct.frame.size);
    free(terrain);
    karst_codec_free(codec);
}

static void a_changed_frame_size_or_hash_is_refused(void **state)
{
    (void)state;
    karst_codec *codec = karst_codec_new(karst_isa_best());
    karst_terrain *terrain = terrain_of_preset("noise", 1);
    for (karst_tile_product product = 1; karst_product_of(product); product++) {
        karst_plain plain;
        karst_bytes decompressed;
        karst_compressed compressed =
            compress(codec, terrain, (karst_tile_key){0, 1, 2, 3}, product, &plain);
        karst_compressed changed[] = {compressed, compressed, compressed,
                                      compressed, compressed, compressed};
        uint8_t *flipped =
            memcpy(malloc(compressed.frame.size), compressed.frame.bytes, compressed.frame.size);
        flipped[compressed.frame.size / 2] ^= 0x55;
        changed[0].frame.bytes = flipped;
        changed[1].frame.size--;
        changed[2].plain_size--;
        changed[3].plain_size++;
        changed[4].plain_size = UINT32_MAX;
        changed[5].hash[7] ^= 1;
        for (size_t i = 0; i < sizeof changed / sizeof *changed; i++)
            assert_int_equal(karst_codec_decompress(codec, product, &changed[i], &decompressed),
                             KARST_ERR_BAD_TILE);
        free(flipped);
    }
    free(terrain);
    karst_codec_free(codec);
}

static void status_numbers_and_codes_are_those_of_the_protocol(void **state)
{
    (void)state;
    const ProtobufCEnumDescriptor *codes = &karst__v1__error_code__descriptor;
    for (karst_status status = 1; status < 100; status++) {
        const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(codes, status);
        const char *expected = value ? value->name + strlen("ERROR_") : "unknown";
        assert_int_equal(strcasecmp(karst_status_code(status), expected), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_product_decompresses_to_its_bytes_and_agrees_on_the_state),
        cmocka_unit_test(a_predicted_brick_is_smaller_and_has_the_same_hash),
        cmocka_unit_test(a_changed_frame_size_or_hash_is_refused),
        cmocka_unit_test(status_numbers_and_codes_are_those_of_the_protocol),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
