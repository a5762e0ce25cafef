/* The one screen in which a check ends: a table for each kind of device, a column for each device.
 */
#include <math.h>
#include <string.h>

#include "core/speeds.h"
#include "report/text.h"

#define UNFINISHED_COPIES "copies"
#define ON_DEVICE "on device"
#define TO_A_PEER "to a peer"

enum {
    MOST_COLUMNS = 8,
    MOST_COLUMNS_BESIDE_PEAK = 7,
    LABEL_WIDTH = 16,
    CELL_WIDTH = 7,
};

struct cell {
    char text[40];
};

struct table {
    struct page page;
    const json_t *document;
    const json_t *devices[MOST_COLUMNS];
    size_t count;
};

static bool is_of(const json_t *row, const json_t *device)
{
    return text_is(row, "device", text_at(device, "id"));
}

/* Empty for a row that has no line of its own. */
static struct cell label_of(const json_t *row)
{
    static const struct {
        const char *direction, *label;
    } COPIES[] = {{"h2d", "from host"},
                  {"d2h", "to host"},
                  {"bidir", "both ways"},
                  {"p2p", TO_A_PEER},
                  {"d2d", ON_DEVICE}};
    struct cell label = {""};
    const char *dtype = text_at(row, "params.dtype");
    if (text_is(row, "test", "burn")) {
        const bool is_tensor_fp64 =
            strcmp(dtype, "fp64") == 0 && text_is(row, "params.kernel", "mma");
        const bool pulses = number_at(row, "params.pulse_on_s") > 0;
        snprintf(label.text, sizeof label.text, "%.8s %s", dtype,
                 pulses           ? "pulses"
                 : is_tensor_fp64 ? "tensor"
                                  : "");
    } else if (text_is(row, "test", "memtest")) {
        snprintf(label.text, sizeof label.text, "memory");
    } else if (text_is(row, "test", "transfers") && verdict_of(row) != KILN_PASS &&
               number_at(row, "metrics.errors") == 0) {
        snprintf(label.text, sizeof label.text, UNFINISHED_COPIES);
    }
    /* The memory test's line has said what a sound copy on the device would. */
    const bool is_idle = text_is(row, "params.direction", "d2d") && verdict_of(row) == KILN_PASS &&
                         !json_is_true(json_at(row, "expected.is_slow"));
    for (size_t i = 0; i < COUNT_OF(COPIES) && !is_idle; i++) {
        if (text_is(row, "params.direction", COPIES[i].direction))
            snprintf(label.text, sizeof label.text, "%s", COPIES[i].label);
    }
    return label;
}

/* For each label, in order, the worst row of each device by its id. */
static json_t *lines_of(const struct table *table)
{
    json_t *lines = json_object();
    size_t index;
    json_t *row;
    json_array_foreach (json_at(table->document, "results"), index, row) {
        const struct cell label = label_of(row);
        for (size_t i = 0; *label.text && i < table->count; i++) {
            if (!is_of(row, table->devices[i]))
                continue;
            if (!json_object_get(lines, label.text))
                json_object_set_new(lines, label.text, json_object());
            json_t *line = json_object_get(lines, label.text);
            const json_t *before = json_object_get(line, text_at(row, "device"));
            if (!before || verdict_of(row) == KILN_FAIL)
                json_object_set(line, text_at(row, "device"), row);
        }
    }
    return lines;
}

static struct cell format_figure(const char *before, double value, const char *after)
{
    struct cell cell = {""};
    if (isnan(value))
        return cell;
    int length = snprintf(cell.text, sizeof cell.text, value < 100 ? "%s%.3g%s" : "%s%.0f%s",
                          before, value, after);
    /* A small figure gives up digits, so that its column stays in line. */
    for (int digits = 2; digits > 0 && value < 100 && length >= CELL_WIDTH; digits--)
        length = snprintf(cell.text, sizeof cell.text, "%s%.*g%s", before, digits, value, after);
    return cell;
}

