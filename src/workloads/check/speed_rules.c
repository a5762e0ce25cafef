#include "workloads/check/speed_rules.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/device_list.h"
#include "core/saved_result.h"
#include "core/speeds.h"
#include "core/statistics.h"

/* Healthy cards of one model differ by about 8%, and by 20% at the extremes. */
#define WARN_BELOW 0.9
#define FAIL_BELOW 0.75
/* How a link is wired moves its rate more than the card does. */
#define LINK_WARN_BELOW 0.5

/* Of the peak. A healthy H100 gives over 55% in each precision, and over 85% of its pin rate. */
#define MEASURED_BURN_FLOOR 0.25
#define MEMORY_FLOOR 0.4
#define COMMON_FLOOR 0.1

/* Below these, the figure says more about the host than about the device. */
#define LEAST_BURN_SECONDS 0.8
#define LEAST_BUSY_PERCENT 90
#define LEAST_SIZE_FOR_FLOOR 4096
#define LEAST_MEMTEST_BYTES 1e9
#define LEAST_COPY_BYTES 8e6

enum yardstick {
    BY_FLOOR,
    BY_NEIGHBOURS,
    BY_BASELINE,
    YARDSTICKS,
};

static const struct {
    const char *key, *code, *wording;
} RULES[YARDSTICKS] = {
    {"floor", "below-floor", "the least that its peak allows is"},
    {"neighbours", "slower-than-neighbours", "its like in this machine gave"},
    {"baseline", "slower-than-baseline", "its like in the baseline gave"},
};

struct shortfall {
    const struct speed *speed; /* NULL if there is none */
    double expected;
    bool fails;
};

static bool is_telling(const json_t *row)
{
    if (text_is(row, "test", "burn"))
        return number_at(row, "metrics.seconds") >= LEAST_BURN_SECONDS &&
               isnan(number_at(row, "params.pulse_on_s"));
    return text_is(row, "test", "memtest")
               ? number_at(row, "metrics.bytes_tested") >= LEAST_MEMTEST_BYTES
               : number_at(row, "params.bytes") >= LEAST_COPY_BYTES;
}

/* A name may hide a cap that the architecture does not have, as the H20's does. */
static bool is_measured_model(const json_t *device)
{
    const char *name = text_at(device, "name");
    return (strstr(name, "H100") || strstr(name, "H200")) && !strstr(name, "GH") &&
           !*text_at(device, "mig_parent");
}

/* A vGPU is named for its profile, as in H100L-20C. It cannot see the other machines' work. */
static bool is_virtual(const json_t *device)
{
    const char *dash = strrchr(text_at(device, "name"), '-');
    const size_t digits = dash ? strspn(dash + 1, "0123456789") : 0;
    return digits > 0 && strspn(dash + 1 + digits, "ABCQ") == 1 && !dash[2 + digits];
}

static double peak_of(const struct speed *speed)
{
    if (!text_is(speed->row, "test", "burn"))
        return number_at(speed->row, "metrics.limit_gb_per_s");
    const bool is_tensor_fp64 = text_is(speed->row, "params.dtype", "fp64") &&
                                !text_is(speed->row, "params.kernel", "simt");
    const json_t *peaks = json_at(speed->device, "peaks.dense_tflops");
    const double tensor = is_tensor_fp64 ? number_at(peaks, "fp64_tensor") : NAN;
    return isnan(tensor) ? number_at(peaks, text_at(speed->row, "params.dtype")) : tensor;
}

static bool has_firm_floor(const struct speed *speed)
{
    return is_measured_model(speed->device) && (text_is(speed->row, "test", "memtest") ||
                                                text_is(speed->row, "params.engine", "tuned"));
}

static double floor_of(const struct speed *speed)
{
    if (number_at(speed->row, "params.size") < LEAST_SIZE_FOR_FLOOR)
        return NAN;
    const bool is_memory = text_is(speed->row, "test", "memtest");
    return peak_of(speed) * (!has_firm_floor(speed) ? COMMON_FLOOR
                             : is_memory            ? MEMORY_FLOOR
                                                    : MEASURED_BURN_FLOOR);
}

