/* Keeps the teams of a launch nearly in step. Teams that share rows of A or B find them in L2 only
 * while they read them at about the same time, and left alone they drift apart. Staying in
 * step halves the reads from memory. It gains 1.5% in the Hopper kernel, and in the portable ones
 * on an H100 11% in bf16 and 6% in fp64.
 *
 * A team checks in at or near the end of each turn, and starts the next once the whole wave has. No
 * result depends on it: a team that waits too long goes on alone. Depth is in bytes. */
#pragma once

#include "kernels/gemm/gpu/checks.cuh"

struct Lockstep {
    /* The rows that a wave shares fit in L2 anyway if they are shorter than this. */
    static constexpr uint32_t MIN_DEPTH = 8192;
    /* So do whole matrices that are smaller than this. */
    static constexpr uint64_t MIN_MATRIX_BYTES = 32 << 20;
    /* With this many polls, a team gives up after about the time of two tiles. */
    static constexpr uint32_t DEPTH_PER_POLL = 32;

    const gemm_launch &launch;
    bool counts;
    bool waits;
    uint32_t max_polls;

    __device__ __forceinline__ Lockstep(const gemm_launch &of, bool checks_in_for_team,
                                        uint32_t depth)
        : launch(of), counts(checks_in_for_team && depth >= MIN_DEPTH &&
                             uint64_t{depth} * of.shape.size >= MIN_MATRIX_BYTES),
          waits(counts), max_polls(depth / DEPTH_PER_POLL)
    {
    }

    /* The launch's last check-in brings the count back to zero. */
    __device__ __forceinline__ void check_in() const
    {
        if (counts)
            atomicInc(launch.rotation.checked_in, turn_count(&launch) - 1);
    }

    __device__ __forceinline__ void await_wave(uint32_t turn)
    {
        const uint32_t earlier_turns = turn - turn % launch.rotation.teams;
        const volatile uint32_t *checked_in = launch.rotation.checked_in;
        for (uint32_t polls = 1; waits && *checked_in < earlier_turns; polls++)
            waits = polls < max_polls;
    }
};
