/* The vote. Several units compute each tile of the same product, and their checksums are compared
 * with each other, or with the host's answer. That tells which tiles are wrong, and which unit is
 * to blame. A product is one run of any kernel whose result is the same on every unit. */
#pragma once

#include "device/facts.h"
#include "verify/shared/tile_record.h"

/* Products of the same inputs, numbered from the start of the test. */
struct round {
    struct input_recipe recipe;
    struct planted_fault fault;
    uint64_t first_product;
    uint32_t count;
    struct tile_record *records; /* on the host */
    bool bad_inputs;             /* then the units may all have done right, and yet disagree */
    /* Where the caller cannot choose a tile's unit, it moves the tile: the last `shifted` products
     * have each tile at another place in their result, and in their records. */
    bool may_shift;
    uint32_t shifted;
    struct tile_shift shift;
    uint32_t tiles_across;
};

static inline uint32_t stamp_of(uint64_t product)
{
    return (uint32_t)(product + 1);
}

enum defect_kind {
    DEFECT_WRONG_RESULT,
    DEFECT_LOST_WRITE,
    DEFECT_DROPPED_WORK,
    DEFECT_MEMORY_CHANGED,
    DEFECT_MISREAD,
    DEFECT_KINDS,
};

enum {
    NO_UNIT = -1,
    /* With fewer products on the same inputs, two units could not settle a disagreement. */
    MIN_VOTE = 4,
};

#define NO_TILE UINT32_MAX

struct defect {
    enum defect_kind kind;
    uint64_t product;
    uint32_t tile;      /* NO_TILE for the inputs */
    int32_t unit;       /* NO_UNIT unless the evidence points at one */
    bool tile_is_known; /* this tile of this product was already reported, for another defect */
};

struct defect_sink {
    void (*take)(void *context, const struct defect *defect);
    void *context;
};

/* Of a record whose read-back did not match: another unit found that memory was right. */
static inline bool was_misread(const struct tile_record *record)
{
    return record->found_intact && record->reader < MAX_UNITS;
}

struct judge {
    uint32_t tiles;
    uint32_t padding_tiles; /* so many of the last hold only zeros, and test no unit */
    bool knows_units;       /* the one that signs a record is the one that computed its tile */
    bool units_seen[MAX_UNITS];
    /* Tiles that had one answer before a shift and another after it. That is no defect by itself: a
     * unit that repeats its error does it, and so does a library that rounds by place. */
    uint64_t tiles_changed_by_shift;
    uint8_t *tile_marks;
    struct ballot *ballots;
};

/* False if memory is short. It is to be freed either way. */
bool judge_init(struct judge *judge, uint32_t tiles, uint32_t padding_tiles, uint32_t max_products,
                bool knows_units);
void judge_free(struct judge *judge);

/* `expected` has the digests of an exact round, and is NULL otherwise. Returns the number of
 * products of which every tile is now known to be right or wrong. */
uint32_t judge_round(struct judge *judge, const struct round *round, const uint32_t *expected,
                     struct defect_sink sink);
