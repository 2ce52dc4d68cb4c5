/* This file lets a capsule down onto the triangles around a place, and finds the room over it.
 * Triangles count from the capsule's axis, and heights are those of the centre of a cap. */
#include "core/query/footing.h"

enum {
    Q14 = 1 << 14,
    ROUNDING = 3,   /* The capsule grows by this much, to cover rounding. */
    TOLERANCE = 10, /* A triangle that could move a cap by no more than this is passed over. */
    LEVEL = KARST_UNIT / 2,
    NOTHING = INT32_MIN / 2,
    EXACT_EFFORT = 8 /* An exact test takes about as long as this many quick ones. */
};

/* This is the height of a cap's centre, and of the point that it touches. */
typedef struct touch {
    int32_t center, point;
} touch;

typedef struct fitting {
    karst_walker *walker;
    int32_t x, y;
    /* The lower cap's centre may rest between these. What would hold it higher is in the way. */
    int32_t lowest, highest;
    touch below;
    touch above;          /* This is for the upper cap, with heights negated. */
    int32_t under;        /* This is the height of the ground on the axis. */
    int32_t under_normal; /* This is the upward part of that ground's normal, in Q14. */
    int32_t uphill[2];    /* That ground's plane would touch the cap this far from the axis. */
} fitting;

/* All that is near the axis fits in 32 bits, whose division is much the quicker. */
typedef struct spot {
    int32_t x, y, z;
} spot;

/* A point that is known to be within the radius may have been rounded to just outside it. */
KARST_INLINE void touch_point(touch *best, int32_t radius, spot point, bool is_within)
{
    int32_t rest = radius * radius - point.x * point.x - point.y * point.y;
    int32_t center = point.z + karst_sqrt(karst_max(rest, 0));
    if ((is_within || rest >= 0) && center > best->center)
        *best = (touch){center, point.z};
}

/* The upright plane through the edge cuts the sphere in a circle, which touches the edge's line at
 * one point. The height is concave along the line, so the nearest point of the edge is the best. */
KARST_INLINE void touch_edge(touch *best, int32_t radius, spot from, spot to)
{
    spot edge = {to.x - from.x, to.y - from.y, to.z - from.z};
    int32_t level = edge.x * edge.x + edge.y * edge.y;
    int64_t aside = from.x * edge.y - from.y * edge.x;
    int64_t circle = (int64_t)radius * radius * level - aside * aside;
    if (level == 0) {
        touch_point(best, radius, edge.z > 0 ? to : from, false);
        return;
    }
    if (circle < 0)
        return;
    int64_t square = circle * (edge.z * edge.z * Q14 / (level + edge.z * edge.z)) / Q14;
    int shift = square < 1 << 30 ? 0 : 5;
    int32_t uphill = karst_sqrt((int32_t)(square >> 2 * shift)) << shift;
    int32_t part = (edge.z < 0 ? -uphill : uphill) - from.x * edge.x - from.y * edge.y;
    int32_t share = karst_clamp(part, 0, level) * 1024 / level;
    spot point = {from.x + ((edge.x * share + 512) >> 10), from.y + ((edge.y * share + 512) >> 10),
                  from.z + ((edge.z * share + 512) >> 10)};
    touch_point(best, radius, point, part > 0 && part < level);
}

/* It gives a bit for each edge that the point lies outside of, seen from above, and all three for
 * an upright triangle. With none, it sets the point's height to the triangle's. */
KARST_INLINE uint32_t drop_onto(const spot corners[3], spot *point)
{
    int32_t shares[3], area = 0;
    for (int i = 0; i < 3; i++) {
        spot a = corners[i], b = corners[(i + 1) % 3];
        shares[i] = (a.x - point->x) * (b.y - a.y) - (a.y - point->y) * (b.x - a.x);
        area += shares[i];
    }
    uint32_t outside = 0;
    for (int i = 0; i < 3; i++)
        outside |= (uint32_t)((area == 0) | ((int64_t)shares[i] * area < 0)) << i;
    if (!outside)
        point->z = corners[2].z + (shares[1] * (corners[0].z - corners[2].z) +
                                   shares[2] * (corners[1].z - corners[2].z)) /
                                      area;
    return outside;
}

/* `up` is 1, or -1 to turn the facet upside down. */
KARST_INLINE spot corner_of(const karst_facet *facet, int index, const int32_t shift[3], int32_t up)
{
    const int16_t *corner = facet->corners[index];
    return (spot){corner[0] + shift[0], corner[1] + shift[1], up * (corner[2] + shift[2])};
}

/* It lets a cap down onto a facet, or up. It gives NOTHING if the facet's box or plane shows that
 * the cap gets past `to_beat`. `room` is the squared radius less the squared gap to the box. */
