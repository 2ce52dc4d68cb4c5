/* This file turns triangles into signed distances, with integers alone.
 *
 * Crossings along each column tell which nodes are inside. Nodes beside a triangle get their exact
 * nearest point of the surface, and sweeps then hand those points on to all other nodes. Lengths
 * are in steps of 1/KARST_MESH_STEPS cell, and so under 2^18. */
#include "core/asset/mesh.h"

enum {
    PER_CELL = KARST_MESH_STEPS,
    EXACT_BAND = 2 * PER_CELL,
    DISTANCE_CAP = 127 * PER_CELL, /* Distances saturate here. */
    NO_POINT = INT16_MAX,
    NORMAL_BITS = 20,
    /* This limits an estimate of how many distances are measured. */
    MEASURES_MAX = 300000000
};

typedef struct mesh_node {
    int16_t to[3];    /* This leads to the nearest known point, unless the first is NO_POINT. */
    uint16_t winding; /* It may wrap. The node is inside unless it is 0. */
} mesh_node;

typedef struct mesh_work {
    const int32_t *size;
    mesh_node *nodes;
    bool measures_inside; /* If not, it measures the nodes outside. */
} mesh_work;

static mesh_node *mesh_node_at(const mesh_work *work, int64_t x, int64_t y, int64_t z)
{
    return &work->nodes[(z * work->size[1] + y) * work->size[0] + x];
}

static int64_t known_square(const mesh_node *node)
{
    karst_point to = {node->to[0], node->to[1], node->to[2]};
    return karst_min64(karst_dot(to, to), (int64_t)DISTANCE_CAP * DISTANCE_CAP);
}

static void offer_point(mesh_node *node, karst_point to)
{
    if (karst_dot(to, to) < known_square(node))
        *node = (mesh_node){{(int16_t)to.x, (int16_t)to.y, (int16_t)to.z}, node->winding};
}

static int64_t divide_up(int64_t dividend, int64_t divisor)
{
    if (divisor < 0) {
        dividend = -dividend;
        divisor = -divisor;
    }
    return dividend / divisor + (dividend % divisor > 0);
}

/* ---- Triangles ---- */

typedef struct mesh_face {
    karst_point corners[3], edges[3]; /* Each edge leads from its corner to the next. */
    karst_point normal;               /* Its length is twice the area. */
    karst_point unit;                 /* This is the normal with NORMAL_BITS, or 0. */
    karst_point inward[3];            /* Each lies in the plane, across its edge. */
    int32_t low[3], high[3];
} mesh_face;

static mesh_face mesh_face_of(const karst_mesh_triangle *triangle)
{
    const int32_t(*at)[3] = triangle->corners;
    mesh_face face;
    for (int i = 0; i < 3; i++) {
        face.corners[i] = (karst_point){at[i][0], at[i][1], at[i][2]};
        face.low[i] = karst_min(at[0][i], karst_min(at[1][i], at[2][i]));
        face.high[i] = karst_max(at[0][i], karst_max(at[1][i], at[2][i]));
    }
    for (int i = 0; i < 3; i++)
        face.edges[i] = karst_minus(face.corners[(i + 1) % 3], face.corners[i]);
    face.normal = karst_cross(face.edges[0], face.edges[1]);
    return face;
}

static int64_t largest_part(karst_point a)
{
    return karst_max64(karst_max64(karst_max64(a.x, -a.x), karst_max64(a.y, -a.y)),
                       karst_max64(a.z, -a.z));
}

static void find_face_directions(mesh_face *face)
{
    const karst_point zero = {0, 0, 0};
    karst_point even =
        karst_between(zero, face->normal, 1 << 24, karst_max64(largest_part(face->normal), 1));
    face->unit = karst_between(zero, even, 1 << NORMAL_BITS, karst_max64(karst_length(even), 1));
    for (int i = 0; i < 3; i++)
        face->inward[i] = karst_cross(face->unit, face->edges[i]);
}

/* It gives the way from a place to the nearest point of the face. One without area has only
 * edges. */
