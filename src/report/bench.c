#include "report/bench.h"

#include <math.h>
#include <string.h>

#include "core/quantity.h"

enum {
    CELL_WIDTH = 38
};

struct time_text {
    char text[24];
};

static struct time_text format_time(double seconds)
{
    static const char *const UNITS[] = {"s ", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds < 1 && unit + 1 < COUNT_OF(UNITS); unit++)
        seconds *= 1000;
    struct time_text time;
    snprintf(time.text, sizeof time.text, "%.*f %s", (seconds < 100) + (seconds < 10), seconds,
             UNITS[unit]);
    return time;
}

json_t *counted_rows(const json_t *document)
{
    json_t *rows = json_array();
    size_t index;
    json_t *row;
    json_array_foreach (json_at(document, "results"), index, row) {
        if (number_at(row, "params.particles") > 0)
            json_array_append(rows, row);
    }
    return rows;
}

void print_form(FILE *out, const json_t *row)
{
    print_text(out, ", %s", row, "params.dtype");
    print_number(out, ", %.0fD", row, "params.dimensions");
    if (print_text(out, ", %s layout", row, "params.layout"))
        print_number(out, ", items of %.0f", row, "params.work_item_size");
}

struct flags {
    char text[4];
};

static struct flags flags_of(const json_t *row)
{
    const json_t *metrics = json_at(row, "metrics");
    const bool is_cached = json_is_true(json_at(metrics, "fits_in_cache")) &&
                           !json_at(metrics, "pairs") &&
                           strcmp(text_at(row, "params.cache"), "hot") == 0 &&
                           strcmp(text_at(row, "params.variant"), "cuda-transfers") != 0;
    struct flags flags;
    snprintf(flags.text, sizeof flags.text, "%s%s%s", is_cached ? "c" : "",
             json_array_size(json_at(metrics, "outliers")) > 0 ? "o" : "",
             json_is_true(json_at(metrics, "throttled")) ? "t" : "");
    return flags;
}

static void print_ceiling(struct page page, const json_t *row)
{
    const json_t *metrics = json_at(row, "metrics");
    fprintf(page.out, "        %-6s %-4s ", text_at(row, "params.kernel"),
            text_at(row, "params.dtype"));
    if (isnan(number_at(metrics, "median_s"))) {
        print_grade(page, text_at(row, "verdict"));
        fputs(": no timing\n", page.out);
        return;
    }
    if (!print_number(page.out, "%9.4g TFLOP/s", metrics, "tflops") &&
        !print_number(page.out, "%9.1f GB/s   ", metrics, "gb_per_s"))
        fprintf(page.out, "%12s     ", format_time(number_at(metrics, "median_s")).text);
    print_number(page.out, "  spread %.1f%%", metrics, "spread_percent");
    if (number_at(metrics, "bytes") > 0)
        fprintf(page.out, ", moving %s", format_bytes(number_at(metrics, "bytes")).text);
    fprintf(page.out, "%s%s\n", *flags_of(row).text ? "  " : "", flags_of(row).text);
}

static void print_device(struct page page, const json_t *document, const json_t *device)
{
    print_device_heading(page.out, device);
    size_t index;
    const json_t *row;
    json_array_foreach (json_at(document, "results"), index, row) {
        if (strcmp(text_at(row, "device"), text_at(device, "id")) != 0)
            continue;
        if (strcmp(text_at(row, "test"), "benchmarks") == 0) {
            fputs("  bench  ", page.out);
            print_grade(page, text_at(row, "verdict"));
            fprintf(page.out, "  %.0f of %.0f measurements verified in %.2f s\n",
                    number_at(row, "metrics.verified"), number_at(row, "metrics.measured"),
                    number_at(row, "metrics.seconds"));
            print_sensors(page.out, json_at(row, "metrics"));
        } else if (isnan(number_at(row, "params.particles"))) {
            print_ceiling(page, row);
        }
    }
    fputc('\n', page.out);
}

