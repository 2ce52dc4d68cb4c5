/* Lists the features and routes of a region. */
#include "core/field/plan.h"

void karst_report_feature(const karst_observer *observer, int32_t strate,
                          const karst_region *region, const karst_feature *feature)
{
    if (observer->feature && karst_regions_meet(region, &feature->influence))
        observer->feature(observer->context, strate, feature);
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
    karst_status status = check_region(region);
    if (status != KARST_OK)
        return status;
    const karst_bands *bands = &plan->bands[0];
    for (const karst_band *band = bands->at; band < bands->at + bands->count; band++) {
        const karst_strate *strate = band->strate;
        if (region->high[2] < band->reach || region->low[2] >= band->ceiling)
            continue;
        for (const karst_stage *stage = strate->stages;
             stage < strate->stages + strate->stage_count; stage++)
            if (stage->op->describe)
                stage->op->describe(stage->state, strate, region, observer);
    }
    return KARST_OK;
}
