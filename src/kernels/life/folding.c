#include "kernels/life/folding.h"

#include <stdlib.h>

#include "kernels/life/rule.h"

static void fold_tops(const struct folding *folding, uint32_t *tops)
{
    const uint32_t n = folding->n;
    for (uint32_t pair = 0; pair < 1U << 2 * n; pair++) {
        uint32_t set = 0;
        for (uint32_t r0 = 0; r0 < 1U << n; r0++)
            set |= 1U << folding->next_rows[pair << n | r0];
        for (uint32_t r3 = 0; r3 < 1U << n; r3++)
            tops[(pair >> n | r3 << n) * MAX_SETS + folding->next_rows[pair | r3 << 2 * n]] |= set;
    }
}

static uint32_t slab_of(const struct folding *folding, uint32_t core)
{
    const uint32_t n = folding->n;
    uint32_t centre = 0;
    for (uint32_t row = 0; row < n - 4; row++)
        centre |= low_bits(core >> (row * n + 2), n - 4) << row * (n - 4);
    return centre * slabs_per_plane(n) + (n == 7 ? folding->next_rows[core] : 0);
}

/* A counting sort, which fills each slab from its end, and so leaves its start. */
static void sort_cores(const struct folding *folding, struct core *cores, uint32_t *starts)
{
    const uint32_t n = folding->n;
    const uint32_t count = 1U << n * (n - 4);
    for (uint32_t core = 0; core < count; core++)
        starts[slab_of(folding, core)]++;
    for (uint32_t slab = 0; slab < slabs_per_plane(n) << centre_bits(n); slab++)
        starts[slab + 1] += starts[slab];
    for (uint32_t core = count; core-- > 0;) {
        const uint32_t last_rows = n == 7 ? core >> n : core;
        cores[--starts[slab_of(folding, core)]] =
            (struct core){(uint16_t)low_bits(core, 2 * n),
                          (uint16_t)(last_rows >> n | low_bits(last_rows, n) << n)};
    }
}

bool folding_allocate(struct folding *folding, uint32_t n)
{
    folding->n = n;
    folding->cores_offset = (MAX_SETS * sizeof(uint32_t)) << 2 * n;
    folding->starts_offset = folding->cores_offset + (sizeof(struct core) << n * (n - 4));
    folding->bytes =
        folding->starts_offset + ((slabs_per_plane(n) << centre_bits(n)) + 1) * sizeof(uint32_t);
    folding->next_rows = malloc((size_t)1 << 3 * n);
    const size_t line = MAX_SETS * sizeof(uint32_t);
    folding->tables = aligned_alloc(line, (folding->bytes / line + 1) * line);
    return folding->next_rows && folding->tables;
}

void folding_fill(struct folding *folding)
{
    const uint32_t n = folding->n;
    char *tables = folding->tables;
    memset(tables, 0, folding->bytes);
#pragma omp parallel for if (n == 7)
    for (uint32_t rows = 0; rows < 1U << 3 * n; rows++)
        folding->next_rows[rows] = (uint8_t)rule_next_row(n, rows);
    fold_tops(folding, folding->tables);
    if (n != CENSUS_GRID)
        sort_cores(folding, (struct core *)(tables + folding->cores_offset),
                   (uint32_t *)(tables + folding->starts_offset));
}

void folding_free(struct folding *folding)
{
    free(folding->next_rows);
    free(folding->tables);
}

struct fold_tables folding_view(const struct folding *folding, const void *tables)
{
    const char *start = tables;
    return (struct fold_tables){tables, (const struct core *)(start + folding->cores_offset),
                                (const uint32_t *)(start + folding->starts_offset)};
}
