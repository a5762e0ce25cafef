#include "kernels/life/life.h"

#include <stdlib.h>
#include <sys/param.h>

#include "core/quantity.h"
#include "device/host.h"

struct range life_items(const struct life_settings *settings)
{
    const uint32_t n = life_grid(settings);
    if (settings->grids > 0)
        return (struct range){settings->first_grid, settings->grids};
    return (struct range){0, UINT64_C(1) << n * (settings->method == LIFE_FOLD ? n - 2 : n)};
}

struct life *life_new(const struct life_settings *settings, uint32_t devices)
{
    struct life *life = calloc(1, sizeof *life + devices * sizeof *life->workers);
    if (!life)
        return NULL;
    const uint32_t n = life->n = life_grid(settings);
    life->folds = settings->method == LIFE_FOLD;
    life->items = life_items(settings);
    life->grain = life->folds ? life->items.count >> (n == CENSUS_GRID ? n : centre_bits(n))
                              : UINT64_C(1) << 3 * n;
    life->devices = devices;
    life->host_threads = 1;
    pthread_mutex_init(&life->lock, NULL);
    return life;
}

void life_free(struct life *life)
{
    folding_free(&life->folding);
    table_close(&life->table);
    ranges_free(&life->done);
    pthread_mutex_destroy(&life->lock);
    free(life);
}

bool life_allocate_table(struct life *life, struct problem *problem)
{
    const uint32_t n = life->n;
    const uint64_t grains = range_in_grains(life->items, life->grain).count;
    const uint64_t blocks = life->folds ? table_blocks(n) : MIN(grains, table_blocks(n));
    const uint64_t needed = blocks * block_words(n) * sizeof(uint32_t);
    const uint64_t available = host_memory_available();
    /* The rest is for the folding, and for each device's results. */
    if (needed + needed / 16 * life->devices > available) {
        problem_set(problem, FINDING_OUT_OF_MEMORY,
                    "The table needs a little over %s of the host's memory, and %s is available.",
                    format_bytes((double)needed).text, format_bytes((double)available).text);
        return problem_advise(problem, "Stop other programs, or use a smaller --grid.");
    }
    return (folding_allocate(&life->folding, n) && table_open(&life->table, n) &&
            ranges_reserve(&life->done, 2 * MAX_GAPS)) ||
           problem_no_memory(problem);
}

void life_fill_folding(struct life *life)
{
    pthread_mutex_lock(&life->lock);
    if (!life->has_folding)
        folding_fill(&life->folding);
    life->has_folding = true;
    pthread_mutex_unlock(&life->lock);
}

uint64_t life_items_done(const struct life *life)
{
    uint64_t items = 0;
    for (size_t i = 0; i < life->done.count; i++) {
        const struct range grains = life->done.each[i];
        items += range_overlap(life->items, (struct range){grains.first * life->grain,
                                                           grains.count * life->grain})
                     .count;
    }
    return items;
}
