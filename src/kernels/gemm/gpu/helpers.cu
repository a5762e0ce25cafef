/* The kernels around a product: they write and check row-major inputs, and read results back. */
#include "kernels/gemm/gpu/fill.cuh"
#include "kernels/gemm/shared/reread.h"

namespace
{

template <dtype Type> struct RowMajor {
    static __device__ __forceinline__ Position at(uint32_t chunk, uint32_t member, uint32_t depth,
                                                  bool /* in_a */)
    {
        const uint32_t row_chunks = depth / CHUNK_ELEMENTS<Type>;
        return {chunk / row_chunks, chunk % row_chunks * CHUNK_ELEMENTS<Type> + member};
    }
};

} // namespace

#define ROW_MAJOR_FILL(name, type) FILL_KERNEL(fill_##name, type, RowMajor<type>)

ROW_MAJOR_FILL(fp64, DTYPE_FP64)
ROW_MAJOR_FILL(fp32, DTYPE_FP32)
ROW_MAJOR_FILL(tf32, DTYPE_TF32)
ROW_MAJOR_FILL(fp16, DTYPE_FP16)
ROW_MAJOR_FILL(bf16, DTYPE_BF16)
ROW_MAJOR_FILL(fp8, DTYPE_FP8)
ROW_MAJOR_FILL(int8, DTYPE_INT8)

extern "C" __global__ void __launch_bounds__(HELPER_THREADS, 2)
    read_back(const __grid_constant__ gemm_launch launch)
{
    constexpr uint32_t warps_a_block = HELPER_THREADS / WARP_THREADS;
    read_back_tiles(launch, launch.shape.tile_row_bytes,
                    threadIdx.x / WARP_THREADS * gridDim.x + blockIdx.x, warps_a_block * gridDim.x);
}

/* A warp looks at 32 records at once, and then reads each tile that needs it. */
extern "C" __global__ void __launch_bounds__(HELPER_THREADS, 2)
    reread(const __grid_constant__ gemm_launch launch)
{
    const uint32_t lane = threadIdx.x % WARP_THREADS;
    const uint32_t tiles = shape_tiles(launch.shape);
    const uint32_t items = launch.read_back.count * tiles;
    const auto place_of = [&](uint32_t item) {
        return place_tile(&launch, launch.read_back, item / tiles, item % tiles);
    };
    for (uint32_t pass = 0; pass < reread_passes(gridDim.x); pass++) {
        const uint32_t warp =
            threadIdx.x / WARP_THREADS * gridDim.x + first_reread_item(blockIdx.x, gridDim.x, pass);
        for (uint32_t first = warp * WARP_THREADS; first < items;
             first += HELPER_THREADS * gridDim.x) {
            const bool has_item = first + lane < items;
            if (has_item && pass == 0)
                keep_sum(&launch, place_of(first + lane));
            uint32_t pending = __ballot_sync(
                0xffffffffU, has_item && needs_reread(&launch, place_of(first + lane), sm_id()));
            for (uint32_t item = first; pending != 0; item++, pending >>= 1) {
                if (pending % 2 == 0)
                    continue;
                const tile_place place = place_of(item);
                const stored_sum sum = read_tile(launch, place, launch.shape.tile_row_bytes);
                if (lane == 0)
                    record_reread(&launch, place, sm_id(), sum);
            }
        }
    }
}
