/* The summary's plots, side by side. They are ASCII, since a summary ends up in logs and tickets.
 */
#include <math.h>
#include <string.h>

#include "core/quantity.h"
#include "report/text.h"

enum {
    COLUMNS = 19,
    ROWS = 4,
    /* A space, four digits of watts, and the axis. */
    LABEL_COLUMNS = 7,
    FEWEST_POINTS = 5,
};

static const struct plot_kind {
    const char *key, *title;
    double step; /* its bounds are multiples of this */
    bool starts_at_zero;
} KINDS[] = {
    {"temperature_c", "temperature, C", 10, false},
    {"power_w", "power, W", 50, true},
    {"utilization_percent", "utilisation, %", 100, true},
};

struct plot {
    const char *title;
    double bottom, top;
    double heights[COLUMNS]; /* the highest reading in each, or NaN */
};

static double number_in(const json_t *array, size_t index)
{
    const json_t *value = json_array_get(array, index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double span_of(const json_t *times)
{
    return number_in(times, json_array_size(times) - 1) - number_in(times, 0);
}

/* False if there are no readings. A reading holds until the next is due, and then there is a gap.
 */
static bool make_plot(struct plot *plot, const struct plot_kind *kind, const json_t *series)
{
    const json_t *times = json_at(series, "time_s");
    const size_t points = json_array_size(times);
    const double columns_a_second = COLUMNS / span_of(times);
    double lowest = NAN;
    double highest = NAN;
    for (size_t column = 0; column < COLUMNS; column++)
        plot->heights[column] = NAN;
    for (size_t i = 0; i < points; i++) {
        const double value = number_in(json_at(series, kind->key), i);
        const double from = (number_in(times, i) - number_in(times, 0)) * columns_a_second;
        const double next = (number_in(times, i + 1) - number_in(times, 0)) * columns_a_second;
        const double to = fmin(next, from + 2.0 * COLUMNS / (double)points);
        const size_t first = (size_t)fmin(fmax(from, 0), COLUMNS - 1);
        for (size_t column = first;
             column < COLUMNS && (column == first || (double)column + 1 <= to); column++)
            plot->heights[column] = fmax(plot->heights[column], value);
        lowest = fmin(lowest, value);
        highest = fmax(highest, value);
    }
    plot->title = kind->title;
    plot->bottom = kind->starts_at_zero ? 0 : (ceil(lowest / kind->step) - 1) * kind->step;
    plot->top = fmax(ceil(highest / kind->step) * kind->step, plot->bottom + kind->step);
    return !isnan(highest);
}

/* Row 0 is the lowest. Each row has two levels. */
static void draw_row(char *line, const struct plot *plot, int row)
{
    char label[32] = "";
    if (row == 0 || row == ROWS - 1)
        snprintf(label, sizeof label, "%.0f", row == 0 ? plot->bottom : plot->top);
    sprintf(line, "%*.*s |", LABEL_COLUMNS - 2, LABEL_COLUMNS - 2, label);
    for (size_t column = 0; column < COLUMNS; column++) {
        const double part = (plot->heights[column] - plot->bottom) / (plot->top - plot->bottom);
        const double levels = round(2 * ROWS * part) - 2 * row;
        const char *mark = levels >= 2               ? ":"
                           : levels == 1             ? "."
                           : levels == 0 && row == 0 ? "_"
                                                     : " ";
        line[LABEL_COLUMNS + column] = *mark;
    }
}

/* Row ROWS holds the titles, and row -1 the times. */
static void print_row_of_plots(FILE *out, const struct plot *plots, size_t count, int row,
                               double seconds)
{
    enum {
        PITCH = LABEL_COLUMNS + COLUMNS
    };
    char line[COUNT_OF(KINDS) * PITCH + 1] = "";
    for (size_t i = 0; i < count; i++) {
        char *cell = &line[i * PITCH];
        if (row == ROWS)
            sprintf(cell, "%*s%-*s", LABEL_COLUMNS, "", COLUMNS, plots[i].title);
        else if (row < 0)
            sprintf(cell, "%*s0%*.*s", LABEL_COLUMNS, "", COLUMNS - 1, COLUMNS - 1,
                    format_span(seconds).text);
        else
            draw_row(cell, &plots[i], row);
    }
    int length = (int)strlen(line);
    while (length > 0 && line[length - 1] == ' ')
        length--;
    fprintf(out, "  %.*s\n", length, line);
}

void print_plots(FILE *out, const json_t *series)
{
    const json_t *times = json_at(series, "time_s");
    if (json_array_size(times) < FEWEST_POINTS || !(span_of(times) > 0))
        return;
    struct plot plots[COUNT_OF(KINDS)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        count += make_plot(&plots[count], &KINDS[i], series);
    fputs(count > 0 ? "\n" : "", out);
    for (int row = ROWS; count > 0 && row >= -1; row--)
        print_row_of_plots(out, plots, count, row, span_of(times));
}
