/* A context and the objects that it owns. It is current only in the thread that made it, so its
 * fields need no lock. */
#pragma once

#include "cuda/api.h"
#include "device/facts.h"
#include "emulator/emulator.h"

enum object_kind {
    OBJECT_STREAM,
    OBJECT_EVENT,
    OBJECT_MODULE,
    OBJECT_FUNCTION,
    OBJECT_TEXTURE,
};

/* The start of whatever a handle points to. */
struct object {
    struct object *next;
    enum object_kind kind;
};

struct CUctx_st {
    struct CUctx_st *next;
    uint64_t id;
    uint64_t previous_id; /* becomes current again when this context is destroyed */
    struct gpu *gpu;
    uint16_t sm_ids[MAX_UNITS]; /* where its blocks run */
    unsigned sms;
    unsigned sms_granted; /* 0 unless it is a green context */
    struct object *objects;
    _Atomic(cuda_stream) first_stream;
    uint64_t peer_id; /* the latest context whose memory it was given access to */
    int link_file;
    int slow_copies; /* still to come, while freed memory is being cleared */
    struct emulator *emulator;

    double busy_until;
    double marked_at;       /* by the latest event */
    double untimed_seconds; /* that the host spent on large copies, and that events leave out */
    uint32_t *heartbeat;    /* of the latest launch */
    bool stalled;
    /* A fault is noticed when an event behind it is polled, and from then on fails every call. */
    cuda_status fault;
    bool fault_noticed;
};

/* Starts a call in the current context. Returns the status with which it must fail, or CUDA_OK. */
cuda_status context_call(const char *name, cuda_context *context);

/* NULL if the host is out of memory. It is not made current. */
cuda_context context_create(struct gpu *gpu);
/* NULL if there is no such context. */
struct gpu *gpu_if_living(cuda_context context);
cuda_status context_destroy(cuda_context context);

/* The living context whose first stream this is, or NULL. */
cuda_context context_of_stream(cuda_stream stream);

/* How many other contexts of its GPU have work queued. */
unsigned context_rivals(cuda_context context);

/* Frees an object of the current context. */
cuda_status context_remove(const char *call, enum object_kind kind, void *handle);

/* Zeroed beyond its struct object. NULL if the host is out of memory. */
void *context_add(cuda_context context, enum object_kind kind, size_t bytes);
cuda_status context_check(cuda_context context, enum object_kind kind, const void *handle);
cuda_status context_check_stream(cuda_context context, cuda_stream stream);

static inline bool context_runs_work(cuda_context context)
{
    return !context->stalled && context->fault == CUDA_OK;
}