static karst_point way_to_face(const mesh_face *face, karst_point place)
{
    karst_point best = {0, 0, 0};
    int64_t least = INT64_MAX;
    for (int i = 0; i < 3; i++) {
        karst_point back = karst_minus(face->corners[i], place), edge = face->edges[i];
        if (karst_dot(back, face->inward[i]) < 0)
            continue;
        int64_t along = -karst_dot(back, edge), whole = karst_dot(edge, edge);
        karst_point to = back;
        if (along > 0)
            to = karst_between(back, karst_plus(back, edge), karst_min64(along, whole), whole);
        if (karst_dot(to, to) < least) {
            least = karst_dot(to, to);
            best = to;
        }
    }
    if (least != INT64_MAX)
        return best;
    const int64_t half = INT64_C(1) << (2 * NORMAL_BITS - 1);
    int64_t height = karst_dot(karst_minus(face->corners[0], place), face->unit);
    return (karst_point){(face->unit.x * height + half) >> 2 * NORMAL_BITS,
                         (face->unit.y * height + half) >> 2 * NORMAL_BITS,
                         (face->unit.z * height + half) >> 2 * NORMAL_BITS};
}

/* ---- Inside and outside ---- */

/* It notes a change of winding at the first node above the face, in each column that it covers. The
 * rows and columns on an edge belong to one side, so none is counted twice or slips through. */
static void cross_columns(const mesh_work *work, const mesh_face *face)
{
    const karst_point normal = face->normal, corner = face->corners[0];
    for (int64_t y = divide_up(face->low[1], PER_CELL); normal.z && y * PER_CELL < face->high[1];
         y++) {
        int64_t ends[2] = {0, 0};
        for (int i = 0; i < 3; i++) {
            karst_point from = face->corners[i], edge = face->edges[i];
            if ((from.y <= y * PER_CELL) != (from.y + edge.y <= y * PER_CELL))
                ends[edge.y > 0] = divide_up(from.x * edge.y + (y * PER_CELL - from.y) * edge.x,
                                             edge.y * PER_CELL);
        }
        for (int64_t x = karst_min64(ends[0], ends[1]); x < karst_max64(ends[0], ends[1]); x++) {
            int64_t z = divide_up(corner.z * normal.z - normal.x * (x * PER_CELL - corner.x) -
                                      normal.y * (y * PER_CELL - corner.y),
                                  normal.z * PER_CELL);
            mesh_node *node = mesh_node_at(work, x, y, z);
            node->winding = (uint16_t)(node->winding + (normal.z > 0 ? -1 : 1));
        }
    }
}

/* It tells whether any node is inside. */
static bool sum_windings(const mesh_work *work)
{
    int32_t slice = work->size[0] * work->size[1];
    bool any = false;
    for (int32_t i = slice; i < slice * work->size[2]; i++) {
        mesh_node *node = &work->nodes[i];
        node->winding = (uint16_t)(node->winding + node[-slice].winding);
        any |= node->winding != 0;
    }
    return any;
}

enum {
    SKIN = PER_CELL / 10
};

/* It tells whether an outside node sees the surface no more than SKIN above a point, which is given
 * from the node. One that is nearly on the surface cannot tell which way that lies. */
static bool vouches_for(const mesh_node *node, karst_point point)
{
    karst_point to = {node->to[0], node->to[1], node->to[2]};
    int64_t square = karst_dot(to, to);
    if (node->winding || to.x == NO_POINT || square < (int64_t)SKIN * SKIN)
        return false;
    int64_t depth = karst_dot(point, to) - square; /* It is times the length of `to`. */
    return depth <= 0 || depth * depth <= square * SKIN * SKIN;
}

/* Where parts overlap, the faces of one lie within the other, and are not the solid's surface. The
 * nodes outside are measured first, since their nearest points are never such. */
