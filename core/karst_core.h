/* libkarst-core: deterministic integer terrain.
 *
 * The core does no I/O, starts no thread, keeps no global state and allocates nothing. The caller
 * gives it memory for a plan (immutable, shared by any number of threads) and for a scratch (one
 * per thread).
 *
 * Space is right-handed with Z up, and a voxel is 25 cm. Negative density is solid; zero is air.
 */
#ifndef KARST_CORE_H
#define KARST_CORE_H

#include <stddef.h>
#include <stdint.h>

#ifndef KARST_API
#if defined(__GNUC__) && !defined(_WIN32)
#define KARST_API __attribute__((visibility("default")))
#else
#define KARST_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define KARST_VERSION "0.2.0"

/* ---- Status ---- */

/* A row is X(NAME, number, "code", "meaning"). The numbers are those of ErrorCode in karst.proto,
 * and the codes are those of HTTP errors. Numbers from 100 arise in the caller's own process. */
#define KARST_STATUSES(X)                                                             \
    X(BAD_REQUEST, 1, "bad_request", "a value is missing or malformed")               \
    X(OUT_OF_RANGE, 2, "out_of_range", "the place is outside the world")              \
    X(NO_WORLD, 3, "no_world", "there is no such world")                              \
    X(WORLD_EXISTS, 4, "world_exists", "a different world has that name")             \
    X(BAD_LAYOUT, 5, "bad_layout", "the layout, preset or recipe is not valid")       \
    X(BAD_FRAME, 6, "bad_frame", "the peer does not follow the protocol")             \
    X(TOO_LARGE, 7, "too_large", "the input is larger than the limit")                \
    X(VERSION, 8, "version", "the version is not supported")                          \
    X(LIMIT, 9, "limit", "a limit was reached; try again later")                      \
    X(CANCELLED, 10, "cancelled", "the request was cancelled")                        \
    X(STORAGE, 11, "storage", "a file could not be read or written")                  \
    X(UNAVAILABLE, 12, "unavailable", "the server is shutting down or not ready")     \
    X(NO_MEMORY, 13, "no_memory", "there is not enough memory")                       \
    X(UNSUPPORTED, 14, "unsupported", "the route, message or feature is not known")   \
    X(INTERNAL, 15, "internal", "something that should not fail has failed")          \
    X(CONFLICT, 16, "conflict", "the world is not at the expected revision")          \
    X(ID_REUSED, 17, "id_reused", "an edit with other strokes has that id")           \
    X(DIVERGED, 18, "diverged", "the copy does not match the original")               \
    X(UNAUTHORIZED, 19, "unauthorized", "the token is missing, invalid or expired")   \
    X(FORBIDDEN, 20, "forbidden", "the token does not allow this")                    \
    X(NO_ASSET, 21, "no_asset", "an asset that the layout names is missing")          \
    X(BAD_TILE, 100, "bad_tile", "the tile's bytes are damaged")                      \
    X(CONNECTION, 101, "connection", "the connection could not be made, or was lost") \
    X(TIMEOUT, 102, "timeout", "no answer came in time")

typedef int32_t karst_status;
enum {
#define KARST_STATUS_VALUE(name, number, code, meaning) KARST_ERR_##name = (number),
    KARST_STATUSES(KARST_STATUS_VALUE)
#undef KARST_STATUS_VALUE
    KARST_OK = 0
};

/* It gives static strings, such as "no_world" and "there is no such world". Any number is safe. */
KARST_API const char *karst_status_code(karst_status status);
KARST_API const char *karst_status_text(karst_status status);

/* ---- Tiles ---- */

enum {
    /* Positions are in fixed point, in 1/256 voxel or 1/256 cell. */
    KARST_UNIT = 256,
    KARST_WORLD_EDGE = 1 << 30, /* The world spans this many voxels each way from the origin. */
    KARST_LOD_MAX = 10,
    KARST_TILE_CELLS = 32,
    KARST_BRICK_SIDE = 35, /* A brick has lattice indices -1 to 33, x fastest. */
    KARST_BRICK_SAMPLES = 35 * 35 * 35,
    KARST_BRICK_LIMIT = 4 * 256, /* A brick's density is clamped to 4 cells either way. */
    KARST_PACKED_MAX = 1 << 19   /* No packed tile has more bytes. */
};

/* A tile has 32 cells of 2^lod voxels along each axis, starting at voxel (x, y, z) * 32 << lod. */
typedef struct karst_tile_key {
    int32_t lod, x, y, z;
} karst_tile_key;

