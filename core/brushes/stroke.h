/* A stroke is a brush, which says what happens to the ground, and a shape, which says where. Each
 * has a descriptor in this folder, and a row in a list in karst_kinds.h. */
#ifndef KARST_BRUSHES_STROKE_H
#define KARST_BRUSHES_STROKE_H

#include "core/brushes/reshaping.h"
#include "core/diff/brick.h"
#include "core/math/shape.h"

/* These are the bits of karst_kind.takes and .needs, in the order of karst_stroke_member. */
enum {
    KARST_TAKES_CENTER = 1 << 2,
    KARST_TAKES_END = 1 << 3,
    KARST_TAKES_RADIUS = 1 << 4,
    KARST_TAKES_SIZE = 1 << 5,
    KARST_TAKES_YAW = 1 << 6,
    KARST_TAKES_STRENGTH = 1 << 7,
    KARST_TAKES_MATERIAL = 1 << 8,
    KARST_TAKES_AFFECTS = 1 << 9,
    KARST_TAKES_ONLY = 1 << 10,
    KARST_TAKES_PITCH = 1 << 11,
    KARST_TAKES_ROLL = 1 << 12,
    KARST_TAKES_HEIGHT = 1 << 13,
    KARST_TAKES_TOP_RADIUS = 1 << 14,
    KARST_TAKES_NORMAL = 1 << 15,
    KARST_TAKES_DEPTH = 1 << 16,
    KARST_TAKES_PROP = 1 << 17,
    KARST_TAKES_TURNS = KARST_TAKES_YAW | KARST_TAKES_PITCH | KARST_TAKES_ROLL
};

/* ---- Shapes ---- */

enum {
    KARST_STROKE_DEPTH_MIN = KARST_UNIT / 4
};

typedef struct karst_brush_shape {
    karst_kind kind;
    /* It gives a static text if a member that the shape takes is too small or malformed, and
     * otherwise NULL. The other functions are called only for valid strokes. */
    const char *(*fault)(const karst_stroke2 *stroke);
    karst_shape (*build)(const karst_stroke2 *stroke); /* It is NULL if rules 1 lack the shape. */
    /* It sets the distance function, axes and stated sizes, and may move the middle. */
    void (*build_body)(const karst_stroke2 *stroke, karst_body *body);
    /* It gives the distance from the shape's middle to its nearest surface. */
    int32_t (*depth)(const karst_stroke2 *stroke);
    int32_t (*length)(const karst_stroke2 *stroke); /* It gives the shape's longest side. */
    /* It counts the voxels within `margin` voxels of the shape. */
    uint64_t (*volume)(const karst_stroke2 *stroke, uint64_t margin);
} karst_brush_shape;

/* ---- Brushes ---- */

/* This is one lattice point of an edit brick: see brick.h. */
typedef struct karst_edit_sample {
    int16_t add, low, high, material;
} karst_edit_sample;

/* This is the part of a brick that a kernel works on, and the stroke's values at that LOD. */
typedef struct karst_brush_pass {
    /* These are the brick's planes and the distance between their rows. A plane that the brick
     * lacks is one row of defaults with a step of 0, which the kernel must leave as it is. */
    int16_t *planes[KARST_PLANES];
    int32_t steps[KARST_PLANES];
    const karst_box *piece;
    const karst_grid *depths; /* It says how deep in the shape each sample lies, in 1/256 cell. */
    int32_t material;
    int16_t least_inside;      /* A sample is inside the shape from this depth on. */
    int32_t strength, falloff; /* They are in 1/256 cell. A soft brush is at its full strength at
                                * the depth `falloff`. */
} karst_brush_pass;

typedef void karst_brush_kernel(const karst_brush_pass *pass);

typedef struct karst_brush {
    karst_kind kind;
    /* It may be NULL, and otherwise checks the members that the brush takes, as for a shape. */
    const char *(*fault)(const karst_stroke2 *stroke);
    karst_brush_kernel *const
        *kernel;     /* KARST_BRUSH_KERNEL makes it. It is NULL if rules 1 lack the brush. */
    uint32_t planes; /* It has a bit for each plane that the kernel may take off its default. */
    /* The brush writes the distance to its shape, so it changes samples outside the shape too. */
    bool writes_distance;
    /* It may be NULL. If it gives true, the air beside protected rock is protected too, so that the
     * surface of that rock does not move. */
    bool (*removes_rock)(const karst_stroke2 *stroke);
    /* The brush only takes edits back. It skips unedited bricks, and ignores `indestructible`. */
    bool undoes_edits;
    bool filters_air; /* With a list of materials to affect, the brush leaves air alone. */
    /* Under rules 2 the brush reads the ground, in place of running its kernel. It either coats the
     * ground with its material, or has the members below. */
    bool coats;
    /* It changes the distances at and near the surface, once for each of the stroke's steps. */
    void (*step)(const karst_reshaping *on);
    int32_t (*step_count)(const karst_stroke2 *stroke);
    int32_t step_reach; /* A step carries a change about this many voxels along. */
    /* Unless it is NULL, the steps make no overhang. It gives how much an index of the level set
     * grows toward what counts as up. */
    int32_t (*upward)(const karst_reshaping *on);
} karst_brush;

