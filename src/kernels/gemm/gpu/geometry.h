/* The launch geometry on which the GPU kernels and the host code that starts them agree. */
#pragma once

enum {
    WARP_THREADS = 32,
    GPU_TILE_ROWS = 128,
    /* The rows of A and B are padded to a multiple of this. */
    GPU_DEPTH_BYTES = 128,

    /* The kernels that fill inputs and read results back. */
    HELPER_THREADS = 256,
    SEAL_THREADS = 1024,

    PIPELINE_THREADS = 256,
    /* A stage holds this much of each row of a tile's A and B. */
    PIPELINE_STEP_BYTES = 64,
    PIPELINE_STAGE_BYTES = 3 * GPU_TILE_ROWS * PIPELINE_STEP_BYTES,
    /* As many as fit the smallest SM that copies asynchronously, and the 48 KiB of a block before
     * Volta. */
    PIPELINE_STAGES = 4,
    SYNCHRONOUS_STAGES = 2,

    HOPPER_THREADS = 384,
    HOPPER_STAGES = 4,
    /* TMA moves boxes that are one 128-byte swizzle span wide. */
    HOPPER_BOX_BYTES = 128,
    HOPPER_LOAD_ROWS = 128,
    HOPPER_STORE_ROWS = 16,
    HOPPER_STAGE_BYTES = 3 * HOPPER_LOAD_ROWS * HOPPER_BOX_BYTES,
    HOPPER_STAGING_BYTES = GPU_TILE_ROWS * HOPPER_BOX_BYTES,
    /* The last term holds the barriers, and the slack to align the rest to 1024 bytes. */
    HOPPER_SHARED_BYTES = HOPPER_STAGES * HOPPER_STAGE_BYTES + HOPPER_STAGING_BYTES + 2048,
};
