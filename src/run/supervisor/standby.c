#include "run/supervisor/standby.h"

#include <stdlib.h>

#include "run/supervisor/worker_process.h"
#include "run/waiting.h"

/* Of load, before its step. In a default check that is about when smtest begins, whose rate is not
 * judged. */
#define LEAD_SECONDS 15.0

static struct child *slot_of(struct target_step of)
{
    return &of.state->standby[of.step];
}

void standby_keep(struct target_state *state)
{
    uint32_t step = state->assignment.request.step + 1;
    while (step < state->step_count && needs_another_worker(&state->plan.steps[step]))
        step++;
    if (step == state->step_count)
        return;
    state->standby[step] = state->child;
    state->child = (struct child){0};
}

static bool start_worker(const struct target_step *steps, uint32_t count, bool is_early,
                         struct problem *problem)
{
    const size_t bytes = sizeof(struct process_config) + count * sizeof(struct assignment);
    struct process_config *config = malloc(bytes);
    if (!config)
        return problem_no_memory(problem);
    const struct target_state *first = steps[0].state;
    const bool is_with_peers = first->plan.steps[steps[0].step].turn == TURN_WITH_PEERS;
    *config = (struct process_config){count, is_with_peers || first->plan.grouping != GROUP_NONE};
    struct child *connections[MAX_TARGETS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        config->members[i] = steps[i].state->assignment;
        config->members[i].request.step = steps[i].step;
        config->members[i].is_early = is_early;
        connections[i] = slot_of(steps[i]);
    }
    const struct child_start start = {worker_process_run, config, bytes,
                                      first->assignment.request.settings.in_processes};
    const bool has_started = child_start(connections, count, start, problem);
    free(config);
    return has_started;
}

/* Whether one worker waits for exactly these steps. */
static bool has_worker(const struct target_step *steps, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!slot_of(steps[i])->exists || slot_of(steps[i])->process != slot_of(steps[0])->process)
            return false;
    }
    return slot_of(steps[0])->siblings == count - 1;
}

static void end_workers(const struct target_step *steps, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        standby_end(steps[i], clock_now() + REAP_SECONDS);
}

void standby_start(const struct target_step *steps, uint32_t count)
{
    /* Threads share one driver, which has started already. */
    if (!steps[0].state->assignment.request.settings.in_processes || has_worker(steps, count))
        return;
    /* Processes start the driver largely one at a time, and the first worker has a timeout. */
    for (uint32_t i = 0; i < count; i++) {
        if (!steps[i].state->health.was_loaded ||
            target_seconds_left(steps[i].state) > LEAD_SECONDS)
            return;
    }
    end_workers(steps, count);
    start_worker(steps, count, true, &(struct problem){0});
}

bool standby_take(struct target_state *const *members, uint32_t count, struct problem *problem)
{
    struct target_step steps[MAX_TARGETS] = {{members[0], members[0]->assignment.request.step}};
    for (uint32_t i = 1; i < count; i++)
        steps[i] = (struct target_step){members[i], members[i]->assignment.request.step};
    const bool has_waited = has_worker(steps, count) && !child_has_closed(slot_of(steps[0]));
    if (!has_waited)
        end_workers(steps, count);
    if (!has_waited && !start_worker(steps, count, false, problem))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        members[i]->child = *slot_of(steps[i]);
        members[i]->keeps_context = false;
        *slot_of(steps[i]) = (struct child){0};
        if (has_waited)
            target_announce_step(members[i]);
    }
    return true;
}

void standby_dismiss(struct target_state *state)
{
    for (struct child *each = state->standby; each < state->standby + state->step_count; each++) {
        if (each->process)
            child_kill(each);
        else
            child_ask_to_stop(each);
    }
}

void standby_end(struct target_step of, double deadline)
{
    /* A thread cannot be killed, and the program must not exit while it destroys its context. */
    const struct child *child = slot_of(of);
    if (child->exists && !child->process) {
        child_ask_to_stop(child);
        while (!child_has_closed(child) && clock_now() < deadline)
            clock_sleep(1e-3);
    }
    child_end(slot_of(of), deadline);
}
