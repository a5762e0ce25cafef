/* What the host tells a GEMM kernel, and what the kernel reports. A product is C = A * B^T. */
#pragma once

#include <stddef.h>

#include "kernels/gemm/shared/checksum.h"
#include "kernels/gemm/shared/inputs.h"

enum {
    MAX_CHECKERS = 1024
};

/* The record of a round's input check. If any unit sees a difference, those that saw none check
 * all the inputs again. */
struct input_check {
    uint64_t recheck_position; /* they take their work from this counter */
    uint32_t stamp;
    uint8_t is_disputed;
    uint8_t is_confirmed;                 /* the recheck saw a difference too */
    uint8_t saw_difference[MAX_CHECKERS]; /* by unit */
};

/* Several threads may set one flag at once. */
SHARED_FUNCTION void set_flag(uint8_t *flag)
{
#ifdef __CUDA_ARCH__
    *flag = 1;
#else
    __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

SHARED_FUNCTION void dispute_inputs(struct input_check *check, uint32_t unit)
{
    set_flag(&check->is_disputed);
    set_flag(&check->saw_difference[unit % MAX_CHECKERS]);
}

SHARED_FUNCTION bool joins_recheck(const struct input_check *check, uint32_t unit)
{
    return check->is_disputed && !check->saw_difference[unit % MAX_CHECKERS];
}

/* A and B are padded with zero rows to whole tiles, and with zero columns to `depth`. */
struct product_shape {
    uint32_t size;
    uint32_t depth;
    uint32_t tile_rows, tile_columns;
    uint32_t tiles_down, tiles_across;
    uint32_t tile_row_bytes; /* of the stored result */
    uint32_t largest_exact;  /* input */
    struct exponent_range exponents;
};

struct product_memory {
    void *inputs;          /* A, then B */
    void *outputs;         /* a ring of `slots` row-major results */
    stored_sum *kept_sums; /* with --mem, the `written` checksum of each tile in the ring */
    uint32_t slots;
};

/* Consecutive products: their stamps, output slots and records all count up together. */
struct product_span {
    uint32_t count;
    uint32_t first_stamp;
    uint32_t first_slot;
    struct tile_record *records;
};

/* A team is the unit, or the cluster of units, that computes one job: a tile for each member,
 * one below the other. Job j of product p goes to team (p * stride + j) % teams. */
struct rotation {
    uint32_t teams;
    uint32_t team_size;
    uint32_t stride;
    uint32_t first_team;  /* has job 0 of the launch's first product */
    uint32_t *checked_in; /* in device memory, for an engine that keeps its teams in step */
};

struct gemm_launch {
    struct product_shape shape;
    struct product_memory memory;
    struct input_recipe recipe;
    struct tile_shift shift; /* for a GPU's fill */
    struct rotation rotation;
    struct product_span compute;
    struct product_span read_back; /* finished before this launch starts */
    struct planted_fault fault;
    uint32_t staggers;  /* the tiles start at different depths, to load the memory too */
    bool rechecks_kept; /* `read_back` is of earlier rounds, whose records are gone */
    bool rechecks_inputs;
    /* If set, the fill compares instead of writing, and signs this with the stamp of `compute`. */
    struct input_check *input_check;
    uint32_t *heartbeat; /* the device's */
};

SHARED_FUNCTION uint32_t shape_tiles(struct product_shape shape)
{
    return shape.tiles_down * shape.tiles_across;
}

SHARED_FUNCTION uint32_t shape_rows_of_a(struct product_shape shape)
{
    return shape.tiles_down * shape.tile_rows;
}

SHARED_FUNCTION uint32_t shape_input_rows(struct product_shape shape)
{
    return shape_rows_of_a(shape) + shape.tiles_across * shape.tile_columns;
}

SHARED_FUNCTION size_t shape_output_pitch(struct product_shape shape)
{
    return (size_t)shape.tiles_across * shape.tile_row_bytes;
}

/* An element before it is multiplied by input_scale(). Zero in the padding. */
SHARED_FUNCTION int32_t input_element(struct input_recipe recipe, struct product_shape shape,
                                      uint32_t matrix, uint32_t row, uint32_t k)
{
    /* The zeros come first, so that the sums stay zero too. That saves far more power than
     * scattered zeros do, and the rest of a row is as hard a test as ever. */
    const uint32_t zeros = shape.size - 1 - ((shape.size - 1) >> recipe.sparsity);
    if (row >= shape.size || k >= shape.size || k < zeros)
        return 0;
    if (recipe.exact)
        return exact_input((uint32_t)input_bits(recipe.seed, matrix, row, k / EXACT_GROUP),
                           k % EXACT_GROUP, shape.largest_exact);
    const uint64_t bits = input_bits(recipe.seed, matrix, row, k);
    if (recipe.full_range)
        return (int32_t)(uint32_t)bits;
    return normal_fixed_point(bits);
}

/* An element of A and B, taken as one matrix of shape_input_rows() rows. */
SHARED_FUNCTION int32_t stacked_input(const struct gemm_launch *launch, uint32_t row, uint32_t k)
{
    const uint32_t rows_of_a = shape_rows_of_a(launch->shape);
    const bool in_a = row < rows_of_a;
    return input_element(launch->recipe, launch->shape, in_a ? MATRIX_A : MATRIX_B,
                         in_a ? row : row - rows_of_a, k);
}

SHARED_FUNCTION int32_t stacked_exponent(const struct gemm_launch *launch, uint32_t row, uint32_t k)
{
    const uint32_t rows_of_a = shape_rows_of_a(launch->shape);
    return input_exponent(launch->recipe.seed, launch->shape.exponents,
                          row < rows_of_a ? MATRIX_A : MATRIX_B,
                          row < rows_of_a ? row : row - rows_of_a, k);
}

/* These two give the value of stacked_input(). */
SHARED_FUNCTION float float_input(const struct gemm_launch *launch, uint32_t row, uint32_t k)
{
    const float value = (float)stacked_input(launch, row, k) * (float)input_scale(launch->recipe);
    return launch->recipe.full_range ? ldexpf(value, stacked_exponent(launch, row, k)) : value;
}

SHARED_FUNCTION double double_input(const struct gemm_launch *launch, uint32_t row, uint32_t k)
{
    const double value = stacked_input(launch, row, k) * input_scale(launch->recipe);
    return launch->recipe.full_range ? ldexp(value, stacked_exponent(launch, row, k)) : value;
}

/* One tile of one product of a span. */
struct tile_place {
    uint32_t down, across;
    uint32_t index;
    uint32_t stamp;
    uint32_t output_row; /* counted through the whole ring of results */
    struct tile_record *record;
};

SHARED_FUNCTION struct tile_place place_tile(const struct gemm_launch *launch,
                                             struct product_span span, uint32_t product,
                                             uint32_t index)
{
    const uint32_t slot = (span.first_slot + product) % launch->memory.slots;
    struct tile_place place;
    place.down = index / launch->shape.tiles_across;
    place.across = index % launch->shape.tiles_across;
    place.index = index;
    place.stamp = span.first_stamp + product;
    place.output_row = (slot * launch->shape.tiles_down + place.down) * launch->shape.tile_rows;
    place.record = span.records + (size_t)product * shape_tiles(launch->shape) + index;
    return place;
}

SHARED_FUNCTION char *tile_output(const struct gemm_launch *launch, struct tile_place place)
{
    return (char *)launch->memory.outputs + place.output_row * shape_output_pitch(launch->shape) +
           (size_t)place.across * launch->shape.tile_row_bytes;
}
