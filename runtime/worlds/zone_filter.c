#include "runtime/worlds/zone_filter.h"

#include <string.h>

#include "base/numbers.h"

enum {
    BOX_NUMBERS = sizeof(karstd_zone_box) / sizeof(int32_t),
    BOXES_PER_LOD = KARSTD_BOXES_MAX / 8,
    JOINED_GAP = 8 /* Boxes that are at most this many zones apart become one. */
};

/* Returns how many zones lie between two boxes, along the axis that parts them most. */
static int64_t gap_between(const karstd_zone_box *a, const karstd_zone_box *b)
{
    int64_t gap = 0;
    for (int axis = 0; axis < 3; axis++)
        gap = karst_greater(gap, karst_greater((int64_t)a->low[axis] - b->high[axis],
                                               (int64_t)b->low[axis] - a->high[axis]));
    return gap;
}

bool karstd_zone_boxes_hold(const karstd_zone_boxes *boxes, karst_zone_key zone)
{
    karstd_zone_box alone = {zone.lod, {zone.x, zone.y, zone.z}, {zone.x, zone.y, zone.z}};
    for (size_t i = 0; i < boxes->count; i++) {
        if (boxes->each[i].lod == zone.lod && gap_between(&boxes->each[i], &alone) == 0)
            return true;
    }
    return false;
}

void karstd_zone_boxes_add(karstd_zone_boxes *boxes, karstd_zone_box box)
{
    karstd_zone_box *nearest = NULL;
    int of_its_lod = 0;
    for (karstd_zone_box *each = boxes->each; each < boxes->each + boxes->count; each++) {
        if (each->lod != box.lod)
            continue;
        of_its_lod++;
        if (!nearest || gap_between(each, &box) < gap_between(nearest, &box))
            nearest = each;
    }
    if (!nearest || (gap_between(nearest, &box) > JOINED_GAP && of_its_lod < BOXES_PER_LOD)) {
        boxes->each[boxes->count++] = box;
        return;
    }
    for (int axis = 0; axis < 3; axis++) {
        nearest->low[axis] = (int32_t)karst_lesser(nearest->low[axis], box.low[axis]);
        nearest->high[axis] = (int32_t)karst_greater(nearest->high[axis], box.high[axis]);
    }
}

static karst_status read_boxes(const int32_t *numbers, size_t count, karstd_zone_boxes *boxes,
                               karst_problem *problem)
{
    if (count % BOX_NUMBERS != 0)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "each box of a filter has %d numbers",
                          BOX_NUMBERS);
    boxes->count = count / BOX_NUMBERS;
    if (boxes->count > KARSTD_BOXES_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "%zu boxes in one list of a filter are over the limit of %d",
                          boxes->count, KARSTD_BOXES_MAX);
    if (count > 0)
        memcpy(boxes->each, numbers, count * sizeof *numbers);
    return KARST_OK;
}

karst_status karstd_zone_filter_read(const Karst__V1__ZoneFilter *message,
                                     karstd_zone_filter *filter, karst_problem *problem)
{
    if (read_boxes(message->near_boxes, message->n_near_boxes, &filter->near_boxes, problem) !=
        KARST_OK)
        return problem->status;
    return read_boxes(message->far_boxes, message->n_far_boxes, &filter->far_boxes, problem);
}

Karst__V1__ZoneFilter karstd_zone_filter_to_message(const karstd_zone_filter *filter)
{
    Karst__V1__ZoneFilter message = KARST__V1__ZONE_FILTER__INIT;
    message.n_near_boxes = filter->near_boxes.count * BOX_NUMBERS;
    message.near_boxes = (void *)filter->near_boxes.each;
    message.n_far_boxes = filter->far_boxes.count * BOX_NUMBERS;
    message.far_boxes = (void *)filter->far_boxes.each;
    return message;
}
