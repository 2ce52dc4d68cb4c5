#include "core/ops/rooms.h"

enum {
    CHANCE,
    MIN_RADIUS,
    MAX_RADIUS,
    LENGTH
};

const char *karst_fittings_check(const int32_t *values, int32_t height)
{
    (void)height;
    return values[MIN_RADIUS] > values[MAX_RADIUS] ? "'min_radius' must not be above 'max_radius'"
                                                   : NULL;
}

void karst_fittings_prepare(void *state, const int32_t *values, uint64_t salt, karst_strate *strate)
{
    *(karst_fittings *)state = (karst_fittings){
        salt, values[CHANCE], {values[MIN_RADIUS], values[MAX_RADIUS]}, values[LENGTH]};
    strate->displacement = karst_max(strate->displacement, KARST_FITTING_BLEND);
}

static const karst_room_hooks *hooks_for(const karst_stage *stage, bool before_tunnels)
{
    const karst_room_hooks *hooks = stage->op->traits == KARST_HAS_ROOMS ? stage->op->hooks : NULL;
    return hooks && hooks->before_tunnels == before_tunnels ? hooks : NULL;
}

bool karst_has_fittings(const karst_strate *strate, bool before_tunnels)
{
    bool any = false;
    for (int32_t i = 1; i < strate->stage_count; i++)
        any |= hooks_for(&strate->stages[i], before_tunnels) != NULL;
    return any;
}

void karst_draw_fittings(karst_canvas *canvas, const karst_room *room, bool before_tunnels)
{
    for (int32_t i = 1; i < canvas->strate->stage_count; i++) {
        const karst_stage *stage = &canvas->strate->stages[i];
        const karst_room_hooks *hooks = hooks_for(stage, before_tunnels);
        if (!hooks)
            continue;
        const karst_fittings *kind = stage->state;
        uint64_t id = karst_salt(kind->salt, room->id);
        karst_fitting fitting = {id, karst_roll(id, 1, kind->radius[0], kind->radius[1]),
                                 kind->length};
        if (karst_happens(id, 0, kind->chance) && karst_canvas_shows(canvas, fitting.radius) &&
            karst_mask_admits(stage->mask, room->floor, id))
            hooks->draw(canvas, room, &fitting);
    }
}

karst_point karst_room_third(const karst_room *room, int32_t third)
{
    return karst_toward(room->floor, room->yaw + third * KARST_TURN / 3, room->radius / 2);
}
