/* The driver clears freed memory in the background, with a copy engine, and gives no sign when it
 * is done. Until then, copies from the host run at half their rate. */
#include <math.h>

#include "core/clock.h"
#include "device/cuda/gpu.h"

/* Less is cleared before the next step has begun. */
#define MIN_SCRUB_BYTES (UINT64_C(256) << 20)
/* This bounds the wait. An H100 clears over five times as fast. */
#define MIN_SCRUB_BYTES_PER_SECOND 50e9
#define MAX_SLOWDOWN 1.25

enum {
    PROBE_BYTES = 8 << 20,
    PROBE_COPIES = 4,
    /* One probe may be slow by chance, or fast in a pause of the scrub. */
    PROBES_IN_A_ROW = 3,
};

struct probe {
    char *from, *to;
};

/* 0 if the device has failed. */
static double time_probe(struct gpu *gpu, struct probe probe)
{
    struct device *device = &gpu->device;
    device->ops->mark(device, 0);
    for (unsigned i = 0; i < PROBE_COPIES; i++)
        gpu_copy(device, probe.to, probe.from, PROBE_BYTES);
    device->ops->mark(device, 1);
    (void)CALL(gpu, cuStreamSynchronize, gpu->stream);
    return device->ops->seconds_between(device, 0, 1);
}

void gpu_free_and_await_scrub(struct gpu *gpu)
{
    if (gpu->bytes < MIN_SCRUB_BYTES)
        return;
    const struct probe probe = {gpu_try_allocate(&gpu->device, MEMORY_PINNED, PROBE_BYTES).start,
                                gpu_try_allocate(&gpu->device, MEMORY_DEVICE, PROBE_BYTES).start};
    double seconds_left = (double)gpu->bytes / MIN_SCRUB_BYTES_PER_SECOND;
    if (!probe.from || !probe.to) {
        gpu_free_memory_except(gpu, NULL);
        clock_sleep(seconds_left);
        return;
    }
    double usual = INFINITY;
    for (unsigned i = 0; i < PROBES_IN_A_ROW; i++)
        usual = fmin(usual, time_probe(gpu, probe));
    gpu_free_memory_except(gpu, probe.to);
    for (unsigned fast = 0; fast < PROBES_IN_A_ROW && seconds_left > 0;) {
        const double seconds = time_probe(gpu, probe);
        fast = seconds <= MAX_SLOWDOWN * usual ? fast + 1 : 0;
        seconds_left -= seconds;
    }
}
