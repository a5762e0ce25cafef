#include "workloads/check/burns.h"

#include <math.h>

#include "device/peaks.h"
#include "workloads/burn/engine_list.h"
#include "workloads/burn/speeds.h"

#define GPU_SECONDS 43.0
#define CPU_SECONDS 13.0
#define QUICK_BURN_SECONDS 2.9
#define QUICK_SMTEST_SECONDS 1.8
/* The shortest burn whose speed is judged. */
#define INSTANT_BURN_SECONDS 0.4
/* smtest always ends its first pass. */
#define INSTANT_SMTEST_SECONDS 1e-3
/* Long enough for the health rules to tell a slow card from a brief dip in its clock. */
#define SLOWED_BURN_SECONDS 3.0
/* Of the burns' time. The hottest burn gets much, so that the card reaches its full temperature. */
#define HOTTEST_PART 0.5
#define QUICK_HOTTEST_PART 0.4
/* With the memory test and the copies, that is over a quarter of the whole check. */
#define SMTEST_PART 0.35
/* smtest does not shorten the burns below this, so that their speed can still be judged. */
#define MIN_BURN_SECONDS 5.4
/* The speed of a shorter burn is judged only roughly. */
#define MIN_EXTRA_SECONDS 0.85
/* A check this long gives the memory test a part of its time, instead of one pass. */
#define SOAK_SECONDS 300.0
#define MEMORY_PART_OF_SOAK 0.1
#define MAX_PULSE 0.25

enum {
    MIN_PULSES = 4,
};

struct burn_list {
    uint32_t count;
    /* Each precision, a pulsed burn, and a second one in fp64. */
    struct burn_options burns[DTYPE_COUNT + 2];
};

static struct burn_options *add_burn(struct burn_list *list, enum dtype dtype,
                                     enum engine_choice engine)
{
    list->burns[list->count] = (struct burn_options){.dtypes = {.count = 1, {dtype}}, engine};
    return &list->burns[list->count++];
}

/* The most useful come first, since a short check keeps only a few. The pulsed burn is second, so
 * that all GPUs of the machine are still at the same step and pulse together. */
static void add_extra_burns(struct burn_list *list, const struct request *request)
{
    static const enum dtype DTYPES[] = {DTYPE_FP32, DTYPE_FP64, DTYPE_FP8,
                                        DTYPE_INT8, DTYPE_TF32, DTYPE_FP16};
    const struct device_facts *facts = &request->target.facts;
    const enum engine_choice engine = check_options_of(request)->engine;
    const enum dtype hottest = list->burns[0].dtypes.dtypes[0];
    if (facts->kind == DEVICE_GPU)
        add_burn(list, hottest, engine)->pulse_on = MAX_PULSE;
    for (size_t i = 0; i < COUNT_OF(DTYPES); i++) {
        if (DTYPES[i] != hottest && device_has_dtype(facts, DTYPES[i]))
            add_burn(list, DTYPES[i], engine);
    }
    /* The other fp64 burn leaves the ordinary cores idle. */
    if (engine == ENGINE_AUTO && peak_of_tensor_fp64(facts).per_second > 0)
        add_burn(list, DTYPE_FP64, ENGINE_PORTABLE);
}

static void divide_time(struct burn_list *list, double seconds, double hottest_part, bool may_drop)
{
    const double of_extras = (1 - hottest_part) * seconds;
    while (may_drop && list->count > 1 && of_extras / (list->count - 1) < MIN_EXTRA_SECONDS)
        list->count--;
    const bool is_even = !may_drop || list->count == 1;
    for (uint32_t i = 0; i < list->count; i++)
        list->burns[i].duration = is_even  ? seconds / list->count
                                  : i == 0 ? seconds - of_extras
                                           : of_extras / (list->count - 1);
}

/* A rough rate is enough only where it can be held against a measured one: see run_burns(). */
static double instant_burn_seconds(const struct request *request)
{
    const struct device_facts *facts = &request->target.facts;
    const bool may_be_rough =
        facts->kind == DEVICE_CPU ||
        (gpu_capability(facts) == HOPPER_CAPABILITY && !request->settings.limits.is_strict);
    return may_be_rough ? INSTANT_BURN_SECONDS : MIN_STEADY_SECONDS;
}

