/* Green contexts, which the old library lacks. Each is a context of its own here. */
#include <string.h>

#include "core/clock.h"
#include "cuda/devices.h"
#include "cuda/memory.h"

enum {
    COARSE_GRAIN = 8,
    MAX_SETS = 4096,
};

/* In the driver's part of a resource. */
struct origin {
    const struct gpu *gpu;
    unsigned first_sm;
};

struct CUdevResourceDesc_st {
    const struct gpu *gpu;
    unsigned sms;
    uint16_t sm_ids[MAX_UNITS];
};

static struct cuda_resource resource_of(const struct gpu *gpu, unsigned first_sm, unsigned sms)
{
    struct cuda_resource resource = {.type = sms > 0 ? CUDA_RESOURCE_SMS : 0, .sms = sms};
    memcpy(resource.private_to_driver, &(struct origin){gpu, first_sm}, sizeof(struct origin));
    return resource;
}

static struct origin origin_of(const struct cuda_resource *resource)
{
    struct origin origin;
    memcpy(&origin, resource->private_to_driver, sizeof origin);
    return origin;
}

cuda_status cuDeviceGetDevResource(int device, struct cuda_resource *resource, int type)
{
    struct gpu *gpu;
    RETURN_IF_FAILED(device_call(__func__, device, &gpu));
    *resource = resource_of(gpu, 0, (unsigned)gpu->sms);
    return type == CUDA_RESOURCE_SMS ? CUDA_OK : STATUS_INVALID_VALUE;
}

cuda_status cuDevSmResourceSplitByCount(struct cuda_resource *groups, unsigned *count,
                                        const struct cuda_resource *whole,
                                        struct cuda_resource *rest, unsigned flags,
                                        unsigned min_sms)
{
    struct gpu *gpu = (struct gpu *)origin_of(whole).gpu;
    RETURN_IF_FAILED(driver_call(__func__, gpu));
    const unsigned grain = flags & CUDA_SPLIT_FINELY ? (unsigned)gpu->share_grain : COARSE_GRAIN;
    if (grain == 0)
        return STATUS_NOT_SUPPORTED;
    if (min_sms == 0 || min_sms > whole->sms)
        return STATUS_INVALID_VALUE;
    const unsigned size = (min_sms + grain - 1) / grain * grain;
    *count = *count < whole->sms / size ? *count : whole->sms / size;
    for (unsigned i = 0; i < *count; i++)
        groups[i] = resource_of(gpu, i * size, size);
    *rest = resource_of(gpu, *count * size, whole->sms - *count * size);
    return CUDA_OK;
}

/* As with the real driver, a set is never freed. */
cuda_status cuDevResourceGenerateDesc(cuda_resource_set *set, struct cuda_resource *groups,
                                      unsigned count)
{
    static struct CUdevResourceDesc_st sets[MAX_SETS];
    static atomic_uint made;
    if (count == 0)
        return STATUS_INVALID_VALUE;
    RETURN_IF_FAILED(driver_call(__func__, (struct gpu *)origin_of(groups).gpu));
    *set = &sets[made++ % MAX_SETS];
    **set = (struct CUdevResourceDesc_st){.gpu = origin_of(groups).gpu};
    for (const struct cuda_resource *group = groups; group < groups + count; group++) {
        for (unsigned sm = 0; sm < group->sms && (*set)->sms < MAX_UNITS; sm++)
            (*set)->sm_ids[(*set)->sms++] = (uint16_t)(origin_of(group).first_sm + sm);
    }
    return CUDA_OK;
}

cuda_status cuGreenCtxCreate(cuda_green_context *green, cuda_resource_set set, int device,
                             unsigned flags)
{
    struct gpu *gpu;
    RETURN_IF_FAILED(device_call(__func__, device, &gpu));
    if (flags != CUDA_GREEN_DEFAULT_STREAM || set->gpu != gpu)
        return STATUS_INVALID_VALUE;
    cuda_context context = context_create(gpu);
    if (!context)
        return CUDA_OUT_OF_MEMORY;
    if (!gpu->shares_overlap && !gpu->shares_spread)
        memcpy(context->sm_ids, set->sm_ids, sizeof set->sm_ids);
    context->sms = set->sms < context->sms && !gpu->shares_spread ? set->sms : context->sms;
    context->sms_granted = set->sms;
    *green = (cuda_green_context)context;
    return CUDA_OK;
}

