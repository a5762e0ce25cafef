/* The state of the blocks that are running: one cluster, or one block of a kernel without them. */
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "cuda/status.h"
#include "emulator/emulator.h"
#include "emulator/fiber.hpp"
#include "emulator/tensor_layout.h"

namespace emulation
{

constexpr uint32_t LANES = 32;

/* A shared-memory address is a block's rank in its top byte and an offset. Dynamic shared memory
 * follows the system's kilobyte, with no more alignment than the kernels ask for. */
constexpr uint32_t RANK_SHIFT = 24;
constexpr uint32_t FIRST_SHARED_OFFSET = 1024 + 16;

/* Where the living threads of a warp, block or cluster wait for each other. */
struct Meeting {
    uint32_t living = 0;
    uint32_t arrived = 0;
    uint32_t round = 0;
    const char *instruction = nullptr;
};

struct Mbarrier {
    uint32_t phase;
    uint32_t expected_arrivals, pending_arrivals;
    int32_t pending_bytes;
};

struct BoxCopy {
    tensor_layout layout;
    int32_t column, row;
    uint32_t shared;
    uint32_t barrier; /* of a load */
    uint32_t group;   /* of a store */
};

struct AsyncCopy {
    void *shared;
    const void *global;
    uint32_t group;
};

struct Wgmma {
    void (*execute)(const Wgmma &);
    void *sums[LANES];
    uint64_t a, b;
    uint32_t columns;
    bool accumulate;
    uint32_t group;
};

struct Warp {
    Meeting meeting;
    void *offers[LANES] = {};
    uint32_t registers = 0;
    bool wgmma_fenced = false;
    uint32_t wgmma_groups = 0;
    std::vector<Wgmma> wgmmas;
};

struct Block {
    uint32_t index = 0, rank = 0, sm = 0;
    bool is_bad = false;
    unsigned char *shared = nullptr;
    Meeting meeting;
    uint32_t spare_registers = 0;
    std::vector<Warp> warps;
    std::map<uint32_t, Mbarrier> barriers;
};

struct Thread {
    Block *block = nullptr;
    Warp *warp = nullptr;
    uint32_t index = 0;
    bool has_ended = false;
    /* It sleeps while *watched == unwanted. */
    const uint32_t *watched = nullptr;
    uint32_t unwanted = 0;
    const char *waits_at = nullptr;
    uint32_t store_groups = 0;
    std::vector<BoxCopy> stores;
    uint32_t copy_groups = 0;
    std::vector<AsyncCopy> copies;
};

struct Cluster {
    const grid *launch = nullptr;
    Meeting meeting;
    std::vector<Block> blocks;
    std::vector<Thread> threads;
    std::deque<BoxCopy> loads;
};

Cluster &this_cluster();
Thread &this_thread();

/* Lets the other threads run until `word` changes. */
void wait_for_change(const uint32_t &word, const char *instruction);

/* Ends the launch without unwinding, so no caller may own memory. */
[[noreturn]] __attribute__((format(printf, 2, 3))) void fail(int status, const char *format, ...);

} // namespace emulation
