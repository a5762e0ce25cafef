/* The rules on speed, on figures that no stand-in could reach. */
#include <stdio.h>

#include "device/peaks.h"
#include "run/speed_rules.h"
#include "testing.h"
#include "workloads/burn/speeds.h"

static json_t *document;
static struct speed_limits limits;
static struct limits health_limits;

static int begin(void **state)
{
    (void)state;
    limits = (struct speed_limits){0};
    health_limits = (struct limits){0};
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
    json_object_set_new(json_array_get(devices, json_array_size(devices) - 1), "link",
                        json_pack("{s:i, s:i}", "max_generation", 5, "max_lanes", 16));
    json_t *row = add_row(
        "burn", json_pack("{s:s, s:s, s:i}", "dtype", "bf16", "engine", "tuned", "size", 8192),
        json_pack("{s:f, s:f, s:f, s:f, s:f}", "tflops", tflops, "seconds", 19.0, "busy_percent",
                  99.0, "power_limit_w", 700.0, "other_processes_max", 0.0));
    return json_at(row, "metrics");
}

static void add_copy(const char *direction, const char *stage, double gb_per_s)
{
    add_row("bandwidth",
            json_pack("{s:s, s:s, s:s, s:s, s:f}", "direction", direction, "memory", "pinned",
                      "method", "engine", "stage", stage, "bytes", 32e6),
            json_pack("{s:f, s:f}", "gb_per_s", gb_per_s, "limit_gb_per_s", 1.2 * gb_per_s));
}

static void add_link(const char *name, double together, double alone)
{
    add_gpu(name, 660);
    for (int back = 0; back < 2; back++) {
        if (together > 0)
            add_copy(back ? "d2h" : "h2d", "together", together);
        add_copy(back ? "d2h" : "h2d", "alone", alone);
    }
}

static void set_number(json_t *root, const char *path, const char *key, double value)
{
    json_object_set_new(json_at(root, path), key, json_real(value));
}

/* `expected` has the device, the severity and the code of each finding. */
static void assert_judged(bool is_strict, const char *expected)
{
    json_t *findings = json_array();
    json_t *copy = json_deep_copy(document);
    health_limits.is_strict = is_strict;
    speed_judge(copy, NULL, &limits, &health_limits, findings);
    char seen[512] = "";
    size_t index;
    const json_t *each;
    json_array_foreach (findings, index, each)
        snprintf(seen + strlen(seen), sizeof seen - strlen(seen), "%s %s %s;",
                 text_at(each, "device"), text_at(each, "severity"), text_at(each, "code"));
    assert_string_equal(seen, expected);
    bool any_row_fails = false;
    bool any_row_is_incomplete = false;
    json_array_foreach (json_at(copy, "results"), index, each) {
        any_row_fails |= verdict_of(each) == KILN_FAIL;
        any_row_is_incomplete |= verdict_of(each) == KILN_INCOMPLETE;
    }
    assert_true(any_row_fails || any_row_is_incomplete == (strstr(seen, " slow-") != NULL));
    assert_int_equal(any_row_fails, strstr(seen, "fail") != NULL);
    json_decref(copy);
    json_decref(findings);
}

TEST(ordinary_spread_raises_nothing_and_a_laggard_is_graded)
{
    for (int i = 0; i < 6; i++)
        add_gpu("A100", 640 + 10 * i);
    assert_judged(true, "");
    add_gpu("A100", 570);
    assert_judged(false, "6 warning slower-than-neighbours;");
    assert_judged(true, "6 fail slower-than-neighbours;");
    add_gpu("A100", 480);
    assert_judged(false, "6 warning slower-than-neighbours;7 fail slower-than-neighbours;");
    limits.tolerance = 0.3;
    assert_judged(false, "");
}

TEST(a_slow_majority_fails_with_or_without_a_peak)
{
    for (int i = 0; i < 4; i++)
        add_gpu("Future", i ? 330 : 660);
    for (size_t i = 0; i < 4; i++)
        json_object_del(json_array_get(json_at(document, "devices"), i), "peaks");
    assert_judged(false, "1 fail slower-than-neighbours;2 fail slower-than-neighbours;"
                         "3 fail slower-than-neighbours;");
}

