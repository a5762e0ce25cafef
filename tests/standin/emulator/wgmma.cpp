#include "emulator/wgmma.hpp"

#include <cinttypes>
#include <cstring>

#include "device/cuda/number_types.cuh"
#include "emulator/band_fault.hpp"
#include "emulator/cluster.hpp"
#include "emulator/meetings.hpp"
#include "emulator/numbers.h"
#include "emulator/shared_memory.hpp"

namespace emulation
{
namespace
{

constexpr uint32_t GROUP_WARPS = 4;
constexpr uint32_t WARP_ROWS = 16;
constexpr uint32_t MAX_COLUMNS = 256;
constexpr uint32_t DEPTH_BYTES = 32;
constexpr uint32_t CORE_ROWS = 8;
constexpr uint32_t CORE_COLUMNS = 8;

using Floats = float __attribute__((vector_size(16)));
constexpr uint32_t VECTOR_FLOATS = sizeof(Floats) / sizeof(float);

uint32_t field(uint64_t descriptor, uint32_t first_bit, uint32_t bits)
{
    return descriptor >> first_bit & ((1U << bits) - 1);
}

/* Reads `count` rows of an operand, transposed. The leading offset has no use in this mode. */
template <dtype Type, uint32_t Depth, uint32_t Rows>
void read_operand(uint64_t descriptor, uint32_t first_row, uint32_t count,
                  float (&values)[Depth][Rows])
{
    constexpr uint32_t swizzle_128_mode = 1;
    const uint32_t start = field(descriptor, 0, 14) << 4;
    const uint32_t stride = field(descriptor, 32, 14) << 4;
    const uint32_t base_offset = field(descriptor, 49, 3);
    if (field(descriptor, 62, 2) != swizzle_128_mode || base_offset != 0)
        fail(CUDA_LAUNCH_FAILED, "the descriptor %#" PRIx64 " is not emulated", descriptor);

    const uint32_t rank = this_thread().block->rank;
    for (uint32_t top = 0; top < count; top += CORE_ROWS) {
        const uint32_t first = start + (first_row + top) / CORE_ROWS * stride;
        const uint32_t span = first - first % SWIZZLE_SPAN_BYTES;
        if (first - span + DEPTH_BYTES > SWIZZLE_SPAN_BYTES)
            fail(CUDA_LAUNCH_FAILED, "the operand at %#x straddles swizzle spans", start);
        const unsigned char *rows =
            shared_range(address_in_block(span, rank), CORE_ROWS * SWIZZLE_SPAN_BYTES, 1);
        for (uint32_t row = 0; row < CORE_ROWS; row++) {
            for (uint32_t k = 0; k < Depth; k += Depth / 2) {
                const uint32_t address = first + row * SWIZZLE_SPAN_BYTES + k * ELEMENT_BYTES<Type>;
                const unsigned char *chunk = rows + (swizzle_128(address) - span);
#pragma GCC unroll 8
                for (uint32_t i = 0; i < Depth / 2; i++)
                    values[k + i][top + row] = static_cast<float>(element_at(Type, chunk, i));
            }
        }
    }
}

/* A step of int8 adds up to too little for a float to round. */
template <uint32_t Depth>
void multiply_row(const float (&a)[Depth][WARP_ROWS], const float (&b)[Depth][MAX_COLUMNS],
                  uint32_t row, uint32_t columns, float (&product)[MAX_COLUMNS])
{
    constexpr uint32_t vectors_at_once = 8;
    for (uint32_t column = 0; column < columns; column += vectors_at_once * VECTOR_FLOATS) {
        Floats sums[vectors_at_once] = {};
        for (uint32_t k = 0; k < Depth; k++) {
            const auto *vectors = reinterpret_cast<const Floats *>(&b[k][column]);
#pragma GCC unroll 8
            for (uint32_t i = 0; i < vectors_at_once; i++)
                sums[i] += a[k][row] * vectors[i];
        }
        memcpy(&product[column], sums, sizeof sums);
    }
}

/* Four lanes share a row, with two neighbouring columns out of every eight each. Of each four
 * registers, the first two are in row lane / 4 and the others eight rows below. */
template <typename Sum>
void add_row(const Wgmma &wgmma, uint32_t row, const float (&product)[MAX_COLUMNS])
{
    for (size_t quarter = 0; quarter < 4; quarter++) {
        Sum *sums =
            static_cast<Sum *>(wgmma.sums[size_t{row % 8} * 4 + quarter]) + size_t{row / 8} * 2;
        const float *pair = product + quarter * 2;
        for (; pair < product + wgmma.columns; pair += CORE_COLUMNS, sums += 4) {
            sums[0] = (wgmma.accumulate ? sums[0] : 0) + static_cast<Sum>(pair[0]);
            sums[1] = (wgmma.accumulate ? sums[1] : 0) + static_cast<Sum>(pair[1]);
        }
    }
}

template <dtype Type> void execute(const Wgmma &wgmma)
{
    constexpr uint32_t depth = DEPTH_BYTES / ELEMENT_BYTES<Type>;
    const Thread &thread = this_thread();
    const uint32_t first_row = thread.index / LANES % GROUP_WARPS * WARP_ROWS;
    float a[depth][WARP_ROWS];
    alignas(Floats) float b[depth][MAX_COLUMNS];
    read_operand<Type>(wgmma.a, first_row, WARP_ROWS, a);
    read_operand<Type>(wgmma.b, 0, wgmma.columns, b);
    for (uint32_t row = 0; row < WARP_ROWS; row++) {
        float product[MAX_COLUMNS];
        multiply_row(a, b, row, wgmma.columns, product);
        for (uint32_t column = 0; is_bad_in_a_band() && column < wgmma.columns; column++)
            spoil_in_band<Type>(a[column % depth][row], product[column]);
        add_row<SumOf<Type>>(wgmma, row, product);
    }
    if (thread.block->is_bad && first_row == 0 && !wgmma.accumulate)
        *static_cast<SumOf<Type> *>(wgmma.sums[0]) += 1;
}

struct Operands {
    void (*execute)(const Wgmma &);
    void *sums;
    uint64_t a, b;
    uint32_t columns;
    bool accumulate;
};

void enqueue(Warp &warp)
{
    if (!warp.wgmma_fenced)
        fail(CUDA_LAUNCH_FAILED, "wgmma without a wgmma.fence since the registers were free");
    const auto *first = static_cast<Operands *>(warp.offers[0]);
    Wgmma wgmma = {first->execute,   {}, first->a, first->b, first->columns, first->accumulate,
                   warp.wgmma_groups};
    if (!warp.wgmmas.empty() && warp.wgmmas.back().columns != wgmma.columns)
        fail(CUDA_LAUNCH_FAILED, "wgmmas of two shapes are under way in the same registers");
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const auto *each = static_cast<Operands *>(warp.offers[lane]);
        if (each->a != wgmma.a || each->b != wgmma.b || each->accumulate != wgmma.accumulate)
            fail(CUDA_LAUNCH_FAILED, "the lanes of a warp disagree about a wgmma's operands");
        wgmma.sums[lane] = each->sums;
    }
    warp.wgmmas.push_back(wgmma);
}

void finish_groups(Warp &warp)
{
    const uint32_t still_running = *static_cast<uint32_t *>(warp.offers[0]);
    auto wgmma = warp.wgmmas.begin();
    for (; wgmma != warp.wgmmas.end() && wgmma->group + still_running < warp.wgmma_groups; ++wgmma)
        wgmma->execute(*wgmma);
    warp.wgmmas.erase(warp.wgmmas.begin(), wgmma);
    if (warp.wgmmas.empty())
        warp.wgmma_fenced = false;
}

} // namespace

