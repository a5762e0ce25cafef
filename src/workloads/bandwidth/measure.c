#include "workloads/bandwidth/measure.h"

#include <math.h>
#include <sys/param.h>

#include "core/statistics.h"

/* A copy engine gives no sign of life. No working link is slower than this, in bytes a second. */
#define SLOWEST_LINK 1e8
#define BUSY_SECONDS 2e-3
/* A copy of pageable memory blocks, so a long one is cut up. */
#define BLOCKING_STEP_BYTES (UINT64_C(1) << 30)

enum {
    /* They fit in a device's queue while it is held. */
    MOST_COPIES = 100
};

static struct pattern data_of(const struct trial *trial, const struct leg *leg)
{
    return leg->source ? leg->source->pattern
                       : (struct pattern){PATTERN_RANDOM, .seed = trial->seed};
}

static struct chase chase_of(const struct trial *trial, uint32_t sample)
{
    /* The first begins where an injected fault lies. */
    return (struct chase){(const uint64_t *)trial->legs[0].sink->span.on_device,
                          trial->bytes / WORD_BYTES - 1, .state = mix64(sample)};
}

static void copy_by_engine(const struct trial *trial, const struct leg *leg, uint64_t skipped)
{
    struct device *device = leg->mover->device;
    const uint64_t step =
        trial->path.memory == MEMORY_PAGEABLE ? BLOCKING_STEP_BYTES : trial->bytes;
    for (uint64_t offset = skipped; offset < trial->bytes; offset += step) {
        char *to = leg->sink->span.start + offset;
        const char *from = leg->source->span.start + offset;
        const uint64_t bytes = MIN(step, trial->bytes - offset);
        if (offset > skipped)
            leg->mover->task->attend(leg->mover->task, true);
        if (route_of(trial->path) == ROUTE_PEER_LINK)
            cuda_copy_to_peer(device, leg->sink->sweeper->device, to, from, bytes);
        else
            device->ops->copy(device, to, from, bytes);
    }
}

static void queue_once(const struct trial *trial, const struct leg *leg, uint32_t sample,
                       uint64_t skipped)
{
    char *sink = leg->sink->span.on_device;
    const struct pattern data = data_of(trial, leg);
    const struct sweep read = {.source = sink, .bytes = trial->bytes, .expected = data};
    const struct sweep write = {.destination = sink, .bytes = trial->bytes, .written = data};
    if (trial->path.is_latency)
        sweeper_chase(leg->mover, chase_of(trial, sample));
    else if (!leg->source)
        sweeper_sweep(leg->mover,
                      only_reads(trial->path) ? read : sweep_part(write, skipped, trial->bytes));
    else if (trial->path.method == METHOD_ENGINE)
        copy_by_engine(trial, leg, skipped);
    else
        sweeper_copy(leg->mover, sink + skipped, leg->source->span.on_device + skipped,
                     trial->bytes - skipped, route_of(trial->path) != ROUTE_ON_DEVICE);
}

static void queue_legs(const struct trial *trial, uint32_t sample, uint64_t skipped)
{
    for (uint32_t i = 0; i < legs_of(trial->path); i++)
        queue_once(trial, &trial->legs[i], sample, i == 0 ? skipped : 0);
}

/* The CPU has one queue for both legs. */
static uint32_t movers_of(const struct trial *trial)
{
    return goes_both_ways(trial->path) && trial->legs[1].mover != trial->legs[0].mover ? 2 : 1;
}

static void mark_movers(const struct trial *trial, enum sweeper_marker marker)
{
    for (uint32_t i = 0; i < movers_of(trial); i++)
        trial->legs[i].mover->device->ops->mark(trial->legs[i].mover->device, marker);
}

/* The queues are held until they are full, so that the cost of launching is not timed. Returns the
 * time until both legs had ended, or NaN as a sweeper returns false. */
static double run_copies(const struct trial *trial, uint32_t copies, uint32_t sample,
                         uint64_t skipped)
{
    const bool can_hold = trial->path.memory != MEMORY_PAGEABLE;
    for (uint32_t i = 0; can_hold && i < movers_of(trial); i++)
        sweeper_hold(trial->legs[i].mover);
    /* The first copy to the host has to take the buffer out of the caches of the cores that checked
     * it. A lone copy gets no lead, so that it is still the one whose data is seen. */
    if (route_of(trial->path) == ROUTE_HOST_LINK && can_hold && copies > 1)
        queue_legs(trial, sample, skipped);
    mark_movers(trial, MARK_START);
    for (uint32_t copy = 0; copy < copies; copy++)
        queue_legs(trial, sample, skipped);
    mark_movers(trial, MARK_END);
    for (uint32_t i = 0; i < movers_of(trial); i++)
        sweeper_release(trial->legs[i].mover);

    const bool crosses_link = route_of(trial->path) != ROUTE_ON_DEVICE && !trial->path.is_latency;
    const double patience = crosses_link ? (double)trial->bytes * copies / SLOWEST_LINK : 0;
    double seconds = 1e-9;
    for (uint32_t i = 0; i < movers_of(trial); i++) {
        if (!sweeper_collect(trial->legs[i].mover, patience))
            return NAN;
        seconds = fmax(seconds, sweeper_seconds(trial->legs[i].mover));
        if (device_failed(trial->legs[i].mover->device))
            return NAN;
    }
    return seconds;
}

