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

void karst_stroke_write(karst_writer *out, const karst_stroke *stroke)
{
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
}

karst_stroke karst_stroke_read(karst_reader *in)
{
    int32_t numbers[9];
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = karst_get_int32(in);
    karst_stroke stroke = {.op = numbers[0],
                           .shape = numbers[1],
                           .radius = numbers[2],
                           .size = {numbers[3], numbers[4], numbers[5]},
                           .yaw = (uint32_t)numbers[6],
                           .strength = numbers[7],
                           .material = (uint32_t)numbers[8]};
    stroke.center = read_point(in);
    stroke.end = read_point(in);
    size_t used = (size_t)karst_get_unsigned(in, sizeof stroke.affects);
    memcpy(stroke.affects, karst_get_bytes(in, used), used);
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
    karst_zone_key zone = {(int32_t)karst_get_unsigned(in, KARST_LOD_MAX)};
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

void karst_edit_begin(karst_writer *out, uint64_t revision, uint64_t digest, uint32_t stroke_count)
{
    karst_put_unsigned(out, KARST_EDIT_VERSION);
    karst_put_unsigned(out, revision);
    karst_put_sum(out, digest);
    karst_put_unsigned(out, stroke_count);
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
        karst_brick_write(out, scratch, bricks[karst_lowest_bit(rest)]);
    if (present)
        karst_put_sum(out, sum);
}
