#include "kernels/life/table.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "core/vector_widths.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are written as they are");

enum {
    PAGE_WORDS = 1024,
    WRITE_BYTES = 4 << 20,
    MAX_ENTRY_WORDS = 16,
};

static size_t set_bytes(uint32_t n)
{
    return table_blocks(n) * block_words(n) * sizeof(uint32_t);
}

/* The smaller tables have their bytes after their sets. */
static size_t mapped_bytes(uint32_t n)
{
    return set_bytes(n) + (n == 7 ? 0 : table_bytes(n));
}

bool table_open(struct life_table *table, uint32_t n)
{
    void *memory = mmap(NULL, mapped_bytes(n), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    madvise(memory, mapped_bytes(n), MADV_HUGEPAGE);
    table->n = n;
    table->sets = memory;
    return true;
}

void table_touch(struct life_table *table)
{
    const size_t words = block_words(table->n);
#pragma omp parallel for schedule(dynamic) if (table->n == 7)
    for (size_t block = 0; block < table_blocks(table->n); block++) {
        for (size_t word = 0; !table->is_used[block] && word < words; word += PAGE_WORDS)
            table->sets[block * words + word] = 0;
    }
}

void table_close(struct life_table *table)
{
    if (table->sets)
        munmap(table->sets, mapped_bytes(table->n));
}

FOR_EACH_VECTOR_WIDTH static void unite(uint32_t *restrict sets, const uint32_t *restrict more,
                                        uint32_t words)
{
    for (uint32_t i = 0; i < words; i++)
        sets[i] |= more[i];
}

static void add_sets(struct life_table *table, uint32_t index, const uint32_t *sets, uint32_t words)
{
    __atomic_store_n(&table->is_used[index / block_words(table->n)], true, __ATOMIC_RELAXED);
    unite(table->sets + index, sets, words);
}

void table_add(struct life_table *table, bool folds, uint64_t grain, const uint32_t *result)
{
    const uint32_t n = table->n;
    const uint32_t words = body_words(n, folds);
    const uint32_t piece = row_values(n) * row_values(n);
    if (n == CENSUS_GRID) {
        table->is_used[0] = true;
        for (uint32_t bit = 0; bit < CENSUS_BITS; bit++)
            table->sets[bit] += result[bit];
    } else if (folds) {
        for (uint32_t word = 0; word < words; word += piece)
            add_sets(table, set_index(n, word << (n - 2), (uint32_t)grain), result + word, piece);
    } else {
        add_sets(table, result[words] - 1, result, words);
    }
}

/* Transposes 32 squares of bits at once, each of which has a word in every row. */
FOR_EACH_VECTOR_WIDTH static void transpose(uint32_t rows[32][MAX_SETS])
{
    uint32_t mask = 0xffff;
    for (uint32_t half = 16; half > 0; half /= 2, mask ^= mask << half) {
        for (uint32_t row = 0; row < 32; row = (row + half + 1) & ~half) {
            uint32_t *restrict upper = rows[row];
            uint32_t *restrict lower = rows[row + half];
            for (uint32_t i = 0; i < MAX_SETS; i++) {
                const uint32_t change = (upper[i] >> half ^ lower[i]) & mask;
                upper[i] ^= change << half;
                lower[i] ^= change;
            }
        }
    }
}

/* A set has a bit for each o0, and an entry of the table one for each centre. */
SHARED_FUNCTION void transpose_block(uint32_t n, const uint32_t *sets, uint8_t *entries)
{
    const size_t values = row_values(n);
    const size_t centres = (size_t)1 << centre_bits(n);
    const size_t at_once = MIN(centres, 32U);
    const size_t entry_words = centres / at_once;
    /* The extra row keeps the words of one entry from competing for a set of the cache. */
    uint32_t rows[MAX_ENTRY_WORDS][32 + 1][MAX_SETS];
    for (size_t o2 = 0; o2 < values; o2++) {
        for (size_t word = 0; word < entry_words; word++) {
            if (at_once < 32)
                memset(rows[word], 0, sizeof rows[word]);
            for (size_t i = 0; i < at_once; i++)
                memcpy(rows[word][i], &sets[((word * at_once + i) * values + o2) * values],
                       values * sizeof *sets);
            transpose(rows[word]);
        }
        for (size_t o0 = 0; o0 < values; o0++) {
            uint32_t of_o1[MAX_SETS][MAX_ENTRY_WORDS];
            for (size_t o1 = 0; o1 < values; o1++) {
#pragma GCC unroll 16
                for (size_t word = 0; word < entry_words; word++)
                    of_o1[o1][word] = rows[word][o0][o1];
            }
            for (size_t o1 = 0; o1 < values; o1++)
                memcpy(&entries[((o2 * values + o1) * values + o0) * centres / 8], of_o1[o1],
                       centres / 8);
        }
    }
}

FOR_EACH_VECTOR_WIDTH static void transpose_large_block(const uint32_t *sets, uint8_t *entries)
{
    transpose_block(7, sets, entries);
}

static bool transpose_in_place(struct life_table *table, const atomic_bool *is_cancelled)
{
    const size_t words = block_words(7);
    atomic_bool has_memory = true;
#pragma omp parallel
    {
        uint32_t *copy = NULL;
#pragma omp for schedule(dynamic)
        for (size_t block = 0; block < table_blocks(7); block++) {
            if (!table->is_used[block] || *is_cancelled)
                continue;
            copy = copy ? copy : malloc(words * sizeof *copy);
            if (!copy) {
                has_memory = false;
                continue;
            }
            memcpy(copy, table->sets + block * words, words * sizeof *copy);
            transpose_large_block(copy, (uint8_t *)(table->sets + block * words));
        }
        free(copy);
    }
    return has_memory;
}

bool table_finish(struct life_table *table, const atomic_bool *is_cancelled,
                  struct problem *problem)
{
    const uint32_t n = table->n;
    table->bytes = (uint8_t *)table->sets + (n == 7 ? 0 : set_bytes(n));
    for (uint32_t bit = 0; n == CENSUS_GRID && bit < CENSUS_BITS; bit++)
        table->bytes[bit / 8] |= (uint8_t)((table->sets[bit] > 0) << bit % 8);
    for (size_t block = 0; n == 6 && block < table_blocks(6); block++)
        transpose_block(6, table->sets + block * block_words(6),
                        table->bytes + block * table_bytes(6) / table_blocks(6));
    if (n == 7 && !transpose_in_place(table, is_cancelled))
        return problem_no_memory(problem);
    return !*is_cancelled;
}

int table_draft(const struct life_table *table, const char *path, const atomic_bool *is_cancelled,
                struct output_draft **draft)
{
    const size_t bytes = table_bytes(table->n);
    int error = output_draft_open(draft, path);
    for (size_t done = 0; !error && done < bytes; done += WRITE_BYTES)
        error = *is_cancelled ? ECANCELED
                              : output_draft_add(*draft, table->bytes + done,
                                                 MIN(bytes - done, (size_t)WRITE_BYTES));
    return error;
}
