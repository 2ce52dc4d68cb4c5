#include "runtime/views/lod_rules.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/karst_world.h"
#include "runtime/views/tree.h"

#define DEGREE (3.14159265358979323846 / 180)
#define SLACK 1.15    /* Distances grow by this factor before a tile that is there is given up. */
#define ROUNDING 1e-4 /* This is far more than the relative error of a float. */

/* These are in voxels, unless their comments say otherwise. */
enum {
    UNDERFOOT = 32,
    THROUGH_SEAL = 96, /* So near to the eye, no seal hides anything. */
    PAST_HOLE = 48,    /* The eye sees this far around a passage's mouth or a hole. */
    HOLE_RANGE = 640,  /* Nothing is seen through a hole that is further than this. */
    HOLE_LOD_MAX = 2,
    REACH_MAX = 320, /* This is in cells. */
    AHEAD_MAX = 512,
    OUTSIDE_FACTOR = 4,
    OCCLUDED_FACTOR = 8
};

static karst_bounds box_of(karst_tile_key key)
{
    double side = KARST_TILE_CELLS << key.lod, x = key.x * side, y = key.y * side, z = key.z * side;
    return (karst_bounds){{x, y, z}, {x + side, y + side, z + side}};
}

static double greater(double a, double b)
{
    return a > b ? a : b;
}

static double squared_distance(const karst_bounds *box, const double point[3])
{
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        double gap =
            greater(greater(box->low[axis] - point[axis], point[axis] - box->high[axis]), 0);
        sum += gap * gap;
    }
    return sum;
}

static bool meet(const karst_bounds *a, const karst_bounds *b, double margin)
{
    bool all = true;
    for (int axis = 0; axis < 3; axis++)
        all &= (a->low[axis] < b->high[axis] + margin) & (b->low[axis] < a->high[axis] + margin);
    return all;
}

static bool is_in_world(double x, double y, double z)
{
    return fabs(x) <= KARST_WORLD_EDGE && fabs(y) <= KARST_WORLD_EDGE &&
           fabs(z) <= KARST_WORLD_EDGE;
}

/* ---- Cameras ---- */

static void limit(float *value, double usual, double least, double most, bool *clamped)
{
    float given = *value == 0 ? (float)fmin(usual, most) : *value;
    *value = fminf(fmaxf(given, (float)least), (float)most);
    *clamped |= *value != given;
}

static double focal_length(const Karst__V1__Camera *camera)
{
    return camera->screen_height / 2 / tan(camera->fov / 2 * DEGREE);
}

static bool clamp_camera(Karst__V1__Camera *camera)
{
    bool clamped = false;
    limit(&camera->fov, 60, 10, 150, &clamped);
    limit(&camera->aspect, 16.0 / 9, 0.1, 10, &clamped);
    limit(&camera->screen_height, 1080, 1, 16384, &clamped);
    limit(&camera->pixel_error, 8, focal_length(camera) / REACH_MAX, 16384, &clamped);
    limit(&camera->distance, 8000, 64, 65536, &clamped);
    limit(&camera->rear_radius, 128, 1, camera->distance, &clamped);
    return clamped;
}

static void lay_frustum(karst_lod_rules *rules)
{
    const double *forward = rules->forward;
    double level = hypot(forward[0], forward[1]);
    double right[3] = {level > 1e-9 ? forward[1] / level : 1,
                       level > 1e-9 ? -forward[0] / level : 0, 0};
    double up[3] = {right[1] * forward[2], -right[0] * forward[2],
                    right[0] * forward[1] - right[1] * forward[0]};
    double rise = tan(rules->camera.fov / 2 * DEGREE);
    for (int i = 0; i < 4; i++) {
        double slope = i < 2 ? rise : rise * rules->camera.aspect;
        for (int axis = 0; axis < 3; axis++)
            rules->planes[i][axis] =
                (forward[axis] * slope + (i % 2 ? 1 : -1) * (i < 2 ? up : right)[axis]) /
                hypot(slope, 1);
    }
}

/* Passages and the spine's shaft both start at the origin. */
static void add_mouth(karst_lod_rules *rules, const karst_region *passage, double height)
{
    karst_bounds mouth = {{0, 0, height - PAST_HOLE}, {0, 0, height + PAST_HOLE}};
    for (int axis = 0; axis < 2 && passage; axis++) {
        mouth.low[axis] = fmin(passage->low[axis], 0);
        mouth.high[axis] = fmax(passage->high[axis], 0);
    }
    if (squared_distance(&mouth, rules->eye) < HOLE_RANGE * HOLE_RANGE)
        rules->boxes[rules->box_count++] = mouth;
}

