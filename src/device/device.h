/* The device interface: memory, kernels, and one queue of work that runs in order.
 *
 * The first failure sticks in `problem`. From then on nothing more is queued, allocations give
 * NULL and no marker is reached, so a caller may issue many operations and check once. */
#pragma once

#include <stddef.h>

#include "core/problem.h"
#include "device/group_set.h"

enum {
    DEVICE_MARKERS = 8,
    DEVICE_ID_TEXT = 64,
};

/* A gap this long between two polls means that the process was suspended. */
#define SUSPENSION_SECONDS 2.0

/* The kinds of host memory come first. */
enum memory_kind {
    MEMORY_PINNED,
    MEMORY_PAGEABLE,
    MEMORY_WRITE_COMBINED,
    MEMORY_DEVICE,
    MEMORY_KINDS,
};

/* A device, or a share of one, as a job uses it. Shares of one device have disjoint units.
 *
 * Shares of one GPU run side by side only if they are opened in one process. The driver chooses
 * their SMs, so there `first_unit` only tells them apart, and says nothing of %smid. */
struct target {
    char id[DEVICE_ID_TEXT];
    struct device_facts facts;
    uint32_t first_unit;
    uint32_t units;
    struct group_set groups;   /* from `first_unit` on; if it is empty, they are consecutive */
    double units_requested;    /* before rounding; 0 for a whole device that was named as such */
    bool joins_program;        /* even a whole GPU is opened as a share, in its primary context */
    bool uses_primary_context; /* a whole GPU is opened in that context itself, as NCCL needs */
    uint32_t shares_of_device; /* in the job, this one included */
    uint32_t memory_sharers;   /* the targets, this one included, that use its memory at one time */
};

static inline bool is_gpu_share(const struct target *target)
{
    return target->facts.kind == DEVICE_GPU && target->units < target->facts.units;
}

struct span {
    char *start;     /* for copy() and, unless it is the device's memory, for the host */
    char *on_device; /* for kernels, which cannot reach pageable memory */
};

/* One of the threads that run a CPU kernel together, each pinned to its own core. */
struct cpu_thread {
    uint32_t index; /* from 0 to `count`, which is the target's number of units */
    uint32_t count;
    uint32_t unit;       /* of the whole device: the target's first unit plus `index` */
    const bool *closing; /* read it atomically; a long kernel returns when it is set */
    uint32_t *heartbeat; /* the device's */
};

typedef void cpu_kernel(const void *argument, struct cpu_thread thread);

/* A kernel, in a form for each kind of device. Only the device's own form has to be filled in. */
struct device_kernel {
    const void *image; /* the fatbin that holds the GPU's form */
    unsigned threads;  /* in a block */
    unsigned shared_bytes;
    cpu_kernel *on_cpu;
    void *on_gpu; /* set by device_load() */
};

struct device;

struct device_ops {
    /* What can be allocated now without harm to the machine, by all its users together. */
    uint64_t (*free_memory)(struct device *device);
    /* Memory lasts until the device is closed. Work that is queued later finds it zeroed. */
    void *(*allocate)(struct device *device, size_t bytes);
    /* Host memory that download() can write to. */
    void *(*allocate_host)(struct device *device, size_t bytes);

    /* Memory with any contents. A lack of it gives NULLs, and is no failure. */
    struct span (*try_allocate)(struct device *device, enum memory_kind kind, size_t bytes);

    /* These four are queued, though a copy of pageable memory may block until it is done. */
    void (*copy)(struct device *device, void *to, const void *from, size_t bytes);
    void (*clear)(struct device *device, void *memory, size_t bytes);
    void (*download)(struct device *device, void *host, const void *memory, size_t bytes);
    void (*mark)(struct device *device, unsigned marker);

    /* Whether the queue has passed the latest mark() of this marker. Does not wait. */
    bool (*reached)(struct device *device, unsigned marker);
    /* Both markers have been reached. */
    double (*seconds_between)(struct device *device, unsigned earlier, unsigned later);

    /* Frees everything. Work that is still queued may be dropped or waited for. Returns the
     * device's first failure if that shows only now. */
    struct problem (*close)(struct device *device);
};

/* A back end embeds this as its first member. */
struct device {
    const struct device_ops *ops;
    struct target target;
    struct problem problem;
    bool has_verified_work;
    /* Set before close(), if this thread will next open the same target. Destroying a GPU's context
     * and making another takes 0.2 s. */
    bool keeps_context;
    /* The heartbeat: a word that kernels keep changing, so that a slow device can be told from a
     * hung one. */
    uint32_t *heartbeat_on_device;
    const volatile uint32_t *heartbeat;
};

/* NULL, with the reason in `problem`, if it cannot be opened. */
struct device *device_open(const struct target *target, struct problem *problem);

/* Makes a kernel ready to launch. `format` gives its name in the image. */
struct device_kernel device_load(struct device *device, struct device_kernel kernel,
                                 const char *format, ...) PRINTF_LIKE(3);

/* Queues a kernel, with a copy of its argument. A GPU runs `blocks` blocks, and reads only as much
 * of the argument as its form declares. The CPU runs a thread on each unit. */
void device_launch(struct device *device, const struct device_kernel *kernel, unsigned blocks,
                   const void *argument, size_t bytes);

/* How to wait for a marker. Between polls the host sleeps for `sleep_fraction` of the time that it
 * has waited, within the two bounds. */
struct device_wait {
    unsigned marker;
    double spin_seconds; /* it does not sleep at all before this */
    double sleep_fraction, min_sleep, max_sleep;
    /* Called before each further poll, unless it is NULL. False gives up. */
    bool (*keep_waiting)(const struct device_wait *wait);
    void *context;
    double waited;    /* so far, without `suspended` */
    double suspended; /* seconds for which the process was stopped */
};

/* True once the marker is reached; false if the device fails or the caller gives up. */
bool device_wait(struct device *device, struct device_wait *wait);

/* Records whether the same kernels have already run correctly on this device. If so, a GPU
 * exception cannot be a bug of ours, and is a FAIL. That holds too for one that shows only as the
 * device is closed. */
void set_has_verified_work(struct device *device, bool has_verified_work);

static inline bool device_failed(const struct device *device)
{
    return problem_is_set(&device->problem);
}

static inline bool device_is_gpu(const struct device *device)
{
    return device->target.facts.kind == DEVICE_GPU;
}
