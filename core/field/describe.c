/* This file lists the features and routes of a region. */
#include "core/field/spine.h"

void karst_report_feature(const karst_report *report, const karst_feature *feature)
{
    const karst_observer *observer = report->observer;
    if (observer->feature && karst_regions_meet(report->region, &feature->influence))
        observer->feature(observer->context, report->strate->index, feature);
}

void karst_report_route(const karst_report *report, const karst_route *route)
{
    const karst_observer *observer = report->observer;
    karst_region around = karst_region_around(route->points[0], route->points[0], 0);
    for (int32_t i = 1; i < route->point_count; i++)
        around =
            karst_region_hull(around, karst_region_around(route->points[i], route->points[i], 0));
    if (observer->route && karst_regions_meet(report->region, &around))
        observer->route(observer->context, report->strate->index, route);
}

static karst_status check_region(const karst_region *region)
{
    if (!karst_region_valid(region))
        return KARST_ERR_OUT_OF_RANGE;
    for (int axis = 0; axis < 2; axis++)
        if ((int64_t)region->high[axis] - region->low[axis] > KARST_DESCRIBE_SPAN)
            return KARST_ERR_TOO_LARGE;
    return KARST_OK;
}

karst_status karst_describe(const karst_plan *plan, const karst_region *region,
                            const karst_observer *observer)
{
    return karst_describe_until(plan, region, observer, NULL);
}

karst_status karst_describe_until(const karst_plan *plan, const karst_region *region,
                                  const karst_observer *observer, karst_stop_check *should_stop)
{
    karst_status status = check_region(region);
    if (status != KARST_OK)
        return status;
    const karst_bands *bands = &plan->bands[0];
    for (const karst_band *band = bands->at; band < bands->at + bands->count; band++) {
        const karst_strate *strate = band->strate;
        karst_report report = {strate, region, observer, should_stop};
        karst_describe_spine(plan, &report);
        if (region->high[2] < band->reach || region->low[2] >= band->ceiling)
            continue;
        for (const karst_stage *stage = strate->stages;
             stage < strate->stages + strate->stage_count; stage++)
            if (stage->op->describe)
                stage->op->describe(stage->state, &report);
        if (karst_report_is_stopped(&report))
            return KARST_ERR_CANCELLED;
    }
    return KARST_OK;
}