static void find_seals(karst_lod_rules *rules, const karst_plan *plan)
{
    int32_t first = karst_plan_strate_at(plan, (int64_t)(rules->eye[2] * KARST_UNIT)), last = first;
    while (first > 0 && !karst_plan_strate(plan, first - 1)->sealed)
        first--;
    while (karst_plan_strate(plan, last + 1) && !karst_plan_strate(plan, last)->sealed)
        last++;
    double low = karst_plan_strate(plan, last + 1)
                     ? (double)karst_plan_strate(plan, last)->bottom - KARST_SEAL_DEPTH
                     : -HUGE_VAL;
    double high = first > 0 ? (double)karst_plan_strate(plan, first)->top : HUGE_VAL;
    karst_bounds holes[KARST_HOLES_MAX];
    uint32_t hole_count = low == rules->open_low && high == rules->open_high
                              ? rules->box_count - rules->mouth_count
                              : 0;
    memcpy(holes, rules->boxes + rules->mouth_count, hole_count * sizeof *holes);
    rules->open_low = low;
    rules->open_high = high;
    rules->box_count = 0;
    if (karst_plan_strate(plan, last + 1))
        add_mouth(rules, karst_plan_passage(plan, last), low);
    if (first > 0)
        add_mouth(rules, karst_plan_passage(plan, first - 1), high);
    rules->mouth_count = rules->box_count;
    for (uint32_t i = 0; i < hole_count; i++) {
        if (squared_distance(&holes[i], rules->eye) < HOLE_RANGE * HOLE_RANGE * SLACK)
            rules->boxes[rules->box_count++] = holes[i];
    }
}

static bool is_alike(const karst_lod_rules *a, const karst_lod_rules *b)
{
    double shift = 0, alignment = 0;
    for (int axis = 0; axis < 3; axis++) {
        shift += pow(a->eye[axis] - b->eye[axis], 2) + pow(a->ahead[axis] - b->ahead[axis], 2);
        alignment += a->forward[axis] * b->forward[axis];
    }
    const Karst__V1__Camera *x = &a->camera, *y = &b->camera;
    return shift < 1 && alignment > cos(DEGREE) && a->reach == b->reach && x->fov == y->fov &&
           x->aspect == y->aspect && x->distance == y->distance &&
           x->rear_radius == y->rear_radius && x->budget_bytes == y->budget_bytes &&
           x->occlusion == y->occlusion && a->was_clamped == b->was_clamped;
}

karst_status karst_lod_rules_aim(karst_lod_rules *rules, const Karst__V1__Camera *camera,
                                 const karst_plan *plan, bool *moved, karst_problem *problem)
{
    const double way[3] = {camera->forward_x, camera->forward_y, camera->forward_z};
    const double velocity[3] = {camera->velocity_x, camera->velocity_y, camera->velocity_z};
    double length = hypot(hypot(way[0], way[1]), way[2]),
           speed = hypot(hypot(velocity[0], velocity[1]), velocity[2]);
    double sum = camera->x + camera->y + camera->z + length + speed + camera->fov + camera->aspect +
                 camera->screen_height + camera->pixel_error + camera->distance +
                 camera->rear_radius;
    /* This is isfinite, whose macro in MinGW sets off -Wfloat-conversion. */
    if (!(fabs(sum) <= DBL_MAX))
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "a number of the camera is not finite");
    if (!is_in_world(camera->x, camera->y, camera->z))
        return karst_fail(problem, KARST_ERR_OUT_OF_RANGE, "the camera is outside the world");
    if (length == 0)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "the camera's direction is zero");
    karst_lod_rules next = *rules;
    next.camera = *camera;
    next.camera.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&karst__v1__camera__descriptor);
    next.was_clamped = clamp_camera(&next.camera);
    next.reach = focal_length(&next.camera) / next.camera.pixel_error;
    memcpy(next.eye, (double[3]){camera->x, camera->y, camera->z}, sizeof next.eye);
    for (int axis = 0; axis < 3; axis++) {
        next.forward[axis] = way[axis] / length;
        next.ahead[axis] =
            camera->look_ahead ? velocity[axis] * AHEAD_MAX / fmax(speed, AHEAD_MAX) : 0;
    }
    *moved = !rules->has_camera || !is_alike(rules, &next);
    if (!*moved)
        return KARST_OK;
    if (!rules->has_camera || next.camera.budget_bytes != rules->camera.budget_bytes)
        next.detail = 1;
    if (!next.boxes)
        next.boxes = calloc(2 + KARST_HOLES_MAX, sizeof *next.boxes);
    if (!next.boxes)
        return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for a camera");
    next.has_camera = true;
    *rules = next;
    lay_frustum(rules);
    find_seals(rules, plan);
    return KARST_OK;
}