/* A tile's state sums up the signs of its lattice points 0 to 32. */
typedef int32_t karst_tile_state;
enum {
    KARST_TILE_UNKNOWN,
    KARST_TILE_AIR,
    KARST_TILE_SOLID,
    KARST_TILE_SURFACE
};

/* It gives "air", "solid", "surface" or "unknown". */
KARST_API const char *karst_tile_state_name(karst_tile_state state);

/* Tile indices at a valid `lod` run from -limit to limit - 1. */
KARST_API int32_t karst_tile_limit(int32_t lod);

/* It gives KARST_OK, or KARST_ERR_OUT_OF_RANGE for a LOD or an index that the world does not
 * have. */
KARST_API karst_status karst_tile_check(karst_tile_key key);

/* ---- Instruction sets ---- */

/* Every instruction set gives the same bits. */
typedef int32_t karst_isa;
enum {
    KARST_ISA_BASELINE,
    KARST_ISA_AVX2,
    KARST_ISA_AVX512,
    KARST_ISA_NEON,
    KARST_ISA_COUNT
};

KARST_API const char *karst_isa_name(karst_isa isa);
KARST_API int32_t karst_isa_available(karst_isa isa);
KARST_API karst_isa karst_isa_best(void);

/* ---- Scratch ---- */

/* A scratch is one thread's working memory. It carries nothing from one call to the next, except
 * that a result may live in it until the next call. Most of it is touched only by the most
 * intricate tiles. A call that would need more for its plan fails with KARST_ERR_NO_MEMORY. */
typedef struct karst_scratch karst_scratch;

KARST_API size_t karst_scratch_size(void);

/* It lays a scratch over `memory`, which needs no alignment and stays the caller's to free. It
 * gives NULL if the memory is NULL or too small, or the instruction set is not available. */
KARST_API karst_scratch *karst_scratch_init(void *memory, size_t size, karst_isa isa);

/* Calls that sample or bake with this scratch then ask `should_stop` between their steps, on their
 * own thread. Once it gives other than 0, they fail with KARST_ERR_CANCELLED, and leave things as
 * after KARST_ERR_NO_MEMORY. With NULL they run to their end again. */
typedef int32_t karst_stop_check(void *context);
KARST_API void karst_scratch_set_stop(karst_scratch *scratch, karst_stop_check *should_stop,
                                      void *context);

/* Tiles of one LOD that lie above each other have the same columns of ground. While `stack` is not
 * 0, the scratch keeps the columns that it last worked out, and uses them again under the same
 * number. A number must never serve two plans, unless they differ only by their edits. */
KARST_API void karst_scratch_share_columns(karst_scratch *scratch, uint64_t stack);

/* ---- Plans ---- */

/* A plan is a seed and a recipe, made ready for sampling. */
typedef struct karst_plan karst_plan;

/* It gives the memory that a plan of this recipe needs, or 0 if the recipe is not valid. */
KARST_API size_t karst_plan_size(const void *recipe, size_t recipe_size);

/* It builds a plan in `memory`, which needs no alignment, must not move, and stays the caller's to
 * free. The recipe is not kept. It fails with KARST_ERR_BAD_LAYOUT or KARST_ERR_NO_MEMORY. */
KARST_API karst_status karst_plan_init(void *memory, size_t size, uint64_t seed, const void *recipe,
                                       size_t recipe_size, const karst_plan **plan);

enum {
    /* The names of strates and materials fit in this many bytes, with the final NUL. */
    KARST_NAME_SIZE = 32,
    KARST_MATERIAL_MAX = 255 /* No material has a higher id. */
};

typedef struct karst_material {
    char name[KARST_NAME_SIZE];
    uint32_t color;          /* It is sRGB, as 0xRRGGBB. */
    uint32_t indestructible; /* It is 1 if no stroke but a restore changes the material. */
} karst_material;

/* Material ids run from 1 without gaps; 0 is no material. It gives NULL for 0 and past the last. */
KARST_API const karst_material *karst_plan_material(const karst_plan *plan, uint32_t id);

/* ---- Generating ---- */

enum {
    /* This flag samples everything, for checking. That is slower, with the same result. */
    KARST_NO_PROOFS = 1,
    /* With this flag karst_tile_pack gives the lean form, which is about half the size and gains
     * nothing from a compressor. Its mesh differs only in the normals inside the tile, which are
     * worked out from the triangles. karst_tile_mesh takes it from version 0.2.0 on. */
    KARST_PACK_LEAN = 2
};