/* Of the like figures of other GPUs, or of any device in another document. NaN if there is none. */
static double median_of_like(const struct speed *speed, const struct speeds *others)
{
    double values[MOST_TARGETS];
    size_t count = 0;
    for (const struct speed *each = others->items; each < others->items + others->count; each++) {
        if (each != speed && each->key == speed->key && count < COUNT_OF(values))
            values[count++] = each->value;
    }
    return count > 0 ? statistics_of(values, (uint32_t)count).median : NAN;
}

/* Why a low figure would be no evidence against the device, or NULL. */
static const char *excuse_for(const struct speed *speed)
{
    const json_t *metrics = json_at(speed->row, "metrics");
    if (text_is(speed->row, "test", "bandwidth"))
        return speed->crosses_a_link
                   ? "See how it is wired (nvidia-smi topo -m), and what else uses the host's "
                     "memory."
                   : "See whether the memory test was slow too, and what else uses the device.";
    if (is_virtual(speed->device))
        return "It is a virtual GPU, which may get only a part of its card's time.";
    if (isnan(number_at(speed->device, "peaks.dense_tflops.fp32")))
        return "gpukiln does not know this model, and so does not fail it on speed.";
    if (number_at(metrics, "other_processes_max") > 0 || *text_at(speed->device, "mig_parent"))
        return "It may have shared the card with other work. Run it again on its own.";
    if (number_at(metrics, "power_limit_w") < number_at(speed->device, "limits.default_power_w"))
        return "Its power limit is lowered. Restore that, and run it again.";
    if (number_at(metrics, "busy_percent") < LEAST_BUSY_PERCENT)
        return "The host did not keep it busy. Run it again on an idle machine.";
    return NULL;
}

static void weigh(struct shortfall *worst, const struct speed *speed, enum yardstick yardstick,
                  double expected, bool is_strict)
{
    const bool is_floor = yardstick == BY_FLOOR;
    const double part = speed->value / expected;
    const double warn_below =
        text_is(speed->row, "test", "bandwidth") ? LINK_WARN_BELOW : WARN_BELOW;
    if (!(part < (is_floor ? 1 : warn_below)))
        return;
    const bool is_grave = is_floor ? has_firm_floor(speed) : is_strict || part < FAIL_BELOW;
    const bool fails = is_grave && !excuse_for(speed);
    json_t *row = (json_t *)speed->row;
    json_object_set_new(json_at(row, "expected"), "is_slow", json_true());
    worsen_verdict(row, fails ? KILN_FAIL : KILN_PASS);
    if (!worst->speed || fails > worst->fails ||
        (fails == worst->fails && part < worst->speed->value / worst->expected))
        *worst = (struct shortfall){speed, expected, fails};
}

static json_t *finding_for(struct shortfall shortfall, enum yardstick yardstick)
{
    const struct speed *speed = shortfall.speed;
    struct problem problem;
    problem_set(&problem, KILN_FAIL, RULES[yardstick].code, "The %s gave %.4g %s, and %s %.4g.",
                speed_label(speed->row).text, speed->value, speed->unit, RULES[yardstick].wording,
                shortfall.expected);
    problem_advise(&problem, "%s",
                   excuse_for(speed) ? excuse_for(speed)
                                     : "See whether its clocks are locked (nvidia-smi -q -d CLOCK) "
                                       "or its cooling is poor. If not, replace it.");
    return finding_new(shortfall.fails ? SEVERITY_FAIL : SEVERITY_WARNING,
                       text_at(speed->device, "id"), &problem);
}

