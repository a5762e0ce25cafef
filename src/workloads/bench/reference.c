#include "workloads/bench/reference.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "core/async_call.h"
#include "core/clock.h"
#include "core/vector_widths.h"
#include "kernels/sph/cpu/pieces.h"
#include "kernels/sph/state.h"

#define POLL_SECONDS 2e-4

enum {
    PERIOD_PARTICLES = 3072,
    /* Some tens of milliseconds. A set of more pairs is computed on all cores. */
    MAX_PAIRS_ON_ONE_CORE = 1 << 23,
    /* Tolerances, in units of the precision's epsilon. A sum loses some more with each term. */
    STREAM_ROUNDINGS = 8,
    PAIR_ROUNDINGS = 128,
    TERMS_A_ROUNDING = 4,
    MAX_REAL_NEIGHBOURS = 128,
};

/* The period is an odd number of items, so an item that is misplaced by a power of two shows. */
static uint64_t period_of(uint64_t item_size)
{
    return (PERIOD_PARTICLES / item_size | 1) * item_size;
}

static double *numbers_of(const struct sph_job *job, int field)
{
    return column_of(job, field);
}

static void fill_item(struct particle_set *set, const struct form *form,
                      const struct request *request, uint64_t start)
{
    const uint32_t particles = (uint32_t)MIN(set->count - start, set->before.item_size);
    const struct box box = box_of(mix64(request->settings.seed) + mix64(start << 32 | particles),
                                  particles, form->dimensions, bench_options_of(request)->is_dense);
    for (uint32_t i = 0; i < particles; i++) {
        double fields[FIELD_COUNT];
        box_particle(&box, i, fields);
        for (uint32_t column = 0; column < form->inputs; column++)
            numbers_of(&set->before, form->fields[column])[start + i] =
                fields[form->fields[column]];
    }
}

FOR_EACH_VECTOR_WIDTH static uint32_t count_neighbours(const struct sph_job *job,
                                                       const struct form *form, uint64_t i)
{
    /* An axis that is missing repeats the first, and counts for nothing. That keeps the loop free
     * of branches. */
    const double *x[MAX_DIMENSIONS];
    double counts[MAX_DIMENSIONS];
    for (int axis = 0; axis < MAX_DIMENSIONS; axis++) {
        counts[axis] = axis < form->dimensions;
        x[axis] = numbers_of(job, FIELD_X + (axis < form->dimensions ? axis : 0));
    }
    const double *h = numbers_of(job, FIELD_H);
    const double reach = spline_reach(form->dimensions);
    const double own_limit = pow(h[i] * reach, 2);
    const double reach_of_other = form->kernel == KERNEL_FORCE ? reach : 0;
    const uint64_t end = item_end(job, i);
    const uint64_t start = item_start(job, i);
    double neighbours = 0;
#pragma omp simd reduction(+ : neighbours)
    for (uint64_t j = start; j < end; j++) {
        const double squared = pow(x[0][i] - x[0][j], 2) + counts[1] * pow(x[1][i] - x[1][j], 2) +
                               counts[2] * pow(x[2][i] - x[2][j], 2);
        const double other_limit = pow(h[j] * reach_of_other, 2);
        const double limit = MAX(own_limit, other_limit);
        neighbours += ((squared > 0) & (squared < limit)) ? 1.0 : 0.0;
    }
    return (uint32_t)neighbours;
}

/* The inputs are all of the order of 1. A sum may cancel to far less than its terms and still carry
 * their rounding errors, so the errors of sums are scaled by the largest sum. */
static void find_scales(struct particle_set *set, const struct form *form)
{
    for (uint32_t column = form->first_output; column < form->columns; column++) {
        const double *numbers = numbers_of(&set->after, form->fields[column]);
        const bool is_sum = visits_pairs(form->kernel);
        set->scales[column] = 1;
        for (uint64_t i = 0; is_sum && i < set->count; i++)
            set->scales[column] = fmax(set->scales[column], fabs(numbers[i]));
    }
}

static void free_set(struct particle_set *set)
{
    free(set->before.base);
    free(set->after.base);
    free(set->neighbours);
    *set = (struct particle_set){0};
}

struct computation {
    struct particle_set *set;
    const struct form *form;
    atomic_bool is_cancelled;
};

static void compute(void *context)
{
    struct computation *work = context;
    struct particle_set *set = work->set;
    const struct form *form = work->form;
    const uint64_t pieces = piece_count(&set->after, form->kernel);
    const uint64_t with_pairs = visits_pairs(form->kernel) ? set->count : 0;
#pragma omp parallel if (with_pairs * set->after.item_size > MAX_PAIRS_ON_ONE_CORE)
    {
#pragma omp for schedule(dynamic) nowait
        for (uint64_t piece = 0; piece < pieces; piece++) {
            if (!work->is_cancelled)
                serial_fp64(&set->after, form->kernel, form->dimensions, piece);
        }
#pragma omp for schedule(dynamic, PAIR_PIECE)
        for (uint64_t i = 0; i < with_pairs; i++)
            set->neighbours[i] = work->is_cancelled ? 0 : count_neighbours(&set->before, form, i);
    }
}

/* On a new thread, since OpenMP hangs on one that had a team before the worker was forked. */
static bool compute_with_heartbeats(struct particle_set *set, const struct form *form,
                                    struct task *task)
{
    struct computation work = {set, form, false};
    struct async_call call;
    for (async_start(&call, compute, &work); async_is_running(&call); clock_sleep(POLL_SECONDS)) {
        if (!task->heartbeat(task, true))
            work.is_cancelled = true;
    }
    return !work.is_cancelled;
}

