/* The copy engines, and the links that they cross. */
#include "cuda/copies.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/clock.h"
#include "cuda/memory.h"

enum {
    /* Smaller copies, such as that of a kernel's findings, are spared. */
    CORRUPTED_BYTE = 4099,
    CORRUPTED_BIT = 1 << 2,
};

static struct flock place_of(const struct gpu *gpu)
{
    return (struct flock){.l_type = F_WRLCK, .l_start = gpu->index, .l_len = 1};
}

int link_open(const struct gpu *gpu)
{
    return gpu->shares_link ? open(scenario()->log, O_WRONLY | O_CLOEXEC) : -1;
}

/* A lock on a byte of the log tells other processes that the GPU is in use. */
void link_set_in_use(cuda_context context, bool is_in_use)
{
    struct flock place = place_of(context->gpu);
    place.l_type = is_in_use ? F_WRLCK : F_UNLCK;
    if (context->link_file >= 0)
        fcntl(context->link_file, F_OFD_SETLK, &place);
}

static int link_users(cuda_context context)
{
    int users = 1;
    for (int i = 0; context->link_file >= 0 && i < scenario()->gpu_count; i++) {
        struct flock place = place_of(&scenario()->gpus[i]);
        users += fcntl(context->link_file, F_OFD_GETLK, &place) == 0 && place.l_type != F_UNLCK;
    }
    return users;
}

/* A copy that is large enough to be judged on its speed has the link's rate on any host. */
static void cross_host_link(cuda_context context, double started, size_t bytes)
{
    const double given = context->gpu->link_gb_per_s;
    const bool is_large = bytes >= 8000000;
    if (given <= 0 && !is_large)
        return;
    const bool meets_scrub = context->slow_copies > 0;
    context->slow_copies -= meets_scrub;
    const double seconds =
        (double)bytes * (link_users(context) + meets_scrub) / ((given > 0 ? given : 55) * 1e9);
    const double free_at = fmax(context->busy_until, context->marked_at);
    context->busy_until = fmax(context->busy_until, started) + seconds;
    if (is_large) {
        context->busy_until = fmax(context->busy_until, clock_now());
        context->untimed_seconds += free_at > 0 ? context->busy_until - free_at - seconds : 0;
    }
}

bool link_drops(cuda_context sender, cuda_context owner)
{
    return owner && owner != sender && sender->gpu->drops_writes_to == owner->gpu->index;
}

/* Counts a copy, and says whether it is an Nth. */
static bool is_due(atomic_llong *copies, int every)
{
    return every > 0 && ++*copies % every == 0;
}

static void alias_pages(unsigned char *buffer, int number)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *first = buffer + -(uintptr_t)buffer % page + (size_t)number * page;
    const int file = memfd_create("page", MFD_CLOEXEC);
    for (size_t i = 0; i < 2 && pwrite(file, first, page, 0) > 0; i++)
        (void)mmap(first + i * page, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
    close(file);
}

/* The first host buffer that the process copies to or from lies in the faulty memory. Gives the
 * offset in this copy of the byte that the engine gets wrong, or NEVER. */
static long use_host_memory(const struct gpu *gpu, unsigned char *start, size_t bytes)
{
    static unsigned char *_Atomic faulty[MAX_STANDIN_GPUS];
    unsigned char *none = NULL;
    if (atomic_compare_exchange_strong(&faulty[gpu->index], &none, start) &&
        gpu->aliased_host_page != NEVER)
        alias_pages(start, gpu->aliased_host_page);
    const uintptr_t offset = (uintptr_t)faulty[gpu->index] + gpu->bad_host_byte - (uintptr_t)start;
    return gpu->bad_host_byte != NEVER && offset < bytes ? (long)offset : NEVER;
}

static cuda_status copy(cuda_context context, cuda_address to, cuda_address from, size_t bytes)
{
    const struct place sink = memory_find(to, bytes);
    const struct place source = memory_find(from, bytes);
    if (!sink.start || !source.start)
        return STATUS_INVALID_VALUE;
    if (!context_runs_work(context))
        return CUDA_OK;
    const struct gpu *gpu = context->gpu;
    const char *direction = !source.owner                ? "h2d"
                            : !sink.owner                ? "d2h"
                            : sink.owner == source.owner ? "d2d"
                                                         : "p2p";
    const double started = clock_now();
    static atomic_llong copies[MAX_STANDIN_GPUS];
    static atomic_llong corruptible[MAX_STANDIN_GPUS];
    static atomic_int corrupted[MAX_STANDIN_GPUS];
    const long bad_byte =
        bytes > CORRUPTED_BYTE && !(source.owner && sink.owner)
            ? use_host_memory(gpu, source.owner ? sink.start : source.start, bytes)
            : NEVER;
    if (!is_due(&copies[gpu->index], gpu->drops_every) && !link_drops(context, sink.owner))
        memcpy(sink.start, source.start, bytes);
    if (gpu->corrupts && strcmp(gpu->corrupts, direction) == 0 && bytes > CORRUPTED_BYTE &&
        is_due(&corruptible[gpu->index], gpu->corrupts_every) &&
        corrupted[gpu->index]++ < gpu->corrupts_at_most)
        sink.start[CORRUPTED_BYTE] ^= CORRUPTED_BIT;
    if (bad_byte != NEVER)
        sink.start[bad_byte] ^= CORRUPTED_BIT;
    memory_misbehave(context);
    if (!source.owner || !sink.owner)
        cross_host_link(context, started, bytes);
    if (gpu->peer_gb_per_s > 0 && strcmp(direction, "p2p") == 0)
        context->busy_until =
            fmax(context->busy_until, started) + (double)bytes / (gpu->peer_gb_per_s * 1e9);
    return CUDA_OK;
}

cuda_status cuMemcpyAsync(cuda_address to, cuda_address from, size_t bytes, cuda_stream stream)
{
    cuda_context context;
    RETURN_IF_FAILED(context_call(__func__, &context));
    RETURN_IF_FAILED(context_check_stream(context, stream));
    return copy(context, to, from, bytes);
}

cuda_status cuMemcpyPeerAsync(cuda_address to, cuda_context to_context, cuda_address from,
                              cuda_context from_context, size_t bytes, cuda_stream stream)
{
    cuda_context context;
    RETURN_IF_FAILED(context_call(__func__, &context));
    RETURN_IF_FAILED(context_check_stream(context, stream));
    if (memory_find(to, bytes).owner != to_context ||
        memory_find(from, bytes).owner != from_context)
        return STATUS_INVALID_VALUE;
    return copy(context, to, from, bytes);
}

cuda_status cuCtxDisablePeerAccess(cuda_context peer)
{
    cuda_context context;
    RETURN_IF_FAILED(context_call(__func__, &context));
    if (!gpu_if_living(peer) || context->peer_id != peer->id)
        return STATUS_INVALID_VALUE;
    context->peer_id = 0;
    return CUDA_OK;
}
