/* A camera says where a picture is taken from. Places are in voxels from the eye, so that floats
 * stay exact anywhere in the world. */
#ifndef KARST_TOOLS_CLI_RENDER_CAMERA_H
#define KARST_TOOLS_CLI_RENDER_CAMERA_H

#include <math.h>
#include <stdbool.h>

#include "core/karst_world.h"

typedef struct vec {
    float x, y, z;
} vec;

static inline vec vec_add(vec a, vec b)
{
    return (vec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vec vec_times(vec a, float factor)
{
    return (vec){a.x * factor, a.y * factor, a.z * factor};
}

static inline vec vec_minus(vec a, vec b)
{
    return vec_add(a, vec_times(b, -1));
}

static inline vec vec_mix(vec a, vec b, float share)
{
    return vec_add(a, vec_times(vec_minus(b, a), share));
}

static inline float vec_dot(vec a, vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec vec_cross(vec a, vec b)
{
    return (vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline vec vec_unit(vec a)
{
    return vec_times(a, 1 / sqrtf(vec_dot(a, a) + 1e-12F));
}

typedef struct render_camera {
    double eye[3];
    vec right, up, forward;
    bool parallel; /* A parallel picture starts at a plane through the eye, which cuts the rock. */
    float scale;   /* A voxel spans this many samples. In perspective that holds at a depth of 1. */
    float near, far;
    int width, height; /* They count samples. */
} render_camera;

/* The yaw goes anticlockwise from x, and the pitch upward. Both are in degrees. */
void render_camera_aim(render_camera *camera, double yaw, double pitch);

vec render_from_eye(const render_camera *camera, double x, double y, double z);

/* This gives a place as right, up and depth. */
vec render_in_view(const render_camera *camera, vec place);

/* This turns that into samples from the top left, and depth. */
vec render_project(const render_camera *camera, vec in_view);

/* This returns the place that the middle of a sample shows at a depth. */
vec render_place_at(const render_camera *camera, int x, int y, float depth);

/* This tells whether any of a cube may be in the picture. */
bool render_may_see(const render_camera *camera, vec middle, float side);

#endif
