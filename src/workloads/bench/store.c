#include "workloads/bench/store.h"

#include <sys/param.h>

#include "core/vector_widths.h"
#include "device/cpu/heartbeat.h"
#include "kernels/images.h"
#include "kernels/sph/launcher.h"
#include "workloads/bench/shared/digest.h"

enum {
    /* The window must hold a column of both of a reference's particle sets. */
    WINDOW_BYTES = 4 * MAX_ITEM * sizeof(double),
    DIGEST_BLOCKS_AN_SM = 8,
    STEP_BYTES = 64 * 1024,
    /* The calling thread is through with this much before the CPU's threads would have woken. */
    MAX_DIRECT_DIGEST_BYTES = 1 << 20,
};

struct restore_job {
    char *to;
    const char *from;
    struct form form;
    uint64_t count;
    uint32_t threads;
};

static cpu_kernel digest_on_cpu;

void store_sizes_fit(struct store_sizes *sizes, const struct form *form, uint64_t count,
                     bool is_transferred)
{
    const struct extent extent = form_extent(form, count);
    sizes->columns = MAX(sizes->columns, extent.end);
    sizes->outputs = MAX(sizes->outputs, extent.end - extent.outputs_start);
    if (!is_transferred)
        return;
    sizes->host_inputs = MAX(sizes->host_inputs, extent.inputs_end);
    sizes->host_outputs = MAX(sizes->host_outputs, extent.end - extent.outputs_start);
}

bool store_open(struct particle_store *store, struct kernel_timer *timer, struct store_sizes sizes)
{
    struct device *device = timer->device;
    const struct device_kernel digest = {BENCH_DIGEST_IMAGE, DIGEST_THREADS,
                                         .on_cpu = digest_on_cpu};
    *store = (struct particle_store){timer,
                                     .digest_kernel = device_load(device, digest, "digest_words")};
    store->columns_bytes = sizes.columns;
    store->columns = device->ops->allocate(device, sizes.columns);
    store->initial_outputs = device->ops->allocate(device, sizes.outputs);
    store->window = device->ops->allocate_host(device, WINDOW_BYTES);
    store->digest = device->ops->allocate(device, sizeof *store->digest);
    store->digest_on_host = device->ops->allocate_host(device, sizeof *store->digest);
    if (!timer_is_on_gpu(timer))
        store->run_seconds = device->ops->allocate(device, MAX_RUNS_AT_ONCE * sizeof(double));
    if (sizes.host_inputs > 0 && timer_wait(timer))
        store->host_inputs = device->ops->try_allocate(device, MEMORY_PINNED, sizes.host_inputs);
    if (store->host_inputs.start && timer_wait(timer))
        store->host_outputs = device->ops->try_allocate(device, MEMORY_PINNED, sizes.host_outputs);
    return timer_wait(timer);
}

/* Returns the bytes that it wrote. */
static uint64_t convert(char *to, const struct particle_set *set, uint64_t count,
                        const struct form *form, uint32_t column)
{
    if (count == 0)
        return 0;
    const double *numbers = column_of(&set->before, form->fields[column]);
    if (form->dtype == DTYPE_FP64)
        memcpy(to, numbers, count * sizeof *numbers);
    for (uint64_t i = 0; form->dtype == DTYPE_FP32 && i < count; i++)
        ((float *)to)[i] = (float)numbers[i];
    return count * dtype_bytes(form->dtype);
}

/* Copies one period to the device, which then doubles it until the column is full. */
static bool fill_column(struct particle_store *store, const struct reference *reference,
                        uint32_t column)
{
    struct device *device = store->timer->device;
    const struct form *form = &reference->form;
    const uint64_t whole = reference->count - reference->rest.count;
    const uint64_t whole_bytes = whole * dtype_bytes(form->dtype);
    const uint64_t period = convert(store->window, &reference->period,
                                    MIN(reference->period.count, whole), form, column);
    const uint64_t rest =
        convert(store->window + period, &reference->rest, reference->rest.count, form, column);
    char *start = store->columns + column * form_column_bytes(form, reference->count);
    if (period > 0)
        device->ops->copy(device, start, store->window, period);
    for (uint64_t done = period; done < whole_bytes; done *= 2)
        device->ops->copy(device, start + done, start, MIN(done, whole_bytes - done));
    if (rest > 0)
        device->ops->copy(device, start + whole_bytes, store->window + period, rest);
    return timer_wait(store->timer);
}

bool store_fill(struct particle_store *store, const struct reference *reference)
{
    struct device *device = store->timer->device;
    const struct extent extent = form_extent(&reference->form, reference->count);
    sweeper_sweep(&store->timer->sweeper,
                  (struct sweep){.destination = store->columns,
                                 .bytes = extent.end,
                                 .written = {PATTERN_SOLID, .flips = UINT64_MAX}});
    for (uint32_t column = 0; column < reference->form.inputs; column++) {
        if (!fill_column(store, reference, column))
            return false;
    }
    device->ops->copy(device, store->initial_outputs, store->columns + extent.outputs_start,
                      extent.end - extent.outputs_start);
    return timer_wait(store->timer);
}

