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
/* How far the mean of runs side by side may lie from the time of a run alone. */
#define TOLERANCE_AT_ONCE 0.03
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
    *timer =
        (struct kernel_timer){task, device, bench_with_defaults(*bench_options_of(task->request)),
                              .injector.injection = task->request->injection};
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

/* The time of a run alone. The mean of several, scaled by their items, is steadier than the
 * `latest` one, and is known before the first. */
static double time_alone(const struct timed_op *op, double latest)
{
    const struct running_mean *earlier = op->item_seconds;
    const bool is_known = earlier && earlier->count >= MIN_RUNS_ALONE;
    return is_known ? op->items * earlier->sum / earlier->count : latest;
}

/* Takes samples `*width` at a time. Busy cores may slow each other, by their clock, a shared cache
 * or a quota. So a round counts only if it is as fast as a run `alone`, and otherwise the width is
 * halved. */
static bool sample_at_once(struct kernel_timer *timer, struct timed_op *op, uint32_t samples,
                           double alone, uint32_t *width)
{
    for (uint32_t runs;
         alone >= MIN_SECONDS_AT_ONCE && (runs = MIN(*width, samples - op->timing.count)) > 1;) {
        double seconds[MAX_RUNS_AT_ONCE] = {alone};
        if (!op->run_at_once(op, runs, seconds))
            return false;
        if (problem_is_set(&op->fault) ||
            fabs(statistics_of(seconds, runs).mean / alone - 1) > TOLERANCE_AT_ONCE) {
            *width = runs / 2;
            break;
        }
        for (uint32_t i = 0; i < runs; i++)
            add_sample(timer, &op->timing, seconds[i]);
    }
    return true;
}

bool timer_measure(struct kernel_timer *timer, struct timed_op *op, uint32_t samples)
{
    struct timing *timing = &op->timing;
    *timing = (struct timing){0};
    timer->extra_timeout = op->extra_timeout;
    uint32_t width = timer->flush.bytes > 0 ? 1 : op->max_runs_at_once;
    const bool can_be_at_once = width > 1;
    if (!sample_at_once(timer, op, samples, time_alone(op, 0), &width))
        return false;
    double seconds = 0;
    double warm_for = 0;
    for (uint32_t run = 0; timing->count < samples && !problem_is_set(&op->fault); run++) {
        const bool is_warm = run >= MAX_WARM_UPS || warm_for >= WARM_UP_SECONDS;
        if (!run_once(timer, op, &seconds))
            return false;
        warm_for += seconds;
        /* Runs side by side find their cores cold too, which is nothing to a run this long. */
        const bool is_long = can_be_at_once && seconds >= MIN_SECONDS_AT_ONCE;
        if ((!is_warm && !is_long) || problem_is_set(&op->fault))
            continue;
        if (is_long && op->item_seconds) {
            op->item_seconds->sum += seconds / op->items;
            op->item_seconds->count++;
        }
        add_sample(timer, timing, seconds);
        if (is_long && !sample_at_once(timer, op, samples, time_alone(op, seconds), &width))
            return false;
    }
    if (problem_is_set(&op->fault))
        timing->count = 0;
    timer->extra_timeout = 0;
    return true;
}
