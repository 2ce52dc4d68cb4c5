#include "core/diff/formats.h"

#include "core/brushes/stroke.h"
#include "core/field/plan.h"

static void write_point(karst_writer *out, karst_point point)
{
    for (int axis = 0; axis < 3; axis++)
        karst_put_signed(out, karst_component(point, axis));
}

static karst_point read_point(karst_reader *in)
{
    int64_t components[3];
    for (int axis = 0; axis < 3; axis++)
        components[axis] = karst_get_signed(in, INT64_MAX);
    return (karst_point){components[0], components[1], components[2]};
}

/* The members between `rules` and `prop` are all 32 bits wide. `prop` counts as two of them. */
enum {
    LATER_START = offsetof(karst_stroke2, only),
    LATER_PROP = (offsetof(karst_stroke2, prop) - LATER_START) / sizeof(int32_t),
    LATER_COUNT = (sizeof(karst_stroke2) - LATER_START) / sizeof(int32_t)
};

void karst_later_members_write(karst_writer *out, const karst_stroke2 *stroke)
{
    int32_t numbers[LATER_COUNT];
    memcpy(numbers, (const char *)stroke + LATER_START, sizeof numbers);
    numbers[LATER_PROP] = (int32_t)(uint32_t)stroke->prop;
    numbers[LATER_PROP + 1] = (int32_t)(uint32_t)(stroke->prop >> 32);
    uint32_t present = 0;
    for (int i = 0; i < LATER_COUNT; i++)
        present |= (uint32_t)(numbers[i] != 0) << i;
    karst_put_unsigned(out, present);
    for (; present; present &= present - 1)
        karst_put_signed(out, numbers[karst_lowest_bit(present)]);
}

void karst_later_members_read(karst_reader *in, karst_stroke2 *stroke)
{
    int32_t numbers[LATER_COUNT] = {0};
    for (uint64_t rest = karst_get_unsigned(in, (1U << LATER_COUNT) - 1); rest; rest &= rest - 1)
        numbers[karst_lowest_bit(rest)] = karst_get_int32(in);
    memcpy((char *)stroke + LATER_START, numbers, sizeof numbers);
    stroke->prop = (uint32_t)numbers[LATER_PROP] | (uint64_t)(uint32_t)numbers[LATER_PROP + 1]
                                                       << 32;
}

/* A stroke of later rules starts with a negative number, which no op is. So a history's chain,
 * which hashes strokes without their edit's head, tells the rules apart. */
void karst_stroke_write(karst_writer *out, const karst_stroke2 *given, size_t stroke_size)
{
    const karst_stroke2 own = karst_stroke_at(given, stroke_size, 0), *stroke = &own;
    if (stroke->rules > 1)
        karst_put_signed(out, -(int64_t)karst_min64(stroke->rules, 64));
    const int64_t numbers[] = {stroke->op,      stroke->shape,    stroke->radius,
                               stroke->size[0], stroke->size[1],  stroke->size[2],
                               stroke->yaw,     stroke->strength, stroke->material};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        karst_put_signed(out, numbers[i]);
    write_point(out, stroke->center);
    write_point(out, stroke->end);
    size_t used = sizeof stroke->affects;
    while (used > 0 && stroke->affects[used - 1] == 0)
        used--;
    karst_put_unsigned(out, used);
    karst_put_bytes(out, stroke->affects, used);
    if (stroke->rules > 1)
        karst_later_members_write(out, stroke);
}

