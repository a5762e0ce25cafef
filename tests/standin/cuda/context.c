#include "cuda/context.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "cuda/copies.h"
#include "cuda/devices.h"
#include "cuda/memory.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cuda_context living;
static uint64_t last_id;

/* An id rather than a pointer, because another thread may destroy the context. */
static _Thread_local uint64_t current_id;

static cuda_context current_context(void)
{
    pthread_mutex_lock(&lock);
    cuda_context context = living;
    while (context && context->id != current_id)
        context = context->next;
    pthread_mutex_unlock(&lock);
    return context;
}

cuda_status context_call(const char *name, cuda_context *context)
{
    *context = current_context();
    RETURN_IF_FAILED(driver_call(name, *context ? (*context)->gpu : NULL));
    if (!*context)
        return current_id ? STATUS_CONTEXT_DESTROYED : STATUS_INVALID_CONTEXT;
    return (*context)->fault_noticed ? (*context)->fault : CUDA_OK;
}

void *context_add(cuda_context context, enum object_kind kind, size_t bytes)
{
    struct object *object = calloc(1, bytes);
    if (object) {
        *object = (struct object){context->objects, kind};
        context->objects = object;
        if (kind == OBJECT_STREAM && !context->first_stream)
            context->first_stream = (cuda_stream)object;
        if (kind == OBJECT_STREAM)
            link_set_in_use(context, true);
    }
    return object;
}

cuda_status context_check(cuda_context context, enum object_kind kind, const void *handle)
{
    for (const struct object *object = context->objects; object; object = object->next) {
        if (object == handle && object->kind == kind)
            return CUDA_OK;
    }
    return STATUS_INVALID_HANDLE;
}

cuda_status context_check_stream(cuda_context context, cuda_stream stream)
{
    return stream ? context_check(context, OBJECT_STREAM, stream) : CUDA_OK;
}

cuda_status context_remove(const char *call, enum object_kind kind, void *handle)
{
    cuda_context context;
    RETURN_IF_FAILED(context_call(call, &context));
    RETURN_IF_FAILED(context_check(context, kind, handle));
    struct object **link = &context->objects;
    while (*link != handle)
        link = &(*link)->next;
    *link = (*link)->next;
    free(handle);
    if (kind == OBJECT_STREAM)
        link_set_in_use(context, false);
    return CUDA_OK;
}

cuda_context context_of_stream(cuda_stream stream)
{
    pthread_mutex_lock(&lock);
    cuda_context context = living;
    while (context && context->first_stream != stream)
        context = context->next;
    pthread_mutex_unlock(&lock);
    return context;
}

unsigned context_rivals(cuda_context context)
{
    unsigned rivals = 0;
    pthread_mutex_lock(&lock);
    for (cuda_context each = living; each; each = each->next)
        rivals += each != context && each->gpu == context->gpu && each->busy_until > clock_now();
    pthread_mutex_unlock(&lock);
    return rivals;
}

cuda_context context_create(struct gpu *gpu)
{
    cuda_context made = malloc(sizeof *made);
    if (!made)
        return NULL;
    pthread_mutex_lock(&lock);
    *made = (struct CUctx_st){living,
                              ++last_id,
                              current_id,
                              gpu,
                              .sms = (unsigned)gpu->working_sms,
                              .link_file = link_open(gpu),
                              .emulator = emulator_create()};
    for (int sm = 0; sm < MAX_UNITS; sm++)
        made->sm_ids[sm] = (uint16_t)sm;
    living = made;
    pthread_mutex_unlock(&lock);
    return made;
}

cuda_status cuCtxCreate_v2(cuda_context *context, unsigned flags, int device)
{
    struct gpu *gpu;
    RETURN_IF_FAILED(device_call(__func__, device, &gpu));
    if (flags > 0xff)
        return STATUS_INVALID_VALUE;
    *context = context_create(gpu);
    if (!*context)
        return CUDA_OUT_OF_MEMORY;
    current_id = (*context)->id;
    return CUDA_OK;
}

static bool retire(cuda_context context)
{
    pthread_mutex_lock(&lock);
    cuda_context *link = &living;
    while (*link && *link != context)
        link = &(*link)->next;
    const bool found = *link != NULL;
    if (found)
        *link = (*link)->next;
    pthread_mutex_unlock(&lock);
    return found;
}

struct gpu *gpu_if_living(cuda_context context)
{
    pthread_mutex_lock(&lock);
    cuda_context each = living;
    while (each && each != context)
        each = each->next;
    struct gpu *gpu = each ? each->gpu : NULL;
    pthread_mutex_unlock(&lock);
    return gpu;
}

cuda_status cuCtxSetCurrent(cuda_context context)
{
    struct gpu *gpu = gpu_if_living(context);
    RETURN_IF_FAILED(driver_call(__func__, gpu));
    if (context && !gpu)
        return STATUS_INVALID_CONTEXT;
    current_id = context ? context->id : 0;
    return CUDA_OK;
}

cuda_status cuCtxGetCurrent(cuda_context *context)
{
    *context = current_context();
    return driver_call(__func__, *context ? (*context)->gpu : NULL);
}

cuda_status cuCtxEnablePeerAccess(cuda_context peer, unsigned flags)
{
    cuda_context context;
    RETURN_IF_FAILED(context_call(__func__, &context));
    const struct gpu *other = gpu_if_living(peer);
    if (flags != 0 || !other || other == context->gpu || !other->peers || !context->gpu->peers)
        return STATUS_INVALID_VALUE;
    context->peer_id = peer->id;
    return CUDA_OK;
}

cuda_status cuCtxDestroy_v2(cuda_context context)
{
    RETURN_IF_FAILED(driver_call(__func__, gpu_if_living(context)));
    return context_destroy(context);
}

cuda_status context_destroy(cuda_context context)
{
    if (!retire(context))
        return STATUS_INVALID_CONTEXT;
    if (current_id == context->id)
        current_id = context->previous_id;
    while (context->objects) {
        struct object *object = context->objects;
        context->objects = object->next;
        free(object);
    }
    memory_free(context, NULL);
    if (context->link_file >= 0)
        close(context->link_file);
    emulator_destroy(context->emulator);
    free(context);
    return CUDA_OK;
}