bool karst_lod_rules_note_edited(karst_lod_rules *rules, karst_tile_key key)
{
    karst_bounds box = box_of(key);
    bool at_floor =
        box.low[2] < rules->open_low + KARST_SEAL_DEPTH && box.high[2] > rules->open_low;
    bool at_ceiling =
        box.low[2] < rules->open_high && box.high[2] > rules->open_high - KARST_SEAL_DEPTH;
    double distance = squared_distance(&box, rules->eye);
    if (!rules->has_camera || key.lod > HOLE_LOD_MAX || !(at_floor || at_ceiling) ||
        distance > HOLE_RANGE * HOLE_RANGE)
        return false;
    karst_bounds *holes = rules->boxes + rules->mouth_count, *furthest = holes;
    uint32_t count = rules->box_count - rules->mouth_count;
    for (karst_bounds *hole = holes; hole < holes + count; hole++) {
        if (meet(hole, &box, 0))
            return false;
        if (squared_distance(hole, rules->eye) > squared_distance(furthest, rules->eye))
            furthest = hole;
    }
    if (count < KARST_HOLES_MAX)
        furthest = &rules->boxes[rules->box_count++];
    else if (squared_distance(furthest, rules->eye) <= distance)
        return false;
    *furthest = box;
    return true;
}

/* ---- Anchors ---- */

static karst_bounds box_of_anchor(const Karst__V1__Anchor *anchor)
{
    float radius = anchor->radius;
    limit(&radius, UNDERFOOT, 1, 256, &(bool){false});
    return (karst_bounds){{anchor->x - radius, anchor->y - radius, anchor->z - radius},
                          {anchor->x + radius, anchor->y + radius, anchor->z + radius}};
}

karst_status karst_lod_rules_anchor(karst_lod_rules *rules, const Karst__V1__Anchors *anchors,
                                    uint32_t tile_limit, karst_problem *problem)
{
    double tiles = 0;
    for (size_t i = 0; i < anchors->n_anchors; i++) {
        const Karst__V1__Anchor *anchor = anchors->anchors[i];
        if (!is_in_world(anchor->x, anchor->y, anchor->z) ||
            !(anchor->radius >= 0 && anchor->radius <= 256))
            return karst_fail(
                problem, KARST_ERR_OUT_OF_RANGE,
                "anchor %zu is outside the world, or its radius is not 0 to 256 voxels", i + 1);
        karst_bounds box = box_of_anchor(anchor);
        tiles += pow(ceil((box.high[0] - box.low[0]) / KARST_TILE_CELLS) + 1, 3);
    }
    if (anchors->n_anchors > KARST_ANCHORS_MAX || tiles > tile_limit)
        return karst_fail(
            problem, KARST_ERR_TOO_LARGE,
            "%zu anchors of up to %.0f tiles are over the limit of %d, with %u tiles (view_tiles)",
            anchors->n_anchors, tiles, KARST_ANCHORS_MAX, tile_limit);
    karst_bounds *boxes = realloc(rules->boxes, (anchors->n_anchors + 1) * sizeof *boxes);
    if (!boxes)
        return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the anchors");
    rules->boxes = boxes;
    for (rules->box_count = 0; rules->box_count < anchors->n_anchors; rules->box_count++)
        rules->boxes[rules->box_count] = box_of_anchor(anchors->anchors[rules->box_count]);
    rules->detail = 1;
    return KARST_OK;
}

void karst_lod_rules_free(karst_lod_rules *rules)
{
    free(rules->boxes);
}

/* ---- Judging ---- */

