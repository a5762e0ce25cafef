/* The inside of a GPU device, for the files of this back end. */
#pragma once

#include "device/cuda/cuda_device.h"

enum {
    MAX_MODULES = 32,
    /* A marker for this back end's own use, after those of the device interface. */
    OWN_MARKER = DEVICE_MARKERS,
};

struct gpu {
    struct device device;
    const struct cuda_driver *cuda;
    cuda_context context;
    struct share *share;        /* NULL for a whole GPU */
    struct gpu *owner;          /* of the context: itself, unless it is a second queue */
    struct resource *resources; /* of an owner, the latest first */
    uint64_t bytes;             /* of device memory among them */
    cuda_stream stream;
    cuda_event markers[OWN_MARKER + 1];
    struct {
        const void *image;
        cuda_module module;
    } modules[MAX_MODULES];
    struct pageable *pageables;
};

static inline struct gpu *as_gpu(struct device *device)
{
    return (struct gpu *)device;
}

static inline void *as_pointer(cuda_address address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): kernels take pointers
}

/* Makes its context the thread's. False once it has failed. */
bool gpu_is_ready(struct gpu *gpu);

/* Explains a failure in the device's problem, unless that has an earlier one. */
bool gpu_succeeded(struct gpu *gpu, const char *call, cuda_status status);

/* The same for a call that the driver may refuse: only a fatal status is a failure. */
bool gpu_permitted(struct gpu *gpu, const char *call, cuda_status status);

#define CALL(gpu, function, ...)                                                                   \
    (gpu_is_ready(gpu) && gpu_succeeded(gpu, #function, (gpu)->cuda->function(__VA_ARGS__)))

#define ATTEMPT(gpu, function, ...)                                                                \
    (gpu_is_ready(gpu) && gpu_permitted(gpu, #function, (gpu)->cuda->function(__VA_ARGS__)))

/* Makes the call even after a failure. */
#define RELEASE(gpu, function, ...)                                                                \
    gpu_succeeded(gpu, #function, (gpu)->cuda->function(__VA_ARGS__))

enum resource_kind {
    RESOURCE_MEMORY,
    RESOURCE_HOST_MEMORY,
    RESOURCE_MODULE,
    RESOURCE_TEXTURE,
    RESOURCE_EVENT,
    RESOURCE_STREAM,
};

/* In resources.c. All but the first are for an owner. */
void gpu_track(struct gpu *gpu, enum resource_kind kind, void *handle);
void gpu_await_streams(struct gpu *gpu);
void gpu_free_memory_except(struct gpu *gpu, const void *kept);
void gpu_release_resources(struct gpu *gpu);
void gpu_forget_resources(struct gpu *gpu);

/* In scrub.c. Where the GPU holds much memory, frees it and waits until the driver has cleared it.
 */
void gpu_free_and_await_scrub(struct gpu *gpu);

/* In share.c. The first two serve a whole GPU too. */
cuda_status gpu_claim_memory(struct gpu *gpu, cuda_address *address, size_t bytes);
cuda_status gpu_count_free_memory(struct gpu *gpu, size_t *free_bytes);
bool share_start(struct gpu *gpu);
bool share_create_stream(struct gpu *gpu);
void share_end(struct gpu *gpu);

/* In buffers.c. */
struct span gpu_try_allocate(struct device *device, enum memory_kind kind, size_t bytes);
void gpu_copy(struct device *device, void *to, const void *from, size_t bytes);
void gpu_free_pageables(struct gpu *gpu);
