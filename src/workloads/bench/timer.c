#include "workloads/bench/timer.h"

#include <math.h>
#include <sched.h>
#include <sys/param.h>

#include "core/clock.h"
#include "device/room.h"
#include "task/wait.h"
#include "telemetry/health_state.h"
#include "workloads/bench/options.h"

/* Runs are untimed until they have filled this time, or reached the number below. */
#define WARM_UP_SECONDS 0.01
/* Shorter runs gain little from being side by side. */
#define MIN_SECONDS_AT_ONCE 5e-3
/* Runs this long show how steady the host is. */
#define MIN_SECONDS_FOR_NOISE 2e-4
/* On a steady host: how much slower runs side by side may be than a run alone. */
#define TOLERANCE_AT_ONCE 0.1
#define MAX_MARGIN_FOR_NOISE 0.1
#define MIN_SLEEP 5e-5
#define MAX_SLEEP 0.02
/* The system reports one last-level cache, but a large CPU has several. */
#define CACHE_A_CORE (UINT64_C(4) << 20)

enum {
    MAX_WARM_UPS = 3,
    /* After this many long runs alone, the time of a longer one can be worked out. */
    MIN_RUNS_ALONE = 4,
    /* No cache evicts strictly by age. */
    FLUSH_CACHES = 3,
};

struct cpu_gate {
    const uint64_t *word;
    uint64_t ticket;
};

uint64_t cache_to_outgrow(const struct target *target)
{
    const uint64_t of_cores = target->facts.kind == DEVICE_CPU ? target->units * CACHE_A_CORE : 0;
    return MAX(cache_bytes(&target->facts), of_cores);
}

uint64_t timer_bytes(const struct bench_options *settings, const struct target *target)
{
    return settings->is_cold ? FLUSH_CACHES * cache_to_outgrow(target) : 0;
}

bool timer_wait(struct kernel_timer *timer)
{
    return sweeper_collect(&timer->sweeper, timer->extra_timeout);
}

bool timer_open(struct kernel_timer *timer, struct task *task)
{
    struct device *device = task->device;
    *timer = (struct kernel_timer){
        task, device, bench_with_defaults(*bench_options_of(task->request)),
        .injector.injection = task->request->injection, .max_runs_at_once = MAX_RUNS_AT_ONCE};
    if (!sweeper_open(&timer->sweeper, task, device))
        return false;
    const uint64_t bytes = timer_bytes(&timer->settings, &device->target);
    if (bytes == 0)
        return true;
    /* It is written once, since pages that were never written would all map to one page. */
    void *memory = device->ops->allocate(device, bytes);
    sweeper_sweep(
        &timer->sweeper,
        (struct sweep){.destination = memory, .bytes = bytes, .written.kind = PATTERN_ADDRESS});
    timer->flush = (struct sweep){.source = memory, .bytes = bytes};
    return timer_wait(timer);
}

/* This also has every thread awake when the timing starts. */
static void await_gate(const void *argument, struct cpu_thread thread)
{
    const struct cpu_gate *gate = argument;
    while (__atomic_load_n(gate->word, __ATOMIC_ACQUIRE) < gate->ticket &&
           !__atomic_load_n(thread.closing, __ATOMIC_RELAXED))
        sched_yield();
}

static void hold(struct kernel_timer *timer)
{
    sweeper_hold(&timer->sweeper);
    const struct cpu_gate gate = {(const uint64_t *)timer->sweeper.gate_word.start,
                                  timer->sweeper.ticket};
    if (!timer_is_on_gpu(timer))
        cpu_launch(timer->device, await_gate, &gate, sizeof gate);
}

/* Polls rarely, since each wake-up takes a core from the kernel that is being timed. */
bool timer_sleep_until_done(struct kernel_timer *timer, double expected)
{
    clock_sleep(fmin(expected + MIN_SLEEP, MAX_SLEEP));
    struct device_wait wait = {MARK_END, .sleep_fraction = 0.5,
                               .min_sleep = fmax(expected / 4, MIN_SLEEP), .max_sleep = MAX_SLEEP};
    return task_wait(timer->task, timer->device, &wait, 0);
}

/* On entry, `seconds` holds the time of the previous run. */
static bool time_on_queue(struct kernel_timer *timer, struct timed_op *op, double *seconds)
{
    struct device *device = timer->device;
    if (!op->counts_submission)
        hold(timer);
    else if (!timer_wait(timer))
        return false;
    device->ops->mark(device, MARK_START);
    const bool launched = op->launch(op);
    device->ops->mark(device, MARK_END);
    sweeper_release(&timer->sweeper);
    if (!launched || (!timer_is_on_gpu(timer) && !timer_sleep_until_done(timer, *seconds)))
        return false;
    /* The CPU is done by now, but only timer_wait() verifies that a flush ran. */
    if ((timer_is_on_gpu(timer) || timer->flush.bytes > 0) && !timer_wait(timer))
        return false;
    *seconds = sweeper_seconds(&timer->sweeper);
    return !device_failed(device);
}

