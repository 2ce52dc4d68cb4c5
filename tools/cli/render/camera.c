#include "tools/cli/render/camera.h"

void render_camera_aim(render_camera *camera, double yaw, double pitch)
{
    const double degree = acos(-1) / 180;
    vec level = {(float)cos(yaw * degree), (float)sin(yaw * degree), 0}, up = {0, 0, 1};
    float rise = (float)sin(pitch * degree), run = (float)cos(pitch * degree);
    camera->right = (vec){level.y, -level.x, 0};
    camera->forward = vec_add(vec_times(level, run), vec_times(up, rise));
    camera->up = vec_add(vec_times(level, -rise), vec_times(up, run));
}

vec render_from_eye(const render_camera *camera, double x, double y, double z)
{
    return (vec){(float)(x - camera->eye[0]), (float)(y - camera->eye[1]),
                 (float)(z - camera->eye[2])};
}

vec render_in_view(const render_camera *camera, vec place)
{
    return (vec){vec_dot(place, camera->right), vec_dot(place, camera->up),
                 vec_dot(place, camera->forward)};
}

vec render_project(const render_camera *camera, vec in_view)
{
    float scale = camera->parallel ? camera->scale : camera->scale / in_view.z;
    return (vec){(float)camera->width / 2 + in_view.x * scale,
                 (float)camera->height / 2 - in_view.y * scale, in_view.z};
}

vec render_place_at(const render_camera *camera, int x, int y, float depth)
{
    float size = (camera->parallel ? 1 : depth) / camera->scale;
    vec across = vec_times(camera->right, (float)(2 * x + 1 - camera->width) / 2 * size);
    vec upward = vec_times(camera->up, (float)(camera->height - 2 * y - 1) / 2 * size);
    return vec_add(vec_add(across, upward), vec_times(camera->forward, depth));
}

static float extent_along(vec axis, float side)
{
    return (fabsf(axis.x) + fabsf(axis.y) + fabsf(axis.z)) * side / 2;
}

bool render_may_see(const render_camera *camera, vec middle, float side)
{
    vec at = render_in_view(camera, middle);
    float depth = extent_along(camera->forward, side);
    float size = (camera->parallel ? 1 : at.z + depth) / camera->scale / 2;
    return at.z + depth >= camera->near && at.z - depth <= camera->far &&
           fabsf(at.x) - extent_along(camera->right, side) <= (float)camera->width * size &&
           fabsf(at.y) - extent_along(camera->up, side) <= (float)camera->height * size;
}
