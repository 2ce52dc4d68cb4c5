#include "server/http/encoding.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/process.h"

enum {
    GZIP_LEVEL = 4,
    ZSTD_LEVEL = 6
};

void karstd_encode_gzip(karst_bytes content, karst_buffer *encoded)
{
    struct libdeflate_compressor *compressor = karstd_must(libdeflate_alloc_compressor(GZIP_LEVEL));
    size_t room = libdeflate_gzip_compress_bound(compressor, content.size);
    void *end = karstd_must(karst_buffer_reserve(encoded, room));
    encoded->size += libdeflate_gzip_compress(compressor, content.bytes, content.size, end, room);
    libdeflate_free_compressor(compressor);
}

void karstd_encode_zstd(karst_bytes content, karst_buffer *encoded)
{
    size_t room = ZSTD_compressBound(content.size);
    void *end = karstd_must(karst_buffer_reserve(encoded, room));
    size_t size = ZSTD_compress(end, room, content.bytes, content.size, ZSTD_LEVEL);
    if (ZSTD_isError(size))
        karstd_out_of("memory");
    encoded->size += size;
}

const char *karstd_encoding_line(karstd_encoding encoding)
{
    static const char *const lines[KARSTD_ENCODINGS] = {
        [KARSTD_ZSTD] = "Content-Encoding: zstd\r\n",
        [KARSTD_IDENTITY] = "",
        [KARSTD_GZIP] = "Content-Encoding: gzip\r\n"};
    return lines[encoding];
}
