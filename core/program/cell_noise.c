/* These steps scatter one point in each cell of a lattice, and measure from the nearest, in
 * wavelengths. Points more than a wavelength away do not count, so the cells around are enough. */
#include "core/math/cellular.h"
#include "core/program/noises.h"

enum {
    CELL = 1 << KARST_LATTICE_BITS,
    FROM_CELL = KARST_VALUE_ONE / CELL
};

/* ---- On the plane ---- */

enum {
    GIVES = 4
};

enum {
    DISTANCE, /* It is to the nearest point. */
    EDGE,     /* This is how much further the second nearest is. */
    NUMBER    /* The nearest point has this random number. */
};

static const karst_param cells2_params[] = {
    KARST_OPERAND("x"),
    KARST_OPERAND("y"),
    KARST_CELL_PARAMS,
    {"gives", KARST_PARAM_COUNT, DISTANCE, NUMBER, DISTANCE}};

typedef struct plane_cells {
    karst_octave lattice;
    int32_t gives;
} plane_cells;

static karst_octave lattice_of(const int32_t *rows, uint64_t salt)
{
    const int32_t own[] = {rows[KARST_NOISE_WAVELENGTH], rows[KARST_NOISE_SEED], 1, 0};
    return karst_step_noise(own, salt, KARST_NOISE_CELLULAR, CELL).octaves[0];
}

static void prepare_cells2(void *state, const int32_t *values, uint64_t salt)
{
    *(plane_cells *)state = (plane_cells){lattice_of(values + 2, salt), values[GIVES]};
}

KARST_STEP_KERNEL(run_cells2)
{
    const plane_cells cells = *(const plane_cells *)scope->state;
    karst_lattice_places x, y;
    karst_find_places(&cells.lattice, 0, count, at.a, &x);
    karst_find_places(&cells.lattice, 1, count, at.b, &y);
    int32_t nearest[KARST_BLOCK], second[KARST_BLOCK];
    uint32_t hashes[KARST_BLOCK] = {0};
    for (int32_t i = 0; i < count; i++)
        nearest[i] = second[i] = CELL * CELL;
    for (int32_t beside = 0; beside < 9; beside++) {
        int32_t east = beside % 3 - 1, north = beside / 3 - 1;
        KARST_KEEP_LOOP
        for (int32_t i = 0; i < count; i++) {
            uint32_t hash =
                karst_mix32(karst_mix32((x.cells[i] + (uint32_t)east) ^ cells.lattice.salt[0]) +
                            ((y.cells[i] + (uint32_t)north) ^ cells.lattice.salt[1]));
            int32_t dx = karst_clamp(east * CELL + (int32_t)(hash & (CELL - 1)) -
                                         (int32_t)(x.fractions[i] >> 18),
                                     -CELL, CELL);
            int32_t dy =
                karst_clamp(north * CELL + (int32_t)(hash >> 18) - (int32_t)(y.fractions[i] >> 18),
                            -CELL, CELL);
            int32_t square = dx * dx + dy * dy;
            hashes[i] = square < nearest[i] ? hash : hashes[i];
            second[i] = karst_min(second[i], karst_max(square, nearest[i]));
            nearest[i] = karst_min(square, nearest[i]);
        }
    }
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++) {
        int32_t distance = karst_sqrt(nearest[i]), edge = karst_sqrt(second[i]) - distance;
        int32_t number = (int32_t)(karst_mix32(hashes[i]) >> 18);
        int32_t value = cells.gives == DISTANCE ? distance : edge;
        at.values[i] = (int64_t)(cells.gives == NUMBER ? number : value) * FROM_CELL;
    }
}

/* No distance changes faster than the place does, so the middle of the area tells enough. */
static karst_span bound_cells2(const karst_step_scope *scope)
{
    enum {
        ROUNDING = 8 * FROM_CELL
    };
    const plane_cells *cells = scope->state;
    karst_span x = scope->spans[0], y = scope->spans[1];
    if (cells->gives == NUMBER)
        return (karst_span){0, KARST_VALUE_ONE};
    int64_t middle[2] = {(x.low + x.high) >> 1, (y.low + y.high) >> 1}, value;
    run_cells2(&(karst_step_work){*scope, 1, {middle, middle + 1, middle, middle}, {0}, &value});
    int64_t reach =
        karst_value_quotient(karst_value_length(x.high - middle[0], y.high - middle[1], 0),
                             karst_value_of_length(cells->lattice.wavelength));
    reach = (reach + ROUNDING) * (cells->gives == EDGE ? 2 : 1);
    return (karst_span){karst_max64(value - reach, 0), karst_min64(value + reach, KARST_VALUE_ONE)};
}

