/* For --mem: the checksum with which each tile was stored, so that it can be checked again just
 * before it is overwritten. */
#pragma once

#include "verify/vote.h"

struct kept_results {
    stored_sum *sums; /* NULL when results are not kept */
    int16_t *writers; /* NO_UNIT where the tile is already known to be lost */
    uint32_t tiles;
    uint32_t slots;
    uint64_t next_to_recheck;
    uint64_t rechecked;
};

bool kept_results_init(struct kept_results *kept, uint32_t tiles, uint32_t slots);
void kept_results_free(struct kept_results *kept);

/* Picks up to `most` of the `stored` results for a recheck: those that the `coming` products will
 * overwrite, or all that are left if none is coming. */
void kept_results_plan_recheck(struct kept_results *kept, struct round *recheck, uint64_t stored,
                               uint32_t coming, uint32_t most);

/* Rechecks and rounds must come here in the order in which they were queued. A checksum from a unit
 * that is `faulty` may itself be wrong, and is no evidence against the memory. */
void kept_results_check(struct kept_results *kept, const struct round *recheck, const bool *faulty,
                        struct defect_sink sink);
void kept_results_add(struct kept_results *kept, const struct round *round);