static uint32_t copies_in(double wanted)
{
    return (uint32_t)fmax(1, fmin(ceil(wanted), MOST_COPIES));
}

bool keep_busy(const struct trial *trial)
{
    const double seconds = run_copies(trial, 1, 0, 0);
    return !isnan(seconds) && !isnan(run_copies(trial, copies_in(BUSY_SECONDS / seconds), 0, 0));
}

static uint64_t skipped_by(enum injection_kind fault, uint64_t bytes)
{
    return fault == INJECT_STALE ? MIN(bytes, (uint64_t)VECTOR_BYTES) : 0;
}

/* What is to be read gets its data. What is to be written gets the inverse, so that no bit that
 * fails to arrive can pass. */
static bool prepare_sinks(const struct trial *trial)
{
    const bool reads = only_reads(trial->path);
    const enum injection_kind fault =
        reads ? saboteur_strike(trial->saboteur, trial->seconds_so_far) : INJECT_NOTHING;
    for (const struct leg *leg = trial->legs; leg < trial->legs + legs_of(trial->path); leg++) {
        const struct pattern data = data_of(trial, leg);
        const struct sweep fill = {.bytes = trial->bytes,
                                   .written = reads ? data : inverse_of(data)};
        if (!buffer_sweep(leg->sink, fill, skipped_by(fault, trial->bytes), NULL) ||
            !buffer_spoil(leg->sink, fault, trial->bytes))
            return false;
    }
    return true;
}

static void check_chase(const struct trial *trial, uint32_t sample, struct errors *errors)
{
    const struct chase chase = chase_of(trial, sample);
    const struct pattern data = data_of(trial, &trial->legs[0]);
    uint64_t state = chase.state;
    for (uint32_t step = 0; step < CHASE_STEPS; step++)
        state = chase_on(state, pattern_word(data, chase_index(&chase, state)));
    errors->words += state != trial->legs[0].mover->found->chased;
}

/* The same pass poisons a sink for the next sample. */
static bool verify(const struct trial *trial, uint32_t sample, struct errors *errors)
{
    if (trial->path.is_latency)
        check_chase(trial, sample, errors);
    else if (only_reads(trial->path))
        errors_add(errors, trial->legs[0].mover->found, NULL);
    for (uint32_t i = 0; !only_reads(trial->path) && i < legs_of(trial->path); i++) {
        struct sweep check = {.bytes = trial->bytes, .expected = data_of(trial, &trial->legs[i])};
        if (sample < trial->samples)
            check.written = inverse_of(check.expected);
        if (!buffer_sweep(trial->legs[i].sink, check, 0, &errors[i]))
            return false;
    }
    return true;
}

bool measure(const struct trial *trial, struct measurement *measurement)
{
    struct task *task = trial->legs[0].mover->task;
    *measurement = (struct measurement){.copies = 1};
    if (!prepare_sinks(trial))
        return false;
    /* The first warms the path up, and shows how many copies the others need. */
    double seconds[1 + MOST_SAMPLES];
    for (uint32_t sample = 0; sample <= trial->samples; sample++) {
        const enum injection_kind fault =
            only_reads(trial->path) ? INJECT_NOTHING
                                    : saboteur_strike(trial->saboteur, trial->seconds_so_far);
        if (trial->meets_others && !task->meet(task))
            return false;
        seconds[sample] =
            run_copies(trial, measurement->copies, sample, skipped_by(fault, trial->bytes)) /
            measurement->copies;
        if (isnan(seconds[sample]) || !buffer_spoil(trial->legs[0].sink, fault, trial->bytes) ||
            !verify(trial, sample, measurement->errors))
            return false;
        if (sample == 0 && !trial->path.is_latency)
            measurement->copies = copies_in(trial->sample_seconds / seconds[0]);
    }
    double *timed = &seconds[1];
    measurement->median = sort_for_median(timed, trial->samples);
    measurement->fastest = timed[0];
    measurement->slowest = timed[trial->samples - 1];
    return true;
}