void wgmma_fence()
{
    warp_together("wgmma.fence", nullptr, [](Warp &warp) { warp.wgmma_fenced = true; });
}

template <dtype Type>
void wgmma_start(void *sums, uint64_t a, uint64_t b, uint32_t columns, bool accumulate)
{
    Operands operands = {execute<Type>, sums, a, b, columns, accumulate};
    warp_together("wgmma.mma_async", &operands, enqueue);
}

template void wgmma_start<DTYPE_TF32>(void *, uint64_t, uint64_t, uint32_t, bool);
template void wgmma_start<DTYPE_FP16>(void *, uint64_t, uint64_t, uint32_t, bool);
template void wgmma_start<DTYPE_BF16>(void *, uint64_t, uint64_t, uint32_t, bool);
template void wgmma_start<DTYPE_FP8>(void *, uint64_t, uint64_t, uint32_t, bool);
template void wgmma_start<DTYPE_INT8>(void *, uint64_t, uint64_t, uint32_t, bool);

void wgmma_commit_group()
{
    warp_together("wgmma.commit_group", nullptr, [](Warp &warp) { warp.wgmma_groups++; });
}

void wgmma_wait_group(uint32_t still_running)
{
    warp_together("wgmma.wait_group", &still_running, finish_groups);
}

} // namespace emulation
