#include "server/prometheus.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/process.h"

static void print_heading(karst_buffer *text, const char *name, const char *type, const char *help)
{
    karstd_print(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void print_value(karst_buffer *text, const char *name, const char *help, double value)
{
    print_heading(text, name, strstr(name, "_total") ? "counter" : "gauge", help);
    karstd_print(text, "%s %.16g\n", name, value);
}

static void print_stage(karst_buffer *text, const char *label,
                        const struct karstd_histogram *histogram)
{
    uint64_t count = 0;
    for (int bucket = 0; bucket <= KARSTD_TIME_BUCKETS; bucket++) {
        count += histogram->counts[bucket];
        karstd_print(text, "karst_stage_seconds_bucket{stage=\"%s\",le=\"", label);
        if (bucket < KARSTD_TIME_BUCKETS)
            karstd_print(text, "%g", (double)karstd_bucket_nanoseconds(bucket) / 1e9);
        else
            karstd_print(text, "+Inf");
        karstd_print(text, "\"} %" PRIu64 "\n", count);
    }
    karstd_print(text, "karst_stage_seconds_sum{stage=\"%s\"} %.9f\n", label,
                 (double)histogram->nanoseconds / 1e9);
    karstd_print(text, "karst_stage_seconds_count{stage=\"%s\"} %" PRIu64 "\n", label, count);
}

static void print_process(karst_buffer *text, karst_isa isa)
{
    struct timespec cpu = {0};
    (void)clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    print_value(text, "process_cpu_seconds_total", "User and system CPU time.",
                (double)cpu.tv_sec + (double)cpu.tv_nsec / 1e9);
    size_t resident = 0;
    (void)uv_resident_set_memory(&resident);
    print_value(text, "process_resident_memory_bytes", "Resident memory.", (double)resident);
    print_heading(text, "karst_build_info", "gauge", "Version and instruction set in use.");
    karstd_print(text, "karst_build_info{version=\"%s\",isa=\"%s\"} 1\n", KARST_VERSION,
                 karst_isa_name(isa));
}

void karstd_metrics_print(const karstd_metrics *metrics, karst_isa isa, karst_buffer *text)
{
#define PRINT_METRIC(metric, name, help) \
    print_value(text, "karst_" name, help, (double)metrics->values[KARSTD_##metric]);
    KARSTD_METRICS(PRINT_METRIC)
    print_heading(text, "karst_stage_seconds", "histogram", "Elapsed time in each stage.");
#define PRINT_STAGE(stage, label) print_stage(text, label, &metrics->stages[KARSTD_STAGE_##stage]);
    KARSTD_STAGES(PRINT_STAGE)
    print_process(text, isa);
}
