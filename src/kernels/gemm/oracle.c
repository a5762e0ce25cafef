#include "kernels/gemm/oracle.h"

#include <stdlib.h>

#include "core/vector_widths.h"

enum {
    STEP_DEPTH = 32
};

bool oracle_init(struct oracle *oracle, struct product_shape shape)
{
    *oracle = (struct oracle){
        .shape = shape,
        .digests = calloc(shape_tiles(shape), sizeof(uint32_t)),
        .folded = calloc(shape.tiles_down + shape.tiles_across, sizeof(uint32_t[STEP_DEPTH])),
    };
    return oracle->digests && oracle->folded;
}

void oracle_free(struct oracle *oracle)
{
    free(oracle->digests);
    free(oracle->folded);
}

void oracle_restart(struct oracle *oracle, uint64_t seed)
{
    oracle->seed = seed;
    oracle->next_k = 0;
    memset(oracle->digests, 0, shape_tiles(oracle->shape) * sizeof(uint32_t));
}

/* The weighted sum of the rows of A or B that one tile uses, for this step's values of k. */
FOR_EACH_VECTOR_WIDTH static void fold_rows(const struct oracle *oracle, uint32_t matrix,
                                            uint32_t block, uint32_t *restrict folded)
{
    const struct product_shape shape = oracle->shape;
    const uint32_t rows = matrix == MATRIX_A ? shape.tile_rows : shape.tile_columns;
    uint32_t sums[STEP_DEPTH] = {0};
    for (uint32_t row = 0; row < rows && block * rows + row < shape.size; row++) {
        const uint32_t weight = matrix == MATRIX_A ? row_weight(row) : column_weight(row);
        for (uint32_t group = 0; group < STEP_DEPTH / EXACT_GROUP; group++) {
            const uint32_t bits = (uint32_t)input_bits(oracle->seed, matrix, block * rows + row,
                                                       oracle->next_k / EXACT_GROUP + group);
#pragma omp simd
            for (uint32_t member = 0; member < EXACT_GROUP; member++)
                sums[group * EXACT_GROUP + member] +=
                    weight * (uint32_t)exact_input(bits, member, shape.largest_exact);
        }
    }
    for (uint32_t k = 0; k < STEP_DEPTH; k++)
        folded[k] = oracle->next_k + k < shape.size ? sums[k] : 0;
}

FOR_EACH_VECTOR_WIDTH static void add_products(const struct oracle *oracle, const uint32_t *of_a,
                                               const uint32_t *of_b)
{
    uint32_t *digest = oracle->digests;
    for (size_t down = 0; down < oracle->shape.tiles_down; down++) {
        for (size_t across = 0; across < oracle->shape.tiles_across; across++) {
            uint32_t sum = 0;
            for (size_t k = 0; k < STEP_DEPTH; k++)
                sum += of_a[down * STEP_DEPTH + k] * of_b[across * STEP_DEPTH + k];
            *digest++ += sum;
        }
    }
}

void oracle_step(struct oracle *oracle)
{
    uint32_t *of_a = oracle->folded;
    uint32_t *of_b = of_a + (size_t)oracle->shape.tiles_down * STEP_DEPTH;
    for (uint32_t down = 0; down < oracle->shape.tiles_down; down++)
        fold_rows(oracle, MATRIX_A, down, of_a + (size_t)down * STEP_DEPTH);
    for (uint32_t across = 0; across < oracle->shape.tiles_across; across++)
        fold_rows(oracle, MATRIX_B, across, of_b + (size_t)across * STEP_DEPTH);
    add_products(oracle, of_a, of_b);
    oracle->next_k += STEP_DEPTH;
}
