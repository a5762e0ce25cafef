#include "device/cuda/cuda_device.h"

#include <stdlib.h>
#include <sys/param.h>

#include "device/cuda/gpu.h"
#include "device/host.h"
#include "device/numa.h"

/* A thread that tests a pair of GPUs goes back and forth between their contexts. */
static _Thread_local cuda_context current_context;
/* Empty, and left by the thread's last device for its next. */
static _Thread_local cuda_context kept_context;

static void explain(struct gpu *gpu, const char *call, cuda_status status)
{
    struct problem *problem = &gpu->device.problem;
    problem_set(problem, FINDING_DRIVER_FAILED,
                "%s failed with %s (%d). The driver supports CUDA %d.%d; the kernels are from %s.",
                call, cuda_status_name(gpu->cuda, status), status,
                CUDA_VERSION_PARTS(gpu->cuda->version),
                kiln_cuda_version() ? kiln_cuda_version() : "no toolkit");
    cuda_classify(status, problem);
}

bool gpu_succeeded(struct gpu *gpu, const char *call, cuda_status status)
{
    if (status != CUDA_OK && !device_failed(&gpu->device))
        explain(gpu, call, status);
    return status == CUDA_OK;
}

bool gpu_permitted(struct gpu *gpu, const char *call, cuda_status status)
{
    return (status == CUDA_OK || cuda_is_fatal(status)) && gpu_succeeded(gpu, call, status);
}

void cuda_forget_context(void)
{
    current_context = NULL;
}

void cuda_leave_context(void)
{
    struct problem unused;
    if (current_context)
        cuda_driver(&unused)->cuCtxSetCurrent(NULL);
    cuda_forget_context();
}

bool gpu_is_ready(struct gpu *gpu)
{
    if (!device_failed(&gpu->device) && gpu->context && gpu->context != current_context &&
        gpu_succeeded(gpu, "cuCtxSetCurrent", gpu->cuda->cuCtxSetCurrent(gpu->context)))
        current_context = gpu->context;
    return !device_failed(&gpu->device);
}

/* Where Linux manages the GPU's memory, it fills what is unused with its page cache. The driver
 * does not count that as free, although an allocation evicts it. */
static uint64_t reclaimable_bytes(const struct device_facts *facts)
{
    if (facts->uses_host_memory)
        return host_memory_reclaimable();
    const int *attributes = facts->gpu.attributes;
    return attributes[GPU_IS_NUMA_NODE] ? numa_page_cache_bytes(attributes[GPU_NUMA_NODE]) : 0;
}

static uint64_t gpu_free_memory(struct device *device)
{
    struct gpu *gpu = as_gpu(device);
    size_t free_bytes = 0;
    if (!gpu_is_ready(gpu) ||
        !gpu_succeeded(gpu, "cuMemGetInfo_v2", gpu_count_free_memory(gpu, &free_bytes)))
        return 0;
    const struct device_facts *facts = &device->target.facts;
    const uint64_t obtainable = free_bytes + reclaimable_bytes(facts);
    /* The driver knows nothing of a container's limit. */
    const uint64_t limit = facts->uses_host_memory ? host_memory_available() : UINT64_MAX;
    return MIN(obtainable, MIN(limit, facts->memory_bytes));
}

static void gpu_clear(struct device *device, void *memory, size_t bytes)
{
    struct gpu *gpu = as_gpu(device);
    (void)CALL(gpu, cuMemsetD8Async, (uintptr_t)memory, 0, bytes, gpu->stream);
}

static void *gpu_allocate(struct device *device, size_t bytes)
{
    struct gpu *gpu = as_gpu(device);
    cuda_address address = 0;
    if (!gpu_is_ready(gpu) ||
        !gpu_succeeded(gpu, "cuMemAlloc_v2", gpu_claim_memory(gpu, &address, bytes)))
        return NULL;
    gpu_clear(device, as_pointer(address), bytes);
    return as_pointer(address);
}

static void *gpu_allocate_host(struct device *device, size_t bytes)
{
    void *host = NULL;
    if (!CALL(as_gpu(device), cuMemHostAlloc, &host, bytes, CUDA_HOST_DEVICE_MAP))
        return NULL;
    gpu_track(as_gpu(device), RESOURCE_HOST_MEMORY, host);
    return host;
}

static void gpu_download(struct device *device, void *host, const void *memory, size_t bytes)
{
    struct gpu *gpu = as_gpu(device);
    (void)CALL(gpu, cuMemcpyDtoHAsync_v2, host, (uintptr_t)memory, bytes, gpu->stream);
}

static void gpu_mark(struct device *device, unsigned marker)
{
    struct gpu *gpu = as_gpu(device);
    (void)CALL(gpu, cuEventRecord, gpu->markers[marker], gpu->stream);
}

static bool gpu_reached(struct device *device, unsigned marker)
{
    struct gpu *gpu = as_gpu(device);
    if (!gpu_is_ready(gpu))
        return false;
    const cuda_status status = gpu->cuda->cuEventQuery(gpu->markers[marker]);
    return status != CUDA_NOT_READY && gpu_succeeded(gpu, "Queued work", status);
}