KARST_INLINE touch touch_facet(karst_walker *walker, const karst_facet *facet,
                               const int32_t shift[3], int32_t up, int32_t room, int32_t to_beat)
{
    touch best = {NOTHING, 0};
    int64_t over = to_beat + TOLERANCE - up * ((up > 0 ? facet->high : facet->low)[2] + shift[2]);
    if (over >= 0 && over * over >= room)
        return best;
    int32_t radius = walker->radius, side = up * facet->normal[2] < 0 ? -1 : 1;
    spot normal = {side * facet->normal[0], side * facet->normal[1], karst_abs(facet->normal[2])};
    spot first = corner_of(facet, 0, shift, up);
    if (normal.z * (to_beat + TOLERANCE - first.z) - normal.x * first.x - normal.y * first.y >=
        radius * Q14)
        return best;
    walker->effort += EXACT_EFFORT;
    const spot corners[3] = {first, corner_of(facet, 1, shift, up), corner_of(facet, 2, shift, up)};
    spot point = {-normal.x * radius / Q14, -normal.y * radius / Q14, 0};
    uint32_t outside = drop_onto(corners, &point);
    if (!outside)
        touch_point(&best, radius, point, true);
    for (; outside; outside &= outside - 1) {
        int edge = karst_lowest_bit(outside);
        touch_edge(&best, radius, corners[edge], corners[(edge + 1) % 3]);
    }
    return best;
}

static int32_t gap_to(int32_t low, int32_t high)
{
    return karst_max(karst_max(low, -high), 0);
}

static void fit_facet(fitting *fit, const karst_facet *facet, const int32_t shift[3])
{
    int32_t x = gap_to(facet->low[0] + shift[0], facet->high[0] + shift[0]);
    int32_t y = gap_to(facet->low[1] + shift[1], facet->high[1] + shift[1]);
    int32_t room = fit->walker->radius * fit->walker->radius - x * x - y * y;
    if (room < 0)
        return;
    if (facet->low[2] + shift[2] <= fit->highest) {
        touch below = touch_facet(fit->walker, facet, shift, 1, room, fit->below.center);
        if (below.center <= fit->highest) {
            fit->below = below.center > fit->below.center ? below : fit->below;
            return;
        }
    }
    touch above = touch_facet(fit->walker, facet, shift, -1, room, fit->above.center);
    fit->above = above.center > fit->above.center ? above : fit->above;
}

static void find_under(fitting *fit, const karst_facet *facet, const int32_t shift[3])
{
    const spot corners[3] = {corner_of(facet, 0, shift, 1), corner_of(facet, 1, shift, 1),
                             corner_of(facet, 2, shift, 1)};
    spot point = {0, 0, 0};
    if (facet->normal[2] <= 0 || drop_onto(corners, &point) || point.z <= fit->under ||
        point.z > fit->highest - fit->walker->radius)
        return;
    fit->under = point.z;
    fit->under_normal = facet->normal[2];
    for (int axis = 0; axis < 2; axis++)
        fit->uphill[axis] = -facet->normal[axis] * fit->walker->radius / Q14;
}

/* The floor only rises and the ceiling only sinks, so there is no need to look further. */
static bool is_blocked(const fitting *fit)
{
    return -fit->above.center - fit->walker->span < fit->below.center;
}

/* The columns are in whole voxels from the walker's origin, and the heights in 1/256. */
KARST_INLINE void visit_facets(fitting *fit, const int32_t low[3], const int32_t high[3],
                               void (*visit)(fitting *, const karst_facet *, const int32_t[3]))
{
    karst_walker *walker = fit->walker;
    karst_point origin = walker->origin;
    for (int64_t z = (origin.z + low[2]) >> 12; z <= (origin.z + high[2]) >> 12; z++) {
        for (int32_t y = low[1]; y <= high[1]; y++) {
            for (int32_t x = low[0]; x <= high[0]; x++) {
                int32_t across = gap_to(x * KARST_UNIT - fit->x, (x + 1) * KARST_UNIT - fit->x);
                int32_t along = gap_to(y * KARST_UNIT - fit->y, (y + 1) * KARST_UNIT - fit->y);
                if (across * across + along * along > walker->radius * walker->radius)
                    continue;
                const int32_t voxel[3] = {(int32_t)(origin.x >> 8) + x,
                                          (int32_t)(origin.y >> 8) + y,
                                          (int32_t)z * KARST_BLOCK_CELLS};
                const int32_t shift[3] = {x * KARST_UNIT - fit->x, y * KARST_UNIT - fit->y,
                                          (int32_t)((int64_t)voxel[2] * KARST_UNIT - origin.z)};
                karst_facets facets = karst_facets_at(&walker->cache, walker->probe, voxel);
                walker->effort += 1 + facets.count;
                for (int32_t i = 0; i < facets.count; i++)
                    visit(fit, &facets.at[i], shift);
                if (is_blocked(fit))
                    return;
            }
        }
    }
}

/* It sets the stance's `ground` to the height of the point that is touched, and `unsteady` to
 * whether it is too steep there or under the foot. It looks for no more room than `ceiling`. */
