/* The GPU's kernels that write, compare, copy and chase through memory. */
#include "device/cuda/ptx/common.cuh"
#include "kernels/sweep/shared/chase.h"

namespace
{

constexpr uint32_t TILE_VECTORS = SWEEP_THREADS * VECTORS_PER_THREAD;
constexpr uint32_t THREAD_WORDS = VECTORS_PER_THREAD * VECTOR_WORDS;
constexpr uint32_t STRIDE_WORDS = SWEEP_THREADS * VECTOR_WORDS;
/* The heartbeat is in the host's memory. */
constexpr uint32_t TILES_PER_HEARTBEAT = 1 << 14;
/* A poll crosses the link, so this is some tens of milliseconds. */
constexpr uint32_t MAX_POLLS = 1 << 14;

/* A thread's part of a tile: `count` vectors, SWEEP_THREADS apart. */
struct Strand {
    uint64_t offset; /* in words, from the start of its range */
    uint32_t count;
    uint64_t shift; /* the words before that range */
};

__device__ __forceinline__ void words_of(const sweep &job, pattern pattern, Strand strand,
                                         uint64_t *words)
{
    pattern_words(pattern, job.first_index + strand.offset, VECTOR_WORDS, VECTORS_PER_THREAD,
                  STRIDE_WORDS, words);
}

/* Kept out of the loop, which would otherwise need twice the registers. */
__device__ __noinline__ void log_vector(sweep_log *log, uint64_t index, uint64_t expected_low,
                                        uint64_t expected_high, uint64_t low, uint64_t high)
{
    compare_word(log, index, expected_low, low);
    compare_word(log, index + 1, expected_high, high);
    if (sm_id() < MAX_LOGGED_SMS)
        count_up(&log->errors_by_sm[sm_id()], 1);
}

__device__ __forceinline__ void compare(const sweep &job, Strand strand, const uint64_t *words)
{
    uint64_t expected[THREAD_WORDS];
    words_of(job, job.expected, strand, expected);
    UNROLL
    for (uint32_t i = 0; i < VECTORS_PER_THREAD; i++) {
        const uint64_t *right = &expected[i * VECTOR_WORDS];
        const uint64_t *seen = &words[i * VECTOR_WORDS];
        if (i < strand.count && ((right[0] ^ seen[0]) | (right[1] ^ seen[1])))
            log_vector(job.log, job.first_index + strand.offset + i * STRIDE_WORDS, right[0],
                       right[1], seen[0], seen[1]);
    }
}

__device__ __forceinline__ void sweep_strand(const sweep &job, Strand strand)
{
    uint64_t words[THREAD_WORDS] = {};
    const uint64_t *source = static_cast<const uint64_t *>(job.source);
    UNROLL
    for (uint32_t i = 0; i < VECTORS_PER_THREAD; i++) {
        if (source && i < strand.count)
            load_past_l1(source + strand.shift + strand.offset + i * STRIDE_WORDS,
                         &words[i * VECTOR_WORDS]);
    }
    if (job.expected.kind != PATTERN_NONE)
        compare(job, strand, words);
    if (job.written.kind != PATTERN_NONE)
        words_of(job, job.written, strand, words);
    UNROLL
    for (uint32_t i = 0; i < VECTORS_PER_THREAD; i++) {
        const uint64_t offset = strand.offset + i * STRIDE_WORDS;
        if (i < strand.count && sweep_writes(&job, job.first_index + offset))
            store_past_l1(static_cast<uint64_t *>(job.destination) + strand.shift + offset,
                          &words[i * VECTOR_WORDS]);
    }
}

/* Before Volta, a reference would make every thread copy the job to local memory, which is more
 * bytes than it sweeps. */
#if CHIP >= 70
__device__ __noinline__ void finish_tail(const sweep &job, uint64_t shift)
#else
__device__ __noinline__ void finish_tail(const sweep job, uint64_t shift)
#endif
{
    sweep_tail(&job, shift);
}

/* Does nothing for a tile that is not whole, or is beyond either end. */
__device__ __forceinline__ void prefetch_tile(const sweep &job, uint32_t tile)
{
    if (tile < job.bytes / SWEEP_TILE_BYTES)
        prefetch_to_l2(static_cast<const char *>(job.source) + uint64_t{tile} * SWEEP_TILE_BYTES,
                       SWEEP_TILE_BYTES);
}

/* Blocks start in the order of their numbers, and so the sweep ascends or descends. */
__device__ __forceinline__ void sweep_tiles(const sweep &job, uint64_t shift)
{
    const uint64_t vectors = job.bytes / VECTOR_BYTES;
    const uint32_t tiles = (job.bytes + SWEEP_TILE_BYTES - 1) / SWEEP_TILE_BYTES;
    for (uint32_t turn = blockIdx.x; turn < tiles; turn += gridDim.x) {
        const uint32_t tile = job.descends ? tiles - 1 - turn : turn;
        const uint64_t first = uint64_t{tile} * TILE_VECTORS;
        const bool is_last = tile == tiles - 1;
        const uint32_t whole = is_last ? static_cast<uint32_t>(vectors - first) : TILE_VECTORS;
        if (threadIdx.x == 0 && job.tiles_ahead > 0)
            prefetch_tile(job, job.descends ? tile - job.tiles_ahead : tile + job.tiles_ahead);
        sweep_strand(job, {(first + threadIdx.x) * VECTOR_WORDS,
                           (whole + SWEEP_THREADS - 1 - threadIdx.x) / SWEEP_THREADS,
                           shift / WORD_BYTES});
        if (threadIdx.x > 0)
            continue;
        if (is_last && job.bytes % VECTOR_BYTES > 0)
            finish_tail(job, shift);
        if (job.log)
            count_up(&job.log->tallies[turn % SWEEP_TALLIES].bytes,
                     is_last ? job.bytes - first * VECTOR_BYTES : uint64_t{SWEEP_TILE_BYTES});
        if (job.heartbeat && turn % TILES_PER_HEARTBEAT == TILES_PER_HEARTBEAT - 1)
            *static_cast<volatile uint32_t *>(job.heartbeat) = turn;
    }
}

} // namespace

extern "C" __global__ void __launch_bounds__(SWEEP_THREADS, 4)
    sweep_memory(const __grid_constant__ sweep job)
{
    sweep_tiles(job, 0);
}

/* A kernel of its own, since this loop would slow a plain sweep by a quarter. */
extern "C" __global__ void __launch_bounds__(SWEEP_THREADS, 4)
    sweep_ranges(const __grid_constant__ sweep job)
{
    for (uint32_t range = 0; range <= job.repeats; range++)
        sweep_tiles(job, range * job.stride);
}

extern "C" __global__ void chase_words(const __grid_constant__ chase job)
{
    uint64_t state = job.state;
    for (uint32_t step = 0; step < CHASE_STEPS; step++)
        state = chase_on(state, load_afresh(job.words + chase_index(&job, state)));
    job.log->chased = state;
}

extern "C" __global__ void inject_fault(struct injected_fault job)
{
    apply_injected_fault(job);
}

/* Holds the queue while the host fills it. It gives up, since some tools run each launch to its
 * end before the host may go on. */
extern "C" __global__ void await_gate(const uint64_t *gate, uint64_t ticket)
{
    for (uint32_t polls = 0; polls < MAX_POLLS && load_afresh(gate) < ticket; polls++)
        continue;
}
