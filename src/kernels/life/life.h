/* One job on the Life table: what it is, and how far it has got. */
#pragma once

#include <pthread.h>

#include "device/device.h"
#include "kernels/life/folding.h"
#include "kernels/life/parameters.h"
#include "kernels/life/table.h"
#include "kernels/sweep/errors.h"
#include "schedule/work.h"

enum {
    /* Between the grains that are done. Each is a chunk that was under way, and the lowest are
     * filled first. */
    MAX_GAPS = 4 * MAX_TARGETS * QUEUE_DEPTH
};

/* What one device has for it. */
struct life_device_state {
    struct device_kernel kernel, inject;
    struct fold_tables tables;
    uint32_t *on_device;            /* a GPU's results, before they are downloaded */
    uint32_t *results[QUEUE_DEPTH]; /* on the host */
    struct injector injector;
};

struct life {
    uint32_t n;
    bool folds;
    struct range items; /* choices of the middle rows, or grids */
    uint64_t grain;
    struct folding folding;
    uint32_t devices;
    uint32_t host_threads;    /* that check and merge a chunk's planes */
    atomic_bool is_cancelled; /* ends whatever the host is doing with the whole table */

    pthread_mutex_t lock; /* of these three, while devices are at work */
    bool has_folding;
    struct life_table table;
    struct ranges done; /* the grains that are in the table */

    struct life_device_state workers[];
};

struct range life_items(const struct life_settings *settings);

/* NULL if memory is short. */
struct life *life_new(const struct life_settings *settings, uint32_t devices);
void life_free(struct life *life);

/* Makes an empty table, and room for the folding. */
bool life_allocate_table(struct life *life, struct problem *problem);

/* The first call does it, and the others wait. It can run while a GPU is being opened. */
void life_fill_folding(struct life *life);

uint64_t life_items_done(const struct life *life);

/* Whether the items make up the whole table. */
static inline bool life_is_whole(const struct life *life)
{
    return life->folds || life->items.count == UINT64_C(1) << life->n * life->n;
}
