/* `share`: each share alone and in company, where it ran, and the rate against its size. */
#include "report/html/sections.h"

struct rate_kind {
    const char *key, *alone_key, *unit;
    double scale;
};

/* `figures` is a row's metrics, or a point of its sweep. */
static struct rate_kind rate_kind_of(const json_t *row, const json_t *figures)
{
    const bool is_integer = text_is(row, "params.dtype", "int8");
    if (json_at(figures, "gb_per_s"))
        return (struct rate_kind){"gb_per_s", "alone_gb_per_s", "GB/s", 1};
    if (fmax(number_at(figures, "tflops"), number_at(figures, "alone_tflops")) >= 0.5)
        return (struct rate_kind){"tflops", "alone_tflops", is_integer ? "TOP/s" : "TFLOP/s", 1};
    return (struct rate_kind){"tflops", "alone_tflops", is_integer ? "GOP/s" : "GFLOP/s", 1e3};
}

static void put_heading(FILE *out, const json_t *row)
{
    struct phrase load = {""};
    phrase_add_text(&load, "%s", row, "params.workload");
    phrase_add_text(&load, ", %s", row, "params.dtype");
    phrase_add_number(&load, ", size %.0f", row, "params.size");
    phrase_add(&load, "%s%s", json_is_true(json_at(row, "params.cache")) ? ", in the cache" : "",
               json_is_true(json_at(row, "params.paced")) ? ", paced" : "");
    markup_put(out, "<h3>%s <span class=dim>%s</span></h3>",
               device_label(text_at(row, "params.parent")).text, load.text);
}

static void put_total(FILE *out, const json_t *total, struct rate_kind rate, const json_t *device)
{
    const json_t *metrics = json_at(total, "metrics");
    struct phrase together = {""};
    phrase_add(&together, "together_%s", rate.key);
    struct phrase units = {""};
    phrase_add(&units, "%ss", unit_name(device));
    fputs("<div class=figures>", out);
    html_figure(out, number_at(metrics, "slowdown"), "×", "slowdown, at worst");
    html_figure(out, rate.scale * number_at(metrics, together.text), rate.unit, "all together");
    html_figure(out, number_at(metrics, "percent_of_whole"), "%", "of the whole device's rate");
    html_figure(out, number_at(metrics, "units_observed"), units.text, "did the work");
    html_figure(out, number_at(metrics, "units_overlapping"), units.text, "in several shares");
    fputs("</div>\n", out);
}

static void put_table(FILE *out, const json_t *shares, struct rate_kind rate, const json_t *device)
{
    double most = 0;
    size_t index;
    const json_t *row;
    json_array_foreach (shares, index, row) {
        const json_t *metrics = json_at(row, "metrics");
        most = fmax(most, fmax(number_at(metrics, rate.key), number_at(metrics, rate.alone_key)));
    }
    struct phrase columns = {""};
    phrase_add(&columns,
               "Share|Verdict|>%ss requested|>Granted|>Observed|>Alone|>Together|"
               "Together; the mark is alone|>Slowdown",
               text_is(device, "kind", "cpu") ? "Core" : "SM");
    html_table(out, columns.text);
    json_array_foreach (shares, index, row) {
        const json_t *metrics = json_at(row, "metrics");
        markup_put(out, "<tr><td>%.60s", text_at(row, "device"));
        put_verdict_cell(out, row);
        put_number_cell(out, number_at(metrics, "units_requested"), "");
        put_number_cell(out, number_at(metrics, "units_granted"), "");
        put_number_cell(out, number_at(metrics, "units_observed"), "");
        put_number_cell(out, rate.scale * number_at(metrics, rate.alone_key), "");
        put_number_cell(out, rate.scale * number_at(metrics, rate.key), rate.unit);
        chart_bar_cell(out, number_at(metrics, rate.key), most, number_at(metrics, rate.alone_key),
                       share_colour(index));
        put_number_cell(out, number_at(metrics, "slowdown"), "×");
        fputc('\n', out);
    }
    html_table_end(out);
}

static void put_sweep_chart(FILE *out, const json_t *points, struct rate_kind rate,
                            const json_t *device)
{
    struct phrase unit = {""};
    phrase_add(&unit, "%s by number of %ss", rate.unit, unit_name(device));
    struct chart chart = {.title = "Throughput", .unit = unit.text, .x.kind = AXIS_COUNT};
    const json_t *last = json_array_get(points, json_array_size(points) - 1);
    chart_series(&chart, MARK_LINE, "plain", "in proportion to the share");
    chart_point(&chart, 0, 0);
    chart_point(&chart, number_at(last, "units_granted"), rate.scale * number_at(last, rate.key));
    chart_series(&chart, MARK_DOTTED_LINE, chart_colour(0), "measured");
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point)
        chart_point(&chart, number_at(point, "units_granted"),
                    rate.scale * number_at(point, rate.key));
    chart_draw(out, &chart);
}

static void put_sweep(FILE *out, const json_t *row, const json_t *device)
{
    const json_t *points = json_at(row, "points");
    const struct rate_kind rate = rate_kind_of(row, json_array_get(points, 0));
    fputs("<div class=grid>", out);
    put_sweep_chart(out, points, rate, device);
    html_table(out, ">Granted|>Share|>Rate|>Of the whole|>SM activity");
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        fputs("<tr>", out);
        put_number_cell(out, number_at(point, "units_granted"), "");
        put_number_cell(out, number_at(point, "percent_of_units"), "%");
        put_number_cell(out, rate.scale * number_at(point, rate.key), rate.unit);
        put_number_cell(out, number_at(point, "percent_of_whole"), "%");
        put_number_cell(out, number_at(point, "sm_activity_percent"), "%");
    }
    html_table_end(out);
    fputs("</div>\n", out);
}

static void put_parent(struct section *section, const json_t *document, const json_t *rows)
{
    json_t *shares = entries_with(rows, "test", "share");
    json_t *totals = entries_with(rows, "test", "share-total");
    json_t *sweeps = entries_with(rows, "test", "share-sweep");
    const json_t *first = json_array_get(json_array_size(shares) > 0 ? shares : sweeps, 0);
    const json_t *device = device_with_id(document, text_at(first, "device"));
    if (first) {
        section_begin(section);
        put_heading(section->out, first);
    }
    if (json_array_size(shares) > 0) {
        const struct rate_kind rate = rate_kind_of(first, json_at(first, "metrics"));
        put_total(section->out, json_array_get(totals, 0), rate, device);
        put_table(section->out, shares, rate, device);
        put_share_map(section->out, shares, device);
    } else if (first) {
        put_sweep(section->out, first, device);
    }
    json_decref(sweeps);
    json_decref(totals);
    json_decref(shares);
}

void put_share_section(FILE *out, const json_t *document)
{
    static const char *const SAME_PARENT[] = {"params.parent", NULL};
    json_t *parents = group_rows(json_at(document, "results"), SAME_PARENT);
    struct section section = {.out = out, .title = "Shares"};
    for (size_t i = 0; i < json_array_size(parents); i++)
        put_parent(&section, document, json_array_get(parents, i));
    section_end(&section);
    json_decref(parents);
}