/* This shifts a sample's density, and then clamps it. */
KARST_INLINE void karst_sample_clamp(karst_edit_sample *sample, int16_t shift, int16_t least,
                                     int16_t most)
{
    sample->low = karst_clamp16((int16_t)(sample->low + shift), least, most);
    sample->high = karst_clamp16((int16_t)(sample->high + shift), least, most);
    sample->add = (int16_t)(sample->low == sample->high ? 0 : sample->add + shift);
}

KARST_INLINE int16_t karst_depth_clamped(int16_t depth)
{
    return karst_clamp16(depth, -KARST_BRICK_LIMIT, KARST_BRICK_LIMIT);
}

/* It gives the depths of the brick's row at (y, z), from the brick's first sample on. */
KARST_INLINE const int16_t *karst_row_depths(const karst_brush_pass *pass, int32_t y, int32_t z)
{
    const karst_box *box = &pass->depths->box;
    return karst_grid_slice(pass->depths, z - box->origin[2]) +
           (ptrdiff_t)(y - box->origin[1]) * box->size[0] +
           (karst_brick_start(karst_brick_of(pass->piece->origin[0])) - box->origin[0]);
}

/* This defines the kernel `name` for every instruction set, from an inline function
 *
 *     void change(const karst_brush_pass *pass, int16_t depth, karst_edit_sample *sample)
 *
 * that the compiler vectorises along the rows of a brick. */
// clang-format off
#define KARST_BRUSH_KERNEL(name, change)                                                           \
    KARST_INLINE void name##_row(const karst_brush_pass *pass, const int16_t *restrict depths,     \
                                 int16_t *restrict add, int16_t *restrict low,                     \
                                 int16_t *restrict high, int16_t *restrict material)               \
    {                                                                                              \
        KARST_KEEP_LOOP                                                                            \
        for (int x = 0; x < KARST_EDIT_SIDE; x++) {                                                \
            karst_edit_sample sample = {add[x], low[x], high[x], material[x]};                     \
            change(pass, depths[x], &sample);                                                      \
            add[x] = sample.add;                                                                   \
            low[x] = sample.low;                                                                   \
            high[x] = sample.high;                                                                 \
            material[x] = sample.material;                                                         \
        }                                                                                          \
    }                                                                                              \
    KARST_VECTORIZED(name, (const karst_brush_pass *shared), (shared))                             \
    {                                                                                              \
        const karst_brush_pass pass = *shared;                                                     \
        const karst_box piece = *pass.piece;                                                       \
        for (int32_t z = piece.origin[2]; z < piece.origin[2] + piece.size[2]; z++) {              \
            for (int32_t y = piece.origin[1]; y < piece.origin[1] + piece.size[1]; y++) {          \
                ptrdiff_t row = karst_edit_index(8, y, z) / KARST_EDIT_SIDE;                       \
                name##_row(&pass, karst_row_depths(&pass, y, z),                                   \
                           pass.planes[0] + row * pass.steps[0],                                   \
                           pass.planes[1] + row * pass.steps[1],                                   \
                           pass.planes[2] + row * pass.steps[2],                                   \
                           pass.planes[3] + row * pass.steps[3]);                                  \
            }                                                                                      \
        }                                                                                          \
    }
// clang-format on

#define KARST_DECLARE_BRUSH(name, ...) extern const karst_brush karst_brush_##name;
#define KARST_DECLARE_SHAPE(name, ...) extern const karst_brush_shape karst_brush_shape_##name;
KARST_STROKE_OPS(KARST_DECLARE_BRUSH)
KARST_STROKE_SHAPES(KARST_DECLARE_SHAPE)

/* ---- Strokes ---- */

/* This is a caller's array of strokes, for karst_stroke_at. */
typedef struct karst_strokes {
    const void *at;
    size_t size;
    uint32_t count;
} karst_strokes;

/* These give NULL for a number that is not listed. */
const karst_brush *karst_brush_of(karst_stroke_op op);
const karst_brush_shape *karst_brush_shape_of(karst_stroke_shape shape);

KARST_INLINE bool karst_stroke_reads_ground(const karst_stroke2 *stroke)
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    return stroke->rules > 1 && (brush->coats || brush->step);
}

/* It tells whether a member after `rules` is set. */
bool karst_stroke_has_later_members(const karst_stroke2 *stroke);

/* It gives how far outside its shape a stroke may act, so that a thin one still does. */
int32_t karst_stroke_growth(const karst_stroke2 *stroke);

/* It tells whether a dig or a fill is so thin that it may turn no lattice point at a surface. */
bool karst_stroke_is_thin(const karst_stroke2 *stroke);

/* It gives the whole voxels around a valid stroke's shape. */
karst_region karst_stroke_region(const karst_stroke2 *stroke);

/* It tells whether a stroke is safe to bake, which is less than valid: it may set members without
 * cause, name any material, and cross the world's edge. */
bool karst_stroke_is_safe(const karst_stroke2 *stroke);

/* It checks each stroke as karst_stroke_fault does, and the core's limits on a whole edit. */
karst_status karst_strokes_check(const karst_plan *plan, karst_strokes strokes);

KARST_INLINE bool karst_stroke_affects(const karst_stroke2 *stroke, uint32_t material)
{
    return stroke->affects[material / 8] >> material % 8 & 1;
}

KARST_INLINE bool karst_stroke_has_filter(const karst_stroke2 *stroke)
{
    uint8_t any = 0;
    for (size_t i = 0; i < sizeof stroke->affects; i++)
        any |= stroke->affects[i];
    return any != 0;
}

#endif