static bool time_on_caller(struct kernel_timer *timer, struct timed_op *op, double *seconds)
{
    if (timer->flush.bytes > 0 && !timer_wait(timer))
        return false;
    const double start = clock_now();
    const bool launched = op->launch(op);
    *seconds = clock_now() - start;
    return launched && timer->task->heartbeat(timer->task, true);
}

static bool run_once(struct kernel_timer *timer, struct timed_op *op, double *seconds)
{
    if (!op->reset(op))
        return false;
    if (timer->flush.bytes > 0)
        sweeper_sweep(&timer->sweeper, timer->flush);
    return (op->runs_on_caller ? time_on_caller : time_on_queue)(timer, op, seconds) &&
           op->check(op);
}

static void note_clock_reasons(struct timing *timing, double reasons)
{
    timing->knows_clock_reasons |= !isnan(reasons);
    for (enum slowdown kind = 0; kind < SLOWDOWN_COUNT; kind++)
        timing->slowdowns |= (unsigned)is_slowed(reasons, kind) << kind;
}

static void add_sample(struct kernel_timer *timer, struct timing *timing, double seconds)
{
    /* To the nanosecond, so that the result's statistics are those of its samples. */
    timing->seconds[timing->count++] = fmax(round(seconds * 1e9), 1) / 1e9;
    note_clock_reasons(timing, timer->task->clock_reasons);
}

static double mean_of(struct running_mean mean)
{
    return mean.sum / MAX(mean.count, 1U);
}

static void add_to(struct running_mean *mean, double value)
{
    mean->sum += value;
    mean->count++;
}

/* On a host that others keep busy, one run alone may be much faster than the next. So all rounds
 * of this width are judged together, with a margin of two standard errors. */
static bool are_slower_at_once(struct kernel_timer *timer, double round, double alone)
{
    add_to(&timer->slowdown, round / alone - 1);
    const double margin = 2 * mean_of(timer->noise) / sqrt(timer->slowdown.count);
    return mean_of(timer->slowdown) > TOLERANCE_AT_ONCE + fmin(margin, MAX_MARGIN_FOR_NOISE);
}

/* Busy cores may slow each other, by their clock, a shared cache or a quota. A round of samples
 * that shows this is dropped, and all later ones are half as wide. */
static bool sample_at_once(struct kernel_timer *timer, struct timed_op *op, uint32_t samples,
                           double alone)
{
    const uint32_t width = MIN(op->max_runs_at_once, timer->max_runs_at_once);
    for (uint32_t runs; (runs = MIN(width, samples - op->timing.count)) > 1;) {
        double seconds[MAX_RUNS_AT_ONCE] = {alone};
        if (!op->run_at_once(op, runs, seconds))
            return false;
        if (problem_is_set(&op->fault) ||
            are_slower_at_once(timer, statistics_of(seconds, runs).mean, alone)) {
            timer->max_runs_at_once = width / 2;
            timer->slowdown = (struct running_mean){0};
            break;
        }
        for (uint32_t i = 0; i < runs; i++)
            add_sample(timer, &op->timing, seconds[i]);
    }
    return true;
}

/* 0 if it is not known. */
static double expected_alone(const struct timed_op *op)
{
    const bool is_known = op->item_seconds && op->item_seconds->count >= MIN_RUNS_ALONE;
    return is_known ? op->items * mean_of(*op->item_seconds) : 0;
}

bool timer_measure(struct kernel_timer *timer, struct timed_op *op, uint32_t samples)
{
    struct timing *timing = &op->timing;
    *timing = (struct timing){0};
    timer->extra_timeout = op->extra_timeout;
    const bool can_be_at_once = op->max_runs_at_once > 1 && timer->flush.bytes == 0;
    if (can_be_at_once && expected_alone(op) >= MIN_SECONDS_AT_ONCE &&
        !sample_at_once(timer, op, samples, expected_alone(op)))
        return false;
    double seconds = 0;
    double warm_for = 0;
    for (uint32_t run = 0; timing->count < samples && !problem_is_set(&op->fault); run++) {
        const bool is_warm = run >= MAX_WARM_UPS || warm_for >= WARM_UP_SECONDS;
        const double previous = seconds;
        if (!run_once(timer, op, &seconds))
            return false;
        warm_for += seconds;
        /* Runs side by side find their cores cold too, which is nothing to a run this long. */
        const bool is_long = can_be_at_once && seconds >= MIN_SECONDS_AT_ONCE;
        if ((!is_warm && !is_long) || problem_is_set(&op->fault))
            continue;
        if (can_be_at_once && previous >= MIN_SECONDS_FOR_NOISE)
            add_to(&timer->noise, fmax(seconds, previous) / fmin(seconds, previous) - 1);
        if (is_long && op->item_seconds)
            add_to(op->item_seconds, seconds / op->items);
        add_sample(timer, timing, seconds);
        if (is_long && !sample_at_once(timer, op, samples, seconds))
            return false;
    }
    if (problem_is_set(&op->fault))
        timing->count = 0;
    timer->extra_timeout = 0;
    return true;
}
