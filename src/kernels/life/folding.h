/* The edge rows, folded into sets by the host: the input of the fold, and the check of the
 * enumeration. */
#pragma once

#include <stddef.h>

#include "kernels/life/shared/shape.h"

struct folding {
    uint32_t n;
    uint8_t *next_rows; /* rule_next_row() of all three rows */
    /* The parts of a struct fold_tables, one after another. */
    void *tables;
    size_t cores_offset, starts_offset, bytes;
};

/* False if memory is short. It is to be freed even then. */
bool folding_allocate(struct folding *folding, uint32_t n);
void folding_fill(struct folding *folding);
void folding_free(struct folding *folding);

/* For `tables` itself, or a copy of it on a device. */
struct fold_tables folding_view(const struct folding *folding, const void *tables);

/* The outcome's row o`row`. */
static inline uint32_t folding_row(const struct folding *folding, uint64_t grid, uint32_t row)
{
    return folding->next_rows[low_bits(grid >> row * folding->n, 3 * folding->n)];
}
