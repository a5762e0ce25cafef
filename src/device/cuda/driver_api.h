/* The part of the CUDA driver API that we call. It is declared here so that the host code builds
 * without the toolkit; tests/abi checks it against cuda.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int cuda_status;
typedef unsigned long long cuda_address;
typedef unsigned long long cuda_texture;
typedef struct CUctx_st *cuda_context;
typedef struct CUstream_st *cuda_stream;
typedef struct CUevent_st *cuda_event;
typedef struct CUmod_st *cuda_module;
typedef struct CUfunc_st *cuda_function;
typedef struct CUgreenCtx_st *cuda_green_context;
typedef struct CUdevResourceDesc_st *cuda_resource_set;

struct __attribute__((aligned(8))) cuda_resource {
    int type;
    unsigned char private_to_driver[92];
    unsigned sms;
    unsigned char later_fields[44];
};

struct cuda_uuid {
    unsigned char bytes[16];
};

struct __attribute__((aligned(128))) cuda_tensor_map {
    uint64_t words[16];
};

struct cuda_launch_attribute {
    int id;
    char padding[4];
    union {
        unsigned cluster[3];
        uint64_t words[8];
    } value;
};

struct cuda_launch_config {
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    cuda_stream stream;
    struct cuda_launch_attribute *attributes;
    unsigned attribute_count;
};

struct cuda_texture_source {
    int type;
    cuda_address address;
    int format;
    unsigned channels;
    size_t width; /* in bytes, if it has one dimension */
    size_t height, pitch;
    int reserved[24];
};

struct cuda_texture_sampling {
    int address_modes[3];
    int filter;
    int other_settings[22];
};