static bool make_set(struct particle_set *set, const struct reference *reference, struct task *task,
                     uint64_t count)
{
    const struct form form =
        form_of(reference->form.kernel, DTYPE_FP64, reference->form.dimensions);
    free_set(set);
    if (count == 0)
        return true;
    const uint64_t bytes = form_extent(&form, count).end;
    set->count = count;
    const struct sph_job job = form_job(&form, count, reference->item_size);
    set->before = set->after = job;
    set->before.base = calloc(bytes, 1);
    set->after.base = malloc(bytes);
    set->neighbours = calloc(count, sizeof *set->neighbours);
    if (!set->before.base || !set->after.base || !set->neighbours)
        return problem_no_memory(&task->device->problem);
    for (uint64_t start = 0; start < count; start += reference->item_size)
        fill_item(set, &form, task->request, start);
    memcpy(set->after.base, set->before.base, bytes);
    if (!compute_with_heartbeats(set, &form, task))
        return false;
    find_scales(set, &form);
    return true;
}

bool reference_open(struct reference *reference, struct task *task, const struct form *form,
                    const struct bench_options *settings)
{
    const uint64_t item_size = settings->item_size;
    *reference = (struct reference){*form, item_size, .is_dense = settings->is_dense};
    return make_set(&reference->period, reference, task,
                    MIN(period_of(item_size), settings->max_particles / item_size * item_size));
}

bool reference_set_count(struct reference *reference, struct task *task, uint64_t count)
{
    reference->count = count;
    return make_set(&reference->rest, reference, task, count % reference->item_size);
}

void reference_close(struct reference *reference)
{
    free_set(&reference->period);
    free_set(&reference->rest);
}

struct segment reference_segment(const struct reference *reference, uint64_t particle)
{
    const uint64_t whole = reference->count - reference->rest.count;
    if (particle >= whole)
        return (struct segment){&reference->rest, particle - whole, reference->count - particle};
    const uint64_t first = particle % reference->period.count;
    return (struct segment){&reference->period, first,
                            MIN(reference->period.count - first, whole - particle)};
}

double reference_pairs(const struct reference *reference)
{
    const double rest = (double)reference->rest.count;
    return ((double)reference->count - rest) * ((double)reference->item_size - 1) +
           rest * (rest - 1);
}

static double neighbours_of(const struct particle_set *set, uint64_t particles)
{
    double sum = 0;
    for (uint64_t i = 0; i < set->count; i++) {
        const uint64_t repeats = particles / set->count + (i < particles % set->count);
        sum += (double)repeats * set->neighbours[i];
    }
    return sum;
}

double reference_pairs_in_range(const struct reference *reference)
{
    const uint64_t rest = reference->rest.count;
    return neighbours_of(&reference->period, reference->count - rest) +
           neighbours_of(&reference->rest, rest);
}

static double tolerance_of(const struct reference *reference)
{
    const double epsilon = reference->form.dtype == DTYPE_FP64 ? DBL_EPSILON : FLT_EPSILON;
    const uint64_t item = MIN(reference->item_size, reference->count);
    const uint64_t terms = reference->is_dense ? item : MIN(item, (uint64_t)MAX_REAL_NEIGHBOURS);
    return epsilon * (visits_pairs(reference->form.kernel)
                          ? PAIR_ROUNDINGS + (double)terms / TERMS_A_ROUNDING
                          : STREAM_ROUNDINGS);
}

static inline double value_at(const void *values, uint64_t index, uint32_t bytes)
{
    return bytes == sizeof(double)  ? ((const double *)values)[index]
           : bytes == sizeof(float) ? (double)((const float *)values)[index]
                                    : (double)((const uint8_t *)values)[index];
}

/* Values that equal those of the period before, to the bit, have had their comparison. */
static bool repeats_last_period(const struct reference *reference, struct segment segment,
                                const char *values, uint64_t done, uint32_t bytes)
{
    const uint64_t period = reference->period.count;
    return segment.set == &reference->period && done >= period &&
           memcmp(values + done * bytes, values + (done - period) * bytes,
                  segment.length * bytes) == 0;
}

void reference_compare(const struct reference *reference, uint32_t column, uint64_t first,
                       uint64_t count, const void *values, struct reference_diff *diff)
{
    const uint32_t bytes = form_field_bytes(&reference->form, column);
    const double tolerance = tolerance_of(reference);
    for (uint64_t done = 0; done < count && !diff->is_wrong;) {
        struct segment segment = reference_segment(reference, first + done);
        segment.length = MIN(segment.length, count - done);
        const void *right = column_of(&segment.set->after, reference->form.fields[column]);
        const bool is_compared = repeats_last_period(reference, segment, values, done, bytes);
        for (uint64_t i = 0; !is_compared && i < segment.length; i++) {
            const double expected =
                value_at(right, segment.first + i, bytes == 1 ? 1 : sizeof(double));
            const double actual = value_at(values, done + i, bytes);
            const double scale = MAX(segment.set->scales[column], fabs(expected));
            /* This is false for NaN, which therefore counts as wrong. */
            if (fabs(actual - expected) <= diff->worst * scale)
                continue;
            const double error = fabs(actual - expected) / scale;
            *diff = (struct reference_diff){
                error, !(error <= tolerance), column, first + done + i, expected, actual};
            if (diff->is_wrong)
                return;
        }
        done += segment.length;
    }
}