void karst_lod_rules_roots(const karst_lod_rules *rules, uint32_t anchor, karst_tile_key *low,
                           karst_tile_key *high)
{
    int32_t ends[2][3], limit = karst_tile_limit(KARST_LOD_MAX);
    double side = KARST_TILE_CELLS << KARST_LOD_MAX, range = rules->camera.distance + AHEAD_MAX;
    for (int axis = 0; axis < 3; axis++) {
        double from = rules->has_camera ? rules->eye[axis] - range : rules->boxes[anchor].low[axis];
        double to = rules->has_camera ? rules->eye[axis] + range : rules->boxes[anchor].high[axis];
        ends[0][axis] = (int32_t)fmax(floor(from / side), -limit);
        ends[1][axis] = (int32_t)fmin(floor(to / side), limit - 1);
    }
    *low = (karst_tile_key){KARST_LOD_MAX, ends[0][0], ends[0][1], ends[0][2]};
    *high = (karst_tile_key){KARST_LOD_MAX, ends[1][0], ends[1][1], ends[1][2]};
}

/* Clears the bits of the boxes that are further than the margin, and tells whether any is left. */
static bool narrow(const karst_lod_rules *rules, const karst_bounds *box, double margin,
                   karst_near *nearby)
{
    bool any = false;
    for (uint32_t word = 0; word * 64 < rules->box_count; word++) {
        if (rules->box_count - word * 64 < 64)
            nearby->bits[word] &= (UINT64_C(1) << rules->box_count % 64) - 1;
        for (uint64_t rest = nearby->bits[word]; rest; rest &= rest - 1) {
            uint32_t bit = (uint32_t)__builtin_ctzll(rest), index = word * 64 + bit;
            if (!meet(&rules->boxes[index], box, margin))
                nearby->bits[word] &= ~(UINT64_C(1) << bit);
        }
        any |= nearby->bits[word] != 0;
    }
    return any;
}

static bool is_in_frustum(const karst_lod_rules *rules, const karst_bounds *box, double margin)
{
    bool inside = true;
    for (int i = 0; i < 4; i++) {
        const double *plane = rules->planes[i];
        double height = margin;
        for (int axis = 0; axis < 3; axis++)
            height += greater(plane[axis] * (box->low[axis] - rules->eye[axis]),
                              plane[axis] * (box->high[axis] - rules->eye[axis]));
        inside &= height >= 0;
    }
    return inside;
}

karst_verdict karst_lod_rules_judge(const karst_lod_rules *rules, karst_tile_key key, bool shown,
                                    bool split, karst_near *nearby)
{
    karst_bounds box = box_of(key);
    if (!rules->has_camera) {
        bool wanted = narrow(rules, &box, shown || split ? UNDERFOOT / 4 : 0, nearby);
        return (karst_verdict){!wanted   ? KARST_OUT_OF_REACH
                               : key.lod ? KARST_TOO_COARSE
                                         : KARST_FINE,
                               true, 1};
    }
    double from_eye = squared_distance(&box, rules->eye), slack = split ? SLACK : 1,
           cell = 1 << key.lod;
    karst_bounds swept = box;
    for (int axis = 0; axis < 3; axis++) {
        swept.low[axis] -= greater(rules->ahead[axis], 0);
        swept.high[axis] += greater(-rules->ahead[axis], 0);
    }
    double distance = sqrt(squared_distance(&swept, rules->eye)),
           reach = cell * rules->reach * slack;
    if (distance > rules->camera.distance * (shown ? SLACK : slack))
        return (karst_verdict){KARST_OUT_OF_REACH};
    karst_verdict verdict = {KARST_FINE, from_eye < UNDERFOOT * UNDERFOOT};
    if (shown && (key.lod == 0 || (distance >= reach && !verdict.underfoot)))
        return verdict;
    bool faced = distance < rules->camera.rear_radius * slack ||
                 is_in_frustum(rules, &swept, distance * (slack - 1));
    bool hidden = (box.high[2] <= rules->open_low || box.low[2] >= rules->open_high) &&
                  distance >= THROUGH_SEAL * slack && !narrow(rules, &box, PAST_HOLE, nearby);
    verdict.weight =
        (float)(cell / (distance + cell) * (faced ? 1 : 1.0 / 8) * (hidden ? 1.0 / 16 : 1));
    bool occluded = rules->seen && key.lod > 0 && distance >= reach / OCCLUDED_FACTOR &&
                    !karst_seen_has(rules->seen, key);
    reach /= faced ? 1 : OUTSIDE_FACTOR;
    if (key.lod > 0 && from_eye < UNDERFOOT * UNDERFOOT * slack * slack)
        verdict.wish = KARST_TOO_COARSE;
    else if (key.lod > 0 && distance < reach)
        verdict.wish = hidden                             ? KARST_HIDDEN
                       : occluded                         ? KARST_OCCLUDED
                       : distance < reach * rules->detail ? KARST_TOO_COARSE
                                                          : KARST_HELD_BACK;
    return verdict;
}

