#include "kernels/gemm/bound_engine.h"

#include <stdlib.h>
#include <sys/param.h>

#include "kernels/gemm/shared/schedule.h"

enum {
    FILL_BLOCKS_PER_SM = 8,
    READ_BLOCKS_PER_SM = 4,
};

_Static_assert((int)MAX_CHECKERS == MAX_UNITS, "every unit may check inputs");

/* The record of the input check comes after those of the tiles. */
static size_t tile_records(const struct bound_engine *bound, uint32_t products)
{
    return (size_t)products * shape_tiles(bound->base.shape);
}

static size_t record_bytes(const struct bound_engine *bound, uint32_t products)
{
    return tile_records(bound, products) * sizeof(struct tile_record) + sizeof(struct input_check);
}

bool bound_engine_open(struct bound_engine *bound, struct device *device,
                       const struct gemm_plan *plan, uint32_t max_team)
{
    *bound = (struct bound_engine){
        .device = device, .engine = plan->engine, .per_launch = plan->per_launch};
    struct gemm_launch *base = &bound->base;
    base->shape = plan->shape;
    base->heartbeat = device->heartbeat_on_device;
    base->memory.slots = plan->slots;
    base->memory.inputs = device->ops->allocate(device, input_bytes(&plan->engine, plan->shape));
    base->memory.outputs = device->ops->allocate(device, plan->slots * result_bytes(plan->shape));
    if (plan->bytes_to_keep > 0)
        base->memory.kept_sums =
            device->ops->allocate(device, tile_records(bound, plan->slots) * sizeof(stored_sum));
    bound->records = device->ops->allocate(device, record_bytes(bound, plan->max_batch));
    base->rotation = (struct rotation){.teams = device->target.units, .team_size = 1};
    if (device_failed(device))
        return false;
    /* Tensor maps need more alignment than malloc() gives. */
    bound->kernels = aligned_alloc(_Alignof(struct gemm_kernels), sizeof *bound->kernels);
    if (!bound->kernels)
        return problem_no_memory(&device->problem);
    memset(bound->kernels, 0, sizeof *bound->kernels);
    plan->engine.bind(device, &plan->engine, base, max_team, bound->kernels);
    if (device_failed(device))
        return false;
    base->rotation.stride =
        rotation_stride(shape_tiles(plan->shape) / base->rotation.team_size, base->rotation.teams);
    return true;
}

struct tile_record *bound_engine_allocate_records(const struct bound_engine *bound,
                                                  uint32_t products)
{
    return bound->device->ops->allocate_host(bound->device, record_bytes(bound, products));
}

void bound_engine_close(struct bound_engine *bound)
{
    if (bound->kernels)
        cublas_close(&bound->kernels->cublas);
    free(bound->kernels);
}

static void queue_kernel(const struct bound_engine *bound, const struct device_kernel *kernel,
                         unsigned blocks, const struct gemm_launch *launch)
{
    struct gemm_kernels *kernels = bound->kernels;
    struct gemm_job job = {*launch, kernels->tiles, kernels->fp64};
    /* A GPU kernel takes as many of the arguments as it declares. */
    if (device_is_gpu(bound->device))
        cuda_launch(bound->device, kernel, blocks,
                    (void *[]){&job.launch, &kernels->inputs, &kernels->outputs});
    else
        device_launch(bound->device, kernel, blocks, &job, sizeof job);
}

void bound_engine_queue_fill(const struct bound_engine *bound, const struct gemm_launch *launch)
{
    const unsigned blocks_per_sm = launch->rechecks_inputs ? 1 : FILL_BLOCKS_PER_SM;
    queue_kernel(bound, &bound->kernels->fill, blocks_per_sm * bound->device->target.units, launch);
}

static void queue_multiply(const struct bound_engine *bound, const struct gemm_launch *launch)
{
    for (uint32_t i = 0; bound->engine.uses_cublas && i < launch->compute.count; i++)
        queue_cublas_product(bound->device, &bound->kernels->cublas, launch,
                             tile_output(launch, place_tile(launch, launch->compute, i, 0)));
    queue_kernel(bound, &bound->kernels->multiply,
                 launch->rotation.teams * launch->rotation.team_size, launch);
}

static struct product_span span_of(const struct bound_engine *bound, const struct round *round,
                                   uint32_t skip, uint32_t count)
{
    const uint64_t first = round->first_product + skip;
    return (struct product_span){
        .count = count,
        .first_stamp = stamp_of(first),
        .first_slot = (uint32_t)(first % bound->base.memory.slots),
        .records = bound->records + tile_records(bound, skip),
    };
}

static void queue_read_back(const struct bound_engine *bound, struct product_span span)
{
    struct gemm_launch launch = bound->base;
    launch.read_back = span;
    queue_kernel(bound, &bound->kernels->read_back,
                 READ_BLOCKS_PER_SM * bound->device->target.units, &launch);
}

