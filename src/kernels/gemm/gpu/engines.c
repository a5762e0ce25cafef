/* The GPU's engines: which kernels each takes, and how it sets them up. */
#include "device/peaks.h"
#include "kernels/gemm/engine.h"
#include "kernels/gemm/gpu/geometry.h"
#include "kernels/images.h"

enum {
    FIRST_WITH_ASYNCHRONOUS_COPIES = 80,
    /* A vote takes three teams. */
    MIN_PAIRS = 3,
    NARROW_BYTES = 2,
    /* The sums of one row of a tile. Those of a whole tile fill half of an SM's registers. */
    TILE_SUM_BYTES = 1024,
};

static const struct device_kernel HELPER = {GEMM_HELPERS_IMAGE, .threads = HELPER_THREADS};

static void load_readers(struct device *device, struct gemm_kernels *kernels)
{
    kernels->read_back = device_load(device, HELPER, "read_back");
    kernels->reread = device_load(device, HELPER, "reread");
}

static void bind_pipelined(struct device *device, const struct engine *engine,
                           struct gemm_launch *base, uint32_t max_team,
                           struct gemm_kernels *kernels)
{
    (void)max_team;
    load_readers(device, kernels);
    base->rotation.checked_in = device->ops->allocate(device, sizeof(uint32_t));
    const void *image = strcmp(engine->kernel, "mma") == 0 ? GEMM_MMA_IMAGE : GEMM_SIMT_IMAGE;
    const unsigned stages = gpu_capability(&device->target.facts) >= FIRST_WITH_ASYNCHRONOUS_COPIES
                                ? PIPELINE_STAGES
                                : SYNCHRONOUS_STAGES;
    const struct device_kernel fill = {image, .threads = HELPER_THREADS};
    const struct device_kernel multiply = {image, PIPELINE_THREADS,
                                           .shared_bytes = stages * PIPELINE_STAGE_BYTES};
    const char *dtype = dtype_name(engine->dtype);
    kernels->fill = device_load(device, fill, "fill_%s_%s", engine->kernel, dtype);
    kernels->multiply = device_load(device, multiply, "%s_%s", engine->kernel, dtype);
}

/* Hopper's fp32 cores alone stay well below its power limit, so this loads the memory too. */
static void bind_staggered(struct device *device, const struct engine *engine,
                           struct gemm_launch *base, uint32_t max_team,
                           struct gemm_kernels *kernels)
{
    base->staggers = true;
    bind_pipelined(device, engine, base, max_team, kernels);
}

/* Clusters of two save a third of the traffic from L2, which is worth 6% on an H100. They are used
 * only where they leave no SM untested. */
static bool can_pair(struct device *device, const struct device_kernel *paired,
                     struct product_shape shape)
{
    const uint32_t units = device->target.units;
    return shape.tiles_down % 2 == 0 && units % 2 == 0 && units >= 2 * MIN_PAIRS &&
           2 * cuda_clusters_at_once(device, paired, 2) >= units;
}

static void bind_hopper(struct device *device, const struct engine *engine,
                        struct gemm_launch *base, uint32_t max_team, struct gemm_kernels *kernels)
{
    const struct device_kernel hopper = {GEMM_HOPPER_IMAGE, HOPPER_THREADS,
                                         .shared_bytes = HOPPER_SHARED_BYTES};
    const struct product_shape shape = base->shape;
    const char *dtype = dtype_name(engine->dtype);
    load_readers(device, kernels);
    kernels->fill = device_load(device, HELPER, "fill_%s", dtype);
    kernels->multiply = device_load(device, hopper, "hopper_%s_paired", dtype);
    if (max_team >= 2 && can_pair(device, &kernels->multiply, shape)) {
        base->rotation.team_size = 2;
        base->rotation.teams /= 2;
    } else {
        kernels->multiply = device_load(device, hopper, "hopper_%s", dtype);
    }

