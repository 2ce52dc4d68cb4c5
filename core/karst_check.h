/* libkarst-core: whether this build, on this machine, makes the same bits as every other.
 *
 * Both functions work in `memory`, which needs no alignment and stays the caller's to free. They
 * fail with KARST_ERR_NO_MEMORY if it is NULL or too small, and with KARST_ERR_UNSUPPORTED if the
 * instruction set is not available. docs/determinism.md tells what they cover. */
#ifndef KARST_CHECK_H
#define KARST_CHECK_H

#include "karst_core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* It gives the memory that they need, most of which is never touched. */
KARST_API size_t karst_check_size(void);

/* It lives in the memory, and may grow at its end. */
typedef struct karst_self_test_result {
    /* These are hashes of all that was made, which change when the corpus grows. */
    uint64_t density_hash, mesh_hash, query_hash;
    uint32_t checked, failed; /* These count results, of which each tile and stage has one. */
    /* The rest is about the first that failed. */
    const char *world, *stage;
    karst_tile_key tile;
    int32_t sample; /* This is the sample's index if it alone is wrong, or else -1. */
    int32_t found, expected;
    uint32_t tile_count; /* The corpus has this many. */
} karst_self_test_result;

/* It makes the whole conformance corpus, in about a second, and compares it with the golden hashes.
 * It gives KARST_ERR_DIVERGED if anything differs. `result` may be NULL. */
KARST_API karst_status karst_self_test(void *memory, size_t size, karst_isa isa,
                                       const karst_self_test_result **result);

/* It makes a small, fixed part of the corpus, in about 25 ms, and hashes it. Every sound build of
 * every version gives KARST_FINGERPRINT. Peers that regenerate terrain compare theirs first. */
KARST_API karst_status karst_core_fingerprint(void *memory, size_t size, karst_isa isa,
                                              uint64_t *fingerprint);

#define KARST_FINGERPRINT UINT64_C(0xe6616dd150895606)

#ifdef __cplusplus
}
#endif

#endif
