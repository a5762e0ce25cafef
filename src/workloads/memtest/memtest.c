/* `memtest`: runs the script's march elements over the region, pass after pass. */
#include "device/peaks.h"
#include "task/support.h"
#include "workloads/memtest/outcome.h"

/* An H100 reaches 92% of its peak, and an H200 89%. */
#define USUAL_PART_OF_PEAK 0.82
#define SLOW_TEST_SECONDS 0.8

struct memtest {
    struct task *task;
    struct sweeper sweeper;
    struct region region;
    struct injector injector;
    struct memtest_tally tally;
    double began, publish_due;
    bool last_descended;
    bool should_end; /* the time is up, or there are too many errors to count */
};

static uint64_t bytes_moved_by(const struct sweep *sweep)
{
    const uint64_t spared = sweep->spares_chosen_lines ? sweep->bytes / MODULO_PERIOD : 0;
    return (sweep->source ? sweep->bytes : 0) + (sweep->destination ? sweep->bytes - spared : 0);
}

/* Injected faults strike the fill with which a pattern begins, at its first word. */
static void queue_chunk(struct memtest *test, const struct march_element *element, uint32_t chunk)
{
    const struct sweep sweep = region_sweep(&test->region, chunk, element);
    const bool is_fill = element->from == NO_PART && element->to == WHOLE && chunk == 0 &&
                         !element->spares_chosen_lines;
    const enum injection_kind fault =
        is_fill ? injector_next_fault(&test->injector, test->tally.seconds) : INJECT_NOTHING;
    sweeper_sweep(&test->sweeper,
                  sweep_part(sweep, fault == INJECT_STALE ? VECTOR_BYTES : 0, sweep.bytes));
    if (fault != INJECT_NOTHING && fault != INJECT_STALE)
        sweeper_inject_fault(&test->sweeper,
                             injected_fault_of(fault, sweep.destination, sweep.bytes));
}

static void update_progress(struct memtest *test)
{
    struct memtest_tally *tally = &test->tally;
    const double duration = memtest_options_of(test->task->request)->duration;
    const bool is_first_fault = tally->errors.words == 0 && test->sweeper.found->errors > 0;
    errors_add(&tally->errors, test->sweeper.found, tally->pattern);
    tally->seconds = clock_now() - test->began - test->sweeper.seconds_suspended;
    test->should_end =
        (duration > 0 && tally->seconds >= duration) || tally->errors.words >= MAX_COUNTED_WORDS;
    if (publish_is_due(&test->publish_due, is_first_fault)) {
        memtest_update(test->task, tally);
        test->task->publish(test->task);
    }
}

/* False if the element was cut short. */
static bool run_element(struct memtest *test, const struct march_element *element)
{
    const struct region *region = &test->region;
    struct memtest_tally *tally = &test->tally;
    struct device *device = test->task->device;
    /* A GPU gets through all chunks quickly, so the host waits for it only after the last. */
    const bool is_gpu = device->target.facts.kind == DEVICE_GPU;
    uint64_t moved = 0;
    uint64_t compared = 0;
    tally->pattern = script_pattern_name(element->pattern);
    device->ops->mark(device, MARK_START);
    region_flush(region, &test->sweeper, element, test->last_descended);
    test->last_descended = element->descends;
    for (uint32_t done = 0; done < region->count; done++) {
        if (test->should_end)
            return false;
        const uint32_t chunk = element->descends ? region->count - 1 - done : done;
        const struct sweep sweep = region_sweep(region, chunk, element);
        queue_chunk(test, element, chunk);
        moved += bytes_moved_by(&sweep);
        compared += sweep.expected.kind != PATTERN_NONE ? sweep.bytes : 0;
        if (is_gpu && done + 1 < region->count)
            continue;
        device->ops->mark(device, MARK_END);
        if (!sweeper_collect(&test->sweeper, 0))
            return false;
        tally->busy_seconds += is_gpu ? sweeper_seconds(&test->sweeper) : 0;
        tally->bytes_moved += moved;
        tally->bytes_tested = compared > tally->bytes_tested ? compared : tally->bytes_tested;
        moved = 0;
        update_progress(test);
    }
    return true;
}

