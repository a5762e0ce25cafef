#include "kernels/life/grains.h"

#include <inttypes.h>
#include <sys/param.h>

#include "core/vector_widths.h"
#include "device/cpu/heartbeat.h"
#include "kernels/images.h"
#include "kernels/life/grain_check.h"
#include "kernels/life/shared/threads.h"
#include "kernels/sweep/host.h"

enum {
    /* Eight planes, or a few milliseconds of tiles. */
    MAX_CHUNK_BYTES = 34 << 20
};

FOR_EACH_VECTOR_WIDTH static void run_block(struct life_launch launch, uint32_t block)
{
    for (uint32_t thread = 0; thread < LIFE_THREADS; thread++)
        life_thread(&launch, block, thread);
}

static void cpu_life(const void *argument, struct cpu_thread thread)
{
    const struct life_launch *launch = argument;
    struct heartbeat heartbeat = {.thread = thread};
    const uint32_t blocks = launch_blocks(launch);
    for (uint32_t block = thread.index; block < blocks && heartbeat_step(&heartbeat);
         block += thread.count)
        run_block(*launch, block);
}

static size_t grain_bytes(const struct life *life)
{
    return result_words(life->n, life->folds) * sizeof(uint32_t);
}

static void set_up(void *context, struct device_worker *worker)
{
    struct life *life = context;
    struct life_device_state *state = &life->workers[worker->index];
    struct device *device = worker->device;
    worker->limits.most =
        MIN(MAX_CHUNK_BYTES / grain_bytes(life), range_in_grains(life->items, life->grain).count);
    const size_t bytes = worker->limits.most * grain_bytes(life);
    for (uint32_t slot = 0; slot < QUEUE_DEPTH; slot++)
        state->results[slot] = device->ops->allocate_host(device, bytes);
    life_fill_folding(life);
    state->tables = folding_view(&life->folding, life->folding.tables);
    const struct device_kernel kernel = {LIFE_GRAINS_IMAGE, LIFE_THREADS, .on_cpu = cpu_life};
    const struct device_kernel inject = {SWEEP_PASSES_IMAGE, 1, .on_cpu = cpu_inject_fault};
    state->kernel = device_load(device, kernel, "life_grains");
    state->inject = device_load(device, inject, "inject_fault");
    if (!device_is_gpu(device))
        return;
    state->on_device = device->ops->allocate(device, bytes);
    void *tables = device->ops->allocate(device, life->folding.bytes);
    if (!tables)
        return;
    device->ops->copy(device, tables, life->folding.tables, life->folding.bytes);
    state->tables = folding_view(&life->folding, tables);
}

/* In the chunk's first result. If it is stale, none of its sets were written. */
static void plant_fault(const struct life *life, struct life_device_state *state,
                        struct device_worker *worker, uint32_t *result)
{
    state->injector.injection.kind = worker->injection->kind;
    const enum injection_kind fault = injector_next_fault(&state->injector, 0);
    const size_t bytes = body_words(life->n, life->folds) * sizeof *result;
    struct injected_fault corruption = injected_fault_of(fault, result, bytes);
    if (fault == INJECT_STALE)
        worker->device->ops->clear(worker->device, result, bytes);
    else if (fault != INJECT_NOTHING)
        device_launch(worker->device, &state->inject, 1, &corruption, sizeof corruption);
}

static void enqueue(void *context, struct device_worker *worker, struct chunk chunk)
{
    struct life *life = context;
    struct life_device_state *state = &life->workers[worker->index];
    struct device *device = worker->device;
    const struct range grains = range_in_grains(chunk.items, life->grain);
    const size_t bytes = grains.count * grain_bytes(life);
    uint32_t *results = device_is_gpu(device) ? state->on_device : state->results[chunk.slot];
    const struct life_launch launch = {life->n,           life->folds,
                                       grains.first,      (uint32_t)grains.count,
                                       life->items.first, range_end(life->items),
                                       state->tables,     results};
    device->ops->clear(device, results, bytes);
    device_launch(device, &state->kernel, launch_blocks(&launch), &launch, sizeof launch);
    if (worker->injection)
        plant_fault(life, state, worker, results);
    if (device_is_gpu(device))
        device->ops->download(device, state->results[chunk.slot], results, bytes);
}

static const uint32_t *result_of(const struct life *life, const struct device_worker *worker,
                                 struct chunk chunk, uint64_t index)
{
    return life->workers[worker->index].results[chunk.slot] +
           index * result_words(life->n, life->folds);
}

static void verify(void *context, struct device_worker *worker, struct chunk chunk)
{
    const struct life *life = context;
    const struct range grains = range_in_grains(chunk.items, life->grain);
    uint64_t wrong = grains.count;
#pragma omp parallel for reduction(min : wrong) num_threads(life->host_threads)
    for (uint64_t i = 0; i < grains.count; i++) {
        if (i < wrong && !grain_is_right(life, grains.first + i, result_of(life, worker, chunk, i)))
            wrong = i;
    }
    if (wrong == grains.count)
        return;
    const struct range items = range_overlap(
        life->items, (struct range){(grains.first + wrong) * life->grain, life->grain});
    problem_set(&worker->device->problem, FINDING_WRONG_RESULT,
                "The device's part of the table was wrong for items %" PRIu64 " to %" PRIu64
                ". It was not merged.",
                items.first, range_end(items) - 1);
    problem_advise(&worker->device->problem,
                   "Confirm it with `gpukiln check`. If the device is overclocked, restore its "
                   "clocks first.");
}

static void collect(void *context, struct device_worker *worker, struct chunk chunk)
{
    struct life *life = context;
    const struct range grains = range_in_grains(chunk.items, life->grain);
    pthread_mutex_lock(&life->lock);
#pragma omp parallel for num_threads(life->host_threads)
    for (uint64_t i = 0; i < grains.count; i++)
        table_add(&life->table, life->folds, grains.first + i, result_of(life, worker, chunk, i));
    /* It cannot fail: life_allocate_table() has made room. */
    ranges_add(&life->done, grains);
    pthread_mutex_unlock(&life->lock);
}

static void release(void *life)
{
    life_free(life);
}

struct work life_work(struct life *life)
{
    static const struct work_ops OPS = {
        set_up, enqueue, verify, collect, .release = release, .is_trusted = true};
    return (struct work){&OPS, life, life->grain};
}