/* X(our name, the name in cuda.h, value) */
#define CUDA_CONSTANTS(X)                                                                          \
    X(CUDA_OK, CUDA_SUCCESS, 0)                                                                    \
    X(CUDA_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, 2)                                             \
    X(CUDA_STUB_LIBRARY, CUDA_ERROR_STUB_LIBRARY, 34)                                              \
    X(CUDA_DEVICE_UNAVAILABLE, CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                                  \
    X(CUDA_NO_DEVICE, CUDA_ERROR_NO_DEVICE, 100)                                                   \
    X(CUDA_NO_BINARY_FOR_GPU, CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                   \
    X(CUDA_ECC_UNCORRECTABLE, CUDA_ERROR_ECC_UNCORRECTABLE, 214)                                   \
    X(CUDA_NVLINK_UNCORRECTABLE, CUDA_ERROR_NVLINK_UNCORRECTABLE, 220)                             \
    X(CUDA_UNSUPPORTED_PTX, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                               \
    X(CUDA_CONTAINED, CUDA_ERROR_CONTAINED, 226)                                                   \
    X(CUDA_NOT_FOUND, CUDA_ERROR_NOT_FOUND, 500)                                                   \
    X(CUDA_NOT_READY, CUDA_ERROR_NOT_READY, 600)                                                   \
    X(CUDA_ILLEGAL_ADDRESS, CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                       \
    X(CUDA_LAUNCH_TIMEOUT, CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                         \
    X(CUDA_ASSERT, CUDA_ERROR_ASSERT, 710)                                                         \
    X(CUDA_HARDWARE_STACK_ERROR, CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                             \
    X(CUDA_LAUNCH_FAILED, CUDA_ERROR_LAUNCH_FAILED, 719)                                           \
    X(CUDA_TENSOR_MEMORY_LEAK, CUDA_ERROR_TENSOR_MEMORY_LEAK, 721)                                 \
    X(CUDA_SYSTEM_NOT_READY, CUDA_ERROR_SYSTEM_NOT_READY, 802)                                     \
    X(CUDA_DRIVER_MISMATCH, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                                \
    X(CUDA_UNKNOWN, CUDA_ERROR_UNKNOWN, 999)                                                       \
    X(CUDA_CONTEXT_BLOCKING_SYNC, CU_CTX_SCHED_BLOCKING_SYNC, 4)                                   \
    X(CUDA_HOST_DEVICE_MAP, CU_MEMHOSTALLOC_DEVICEMAP, 2)                                          \
    X(CUDA_HOST_WRITE_COMBINED, CU_MEMHOSTALLOC_WRITECOMBINED, 4)                                  \
    X(CUDA_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING, 1)                                         \
    X(CUDA_FUNCTION_DYNAMIC_SHARED, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)            \
    X(CUDA_LAUNCH_CLUSTER_SIZE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                          \
    X(CUDA_RESOURCE_SMS, CU_DEV_RESOURCE_TYPE_SM, 1)                                               \
    X(CUDA_SPLIT_FINELY, CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, 1)                       \
    X(CUDA_GREEN_DEFAULT_STREAM, CU_GREEN_CTX_DEFAULT_STREAM, 1)                                   \
    X(CUDA_TEXTURE_LINEAR, CU_RESOURCE_TYPE_LINEAR, 2)                                             \
    X(CUDA_TEXTURE_PITCHED, CU_RESOURCE_TYPE_PITCH2D, 3)                                           \
    X(CUDA_TEXTURE_FLOAT, CU_AD_FORMAT_FLOAT, 32)                                                  \
    X(CUDA_TEXTURE_UINT32, CU_AD_FORMAT_UNSIGNED_INT32, 3)                                         \
    X(CUDA_TEXTURE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP, 1)                                             \
    X(CUDA_FILTER_POINT, CU_TR_FILTER_MODE_POINT, 0)                                               \
    X(CUDA_FILTER_LINEAR, CU_TR_FILTER_MODE_LINEAR, 1)                                             \
    X(CUDA_TENSOR_BF16, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 9)                                       \
    X(CUDA_TENSOR_NO_INTERLEAVE, CU_TENSOR_MAP_INTERLEAVE_NONE, 0)                                 \
    X(CUDA_TENSOR_SWIZZLE_128, CU_TENSOR_MAP_SWIZZLE_128B, 3)                                      \
    X(CUDA_TENSOR_PROMOTE_256, CU_TENSOR_MAP_L2_PROMOTION_L2_256B, 3)                              \
    X(CUDA_TENSOR_ZERO_FILL, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, 0)

#define CUDA_DEFINE_CONSTANT(ours, theirs, value) ours = (value),
enum {
    CUDA_CONSTANTS(CUDA_DEFINE_CONSTANT)
};

/* X(our enum gpu_attribute, the name in cuda.h after CU_DEVICE_ATTRIBUTE_, value) */
#define CUDA_ATTRIBUTES(X)                                                                         \
    X(GPU_MAJOR, COMPUTE_CAPABILITY_MAJOR, 75)                                                     \
    X(GPU_MINOR, COMPUTE_CAPABILITY_MINOR, 76)                                                     \
    X(GPU_SMS, MULTIPROCESSOR_COUNT, 16)                                                           \
    X(GPU_CLOCK_KHZ, CLOCK_RATE, 13)                                                               \
    X(GPU_MEMORY_CLOCK_KHZ, MEMORY_CLOCK_RATE, 36)                                                 \
    X(GPU_BUS_BITS, GLOBAL_MEMORY_BUS_WIDTH, 37)                                                   \
    X(GPU_L2_BYTES, L2_CACHE_SIZE, 38)                                                             \
    X(GPU_ECC, ECC_ENABLED, 32)                                                                    \
    X(GPU_INTEGRATED, INTEGRATED, 18)                                                              \
    X(GPU_KERNEL_TIME_LIMIT, KERNEL_EXEC_TIMEOUT, 17)                                              \
    X(GPU_COPY_ENGINES, ASYNC_ENGINE_COUNT, 40)                                                    \
    X(GPU_WARP_SIZE, WARP_SIZE, 10)                                                                \
    X(GPU_THREADS_PER_BLOCK, MAX_THREADS_PER_BLOCK, 1)                                             \
    X(GPU_THREADS_PER_SM, MAX_THREADS_PER_MULTIPROCESSOR, 39)                                      \
    X(GPU_REGISTERS_PER_BLOCK, MAX_REGISTERS_PER_BLOCK, 12)                                        \
    X(GPU_SHARED_BYTES_PER_BLOCK, MAX_SHARED_MEMORY_PER_BLOCK, 8)                                  \
    X(GPU_SHARED_BYTES_PER_BLOCK_OPT_IN, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                    \
    X(GPU_SHARED_BYTES_PER_SM, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81)                           \
    X(GPU_CONSTANT_BYTES, TOTAL_CONSTANT_MEMORY, 9)                                                \
    X(GPU_BLOCK_X, MAX_BLOCK_DIM_X, 2)                                                             \
    X(GPU_BLOCK_Y, MAX_BLOCK_DIM_Y, 3)                                                             \
    X(GPU_BLOCK_Z, MAX_BLOCK_DIM_Z, 4)                                                             \
    X(GPU_GRID_X, MAX_GRID_DIM_X, 5)                                                               \
    X(GPU_GRID_Y, MAX_GRID_DIM_Y, 6)                                                               \
    X(GPU_GRID_Z, MAX_GRID_DIM_Z, 7)                                                               \
    X(GPU_IS_NUMA_NODE, NUMA_CONFIG, 130)                                                          \
    X(GPU_NUMA_NODE, NUMA_ID, 131)

/* X(symbol, parameters). Each returns a cuda_status. */
#define CUDA_REQUIRED_FUNCTIONS(X)                                                                 \
    X(cuDriverGetVersion, (int *version))                                                          \
    X(cuInit, (unsigned flags))                                                                    \
    X(cuGetErrorName, (cuda_status status, const char **name))                                     \
    X(cuDeviceGetCount, (int *count))                                                              \
    X(cuDeviceGet, (int *device, int ordinal))                                                     \
    X(cuDeviceGetName, (char *name, int length, int device))                                       \
    X(cuDeviceGetUuid_v2, (struct cuda_uuid * uuid, int device))                                   \
    X(cuDeviceGetPCIBusId, (char *address, int length, int device))                                \
    X(cuDeviceTotalMem_v2, (size_t * bytes, int device))                                           \
    X(cuDeviceGetAttribute, (int *value, int attribute, int device))                               \
    X(cuDeviceCanAccessPeer, (int *can, int device, int peer))                                     \
    X(cuCtxCreate_v2, (cuda_context * context, unsigned flags, int device))                        \
    X(cuCtxDestroy_v2, (cuda_context context))                                                     \
    X(cuDevicePrimaryCtxRetain, (cuda_context * context, int device))                              \
    X(cuDevicePrimaryCtxRelease_v2, (int device))                                                  \
    X(cuCtxGetCurrent, (cuda_context * context))                                                   \
    X(cuCtxSetCurrent, (cuda_context context))                                                     \
    X(cuCtxEnablePeerAccess, (cuda_context peer, unsigned flags))                                  \
    X(cuCtxDisablePeerAccess, (cuda_context peer))                                                 \
    X(cuMemGetInfo_v2, (size_t * free_bytes, size_t * total_bytes))                                \
    X(cuMemAlloc_v2, (cuda_address * address, size_t bytes))                                       \
    X(cuMemHostAlloc, (void **host, size_t bytes, unsigned flags))                                 \
    X(cuMemHostGetDevicePointer_v2, (cuda_address * address, void *host, unsigned flags))          \
    X(cuMemsetD8Async,                                                                             \
      (cuda_address address, unsigned char value, size_t bytes, cuda_stream stream))               \
    X(cuMemcpyDtoHAsync_v2, (void *host, cuda_address address, size_t bytes, cuda_stream stream))  \
    X(cuMemcpyAsync, (cuda_address to, cuda_address from, size_t bytes, cuda_stream stream))       \
    X(cuMemcpyPeerAsync, (cuda_address to, cuda_context to_context, cuda_address from,             \
                          cuda_context from_context, size_t bytes, cuda_stream stream))            \
    X(cuStreamCreate, (cuda_stream * stream, unsigned flags))                                      \
    X(cuEventCreate, (cuda_event * event, unsigned flags))                                         \
    X(cuEventRecord, (cuda_event event, cuda_stream stream))                                       \
    X(cuEventQuery, (cuda_event event))                                                            \
    X(cuEventElapsedTime, (float *milliseconds, cuda_event earlier, cuda_event later))             \
    X(cuTexObjectCreate, (cuda_texture * texture, const struct cuda_texture_source *source,        \
                          const struct cuda_texture_sampling *sampling, const void *view))         \
    X(cuModuleLoadData, (cuda_module * module, const void *image))                                 \
    X(cuModuleGetFunction, (cuda_function * function, cuda_module module, const char *name))       \
    X(cuFuncSetAttribute, (cuda_function function, int attribute, int value))                      \
    X(cuLaunchKernel, (cuda_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,  \
                       unsigned block_x, unsigned block_y, unsigned block_z,                       \
                       unsigned shared_bytes, cuda_stream stream, void **arguments, void **extra))

/* Shares need all of these, and so a driver for CUDA 12.5. */
#define CUDA_SHARE_FUNCTIONS(X)                                                                    \
    X(cuDeviceGetDevResource, (int device, struct cuda_resource *resource, int type))              \
    X(cuDevSmResourceSplitByCount,                                                                 \
      (struct cuda_resource * groups, unsigned *count, const struct cuda_resource *whole,          \
       struct cuda_resource *rest, unsigned flags, unsigned min_sms))                              \
    X(cuDevResourceGenerateDesc,                                                                   \
      (cuda_resource_set * set, struct cuda_resource * groups, unsigned count))                    \
    X(cuGreenCtxCreate,                                                                            \
      (cuda_green_context * green, cuda_resource_set set, int device, unsigned flags))             \
    X(cuGreenCtxDestroy, (cuda_green_context green))                                               \
    X(cuGreenCtxGetDevResource,                                                                    \
      (cuda_green_context green, struct cuda_resource * resource, int type))                       \
    X(cuGreenCtxStreamCreate,                                                                      \
      (cuda_stream * stream, cuda_green_context green, unsigned flags, int priority))              \
    X(cuCtxFromGreenCtx, (cuda_context * context, cuda_green_context green))                       \
    X(cuStreamSynchronize, (cuda_stream stream))                                                   \
    X(cuStreamDestroy_v2, (cuda_stream stream))                                                    \
    X(cuEventDestroy_v2, (cuda_event event))                                                       \
    X(cuTexObjectDestroy, (cuda_texture texture))                                                  \
    X(cuModuleUnload, (cuda_module module))                                                        \
    X(cuMemFree_v2, (cuda_address address))                                                        \
    X(cuMemFreeHost, (void *host))

/* The first names the whole card even on a MIG slice. The next two came with Hopper. */
#define CUDA_OPTIONAL_FUNCTIONS(X)                                                                 \
    X(cuDeviceGetUuid, (struct cuda_uuid * uuid, int device))                                      \
    X(cuOccupancyMaxActiveClusters,                                                                \
      (int *clusters, cuda_function function, const struct cuda_launch_config *config))            \
    X(cuTensorMapEncodeTiled,                                                                      \
      (struct cuda_tensor_map * map, int type, uint32_t rank, void *address,                       \
       const uint64_t *dimensions, const uint64_t *strides, const uint32_t *box,                   \
       const uint32_t *steps, int interleave, int swizzle, int promotion, int fill))               \
    CUDA_SHARE_FUNCTIONS(X)
