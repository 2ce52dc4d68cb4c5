/* These convert a karst_camera to its message and back. They check nothing. */
#ifndef KARST_CLIENT_CAMERA_H
#define KARST_CLIENT_CAMERA_H

#include "client-lib/karst_stream.h"
#include "proto/karst.pb-c.h"

static inline Karst__V1__Camera karst_camera_to_message(const karst_camera *from)
{
    return (Karst__V1__Camera){PROTOBUF_C_MESSAGE_INIT(&karst__v1__camera__descriptor),
                               from->position[0],
                               from->position[1],
                               from->position[2],
                               (float)from->forward[0],
                               (float)from->forward[1],
                               (float)from->forward[2],
                               (float)from->velocity[0],
                               (float)from->velocity[1],
                               (float)from->velocity[2],
                               from->look_ahead != 0,
                               (float)from->fov,
                               (float)from->aspect,
                               (float)from->screen_height,
                               (float)from->pixel_error,
                               (float)from->distance,
                               (float)from->rear_radius,
                               from->budget_bytes,
                               from->occlusion != 0};
}

static inline karst_camera karst_camera_of_message(const Karst__V1__Camera *from)
{
    return (karst_camera){sizeof(karst_camera),
                          from->look_ahead != 0,
                          {from->x, from->y, from->z},
                          {from->forward_x, from->forward_y, from->forward_z},
                          {from->velocity_x, from->velocity_y, from->velocity_z},
                          from->fov,
                          from->aspect,
                          from->screen_height,
                          from->pixel_error,
                          from->distance,
                          from->rear_radius,
                          from->budget_bytes,
                          from->occlusion != 0};
}

#endif
