/* An engine is one way to compute verified products of one precision on one kind of device. */
#pragma once

#include "device/cuda/cublas.h"
#include "device/cuda/cuda_device.h"
#include "kernels/gemm/shared/launch.h"

/* An engine's kernels on one device. Each takes a struct gemm_launch. */
struct gemm_kernels {
    /* Writes, or checks, the inputs that launch->recipe describes. The engine chooses how they are
     * laid out in their shape_input_rows() * depth elements. */
    struct device_kernel fill;
    struct device_kernel multiply;  /* computes the products of launch->compute */
    struct device_kernel read_back; /* checksums the stored results of launch->read_back */
    struct device_kernel reread;    /* reads again those that did not match: shared/reread.h */

    struct cuda_tensor_map inputs, outputs; /* the Hopper kernel's further arguments */
    struct cublas_product cublas;           /* for the cuBLAS engine */
    const struct tile_kernels *tiles;       /* for the CPU, as is the next */
    bool fp64;
};

/* The argument of the CPU's kernels. */
struct gemm_job {
    struct gemm_launch launch;
    const struct tile_kernels *tiles;
    bool fp64;
};

struct engine;

/* Loads the kernels for the shape and memory of `base`. The rotation comes with a team for each
 * unit, and may be changed to teams of up to `max_team`. A failure is left in device->problem. */
typedef void engine_binder(struct device *device, const struct engine *engine,
                           struct gemm_launch *base, uint32_t max_team,
                           struct gemm_kernels *kernels);

struct engine {
    engine_binder *bind; /* NULL if there is no such engine */
    const char *name;
    const char *kernel;
    enum dtype dtype;
    uint32_t tile_rows, tile_columns;
    uint32_t result_bytes; /* of an element, as it is stored */
    uint32_t depth_multiple;
    uint64_t workspace_bytes;
    bool pairs_tiles;         /* it is faster with an even number of rows of tiles */
    bool has_slow_subnormals; /* some CPUs take a hundred times as long over them */
    bool multiply_reads_back; /* the multiply kernel also does launch->read_back */
    /* cuBLAS computes, a product at a time. It gives no heartbeat, and its SMs are unknown. */
    bool uses_cublas;
};

/* These assume that the device has the precision. */
struct engine cpu_engine(enum dtype dtype);
struct engine tuned_engine(const struct device_facts *facts, enum dtype dtype);
struct engine portable_engine(enum dtype dtype);
struct engine cublas_engine(enum dtype dtype);

/* Queues one product of the launch's inputs. */
void queue_cublas_product(struct device *device, const struct cublas_product *product,
                          const struct gemm_launch *launch, void *result);

struct product_shape shape_for(const struct engine *engine, uint32_t size);
uint64_t input_bytes(const struct engine *engine, struct product_shape shape);
uint64_t result_bytes(struct product_shape shape);

/* Those of a last row of tiles that was added only to make their number even. */
static inline uint32_t padding_tiles(struct product_shape shape)
{
    return shape_rows_of_a(shape) - shape.size >= shape.tile_rows ? shape.tiles_across : 0;
}

static inline double product_operations(struct product_shape shape)
{
    return 2.0 * shape.size * shape.size * shape.size;
}
