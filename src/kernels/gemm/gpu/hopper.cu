/* The product on Hopper's tensor cores. A block stays on its SM for the whole launch and
 * works through 128 x 256 tiles, with a job for each of its twelve warps:
 *
 *   warp 0       feeds a ring of shared-memory stages through TMA
 *   warps 1-3    read the previous launch's results back, in the shadow of the arithmetic
 *   warps 4-11   two warpgroups, each of which multiplies 64 rows of the tile
 *
 * In a cluster of two, the blocks take tiles one below the other, and each fetches half of their
 * common rows of B for both.
 *
 * The padding of an odd size is not multiplied, as far as wgmma's shapes allow.
 *
 * Depth is counted in bytes, in which all precisions move and multiply alike. */
#include "kernels/gemm/gpu/hopper_consumer.cuh"
#include "kernels/gemm/gpu/lockstep.cuh"

namespace
{

constexpr uint32_t READER_WARPS = GROUP_WARPS - 1;
constexpr uint32_t CONSUMER_WARPS = 2 * GROUP_WARPS;
/* TMA treats every matrix as one of 16-bit elements. */
constexpr uint32_t MAP_ELEMENT_BYTES = 2;
/* A team may lead the slowest by a tile's depth over this. A divisor of 3 costs 1.2% on an H200. */
constexpr uint32_t SLACK_DIVISOR = 16;

static_assert(BAND_TILE_ROWS % 2 == 0, "a pair of tiles must not straddle two bands");

template <dtype Type, uint32_t Cluster>
__device__ __forceinline__ void produce(const gemm_launch &launch, const TensorMap *inputs,
                                        Ring ring)
{
    const uint32_t member = blockIdx.x % Cluster;
    const uint32_t depth = launch.shape.depth * ELEMENT_BYTES<Type>;
    /* The blocks of a cluster advance together, so only block 0 checks in. */
    Lockstep lockstep(launch, member == 0, depth);
    const uint32_t check_in_depth =
        (depth - depth / SLACK_DIVISOR) / HOPPER_BOX_BYTES * HOPPER_BOX_BYTES;
    for (uint32_t turn = first_turn(&launch, blockIdx.x / Cluster); turn < turn_count(&launch);
         turn += launch.rotation.teams) {
        if (!turn_has_job(&launch, turn)) {
            lockstep.check_in();
            continue;
        }
        send_heartbeat(launch, turn);
        const tile_place place = tile_of_turn(&launch, turn, member);
        const uint32_t row_of_a = place.down * HOPPER_LOAD_ROWS;
        const uint32_t row_of_b = shape_rows_of_a(launch.shape) + place.across * TILE_COLUMNS;
        lockstep.await_wave(turn);
#pragma unroll 1
        for (uint32_t k = 0; k < depth; k += HOPPER_BOX_BYTES, ring.advance()) {
            if (k == check_in_depth)
                lockstep.check_in();
            const uint32_t b = ring.data() + LOAD_BOX_BYTES;
            const uint32_t column = k / MAP_ELEMENT_BYTES;
            const uint32_t boxes_of_b = k == 0 || quarters_of(launch, place) > 2 ? 2 : 1;
            barrier_wait(ring.empty(), ring.parity ^ 1);
            barrier_arrive_expecting(ring.full(), (1 + boxes_of_b) * LOAD_BOX_BYTES);
            /* The next waves use the same rows of A, and other rows of B. Even so, evicting B first
             * from L2 costs 3% on an H100. */
            box_load(ring.data(), inputs, column, row_of_a, ring.full(), EVICT_LAST);
#pragma unroll 1
            for (uint32_t box = member; box < boxes_of_b; box += Cluster) {
                const uint32_t row = row_of_b + box * HOPPER_LOAD_ROWS;
                if (Cluster == 2)
                    box_multicast(b + box * LOAD_BOX_BYTES, inputs, column, row, ring.full(), 0b11,
                                  EVICT_NORMAL);
                else
                    box_load(b + box * LOAD_BOX_BYTES, inputs, column, row, ring.full(),
                             EVICT_NORMAL);
            }
        }
    }
}

template <uint32_t Cluster> __device__ __forceinline__ void team_sync()
{
    __syncwarp();
    if (Cluster > 1)
        cluster_sync();
    else
        __syncthreads();
}

template <dtype Type, uint32_t Cluster>
__device__ __forceinline__ void run(const gemm_launch &launch, const TensorMap *inputs,
                                    const TensorMap *outputs)
{
    const Ring ring = {(shared_memory_address() + SWIZZLE_BYTES - 1) & ~(SWIZZLE_BYTES - 1), 0, 0};
    /* The shuffle shows the compiler that the value is the same throughout the warp. */
    const uint32_t warp = __shfl_sync(0xffffffffU, threadIdx.x / WARP_THREADS, 0);

    if (threadIdx.x == 0) {
        for (Ring each = ring; each.parity == 0; each.advance()) {
            barrier_init(each.full(), 1);
            barrier_init(each.empty(), Cluster * CONSUMER_WARPS);
        }
        barrier_publish();
        fence_for_copy_engine();
    }
    team_sync<Cluster>();

    if (warp < GROUP_WARPS) {
        registers_shrink<56>();
        if (warp > 0)
            read_back_tiles(launch, TILE_ROW_BYTES, (warp - 1) * gridDim.x + blockIdx.x,
                            READER_WARPS * gridDim.x);
        else if (threadIdx.x == 0)
            produce<Type, Cluster>(launch, inputs, ring);
    } else {
        registers_grow<224>();
        Consumer<Type, Cluster>(launch, outputs, ring, warp - GROUP_WARPS).run();
    }
    /* A block must outlive the other's last arrival at its barriers. */
    if (Cluster > 1)
        team_sync<Cluster>();
}

} // namespace

#define HOPPER_KERNEL(name, type, cluster, attribute)                                              \
    extern "C" __global__ void __launch_bounds__(HOPPER_THREADS, 1) attribute name(                \
        const __grid_constant__ gemm_launch launch, const __grid_constant__ TensorMap inputs,      \
        const __grid_constant__ TensorMap outputs)                                                 \
    {                                                                                              \
        run<type, cluster>(launch, &inputs, &outputs);                                             \
    }
#define HOPPER_KERNEL_PAIR(name, type)                                                             \
    HOPPER_KERNEL(hopper_##name, type, 1, )                                                        \
    HOPPER_KERNEL(hopper_##name##_paired, type, 2, __cluster_dims__(2, 1, 1))

HOPPER_KERNEL_PAIR(bf16, DTYPE_BF16)
HOPPER_KERNEL_PAIR(fp16, DTYPE_FP16)
HOPPER_KERNEL_PAIR(tf32, DTYPE_TF32)
HOPPER_KERNEL_PAIR(fp8, DTYPE_FP8)
HOPPER_KERNEL_PAIR(int8, DTYPE_INT8)
