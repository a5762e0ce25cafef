#include "kernels/gemm/engine.h"

#include <sys/param.h>

/* fp8's sums keep only 13 bits after the leading one. */
#define FP8_EXACT_LIMIT 8192.0

enum {
    /* How far full-range inputs go below the lowest normal exponent, or else stay above it. */
    SUBNORMAL_DEPTH = 2,
    SUBNORMAL_MARGIN = 4,
    /* From here on, pairing gains more than a further row of padding costs. */
    MIN_TILES_DOWN_TO_PAD = 9,
};

/* The sums of an exact round stay within the tensor cores' bits, by 16 standard deviations: an
 * honest device then errs less than once in 10^55 sums. */
static uint32_t largest_exact(enum dtype dtype, uint32_t size)
{
    const double limit = dtype == DTYPE_FP8 ? FP8_EXACT_LIMIT : RESULT_LIMIT;
    uint32_t largest = MAX_EXACT;
    /* A product of two inputs has a standard deviation of largest * (largest + 2) / 3. */
    while (largest > 1 && 16 * sqrt(size) * largest * (largest + 2) / 3 > limit)
        largest /= 2;
    return largest;
}

static struct exponent_range exponent_range_of(const struct engine *engine, uint32_t size)
{
    /* Of normal numbers. For int8, they are those of its magnitudes. */
    static const struct {
        int lowest, highest;
    } EXPONENTS[DTYPE_COUNT] = {
        [DTYPE_FP64] = {-1022, 1023}, [DTYPE_FP32] = {-126, 127}, [DTYPE_TF32] = {-126, 127},
        [DTYPE_BF16] = {-126, 127},   [DTYPE_FP16] = {-14, 15},   [DTYPE_FP8] = {-6, 8},
        [DTYPE_INT8] = {2, 6},
    };
    const enum dtype input = engine->dtype;
    const enum dtype sum = input == DTYPE_FP64 ? DTYPE_FP64 : DTYPE_FP32;
    /* Sums stay 32 standard deviations short of overflow. */
    const int headroom = (int)ceil(log2(32 * sqrt(size)));
    const int highest = MIN(EXPONENTS[input].highest, (EXPONENTS[sum].highest + 1 - headroom) / 2);
    const int spread = EXPONENTS[input].highest - highest;
    if (engine->has_slow_subnormals) {
        const int half = (EXPONENTS[sum].lowest + SUBNORMAL_MARGIN) / 2;
        return (struct exponent_range){(int16_t)half, (int16_t)highest,
                                       (int16_t)MIN(spread, -half)};
    }
    const int lowest =
        MAX(EXPONENTS[input].lowest - SUBNORMAL_DEPTH, (EXPONENTS[sum].lowest - headroom) / 2);
    return (struct exponent_range){(int16_t)lowest, (int16_t)highest, (int16_t)spread};
}

struct product_shape shape_for(const struct engine *engine, uint32_t size)
{
    const uint32_t columns = engine->tile_columns;
    const uint32_t down = howmany(size, engine->tile_rows);
    const bool pads = engine->pairs_tiles && down >= MIN_TILES_DOWN_TO_PAD;
    return (struct product_shape){
        .size = size,
        .depth = roundup(size, engine->depth_multiple),
        .tile_rows = engine->tile_rows,
        .tile_columns = columns,
        .tiles_down = pads ? roundup(down, 2) : down,
        .tiles_across = howmany(size, columns),
        .tile_row_bytes = columns * engine->result_bytes,
        .largest_exact = largest_exact(engine->dtype, size),
        .exponents = exponent_range_of(engine, size),
    };
}

uint64_t input_bytes(const struct engine *engine, struct product_shape shape)
{
    return (uint64_t)shape_input_rows(shape) * shape.depth * dtype_bytes(engine->dtype);
}

uint64_t result_bytes(struct product_shape shape)
{
    return shape_rows_of_a(shape) * shape_output_pitch(shape);
}