static void print_cell(const struct table *table, const char *text, const char *grade)
{
    if (table->page.coloured && grade_colour(grade))
        fprintf(table->page.out, " \033[%sm%*s\033[0m", grade_colour(grade), CELL_WIDTH - 1, text);
    else
        fprintf(table->page.out, " %*s", CELL_WIDTH - 1, text);
}

static void print_verdict(const struct table *table, const json_t *judged)
{
    const char *verdict = text_at(judged, "verdict");
    print_cell(table, verdict_of(judged) == KILN_INCOMPLETE ? "INCOMP" : verdict, verdict);
}

static void begin_line(const struct table *table, const char *label, const char *unit,
                       const char *peak, const char *expected)
{
    fprintf(table->page.out, "%-*s%s", LABEL_WIDTH - (int)strlen(unit), label, unit);
    if (table->count <= MOST_COLUMNS_BESIDE_PEAK)
        print_cell(table, peak, "");
    print_cell(table, expected, "");
}

static double rate_of(const json_t *row, double scale)
{
    return text_is(row, "test", "burn") ? scale * number_at(row, "metrics.tflops")
                                        : number_at(row, "metrics.gb_per_s");
}

/* What the baseline gave, or else most of the devices here, or else the floor. */
static struct cell format_expected(json_t *line, double scale)
{
    double baseline = NAN;
    double floor = NAN;
    double neighbours = NAN;
    const char *id;
    const json_t *row;
    json_object_foreach (line, id, row) {
        baseline = fmax(baseline, number_at(row, "expected.baseline"));
        floor = fmax(floor, number_at(row, "expected.floor"));
        neighbours = fmax(neighbours, number_at(row, "expected.neighbours"));
    }
    const double like = scale * (isnan(baseline) ? neighbours : baseline);
    return isnan(like) ? format_figure(">", floor, "") : format_figure("~", like, "");
}

static void print_line(const struct table *table, const char *label, json_t *line)
{
    const json_t *first = json_object_iter_value(json_object_iter(line));
    const bool is_cpu = text_is(table->devices[0], "kind", "cpu");
    const char *unit = !text_is(first, "test", "burn") ? "GB/s" : is_cpu ? "GF/s" : "TF/s";
    begin_line(table, label, text_is(first, "params.dtype", "int8") ? "TO/s" : unit,
               format_figure("", number_at(first, "expected.peak"), "").text,
               format_expected(line, is_cpu && text_is(first, "test", "burn") ? 1e3 : 1).text);
    for (size_t i = 0; i < table->count; i++) {
        const json_t *row = json_object_get(line, text_at(table->devices[i], "id"));
        const double rate = rate_of(row, is_cpu ? 1e3 : 1);
        if (json_is_true(json_at(row, "expected.is_slow")))
            print_cell(table, format_figure("", rate, "!").text,
                       verdict_of(row) == KILN_FAIL ? "FAIL" : "warning");
        else if (verdict_of(row) == KILN_PASS)
            print_cell(table, format_figure("", rate, "").text, "");
        else if (!row && (strcmp(label, UNFINISHED_COPIES) == 0 || strcmp(label, ON_DEVICE) == 0))
            print_cell(table, "", "");
        else if (!row || (verdict_of(row) == KILN_INCOMPLETE && !(rate > 0)))
            print_cell(table, "-", "");
        else
            print_verdict(table, row);
    }
    fputc('\n', table->page.out);
}

/* Over the rows of the devices from `first` to before `end`. NaN if none has the metric. */
static double fold_metric(const struct table *table, size_t first, size_t end, const char *path,
                          double (*fold)(double, double))
{
    double value = NAN;
    size_t index;
    const json_t *row;
    json_array_foreach (json_at(table->document, "results"), index, row) {
        for (size_t i = first; i < end; i++)
            value = is_of(row, table->devices[i]) ? fold(value, number_at(row, path)) : value;
    }
    return value;
}

static void print_highest(const struct table *table, const char *label, const char *unit,
                          const char *path)
{
    begin_line(table, label, unit, "", "");
    for (size_t i = 0; i < table->count; i++)
        print_cell(table,
                   format_figure("", round(fold_metric(table, i, i + 1, path, fmax)), "").text, "");
    fputc('\n', table->page.out);
}

