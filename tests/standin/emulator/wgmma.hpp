/* wgmma.m64, with both operands K-major in shared memory. Each warp computes
 * its own 16 rows, and not before it waits for them, so an operand released early shows. */
#pragma once

#include <cstdint>

#include "core/dtype.h"

namespace emulation
{

void wgmma_fence();
template <dtype Type>
void wgmma_start(void *sums, uint64_t a, uint64_t b, uint32_t columns, bool accumulate);
void wgmma_commit_group();
void wgmma_wait_group(uint32_t still_running);

} // namespace emulation