const karst_step_kind karst_step_cells2 = {KARST_STEP_SCHEMA("cells2", cells2_params),
                                           70,
                                           sizeof(plane_cells),
                                           prepare_cells2,
                                           bound_cells2,
                                           .run = run_cells2};

/* ---- In space, where it gives the square of the distance ---- */

static const karst_param cells3_params[] = {KARST_OPERAND("x"), KARST_OPERAND("y"),
                                            KARST_OPERAND("z"), KARST_CELL_PARAMS};

static void prepare_cells3(void *state, const int32_t *values, uint64_t salt)
{
    *(karst_octave *)state = lattice_of(values + 3, salt);
}

/* The lattice's kernel takes no cell that is smaller than two of the LOD's. */
static bool shows(const karst_octave *lattice, int32_t lod)
{
    return lattice->wavelength >= 2 * KARST_UNIT << lod;
}

static karst_span bound_cells3(const karst_step_scope *scope)
{
    const int64_t usual = (int64_t)KARST_CELLULAR_MEDIAN * FROM_CELL;
    return shows(scope->state, scope->lod) ? (karst_span){0, KARST_VALUE_ONE}
                                           : (karst_span){usual, usual};
}

static void cells3_on_lattice(const void *state, karst_scratch *scratch, const karst_grid *grid)
{
    karst_octave lattice = *(const karst_octave *)state;
    lattice.amplitude <<= grid->box.lod;
    karst_grid_fill(scratch->isa, grid, KARST_CELLULAR_MEDIAN);
    karst_cellular_add(scratch, &lattice, grid);
}

/* It takes ten bits of the hash as the point's place in its cell. Places are Q12. */
KARST_INLINE int32_t square_along(uint32_t fraction, int32_t beside, uint32_t bits)
{
    int32_t delta = (int32_t)(fraction >> 20) - beside * 4096 - (int32_t)(bits & 1023) * 4;
    return karst_min(delta * delta >> 10, KARST_CELLULAR_REACH);
}

/* It does, place by place, exactly what core/math/cellular.c does point by point. */
KARST_STEP_KERNEL(run_cells3)
{
    const karst_octave lattice = *(const karst_octave *)scope->state;
    bool is_shown = shows(&lattice, scope->lod);
    karst_lattice_places x, y, z;
    karst_find_places(&lattice, 0, count, at.a, &x);
    karst_find_places(&lattice, 1, count, at.b, &y);
    karst_find_places(&lattice, 2, count, at.c, &z);
    int32_t nearest[KARST_BLOCK];
    for (int32_t i = 0; i < count; i++)
        nearest[i] = is_shown ? KARST_CELLULAR_REACH : KARST_CELLULAR_MEDIAN;
    for (int32_t beside = 0; is_shown && beside < 27; beside++) {
        int32_t east = beside % 3 - 1, north = beside / 3 % 3 - 1, up = beside / 9 - 1;
        KARST_KEEP_LOOP
        for (int32_t i = 0; i < count; i++) {
            uint32_t hash = karst_mix32((x.cells[i] + (uint32_t)east) ^ lattice.salt[0]);
            hash = karst_mix32(hash + ((y.cells[i] + (uint32_t)north) ^ lattice.salt[1]));
            hash = karst_mix32(hash + ((z.cells[i] + (uint32_t)up) ^ lattice.salt[2]));
            nearest[i] = karst_min(nearest[i], square_along(x.fractions[i], east, hash) +
                                                   square_along(y.fractions[i], north, hash >> 10) +
                                                   square_along(z.fractions[i], up, hash >> 20));
        }
    }
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        at.values[i] = (int64_t)nearest[i] * FROM_CELL;
}

const karst_step_kind karst_step_cells3 = {KARST_STEP_SCHEMA("cells3_squared", cells3_params),
                                           250,
                                           sizeof(karst_octave),
                                           prepare_cells3,
                                           bound_cells3,
                                           .run = run_cells3,
                                           .on_lattice = cells3_on_lattice,
                                           .lattice_cost = 16};
