/* Takes the place of the header of this name in src/. */
#pragma once

#include "device/cuda/number_types.cuh"
#include "device/cuda/ptx/common.cuh"
#include "emulator/mbarrier.hpp"
#include "emulator/shared_memory.hpp"
#include "emulator/tma.hpp"
#include "emulator/wgmma.hpp"

struct alignas(64) TensorMap {
    uint64_t words[16];
};

constexpr uint64_t EVICT_NORMAL = 0;
constexpr uint64_t EVICT_FIRST = 1;
constexpr uint64_t EVICT_LAST = 2;

inline uint32_t shared_memory_address()
{
    return emulation::own_shared_start();
}

inline void cluster_sync()
{
    emulation::cluster_barrier();
}

template <int Registers> void registers_shrink()
{
    emulation::set_registers(Registers, false);
}

template <int Registers> void registers_grow()
{
    emulation::set_registers(Registers, true);
}

inline void fence_for_copy_engine()
{
}

inline void barrier_init(uint32_t barrier, uint32_t arrivals)
{
    emulation::mbarrier_init(emulation::require_own(barrier), arrivals);
}

inline void barrier_publish()
{
}

inline void barrier_arrive(uint32_t barrier)
{
    emulation::mbarrier_arrive(emulation::require_own(barrier), 0);
}

inline void barrier_arrive_at(uint32_t barrier, uint32_t rank)
{
    emulation::mbarrier_arrive(emulation::address_in_block(barrier, rank), 0);
}

inline void barrier_arrive_expecting(uint32_t barrier, uint32_t bytes)
{
    emulation::mbarrier_arrive(emulation::require_own(barrier), bytes);
}

inline void barrier_wait(uint32_t barrier, uint32_t parity)
{
    emulation::mbarrier_wait(emulation::require_own(barrier), parity);
}

inline void box_load(uint32_t destination, const TensorMap *map, uint32_t column, uint32_t row,
                     uint32_t barrier, uint64_t /* policy */)
{
    emulation::tma_load(map, column, row, destination, barrier);
}

inline void box_multicast(uint32_t destination, const TensorMap *map, uint32_t column, uint32_t row,
                          uint32_t barrier, uint16_t blocks, uint64_t /* policy */)
{
    emulation::tma_multicast(map, column, row, destination, barrier, blocks);
}

inline void box_store(const TensorMap *map, uint32_t column, uint32_t row, uint32_t source,
                      uint64_t /* policy */)
{
    emulation::tma_store(map, column, row, source);
}

inline void box_stores_commit()
{
    emulation::tma_commit_stores();
}

inline void box_stores_wait()
{
    emulation::tma_wait_for_stores();
}

inline void store_matrices(uint32_t row_address, const uint32_t (&words)[4])
{
    emulation::store_four_matrices(row_address, words);
}

inline void wgmma_begin()
{
    emulation::wgmma_fence();
}

inline void wgmma_commit()
{
    emulation::wgmma_commit_group();
}

template <int StillRunning> void wgmma_wait()
{
    emulation::wgmma_wait_group(StillRunning);
}

template <typename Sum> void wgmma_results_ready(Sum (&)[128])
{
}

template <dtype Type, uint32_t Columns>
void wgmma(SumOf<Type> (&sums)[128], uint64_t a, uint64_t b, uint32_t accumulate)
{
    emulation::wgmma_start<Type>(sums, a, b, Columns, accumulate != 0);
}
