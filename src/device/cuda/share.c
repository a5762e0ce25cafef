/* A share of a GPU as a device. Its resources belong to the GPU's primary context, which the other
 * shares and the calling program use too, so each has to be released by itself. */
#include <pthread.h>
#include <stdlib.h>

#include "device/cuda/gpu.h"
#include "device/cuda/green.h"
#include "device/split.h"

struct share {
    struct green green; /* none if the target uses the primary context itself */
    int device;
};

/* The device memory that all the shares of each GPU hold. */
static uint64_t bytes_of_shares[MAX_GPUS];
static pthread_mutex_t locks[MAX_GPUS] = {[0 ... MAX_GPUS - 1] = PTHREAD_MUTEX_INITIALIZER};

static int ordinal_of(const struct gpu *gpu)
{
    return gpu->device.target.facts.gpu.ordinal;
}

bool share_start(struct gpu *gpu)
{
    const struct target *target = &gpu->device.target;
    struct problem *problem = &gpu->device.problem;
    gpu->share = calloc(1, sizeof *gpu->share);
    if (!gpu->share)
        return problem_no_memory(problem);
    if (target->uses_primary_context)
        return CALL(gpu, cuDeviceGet, &gpu->share->device, ordinal_of(gpu)) &&
               CALL(gpu, cuDevicePrimaryCtxRetain, &gpu->context, gpu->share->device);
    struct green *green = &gpu->share->green;
    const char *call;
    const cuda_status status = green_create(green, gpu->cuda, target, &call);
    if (!gpu_succeeded(gpu, call, status))
        return false;
    if (green->units != target->units)
        return problem_set(problem, FINDING_UNSUPPORTED_SHARE,
                           "The driver was asked for a share of %u SMs, and made one of %u.",
                           target->units, green->units);
    gpu->context = green->context;
    return true;
}

bool share_create_stream(struct gpu *gpu)
{
    if (!gpu->share->green.handle)
        return CALL(gpu, cuStreamCreate, &gpu->stream, CUDA_STREAM_NON_BLOCKING);
    return CALL(gpu, cuGreenCtxStreamCreate, &gpu->stream, gpu->share->green.handle,
                CUDA_STREAM_NON_BLOCKING, 0);
}

static cuda_status allocate_tracked(struct gpu *gpu, cuda_address *address, size_t bytes)
{
    const cuda_status status = gpu->cuda->cuMemAlloc_v2(address, bytes);
    if (status != CUDA_OK)
        return status;
    gpu_track(gpu, RESOURCE_MEMORY, as_pointer(*address));
    gpu->owner->bytes += bytes;
    return status;
}

cuda_status gpu_claim_memory(struct gpu *gpu, cuda_address *address, size_t bytes)
{
    if (!gpu->share)
        return allocate_tracked(gpu, address, bytes);
    pthread_mutex_lock(&locks[ordinal_of(gpu)]);
    const cuda_status status = allocate_tracked(gpu, address, bytes);
    if (status == CUDA_OK)
        bytes_of_shares[ordinal_of(gpu)] += bytes;
    pthread_mutex_unlock(&locks[ordinal_of(gpu)]);
    return status;
}

cuda_status gpu_count_free_memory(struct gpu *gpu, size_t *free_bytes)
{
    size_t total_bytes;
    if (!gpu->share)
        return gpu->cuda->cuMemGetInfo_v2(free_bytes, &total_bytes);
    /* A share's part must not depend on whether the others have already taken theirs. */
    pthread_mutex_lock(&locks[ordinal_of(gpu)]);
    const cuda_status status = gpu->cuda->cuMemGetInfo_v2(free_bytes, &total_bytes);
    if (gpu->device.target.memory_sharers > 1)
        *free_bytes += bytes_of_shares[ordinal_of(gpu)] - gpu->owner->bytes;
    pthread_mutex_unlock(&locks[ordinal_of(gpu)]);
    return status;
}

void share_end(struct gpu *gpu)
{
    struct share *share = gpu->share;
    if (gpu->context)
        RELEASE(gpu, cuCtxSetCurrent, gpu->context);
    gpu_await_streams(gpu);
    pthread_mutex_lock(&locks[ordinal_of(gpu)]);
    bytes_of_shares[ordinal_of(gpu)] -= gpu->bytes;
    pthread_mutex_unlock(&locks[ordinal_of(gpu)]);
    gpu_release_resources(gpu);
    if (gpu->context)
        RELEASE(gpu, cuCtxSetCurrent, NULL);
    if (share->green.handle)
        RELEASE(gpu, cuGreenCtxDestroy, share->green.handle);
    else if (gpu->context)
        RELEASE(gpu, cuDevicePrimaryCtxRelease_v2, share->device);
    free(share);
}