TEST(a_burn_only_warns_and_only_of_a_large_loss)
{
    json_object_set_new(document, "command", json_string("burn"));
    static const double RATES[] = {660, 660, 660, 560, 220};
    for (size_t i = 0; i < COUNT_OF(RATES); i++)
        add_gpu("A100", RATES[i]);
    assert_judged(false, "4 warning slower-than-neighbours;");
}

TEST(the_floor_is_by_the_model_as_far_as_it_was_measured)
{
    static const struct {
        const char *name;
        double tflops, size;
        const char *findings;
    } CASES[] = {
        {"NVIDIA H200", 465, 8192, ""},
        {"NVIDIA H200", 440, 8192, "0 fail below-floor;"},
        {"NVIDIA H200", 275, 16384, "0 fail below-floor;"},
        {"NVIDIA H200", 450, 4100, ""},
        {"NVIDIA H200", 240, 4100, "0 fail below-floor;"},
        {"NVIDIA H200", 50, 512, ""},
        {"H100-SXM5-80GB", 460, 8192, "0 fail below-floor;"},
        {"NVIDIA H100 PCIe", 260, 8192, ""},
        {"NVIDIA H200 NVL", 260, 8192, ""},
        {"NVIDIA H100 NVL", 240, 8192, "0 fail below-floor;"},
        {"NVIDIA GH200 480GB", 240, 8192, ""},
        {"GRID H100L-20C", 240, 8192, ""},
        {"Tesla T4", 90, 8192, "0 warning below-floor;"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        begin(NULL);
        add_gpu(CASES[i].name, CASES[i].tflops);
        set_number(document, "results.0.params", "size", CASES[i].size);
        assert_judged(true, CASES[i].findings);
    }
    begin(NULL);
    add_gpu("NVIDIA H200", 275);
    limits.min_rate = 0.4;
    assert_judged(true, "");
}

TEST(no_rate_fails_a_card_under_wsl)
{
    static const struct {
        const char *kernel, *findings;
    } CASES[] = {{"6.8.0-51-generic", "0 fail below-floor;"},
                 {"5.15.167.4-microsoft-standard-WSL2", ""}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        begin(NULL);
        add_gpu("NVIDIA H200", 240);
        json_object_set_new(document, "host", json_pack("{s:s}", "kernel", CASES[i].kernel));
        assert_judged(true, CASES[i].findings);
    }
}

TEST(peaks_agree_with_the_published_rates_also_where_they_are_cut)
{
    static const struct {
        const char *name;
        int capability, sms, mhz;
        enum dtype dtype;
        double published;
    } CASES[] = {
        {"NVIDIA H20", 90, 78, 1830, DTYPE_BF16, 148},
        {"NVIDIA H20-3e", 90, 78, 1830, DTYPE_FP8, 296},
        {"NVIDIA H800", 90, 132, 1980, DTYPE_FP64, 1},
        {"NVIDIA H800", 90, 132, 1830, DTYPE_BF16, 989},
        {"NVIDIA H200", 90, 132, 1980, DTYPE_FP64, 34},
        {"NVIDIA GH200", 90, 132, 1830, DTYPE_BF16, 989},
        {"Orin", 87, 16, 1300, DTYPE_INT8, 85},
        {"NVIDIA GB300", 103, 152, 2070, DTYPE_INT8, 165},
        {"NVIDIA Thor", 110, 20, 1575, DTYPE_FP8, 517},
        {"NVIDIA GB10", 121, 48, 2550, DTYPE_FP8, 250},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct device_facts facts = {.kind = DEVICE_GPU, .units = (uint32_t)CASES[i].sms};
        snprintf(facts.name, sizeof facts.name, "%s", CASES[i].name);
        facts.gpu.attributes[GPU_MAJOR] = CASES[i].capability / 10;
        facts.gpu.attributes[GPU_MINOR] = CASES[i].capability % 10;
        facts.gpu.attributes[GPU_CLOCK_KHZ] = 1000 * CASES[i].mhz;
        const double part = peak_of(&facts, CASES[i].dtype).per_second / 1e12 / CASES[i].published;
        assert_true(part > 0.95 && part < 1.05);
    }
}

TEST(a_figure_that_the_baseline_lacks_is_named)
{
    add_gpu("H100", 660);
    json_t *baseline = json_deep_copy(document);
    add_row("memtest", json_object(),
            json_pack("{s:f, s:f}", "gb_per_s", 3e3, "bytes_tested", 7e10));
    json_t *findings = json_array();
    speed_judge(document, baseline, &limits, &health_limits, findings);
    assert_int_equal(json_array_size(findings), 1);
    assert_string_equal(text_at(findings, "0.code"), "baseline-partial");
    assert_non_null(strstr(text_at(findings, "0.message"), "mem"));
    json_decref(findings);
    json_decref(baseline);
}

TEST(an_excuse_covers_only_the_loss_that_it_can_cause)
{
    static const char *const WARNED = "1 warning slower-than-neighbours;";
    static const char *const FAILED = "1 fail below-floor;1 fail slower-than-neighbours;";
    const struct {
        const char *metric;
        double value, tflops;
        const char *findings;
    } CASES[] = {
        {"power_limit_w", 699.5, 66, FAILED},
        {"power_limit_w", 350, 380, WARNED},
        {"power_limit_w", 350, 150, FAILED},
        {"power_limit_w", 200, 130, WARNED},
        {"busy_percent", 50, 300, WARNED},
        {"busy_percent", 85, 200, FAILED},
        {"other_processes_max", 1, 300, "1 warning slow-while-shared;"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        begin(NULL);
        add_gpu("H100", 660);
        json_real_set(json_at(add_gpu("H100", CASES[i].tflops), CASES[i].metric), CASES[i].value);
        assert_judged(true, CASES[i].findings);
    }
    begin(NULL);
    for (int i = 0; i < 2; i++)
        json_real_set(json_at(add_gpu("H100", i ? 250 : 400), "power_limit_w"), 350);
    assert_judged(false, "1 fail slower-than-neighbours;");
}

TEST(slow_memory_fails)
{
    add_gpu("H100", 660);
    add_row("memtest", json_object(),
            json_pack("{s:f, s:f, s:f}", "gb_per_s", 2200.0, "limit_gb_per_s", 3352.0,
                      "bytes_tested", 70e9));
    assert_judged(false, "0 fail below-floor;");
    set_number(document, "results.1.metrics", "bytes_tested", 2e9);
    assert_judged(false, "");
}

TEST(a_host_that_holds_up_a_short_memory_test_fails_no_card)
{
    for (int i = 0; i < 3; i++) {
        add_gpu("H100", 660);
        add_row("memtest", json_object(),
                json_pack("{s:f, s:f, s:f, s:f}", "gb_per_s", i ? 3000.0 : 1500.0, "limit_gb_per_s",
                          3352.0, "bytes_tested", 17e9, "busy_percent", 99.0));
    }
    assert_judged(false, "0 fail below-floor;0 fail slower-than-neighbours;");
    set_number(document, "results.1.metrics", "busy_percent", 50);
    assert_judged(false, "0 warning slower-than-neighbours;");
}

TEST(only_a_burn_that_was_measured_can_reach_its_rate)
{
    json_t *metrics = add_gpu("H100", 650);
    const json_t *row = json_at(document, "results.0");
    assert_true(burn_reaches_measured_rate(row));
    set_number(document, "results.0.params", "size", 3000);
    assert_false(burn_reaches_measured_rate(row));
    set_number(document, "results.0.params", "size", 8192);
    json_real_set(json_at(metrics, "tflops"), 560);
    assert_false(burn_reaches_measured_rate(row));
}

TEST(a_slow_link_fails_only_if_it_is_slow_alone_and_together)
{
    static const struct {
        const char *name;
        double together, alone;
        const char *findings;
    } CASES[] = {
        {"H100", 30, 30, "7 warning below-floor;7 fail slower-than-neighbours;"},
        {"H100", 27, 55, ""},
        {"H100", 54, 30, ""},
        {"H100", 39, 39, ""},
        {"GeForce RTX 5090", 3, 3, "7 warning below-floor;7 warning slower-than-neighbours;"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        begin(NULL);
        for (int gpu = 0; gpu < 7; gpu++)
            add_link(CASES[i].name, 55, 55);
        add_link(CASES[i].name, CASES[i].together, CASES[i].alone);
        assert_judged(false, CASES[i].findings);
    }
}

TEST(a_link_that_is_slow_by_design_does_not_fail)
{
    add_link("H100", 55, 55);
    add_link("H100", 27, 27);
    assert_judged(false, "1 warning below-floor;1 fail slower-than-neighbours;");
    health_limits.lanes = 8;
    assert_judged(false, "");
    health_limits.lanes = 0;
    set_number(document, "devices.1.link", "max_lanes", 8);
    assert_judged(false, "");

    begin(NULL);
    add_link("H100", 55, 55);
    add_row("transfers", json_pack("{s:i}", "numa_node", 0), json_object());
    add_link("H100", 32, 32);
    assert_judged(false, "1 warning slower-than-neighbours;");

    begin(NULL);
    for (int gpu = 0; gpu < 8; gpu++)
        add_link("H100", 20, gpu < 4 ? 55 : 32);
    assert_judged(false, "");
}

TEST(a_lone_link_is_held_against_its_slot_and_not_its_own_state)
{
    add_link("H100", 0, 39);
    assert_judged(true, "");
    set_number(document, "results.1.metrics", "gb_per_s", 25);
    assert_judged(true, "");
    set_number(document, "results.2.metrics", "gb_per_s", 30);
    assert_judged(false, "0 warning below-floor;");
    set_number(document, "results.1.metrics", "gb_per_s", 15);
    assert_judged(false, "0 fail below-floor;");
    json_object_set_new(json_at(document, "devices.0.link"), "encrypted", json_true());
    assert_judged(true, "");
    json_object_del(json_at(document, "devices.0.link"), "encrypted");
    limits.min_link_rate = -1;
    assert_judged(false, "");
}

TEST(links_that_are_all_very_slow_are_incomplete)
{
    for (int gpu = 0; gpu < 2; gpu++)
        add_link("H100", 5, 5);
    assert_judged(false, "0 warning slow-cause-unknown;1 warning slow-cause-unknown;");
    limits.min_link_rate = -1;
    assert_judged(false, "");

    begin(NULL);
    for (int gpu = 0; gpu < 2; gpu++)
        add_link("H100", 5, 39);
    assert_judged(true, "");
}

/* add_copy() gives each the limit of a link that is a little faster than it. */
TEST(a_plug_in_card_that_fills_its_narrow_link_is_not_failed)
{
    add_link("L40S", 0, 55);
    add_link("L40S", 0, 27);
    assert_judged(false, "1 warning below-floor;1 warning slow-cause-unknown;");
    set_number(document, "results.4.metrics", "limit_gb_per_s", 63);
    assert_judged(false, "1 warning below-floor;1 fail slower-than-neighbours;");
}

TEST(any_model_is_held_against_its_peak_at_its_clock)
{
    static const struct {
        const char *name, *capability, *engine;
        double mhz, tflops;
        const char *findings;
    } CASES[] = {
        {"NVIDIA A100-SXM4-80GB", "8.0", "portable", 2000, 190, "0 fail below-floor;"},
        {"NVIDIA A100-SXM4-80GB", "8.0", "portable", 2000, 400, ""},
        {"Tesla T4", "7.5", "portable", 700, 90, ""},
        {"Tesla T4", "7.5", "portable", 700, 60, "0 fail below-floor;"},
        {"NVIDIA B200", "10.0", "portable", 2000, 150, ""},
        {"NVIDIA B200", "10.0", "cublas", 2000, 150, ""},
        {"NVIDIA L40", "8.9", "portable", 2000, 150, ""},
        {"NVIDIA RTX A4000", "8.6", "portable", 2000, 150, ""},
        {"NVIDIA GeForce RTX 4090", "8.9", "portable", 2000, 90, "0 warning slow-cause-unknown;"},
        {"NVIDIA GeForce RTX 4060 Laptop GPU", "8.9", "portable", 400, 90, ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        begin(NULL);
        json_object_set_new(add_gpu(CASES[i].name, CASES[i].tflops), "sm_clock_mean_mhz",
                            json_real(CASES[i].mhz));
        json_object_update_new(
            json_at(document, "devices.0"),
            json_pack("{s:i, s:s}", "clock_mhz", 2000, "compute_capability", CASES[i].capability));
        json_object_update_new(json_at(document, "results.0.params"),
                               json_pack("{s:s, s:s}", "engine", CASES[i].engine, "kernel", "mma"));
        assert_judged(false, CASES[i].findings);
        limits.min_rate = -1;
        assert_judged(false, "");
    }
}

/* A healthy H100 or H200 gives 305 TFLOP/s. */
TEST(the_floor_of_a_portable_burn_is_a_quarter_under_its_measured_rate)
{
    json_t *metrics = add_gpu("NVIDIA H100 80GB HBM3", 0.8 * 305);
    set_number(document, "devices.0.peaks.dense_tflops", "fp8", 2141);
    json_object_update_new(json_at(document, "results.0.params"),
                           json_pack("{s:s, s:s}", "engine", "portable", "dtype", "fp8"));
    assert_judged(false, "");
    json_object_set_new(metrics, "tflops", json_real(0.7 * 305));
    assert_judged(false, "0 fail below-floor;");
}

TEST(peer_copies_of_two_modules_are_held_against_their_nvlinks)
{
    static const char *const BOTH = "0 warning slow-cause-unknown;1 warning slow-cause-unknown;";
    const struct {
        const char *name, *fabric;
        double there, back;
        const char *findings;
    } CASES[] = {
        {"H100", "healthy", 370, 370, ""},
        {"H100", "healthy", 130, 130, BOTH},
        {"H100", NULL, 130, 130, ""},
        {"H100", NULL, 45, 45, BOTH},
        {"H100", NULL, 370, 130, "1 warning slow-cause-unknown;"},
        {"H100 PCIe", NULL, 45, 45, ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        begin(NULL);
        for (size_t gpu = 0; gpu < 2; gpu++) {
            add_gpu(CASES[i].name, 660);
            json_object_set_new(
                json_array_get(json_at(document, "devices"), gpu), "state",
                json_pack("{s:i, s:s?}", "nvlinks_up", 18, "fabric", CASES[i].fabric));
            add_row("bandwidth",
                    json_pack("{s:s, s:s, s:s}", "direction", "p2p", "method", "engine", "peer",
                              gpu ? "0" : "1"),
                    json_pack("{s:f}", "gb_per_s", gpu ? CASES[i].back : CASES[i].there));
        }
        assert_judged(false, CASES[i].findings);
    }
}

TEST(a_slow_nvlink_fails_and_a_card_without_a_bridge_does_not)
{
    for (int is_bridged = 0; is_bridged < 2; is_bridged++) {
        begin(NULL);
        for (int gpu = 0; gpu < 4; gpu++) {
            add_gpu("H100", 660);
            for (int peer = 0; peer < 4; peer++) {
                const double slow = is_bridged ? 130 : 45;
                if (peer != gpu)
                    add_row("bandwidth",
                            json_pack("{s:s, s:o}", "direction", "p2p", "peer",
                                      json_sprintf("%d", peer)),
                            json_pack("{s:f}", "gb_per_s", gpu == 3 || peer == 3 ? slow : 390));
            }
        }
        assert_judged(false, is_bridged ? "3 fail slower-than-neighbours;"
                                        : "3 warning slower-than-neighbours;");
    }
}

/* `slow` has the sender and the receiver of each slow path, as in "02 20". A card is bridged to its
 * neighbour if `bridge_links` is above 0, and reaches the others over PCIe. */
static void add_peers(const char *name, int count, int bridge_links, double fast, const char *slow)
{
    begin(NULL);
    for (int gpu = 0; gpu < count; gpu++) {
        add_gpu(name, 660);
        json_object_set_new(json_array_get(json_at(document, "devices"), (size_t)gpu), "state",
                            json_pack("{s:i}", "nvlinks_up", 12));
        add_row("transfers", json_pack("{s:s}", "stage", "peers"), json_object());
        for (int peer = 0; peer < count; peer++) {
            if (peer == gpu)
                continue;
            const char path[] = {(char)('0' + gpu), (char)('0' + peer), '\0'};
            const bool is_bridged = bridge_links > 0 && peer == (gpu ^ 1);
            const double rate = strstr(slow, path) ? 15 : bridge_links && !is_bridged ? 20 : fast;
            add_row("bandwidth",
                    json_pack("{s:s, s:s, s:s, s:s, s:o}", "direction", "p2p", "method", "engine",
                              "stage", "peers", "peer", path + 1, "nvlinks",
                              json_known(is_bridged ? bridge_links : 0)),
                    json_pack("{s:f}", "gb_per_s", rate));
        }
    }
}

TEST(one_slow_path_is_found_among_like_paths_only)
{
    for (int count = 3; count <= 8; count++) {
        add_peers("H100", count, 0, 370, "");
        assert_judged(false, "");
        add_peers("H100", count, 0, 370, "02");
        assert_judged(false, "0 warning slow-peer-path;2 warning slow-peer-path;");
        add_peers("H100", count, 0, 370, "02 20");
        assert_judged(false, "0 warning slow-peer-path;2 warning slow-peer-path;");
        add_peers("H100", count, 0, 370, "02 12");
        assert_judged(false, "2 fail slow-peer-path;");
        add_peers("L40S", count, 0, 24, "02 20");
        assert_judged(false, "");
    }
    add_peers("H100", 4, 0, 370, "02");
    limits.link_tolerance = 1;
    assert_judged(false, "");
}

TEST(a_bridge_is_held_against_its_links)
{
    for (int count = 2; count <= 4; count++) {
        add_peers("A100 80GB PCIe", count, 12, 250, "");
        assert_judged(false, "");
        add_peers("A100 80GB PCIe", count, 12, 250, "01 10");
        assert_judged(false, "0 warning slow-cause-unknown;1 warning slow-cause-unknown;");
    }
    add_peers("A100 80GB PCIe", 2, 4, 85, "");
    assert_judged(false, "");
    add_peers("A100 80GB PCIe", 2, 12, 85, "");
    limits.min_link_rate = -1;
    assert_judged(false, "");
}

int test_speed_rules(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(ordinary_spread_raises_nothing_and_a_laggard_is_graded, begin),
        cmocka_unit_test_setup(a_slow_majority_fails_with_or_without_a_peak, begin),
        cmocka_unit_test_setup(a_burn_only_warns_and_only_of_a_large_loss, begin),
        cmocka_unit_test_setup(the_floor_is_by_the_model_as_far_as_it_was_measured, begin),
        cmocka_unit_test_setup(no_rate_fails_a_card_under_wsl, begin),
        cmocka_unit_test_setup(peaks_agree_with_the_published_rates_also_where_they_are_cut, begin),
        cmocka_unit_test_setup(a_figure_that_the_baseline_lacks_is_named, begin),
        cmocka_unit_test_setup(an_excuse_covers_only_the_loss_that_it_can_cause, begin),
        cmocka_unit_test_setup(slow_memory_fails, begin),
        cmocka_unit_test_setup(a_host_that_holds_up_a_short_memory_test_fails_no_card, begin),
        cmocka_unit_test_setup(only_a_burn_that_was_measured_can_reach_its_rate, begin),
        cmocka_unit_test_setup(a_slow_link_fails_only_if_it_is_slow_alone_and_together, begin),
        cmocka_unit_test_setup(a_link_that_is_slow_by_design_does_not_fail, begin),
        cmocka_unit_test_setup(a_lone_link_is_held_against_its_slot_and_not_its_own_state, begin),
        cmocka_unit_test_setup(links_that_are_all_very_slow_are_incomplete, begin),
        cmocka_unit_test_setup(a_plug_in_card_that_fills_its_narrow_link_is_not_failed, begin),
        cmocka_unit_test_setup(any_model_is_held_against_its_peak_at_its_clock, begin),
        cmocka_unit_test_setup(the_floor_of_a_portable_burn_is_a_quarter_under_its_measured_rate,
                               begin),
        cmocka_unit_test_setup(peer_copies_of_two_modules_are_held_against_their_nvlinks, begin),
        cmocka_unit_test_setup(a_slow_nvlink_fails_and_a_card_without_a_bridge_does_not, begin),
        cmocka_unit_test_setup(one_slow_path_is_found_among_like_paths_only, begin),
        cmocka_unit_test_setup(a_bridge_is_held_against_its_links, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
