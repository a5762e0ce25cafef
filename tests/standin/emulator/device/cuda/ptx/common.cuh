/* Takes the place of the header of this name in src/. */
#pragma once

#include "emulator/builtins.hpp"

#ifndef CHIP
#define CHIP 90
#endif

#define UNROLL _Pragma("GCC unroll 8")

inline unsigned char *shared_memory()
{
    return emulation::block_shared_memory();
}

inline uint32_t sm_id()
{
    return emulation::sm_index();
}

inline uint32_t opaque_zero()
{
    return 0;
}

inline uint4 load_streaming(const void *address)
{
    uint4 words = *static_cast<const uint4 *>(address);
    words.x ^= emulation::read_error();
    return words;
}

inline void store_streaming(void *address, uint4 words)
{
    *static_cast<uint4 *>(address) = words;
}

inline void load_past_l1(const uint64_t *address, uint64_t *words)
{
    const uint4 vector = load_streaming(address);
    memcpy(words, &vector, sizeof vector);
}

inline void store_past_l1(uint64_t *address, const uint64_t *words)
{
    uint4 vector;
    memcpy(&vector, words, sizeof vector);
    store_streaming(address, vector);
}

/* It reads both ends, so that a range outside any allocation shows. */
inline void prefetch_to_l2(const void *address, uint32_t bytes)
{
    const auto *range = static_cast<const volatile char *>(address);
    (void)(range[0] + range[bytes - 1]);
}

inline uint64_t load_afresh(const uint64_t *address)
{
    return *static_cast<const volatile uint64_t *>(address);
}

/* cvt.rn.bf16.f32 */
inline uint32_t nearest_bf16(float value)
{
    if (__builtin_isnan(value))
        return 0x7fff;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t kept = bits >> 16;
    const uint32_t rest = bits & 0xffff;
    return kept + (rest + kept % 2 > 0x8000);
}

inline uint32_t pack_bf16(float low, float high)
{
    return nearest_bf16(high) << 16 | nearest_bf16(low);
}