static void queue_reread(const struct bound_engine *bound, struct product_span span,
                         bool rechecks_kept)
{
    struct gemm_launch launch = bound->base;
    launch.read_back = span;
    launch.rechecks_kept = rechecks_kept;
    if (span.count > 0)
        queue_kernel(bound, &bound->kernels->reread, bound->device->target.units, &launch);
}

static struct input_check *input_check_of(const struct bound_engine *bound,
                                          const struct round *round)
{
    return (struct input_check *)(bound->records + tile_records(bound, round->count));
}

static void queue_input_check(const struct bound_engine *bound, const struct round *round,
                              struct gemm_launch launch)
{
    launch.compute = span_of(bound, round, 0, 0);
    launch.input_check = input_check_of(bound, round);
    bound_engine_queue_fill(bound, &launch);
    launch.rechecks_inputs = true;
    bound_engine_queue_fill(bound, &launch);
}

/* cuBLAS may give a place in the result to the same SM every time, which would then agree with its
 * own error. So the inputs move in mid-round, by a distance that differs from round to round. */
static void queue_shift(const struct bound_engine *bound, struct round *round, uint32_t done,
                        struct gemm_launch *launch)
{
    const uint32_t across = launch->shape.tiles_across;
    const uint32_t tile =
        1 + (uint32_t)(mix64(round->recipe.seed) % (shape_tiles(launch->shape) - 1));
    round->shifted = round->count - done;
    round->shift = (struct tile_shift){tile / across, tile % across};
    round->tiles_across = across;

    queue_input_check(bound, round, *launch);
    uint64_t *position = &input_check_of(bound, round)->recheck_position;
    bound->device->ops->clear(bound->device, position, sizeof *position);
    launch->shift = round->shift;
    bound_engine_queue_fill(bound, launch);
}

uint32_t bound_engine_queue_round(struct bound_engine *bound, struct round *round,
                                  unsigned halfway_marker)
{
    struct device *device = bound->device;
    round->first_product = bound->queued;
    bound->queued += round->count;
    struct gemm_launch launch = bound->base;
    launch.recipe = round->recipe;
    launch.fault = round->fault;
    device->ops->clear(device, bound->records, record_bytes(bound, round->count));
    bound_engine_queue_fill(bound, &launch);

    const uint32_t teams = launch.rotation.teams;
    const uint32_t step = MIN(bound->per_launch, (round->count + 1) / 2);
    const bool overlap = bound->engine.multiply_reads_back && launch.memory.slots >= 2 * step;
    const bool shifts = round->may_shift && bound->engine.uses_cublas && !round->recipe.exact &&
                        shape_tiles(launch.shape) > 1;
    round->shifted = 0;
    uint32_t after_marker = 0, reread = 0;
    for (uint32_t done = 0; done < round->count; done += step) {
        const uint32_t left = round->count - done;
        if (halfway_marker != NO_MARKER && after_marker == 0 &&
            (done + step / 2 >= round->count / 2 || left <= step)) {
            device->ops->mark(device, halfway_marker);
            after_marker = left;
        }
        if (shifts && round->shifted == 0 && done > 0 && done + step > round->count / 2)
            queue_shift(bound, round, done, &launch);
        launch.compute = span_of(bound, round, done, MIN(step, left));
        launch.rotation.first_team =
            (uint32_t)((round->first_product + done) % teams * launch.rotation.stride % teams);
        queue_multiply(bound, &launch);
        uint32_t read = done;
        if (overlap && left > step) {
            launch.read_back = launch.compute;
        } else {
            queue_read_back(bound, launch.compute);
            read += launch.compute.count;
        }
        queue_reread(bound, span_of(bound, round, reread, read - reread), false);
        reread = read;
    }
    queue_input_check(bound, round, launch);
    device->ops->download(device, round->records, bound->records,
                          record_bytes(bound, round->count));
    return after_marker;
}

bool bound_engine_inputs_intact(const struct bound_engine *bound, const struct round *round,
                                struct defect_sink sink)
{
    const struct input_check *check =
        (const struct input_check *)(round->records + tile_records(bound, round->count));
    if (check->stamp != stamp_of(round->first_product))
        return false;
    if (!check->is_disputed)
        return true;
    /* If every unit saw a difference, none was left for the recheck. */
    if (check->is_confirmed || check->recheck_position == 0)
        return false;
    for (int32_t unit = 0; unit < MAX_CHECKERS; unit++) {
        if (check->saw_difference[unit])
            sink.take(sink.context,
                      &(struct defect){DEFECT_MISREAD, round->first_product, NO_TILE, unit, false});
    }
    return true;
}

void bound_engine_queue_recheck(struct bound_engine *bound, const struct round *recheck)
{
    struct device *device = bound->device;
    device->ops->clear(device, bound->records, record_bytes(bound, recheck->count));
    queue_read_back(bound, span_of(bound, recheck, 0, recheck->count));
    queue_reread(bound, span_of(bound, recheck, 0, recheck->count), true);
    device->ops->download(device, recheck->records, bound->records,
                          record_bytes(bound, recheck->count));
}
