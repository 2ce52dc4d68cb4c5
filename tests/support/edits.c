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

static karst_point near_to(uint64_t *random, karst_point place, int32_t spread)
{
    int32_t parts[3];
    for (int axis = 0; axis < 3; axis++)
        parts[axis] = random_between(random, -spread * KARST_UNIT, spread * KARST_UNIT);
    return karst_plus(place, (karst_point){parts[0], parts[1], parts[2]});
}

karst_stroke2 random_stroke(uint64_t *random, karst_point around, int32_t spread, int32_t size)
{
    karst_stroke2 stroke = {.center = near_to(random, around, spread), .rules = 1};
    stroke.op = random_between(random, KARST_DIG, KARST_RESTORE);
    stroke.shape = random_between(random, KARST_SPHERE, KARST_CAPSULE);
    for (int axis = 0; axis < 3 && stroke.shape == KARST_BOX; axis++)
        stroke.size[axis] = random_between(random, KARST_UNIT / 2, 2 * size * KARST_UNIT);
    if (stroke.shape == KARST_BOX)
        stroke.yaw = (uint32_t)karst_max(random_between(random, -20000, 65535), 0);
    else
        stroke.radius = random_between(random, KARST_UNIT / 4, size * KARST_UNIT);
    if (stroke.shape == KARST_CAPSULE)
        stroke.end = near_to(random, stroke.center, 2 * size);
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

karst_answer cast_ray(const karst_plan *plan, karst_point from, int32_t x, int32_t y, int32_t z)
{
    karst_answer answer;
    karst_query ray = {from, {x, y, z}, KARST_QUERY_RAY};
    assert_int_equal(karst_query_run(plan, best_scratch(), &ray, 1, &answer), KARST_OK);
    return answer;
}
