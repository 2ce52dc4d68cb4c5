/* This file works out what a run reports. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "tools/cli/load/load.h"
#include "tools/cli/report.h"

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static json_t *tenths(double value)
{
    return karst_json_ratio(llround(value * 10), 10);
}

static json_t *percentiles(karst_buffer *series)
{
    double *values = (void *)series->bytes;
    size_t count = series->size / sizeof *values;
    if (count == 0)
        return json_pack("{si}", "count", 0);
    qsort(values, count, sizeof *values, by_value);
    return json_pack("{sI so so so so}", "count", (json_int_t)count, "p50",
                     tenths(values[count / 2]), "p90", tenths(values[count * 9 / 10]), "p99",
                     tenths(values[count * 99 / 100]), "max", tenths(values[count - 1]));
}

static void print_table(json_t *series)
{
    static const char *const columns[] = {"count", "p50", "p90", "p99", "max"};
    const char *name;
    json_t *row;
    printf("%-18s%-10s%-10s%-10s%-10s%s\n", "MEASURE", "COUNT", "P50", "P90", "P99", "MAX");
    json_object_foreach(series, name, row)
    {
        printf("%-18s", name);
        for (size_t i = 0; i < json_object_size(row); i++)
            printf("%-10.9g", json_number_value(json_object_get(row, columns[i])));
        printf("\n");
    }
    printf("\n");
}

karst_status cli_load_report(cli_call *call, cli_run *run)
{
    static const char *const names[CLI_SERIES] = {"pop_in_ms", "to_ready_ms", "to_complete_ms",
                                                  "edit_to_tile_ms", "tiles_missing"};
    json_t *result = json_object();
    for (int i = 0; i < CLI_SERIES; i++)
        result = karst_json_with(result, names[i], percentiles(&run->series[i]));
    if (!call->json) {
        print_table(result);
        json_object_clear(result);
    }
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {{"tiles", run->tiles},
                  {"bytes", run->bytes},
                  {"digs", run->digs},
                  {"losses", run->losses},
                  {"probes", run->probes},
                  {"holes", run->holes},
                  {"pixels", run->pixel_count},
                  {"pixels_over_error", run->pixels_over_error},
                  {"underfoot_missing", run->underfoot_missing},
                  {"checked_tiles", run->checked_tiles},
                  {"selections", run->selections}};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        result = karst_json_with(result, counts[i].name, json_integer((json_int_t)counts[i].count));
    result = karst_json_with(
        result, "selection_us",
        tenths((double)run->selection_nanoseconds / 1000 / fmax((double)run->selections, 1)));
    return cli_print_record(
        call, karst_json_with(result, "own_cpu_seconds", tenths((double)clock() / CLOCKS_PER_SEC)));
}
