/* A GPU, or a share of one, as a device. It is used from one thread at a time, whose current
 * context it changes. */
#pragma once

#include "device/cuda/driver.h"
#include "device/cuda/errors.h"
#include "device/device.h"

struct device *cuda_open(const struct target *target, struct problem *problem);

/* For a thread on which other code has changed the current context. */
void cuda_forget_context(void);

/* Before another thread takes over a share: its context may be current on one thread only. */
void cuda_leave_context(void);

/* For a thread that closed a device with `keeps_context`, and then opens no other. */
void cuda_destroy_kept_context(void);

/* A second queue on the same GPU, with the same memory, and failures of its own. It is closed
 * first. NULL, and a failure of `device`, if the host has no memory. */
struct device *cuda_open_second_queue(struct device *device);

/* Lets the device's kernels and engines reach the peer's memory, and takes that back. */
bool cuda_reach_peer(struct device *device, struct device *peer);
void cuda_leave_peer(struct device *device, struct device *peer);

/* Queued on `device`. Where it cannot reach the peer, the driver copies through the host. */
void cuda_copy_to_peer(struct device *device, struct device *peer, void *to, const void *from,
                       size_t bytes);

/* The device's queue, for a library that should add to it. */
cuda_stream cuda_stream_of(struct device *device);

/* Asks the driver whether queued work has failed, and if so sets device->problem. */
bool cuda_check_for_fault(struct device *device);

/* Behind device_load() and device_launch(). Only a kernel with several arguments needs
 * cuda_launch() itself. */
void cuda_load_kernel(struct device *device, const char *name, struct device_kernel *kernel);
void cuda_launch(struct device *device, const struct device_kernel *kernel, unsigned blocks,
                 void **arguments);

/* How many clusters of this kernel the GPU can run at one time; 0 if it has no clusters. */
unsigned cuda_clusters_at_once(struct device *device, const struct device_kernel *kernel,
                               unsigned cluster_size);

/* A dense row-major matrix, which TMA moves in swizzled boxes of 128-byte rows. It
 * counts columns in pairs of bytes. */
void cuda_map_matrix(struct device *device, struct cuda_tensor_map *map, void *matrix,
                     uint64_t rows, uint64_t row_bytes, uint32_t box_rows);

enum {
    CUDA_TEXTURE_ALIGNMENT = 1024
};

/* Textures over device memory of that alignment, which last until the device is closed. The first
 * gives vectors of four words. The second interpolates between pixels of four floats. */
uint64_t cuda_texture_of_vectors(struct device *device, const void *memory, size_t bytes);
uint64_t cuda_texture_of_pixels(struct device *device, const void *memory, size_t width,
                                size_t height);
