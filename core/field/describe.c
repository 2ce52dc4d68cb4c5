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
    return karst_describe_resume(plan, region, observer, &(karst_describe_progress){0}, NULL);
}

/* This counts the steps of one strate. */
struct karst_report_steps {
    karst_describe_progress *progress;
    karst_stop_check *should_pause;
    uint32_t met;
    bool has_advanced, is_paused; /* A call takes one step at least. */
};

bool karst_report_skips(const karst_report *report)
{
    struct karst_report_steps *steps = report->steps;
    if (steps->is_paused || steps->met++ < steps->progress->steps)
        return true;
    steps->is_paused = steps->has_advanced && steps->should_pause &&
                       steps->should_pause(report->observer->context);
    steps->has_advanced = true;
    steps->progress->steps += !steps->is_paused;
    return steps->is_paused;
}

karst_status karst_describe_resume(const karst_plan *plan, const karst_region *region,
                                   const karst_observer *observer,
                                   karst_describe_progress *progress,
                                   karst_stop_check *should_pause)
{
    karst_status status = check_region(region);
    if (status != KARST_OK)
        return status;
    const karst_bands *bands = &plan->bands[0];
    struct karst_report_steps steps = {progress, should_pause};
    for (; progress->strates < (uint32_t)bands->count; progress->strates++) {
        const karst_band *band = &bands->at[progress->strates];
        const karst_strate *strate = band->strate;
        karst_report report = {strate, region, observer, &steps};
        if (!karst_report_skips(&report))
            karst_describe_spine(plan, &report);
        bool is_met = region->high[2] >= band->reach && region->low[2] < band->ceiling;
        for (const karst_stage *stage = strate->stages;
             is_met && !steps.is_paused && stage < strate->stages + strate->stage_count; stage++)
            if (stage->op->describe)
                stage->op->describe(stage->state, &report);
        if (steps.is_paused)
            return KARST_OK;
        steps.met = progress->steps = 0;
    }
    progress->is_done = 1;
    return KARST_OK;
}
