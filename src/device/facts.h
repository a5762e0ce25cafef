/* What a device is. Plain data, so that it can pass between processes. A number that is not known
 * is 0, and a text is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum device_kind {
    DEVICE_GPU,
    DEVICE_CPU,
};

enum {
    MAX_GPUS = 64,
    MAX_UNITS = 1024,
    UUID_TEXT = 48,
    PCI_TEXT = 32,
    NAME_TEXT = 96,
};

/* Compute capabilities, as gpu_capability() gives them. */
enum {
    OLDEST_CAPABILITY = 50,
    VOLTA_CAPABILITY = 70,
    TURING_CAPABILITY = 75, /* the oldest that CUDA 13 builds for */
    HOPPER_CAPABILITY = 90,
};

enum gpu_attribute {
    GPU_MAJOR,
    GPU_MINOR,
    GPU_SMS,
    GPU_CLOCK_KHZ,
    GPU_MEMORY_CLOCK_KHZ,
    GPU_BUS_BITS,
    GPU_L2_BYTES,
    GPU_ECC,
    GPU_INTEGRATED,
    GPU_KERNEL_TIME_LIMIT,
    GPU_COPY_ENGINES,
    GPU_WARP_SIZE,
    GPU_THREADS_PER_BLOCK,
    GPU_THREADS_PER_SM,
    GPU_REGISTERS_PER_BLOCK,
    GPU_SHARED_BYTES_PER_BLOCK,
    GPU_SHARED_BYTES_PER_BLOCK_OPT_IN,
    GPU_SHARED_BYTES_PER_SM,
    GPU_CONSTANT_BYTES,
    GPU_BLOCK_X,
    GPU_BLOCK_Y,
    GPU_BLOCK_Z,
    GPU_GRID_X,
    GPU_GRID_Y,
    GPU_GRID_Z,
    GPU_IS_NUMA_NODE, /* Linux manages its memory, as on a GH200 */
    GPU_NUMA_NODE,
    GPU_ATTRIBUTE_COUNT,
};

struct gpu_facts {
    int ordinal;
    int attributes[GPU_ATTRIBUTE_COUNT];
    char uuid[UUID_TEXT];
    char card_uuid[UUID_TEXT]; /* differs from `uuid` on a MIG slice: its parent's */
    char pci[PCI_TEXT];        /* 0000:3b:00.0 */
    uint32_t share_grain;      /* a share has a multiple of this many SMs; 0 if there can be none */
    uint64_t peers;            /* bit n: it can reach the memory of ordinal n */
    uint8_t bridge_links[MAX_GPUS]; /* its NVLinks to each ordinal, by a bridge or in a mesh */
};

struct cpu_facts {
    char vectors[16];     /* the instructions that the kernels use: "avx512", "avx2", ... */
    uint32_t vector_bits; /* and their width */
    uint32_t clock_mhz;
};

struct device_facts {
    enum device_kind kind;
    char name[NAME_TEXT];
    uint32_t units; /* SMs, or the logical cores that this process may run on */
    uint64_t memory_bytes;
    bool uses_host_memory;
    struct gpu_facts gpu;
    struct cpu_facts cpu;
};

/* 90 for compute capability 9.0. */
static inline int gpu_capability(const struct device_facts *facts)
{
    return facts->gpu.attributes[GPU_MAJOR] * 10 + facts->gpu.attributes[GPU_MINOR];
}

/* Its bit in a set of GPUs, such as `peers`. 0 for the CPU. */
static inline uint64_t gpu_bit(const struct device_facts *facts)
{
    return facts->kind == DEVICE_GPU ? UINT64_C(1) << facts->gpu.ordinal : 0;
}

static inline bool is_same_device(const struct device_facts *one, const struct device_facts *other)
{
    return one->kind == other->kind && one->gpu.ordinal == other->gpu.ordinal;
}

static inline bool gpu_is_slice(const struct device_facts *facts)
{
    return strcmp(facts->gpu.uuid, facts->gpu.card_uuid) != 0;
}

static inline const char *unit_noun(const struct device_facts *facts)
{
    return facts->kind == DEVICE_GPU ? "SM" : "core";
}
