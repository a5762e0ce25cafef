#include "kernels/sweep/sweeper.h"

#include <inttypes.h>
#include <sys/param.h>

#include "device/room.h"
#include "kernels/images.h"
#include "task/wait.h"

/* A shorter wait is over before the host would wake from a sleep. */
#define BUSY_WAIT_SECONDS 200e-6
#define MAX_POLL 1e-3

enum {
    LINK_BLOCKS_PER_SM = 2,
    /* More than a tile, and with a tail. */
    CANARY_BYTES = SWEEP_TILE_BYTES + VECTOR_BYTES + 3,
    CANARY_BIT = 5,
    /* The prefetch runs ahead by the size of L2 over this. Twice as far is slower than none. */
    PREFETCH_DIVISOR = 16,
};

/* Where reads and writes take turns, the memory is faster if the reads come in large pieces and in
 * order. On an H200 that is worth 4% of the pin rate. Other chips have not been measured. */
static uint32_t tiles_to_prefetch(const struct device_facts *facts, const struct sweep *sweep)
{
    const bool gains = facts->kind == DEVICE_GPU && gpu_capability(facts) == HOPPER_CAPABILITY &&
                       sweep->source && sweep->destination && sweep->bytes > cache_bytes(facts);
    return gains ? (uint32_t)(cache_bytes(facts) / PREFETCH_DIVISOR / SWEEP_TILE_BYTES) : 0;
}

static void launch_sweep(struct sweeper *sweeper, struct sweep sweep, bool crosses_link)
{
    const struct target *target = &sweeper->device->target;
    const uint64_t tiles = (sweep.bytes + SWEEP_TILE_BYTES - 1) / SWEEP_TILE_BYTES;
    const uint64_t max_blocks = crosses_link ? LINK_BLOCKS_PER_SM * target->units : INT32_MAX;
    sweep.heartbeat = sweeper->device->heartbeat_on_device;
    if (!crosses_link && sweep.repeats == 0)
        sweep.tiles_ahead = tiles_to_prefetch(&target->facts, &sweep);
    if (tiles > 0)
        device_launch(sweeper->device, sweep.repeats > 0 ? &sweeper->sweep_ranges : &sweeper->sweep,
                      (unsigned)MIN(tiles, max_blocks), &sweep, sizeof sweep);
}

void sweeper_sweep(struct sweeper *sweeper, struct sweep sweep)
{
    sweep.log = sweeper->log;
    sweeper->bytes_queued += sweep_total_bytes(&sweep);
    launch_sweep(sweeper, sweep, false);
}

void sweeper_copy(struct sweeper *sweeper, void *to, const void *from, uint64_t bytes,
                  bool crosses_link)
{
    launch_sweep(sweeper, (struct sweep){.source = from, .destination = to, .bytes = bytes},
                 crosses_link);
}

void sweeper_chase(struct sweeper *sweeper, struct chase chase)
{
    chase.log = sweeper->log;
    device_launch(sweeper->device, &sweeper->chase, 1, &chase, sizeof chase);
}

void sweeper_inject_fault(struct sweeper *sweeper, struct injected_fault corruption)
{
    device_launch(sweeper->device, &sweeper->inject, 1, &corruption, sizeof corruption);
}

void sweeper_hold(struct sweeper *sweeper)
{
    sweeper->ticket++;
    if (device_is_gpu(sweeper->device))
        cuda_launch(sweeper->device, &sweeper->gate, 1,
                    (void *[]){&sweeper->gate_word.on_device, &sweeper->ticket});
}

void sweeper_release(struct sweeper *sweeper)
{
    __atomic_store_n((uint64_t *)sweeper->gate_word.start, sweeper->ticket, __ATOMIC_SEQ_CST);
}

static bool await_collection(struct sweeper *sweeper, double patience)
{
    const bool is_gpu = device_is_gpu(sweeper->device);
    /* A GPU idles until the poll after its end, and a rate over many sweeps includes that time. */
    struct device_wait wait = {MARK_COLLECTED, .spin_seconds = is_gpu ? BUSY_WAIT_SECONDS : 0,
                               .sleep_fraction = is_gpu ? 1.0 / 256 : 1.0 / 64,
                               .max_sleep = MAX_POLL};
    const bool reached = task_wait(sweeper->task, sweeper->device, &wait, patience);
    sweeper->seconds_suspended += wait.suspended;
    return reached;
}