/* It gives air or solid if cheap bounds prove it, otherwise unknown. */
KARST_API karst_tile_state karst_tile_prove(const karst_plan *plan, karst_scratch *scratch,
                                            karst_tile_key key);

/* It fills KARST_BRICK_SAMPLES densities, in 1/256 cell. */
KARST_API karst_status karst_tile_density(const karst_plan *plan, karst_scratch *scratch,
                                          karst_tile_key key, uint32_t flags, int16_t *brick);

/* It fills KARST_BRICK_SAMPLES material ids, with 0 for air. `state` may be NULL. */
KARST_API karst_status karst_tile_materials(const karst_plan *plan, karst_scratch *scratch,
                                            karst_tile_key key, uint32_t flags, uint8_t *brick,
                                            karst_tile_state *state);

KARST_API karst_tile_state karst_brick_state(const int16_t *density);

/* These turn a density brick into its predicted form, which compresses better, and back.
 * docs/formats.md gives the bytes. Both forms are 2 * KARST_BRICK_SAMPLES bytes, and `brick` is
 * little-endian. `work` has room for 2 * KARST_BRICK_SAMPLES values, and `isa` must be available.
 */
KARST_API void karst_density_predict(karst_isa isa, const uint8_t *brick, uint16_t *work,
                                     uint8_t *residuals);
KARST_API void karst_density_unpredict(karst_isa isa, const uint8_t *residuals, uint16_t *work,
                                       uint8_t *brick);

enum {
    KARST_PACKED_SECTIONS = 4
};

/* These are a tile's canonical bytes. They live in the scratch until its next use. */
typedef struct karst_packed {
    const uint8_t *bytes;
    uint32_t size;
    karst_tile_state state;
    /* Signs, crossings, normals and materials end at these offsets. Each has its own statistics, so
     * a compressor does best when it starts afresh there. */
    uint32_t section_ends[KARST_PACKED_SECTIONS];
} karst_packed;

KARST_API karst_status karst_tile_pack(const karst_plan *plan, karst_scratch *scratch,
                                       karst_tile_key key, uint32_t flags, karst_packed *packed);

/* It packs a brick of your own, clamped to KARST_BRICK_LIMIT. Without `materials` all is material
 * 1. */
KARST_API void karst_brick_pack(karst_scratch *scratch, const int16_t *density,
                                const uint8_t *materials, karst_packed *packed);

/* ---- Meshes ---- */

/* A skirt mask has bit `1 << face` for each of its faces. */
enum {
    KARST_FACE_X_LOW,
    KARST_FACE_X_HIGH,
    KARST_FACE_Y_LOW,
    KARST_FACE_Y_HIGH,
    KARST_FACE_Z_LOW,
    KARST_FACE_Z_HIGH,
    KARST_FACES,
    KARST_SKIRTS_ALL = 63
};

typedef struct karst_range {
    uint32_t first, count;
} karst_range;

/* A mesh has triangles whose cross(b - a, c - a) points into the air. The surface's vertices and
 * indices come first, then each skirt's. The buffers live in the scratch until its next use. */
typedef struct karst_mesh {
    /* They are x, y, z from the tile's corner in 1/256 cell, from 0 to 8192. */
    const uint16_t *positions;
    const int16_t *normals; /* They are x, y, z of length 32767, within 0.1%. */
    const uint8_t *materials;
    const uint32_t *indices;
    uint32_t vertex_count, index_count;
    uint32_t surface_vertex_count, surface_index_count;
    karst_range skirts[KARST_FACES]; /* They are ranges of `indices`. */
} karst_mesh;

/* It rebuilds the mesh of a packed tile, with the skirts that `skirt_mask` names. Any bytes are
 * safe: bad ones give KARST_ERR_BAD_TILE. They may be the scratch's own last karst_packed. */
KARST_API karst_status karst_tile_mesh(karst_scratch *scratch, const void *packed, size_t size,
                                       uint32_t skirt_mask, karst_mesh *mesh);

/* It gives the mesh that karst_brick_pack and karst_tile_mesh would give, sooner. */
KARST_API void karst_brick_mesh(karst_scratch *scratch, const int16_t *density,
                                const uint8_t *materials, uint32_t skirt_mask, karst_mesh *mesh);

#ifdef __cplusplus
}
#endif

#endif