/* Returns its width. */
static int print_cell(struct page page, const json_t *row)
{
    const json_t *metrics = json_at(row, "metrics");
    if (!row)
        return 0;
    if (isnan(number_at(metrics, "median_s"))) {
        fputs("      ", page.out);
        print_grade(page, text_at(row, "verdict"));
        return 6 + (int)strlen(text_at(row, "verdict"));
    }
    const double rate =
        number_at(metrics, json_at(metrics, "pairs") ? "pairs_per_s" : "particles_per_s");
    const double share = number_at(metrics, "percent_of_ceiling");
    int width = fprintf(page.out, "%10s %5.0f%%", format_time(number_at(metrics, "median_s")).text,
                        number_at(metrics, "spread_percent"));
    width += isnan(rate) ? fprintf(page.out, " %9s", "-") : fprintf(page.out, " %9.2e", rate);
    width += isnan(share) ? fprintf(page.out, " %7s", "-") : fprintf(page.out, " %6.1f%%", share);
    return width + fprintf(page.out, "%s%s", *flags_of(row).text ? " " : "", flags_of(row).text);
}

/* One device's variants side by side. All have the same counts, until the run was cut short. */
static void print_table(struct page page, const json_t *rows)
{
    static const char *const SAME_VARIANT[] = {"params.variant", NULL};
    json_t *variants = group_rows(rows, SAME_VARIANT);
    const size_t columns = json_array_size(variants);
    fprintf(page.out, "  device %-7s", text_at(rows, "0.device"));
    for (size_t i = 0; i < columns; i++)
        fprintf(page.out, "%-*s", i + 1 < columns ? CELL_WIDTH : 0,
                text_at(json_array_get(variants, i), "0.params.variant"));
    fprintf(page.out, "\n%12s", "particles");
    for (size_t i = 0; i < columns; i++)
        fprintf(page.out, "%*s %6s %9s %7s", i ? CELL_WIDTH - 25 : 10, "median", "spread",
                json_at(rows, "0.metrics.pairs") ? "pairs/s" : "part./s", "ceiling");
    fputc('\n', page.out);
    size_t line;
    const json_t *first;
    json_array_foreach (json_array_get(variants, 0), line, first) {
        fprintf(page.out, "%12.0f", number_at(first, "params.particles"));
        for (size_t i = 0; i < columns; i++) {
            const int width = print_cell(page, json_array_get(json_array_get(variants, i), line));
            fprintf(page.out, "%*s", i + 1 < columns && width < CELL_WIDTH ? CELL_WIDTH - width : 0,
                    "");
        }
        fputc('\n', page.out);
    }
    json_decref(variants);
}

static void print_kernel(struct page page, const json_t *rows)
{
    static const char *const SAME_DEVICE[] = {"device", NULL};
    static const char *const SAME_SERIES[] = {"device", "params.variant", NULL};
    const json_t *last = json_array_get(rows, json_array_size(rows) - 1);
    fputs(text_at(last, "params.kernel"), page.out);
    print_form(page.out, last);
    print_number(page.out, ", %.1f neighbours", last, "metrics.neighbours");
    fputc('\n', page.out);
    json_t *devices = group_rows(rows, SAME_DEVICE);
    for (size_t i = 0; i < json_array_size(devices); i++)
        print_table(page, json_array_get(devices, i));
    json_t *all_series = group_rows(rows, SAME_SERIES);
    print_scaling_plot(page.out, all_series);
    fputc('\n', page.out);
    json_decref(all_series);
    json_decref(devices);
}

void print_bench(struct page page, const json_t *document)
{
    static const char *const SAME_KERNEL[] = {"params.kernel", "params.dtype", "params.dimensions",
                                              NULL};
    const json_t *devices = json_at(document, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        print_device(page, document, json_array_get(devices, i));
    json_t *rows = counted_rows(document);
    json_t *kernels = group_rows(rows, SAME_KERNEL);
    for (size_t i = 0; i < json_array_size(kernels); i++)
        print_kernel(page, json_array_get(kernels, i));
    json_decref(kernels);
    json_decref(rows);
    const double samples = number_at(document, "results.0.params.samples");
    fprintf(
        page.out,
        "Medians of %.0f sample%s, with a %s cache. The spread is (slowest - fastest) / median.\n"
        "A ceiling is the device's fma, or the better of its copy and saxpy, whichever binds.\n"
        "Flags: c fits in the cache, o has outliers, t was throttled.\n\n",
        samples, samples == 1 ? "" : "s", text_at(document, "results.0.params.cache"));
}
