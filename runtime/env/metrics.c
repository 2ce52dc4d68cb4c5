#include "runtime/env/metrics.h"

#include <uv.h>

uint64_t karstd_time_stage(karstd_metrics *metrics, karstd_stage stage, uint64_t start)
{
    uint64_t now = uv_hrtime();
    int bucket = 0;
    while (bucket < KARSTD_TIME_BUCKETS && now - start > karstd_bucket_nanoseconds(bucket))
        bucket++;
    struct karstd_histogram *histogram = &metrics->stages[stage];
    atomic_fetch_add_explicit(&histogram->nanoseconds, now - start, memory_order_relaxed);
    atomic_fetch_add_explicit(&histogram->counts[bucket], 1, memory_order_relaxed);
    return now;
}