static bool is_buried(const mesh_work *work, karst_point point)
{
    for (int64_t z = (point.z - SKIN) / PER_CELL; z <= (point.z + SKIN) / PER_CELL + 1; z++)
        for (int64_t y = (point.y - SKIN) / PER_CELL; y <= (point.y + SKIN) / PER_CELL + 1; y++)
            for (int64_t x = (point.x - SKIN) / PER_CELL; x <= (point.x + SKIN) / PER_CELL + 1; x++)
                if (vouches_for(mesh_node_at(work, x, y, z),
                                karst_minus(point, (karst_point){x * PER_CELL, y * PER_CELL,
                                                                 z * PER_CELL})))
                    return false;
    return true;
}

/* ---- Distances ---- */

static int64_t square_past(int64_t place, int32_t low, int32_t high)
{
    int64_t gap = karst_max64(karst_max64(low - place, place - high), 0);
    return gap * gap;
}

static void measure_nodes(const mesh_work *work, const mesh_face *face, const karst_region *nodes)
{
    for (int64_t z = nodes->low[2]; z <= nodes->high[2]; z++) {
        for (int64_t y = nodes->low[1]; y <= nodes->high[1]; y++) {
            int64_t across = square_past(z * PER_CELL, face->low[2], face->high[2]) +
                             square_past(y * PER_CELL, face->low[1], face->high[1]);
            for (int64_t x = nodes->low[0]; x <= nodes->high[0]; x++) {
                mesh_node *node = mesh_node_at(work, x, y, z);
                if ((node->winding != 0) != work->measures_inside)
                    continue;
                int64_t known = karst_min64(known_square(node), (int64_t)EXACT_BAND * EXACT_BAND);
                if (across + square_past(x * PER_CELL, face->low[0], face->high[0]) >= known)
                    continue;
                karst_point place = {x * PER_CELL, y * PER_CELL, z * PER_CELL};
                karst_point to = way_to_face(face, place);
                if (karst_dot(to, to) < known &&
                    !(node->winding && is_buried(work, karst_plus(place, to))))
                    offer_point(node, to);
            }
        }
    }
}

/* It halves the box of nodes and drops the parts that are clear of the face, so that the time
 * follows the face's area and not its box. */
static void measure_face(const mesh_work *work, const mesh_face *face)
{
    enum {
        SMALL_SIDE = 6,
        HALVINGS_MAX = 3 * 7
    };
    karst_region waiting[1 + HALVINGS_MAX];
    for (int axis = 0; axis < 3; axis++) {
        waiting[0].low[axis] = (face->low[axis] - EXACT_BAND) / PER_CELL + 1;
        waiting[0].high[axis] = (face->high[axis] + EXACT_BAND - 1) / PER_CELL;
    }
    for (int32_t count = 1; count > 0;) {
        karst_region box = waiting[--count];
        int64_t half[3], middle[3];
        int longest = 0;
        for (int axis = 0; axis < 3; axis++) {
            half[axis] = (int64_t)(box.high[axis] - box.low[axis]) * PER_CELL / 2;
            middle[axis] = (int64_t)box.low[axis] * PER_CELL + half[axis];
            longest = half[axis] > half[longest] ? axis : longest;
        }
        karst_point to = way_to_face(face, (karst_point){middle[0], middle[1], middle[2]});
        int64_t reach = karst_length((karst_point){half[0], half[1], half[2]}) + EXACT_BAND + 4;
        if (karst_dot(to, to) > reach * reach)
            continue;
        if (box.high[longest] - box.low[longest] < SMALL_SIDE) {
            measure_nodes(work, face, &box);
            continue;
        }
        waiting[count] = waiting[count + 1] = box;
        waiting[count].high[longest] = (int32_t)(middle[longest] / PER_CELL);
        waiting[count + 1].low[longest] = waiting[count].high[longest] + 1;
        count += 2;
    }
}

static void measure_faces(const mesh_work *work, const karst_mesh_triangle *triangles,
                          int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        mesh_face face = mesh_face_of(&triangles[i]);
        find_face_directions(&face);
        measure_face(work, &face);
    }
}

