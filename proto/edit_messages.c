/* The part of messages.h that is about edits. */
#include <stdio.h>
#include <string.h>

#include "base/problem.h"
#include "core/karst_store.h"
#include "proto/messages.h"

void karst_stroke_to_message(const void *item, void *message)
{
    const karst_stroke *from = item;
    Karst__V1__Stroke *to = message;
    size_t used = sizeof from->affects;
    while (used > 0 && from->affects[used - 1] == 0)
        used--;
    *to = (Karst__V1__Stroke){to->base,
                              .op = (Karst__V1__StrokeOp)from->op,
                              .shape = (Karst__V1__StrokeShape)from->shape,
                              .x = from->center.x,
                              .y = from->center.y,
                              .z = from->center.z,
                              .radius = (uint32_t)from->radius,
                              .end_x = from->end.x,
                              .end_y = from->end.y,
                              .end_z = from->end.z,
                              .size_x = (uint32_t)from->size[0],
                              .size_y = (uint32_t)from->size[1],
                              .size_z = (uint32_t)from->size[2],
                              .yaw = from->yaw,
                              .strength = from->strength,
                              .material = from->material,
                              .affects = {used, (uint8_t *)from->affects}};
}

karst_stroke karst_stroke_of_message(const Karst__V1__Stroke *message)
{
    karst_stroke stroke = {
        {message->x, message->y, message->z},
        {message->end_x, message->end_y, message->end_z},
        (karst_stroke_op)message->op,
        (karst_stroke_shape)message->shape,
        (int32_t)message->radius,
        {(int32_t)message->size_x, (int32_t)message->size_y, (int32_t)message->size_z},
        message->yaw,
        message->strength,
        message->material};
    /* A mask that is too long becomes one that names material 0, which no check lets pass. */
    stroke.affects[0] = message->affects.len > sizeof stroke.affects;
    if (message->affects.len > 0 && !stroke.affects[0])
        memcpy(stroke.affects, message->affects.data, message->affects.len);
    return stroke;
}

void karst_yield_to_message(const void *item, void *message)
{
    const karst_yield *from = item;
    Karst__V1__Yield *to = message;
    *to = (Karst__V1__Yield){to->base, from->material, from->removed, from->added};
}

void karst_zone_to_message(const void *item, void *message)
{
    const karst_zone_key *from = item;
    Karst__V1__ZoneSum *to = message;
    *to = (Karst__V1__ZoneSum){to->base, (uint32_t)from->lod, from->x, from->y, from->z, 0};
}

karst_zone_key karst_zone_of_message(const Karst__V1__ZoneSum *message)
{
    return (karst_zone_key){(int32_t)message->lod, message->x, message->y, message->z};
}

static void write_for_replica(const Karst__V1__EditRecord *message, karst_writer *out)
{
    karst_edit_begin(out, message->revision, message->digest, (uint32_t)message->n_strokes);
    for (size_t i = 0; i < message->n_strokes; i++) {
        karst_stroke stroke = karst_stroke_of_message(message->strokes[i]);
        karst_stroke_write(out, &stroke);
    }
    for (size_t i = 0; i < message->n_zones; i++)
        karst_zone_sum_write(out, karst_zone_of_message(message->zones[i]), message->zones[i]->sum);
}

size_t karst_record_size(const Karst__V1__EditRecord *message)
{
    karst_writer counter = {0};
    write_for_replica(message, &counter);
    size_t size = sizeof(karst_edit_record) + message->n_strokes * sizeof(karst_stroke) +
                  message->n_yields * sizeof(karst_yield) + strlen(message->id) +
                  strlen(message->actor) + 2 + counter.size;
    return (size + 7) & ~(size_t)7;
}

static const char *keep_label(char **room, const char *text)
{
    char *copy = memcpy(*room, text, strlen(text) + 1);
    *room += strlen(text) + 1;
    karst_text_tame(copy);
    return copy;
}

karst_edit_record *karst_record_of_message(const Karst__V1__EditRecord *message, void *memory)
{
    karst_edit_record *record = memory;
    karst_stroke *strokes = (karst_stroke *)(record + 1);
    karst_yield *yields = (karst_yield *)(strokes + message->n_strokes);
    char *room = (char *)(yields + message->n_yields);
    *record = (karst_edit_record){message->revision,
                                  message->digest,
                                  message->time_ms,
                                  .strokes = strokes,
                                  .yields = yields,
                                  .stroke_count = (uint32_t)message->n_strokes,
                                  .yield_count = (uint32_t)message->n_yields,
                                  .has_changed = message->changed != NULL,
                                  .changed = karst_region_of_message(message->changed)};
    if (message->chain.len == sizeof record->chain)
        memcpy(record->chain, message->chain.data, sizeof record->chain);
    for (size_t i = 0; i < message->n_strokes; i++)
        strokes[i] = karst_stroke_of_message(message->strokes[i]);
    for (size_t i = 0; i < message->n_yields; i++)
        yields[i] = (karst_yield){message->yields[i]->material, message->yields[i]->removed,
                                  message->yields[i]->added};
    record->id = keep_label(&room, message->id);
    record->actor = keep_label(&room, message->actor);
    karst_writer out = {(uint8_t *)room, SIZE_MAX, 0};
    write_for_replica(message, &out);
    record->bytes = out.bytes;
    record->byte_count = (uint32_t)out.size;
    return record;
}
