#include "kernels/life/checks.h"

#include <inttypes.h>

#include "core/vector_widths.h"
#include "kernels/life/rule.h"
#include "kernels/life/symmetry.h"

static const struct census_sums KNOWN_CENSUS = {33554432, 9393668096, 21857316313376, 938036};

/* At n = 7. The CPU back end gave it; docs/balance.md says what that is worth. */
#define KNOWN_LARGE_SET_BITS UINT64_C(5199391518)

/* The known answer at n = 6. */
enum {
    KNOWN_SET_BITS = 1021864,
    FIRST_GAPPED_ENTRY = 576,
    ITS_VALUE = 0xd7ff,
};

FOR_EACH_VECTOR_WIDTH static uint64_t count_bits(const uint8_t *bytes, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes + i, sizeof word);
        bits += (uint64_t)__builtin_popcountll(word);
    }
    return bits;
}

static uint64_t count_set_bits(const struct life *life)
{
    const struct life_table *table = &life->table;
    const size_t bytes = table_bytes(life->n) / table_blocks(life->n);
    uint64_t bits = 0;
#pragma omp parallel for reduction(+ : bits) if (life->n == 7)
    for (size_t block = 0; block < table_blocks(life->n); block++) {
        if (table->is_used[block] && !life->is_cancelled)
            bits += count_bits(table->bytes + block * bytes, bytes);
    }
    return bits;
}

static uint64_t count_missing_grids(const struct life *life, uint64_t seed, uint64_t samples)
{
    const uint32_t n = life->n;
    const struct range grids = life->folds ? (struct range){0, UINT64_C(1) << n * n} : life->items;
    uint64_t missing = 0;
#pragma omp parallel for reduction(+ : missing) if (n == 7)
    for (uint64_t i = 0; i < samples; i++) {
        const uint64_t bit = rule_table_bit(n, grids.first + mix64(mix64(seed) + i) % grids.count);
        missing += !(life->table.bytes[bit / 8] >> bit % 8 & 1);
    }
    return missing;
}

static struct census_sums sum_census(const uint32_t *census)
{
    struct census_sums sums = {.of_bit_0 = census[0]};
    for (uint64_t bit = 0; bit < CENSUS_BITS; bit++) {
        sums.grids += census[bit];
        sums.weighted += bit * census[bit];
        sums.squares += (uint64_t)census[bit] * census[bit];
    }
    return sums;
}

bool life_is_known_answer(const struct life *life, const struct life_summary *summary)
{
    if (life->n == CENSUS_GRID)
        return summary->set_bits == CENSUS_BITS &&
               memcmp(&summary->census, &KNOWN_CENSUS, sizeof KNOWN_CENSUS) == 0;
    if (life->n == 7)
        return summary->set_bits == KNOWN_LARGE_SET_BITS;
    const uint8_t *gapped = life->table.bytes + 2 * FIRST_GAPPED_ENTRY;
    return summary->set_bits == KNOWN_SET_BITS && (gapped[0] | gapped[1] << 8) == ITS_VALUE &&
           count_bits(life->table.bytes, 2 * FIRST_GAPPED_ENTRY) == 16 * FIRST_GAPPED_ENTRY;
}

bool life_check(const struct life *life, uint64_t seed, struct life_summary *summary,
                struct problem *problem)
{
    const uint32_t n = life->n;
    const bool is_whole = life_is_whole(life);
    *summary = (struct life_summary){.table_bytes = table_bytes(n),
                                     .set_bits = count_set_bits(life),
                                     .grids_sampled = UINT64_C(1) << (3 * n - 2),
                                     .has_census = n == CENSUS_GRID};
    if (summary->has_census)
        summary->census = sum_census(life->table.sets);
    const uint64_t missing = count_missing_grids(life, seed, summary->grids_sampled);
    const bool has_symmetries = is_whole && n != CENSUS_GRID;
    const uint64_t asymmetries =
        has_symmetries ? count_asymmetries(n, life->table.bytes, &life->is_cancelled) : 0;
    if (life->is_cancelled)
        return false;
    summary->is_complete = true;
    summary->has_symmetries = has_symmetries && asymmetries == 0;
    summary->has_known_answer = is_whole && life_is_known_answer(life, summary);
    if (missing > 0)
        problem_set(problem, FINDING_WRONG_TABLE,
                    "The table lacks the bits of %" PRIu64 " of %" PRIu64 " random grids.", missing,
                    summary->grids_sampled);
    else if (asymmetries > 0)
        problem_set(problem, FINDING_WRONG_TABLE,
                    "The table is not symmetric: %" PRIu64 " entries differ from a mirror image.",
                    asymmetries);
    else if (is_whole && !summary->has_known_answer)
        problem_set(problem, FINDING_WRONG_TABLE,
                    "The table, with %" PRIu64 " bits set, is not the known answer.",
                    summary->set_bits);
    else if (summary->has_census && !life->folds && summary->census.grids != life->items.count)
        problem_set(problem, FINDING_WRONG_TABLE,
                    "%" PRIu64 " grids were counted, and the range has %" PRIu64 ".",
                    summary->census.grids, life->items.count);
    else
        return true;
    return false;
}

json_t *life_metrics(const struct life_summary *summary)
{
    const struct census_sums *census = &summary->census;
    json_t *metrics =
        json_pack("{s:I, s:I, s:I, s:b, s:b}", "set_bits", (json_int_t)summary->set_bits,
                  "table_bytes", (json_int_t)summary->table_bytes, "grids_sampled",
                  (json_int_t)summary->grids_sampled, "symmetries_verified",
                  summary->has_symmetries, "known_answer_verified", summary->has_known_answer);
    if (summary->has_census)
        json_object_update_new(metrics, json_pack("{s:I, s:I, s:I, s:I}", "count_sum",
                                                  (json_int_t)census->grids, "count_weighted_sum",
                                                  (json_int_t)census->weighted, "count_square_sum",
                                                  (json_int_t)census->squares, "count_of_bit_0",
                                                  (json_int_t)census->of_bit_0));
    return metrics;
}
