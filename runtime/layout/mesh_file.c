/* This file turns a model into a mesh's asset. It chooses the grid, rounds the corners to it, joins
 * those that meet, and checks that the surface is closed. The core does the rest. */
#include <math.h>
#include <stdlib.h>

#include "core/karst_stamp.h"
#include "runtime/layout/asset_files.h"
#include "runtime/layout/decimal.h"
#include "runtime/layout/glb_file.h"

enum {
    VOXELS_PER_METRE = 4,
    /* Corners are first rounded to this fraction of a cell's unit, and are integers from then on.
     */
    FINE = KARST_MESH_STEPS,
    METRES_MAX = 4096,
    /* These count the cells along the longest side. */
    CELLS_MIN = 8,
    CELLS_USUAL = 256,
    CELLS_MAX = 512,
    NODES_USUAL = 1 << 20,
    NODES_LARGE = 1 << 23,
    KEY_BITS = 21 /* A key holds a place's three coordinates in this many bits each. */
};

typedef struct conversion {
    const karst_glb_corner *corners;
    size_t corner_count;
    int64_t low[3], high[3], longest; /* These are in fine units. */
    karst_mesh_grid grid;
    /* These arrays have room for an entry for each corner, and are owned here. */
    uint64_t *vertices; /* They are the keys of the different places, in order. */
    uint32_t *joined;   /* Each vertex leads to an earlier one that it is joined to, or itself. */
    uint64_t *edges;
    karst_mesh_triangle *triangles;
    size_t vertex_count, triangle_count;
    karst_problem *problem;
} conversion;

/* ---- The grid ---- */

/* It turns y up into z up. The factor is a power of two, so only llround rounds. */
static int64_t fine_place(const karst_glb_corner *corner, int axis)
{
    const double metres[] = {corner->at[0], -corner->at[2], corner->at[1]};
    return llround(metres[axis] * ((double)VOXELS_PER_METRE * KARST_MESH_VOXEL * FINE));
}

static int64_t divide_down(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static karst_status measure_model(conversion *on)
{
    if (on->corner_count == 0)
        return karst_fail(on->problem, KARST_ERR_BAD_LAYOUT, "its scene has no triangles");
    for (size_t i = 0; i < on->corner_count; i++)
        for (int axis = 0; axis < 3; axis++)
            if (!(fabs(on->corners[i].at[axis]) <= METRES_MAX))
                return karst_fail(on->problem, KARST_ERR_BAD_LAYOUT,
                                  "a vertex is not within %d m of the origin", METRES_MAX);
    for (int axis = 0; axis < 3; axis++) {
        int64_t low = INT64_MAX, high = INT64_MIN;
        for (size_t i = 0; i < on->corner_count; i++) {
            int64_t place = fine_place(&on->corners[i], axis);
            low = place < low ? place : low;
            high = place > high ? place : high;
        }
        on->low[axis] = low;
        on->high[axis] = high;
        on->longest = high - low > on->longest ? high - low : on->longest;
    }
    return KARST_OK;
}

/* It sets the grid that has this many cells along the longest side, and gives its nodes. */
static int64_t try_grid(conversion *on, int64_t cells)
{
    /* However small the model, its place must fit 32 bits when counted in cells. */
    const int64_t finest = 2;
    int64_t cell = on->longest / (cells * FINE) + finest, nodes = 1;
    on->grid.cell = (int32_t)cell;
    for (int axis = 0; axis < 3; axis++) {
        int64_t first = divide_down(on->low[axis], cell * FINE) - KARST_MESH_PADDING;
        int64_t last = divide_down(on->high[axis], cell * FINE) + 1 + KARST_MESH_PADDING;
        on->grid.first[axis] = (int32_t)first;
        on->grid.size[axis] = (int32_t)(last - first + 1);
        nodes *= on->grid.size[axis];
    }
    return nodes;
}

/* A model gets the usual number of nodes, which leaves detail for scaling it up. One that would
 * then have cells larger than a voxel gets more. */
static void choose_grid(conversion *on, int32_t resolution)
{
    int64_t voxels = on->longest / ((int64_t)KARST_MESH_VOXEL * FINE);
    int64_t cells = resolution > 0 && resolution < CELLS_MAX ? resolution : CELLS_MAX;
    for (cells = cells < CELLS_MIN ? CELLS_MIN : cells;; cells--) {
        int64_t nodes = try_grid(on, cells);
        if (resolution > 0 || cells <= voxels ? nodes <= NODES_LARGE
                                              : nodes <= NODES_USUAL && cells <= CELLS_USUAL)
            return;
    }
}

/* ---- Joining vertices ---- */

static uint64_t key_of(const conversion *on, size_t corner)
{
    int64_t cell = on->grid.cell;
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t place = fine_place(&on->corners[corner], axis) - on->grid.first[axis] * cell * FINE;
        key |= (uint64_t)((place + cell / 2) / cell) << KEY_BITS * axis;
    }
    return key;
}

