/* Workers that wait for a later step, so that no step has to wait for the driver to start.
 *
 * A target keeps one worker through its steps. Only a step that forks ranks, or that takes several
 * GPUs, needs another, which is started ahead of it. */
#pragma once

#include "run/supervisor/target_state.h"

/* One step of one target. */
struct target_step {
    struct target_state *state;
    uint32_t step;
};

/* Keeps the worker that has just ended a step, if a later one can use it. */
void standby_keep(struct target_state *state);

/* Starts one worker for all these steps, once they are near, unless it is there already. */
void standby_start(const struct target_step *steps, uint32_t count);

/* Gives the targets the worker that waits for their present step, or else a new one. */
bool standby_take(struct target_state *const *members, uint32_t count, struct problem *problem);

/* Tells all the workers that wait for this target to end, and does not wait for that. */
void standby_dismiss(struct target_state *state);

/* Ends the worker that waits for the step, if there is one and no other target needs it. */
void standby_end(struct target_step of, double deadline);
