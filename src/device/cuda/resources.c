/* What a GPU device has made in its context, for a context that outlives the device. */
#include <stdlib.h>

#include "device/cuda/gpu.h"

struct resource {
    struct resource *next;
    enum resource_kind kind;
    void *handle;
};

void gpu_track(struct gpu *gpu, enum resource_kind kind, void *handle)
{
    if (!handle)
        return;
    struct resource *resource = malloc(sizeof *resource);
    if (!resource) {
        problem_no_memory(&gpu->device.problem);
        return;
    }
    *resource = (struct resource){gpu->owner->resources, kind, handle};
    gpu->owner->resources = resource;
}

void gpu_await_streams(struct gpu *gpu)
{
    for (const struct resource *each = gpu->resources; each; each = each->next) {
        if (each->kind == RESOURCE_STREAM)
            RELEASE(gpu, cuStreamSynchronize, each->handle);
    }
}

static void release_resource(struct gpu *gpu, const struct resource *resource)
{
    switch (resource->kind) {
    case RESOURCE_MEMORY:
        RELEASE(gpu, cuMemFree_v2, (uintptr_t)resource->handle);
        break;
    case RESOURCE_HOST_MEMORY:
        RELEASE(gpu, cuMemFreeHost, resource->handle);
        break;
    case RESOURCE_MODULE:
        RELEASE(gpu, cuModuleUnload, resource->handle);
        break;
    case RESOURCE_TEXTURE:
        RELEASE(gpu, cuTexObjectDestroy, (uintptr_t)resource->handle);
        break;
    case RESOURCE_EVENT:
        RELEASE(gpu, cuEventDestroy_v2, resource->handle);
        break;
    case RESOURCE_STREAM:
        RELEASE(gpu, cuStreamDestroy_v2, resource->handle);
        break;
    }
}

void gpu_free_memory_except(struct gpu *gpu, const void *kept)
{
    for (struct resource **link = &gpu->resources; *link;) {
        struct resource *each = *link;
        if (each->kind == RESOURCE_MEMORY && each->handle != kept) {
            release_resource(gpu, each);
            *link = each->next;
            free(each);
        } else {
            link = &each->next;
        }
    }
}

void gpu_release_resources(struct gpu *gpu)
{
    for (const struct resource *each = gpu->resources; each; each = each->next)
        release_resource(gpu, each);
}

void gpu_forget_resources(struct gpu *gpu)
{
    while (gpu->resources) {
        struct resource *resource = gpu->resources;
        gpu->resources = resource->next;
        free(resource);
    }
}