static int32_t vertex_place(const conversion *on, uint64_t vertex, int axis)
{
    return (int32_t)(on->vertices[vertex] >> KEY_BITS * axis & ((1U << KEY_BITS) - 1));
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static uint32_t first_joined(const conversion *on, size_t vertex)
{
    uint32_t *joined = on->joined;
    while (joined[vertex] != vertex)
        vertex = joined[vertex] = joined[joined[vertex]];
    return (uint32_t)vertex;
}

/* It joins each vertex to the one whose key is smaller by `step`, if there is one. */
static void join_neighbours(const conversion *on, uint64_t step)
{
    for (size_t i = 0, other = 0; i < on->vertex_count; i++) {
        while (on->vertices[other] + step < on->vertices[i])
            other++;
        if (on->vertices[other] + step != on->vertices[i])
            continue;
        uint32_t a = first_joined(on, i), b = first_joined(on, other);
        on->joined[a > b ? a : b] = a > b ? b : a;
    }
}

/* Tools split vertices for normals and textures, and the two sides of a seam may differ in their
 * last bits. Those can round to neighbouring steps, so neighbours are joined too. */
static void join_vertices(conversion *on)
{
    for (size_t i = 0; i < on->corner_count; i++)
        on->vertices[i] = key_of(on, i);
    qsort(on->vertices, on->corner_count, sizeof *on->vertices, compare_keys);
    for (size_t i = 0; i < on->corner_count; i++) {
        on->joined[i] = (uint32_t)i;
        if (i == 0 || on->vertices[i] != on->vertices[on->vertex_count - 1])
            on->vertices[on->vertex_count++] = on->vertices[i];
    }
    const int64_t row = INT64_C(1) << KEY_BITS;
    for (int64_t i = 0; i < 27; i++) {
        int64_t step = ((i / 9 - 1) * row + i / 3 % 3 - 1) * row + i % 3 - 1;
        if (step > 0)
            join_neighbours(on, (uint64_t)step);
    }
}

/* An edge is its lower vertex, its higher one, and a last bit for which way it runs. A triangle
 * with two corners in one place is left out, since its other edges cancel. */
static void list_triangles(conversion *on)
{
    for (size_t first = 0; first < on->corner_count; first += 3) {
        uint64_t at[3];
        for (size_t i = 0; i < 3; i++) {
            uint64_t key = key_of(on, first + i);
            const uint64_t *found =
                bsearch(&key, on->vertices, on->vertex_count, sizeof key, compare_keys);
            at[i] = first_joined(on, (size_t)(found - on->vertices));
        }
        if (at[0] == at[1] || at[1] == at[2] || at[2] == at[0])
            continue;
        for (size_t i = 0; i < 3; i++) {
            uint64_t from = at[i], to = at[(i + 1) % 3];
            on->edges[3 * on->triangle_count + i] =
                from < to ? from << 32 | to << 1 : to << 32 | from << 1 | 1;
            for (int axis = 0; axis < 3; axis++)
                on->triangles[on->triangle_count].corners[i][axis] = vertex_place(on, from, axis);
        }
        on->triangle_count++;
    }
}

/* ---- Checking ---- */

/* It gives a coordinate of the middle of an edge, in metres. */
static karst_decimal_text edge_place(const conversion *on, uint64_t edge, int axis)
{
    int64_t halves = INT64_C(2) * KARST_MESH_STEPS * on->grid.first[axis] +
                     vertex_place(on, edge >> 32, axis) +
                     vertex_place(on, (uint32_t)edge >> 1, axis);
    int64_t metre = INT64_C(2) * FINE * KARST_MESH_VOXEL * VOXELS_PER_METRE;
    return karst_decimal_format(
        (int32_t)divide_down(halves * on->grid.cell * 1000 + metre / 2, metre), 1000);
}

/* A surface is closed if each edge is run along as often one way as the other. */
static karst_status check_edges(const conversion *on)
{
    enum {
        OPEN,
        FLIPPED
    };
    size_t count = 3 * on->triangle_count, faults[2] = {0, 0};
    uint64_t examples[2] = {0, 0};
    qsort(on->edges, count, sizeof *on->edges, compare_keys);
    for (size_t i = 0; i < count;) {
        uint64_t edge = on->edges[i];
        int balance = 0;
        for (; i < count && on->edges[i] >> 1 == edge >> 1; i++)
            balance += on->edges[i] & 1 ? 1 : -1;
        int fault = balance % 2 ? OPEN : FLIPPED;
        if (balance != 0 && faults[fault]++ == 0)
            examples[fault] = edge;
    }
    int fault = faults[OPEN] ? OPEN : FLIPPED;
    if (faults[fault] == 0)
        return KARST_OK;
    return karst_fail(
        on->problem, KARST_ERR_BAD_LAYOUT,
        "%s: %d of its edges %s, such as the one at %s, %s, %s (in metres, with z up). %s",
        fault == OPEN ? "the mesh is not closed" : "some faces are flipped", (int)faults[fault],
        fault == OPEN ? "are open" : "join faces that point opposite ways",
        edge_place(on, examples[fault], 0).text, edge_place(on, examples[fault], 1).text,
        edge_place(on, examples[fault], 2).text,
        fault == OPEN ? "Fill its holes, and remove loose faces" : "Recalculate its normals");
}

static karst_status write_field(const conversion *on, karst_buffer *asset)
{
    size_t size = karst_mesh_asset_size(&on->grid);
    void *work = malloc(karst_mesh_work_size(&on->grid));
    karst_status status =
        work && karst_buffer_reserve(asset, size)
            ? karst_mesh_asset_write(&on->grid, on->triangles, (int32_t)on->triangle_count, work,
                                     asset->bytes)
            : KARST_ERR_NO_MEMORY;
    free(work);
    if (status == KARST_ERR_TOO_LARGE)
        return karst_fail(on->problem, status,
                          "it has too many long or large triangles: simplify it, or remove the "
                          "faces within it");
    if (status == KARST_ERR_BAD_REQUEST)
        return karst_fail(on->problem, KARST_ERR_BAD_LAYOUT,
                          "it encloses nothing: it is flat, or too thin for its length");
    if (status != KARST_OK)
        return karst_fail(on->problem, status, "%s", karst_status_text(status));
    asset->size = size;
    return KARST_OK;
}

static karst_status convert_corners(conversion *on, int32_t resolution, karst_buffer *asset)
{
    karst_status status = measure_model(on);
    if (status != KARST_OK || on->corner_count == 0)
        return status;
    choose_grid(on, resolution);
    on->vertices = malloc(on->corner_count * sizeof *on->vertices);
    on->joined = malloc(on->corner_count * sizeof *on->joined);
    on->edges = malloc(on->corner_count * sizeof *on->edges);
    on->triangles = malloc(on->corner_count / 3 * sizeof *on->triangles);
    if (!on->vertices || !on->joined || !on->edges || !on->triangles)
        return karst_fail(on->problem, KARST_ERR_NO_MEMORY, "no memory for the triangles");
    join_vertices(on);
    list_triangles(on);
    status = check_edges(on);
    return status == KARST_OK ? write_field(on, asset) : status;
}

karst_status karst_mesh_file_convert(const karst_asset_use *use, const karst_buffer *file,
                                     karst_buffer *asset, karst_problem *problem)
{
    karst_buffer corners = {0};
    karst_status status = karst_glb_read(file, &corners, problem);
    conversion on = {(const karst_glb_corner *)corners.bytes,
                     corners.size / sizeof(karst_glb_corner), .problem = problem};
    if (status == KARST_OK)
        status = convert_corners(&on, use->resolution, asset);
    free(on.vertices);
    free(on.joined);
    free(on.edges);
    free(on.triangles);
    karst_buffer_free(&corners);
    return status;
}
