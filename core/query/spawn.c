/* A spawn query looks for a place to stand, in shells of blocks from the inside out. Every second
 * column of the lattice is tried. */
#include "core/query/way.h"

enum {
    WALKABLE = 23571, /* This is the cosine of 44 degrees, in Q15. */
    COLUMN_STEP = 2,
    FLOORS_MAX = 512 /* A block has 64 such columns, each with at most 8 floors. */
};

typedef struct spawn_search {
    karst_upright body; /* It stands at the place that was asked for. */
    int64_t least;      /* This is the squared distance to beat. */
    karst_point foot;
    karst_contact ground;
    int32_t shell, steps[3]; /* The block at hand lies this many blocks from the first. */
    int32_t floors_tried;    /* It counts within that block. */
    int32_t way_out;
    bool is_leaving; /* It paused on its way out from the floor that is next to try. */
    bool gave_up;
} spawn_search;

static int64_t square_to(const spawn_search *on, karst_point place)
{
    karst_point delta = karst_minus(place, on->body.foot);
    return karst_dot(delta, delta);
}

/* If it pauses, it leaves `is_leaving` set. */
static bool has_way_out(karst_probe *probe, spawn_search *on, karst_point foot)
{
    for (;;) {
        karst_path_outcome outcome = karst_way_out(probe->way, foot, on->way_out, !on->is_leaving);
        on->is_leaving = outcome == KARST_WAY_GOES_ON;
        on->gave_up |= outcome == KARST_PATH_GAVE_UP;
        if (!on->is_leaving || karst_probe_pause(probe, on, sizeof *on))
            return outcome == KARST_PATH_FOUND;
    }
}

/* It lets the capsule down onto the ground from a step above the air over it. */
static void try_floor(karst_probe *probe, spawn_search *on, karst_point air)
{
    karst_upright body = on->body;
    body.foot = karst_raised(air, body.radius / 2 + KARST_UNIT / 2);
    karst_contact ground =
        karst_sweep(probe, &body, (karst_point){0, 0, -body.radius / 2 - 2 * KARST_UNIT});
    body.foot.z -= ground.distance;
    if (ground.hit && ground.distance > 0 &&
        karst_with_length(ground.normal, KARST_Q15).z >= WALKABLE &&
        !karst_is_under_water(probe, ground.place) && square_to(on, body.foot) <= on->least &&
        karst_is_supported(probe, &body, KARST_PLAYER_STEP) &&
        (!on->way_out || has_way_out(probe, on, body.foot))) {
        on->least = square_to(on, body.foot) - 1;
        on->foot = body.foot;
        on->ground = ground;
    }
}

static bool may_beat(const spawn_search *on, karst_point place, int32_t slack)
{
    int64_t distance = karst_max64(karst_length(karst_minus(place, on->body.foot)) - slack, 0);
    return distance * distance <= on->least;
}

/* Where density hardly rises upward there is a wall, and trying it would be a waste. It gives
 * false if it has paused or given up. */
static bool search_block(karst_probe *probe, spawn_search *on, const int32_t corner[3])
{
    enum {
        ABOVE = KARST_BLOCK_SIDE * KARST_BLOCK_SIDE,
        COLUMNS = KARST_BLOCK_CELLS / COLUMN_STEP
    };
    const karst_block *block = karst_probe_block(probe, corner);
    karst_point floors[FLOORS_MAX];
    int32_t count = 0;
    for (int32_t i = 0;
         block->state == KARST_TILE_SURFACE && i < COLUMNS * COLUMNS * KARST_BLOCK_CELLS; i++) {
        int32_t at[3] = {corner[0] + i % COLUMNS * COLUMN_STEP,
                         corner[1] + i / COLUMNS % COLUMNS * COLUMN_STEP,
                         corner[2] + i / COLUMNS / COLUMNS};
        const int16_t *sample = karst_block_sample(block, at);
        if (sample[0] < 0 && sample[ABOVE] >= 0 && sample[ABOVE] - sample[0] >= KARST_UNIT / 3)
            floors[count++] =
                (karst_point){(int64_t)at[0] * KARST_UNIT, (int64_t)at[1] * KARST_UNIT,
                              (int64_t)(at[2] + 1) * KARST_UNIT};
    }
    while (on->floors_tried < count) {
        karst_point floor = floors[on->floors_tried];
        if (!may_beat(on, floor, KARST_UNIT + on->body.radius / 2) ||
            karst_is_under_water(probe, floor)) {
            on->floors_tried++;
            continue;
        }
        try_floor(probe, on, floor);
        if (on->is_leaving)
            return false;
        on->floors_tried++;
        if (on->gave_up || karst_probe_pause(probe, on, sizeof *on))
            return false;
    }
    return true;
}

