/* This file casts rays against the mesh. Which side of an edge a ray passes is exact, so none slips
 * through. */
#include "core/query/probe.h"

/* This is a ray that starts at the origin of its triangles' coordinates. */
typedef struct cast {
    karst_point delta;
    int64_t length;
    bool both_sides;
    karst_contact nearest; /* Its place is not set. */
    int64_t fine;          /* This is the nearest contact's distance, times 16. */
    int64_t done;          /* It has been followed this far. */
} cast;

static void try_triangle(cast *ray, const karst_triangle *triangle)
{
    karst_point normal = karst_triangle_normal(triangle);
    int64_t approach = karst_dot(normal, ray->delta);
    if (approach == 0 || (approach > 0 && !ray->both_sides))
        return;
    int64_t facing = approach < 0 ? -1 : 1;
    for (int i = 0; i < 3; i++) {
        karst_point from = triangle->corners[i];
        karst_point edge = karst_minus(triangle->corners[(i + 1) % 3], from);
        if (karst_dot(ray->delta, karst_cross(from, edge)) * facing < 0)
            return;
    }
    int64_t height = karst_dot(normal, triangle->corners[0]) * facing;
    if (height < 0 || height > approach * facing)
        return;
    int64_t fine = height * ray->length * 16 / (approach * facing);
    if (!ray->nearest.hit || fine < ray->fine) {
        ray->nearest = (karst_contact){true, (int32_t)(fine / 16), .normal = normal};
        ray->fine = fine;
    }
}

static void try_cell(void *context, const karst_cell *cell)
{
    for (int32_t i = 0; i < cell->count; i++)
        try_triangle(context, &cell->triangles[i]);
}

/* The first surface on the way to the cell's corner tells, or else that corner does. */
bool karst_is_in_rock(karst_probe *probe, karst_point place)
{
    karst_cell cell = {{(int32_t)(place.x >> 8), (int32_t)(place.y >> 8), (int32_t)(place.z >> 8)}};
    karst_probe_cell(probe, place, &cell);
    cast ray = {{-(place.x & 255), -(place.y & 255), -(place.z & 255)}, KARST_Q15, true};
    try_cell(&ray, &cell);
    return ray.nearest.hit ? ray.fine > 0 && karst_dot(ray.nearest.normal, ray.delta) > 0
                           : cell.solid;
}

/* Only a ray that is a whole query may pause. */
static karst_contact cast_ray(karst_probe *probe, karst_point from, karst_point delta,
                              bool may_pause)
{
    cast ray = {delta, karst_length(delta)};
    if (!(may_pause && karst_probe_restore(probe, &ray)) && karst_is_in_rock(probe, from))
        return (karst_contact){true, 0, from};
    karst_point end = karst_plus(from, delta);
    while (ray.done < ray.length && !(ray.nearest.hit && ray.nearest.distance < ray.done)) {
        karst_point start = karst_between(from, end, ray.done, ray.length);
        ray.done += KARST_UNIT;
        karst_region cells = karst_region_around(
            start, karst_between(from, end, karst_min64(ray.done, ray.length), ray.length), 2);
        for (int axis = 0; axis < 3; axis++)
            cells.high[axis]--;
        karst_probe_cells(probe, &cells, from, try_cell, &ray);
        if (may_pause && ray.done / KARST_UNIT % KARST_BLOCK_CELLS == 0 &&
            karst_probe_pause(probe, &ray, sizeof ray))
            break;
    }
    if (!ray.nearest.hit)
        return (karst_contact){false, (int32_t)ray.length, end};
    ray.nearest.place = karst_between(from, end, ray.fine, ray.length * 16);
    return ray.nearest;
}

karst_contact karst_cast_ray(karst_probe *probe, karst_point from, karst_point delta)
{
    return cast_ray(probe, from, delta, false);
}

/* ---- The queries ---- */

static uint32_t point_work(uint32_t blocks)
{
    (void)blocks;
    return 1;
}

static karst_contact run_point(karst_probe *probe, const karst_query2 *query, karst_answer2 *answer)
{
    answer->position = query->position;
    /* At the clamp, all of the cell's corners have the same sign. */
    bool hit = karst_abs(answer->density) == KARST_BRICK_LIMIT
                   ? answer->density < 0
                   : karst_is_in_rock(probe, query->position);
    return (karst_contact){hit, 0, query->position};
}

const karst_query_type karst_query_type_point = {
    .kind = {"point", "Hits if the position is in rock.", KARST_TAKES_POSITION},
    .work = point_work,
    .run = run_point,
};

static uint32_t ray_work(uint32_t blocks)
{
    return 2 * blocks;
}

static karst_contact run_ray(karst_probe *probe, const karst_query2 *query, karst_answer2 *answer)
{
    karst_contact contact = cast_ray(probe, query->position, karst_query_delta(query), true);
    answer->position = contact.place;
    contact.distance = contact.hit ? contact.distance : query->distance;
    return contact;
}

const karst_query_type karst_query_type_ray = {
    .kind = {"ray", "Hits the first surface along the direction, or at once from inside rock.",
             KARST_TAKES_POSITION | KARST_TAKES_DIRECTION | KARST_TAKES_DISTANCE},
    .work = ray_work,
    .run = run_ray,
    .distance_max = KARST_RAY_MAX,
    .too_far = "a ray's distance must be from 0 to 4096 voxels",
};
