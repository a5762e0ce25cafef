/* Times anything that can be launched: warm-up, the cache, the markers, and a check of each run. */
#pragma once

#include "core/statistics.h"
#include "kernels/sweep/errors.h"
#include "kernels/sweep/sweeper.h"
#include "workloads/bench/options.h"

enum {
    /* Runs of a one-core kernel that are timed side by side, each on a core of its own. */
    MAX_RUNS_AT_ONCE = 16
};

struct running_mean {
    double sum;
    uint32_t count;
};

struct kernel_timer {
    struct task *task;
    struct device *device;
    struct bench_options settings; /* with the defaults */
    struct sweeper sweeper;
    struct injector injector;
    struct sweep flush; /* it reads enough to empty the cache */
    double began;
    double extra_timeout; /* of the operation that is being timed */
};

struct timing {
    uint32_t count; /* 0 after a fault */
    double seconds[MAX_SAMPLES];
    bool knows_clock_reasons;
    unsigned slowdowns; /* a bit for each enum slowdown */
};

/* An operation to time. Its owner embeds it as the first member. Each function gives false if the
 * device has failed or the task should stop. */
struct timed_op {
    bool (*reset)(struct timed_op *op);
    bool (*launch)(struct timed_op *op);
    /* Called when the launch has ended. Leaves wrong results in `fault`. */
    bool (*check)(struct timed_op *op);
    /* Resets, times and checks `runs` runs side by side. On entry, seconds[0] is the time
     * of one. It is needed only if `max_runs_at_once` is more than 1. */
    bool (*run_at_once)(struct timed_op *op, uint32_t runs, double *seconds);
    uint32_t max_runs_at_once;
    /* If its time is in proportion to a number of items: that number, and the seconds for each in
     * the long runs alone so far, of this and of smaller numbers. */
    double items;
    struct running_mean *item_seconds;
    struct problem fault;
    struct timing timing;
    double extra_timeout;   /* seconds without progress that it may take, beyond --timeout */
    bool runs_on_caller;    /* it runs on the calling thread, and not in the device's queue */
    bool counts_submission; /* the queue is not held while the host fills it */
};

/* The bytes that the target's caches may hold together. */
uint64_t cache_to_outgrow(const struct target *target);

/* The device memory that the timer needs for flushing the cache. */
uint64_t timer_bytes(const struct bench_options *settings, const struct target *target);

/* Here and below, false means that the device has failed or that the task should stop. */
bool timer_open(struct kernel_timer *timer, struct task *task);

/* Waits for all that is queued. */
bool timer_wait(struct kernel_timer *timer);

/* On the CPU: waits for MARK_END, which is `expected` in about that many seconds. */
bool timer_sleep_until_done(struct kernel_timer *timer, double expected);

/* Warms up, and then times `samples` runs into the operation's `timing`. */
bool timer_measure(struct kernel_timer *timer, struct timed_op *op, uint32_t samples);

static inline bool timer_is_on_gpu(const struct kernel_timer *timer)
{
    return timer->device->target.facts.kind == DEVICE_GPU;
}
