#include "proto/messages.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/problem.h"

void *karst_message_list(const ProtobufCMessageDescriptor *type, karst_to_message *convert,
                         const void *items, size_t item_size, size_t count)
{
    size_t pointers = count + count % 2; /* Messages are aligned to 8 bytes on any host. */
    void **list = malloc(pointers * sizeof *list + count * type->sizeof_message + 1);
    for (size_t i = 0; list && i < count; i++) {
        list[i] = (char *)(list + pointers) + i * type->sizeof_message;
        protobuf_c_message_init(type, list[i]);
        convert((const char *)items + i * item_size, list[i]);
    }
    return (void *)list;
}

Karst__V1__Region karst_region_to_message(const karst_region *region)
{
    const int32_t *low = region->low, *high = region->high;
    return (Karst__V1__Region){PROTOBUF_C_MESSAGE_INIT(&karst__v1__region__descriptor),
                               low[0],
                               low[1],
                               low[2],
                               high[0],
                               high[1],
                               high[2]};
}

karst_region karst_region_of_message(const Karst__V1__Region *message)
{
    if (!message)
        return (karst_region){{1, 1, 1}, {0, 0, 0}};
    return (karst_region){{message->low_x, message->low_y, message->low_z},
                          {message->high_x, message->high_y, message->high_z}};
}

void karst_query_to_message(const void *item, void *message)
{
    const karst_query *from = item;
    Karst__V1__Query *to = message;
    *to = (Karst__V1__Query){to->base,
                             .kind = (Karst__V1__QueryKind)from->kind,
                             .x = from->position.x,
                             .y = from->position.y,
                             .z = from->position.z,
                             .direction_x = from->direction[0],
                             .direction_y = from->direction[1],
                             .direction_z = from->direction[2],
                             .distance = (uint32_t)from->distance,
                             .radius = (uint32_t)from->radius,
                             .height = (uint32_t)from->height};
}

karst_query karst_query_of_message(const Karst__V1__Query *message)
{
    return (karst_query){{message->x, message->y, message->z},
                         {message->direction_x, message->direction_y, message->direction_z},
                         (karst_query_kind)message->kind,
                         (int32_t)message->distance,
                         (int32_t)message->radius,
                         (int32_t)message->height,
                         0};
}

void karst_answer_to_message(const void *item, void *message)
{
    const karst_answer *from = item;
    Karst__V1__Answer *to = message;
    *to = (Karst__V1__Answer){to->base,
                              .hit = from->hit,
                              .x = from->position.x,
                              .y = from->position.y,
                              .z = from->position.z,
                              .distance = (uint32_t)from->distance,
                              .density = from->density,
                              .material = from->material,
                              .normal_x = from->normal[0],
                              .normal_y = from->normal[1],
                              .normal_z = from->normal[2]};
}

karst_answer karst_answer_of_message(const Karst__V1__Answer *message)
{
    return (karst_answer){{message->x, message->y, message->z},
                          message->hit != 0,
                          (int32_t)message->distance,
                          message->density,
                          message->material,
                          {message->normal_x, message->normal_y, message->normal_z},
                          0};
}

void karst_prop_to_message(const void *item, void *message)
{
    const karst_prop *from = item;
    Karst__V1__Prop *to = message;
    *to = (Karst__V1__Prop){to->base,
                            .id = from->id,
                            .kind = (char *)from->kind,
                            .strate = (uint32_t)from->strate,
                            .x = from->position.x,
                            .y = from->position.y,
                            .z = from->position.z,
                            .normal_x = from->normal[0],
                            .normal_y = from->normal[1],
                            .normal_z = from->normal[2],
                            .yaw = from->yaw,
                            .scale = (uint32_t)from->scale};
}

karst_prop karst_prop_of_message(const Karst__V1__Prop *message)
{
    return (karst_prop){
        message->id,
        message->kind,
        {message->x, message->y, message->z},
        (int32_t)message->strate,
        (int32_t)message->scale,
        {(int16_t)message->normal_x, (int16_t)message->normal_y, (int16_t)message->normal_z},
        (uint16_t)message->yaw};
}

void karst_strate_to_message(const void *item, void *message)
{
    const karst_strate_info *from = item;
    Karst__V1__Strate *to = message;
    bool flooded = from->water != KARST_DRY;
    *to = (Karst__V1__Strate){to->base,
                              .name = (char *)from->name,
                              .archetype = (char *)from->archetype,
                              .bottom = from->bottom,
                              .top = from->top,
                              .open_sky = from->open_sky,
                              .sealed = from->sealed,
                              .has_water = flooded,
                              .water = flooded ? from->water : 0,
                              .landing = from->landing};
}

karst_strate_info karst_strate_of_message(const Karst__V1__Strate *message)
{
    karst_strate_info strate = {.bottom = message->bottom,
                                .top = message->top,
                                .open_sky = message->open_sky != 0,
                                .sealed = message->sealed != 0,
                                .water = message->has_water ? message->water : KARST_DRY,
                                .landing = message->landing};
    (void)snprintf(strate.name, sizeof strate.name, "%s", message->name);
    (void)snprintf(strate.archetype, sizeof strate.archetype, "%s", message->archetype);
    karst_text_tame(strate.name);
    karst_text_tame(strate.archetype);
    return strate;
}
