#include "kernels/life/grain_check.h"

#include "core/vector_widths.h"

enum {
    MAX_TILE_WORDS = 8 * MAX_SETS * MAX_SETS,
    GRIDS_PER_PLANE = 256,
};

static uint32_t centre_by_rows(uint32_t n, uint64_t grid)
{
    uint32_t centre = 0;
    for (uint32_t row = 2; row < n - 2; row++)
        centre |= low_bits(grid >> (row * n + 2), n - 4) << (row - 2) * (n - 4);
    return centre;
}

static uint32_t outcome_by_rows(const struct folding *folding, uint64_t grid)
{
    uint32_t outcome = 0;
    for (uint32_t row = 0; row < folding->n - 2; row++)
        outcome |= folding_row(folding, grid, row) << row * (folding->n - 2);
    return outcome;
}

static void count_grids(const struct folding *folding, struct range grids, uint32_t *census)
{
    for (uint64_t grid = grids.first; grid < range_end(grids);) {
        const uint32_t lower =
            (outcome_by_rows(folding, grid) & ~7U) << 1 | centre_by_rows(CENSUS_GRID, grid);
        do
            census[lower | folding->next_rows[low_bits(grid, 3 * CENSUS_GRID)] << 1]++;
        while (++grid < range_end(grids) && low_bits(grid, CENSUS_GRID) != 0);
    }
}

static bool census_is_right(const struct life *life, uint64_t grain, const uint32_t *result)
{
    const uint32_t n = CENSUS_GRID;
    uint32_t census[CENSUS_BITS] = {0};
    for (uint64_t r4 = 0; life->folds && r4 < 1U << n; r4++)
        count_grids(&life->folding, (struct range){(grain | r4 << n) << 3 * n, 1U << 3 * n},
                    census);
    if (!life->folds)
        count_grids(&life->folding,
                    range_overlap(life->items, (struct range){grain << 3 * n, 1U << 3 * n}),
                    census);
    return memcmp(census, result, sizeof census) == 0;
}

/* Both computations of a plane read the same tables, so they agree even if those are spoilt. */
static bool has_random_grids(const struct folding *folding, uint64_t centre, const uint32_t *plane)
{
    const uint32_t n = folding->n;
    for (uint64_t i = 0; i < GRIDS_PER_PLANE; i++) {
        uint64_t grid = mix64(centre * GRIDS_PER_PLANE + i);
        const uint32_t change = centre_by_rows(n, grid) ^ (uint32_t)centre;
        for (uint32_t row = 0; row < n - 4; row++)
            grid ^= (uint64_t)low_bits(change >> row * (n - 4), n - 4) << ((row + 2) * n + 2);
        const uint32_t outcome = outcome_by_rows(folding, grid);
        if (!(plane[outcome >> (n - 2)] >> low_bits(outcome, n - 2) & 1))
            return false;
    }
    return true;
}

FOR_EACH_VECTOR_WIDTH static bool has_its_digests(uint32_t n, uint64_t grain, const uint32_t *plane)
{
    const uint32_t *digests = plane + body_words(n, true);
    uint32_t differences = 0;
    for (uint32_t part = 0; part < threads_per_grain(n, true); part++) {
        const uint32_t *sets = plane + part * row_values(n);
        differences |= digests[part] ^ (n == 7 ? digest_of_sets(sets, 32, grain, part)
                                               : digest_of_sets(sets, 16, grain, part));
    }
    return differences == 0;
}

/* Only where the range cuts through the two top rows does the host visit single grids. */
FOR_EACH_VECTOR_WIDTH static bool tile_is_right(const struct life *life, uint64_t grain,
                                                const uint32_t *result)
{
    const struct folding *folding = &life->folding;
    const uint32_t n = life->n;
    const uint32_t values = row_values(n);
    const uint32_t words = body_words(n, false);
    const uint32_t *tops = folding_view(folding, folding->tables).tops;
    uint32_t tile[MAX_TILE_WORDS];
    memset(tile, 0, words * sizeof *tile);
    for (uint64_t r2 = 0; r2 < 1U << n; r2++) {
        const struct range all = {(grain << n | r2) << 2 * n, 1U << 2 * n};
        const struct range grids = range_overlap(life->items, all);
        const uint32_t o2 = folding_row(folding, all.first, 2);
        uint32_t *restrict sets = &tile[(low_bits(r2 >> 2, n - 4) * values + o2) * values];
        const uint32_t *restrict top = &tops[low_bits(all.first >> 2 * n, 2 * n) * MAX_SETS];
        if (grids.count == all.count) {
            for (uint32_t o1 = 0; o1 < values; o1++)
                sets[o1] |= top[o1];
            continue;
        }
        for (uint64_t grid = grids.first; grid < range_end(grids); grid++)
            sets[folding_row(folding, grid, 1)] |= 1U << folding_row(folding, grid, 0);
    }
    const uint64_t first = grain << 3 * n;
    return result[words] - 1 ==
               tile_place(n, outcome_by_rows(folding, first), centre_by_rows(n, first)) &&
           memcmp(tile, result, words * sizeof *tile) == 0;
}

bool grain_is_right(const struct life *life, uint64_t grain, const uint32_t *result)
{
    if (life->n == CENSUS_GRID)
        return census_is_right(life, grain, result);
    if (!life->folds)
        return tile_is_right(life, grain, result);
    return has_its_digests(life->n, grain, result) &&
           has_random_grids(&life->folding, grain, result);
}