static double gpu_seconds_between(struct device *device, unsigned earlier, unsigned later)
{
    struct gpu *gpu = as_gpu(device);
    float milliseconds = 0;
    (void)CALL(gpu, cuEventElapsedTime, &milliseconds, gpu->markers[earlier], gpu->markers[later]);
    return milliseconds * 1e-3;
}

static void end_whole(struct gpu *gpu)
{
    if (gpu->device.keeps_context && gpu_is_ready(gpu)) {
        gpu_await_streams(gpu);
        gpu_free_and_await_scrub(gpu);
        gpu_release_resources(gpu);
    }
    if (gpu->device.keeps_context && !device_failed(&gpu->device))
        kept_context = gpu->context;
    else
        RELEASE(gpu, cuCtxDestroy_v2, gpu->context);
}

void cuda_destroy_kept_context(void)
{
    if (kept_context)
        cuda_driver(&(struct problem){0})->cuCtxDestroy_v2(kept_context);
    kept_context = NULL;
}

static struct problem gpu_close(struct device *device)
{
    struct gpu *gpu = as_gpu(device);
    const bool had_failed = device_failed(device);
    if (gpu->share && gpu->owner == gpu)
        share_end(gpu);
    else if (gpu->context && gpu->owner == gpu)
        end_whole(gpu);
    cuda_forget_context();
    gpu_forget_resources(gpu);
    gpu_free_pageables(gpu);
    set_has_verified_work(device, device->has_verified_work);
    const struct problem at_release = had_failed ? (struct problem){0} : device->problem;
    free(gpu);
    return at_release;
}

static const struct device_ops GPU_OPS = {
    .free_memory = gpu_free_memory,
    .allocate = gpu_allocate,
    .allocate_host = gpu_allocate_host,
    .try_allocate = gpu_try_allocate,
    .copy = gpu_copy,
    .clear = gpu_clear,
    .download = gpu_download,
    .mark = gpu_mark,
    .reached = gpu_reached,
    .seconds_between = gpu_seconds_between,
    .close = gpu_close,
};

static bool start_queue(struct gpu *gpu)
{
    if (gpu->share ? share_create_stream(gpu)
                   : CALL(gpu, cuStreamCreate, &gpu->stream, CUDA_STREAM_NON_BLOCKING))
        gpu_track(gpu, RESOURCE_STREAM, gpu->stream);
    for (unsigned i = 0; i <= OWN_MARKER && CALL(gpu, cuEventCreate, &gpu->markers[i], 0); i++)
        gpu_track(gpu, RESOURCE_EVENT, gpu->markers[i]);
    return !device_failed(&gpu->device);
}

/* A context of our own, so that a fault does not spoil one that the calling program uses. */
static bool start_whole(struct gpu *gpu)
{
    gpu->context = kept_context;
    kept_context = NULL;
    if (gpu->context)
        return true;
    int handle = 0;
    if (!CALL(gpu, cuDeviceGet, &handle, gpu->device.target.facts.gpu.ordinal) ||
        !CALL(gpu, cuCtxCreate_v2, &gpu->context, CUDA_CONTEXT_BLOCKING_SYNC, handle))
        return false;
    current_context = gpu->context;
    return true;
}

static bool start(struct gpu *gpu)
{
    const struct target *target = &gpu->device.target;
    cuda_forget_context();
    const bool is_shared =
        is_gpu_share(target) || target->joins_program || target->uses_primary_context;
    if (!(is_shared ? share_start(gpu) : start_whole(gpu)) || !start_queue(gpu))
        return false;

    uint32_t *heartbeat = gpu_allocate_host(&gpu->device, sizeof *heartbeat);
    cuda_address address = 0;
    if (!heartbeat || !CALL(gpu, cuMemHostGetDevicePointer_v2, &address, heartbeat, 0))
        return false;
    *heartbeat = 0;
    gpu->device.heartbeat = heartbeat;
    gpu->device.heartbeat_on_device = as_pointer(address);
    return true;
}

struct device *cuda_open(const struct target *target, struct problem *problem)
{
    const struct cuda_driver *cuda = cuda_driver(problem);
    if (!cuda)
        return NULL;
    struct gpu *gpu = malloc(sizeof *gpu);
    if (!gpu) {
        problem_no_memory(problem);
        return NULL;
    }
    *gpu = (struct gpu){.device = {.ops = &GPU_OPS, .target = *target}, .cuda = cuda, .owner = gpu};
    if (start(gpu))
        return &gpu->device;
    *problem = gpu->device.problem;
    gpu_close(&gpu->device);
    return NULL;
}

struct device *cuda_open_second_queue(struct device *device)
{
    struct gpu *second = malloc(sizeof *second);
    if (!second) {
        problem_no_memory(&device->problem);
        return NULL;
    }
    *second = *as_gpu(device);
    second->resources = NULL;
    second->pageables = NULL;
    start_queue(second);
    return &second->device;
}

