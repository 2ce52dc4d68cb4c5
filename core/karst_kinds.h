/* libkarst-core: the kinds of stroke, query and tile product, and tables that describe them.
 *
 * Programs that read, write or show strokes and queries go by these tables, so that they need no
 * change when a kind is added. The tables are static, and later versions add to them. */
#ifndef KARST_KINDS_H
#define KARST_KINDS_H

#include "karst_core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The lists. A row is X(name, CONSTANT, number), with the number of karst.proto. ---- */

/* docs/editing.md tells what each op and shape does. */
#define KARST_STROKE_OPS(X)      \
    X(dig, KARST_DIG, 1)         \
    X(fill, KARST_FILL, 2)       \
    X(sculpt, KARST_SCULPT, 3)   \
    X(paint, KARST_PAINT, 4)     \
    X(restore, KARST_RESTORE, 5) \
    X(smooth, KARST_SMOOTH, 6)   \
    X(flatten, KARST_FLATTEN, 7) \
    X(clear, KARST_CLEAR, 8)

#define KARST_STROKE_SHAPES(X)     \
    X(sphere, KARST_SPHERE, 1)     \
    X(box, KARST_BOX, 2)           \
    X(capsule, KARST_CAPSULE, 3)   \
    X(cylinder, KARST_CYLINDER, 4) \
    X(cone, KARST_CONE, 5)

/* karst_query.h tells what each kind of query does. */
#define KARST_QUERY_KINDS(X)           \
    X(point, KARST_QUERY_POINT, 1)     \
    X(ray, KARST_QUERY_RAY, 2)         \
    X(overlap, KARST_QUERY_OVERLAP, 3) \
    X(sweep, KARST_QUERY_SWEEP, 4)     \
    X(spawn, KARST_QUERY_SPAWN, 5)     \
    X(path, KARST_QUERY_PATH, 6)

/* A product is a form in which a tile travels, and docs/formats.md gives the bytes of each. Its row
 * ends with its size in bytes, or with 0 if that varies. The protocol uses number 5 for density in
 * its predicted form. */
#define KARST_TILE_PRODUCTS(X)                                    \
    X(packed, KARST_PRODUCT_PACKED, 1, 0)                         \
    X(buffers, KARST_PRODUCT_BUFFERS, 2, 0)                       \
    X(density, KARST_PRODUCT_DENSITY, 3, 2 * KARST_BRICK_SAMPLES) \
    X(materials, KARST_PRODUCT_MATERIALS, 4, KARST_BRICK_SAMPLES) \
    X(bundle, KARST_PRODUCT_BUNDLE, 6, 0)

/* These bits are a tile's options. The first two choose what a KARST_PRODUCT_BUNDLE has beside its
 * ground. KARST_WITH_LEAN asks for the ground in the form of KARST_PACK_LEAN, in a bundle or in a
 * KARST_PRODUCT_PACKED. */
enum {
    KARST_WITH_PROPS = 1,
    KARST_WITH_WATER = 2,
    KARST_WITH_LEAN = 4,
    KARST_BUNDLE_OPTIONS = KARST_WITH_PROPS | KARST_WITH_WATER
};

enum {
    KARST_PROP_LODS = 3 /* Tiles of this many LODs, from 0 on, can come with their props. */
};

#define KARST_KIND_CONSTANT(name, constant, number) constant = (number),
#define KARST_PRODUCT_CONSTANT(name, constant, number, size) constant = (number),

typedef int32_t karst_stroke_op;
enum {
    KARST_STROKE_OPS(KARST_KIND_CONSTANT)
};

typedef int32_t karst_stroke_shape;
enum {
    KARST_STROKE_SHAPES(KARST_KIND_CONSTANT)
};

/* This limits where a stroke acts. 0 is anywhere. */
typedef int32_t karst_stroke_only;
enum {
    KARST_ONLY_AIR = 1
};

typedef int32_t karst_query_kind;
enum {
    KARST_QUERY_KINDS(KARST_KIND_CONSTANT)
};

typedef int32_t karst_tile_product;
enum {
    KARST_TILE_PRODUCTS(KARST_PRODUCT_CONSTANT)
};

#undef KARST_KIND_CONSTANT
#undef KARST_PRODUCT_CONSTANT

/* ---- Descriptions. They come by pointer, and may grow at their end. ---- */

/* This describes one op or shape of strokes, or one kind of query. */
typedef struct karst_kind {
    const char *name, *help;
    /* These have bit `1 << i` for member i of the stroke or query. The first is set if the kind
     * uses the member, and the second if people must also give it. */
    uint32_t takes, needs;
    /* Unless it is NULL, this stroke or query holds the values of members that people leave out. */
    const void *defaults;
} karst_kind;

/* The type says how a member is kept. People write lengths in voxels, and structs keep them in
 * 1/KARST_UNIT voxel. */
typedef int32_t karst_member_type;
enum {
    KARST_MEMBER_KIND,            /* It is an int32_t, which people write as the name of a kind. */
    KARST_MEMBER_POINT,           /* It is a karst_point. */
    KARST_MEMBER_SIZE,            /* It is three int32_t lengths. */
    KARST_MEMBER_DIRECTION,       /* It is three int32_t, of which only the ratios count. */
    KARST_MEMBER_LENGTH,          /* It is an int32_t. */
    KARST_MEMBER_OPTIONAL_LENGTH, /* It is an int32_t, in which 0 stands for a default. */
    KARST_MEMBER_ANGLE,           /* It is a uint32_t in 1/KARST_TURN turn, written in degrees. */
    KARST_MEMBER_MATERIAL,        /* It is a uint32_t id, written as a name, or as "auto" for 0. */
    KARST_MEMBER_MATERIALS,       /* It has a bit for each id, and is written as a list of names. */
    KARST_MEMBER_CHOICE, /* It is kept and written as a kind is, but 0 if it is left out. */
    KARST_MEMBER_ID      /* It is a uint64_t, written as 16 hexadecimal digits, or 0 if left out. */
};

enum {
    KARST_MEMBERS_MAX = 32
};

/* This describes one member of karst_stroke2 or karst_query2. */
typedef struct karst_member {
    const char *name;      /* It is the member's name in C, and its key in JSON. */
    uint32_t offset, size; /* They are in bytes. */
    karst_member_type type;
    uint32_t
        field; /* This is its number in karst.proto. Three values take three numbers in a row. */
    const char *flag, *help;  /* The karst command offers it under this flag. */
    const char *flag_default; /* The command assumes this text, if any, without the flag. */
    uint32_t required;        /* If it is 1, JSON must give the member whatever the kind. */
    /* People may write a length or an angle in this range. If `max` is 0, only the core's own check
     * limits it. */
    int32_t min, max;
    /* For a kind or a choice this gives the kinds, from 1 without gaps, and NULL for other numbers.
     */
    const karst_kind *(*kind)(int32_t number);
} karst_member;

/* These list the members, with those that name kinds first. They give NULL past the last. */
KARST_API const karst_member *karst_stroke_member(int32_t index);
KARST_API const karst_member *karst_query_member(int32_t index);

#ifdef __cplusplus
}
#endif

#endif
