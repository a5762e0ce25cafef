#include "run/supervisor/supervisor.h"

#include "run/supervisor/standby.h"
#include "run/supervisor/turns.h"
#include "run/waiting.h"

/* What workers get to report in after a stop. With the reaping, it stays under two seconds. */
#define STOP_GRACE 1.3
/* This near its end, the sample after the load is waited for no longer. */
#define LAST_CHANCE 0.2

static bool any_was_stopped(const struct supervision *supervision)
{
    for (uint32_t i = 0; i < supervision->count; i++) {
        if (supervision->states[i].was_stopped)
            return true;
    }
    return false;
}

/* Returns how many are not over. */
static uint32_t start_targets(const struct supervision *supervision)
{
    for (struct target_state *state = supervision->states;
         state < supervision->states + supervision->count; state++) {
        if (state->stage == TARGET_WAITING &&
            (*supervision->stop || health_state_forbid_load(&state->health)))
            target_abandon(state);
        if (state->stage == TARGET_OVER && state->keeps_context)
            standby_dismiss(state);
    }
    return turns_start(supervision->states, supervision->count);
}

static void await_messages(const struct supervision *supervision)
{
    struct pollfd sockets[MAX_TARGETS + 1];
    nfds_t count = 0;
    for (uint32_t i = 0; i < supervision->count; i++) {
        const struct target_state *state = &supervision->states[i];
        if (state->stage == TARGET_RUNNING && !target_is_held(state))
            sockets[count++] = (struct pollfd){.fd = state->child.socket, .events = POLLIN};
    }
    watcher_poll(supervision->watcher, sockets, count);
}

/* Waiting for NVML is no silence of the device's. In a worker of several, one thread may wait for
 * all. */
static bool waits_for_sensors(const struct supervision *supervision,
                              const struct target_state *state)
{
    for (const struct target_state *other = supervision->states;
         other < supervision->states + supervision->count; other++) {
        if (other->child.process == state->child.process &&
            (other->wait == WAIT_BEFORE_LOAD || other->wait == WAIT_AFTER_LOAD))
            return true;
    }
    return false;
}

/* `grace` is the time left after a stop, and infinite before one. */
static void watch_target(struct target_state *state, double elapsed, double grace)
{
    target_listen(state, elapsed, grace < LAST_CHANCE);
    if (state->stage != TARGET_RUNNING)
        return;
    if (state->silence > state->assignment.request.settings.timeout)
        target_declare_hung(state);
    else if (grace <= 0)
        target_abandon(state);
    else if (!isinf(grace) || health_state_forbid_load(&state->health))
        child_ask_to_stop(&state->child);
}

/* All before any is waited for, since a process takes a while to leave the driver. */
static void dismiss_waiting_workers(const struct supervision *supervision)
{
    for (uint32_t i = 0; i < supervision->count; i++)
        standby_dismiss(&supervision->states[i]);
}

bool supervise(const struct supervision *supervision)
{
    double grace = INFINITY;
    double last = clock_now();
    while (start_targets(supervision) > 0) {
        if (*supervision->stop)
            dismiss_waiting_workers(supervision);
        else
            turns_look_ahead(supervision->states, supervision->count);
        await_messages(supervision);
        const double elapsed = elapsed_awake(&last);
        if (*supervision->stop)
            grace = fmin(grace - elapsed, STOP_GRACE);
        for (struct target_state *state = supervision->states;
             state < supervision->states + supervision->count; state++) {
            state->silence += waits_for_sensors(supervision, state) ? 0 : elapsed;
            watch_target(state, elapsed, grace);
        }
        turns_open_barrier(supervision->states, supervision->count);
        supervision->tick(supervision->context);
    }
    dismiss_waiting_workers(supervision);
    const double deadline = clock_now() + REAP_SECONDS;
    for (uint32_t i = 0; i < supervision->count; i++) {
        struct target_state *state = &supervision->states[i];
        child_end(&state->child, deadline);
        for (uint32_t step = 0; step < state->step_count; step++)
            standby_end((struct target_step){state, step}, deadline);
    }
    return !any_was_stopped(supervision);
}