cuda_stream cuda_stream_of(struct device *device)
{
    return as_gpu(device)->stream;
}

bool cuda_check_for_fault(struct device *device)
{
    gpu_mark(device, OWN_MARKER);
    gpu_reached(device, OWN_MARKER);
    return !device_failed(device);
}

static cuda_module module_of(struct gpu *gpu, const void *image)
{
    unsigned i = 0;
    while (i < MAX_MODULES - 1 && gpu->modules[i].image && gpu->modules[i].image != image)
        i++;
    if (gpu->modules[i].image != image &&
        CALL(gpu, cuModuleLoadData, &gpu->modules[i].module, image)) {
        gpu->modules[i].image = image;
        gpu_track(gpu, RESOURCE_MODULE, gpu->modules[i].module);
    }
    return gpu->modules[i].module;
}

/* Only the driver knows which of a build's machine code and PTX a GPU can run. */
static void explain_missing_code(struct device *device)
{
    const struct target *target = &device->target;
    const int capability = gpu_capability(&target->facts);
    if (capability >= TURING_CAPABILITY || device->problem.code != FINDING_NO_KERNEL_IMAGE)
        return;
    const struct problem cause = device->problem;
    problem_set(&device->problem, FINDING_UNSUPPORTED_GPU,
                "GPU %s (%s) has compute capability %.1f, and this build has no code for it. %s",
                target->id, target->facts.name, capability / 10.0, cause.message);
    problem_advise(&device->problem,
                   "It takes a build with CUDA 12. Install gpukiln's package or wheel, or run "
                   "`make clean && make` on this machine, which then chooses that toolkit.");
}

void cuda_load_kernel(struct device *device, const char *name, struct device_kernel *kernel)
{
    struct gpu *gpu = as_gpu(device);
    const bool had_failed = device_failed(device);
    cuda_module module = module_of(gpu, kernel->image);
    cuda_function function = NULL;
    if (!CALL(gpu, cuModuleGetFunction, &function, module, name) && !had_failed)
        explain_missing_code(device);
    /* Before Volta a kernel cannot ask for more than the usual limit. */
    if (kernel->shared_bytes > 0 && gpu_capability(&device->target.facts) >= VOLTA_CAPABILITY)
        (void)CALL(gpu, cuFuncSetAttribute, function, CUDA_FUNCTION_DYNAMIC_SHARED,
                   (int)kernel->shared_bytes);
    kernel->on_gpu = function;
}

void cuda_launch(struct device *device, const struct device_kernel *kernel, unsigned blocks,
                 void **arguments)
{
    struct gpu *gpu = as_gpu(device);
    (void)CALL(gpu, cuLaunchKernel, kernel->on_gpu, blocks, 1, 1, kernel->threads, 1, 1,
               kernel->shared_bytes, gpu->stream, arguments, NULL);
}

unsigned cuda_clusters_at_once(struct device *device, const struct device_kernel *kernel,
                               unsigned cluster_size)
{
    struct gpu *gpu = as_gpu(device);
    struct cuda_launch_attribute cluster = {.id = CUDA_LAUNCH_CLUSTER_SIZE,
                                            .value.cluster = {cluster_size, 1, 1}};
    const struct cuda_launch_config config = {
        .grid = {device->target.units / cluster_size * cluster_size, 1, 1},
        .block = {kernel->threads, 1, 1},
        .shared_bytes = kernel->shared_bytes,
        .stream = gpu->stream,
        .attributes = &cluster,
        .attribute_count = 1,
    };
    int clusters = 0;
    if (!gpu->cuda->cuOccupancyMaxActiveClusters ||
        !ATTEMPT(gpu, cuOccupancyMaxActiveClusters, &clusters, kernel->on_gpu, &config))
        return 0;
    return (unsigned)clusters;
}

void cuda_map_matrix(struct device *device, struct cuda_tensor_map *map, void *matrix,
                     uint64_t rows, uint64_t row_bytes, uint32_t box_rows)
{
    struct gpu *gpu = as_gpu(device);
    if (device_failed(device))
        return;
    if (!gpu->cuda->cuTensorMapEncodeTiled) {
        problem_set(&device->problem, FINDING_DRIVER_TOO_OLD,
                    "The driver has no cuTensorMapEncodeTiled, which the Hopper kernel needs.");
        return;
    }
    const uint64_t dimensions[] = {row_bytes / sizeof(uint16_t), rows};
    const uint32_t box[] = {128 / sizeof(uint16_t), box_rows};
    const uint32_t steps[] = {1, 1};
    (void)CALL(gpu, cuTensorMapEncodeTiled, map, CUDA_TENSOR_BF16, 2, matrix, dimensions,
               &row_bytes, box, steps, CUDA_TENSOR_NO_INTERLEAVE, CUDA_TENSOR_SWIZZLE_128,
               CUDA_TENSOR_PROMOTE_256, CUDA_TENSOR_ZERO_FILL);
}
