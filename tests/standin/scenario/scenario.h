/* The machine that the stand-ins play, as the STANDIN variable describes it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "scenario/sensors.h"

enum {
    MAX_RULES = 64,
    MAX_STANDIN_GPUS = 128,
    NO_GPU = -1,
    NEVER = -1,
    UUID_BYTES = 16,
    UUID_TEXT_BYTES = 41,
    FIRST_PCI_BUS = 0x10,
    MIG_PARTS = 7,
    WHOLE_CARD = -1,
};

/* In the order in which they act on one call. */
enum effect {
    EFFECT_SLOW,
    EFFECT_HANG,
    EFFECT_CRASH,
    EFFECT_FAIL,
    EFFECT_DROP,
    EFFECT_COUNT,
};

struct rule {
    enum effect effect;
    const char *name;
    int after;
    int status;
    double seconds;
    atomic_llong calls;
};

struct rules {
    int count;
    struct rule each[MAX_RULES];
};

enum mig {
    MIG_OFF,
    MIG_EMPTY,
    MIG_SLICE,
};

/* What smtest's kernels meet. */
struct instruction_faults {
    const char *kind;
    int sm, quadrant, lane, bit, one_in, band;
    int moves_every, quadrants, chip, second_blocks_sm, shared_byte;
    int bad_scratch, bad_record, bad_stores_sm;
    long long chances; /* that the fault has had */
};

/* The flags are ints because jansson unpacks booleans as such. */
struct gpu {
    int index;
    const char *name;
    int capability, sms;
    int memory_mib, free_mib;
    int clock_mhz, memory_clock_mhz, bus_bits;
    int integrated, clusters, peers;
    double temperature, power_w, power_limit_w;
    int hidden, forbidden, lost;
    enum mig mig;
    int slices, slice_parts;
    int numa_node, cached_mib;
    int drives_display;
    int stall, decay, bad_sm, working_sms;
    int bad_shuffle_sm, bad_read_sm;
    int bad_band_sm, bad_band, bad_band_is_of_sums;
    int rounds_by_place;
    double launch_seconds, block_seconds, memory_gb_per_s;
    int share_grain, shares_overlap, shares_spread;
    int stuck_bit, aliased_byte, drops_writes_to, most_pinned_bytes, shares_link;
    const char *corrupts;
    int corrupts_every, drops_every, misreading_sm;
    int bad_host_byte, aliased_host_page, corrupts_at_most, scrub_copies;
    double peer_gb_per_s;
    double link_gb_per_s;
    struct instruction_faults instructions;
    struct rules rules;
    struct script sensors[SCRIPT_COUNT];

    atomic_llong launches;
    atomic_size_t allocated_bytes;
};

struct scenario {
    int driver;
    int one_slice;
    const char *log;
    struct rules rules;
    int gpu_count;
    struct gpu gpus[MAX_STANDIN_GPUS];
};

/* Read on first use. A scenario that makes no sense is a bug in the test, and aborts. */
struct scenario *scenario(void);

/* `slice` counts from 0, or is WHOLE_CARD. */
void gpu_uuid(const struct gpu *gpu, int slice, unsigned char bytes[UUID_BYTES]);
void gpu_uuid_text(const struct gpu *gpu, int slice, char text[UUID_TEXT_BYTES]);