static void print_heat(const struct table *table)
{
    if (isnan(fold_metric(table, 0, table->count, "metrics.temperature_max_c", fmax)))
        return;
    struct cell cells[MOST_COLUMNS];
    bool fits = true;
    for (size_t i = 0; i < table->count; i++) {
        const double watts = fold_metric(table, i, i + 1, "metrics.power_mean_w", fmax);
        const double celsius = fold_metric(table, i, i + 1, "metrics.temperature_max_c", fmax);
        cells[i] = format_figure("", celsius, format_figure("/", round(watts), "").text);
        fits &= !(round(watts) >= 1000 || celsius >= 100);
    }
    if (!fits) {
        print_highest(table, "hottest", "C", "metrics.temperature_max_c");
        print_highest(table, "power", "W", "metrics.power_mean_w");
        return;
    }
    begin_line(table, "hottest", "C/W", "", "");
    for (size_t i = 0; i < table->count; i++)
        print_cell(table, cells[i].text, "");
    fputc('\n', table->page.out);
}

static void print_coverage(const struct table *table, const json_t *lines)
{
    double percent = NAN;
    const json_t *memtest = NULL;
    bool has_sensors = true;
    for (size_t i = 0; i < table->count; i++) {
        if (verdict_of(table->devices[i]) != KILN_PASS)
            continue;
        memtest =
            json_object_get(json_object_get(lines, "memory"), text_at(table->devices[i], "id"));
        percent = fmin(percent, number_at(memtest, "metrics.coverage_percent"));
        has_sensors &= !isnan(fold_metric(table, i, i + 1, "metrics.temperature_max_c", fmax));
    }
    if (memtest)
        fprintf(
            table->page.out,
            "PASS covers every product of these burns, %zu patterns over %.*f%% of the memory,\n"
            "and the last copy of each timing%s %s\n",
            json_array_size(json_at(memtest, "params.patterns")), percent < 10, percent,
            json_object_get(lines, TO_A_PEER) ? ", to one peer each." : ".",
            has_sensors ? "No health rule failed." : "No sensor was read.");
}

static void print_table(const struct table *table)
{
    FILE *out = table->page.out;
    if (table->count == 1)
        print_device_heading(out, table->devices[0]);
    else
        fprintf(out, "%zu x %s\n", table->count, text_at(table->devices[0], "name"));
    begin_line(table, "", "", "peak", "expect");
    for (size_t i = 0; i < table->count; i++)
        print_cell(table, text_at(table->devices[i], "id"), "");
    fputc('\n', out);
    json_t *lines = lines_of(table);
    const char *label;
    json_t *line;
    json_object_foreach (lines, label, line)
        print_line(table, label, line);
    print_heat(table);
    begin_line(table, "verdict", "", "", "");
    for (size_t i = 0; i < table->count; i++)
        print_verdict(table, table->devices[i]);
    fputc('\n', out);
    print_coverage(table, lines);
    json_decref(lines);
    for (size_t i = 0; table->count > 1 && i < table->count; i++) {
        if (verdict_of(table->devices[i]) != KILN_PASS)
            print_device_heading(out, table->devices[i]);
    }
}

void print_check(struct page page, const json_t *document)
{
    json_t *left = json_copy(json_at(document, "devices"));
    while (json_array_size(left) > 0) {
        struct table table = {page, document, {json_array_get(left, 0)}, 0};
        const uint64_t model = speeds_model_key(table.devices[0]);
        for (size_t i = 0; i < json_array_size(left) && table.count < MOST_COLUMNS;) {
            if (speeds_model_key(json_array_get(left, i)) != model) {
                i++;
                continue;
            }
            table.devices[table.count++] = json_array_get(left, i);
            json_array_remove(left, i);
        }
        print_table(&table);
        if (json_array_size(left) + json_array_size(json_at(document, "findings")) > 0)
            fputc('\n', page.out);
    }
    json_decref(left);
}