/* ---- Judging eight children at once ---- */

/* The loops over the children are in single precision, and have no branch, so that they become
 * vector code. A child that is within a rounding error of a limit is left to the full judgement. */
static const float UPPER[3][8] = {
    {0, 1, 0, 1, 0, 1, 0, 1}, {0, 0, 1, 1, 0, 0, 1, 1}, {0, 0, 0, 0, 1, 1, 1, 1}};
static const unsigned CHILD_BITS[8] = {1, 2, 4, 8, 16, 32, 64, 128};

static unsigned over(const float values[8], double limit)
{
    unsigned mask = 0;
    for (int child = 0; child < 8; child++)
        mask |= -(unsigned)(values[child] > (float)limit) & CHILD_BITS[child];
    return mask;
}

static unsigned further_than(const float squares[8], double distance)
{
    return over(squares, distance * distance * (1 + ROUNDING));
}

static unsigned nearer_than(const float squares[8], double distance)
{
    return distance > 0 ? ~over(squares, distance * distance * (1 - ROUNDING)) : 0;
}

/* This is the first child's box, swept and relative to the eye. The others lie a side further. */
typedef struct first_child {
    double low[3], high[3];
    float side;
} first_child;

static void find_squared_distances(const first_child *first, float squares[8])
{
    float terms[3][2];
    for (int axis = 0; axis < 3; axis++) {
        for (int half = 0; half < 2; half++) {
            double shift = half * (double)first->side;
            double gap = greater(greater(first->low[axis] + shift, -first->high[axis] - shift), 0);
            terms[axis][half] = (float)(gap * gap);
        }
    }
    for (int child = 0; child < 8; child++)
        squares[child] = terms[0][0] * (1 - UPPER[0][child]) + terms[0][1] * UPPER[0][child] +
                         terms[1][0] * (1 - UPPER[1][child]) + terms[1][1] * UPPER[1][child] +
                         terms[2][0] * (1 - UPPER[2][child]) + terms[2][1] * UPPER[2][child];
}

/* Gives how far each child lies outside the frustum, which is negative if it reaches in. */
static void find_depths(const karst_lod_rules *rules, const first_child *first, float depths[8])
{
    for (int child = 0; child < 8; child++)
        depths[child] = -INFINITY;
    for (int i = 0; i < 4; i++) {
        const double *plane = rules->planes[i];
        double height = 0;
        for (int axis = 0; axis < 3; axis++)
            height += greater(plane[axis] * first->low[axis], plane[axis] * first->high[axis]);
        for (int child = 0; child < 8; child++) {
            float depth = (float)-height - first->side * ((float)plane[0] * UPPER[0][child] +
                                                          (float)plane[1] * UPPER[1][child] +
                                                          (float)plane[2] * UPPER[2][child]);
            depths[child] = depth > depths[child] ? depth : depths[child];
        }
    }
}

static unsigned behind_seals(const karst_lod_rules *rules, const karst_bounds *box)
{
    double middle = (box->low[2] + box->high[2]) / 2;
    return (middle <= rules->open_low || box->low[2] >= rules->open_high ? 0x0fU : 0) |
           (box->high[2] <= rules->open_low || middle >= rules->open_high ? 0xf0U : 0);
}

/* Returns the children that are in the frustum, with the slack that a split tile has. */
static unsigned nearly_faced(const float squares[8], const float depths[8], double side)
{
    float excess[8];
    for (int child = 0; child < 8; child++) {
        float depth = depths[child] + (float)(side * ROUNDING);
        excess[child] = depth * fabsf(depth) -
                        squares[child] * (float)((SLACK - 1) * (SLACK - 1) * (1 - 10 * ROUNDING));
    }
    return ~over(excess, 0);
}

