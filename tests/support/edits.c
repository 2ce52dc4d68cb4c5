#include "tests/support/edits.h"

#include <math.h>
#include <stdlib.h>

int64_t allocations_left = -1;

static void *allocate(void *context, size_t size)
{
    (void)context;
    return allocations_left-- == 0 ? NULL : malloc(size);
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

karst_replica *replica_of(const karst_terrain *terrain)
{
    karst_replica *replica = NULL;
    karst_replica_def def = {sizeof def, terrain->plan, NULL, allocate, release};
    assert_int_equal(karst_replica_new(&def, &replica), KARST_OK);
    return replica;
}

karst_stroke2 sphere_stroke(karst_stroke_op op, int64_t x, int64_t y, int64_t z, int32_t radius)
{
    return (karst_stroke2){{x * KARST_UNIT, y * KARST_UNIT, z * KARST_UNIT},
                           .op = op,
                           .shape = KARST_SPHERE,
                           .radius = radius * KARST_UNIT,
                           .rules = 1};
}

karst_point random_place(uint64_t *random, karst_point place, int32_t spread)
{
    int32_t parts[3];
    for (int axis = 0; axis < 3; axis++)
        parts[axis] = random_between(random, -spread * KARST_UNIT, spread * KARST_UNIT);
    return karst_plus(place, (karst_point){parts[0], parts[1], parts[2]});
}

karst_stroke2 random_stroke(uint64_t *random, karst_point around, int32_t spread, int32_t size)
{
    karst_stroke2 stroke = {.center = random_place(random, around, spread), .rules = 1};
    stroke.op = random_between(random, KARST_DIG, KARST_RESTORE);
    stroke.shape = random_between(random, KARST_SPHERE, KARST_CAPSULE);
    for (int axis = 0; axis < 3 && stroke.shape == KARST_BOX; axis++)
        stroke.size[axis] = random_between(random, KARST_UNIT / 2, 2 * size * KARST_UNIT);
    if (stroke.shape == KARST_BOX)
        stroke.yaw = (uint32_t)karst_max(random_between(random, -20000, 65535), 0);
    else
        stroke.radius = random_between(random, KARST_UNIT / 4, size * KARST_UNIT);
    if (stroke.shape == KARST_CAPSULE)
        stroke.end = random_place(random, stroke.center, 2 * size);
    if (stroke.op == KARST_SCULPT)
        stroke.strength = random_between(random, -KARST_STRENGTH_MAX, KARST_STRENGTH_MAX - 1) | 1;
    if (stroke.op == KARST_FILL || stroke.op == KARST_PAINT)
        stroke.material = (uint32_t)random_between(random, 0, 6);
    return stroke;
}

const karst_outcome *commit_stroke(karst_replica *replica, karst_stroke2 stroke, karst_buffer *edit)
{
    static karst_outcome outcome;
    const uint8_t *bytes;
    size_t size;
    assert_int_equal(karst_replica_commit2(replica, best_scratch(), &stroke, sizeof stroke, 1,
                                           &outcome, &bytes, &size),
                     KARST_OK);
    if (edit) {
        edit->size = 0;
        assert_true(karst_buffer_append(edit, bytes, size));
    }
    return &outcome;
}

uint64_t tile_sum(const karst_plan *plan, karst_tile_key key, uint32_t flags)
{
    karst_packed packed;
    uint8_t hash[KARST_HASH_SIZE];
    assert_int_equal(karst_tile_pack(plan, best_scratch(), key, flags, &packed), KARST_OK);
    karst_hash(packed.bytes, packed.size, hash);
    return karst_load_le64(hash);
}

karst_point place_at(double x, double y, double z)
{
    return (karst_point){llround(x * KARST_UNIT), llround(y * KARST_UNIT), llround(z * KARST_UNIT)};
}

karst_stroke2 ball_stroke(karst_stroke_op op, karst_point center, double radius, double strength)
{
    return (karst_stroke2){center,
                           .op = op,
                           .shape = KARST_SPHERE,
                           .radius = (int32_t)lround(radius * KARST_UNIT),
                           .strength = (int32_t)lround(strength * KARST_UNIT),
                           .rules = 2};
}

karst_stroke2 block_stroke(karst_stroke_op op, karst_point corner, int32_t x, int32_t y, int32_t z)
{
    return (karst_stroke2){karst_plus(corner, place_at(x / 2.0, y / 2.0, z / 2.0)), .op = op,
                           .shape = KARST_BOX,
                           .size = {x * KARST_UNIT, y * KARST_UNIT, z * KARST_UNIT}, .rules = 2};
}

double random_real(uint64_t *random, double low, double high)
{
    return low + (high - low) * random_between(random, 0, 1 << 20) / (1 << 20);
}

static void give_random_shape(uint64_t *random, karst_stroke2 *stroke, double size)
{
    int32_t most = (int32_t)(KARST_UNIT * 0.25 * pow(4 * size, random_real(random, 0, 1)));
    int32_t least = karst_max(most / 3, KARST_UNIT / 4);
    karst_stroke_shape shape = stroke->shape = random_between(random, KARST_SPHERE, KARST_CONE);
    for (int axis = 0; axis < 3 && shape == KARST_BOX; axis++)
        stroke->size[axis] = random_between(random, 2 * least, 2 * most);
    stroke->radius = shape == KARST_BOX ? 0 : random_between(random, least, most);
    if (shape == KARST_CAPSULE)
        stroke->end = random_place(random, stroke->center, most / KARST_UNIT + 1);
    if (shape >= KARST_CYLINDER)
        stroke->height = random_between(random, 2 * least, 2 * most);
    if (shape == KARST_CONE)
        stroke->top_radius = karst_max(random_between(random, -most, most), 0);
    uint32_t *turns[] = {&stroke->yaw, &stroke->pitch, &stroke->roll};
    uint32_t mask = random_between(random, 0, 2) ? KARST_TURN - 1 : KARST_TURN * 3 / 4;
    for (int i = 0; i < 3 && shape != KARST_SPHERE && shape != KARST_CAPSULE; i++)
        *turns[i] = (uint32_t)random_bits(random) & mask;
}

karst_stroke2 random_stroke2(uint64_t *random, karst_stroke_op op, karst_point center, double size)
{
    op = op ? op : random_between(random, KARST_DIG, KARST_FLATTEN);
    karst_stroke2 stroke = {center, .op = op, .rules = 2};
    give_random_shape(random, &stroke, size);
    if (op == KARST_SCULPT)
        stroke.strength = random_between(random, -KARST_STRENGTH_MAX, KARST_STRENGTH_MAX - 1) >>
                              random_between(random, 0, 5) |
                          1;
    if (op == KARST_SMOOTH || op == KARST_FLATTEN)
        stroke.strength = karst_min(random_between(random, 1, 2 * KARST_UNIT), KARST_UNIT);
    for (int axis = 0; axis < 3 && op == KARST_FLATTEN; axis++)
        stroke.normal[axis] = random_between(random, -2, 2);
    if (op == KARST_FILL || op == KARST_PAINT)
        stroke.material = (uint32_t)random_between(random, 0, 6);
    if (op == KARST_FILL)
        stroke.only = random_between(random, 0, 3) ? 0 : KARST_ONLY_AIR;
    if (op == KARST_PAINT)
        stroke.depth = karst_max(random_between(random, -KARST_BRICK_LIMIT, KARST_BRICK_LIMIT), 0);
    return stroke;
}

void expect_near(double value, double expected, double tolerance, const char *file, int line)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%s:%d: %g is not within %g of %g", file, line, value, tolerance, expected);
}

