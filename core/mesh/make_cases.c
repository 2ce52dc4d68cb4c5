/* This program prints the mesher's tables. It is run at build time.
 *
 * One rule decides every face: each run of air corners is cut off by its own segment, so two solid
 * corners that face each other stay joined. Cubes that share a face therefore agree on it. The
 * segments close into loops, and each loop is cut into triangles whose diagonals are as short as
 * they can be without lying in a face, where the next cube might draw them too.
 *
 * Corner c is at (c & 1, c >> 1 & 1, c >> 2). Edge 3c + a leaves corner c along axis a. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EDGE_IDS = 24,
    LOOP_MAX = 12,
    INDICES_MAX = 15,
    FORBIDDEN = 1000,
    POINTS = 33 /* A tile has this many along each axis. */
};

static int edge_between(int corner, int other)
{
    return 3 * (corner & other) + (corner ^ other) / 2;
}

/* `next` leads from each crossed edge to the following one of its loop, with the air on the left
 * as seen from outside the cube. */
static void link_face(int solid, int axis, int side, int next[EDGE_IDS])
{
    int u = 1 << (axis + 2 - side) % 3;
    int v = 1 << (axis + 1 + side) % 3;
    int base = side << axis;
    /* They run anticlockwise, seen from outside. */
    int ring[4] = {base, base + u, base + u + v, base + v};
    for (int last = 0; last < 4; last++) {
        int after = ring[(last + 1) % 4];
        if (solid >> ring[last] & 1 || !(solid >> after & 1))
            continue;
        int before = (last + 3) % 4;
        while (!(solid >> ring[before] & 1))
            before = (before + 3) % 4;
        next[edge_between(ring[last], after)] = edge_between(ring[before], ring[(before + 1) % 4]);
    }
}

/* It gives twice the coordinate of an edge's middle. */
static int middle(int edge, int axis)
{
    return edge % 3 == axis ? 1 : 2 * (edge / 3 >> axis & 1);
}

static int diagonal_cost(int from, int to)
{
    int square = 0;
    for (int axis = 0; axis < 3; axis++) {
        int delta = middle(from, axis) - middle(to, axis);
        if (delta == 0 && middle(from, axis) != 1)
            return FORBIDDEN;
        square += delta * delta;
    }
    return square;
}

typedef struct cube_case {
    int edges[INDICES_MAX];
    int count;
} cube_case;

typedef struct polygon {
    int edges[LOOP_MAX];
    int size;
    /* This is the cost of the best way to cut the stretch from i to j. */
    int cost[LOOP_MAX][LOOP_MAX];
    /* This is the third corner of the triangle on i and j in that way. */
    int apex[LOOP_MAX][LOOP_MAX];
} polygon;

static void find_best_cuts(polygon *loop)
{
    for (int span = 2; span < loop->size; span++) {
        for (int i = 0, j = span; j < loop->size; i++, j++) {
            int best = i + 1;
            for (int k = i + 2; k < j; k++)
                if (loop->cost[i][k] + loop->cost[k][j] < loop->cost[i][best] + loop->cost[best][j])
                    best = k;
            loop->apex[i][j] = best;
            loop->cost[i][j] = loop->cost[i][best] + loop->cost[best][j];
            if (span < loop->size - 1)
                loop->cost[i][j] += diagonal_cost(loop->edges[i], loop->edges[j]);
        }
    }
}

static bool add_triangles(polygon *loop, cube_case *cube)
{
    find_best_cuts(loop);
    if (loop->cost[0][loop->size - 1] >= FORBIDDEN ||
        cube->count + 3 * (loop->size - 2) > INDICES_MAX)
        return false;
    int parts[2 * LOOP_MAX][2] = {{0, loop->size - 1}};
    for (int at = 0, end = 1; at < end; at++) {
        int i = parts[at][0];
        int j = parts[at][1];
        if (j - i < 2)
            continue;
        int k = loop->apex[i][j];
        cube->edges[cube->count++] = loop->edges[i];
        cube->edges[cube->count++] = loop->edges[k];
        cube->edges[cube->count++] = loop->edges[j];
        parts[end][0] = i;
        parts[end++][1] = k;
        parts[end][0] = k;
        parts[end++][1] = j;
    }
    return true;
}

static bool make_case(int solid, cube_case *cube)
{
    int next[EDGE_IDS];
    for (int edge = 0; edge < EDGE_IDS; edge++)
        next[edge] = -1;
    for (int face = 0; face < 6; face++)
        link_face(solid, face / 2, face % 2, next);
    for (int start = 0; start < EDGE_IDS; start++) {
        polygon loop = {.size = 0};
        for (int edge = start; next[edge] >= 0;) {
            loop.edges[loop.size++] = edge;
            int following = next[edge];
            next[edge] = -1;
            edge = following;
        }
        if (loop.size > 0 && !add_triangles(&loop, cube))
            return false;
    }
    return true;
}

/* It gives three times the lattice index of the edge's start within a tile, plus its axis. */
static int tile_offset(int edge)
{
    int corner = edge / 3;
    return 3 * ((corner & 1) + POINTS * ((corner >> 1 & 1) + POINTS * (corner >> 2))) + edge % 3;
}

static bool print_cases(void)
{
    printf("/* Each row: up to 15 edges, then their count. */\n"
           "static const uint16_t cube_cases[256][16] = {\n");
    for (int solid = 0; solid < 256; solid++) {
        cube_case cube = {.count = 0};
        if (!make_case(solid, &cube))
            return false;
        printf("    {");
        for (int i = 0; i < INDICES_MAX; i++)
            printf("%d, ", tile_offset(cube.edges[i]));
        printf("%d},\n", cube.count);
    }
    printf("};\n");
    return true;
}

static void print_inner_points(void)
{
    printf("/* For each axis, a bit per lattice point that has a next one along it. */\n"
           "static const uint64_t inner_points[3][KARST_BIT_WORDS] = {\n");
    for (int step = 1; step <= POINTS * POINTS; step *= POINTS) {
        printf("    {");
        for (int first = 0; first < POINTS * POINTS * POINTS; first += 64) {
            uint64_t word = 0;
            for (int i = first; i < first + 64 && i < POINTS * POINTS * POINTS; i++)
                word |= (uint64_t)(i / step % POINTS < POINTS - 1) << (i - first);
            printf("0x%" PRIx64 "U, ", word);
        }
        printf("},\n");
    }
    printf("};\n");
}

static void print_byte_bits(void)
{
    int counts[256] = {0};
    printf("/* The positions of each byte's set bits, and their number. */\n"
           "static const uint16_t byte_bits[256][8] = {\n    {0},\n");
    for (int byte = 1; byte < 256; byte++) {
        printf("    {");
        for (int bit = 0; bit < 8; bit++) {
            if (byte >> bit & 1) {
                printf("%d, ", bit);
                counts[byte]++;
            }
        }
        printf("},\n");
    }
    printf("};\nstatic const uint8_t byte_bit_counts[256] = {");
    for (int byte = 0; byte < 256; byte++)
        printf("%d, ", counts[byte]);
    printf("};\n");
}

int main(void)
{
    if (!print_cases()) {
        (void)fprintf(stderr, "the face rule gives a loop that cannot be cut into triangles\n");
        return EXIT_FAILURE;
    }
    print_inner_points();
    print_byte_bits();
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