karst_settled karst_lod_rules_settled(const karst_lod_rules *rules, karst_tile_key parent,
                                      uint8_t shown, uint8_t split, const karst_near *nearby)
{
    if (!rules->has_camera || !(shown | split))
        return (karst_settled){0};
    karst_bounds box = box_of(parent);
    double cell = 1 << (parent.lod - 1), side = cell * KARST_TILE_CELLS;
    first_child first = {.side = (float)side};
    for (int axis = 0; axis < 3; axis++) {
        double low = box.low[axis] - rules->eye[axis];
        first.low[axis] = low - greater(rules->ahead[axis], 0);
        first.high[axis] = low + side + greater(-rules->ahead[axis], 0);
    }
    float squares[8], depths[8];
    find_squared_distances(&first, squares);
    double range = rules->camera.distance, rear = rules->camera.rear_radius;
    unsigned in_reach = nearer_than(squares, range * SLACK);
    unsigned empty = (shown | split) == 0xff ? 0 : ~(shown | split) & further_than(squares, range);
    if (parent.lod == 1)
        return (karst_settled){(uint8_t)((shown & in_reach) | empty)};

    double reach = cell * rules->reach * rules->detail;
    unsigned sealed = behind_seals(rules, &box);
    unsigned fine = shown & further_than(squares, greater(reach, UNDERFOOT));
    unsigned coarse = split & nearer_than(squares, reach * SLACK) & ~sealed;
    if (shown & ~fine & sealed && !narrow(rules, &box, PAST_HOLE, (karst_near[]){*nearby}))
        fine |= shown & sealed & further_than(squares, THROUGH_SEAL);
    double behind = greater(reach / OUTSIDE_FACTOR, rear);
    unsigned outside = 0;
    if ((shown & ~fine) | coarse) {
        find_depths(rules, &first, depths);
        outside = over(depths, side * ROUNDING);
        fine |= shown & outside & further_than(squares, greater(behind, UNDERFOOT));
        coarse &= nearer_than(squares, behind * SLACK) | nearly_faced(squares, depths, side);
    }
    for (unsigned rest = rules->seen ? coarse : 0; rest; rest &= rest - 1) {
        int child = __builtin_ctz(rest);
        if (!karst_seen_has(rules->seen, karstd_child_key(parent, child)))
            coarse &= ~CHILD_BITS[child];
    }

    /* A grandchild is no nearer than its parent, nor more than a side further. It reaches half as
     * far, and is outside the frustum if its parent is. */
    unsigned once = coarse ? coarse & nearer_than(squares, range * SLACK - side) : 0;
    if (once && parent.lod > 2)
        once &= further_than(squares, greater(reach / 2, UNDERFOOT)) |
                (outside & further_than(squares, greater(greater(reach / 2 / OUTSIDE_FACTOR, rear),
                                                         UNDERFOOT)));
    return (karst_settled){(uint8_t)(((fine | coarse) & in_reach) | empty), (uint8_t)once};
}

/* ---- Edits ---- */

static double longest_side(const karst_bounds *box)
{
    double size = 0;
    for (int axis = 0; axis < 3; axis++)
        size = greater(size, box->high[axis] - box->low[axis]);
    return size;
}

bool karst_lod_rules_may_show(const karst_lod_rules *rules, const karst_bounds *box)
{
    double distance = sqrt(squared_distance(box, rules->eye));
    return distance <= rules->camera.distance && distance <= longest_side(box) * rules->reach;
}

bool karst_lod_rules_may_see(const karst_lod_rules *rules, const karst_bounds *box)
{
    double distance = sqrt(squared_distance(box, rules->eye)), size = longest_side(box);
    if (!karst_lod_rules_may_show(rules, box))
        return false;
    /* At this LOD rays have noted their tiles, and the box meets none but those at its corners. */
    int32_t lod = 1;
    while (lod <= KARST_LOD_MAX &&
           (distance > rules->reach * (1 << lod) || size > KARST_TILE_CELLS << lod))
        lod++;
    for (int corner = 0; corner < 8 && lod <= KARST_LOD_MAX; corner++) {
        int32_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (int32_t)floor((corner >> axis & 1 ? box->high : box->low)[axis] /
                                      (KARST_TILE_CELLS << lod));
        if (karst_seen_has(rules->seen, (karst_tile_key){lod, at[0], at[1], at[2]}))
            return true;
    }
    return lod > KARST_LOD_MAX;
}

bool karst_lod_rules_is_near(const karst_lod_rules *rules, const karst_region *region,
                             double radius)
{
    karst_bounds box = karst_bounds_of_region(region);
    return rules->has_camera ? squared_distance(&box, rules->eye) <= radius * radius
                             : narrow(rules, &box, radius, &KARST_NEAR_ALL);
}
