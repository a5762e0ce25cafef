/* The driver clears freed memory in the background, with a copy engine, and gives no sign when it
 * is done. Until then, copies from the host take turns with it, and run at half their rate. */
#include <math.h>

#include "core/clock.h"
#include "device/cuda/gpu.h"

/* The driver clears less than this in a few milliseconds, so there is no need to wait. */
#define MIN_SCRUB_BYTES (UINT64_C(1) << 30)
/* An H100's rate. The wait is never shorter, since GPUs that share a link can hide each other's
 * slowdown from the probes. */
#define USUAL_SCRUB_BYTES_PER_SECOND 270e9
/* This bounds the time of the probes. */
#define MIN_SCRUB_BYTES_PER_SECOND 50e9
/* A turn on the engine lasts about 2 ms. A probe that fits into one would not be slowed. */
#define PROBE_SECONDS 5e-3
#define MAX_SLOWDOWN 1.2

enum {
    PROBE_BYTES = 32 << 20,
    MAX_PROBE_COPIES = 128,
};

struct probe {
    char *from, *to;
    unsigned copies;
};

/* 0 if the device has failed. */
static double time_probe(struct gpu *gpu, struct probe probe)
{
    struct device *device = &gpu->device;
    device->ops->mark(device, 0);
    for (unsigned i = 0; i < probe.copies; i++)
        gpu_copy(device, probe.to, probe.from, PROBE_BYTES);
    device->ops->mark(device, 1);
    (void)CALL(gpu, cuStreamSynchronize, gpu->stream);
    return device->ops->seconds_between(device, 0, 1);
}

void gpu_free_and_await_scrub(struct gpu *gpu)
{
    if (gpu->bytes < MIN_SCRUB_BYTES)
        return;
    struct probe probe = {gpu_try_allocate(&gpu->device, MEMORY_PINNED, PROBE_BYTES).start,
                          gpu_try_allocate(&gpu->device, MEMORY_DEVICE, PROBE_BYTES).start, 1};
    double seconds_left = (double)gpu->bytes / MIN_SCRUB_BYTES_PER_SECOND;
    if (!probe.from || !probe.to) {
        gpu_free_memory_except(gpu, NULL);
        clock_sleep(seconds_left);
        return;
    }
    /* It is timed twice, since other traffic may slow one run. */
    const double one_copy = fmin(time_probe(gpu, probe), time_probe(gpu, probe));
    probe.copies = (unsigned)fmin(ceil(PROBE_SECONDS / one_copy), MAX_PROBE_COPIES);
    gpu_free_memory_except(gpu, probe.to);
    clock_sleep((double)gpu->bytes / USUAL_SCRUB_BYTES_PER_SECOND);
    while (seconds_left > 0) {
        const double seconds = time_probe(gpu, probe);
        if (seconds <= MAX_SLOWDOWN * one_copy * probe.copies)
            break;
        seconds_left -= seconds;
    }
}