static bool advise_on_fault(struct sweeper *sweeper)
{
    return problem_advise(&sweeper->device->problem,
                          "Look for an Xid in the kernel log (dmesg), and run the test again. If "
                          "this comes back, take the device out of service.");
}

bool sweeper_collect(struct sweeper *sweeper, double patience)
{
    struct device *device = sweeper->device;
    /* So that a download that is lost does not pass for a clean log. */
    memset(sweeper->found, 0xff, sizeof *sweeper->found);
    device->ops->download(device, sweeper->found, sweeper->log, sizeof *sweeper->log);
    device->ops->clear(device, sweeper->log, sizeof *sweeper->log);
    device->ops->mark(device, MARK_COLLECTED);
    if (!await_collection(sweeper, patience))
        return false;
    const uint64_t queued = sweeper->bytes_queued;
    uint64_t swept = 0;
    for (size_t i = 0; i < SWEEP_TALLIES; i++)
        swept += sweeper->found->tallies[i].bytes;
    sweeper->bytes_queued = 0;
    return swept == queued ||
           problem_set(&device->problem, FINDING_DROPPED_WORK,
                       "The device was given %" PRIu64 " bytes to go over. It reported success, "
                       "and counted %" PRIu64 ".",
                       queued, swept) ||
           advise_on_fault(sweeper);
}

double sweeper_seconds(const struct sweeper *sweeper)
{
    return sweeper->device->ops->seconds_between(sweeper->device, MARK_START, MARK_END);
}

static bool catches_canary(struct sweeper *sweeper, uint8_t *memory)
{
    const struct pattern pattern = {PATTERN_RANDOM, .seed = sweeper->task->request->settings.seed};
    sweeper_sweep(sweeper,
                  (struct sweep){.destination = memory, .bytes = CANARY_BYTES, .written = pattern});
    sweeper_inject_fault(sweeper, (struct injected_fault){memory + SWEEP_TILE_BYTES - WORD_BYTES, 1,
                                                          UINT64_MAX, 1 << CANARY_BIT});
    sweeper_sweep(sweeper,
                  (struct sweep){.source = memory, .bytes = CANARY_BYTES, .expected = pattern});
    if (!sweeper_collect(sweeper, 0))
        return false;
    if (sweeper->found->errors == 1 && sweeper->found->bad_bits[CANARY_BIT] == 1)
        return true;
    const bool is_blind = sweeper->found->errors == 0;
    problem_set(
        &sweeper->device->problem, is_blind ? FINDING_CHECKER_DEAD : FINDING_MEMORY_ERROR,
        "The self-test of the memory check planted 1 wrong word, and the device found %" PRIu64 ".",
        sweeper->found->errors);
    return advise_on_fault(sweeper);
}

static struct device_kernel load(struct device *device, const char *name, unsigned threads,
                                 cpu_kernel *on_cpu)
{
    return device_load(
        device, (struct device_kernel){SWEEP_PASSES_IMAGE, threads, .on_cpu = on_cpu}, "%s", name);
}

bool sweeper_open(struct sweeper *sweeper, struct task *task, struct device *device)
{
    *sweeper = (struct sweeper){.task = task, .device = device};
    sweeper->sweep = load(device, "sweep_memory", SWEEP_THREADS, cpu_sweep);
    sweeper->sweep_ranges = load(device, "sweep_ranges", SWEEP_THREADS, cpu_sweep);
    sweeper->chase = load(device, "chase_words", 1, cpu_chase);
    sweeper->inject = load(device, "inject_fault", 1, cpu_inject_fault);
    sweeper->gate = load(device, "await_gate", 1, NULL);
    sweeper->log = device->ops->allocate(device, sizeof *sweeper->log);
    sweeper->found = device->ops->allocate_host(device, sizeof *sweeper->found);
    uint8_t *canary = device->ops->allocate(device, CANARY_BYTES);
    sweeper->gate_word = device->ops->try_allocate(device, MEMORY_PINNED, sizeof sweeper->ticket);
    if (!sweeper->gate_word.start)
        return !device_failed(device) && problem_no_memory(&device->problem);
    sweeper_release(sweeper);
    return catches_canary(sweeper, canary);
}