karst_stroke2 karst_stroke_read(karst_reader *in)
{
    int32_t first = karst_get_int32(in), numbers[9] = {first < 0 ? karst_get_int32(in) : first};
    for (size_t i = 1; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = karst_get_int32(in);
    karst_stroke2 stroke = {.op = numbers[0],
                            .shape = numbers[1],
                            .radius = numbers[2],
                            .size = {numbers[3], numbers[4], numbers[5]},
                            .yaw = (uint32_t)numbers[6],
                            .strength = numbers[7],
                            .material = (uint32_t)numbers[8],
                            .rules = first < 0 ? 0 - (uint32_t)first : 1};
    stroke.center = read_point(in);
    stroke.end = read_point(in);
    size_t used = (size_t)karst_get_unsigned(in, sizeof stroke.affects);
    memcpy(stroke.affects, karst_get_bytes(in, used), used);
    if (first < 0)
        karst_later_members_read(in, &stroke);
    return stroke;
}

static void write_zone_key(karst_writer *out, karst_zone_key zone)
{
    karst_put_unsigned(out, (uint64_t)zone.lod);
    write_point(out, (karst_point){zone.x, zone.y, zone.z});
}

void karst_zone_sum_write(karst_writer *out, karst_zone_key zone, uint64_t sum)
{
    write_zone_key(out, zone);
    karst_put_sum(out, sum);
}

karst_zone_key karst_zone_key_read(karst_reader *in)
{
    karst_zone_key zone = {(int32_t)karst_get_unsigned(in, KARST_PROP_LAYER)};
    zone.x = karst_get_int32(in);
    zone.y = karst_get_int32(in);
    zone.z = karst_get_int32(in);
    in->bad |= !karst_zone_valid(zone);
    return in->bad ? (karst_zone_key){0} : zone;
}

karst_zone_key karst_zone_at(karst_point place, int32_t lod)
{
    lod = karst_clamp(lod, 0, KARST_LOD_MAX);
    int32_t bricks[3];
    for (int axis = 0; axis < 3; axis++)
        bricks[axis] = karst_brick_of(
            karst_narrow(karst_component(place, axis) >> 8, KARST_WORLD_EDGE) >> lod);
    return karst_zone_of((karst_brick_key){lod, bricks[0], bricks[1], bricks[2]});
}

void karst_edit_begin(karst_writer *out, uint32_t version, uint64_t revision, uint64_t digest,
                      uint32_t stroke_count)
{
    karst_put_unsigned(out, version);
    karst_put_unsigned(out, revision);
    karst_put_sum(out, digest);
    karst_put_unsigned(out, stroke_count);
}

karst_status karst_edit_head_read(karst_reader *in, karst_edit_head *head)
{
    head->version = karst_get_unsigned(in, UINT64_MAX);
    if (head->version < 1 || head->version > KARST_EDIT_VERSION)
        return in->bad ? KARST_ERR_BAD_REQUEST : KARST_ERR_VERSION;
    head->revision = karst_get_unsigned(in, UINT64_MAX);
    head->digest = karst_get_sum(in);
    head->stroke_count = (uint32_t)karst_get_unsigned(in, KARST_STROKES_MAX);
    return in->bad ? KARST_ERR_BAD_REQUEST : KARST_OK;
}

karst_status karst_edit_write_version1(karst_writer *out, const void *edit, size_t size)
{
    karst_reader in = {edit, size, false};
    karst_edit_head head;
    karst_status status = karst_edit_head_read(&in, &head);
    if (status != KARST_OK)
        return status;
    const uint8_t *strokes = in.at;
    for (uint32_t i = 0; i < head.stroke_count; i++)
        (void)karst_stroke_read(&in);
    if (in.bad)
        return KARST_ERR_BAD_REQUEST;
    karst_edit_begin(out, 1, head.revision, head.digest, head.version == 1 ? head.stroke_count : 0);
    karst_put_bytes(out, strokes, head.version == 1 ? (size_t)(in.at - strokes) : 0);
    while (in.left > 0 && !in.bad) {
        karst_zone_key zone = karst_zone_key_read(&in);
        uint64_t sum = karst_get_sum(&in);
        if (zone.lod != KARST_PROP_LAYER)
            karst_zone_sum_write(out, zone, sum);
    }
    return in.bad ? KARST_ERR_BAD_REQUEST : KARST_OK;
}

void karst_snapshot_begin(karst_writer *out, uint32_t max_version, const karst_plan *plan,
                          uint64_t revision, int32_t whole)
{
    uint32_t version = max_version < KARST_SNAPSHOT_VERSION ? 1 : KARST_SNAPSHOT_VERSION;
    karst_put_unsigned(out, version);
    if (version > 1)
        karst_put_sum(out, plan->terrain_sum);
    karst_put_unsigned(out, revision);
    karst_put_unsigned(out, whole != 0);
}

void karst_snapshot_add(karst_writer *out, karst_scratch *scratch, karst_zone_key zone,
                        const karst_edit_brick *const bricks[KARST_ZONE_BRICKS])
{
    uint64_t present = 0, sum = 0;
    for (int32_t slot = 0; slot < KARST_ZONE_BRICKS; slot++) {
        present |= (uint64_t)(bricks[slot] != NULL) << slot;
        sum += bricks[slot] ? bricks[slot]->sum : 0;
    }
    write_zone_key(out, zone);
    karst_put_unsigned(out, present);
    for (uint64_t rest = present; rest; rest &= rest - 1)
        karst_brick_write_planes(out, scratch, bricks[karst_lowest_bit(rest)]);
    if (present)
        karst_put_sum(out, sum);
}
