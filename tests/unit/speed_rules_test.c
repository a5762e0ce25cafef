/* The rules on speed, on figures that no stand-in could reach. */
#include <stdio.h>

#include "testing.h"
#include "workloads/check/speed_rules.h"

static json_t *document;

static int begin(void **state)
{
    (void)state;
    json_decref(document);
    document = json_pack("{s:s, s:s, s:[], s:[]}", "command", "check", "verdict", "PASS", "devices",
                         "results");
    return 0;
}

static json_t *add_row(const char *test, json_t *params, json_t *metrics)
{
    json_t *devices = json_at(document, "devices");
    json_t *row = json_pack("{s:s, s:O, s:s, s:o, s:o}", "test", test, "device",
                            json_at(json_array_get(devices, json_array_size(devices) - 1), "id"),
                            "verdict", "PASS", "params", params, "metrics", metrics);
    json_array_append_new(json_at(document, "results"), row);
    return row;
}

/* Its peak is 1000. Returns its burn's metrics. */
static json_t *add_gpu(const char *name, double tflops)
{
    json_t *devices = json_at(document, "devices");
    json_array_append_new(devices, json_pack("{s:o, s:s, s:s, s:s, s:{s:{s:f, s:f}}, s:{s:f}}",
                                             "id", json_sprintf("%zu", json_array_size(devices)),
                                             "kind", "gpu", "name", name, "verdict", "PASS",
                                             "peaks", "dense_tflops", "bf16", 1000.0, "fp32", 60.0,
                                             "limits", "default_power_w", 700.0));
    json_t *row = add_row(
        "burn", json_pack("{s:s, s:s, s:i}", "dtype", "bf16", "engine", "tuned", "size", 8192),
        json_pack("{s:f, s:f, s:f, s:f, s:f}", "tflops", tflops, "seconds", 19.0, "busy_percent",
                  99.0, "power_limit_w", 700.0, "other_processes_max", 0.0));
    return json_at(row, "metrics");
}

/* `expected` has the device, the severity and the code of each finding. */
static void assert_judged(bool is_strict, const char *expected)
{
    json_t *findings = json_array();
    json_t *copy = json_deep_copy(document);
    speed_judge(copy, NULL, is_strict, findings);
    char seen[512] = "";
    size_t index;
    const json_t *each;
    json_array_foreach (findings, index, each)
        snprintf(seen + strlen(seen), sizeof seen - strlen(seen), "%s %s %s;",
                 text_at(each, "device"), text_at(each, "severity"), text_at(each, "code"));
    assert_string_equal(seen, expected);
    bool any_row_fails = false;
    json_array_foreach (json_at(copy, "results"), index, each)
        any_row_fails |= verdict_of(each) == KILN_FAIL;
    assert_int_equal(any_row_fails, strstr(seen, "fail") != NULL);
    json_decref(copy);
    json_decref(findings);
}

TEST(ordinary_spread_raises_nothing_and_a_laggard_is_graded)
{
    for (int i = 0; i < 6; i++)
        add_gpu("H100", 640 + 10 * i);
    assert_judged(true, "");
    add_gpu("H100", 570);
    assert_judged(false, "6 warning slower-than-neighbours;");
    assert_judged(true, "6 fail slower-than-neighbours;");
    add_gpu("H100", 480);
    assert_judged(false, "6 warning slower-than-neighbours;7 fail slower-than-neighbours;");
}

TEST(the_floor_fails_only_a_model_that_has_been_measured)
{
    add_gpu("H100 PCIe", 260);
    add_gpu("H20", 140);
    assert_judged(false, "");
    add_gpu("H200", 240);
    add_gpu("T4", 90);
    add_gpu("GH200 480GB", 240);
    add_gpu("GRID H100L-20C", 240);
    add_gpu("H100-SXM5-80GB", 240);
    assert_judged(true, "2 fail below-floor;3 warning below-floor;5 warning below-floor;"
                        "6 fail below-floor;");
}

TEST(a_figure_that_the_baseline_lacks_is_named)
{
    add_gpu("H100", 660);
    json_t *baseline = json_deep_copy(document);
    add_row("memtest", json_object(),
            json_pack("{s:f, s:f}", "gb_per_s", 3e3, "bytes_tested", 7e10));
    json_t *findings = json_array();
    speed_judge(document, baseline, true, findings);
    assert_int_equal(json_array_size(findings), 1);
    assert_string_equal(text_at(findings, "0.code"), "baseline-partial");
    assert_non_null(strstr(text_at(findings, "0.message"), "mem"));
    json_decref(findings);
    json_decref(baseline);
}

TEST(a_card_with_an_excuse_is_only_warned_of)
{
    static const struct {
        const char *metric;
        double value;
    } EXCUSES[] = {{"other_processes_max", 1}, {"power_limit_w", 300}, {"busy_percent", 50}};
    for (size_t i = 0; i < COUNT_OF(EXCUSES); i++) {
        begin(NULL);
        json_real_set(json_at(add_gpu("H100", 100), EXCUSES[i].metric), EXCUSES[i].value);
        assert_judged(true, "0 warning below-floor;");
    }
}

TEST(slow_memory_fails_and_a_slow_link_is_a_warning)
{
    add_gpu("H100", 660);
    add_row("bandwidth", json_pack("{s:f}", "bytes", 32e6),
            json_pack("{s:f, s:f}", "gb_per_s", 3.0, "limit_gb_per_s", 63.0));
    assert_judged(true, "0 warning below-floor;");
    add_row("memtest", json_object(),
            json_pack("{s:f, s:f, s:f}", "gb_per_s", 1200.0, "limit_gb_per_s", 3352.0,
                      "bytes_tested", 70e9));
    assert_judged(false, "0 fail below-floor;");
}

int test_speed_rules(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(ordinary_spread_raises_nothing_and_a_laggard_is_graded, begin),
        cmocka_unit_test_setup(the_floor_fails_only_a_model_that_has_been_measured, begin),
        cmocka_unit_test_setup(a_figure_that_the_baseline_lacks_is_named, begin),
        cmocka_unit_test_setup(a_card_with_an_excuse_is_only_warned_of, begin),
        cmocka_unit_test_setup(slow_memory_fails_and_a_slow_link_is_a_warning, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