    base->rotation.checked_in = device->ops->allocate(device, sizeof(uint32_t));
    cuda_map_matrix(device, &kernels->inputs, base->memory.inputs, shape_input_rows(shape),
                    (uint64_t)shape.depth * dtype_bytes(engine->dtype), HOPPER_LOAD_ROWS);
    cuda_map_matrix(device, &kernels->outputs, base->memory.outputs,
                    (uint64_t)base->memory.slots * shape_rows_of_a(shape),
                    shape_output_pitch(shape), HOPPER_STORE_ROWS);
}

void queue_cublas_product(struct device *device, const struct cublas_product *product,
                          const struct gemm_launch *launch, void *result)
{
    const char *a = launch->memory.inputs;
    const size_t row_bytes = (size_t)launch->shape.depth * dtype_bytes(product->dtype);
    cublas_queue(device, product, a, a + shape_rows_of_a(launch->shape) * row_bytes, result);
}

/* cuBLAS stores each product with all the bits of its sums, and seal.cu then checksums it. */
static void bind_cublas(struct device *device, const struct engine *engine,
                        struct gemm_launch *base, uint32_t max_team, struct gemm_kernels *kernels)
{
    (void)max_team;
    const struct device_kernel seal = {GEMM_SEAL_IMAGE, .threads = SEAL_THREADS};
    const enum dtype dtype = engine->dtype;
    const char *sum = dtype == DTYPE_FP64 ? "double" : dtype == DTYPE_INT8 ? "int" : "float";
    load_readers(device, kernels);
    kernels->fill = device_load(device, HELPER, "fill_%s", dtype_name(dtype));
    kernels->multiply = device_load(device, seal, "seal_%s", sum);
    const uint32_t rows = shape_rows_of_a(base->shape);
    cublas_open(device, &kernels->cublas,
                (struct cublas_task){dtype, rows, shape_input_rows(base->shape) - rows,
                                     base->shape.depth, .sums_alike = true});
    /* The first call loads its kernel. Under load, that wait would count against the GPU. */
    queue_cublas_product(device, &kernels->cublas, base, base->memory.outputs);
}

static struct engine gpu_engine(engine_binder *bind, const char *name, const char *kernel,
                                enum dtype dtype, uint32_t result_bytes)
{
    return (struct engine){
        .bind = bind,
        .name = name,
        .kernel = kernel,
        .dtype = dtype,
        .tile_rows = GPU_TILE_ROWS,
        .tile_columns = TILE_SUM_BYTES / dtype_sum_bytes(dtype),
        .result_bytes = result_bytes,
        .depth_multiple = GPU_DEPTH_BYTES / dtype_bytes(dtype),
    };
}

struct engine portable_engine(enum dtype dtype)
{
    return dtype_needs_tensor_cores(dtype)
               ? gpu_engine(bind_pipelined, "portable", "mma", dtype, NARROW_BYTES)
               : gpu_engine(bind_pipelined, "portable", "simt", dtype, dtype_bytes(dtype));
}

struct engine tuned_engine(const struct device_facts *facts, enum dtype dtype)
{
    if (dtype == DTYPE_FP64 && peak_of_tensor_fp64(facts).per_second > 0)
        return gpu_engine(bind_pipelined, "tuned", "mma", dtype, dtype_bytes(dtype));
    if (gpu_capability(facts) != HOPPER_CAPABILITY)
        return (struct engine){0};
    if (!dtype_needs_tensor_cores(dtype))
        return gpu_engine(bind_staggered, "tuned", "simt", dtype, dtype_bytes(dtype));
    struct engine engine = gpu_engine(bind_hopper, "tuned", "wgmma", dtype, NARROW_BYTES);
    engine.multiply_reads_back = true;
    engine.pairs_tiles = true;
    return engine;
}

struct engine cublas_engine(enum dtype dtype)
{
    struct engine engine =
        gpu_engine(bind_cublas, "cublas", "cublaslt", dtype, dtype_sum_bytes(dtype));
    engine.workspace_bytes = CUBLAS_WORKSPACE_BYTES;
    engine.uses_cublas = true;
    return engine;
}