static bool run_pass(struct memtest *test, uint64_t pass)
{
    struct script script;
    const struct memtest_options *options = memtest_options_of(test->task->request);
    script_make(&script, memtest_patterns(options),
                mix64(test->task->request->settings.seed + mix64(pass)));
    for (uint32_t i = 0; i < script.count; i++) {
        if (!run_element(test, &script.elements[i]))
            return false;
        test->tally.passes = (double)pass + (i + 1.0) / script.count;
        test->tally.patterns_done +=
            i + 1 == script.count || script.elements[i + 1].pattern != script.elements[i].pattern;
    }
    return true;
}

/* A pause of the host between two launches counts as the GPU's time, and 30 ms would fail the rate
 * of one short pass. */
static bool needs_more_time(const struct memtest *test)
{
    const struct request *request = test->task->request;
    const double peak = peak_memory_bytes_per_second(&request->target.facts);
    return memtest_options_of(request)->goes_on_if_slow &&
           (double)test->tally.bytes_moved < USUAL_PART_OF_PEAK * peak * test->tally.seconds;
}

static void run_memtest(struct task *task)
{
    struct memtest test = {task, .injector.injection = task->request->injection};
    if (!sweeper_open(&test.sweeper, task, task->device) || !region_allocate(&test.region, task))
        return;
    test.tally.region = &test.region;
    const uint64_t passes = memtest_passes(memtest_options_of(task->request));
    task->enter(task, PHASE_LOAD);
    test.began = clock_now();
    uint64_t pass = 0;
    while ((passes == 0 || pass < passes) && run_pass(&test, pass))
        pass++;
    bool has_ended = passes > 0 && pass == passes;
    const bool goes_on = has_ended && needs_more_time(&test);
    while (goes_on && has_ended && test.tally.seconds < SLOW_TEST_SECONDS)
        has_ended = run_pass(&test, pass++);
    has_ended |= test.should_end;
    if (has_ended)
        test.tally.pattern = NULL;
    memtest_update(task, &test.tally);
    if (has_ended)
        memtest_conclude(task, &test.tally);
    set_has_verified_work(task->device, test.tally.bytes_tested > 0);
}

static bool prepare_memtest(const struct request *request, struct test_plan *test_plan,
                            struct problem *problem)
{
    const struct target *target = &request->target;
    if (!has_kernels_for(target, problem))
        return false;
    const uint64_t asked = region_bytes_asked(request, target->facts.memory_bytes);
    if (asked == 0)
        return problem_usage(problem, "--mem: the least is %d bytes.", REGION_GRAIN);
    const double room = (double)target->facts.memory_bytes / target->memory_sharers;
    if ((double)asked > room) {
        problem_set(problem, FINDING_OUT_OF_MEMORY,
                    "--mem %s does not fit in the memory of device %s, which has %s.",
                    format_bytes((double)asked).text, target->id, format_bytes(room).text);
        return problem_advise(problem,
                              "Ask for less, or for a part of what is free, such as 90%%.");
    }
    return test_plan_add(test_plan, memtest_row(request),
                         (struct step_plan){.seconds = memtest_options_of(request)->duration},
                         problem);
}

const struct workload MEMTEST_WORKLOAD = {
    .name = "memtest",
    .view = &MEMTEST_VIEW,
    .summary = "write patterns over the memory, and verify every byte",
    .examples = {{"gpukiln memtest", "one pass over the memory"},
                 {"gpukiln memtest --duration 10m", "look for rare errors"}},
    .shared_options = OPTIONS_OF_A_TEST,
    .options = &MEMTEST_OPTIONS,
    .prepare = prepare_memtest,
    .run = run_memtest,
    .speeds = &MEMTEST_SPEEDS,
};