/* It moves on to the next block of the shell, or to the next shell. It gives false if that is too
 * far. */
static bool next_block(spawn_search *on)
{
    int32_t *steps = on->steps, shell = on->shell;
    bool whole_row = karst_abs(steps[2]) == shell || karst_abs(steps[1]) == shell;
    on->floors_tried = 0;
    for (int axis = 0; axis < 3; axis++) {
        steps[axis] += axis > 0 || whole_row ? 1 : 2 * shell;
        if (steps[axis] <= shell)
            return true;
        steps[axis] = -shell;
    }
    steps[0] = steps[1] = steps[2] = -++on->shell;
    int64_t gap = karst_max(shell * KARST_BLOCK_CELLS * KARST_UNIT - on->body.radius, 0);
    return gap * gap <= on->least;
}

static void search_shells(karst_probe *probe, spawn_search *on)
{
    enum {
        HALF = KARST_BLOCK_CELLS * KARST_UNIT / 2,
        SLACK = HALF * 2 + KARST_CAPSULE_RADIUS_MAX / 2
    };
    for (;;) {
        int32_t corner[3];
        for (int axis = 0; axis < 3; axis++)
            corner[axis] =
                ((int32_t)(karst_component(on->body.foot, axis) >> 12) + on->steps[axis]) *
                KARST_BLOCK_CELLS;
        karst_point middle = {(int64_t)corner[0] * KARST_UNIT + HALF,
                              (int64_t)corner[1] * KARST_UNIT + HALF,
                              (int64_t)corner[2] * KARST_UNIT + HALF};
        bool is_searched = on->floors_tried > 0 || on->is_leaving || may_beat(on, middle, SLACK);
        if ((is_searched && !search_block(probe, on, corner)) || !next_block(on) ||
            (is_searched && karst_probe_pause(probe, on, sizeof *on)))
            return;
    }
}

static uint32_t spawn_work(uint32_t blocks)
{
    return 4 * (blocks + 1) * (blocks + 1) * (blocks + 1);
}

static karst_contact run_spawn(karst_probe *probe, const karst_query2 *query, karst_answer2 *answer)
{
    spawn_search on = {karst_upright_of(query), (int64_t)query->distance * query->distance,
                       query->position, .way_out = query->way_out};
    if (!karst_probe_restore(probe, &on) && on.way_out)
        karst_way_prepare(probe->way, query);
    search_shells(probe, &on);
    answer->outcome = on.gave_up ? KARST_PATH_GAVE_UP : 0;
    on.ground.distance = (int32_t)karst_length(karst_minus(on.foot, query->position));
    answer->position = on.foot;
    return on.ground;
}

const karst_query_type karst_query_type_spawn = {
    .kind = {"spawn", "Finds a near place where the capsule stands clear, supported and dry.",
             KARST_TAKES_POSITION | KARST_TAKES_DISTANCE | KARST_TAKES_BODY | KARST_TAKES_GAIT |
                 KARST_TAKES_WAY_OUT},
    .work = spawn_work,
    .run = run_spawn,
    .distance_max = KARST_SPAWN_MAX,
    .too_far = "a spawn's distance must be from 0 to 192 voxels",
};