static void report_unmatched(json_t *document, const json_t *device, json_t *findings)
{
    size_t index;
    json_t *row;
    json_array_foreach (json_at(document, "results"), index, row) {
        if (text_is(row, "device", text_at(device, "id")) && text_is(row, "test", "burn"))
            worsen_verdict(row, KILN_INCOMPLETE);
    }
    struct problem problem;
    problem_set(&problem, KILN_INCOMPLETE, "baseline-unmatched",
                "The baseline has no like burn on a like device, so the speed was not compared.");
    problem_advise(&problem, "Save one on a good machine of this kind, with the same options.");
    json_array_append_new(findings, finding_of(text_at(device, "id"), &problem));
}

static void report_left_out(const struct speed *speed, size_t count, json_t *findings)
{
    struct problem problem;
    problem_set(&problem, KILN_PASS, "baseline-partial",
                "The baseline lacks %zu of its figures, such as the %s.", count,
                speed_label(speed->row).text);
    problem_advise(&problem, "To compare them all, save a baseline with the same options.");
    json_array_append_new(findings, finding_of(text_at(speed->device, "id"), &problem));
}

struct yardsticks {
    struct speeds own, of_baseline;
    bool is_strict;
};

/* Returns whether the baseline had a burn to compare with. */
static bool judge_device(const struct yardsticks *all, const json_t *device, json_t *findings)
{
    struct shortfall worst[YARDSTICKS] = {0};
    bool is_matched = false;
    const struct speed *left_out = NULL;
    size_t left_out_count = 0;
    for (const struct speed *each = all->own.items; each < all->own.items + all->own.count;
         each++) {
        if (each->device != device || !is_telling(each->row))
            continue;
        const double expected[YARDSTICKS] = {
            floor_of(each), text_is(device, "kind", "gpu") ? median_of_like(each, &all->own) : NAN,
            median_of_like(each, &all->of_baseline)};
        is_matched |= !isnan(expected[BY_BASELINE]) && text_is(each->row, "test", "burn");
        if (isnan(expected[BY_BASELINE]) && left_out_count++ == 0)
            left_out = each;
        json_t *entry =
            json_pack("{s:o, s:b}", "peak", json_rounded(peak_of(each), 3), "is_slow", 0);
        json_object_set_new((json_t *)each->row, "expected", entry);
        for (enum yardstick by = 0; by < YARDSTICKS; by++) {
            json_object_set_new(entry, RULES[by].key, json_rounded(expected[by], 6));
            weigh(&worst[by], each, by, expected[by], all->is_strict);
        }
    }
    for (enum yardstick by = 0; by < YARDSTICKS; by++) {
        if (worst[by].speed)
            json_array_append_new(findings, finding_for(worst[by], by));
    }
    if (is_matched && left_out)
        report_left_out(left_out, left_out_count, findings);
    return is_matched;
}

void speed_judge(json_t *document, const json_t *baseline, bool is_strict, json_t *findings)
{
    struct yardsticks all = {.is_strict = is_strict};
    speeds_list(document, &all.own);
    speeds_list(baseline, &all.of_baseline);
    size_t index;
    const json_t *device;
    json_array_foreach (json_at(document, "devices"), index, device) {
        if (!judge_device(&all, device, findings) && baseline && verdict_of(device) == KILN_PASS)
            report_unmatched(document, device, findings);
    }
    free(all.own.items);
    free(all.of_baseline.items);
}

json_t *baseline_load(const char *path, struct problem *problem)
{
    struct problem reason = {0};
    json_t *baseline = saved_result_load(path, &reason);
    if (!baseline)
        problem_usage(problem, "--baseline: %s", reason.message);
    else if (verdict_of(baseline) != KILN_PASS)
        problem_usage(problem, "--baseline: the verdict of %.300s is %s. Give a run that passed.",
                      path, text_at(baseline, "verdict"));
    else if (!text_is(baseline, "command", "check") && !text_is(baseline, "command", "burn"))
        problem_usage(problem, "--baseline: %.300s holds no burn. Save one with check --json.",
                      path);
    else
        return baseline;
    json_decref(baseline);
    return NULL;
}