/* Each node is offered the point of its neighbour before it, along an axis in a direction. */
static void sweep_nodes(const mesh_work *work, int axis, int32_t direction)
{
    int32_t stride = (axis > 0 ? work->size[0] : 1) * (axis > 1 ? work->size[1] : 1);
    int32_t block = stride * work->size[axis];
    int32_t total = work->size[0] * work->size[1] * work->size[2];
    int64_t back[3] = {0, 0, 0};
    back[axis] = (int64_t)-direction * PER_CELL;
    for (int32_t start = 0; start < total; start += block) {
        for (int32_t i = stride; i < block; i++) {
            mesh_node *node = &work->nodes[start + (direction > 0 ? i : block - 1 - i)];
            const int16_t *to = node[(ptrdiff_t)-direction * stride].to;
            if (to[0] != NO_POINT)
                offer_point(node, (karst_point){to[0] + back[0], to[1] + back[1], to[2] + back[2]});
        }
    }
}

static karst_status check_triangles(const karst_mesh_grid *grid,
                                    const karst_mesh_triangle *triangles, int32_t count)
{
    int64_t measures = 0;
    for (int32_t i = 0; i < count; i++) {
        for (int k = 0; k < 9; k++) {
            int32_t at = triangles[i].corners[k / 3][k % 3];
            if (at < KARST_MESH_PADDING * PER_CELL ||
                at > (grid->size[k % 3] - 1 - KARST_MESH_PADDING) * PER_CELL)
                return KARST_ERR_OUT_OF_RANGE;
        }
        mesh_face face = mesh_face_of(&triangles[i]);
        int64_t length = karst_max64(largest_part(face.edges[0]), largest_part(face.edges[1]));
        measures +=
            64 + 48 * length / PER_CELL + 6 * largest_part(face.normal) / PER_CELL / PER_CELL;
    }
    return measures > MEASURES_MAX ? KARST_ERR_TOO_LARGE : KARST_OK;
}

size_t karst_mesh_work_size(const karst_mesh_grid *grid)
{
    if (karst_mesh_asset_size(grid) == 0)
        return 0;
    return sizeof(mesh_node) * (size_t)(grid->size[0] * grid->size[1] * grid->size[2]);
}

karst_status karst_mesh_asset_write(const karst_mesh_grid *grid,
                                    const karst_mesh_triangle *triangles, int32_t count, void *work,
                                    void *asset)
{
    enum {
        SWEEPS = 2 * 6 /* A second round of the six directions mends most of the first's misses. */
    };
    size_t node_count = karst_mesh_work_size(grid) / sizeof(mesh_node);
    karst_status status =
        node_count ? check_triangles(grid, triangles, count) : KARST_ERR_OUT_OF_RANGE;
    if (status != KARST_OK)
        return status;
    mesh_work own = {grid->size, work};
    for (size_t i = 0; i < node_count; i++)
        own.nodes[i] = (mesh_node){{NO_POINT, 0, 0}, 0};
    for (int32_t i = 0; i < count; i++) {
        mesh_face face = mesh_face_of(&triangles[i]);
        cross_columns(&own, &face);
    }
    if (!sum_windings(&own))
        return KARST_ERR_BAD_REQUEST;
    measure_faces(&own, triangles, count);
    own.measures_inside = true;
    measure_faces(&own, triangles, count);
    for (int i = 0; i < SWEEPS; i++)
        sweep_nodes(&own, i / 2 % 3, i % 2 ? -1 : 1);
    uint8_t *distances = (uint8_t *)asset + KARST_ASSET_HEAD_SIZE + KARST_MESH_HEAD_SIZE;
    for (size_t i = 0; i < node_count; i++) {
        int32_t square = (int32_t)known_square(&own.nodes[i]), root = karst_sqrt(square);
        root += square - root * root > root;
        karst_store_le16(distances + 2 * i, (uint16_t)(own.nodes[i].winding ? -root : root));
    }
    karst_mesh_finish(grid, asset);
    return KARST_OK;
}