static void restore_on_cpu(const void *argument, struct cpu_thread thread)
{
    const struct restore_job *work = argument;
    const struct form *form = &work->form;
    const uint64_t column_bytes = form_column_bytes(form, work->count);
    const uint64_t length = column_bytes / dtype_bytes(form->dtype);
    struct heartbeat heartbeat = {.thread = thread};
    for (uint32_t column = form->first_output; column < form->columns; column++) {
        const uint64_t start = (column - form->first_output) * column_bytes;
        const uint32_t width = form_field_bytes(form, column);
        const uint64_t end = start + start_of_part(length, thread.index + 1, work->threads) * width;
        for (uint64_t at = start + start_of_part(length, thread.index, work->threads) * width;
             at < end && heartbeat_step(&heartbeat); at += STEP_BYTES)
            memcpy(work->to + at, work->from + at, MIN(end - at, (uint64_t)STEP_BYTES));
    }
}

void store_restore(struct particle_store *store, const struct form *form, uint64_t count,
                   uint32_t threads)
{
    struct device *device = store->timer->device;
    const struct extent extent = form_extent(form, count);
    const struct restore_job work = {store->columns + extent.outputs_start, store->initial_outputs,
                                     *form, count, threads};
    if (timer_is_on_gpu(store->timer))
        device->ops->copy(device, work.to, work.from, extent.end - extent.outputs_start);
    else
        cpu_launch(device, restore_on_cpu, &work, sizeof work);
}

FOR_EACH_VECTOR_WIDTH static uint64_t digest_of(const uint64_t *words, uint64_t first_index,
                                                uint64_t count)
{
    uint64_t sum = 0;
    for (uint64_t i = 0; i < count; i++)
        sum += digest_term(first_index + i, words[i]);
    return sum;
}

bool store_compare(struct particle_store *store, const struct reference *reference,
                   const char *outputs, struct reference_diff *diff, uint64_t *digest)
{
    struct device *device = store->timer->device;
    const struct form *form = &reference->form;
    const uint64_t column_bytes = form_column_bytes(form, reference->count);
    const struct extent extent = form_extent(form, reference->count);
    const uint64_t total = extent.end - extent.outputs_start;
    *diff = (struct reference_diff){0};
    *digest = 0;
    for (uint64_t start = 0; start < total && !diff->is_wrong; start += WINDOW_BYTES) {
        const uint64_t end = MIN(total, start + WINDOW_BYTES);
        /* The window may hold the same period already, and a lost copy must not pass. */
        memset(store->window, 0xff, end - start);
        device->ops->copy(device, store->window, outputs + start, end - start);
        if (!timer_wait(store->timer))
            return false;
        *digest += digest_of((const uint64_t *)store->window, start / WORD_BYTES,
                             (end - start) / WORD_BYTES);
        for (uint64_t place = start / column_bytes; place * column_bytes < end; place++) {
            const uint32_t column = form->first_output + (uint32_t)place;
            const uint32_t width = form_field_bytes(form, column);
            const uint64_t top = place * column_bytes;
            const uint64_t from = MAX(start, top);
            const uint64_t to = MIN(end, top + reference->count * width);
            if (from < to)
                reference_compare(reference, column, (from - top) / width, (to - from) / width,
                                  store->window + (from - start), diff);
        }
    }
    return true;
}

static void digest_on_cpu(const void *argument, struct cpu_thread thread)
{
    const struct digest_job *job = argument;
    const uint64_t step = STEP_BYTES / WORD_BYTES;
    const uint64_t end = start_of_part(job->count, thread.index + 1, thread.count);
    struct heartbeat heartbeat = {.thread = thread};
    uint64_t sum = 0;
    for (uint64_t at = start_of_part(job->count, thread.index, thread.count);
         at < end && heartbeat_step(&heartbeat); at += step)
        sum += digest_of(job->words + at, at, MIN(end - at, step));
    count_up(job->sum, sum);
}

bool store_digest(struct particle_store *store, const void *outputs, uint64_t bytes,
                  uint64_t *digest)
{
    struct device *device = store->timer->device;
    if (!timer_is_on_gpu(store->timer) && bytes <= MAX_DIRECT_DIGEST_BYTES) {
        *digest = digest_of(outputs, 0, bytes / WORD_BYTES);
        return true;
    }
    const struct digest_job job = {outputs, bytes / WORD_BYTES, store->digest};
    const uint64_t blocks = MIN(pieces_in(bytes, (uint64_t)DIGEST_THREADS * VECTOR_BYTES),
                                (uint64_t)DIGEST_BLOCKS_AN_SM * device->target.units);
    *store->digest_on_host = 0;
    device->ops->clear(device, store->digest, sizeof *digest);
    device_launch(device, &store->digest_kernel, (unsigned)blocks, &job, sizeof job);
    device->ops->download(device, store->digest_on_host, store->digest, sizeof *digest);
    const bool finished = timer_wait(store->timer);
    *digest = *store->digest_on_host;
    return finished;
}