static bool fit_capsule(karst_walker *walker, int32_t lowest, int32_t highest, int32_t ceiling,
                        karst_stance *stance)
{
    int32_t x = stance->x, y = stance->y, radius = walker->radius;
    int32_t lift = radius - walker->margin - TOLERANCE; /* This is from foot to centre. */
    int32_t top = ceiling + lift + walker->span + 2 * TOLERANCE;
    fitting fit = {walker, x,      y, lowest + lift, highest + lift, {lowest + lift - 1},
                   {-top}, NOTHING};
    int32_t low[3] = {x >> 8, y >> 8, lowest - walker->drop}, high[3] = {x >> 8, y >> 8, highest};
    visit_facets(&fit, low, high, find_under);
    if (fit.under < lowest - walker->drop)
        return false;
    /* Starting where the cap most likely touches lets most other facets be passed over. */
    low[0] = high[0] = (x + fit.uphill[0]) >> 8;
    low[1] = high[1] = (y + fit.uphill[1]) >> 8;
    low[2] = fit.under - walker->margin;
    high[2] = fit.under + radius;
    visit_facets(&fit, low, high, fit_facet);
    visit_facets(&fit, (const int32_t[]){(x - radius) >> 8, (y - radius) >> 8, low[2]},
                 (const int32_t[]){(x + radius) >> 8, (y + radius) >> 8, top + radius}, fit_facet);
    stance->floor = fit.below.center - lift;
    stance->ceiling = -fit.above.center - walker->span - lift - 2 * TOLERANCE;
    stance->ground = fit.below.point;
    stance->unsteady = fit.below.center - fit.below.point < radius * walker->cosine / KARST_Q15 ||
                       2 * fit.under_normal < walker->cosine;
    return stance->floor >= lowest && stance->floor <= stance->ceiling &&
           stance->floor - fit.under <= walker->drop &&
           karst_point_in_world(karst_plus(walker->origin, karst_stance_point(stance)));
}

void karst_walker_start(karst_walker *walker, const karst_query2 *query)
{
    const int64_t whole = ~(int64_t)(KARST_UNIT - 1), half = KARST_UNIT / 2;
    karst_point at = query->position;
    walker->origin = (karst_point){at.x & whole, at.y & whole, at.z & whole};
    walker->radius =
        (int32_t)karst_sqrt64((uint64_t)((int64_t)query->radius * query->radius + half * half)) +
        ROUNDING;
    walker->margin = walker->radius - query->radius;
    walker->span = query->height - 2 * query->radius;
    walker->step = query->step;
    walker->cosine = karst_cosine((int32_t)query->slope);
    walker->tangent = karst_sine((int32_t)query->slope) * KARST_Q15 / walker->cosine;
    walker->rise =
        karst_max(walker->step, KARST_STRIDE_MAX * walker->tangent / KARST_Q15) + KARST_UNIT / 4;
    /* On a slope the cap touches beside its foot, which so hangs over the ground. */
    int32_t hang = walker->radius * KARST_Q15 / walker->cosine - walker->radius;
    walker->drop = karst_max(walker->step, hang) + walker->margin + 2 * TOLERANCE;
    walker->effort = 0;
}

bool karst_stand(karst_walker *walker, int32_t x, int32_t y, int32_t lowest, int32_t highest,
                 karst_stance *stance)
{
    *stance = (karst_stance){x, y};
    return fit_capsule(walker, lowest, highest, highest + walker->rise, stance) &&
           !stance->unsteady;
}

bool karst_stride(karst_walker *walker, const karst_stance *from, int32_t x, int32_t y,
                  karst_stance *to)
{
    karst_stance next = {x, y};
    int32_t lowest = from->floor - walker->rise;
    int32_t highest = karst_min(from->floor + walker->rise, from->ceiling);
    /* Room for the next stride's rise is enough, and most strides are nearly level. */
    if (!fit_capsule(walker, lowest, highest, from->floor + LEVEL + walker->rise, &next) ||
        (next.floor > from->floor + LEVEL &&
         !fit_capsule(walker, lowest, highest, next.floor + walker->rise, &next)) ||
        next.ceiling < from->floor)
        return false;
    int32_t length = (int32_t)karst_level_length((karst_point){x - from->x, y - from->y, 0});
    bool is_slope =
        !from->unsteady && !next.unsteady &&
        karst_abs(next.floor - from->floor) <= length * walker->tangent / KARST_Q15 + TOLERANCE;
    if (!is_slope && karst_abs(next.ground - from->ground) > walker->step + TOLERANCE)
        return false;
    if (next.unsteady) {
        /* A step's edge is passed within a radius and a cell. More is a steep hillside. */
        next.ground = from->ground;
        next.unsteady = from->unsteady + karst_max(length, 1);
        if (next.unsteady > walker->radius + 3 * KARST_UNIT / 2)
            return false;
    }
    *to = next;
    return true;
}