int64_t total_of(const uint32_t volumes[256])
{
    int64_t total = 0;
    for (int id = 0; id < 256; id++)
        total += volumes[id];
    return total;
}

double height_at(const karst_plan *plan, int32_t lod, int32_t x, int32_t y, int32_t top)
{
    enum {
        COUNT = 33
    };
    for (int32_t first = (top >> lod) - COUNT + 1; first > (top >> lod) - 8 * COUNT;
         first -= COUNT - 1) {
        int16_t column[COUNT];
        karst_box box = {lod, {x >> lod, y >> lod, first}, {1, 1, COUNT}};
        karst_field_sample(plan, best_scratch(), &box, column, NULL);
        for (int32_t z = COUNT - 2; z >= 0; z--)
            if (column[z] < 0 && column[z + 1] >= 0)
                return (first + z + (double)column[z] / (column[z] - column[z + 1])) * (1 << lod);
    }
    return NAN;
}

uint32_t material_of_point(const karst_plan *plan, int32_t lod, int32_t x, int32_t y, int32_t z)
{
    int16_t density[3];
    uint8_t material;
    karst_sampled sampled;
    karst_field_sample(plan, best_scratch(), &(karst_box){lod, {x, y, z - 1}, {1, 1, 3}}, density,
                       &sampled);
    karst_field_paint(&sampled, (uint16_t[]){1}, 1, &material);
    return density[1] < 0 ? material : 0;
}

karst_answer cast_ray(const karst_plan *plan, karst_point from, int32_t x, int32_t y, int32_t z)
{
    karst_answer answer;
    karst_query ray = {from, {x, y, z}, KARST_QUERY_RAY};
    assert_int_equal(karst_query_run(plan, best_scratch(), &ray, 1, &answer), KARST_OK);
    return answer;
}
