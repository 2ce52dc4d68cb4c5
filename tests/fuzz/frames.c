/* A TCP connection's bytes: the opening, Noise records, and frames. */
#include "proto/frame.h"
#include "server/net/opening.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karst_problem problem;
    karstd_opening opening;
    for (size_t count = 0; count < 2; count++) {
        karstd_opening_read(bytes, size, &(karst_keys){count, {{7}}}, &opening, &problem);
        assert(opening.size <= size && (opening.size == 0 || count == 0));
    }
    size_t frame_size = 0;
    karst_frame_find(bytes, size, KARST_REPLY_MAX, &frame_size, &problem);
    assert(frame_size <= size);

    /* What was encrypted comes out, and nothing that follows it does. */
    karst_cipher cipher = {.is_established = true};
    karst_buffer records = {0}, plain = {0};
    karst_cipher_encrypt(&cipher, bytes, size, &records);
    karst_buffer_append(&records, bytes, size);
    karst_cipher_decrypt(&cipher, &records, &plain, &problem);
    assert(plain.size == size && (size == 0 || memcmp(plain.bytes, bytes, size) == 0));
    karst_buffer_free(&records);
    karst_buffer_free(&plain);
    return 0;
}