struct check_times check_times_of(const struct request *request)
{
    const struct check_options *options = check_options_of(request);
    if (options->is_instant)
        return (struct check_times){instant_burn_seconds(request),
                                    .smtest = INSTANT_SMTEST_SECONDS};
    if (options->is_quick)
        return (struct check_times){QUICK_BURN_SECONDS, .smtest = QUICK_SMTEST_SECONDS};
    const double usual = request->target.facts.kind == DEVICE_GPU
                             ? GPU_SECONDS - loopback_seconds(&options->loopback)
                             : CPU_SECONDS;
    const double whole = options->duration > 0 ? options->duration : usual;
    const double memory = whole >= SOAK_SECONDS ? MEMORY_PART_OF_SOAK * whole : 0;
    const double burns =
        fmax((1 - SMTEST_PART) * (whole - memory), fmin(whole - memory, MIN_BURN_SECONDS));
    return (struct check_times){burns, burns * SMTEST_PART / (1 - SMTEST_PART), memory};
}

static struct request burn_request(const struct request *of_check, struct burn_options burn)
{
    struct request request = *of_check;
    burn.size = check_options_of(of_check)->size;
    burn.pulse_on = burn.pulse_off = fmin(burn.pulse_on, burn.duration / (2 * MIN_PULSES));
    request.step = 0;
    REQUEST_SET_OPTIONS(&request, burn);
    return request;
}

/* With the precisions and the engine as the user gave them. */
static struct request request_as_given(const struct request *request)
{
    const struct check_options *options = check_options_of(request);
    return burn_request(
        request, (struct burn_options){.dtypes = options->dtypes, .engine = options->engine});
}

static bool list_burns(struct burn_list *list, const struct request *request,
                       struct problem *problem)
{
    struct engine_list chosen;
    const struct request given = request_as_given(request);
    if (!engine_list_make(&chosen, &given, problem))
        return false;
    *list = (struct burn_list){0};
    for (uint32_t i = 0; i < chosen.count; i++)
        add_burn(list, chosen.engines[i].dtype, check_options_of(request)->engine);
    const struct dtype_list *named = &check_options_of(request)->dtypes;
    const bool is_default = named->count == 0 && !named->all && !named->prefers_tf32;
    if (is_default)
        add_extra_burns(list, request);
    divide_time(list, check_times_of(request).burns,
                check_options_of(request)->is_quick ? QUICK_HOTTEST_PART : HOTTEST_PART,
                is_default);
    return true;
}

static bool prepare_burns(const struct request *request, struct test_plan *test_plan,
                          struct problem *problem)
{
    struct burn_list list;
    if (!list_burns(&list, request, problem))
        return false;
    for (uint32_t i = 0; i < list.count; i++) {
        const struct request burn = burn_request(request, list.burns[i]);
        if (!BURN_WORKLOAD.prepare(&burn, test_plan, problem))
            return false;
    }
    const struct request given = request_as_given(request);
    engine_list_explain(&given, test_plan);
    return true;
}

/* Its row takes the place of the one that has passed. */
static void burn_again(struct task *task, struct burn_options longer, double seconds)
{
    longer.duration = seconds;
    const struct request burn = burn_request(task->request, longer);
    struct test_plan plan = test_plan_new();
    if (BURN_WORKLOAD.prepare(&burn, &plan, &task->device->problem)) {
        json_object_update(task->row, json_array_get(plan.rows, 0));
        json_array_clear(task->findings);
        run_part(&BURN_WORKLOAD, &burn, task);
    }
    test_plan_free(&plan);
}

static void run_burns(struct task *task)
{
    struct burn_list list;
    if (!list_burns(&list, task->request, &task->device->problem))
        return;
    const struct burn_options options = list.burns[task->request->step];
    const struct request burn = burn_request(task->request, options);
    run_part(&BURN_WORKLOAD, &burn, task);
    if (!check_options_of(task->request)->is_instant || verdict_of(task->row) != KILN_PASS ||
        !task->heartbeat(task, true))
        return;
    if (task->is_slowed) {
        /* Only the short burn can be compared with those of the other GPUs and of a baseline. */
        task->add_row(task, json_incref(task->row));
        burn_again(task, options, SLOWED_BURN_SECONDS);
    } else if (task->request->target.facts.kind == DEVICE_GPU &&
               options.duration == INSTANT_BURN_SECONDS && !burn_reaches_measured_rate(task->row)) {
        burn_again(task, options, MIN_STEADY_SECONDS);
    }
}

const struct workload CHECK_BURNS = {
    .options = &CHECK_OPTIONS, .prepare = prepare_burns, .run = run_burns};
