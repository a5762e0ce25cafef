#include "workloads/burn/speeds.h"

#include <math.h>
#include <stdio.h>

#include "result/workload_speeds.h"

/* A shorter burn says more about the host than about the device. */
#define MIN_SECONDS 0.4
/* A shorter burn ends before the power limit has brought the clock down. */
#define SETTLED_SECONDS 1.0
#define MIN_STEADY_SIZE 1024
/* From this size up, a healthy card comes near its peak. */
#define MIN_SIZE_FOR_FLOOR 4096
#define FAMILY_PART_OF_PEAK 0.25
#define CHIP_PART_OF_PEAK 0.2

/* In TFLOP/s. Measure again after a change to a kernel: a rate that is too high here can fail a
 * healthy card. */
static const struct {
    const char *engine, *dtype;
    double peak, rates[MEASURED_MODELS];
} MEASURED[] = {
    {"tuned", "bf16", 1071, {678, 653}},    {"tuned", "fp16", 1071, {653, 634}},
    {"tuned", "tf32", 535, {354, 343}},     {"tuned", "fp8", 2141, {1273, 1231}},
    {"tuned", "int8", 2141, {1372, 1315}},  {"tuned", "fp32", 66.9, {51, 51}},
    {"tuned", "fp64", 66.9, {54.2, 53.9}},  {"portable", "fp64", 33.5, {24.3, 24.6}},
    {"portable", "bf16", 1071, {419, 422}}, {"portable", "fp16", 1071, {407, 412}},
    {"portable", "tf32", 535, {214, 214}},  {"portable", "fp8", 2141, {306, 305}},
    {"portable", "int8", 2141, {863, 863}}, {"portable", "fp32", 66.9, {52, 51.5}},
    {"cublas", "bf16", 1071, {561, 561}},   {"cublas", "fp16", 1071, {544, 544}},
    {"cublas", "tf32", 535, {320, 320}},    {"cublas", "fp8", 2141, {939, 939}},
    {"cublas", "int8", 2141, {935, 935}},   {"cublas", "fp32", 66.9, {47.9, 47.9}},
    {"cublas", "fp64", 66.9, {50.2, 50.2}},
};

/* The time that it was asked to take, or else took. */
static double seconds_of(const json_t *row)
{
    const double asked = number_under(row, "params", "duration_s");
    return isnan(asked) ? number_under(row, "metrics", "seconds") : asked;
}

static double is_unsettled(const json_t *row, const json_t *document)
{
    (void)document;
    return seconds_of(row) < SETTLED_SECONDS;
}

static bool is_pulsed(const json_t *row)
{
    return !isnan(number_under(row, "params", "pulse_on_s"));
}

static double peak_of(const json_t *params, const json_t *device)
{
    const json_t *peaks = json_object_get(device, "peaks");
    const double tensor = says(params, "dtype", "fp64") && !says(params, "kernel", "simt")
                              ? number_under(peaks, "dense_tflops", "fp64_tensor")
                              : NAN;
    return isnan(tensor) ? number_under(peaks, "dense_tflops", text_in(params, "dtype")) : tensor;
}

/* cuBLAS may choose any kernel, and mma.sync gets a fraction of the B200 class's tensor rate. */
static bool can_near_peak(const json_t *params, const json_t *device)
{
    const char *capability = text_in(device, "compute_capability");
    const bool is_b200_class = !strncmp(capability, "10.", 3) || !strncmp(capability, "11.", 3);
    return says(params, "engine", "tuned") || (says(params, "engine", "portable") &&
                                               !(is_b200_class && says(params, "kernel", "mma")));
}

/* Its place in MEASURED, or else the end of that. */
static size_t find_measured(const json_t *params)
{
    const double size = json_number_value(json_object_get(params, "size"));
    /* Other sizes may leave a last wave of tiles nearly empty. */
    if (size != 8192 && !(says(params, "engine", "tuned") && (size == 4096 || size == 16384)))
        return COUNT_OF(MEASURED);
    size_t i = 0;
    while (i < COUNT_OF(MEASURED) && !(says(params, "engine", MEASURED[i].engine) &&
                                       says(params, "dtype", MEASURED[i].dtype)))
        i++;
    return i;
}

bool burn_reaches_measured_rate(const json_t *row)
{
    const size_t i = find_measured(json_object_get(row, "params"));
    return i < COUNT_OF(MEASURED) && number_under(row, "metrics", "tflops") >=
                                         (1 - DEFAULT_TOLERANCE) * MEASURED[i].rates[MODEL_H200];
}

static struct usual_rates usual_rates(const json_t *params, const json_t *device)
{
    const bool is_tuned = says(params, "engine", "tuned");
    /* From Hopper on, the portable kernel's fp8 is widened, and runs at the rate of fp16. */
    const bool is_widened = says(params, "dtype", "fp8") && says(params, "engine", "portable");
    struct usual_rates usual = {.of_family = is_tuned ? FAMILY_PART_OF_PEAK : 0,
                                .of_any = is_widened ? 0.5 : 1,
                                .of_chip = can_near_peak(params, device) ? CHIP_PART_OF_PEAK : 0};
    const size_t i = find_measured(params);
    for (int model = 0; i < COUNT_OF(MEASURED) && model < MEASURED_MODELS; model++)
        usual.of_model[model] = MEASURED[i].rates[model] / MEASURED[i].peak;
    return usual;
}

static void classify_burn(struct row_speed *own, const struct speed_context *context)
{
    const json_t *params = json_object_get(own->row, "params");
    const double size = number_under(own->row, "params", "size");
    if (seconds_of(own->row) < MIN_SECONDS || is_pulsed(own->row))
        own->speed.kind = SPEED_NOISY;
    else if (seconds_of(own->row) < MIN_STEADY_SECONDS && own->speed.kind == SPEED_STEADY)
        own->speed.kind = SPEED_ROUGH;
    own->is_launch_bound = size < MIN_STEADY_SIZE;
    own->peak = peak_of(params, own->device);
    if (!(size < MIN_SIZE_FOR_FLOOR))
        speed_set_floor(own, context, usual_rates(params, own->device));
}

static void name_burn(const json_t *row, struct speed_names *names)
{
    const json_t *params = json_object_get(row, "params");
    const bool is_tensor = says(params, "dtype", "fp64") && says(params, "kernel", "mma");
    speed_label_add(names, TEXT_LIST(text_in(params, "dtype"), is_tensor ? "tensor" : "",
                                     is_pulsed(row) ? "pulses" : "burn"));
    names->size = number_under(row, "params", "size");
    names->unit = says(params, "dtype", "int8") ? "TOP/s" : "TFLOP/s";
    if (is_unsettled(row, NULL))
        snprintf(names->length, sizeof names->length, "under %g s", SETTLED_SECONDS);
}

const struct workload_speeds BURN_SPEEDS = {
    .test = "burn",
    .metrics = {"tflops", "seconds"},
    .is_required_in_baseline = true,
    .ignored_params = TEXT_LIST("mode", "duration_s", "iterations", "batch_duration_s"),
    .variant = is_unsettled,
    .classify = classify_burn,
    .name = name_burn,
};