static cuda_status green_call(const char *name, cuda_green_context green, cuda_context *context)
{
    *context = (cuda_context)green;
    struct gpu *gpu = gpu_if_living(*context);
    RETURN_IF_FAILED(driver_call(name, gpu));
    return gpu && (*context)->sms_granted > 0 ? CUDA_OK : STATUS_INVALID_CONTEXT;
}

cuda_status cuCtxFromGreenCtx(cuda_context *context, cuda_green_context green)
{
    return green_call(__func__, green, context);
}

cuda_status cuGreenCtxGetDevResource(cuda_green_context green, struct cuda_resource *resource,
                                     int type)
{
    cuda_context context;
    RETURN_IF_FAILED(green_call(__func__, green, &context));
    *resource = resource_of(context->gpu, context->sm_ids[0], context->sms_granted);
    return type == CUDA_RESOURCE_SMS ? CUDA_OK : STATUS_INVALID_VALUE;
}

cuda_status cuGreenCtxStreamCreate(cuda_stream *stream, cuda_green_context green, unsigned flags,
                                   int priority)
{
    cuda_context context;
    RETURN_IF_FAILED(green_call(__func__, green, &context));
    if (flags != CUDA_STREAM_NON_BLOCKING || priority != 0)
        return STATUS_INVALID_VALUE;
    *stream = context_add(context, OBJECT_STREAM, sizeof(struct object));
    return *stream ? CUDA_OK : CUDA_OUT_OF_MEMORY;
}

/* For what runs outside the emulator, such as cuBLASLt and a test's step: the SM that a block in
 * this stream would get, or -1 for an unknown stream. */
EXPORT_FUNCTION(standin_sm_of_block, (cuda_stream stream, unsigned block))

int standin_sm_of_block(cuda_stream stream, unsigned block)
{
    cuda_context context = context_of_stream(stream);
    return context ? context->sm_ids[block % context->sms] : -1;
}

/* On a real GPU, what is left here would stay in the primary context. */
cuda_status cuGreenCtxDestroy(cuda_green_context green)
{
    cuda_context context;
    RETURN_IF_FAILED(green_call(__func__, green, &context));
    bool leaks = memory_free(context, NULL) > 0;
    for (const struct object *object = context->objects; object; object = object->next)
        leaks |= object->kind != OBJECT_FUNCTION;
    if (leaks)
        call_log(context->gpu, "leak");
    return context_destroy(context);
}

cuda_status cuStreamSynchronize(cuda_stream stream)
{
    cuda_context context;
    RETURN_IF_FAILED(context_call(__func__, &context));
    RETURN_IF_FAILED(context_check_stream(context, stream));
    while (context->stalled || clock_now() < context->busy_until)
        clock_sleep(1e-3);
    context->fault_noticed = context->fault != CUDA_OK;
    return context->fault;
}

cuda_status cuStreamDestroy_v2(cuda_stream stream)
{
    return context_remove(__func__, OBJECT_STREAM, stream);
}

cuda_status cuEventDestroy_v2(cuda_event event)
{
    return context_remove(__func__, OBJECT_EVENT, event);
}

cuda_status cuTexObjectDestroy(cuda_texture texture)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the handle is a pointer
    return context_remove(__func__, OBJECT_TEXTURE, (void *)(uintptr_t)texture);
}

cuda_status cuModuleUnload(cuda_module module)
{
    return context_remove(__func__, OBJECT_MODULE, module);
}

static cuda_status free_memory(const char *name, const void *start)
{
    cuda_context context;
    RETURN_IF_FAILED(context_call(name, &context));
    if (memory_find((uintptr_t)start, 0).owner)
        context->slow_copies = context->gpu->scrub_copies;
    return start && memory_free(context, start) == 1 ? CUDA_OK : STATUS_INVALID_VALUE;
}

cuda_status cuMemFree_v2(cuda_address address)
{
    return free_memory(__func__, memory_find(address, 0).start);
}

cuda_status cuMemFreeHost(void *host)
{
    return free_memory(__func__, host);
}
