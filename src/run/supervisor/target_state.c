#include "run/supervisor/target_state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "run/supervisor/standby.h"
#include "run/supervisor/supervisor_findings.h"
#include "run/waiting.h"
#include "telemetry/health.h"

static const char *const PHASE_NAMES[] = {
    [PHASE_SETUP] = "during set-up",
    [PHASE_LOAD] = "under load",
    [PHASE_CLEANUP] = "while it was being released",
};

kiln_verdict target_verdict(const struct target_state *state)
{
    kiln_verdict verdict = state->plan.at_best;
    for (size_t i = 0; i < json_array_size(state->plan.rows); i++)
        verdict = worse_verdict(verdict, verdict_of(json_array_get(state->plan.rows, i)));
    return verdict;
}

static const struct step_plan *step_of(const struct target_state *state)
{
    return &state->plan.steps[state->assignment.request.step];
}

/* Of load, from this step on. NaN where that is not planned. */
static double seconds_left_from(const struct target_state *state, size_t step)
{
    double seconds = 0;
    for (; step < json_array_size(state->plan.rows); step++) {
        const double planned = state->plan.steps[step].seconds;
        /* The short steps that follow a long one count for nothing beside it. */
        if (!isfinite(planned) || (planned == 0 && step == 0))
            return NAN;
        seconds += fmax(
            planned - (step == state->assignment.request.step ? state->progress.seconds : 0), 0);
    }
    return seconds;
}

double target_seconds_left(const struct target_state *state)
{
    return seconds_left_from(state, state->assignment.request.step);
}

/* A long step with no planned time is timed by its part so far, or else by the step before. */
static struct forecast forecast_step(double planned, const struct step_progress *progress,
                                     double seconds_of_last)
{
    const double part = progress->part_done;
    if (isinf(planned))
        return (struct forecast){NAN, NAN};
    if (planned > 0)
        return (struct forecast){fmin(progress->seconds / planned, 1),
                                 fmax(planned - progress->seconds, 0)};
    if (part > 0)
        return (struct forecast){part, progress->seconds / part - progress->seconds};
    return (struct forecast){0, planned == 0 ? 0 : seconds_of_last};
}

struct forecast target_forecast(const struct target_state *state)
{
    if (state->stage == TARGET_OVER)
        return (struct forecast){1, 0};
    const size_t steps = json_array_size(state->plan.rows);
    struct forecast whole = {state->assignment.request.step, 0};
    struct step_progress progress = state->progress;
    double seconds_of_last = NAN;
    for (size_t step = state->assignment.request.step; step < steps; step++) {
        const struct forecast each =
            forecast_step(state->plan.steps[step].seconds, &progress, seconds_of_last);
        whole.part_done += each.part_done;
        whole.seconds_left += each.seconds_left;
        seconds_of_last = progress.seconds + each.seconds_left;
        progress = (struct step_progress){0};
    }
    whole.part_done /= (double)steps;
    return whole;
}

static struct health_input health_input_of(const struct target_state *state, double seconds_left)
{
    return (struct health_input){state->assignment.request.target.id, &state->history,
                                 &state->health, seconds_left};
}

static void summarise_sensors(const struct target_state *state)
{
    json_t *metrics = json_object_get(target_row(state), "metrics");
    history_summarise(&state->history, metrics);
    health_state_summarise(&state->health, metrics);
}

static kiln_verdict review_health(const struct target_state *state, json_t *findings)
{
    const struct request *request = &state->assignment.request;
    const struct health_input health_input =
        health_input_of(state, state->stage == TARGET_OVER ? 0 : target_seconds_left(state));
    const size_t first = json_array_size(findings);
    kiln_verdict verdict = KILN_PASS;
    if (state->assignment.workload)
        verdict = health_judge(&health_input, findings);
    else
        health_describe(&health_input, findings);
    for (size_t i = first; is_gpu_share(&request->target) && i < json_array_size(findings); i++)
        json_object_set_new(json_array_get(findings, i), "card",
                            json_string(request->target.facts.gpu.card_uuid));
    if (request->target.facts.kind == DEVICE_GPU)
        json_object_set_new(state->device, "state", history_state(&state->history));
    return verdict;
}

kiln_verdict target_review(struct target_state *state, json_t *findings)
{
    kiln_verdict verdict = target_verdict(state);
    if (state->stage == TARGET_RUNNING) {
        json_array_extend(findings, state->findings);
        summarise_sensors(state);
        verdict = worse_verdict(verdict, KILN_INCOMPLETE);
    }
    return worse_verdict(verdict, review_health(state, findings));
}

/* The row keeps what its test found, so that the reports can tell heat from wrong data. */
static void apply_health(json_t *row, kiln_verdict of_health)
{
    const kiln_verdict of_test = verdict_of(row);
    worsen_verdict(row, of_health);
    if (verdict_of(row) != of_test)
        json_object_update_new(row,
                               json_pack("{s:s, s:s}", "test_verdict", kiln_verdict_name(of_test),
                                         "health_verdict", kiln_verdict_name(of_health)));
}

bool target_has_several_ranks(const struct target_state *state)
{
    const struct step_plan *step = target_row(state) ? step_of(state) : NULL;
    return step && step->forks_ranks && step->turn != TURN_WITH_PEERS;
}

static void end_step(struct target_state *state, bool may_continue)
{
    struct request *request = &state->assignment.request;
    const size_t steps = json_array_size(state->plan.rows);
    note_missed_injection(request, target_row(state), state->findings);
    const char *dtype = steps > 1 ? step_of(state)->dtype : NULL;
    for (size_t i = 0; dtype && i < json_array_size(state->findings); i++)
        json_object_set_new(json_array_get(state->findings, i), "dtype", json_string(dtype));
    const struct workload *workload = state->assignment.workload;
    if (step_of(state)->turn == TURN_TOGETHER && workload->review_step)
        workload->review_step(request->target.id, state->measurements, state->findings);
    may_continue &= !health_state_forbid_load(&state->health);
    state->is_at_barrier = false;
    summarise_sensors(state);
    const struct health_input health_input =
        health_input_of(state, may_continue ? seconds_left_from(state, request->step + 1) : 0);
    apply_health(target_row(state), health_judge_step(&health_input));
    json_array_extend(state->plan.findings, state->findings);
    json_array_clear(state->findings);
    history_begin_step(&state->history);
    health_state_begin_step(&state->health);
    state->was_loaded = false;
    state->wait = WAIT_NONE;
    state->load_end = 0;
    state->progress = (struct step_progress){0};
    state->last_step_end = clock_now();
    state->last_step_had_ranks = target_has_several_ranks(state);

    if (may_continue && request->step + 1 < steps) {
        child_end(&state->child, clock_now() + REAP_SECONDS);
        request->step++;
        state->stage = TARGET_WAITING;
        return;
    }
    child_kill(&state->child);
    state->stage = TARGET_OVER;
}

/* After its worker has hung or died, a device runs no further step. */
static void give_up(struct target_state *state, const struct problem *problem)
{
    json_array_append_new(state->findings,
                          finding_of(state->assignment.request.target.id, problem));
    worsen_verdict(target_row(state), problem->verdict);
    end_step(state, false);
}

void target_pass_over(struct target_state *state, const struct problem *reason)
{
    json_array_append_new(state->plan.findings,
                          finding_of(state->assignment.request.target.id, reason));
    state->plan.at_best = reason->verdict;
    state->stage = TARGET_OVER;
}

void target_drop_last_step(struct target_state *state)
{
    while (json_array_remove(state->plan.rows, state->assignment.request.step) == 0)
        continue;
    state->assignment.request.step--;
    state->stage = TARGET_OVER;
}

void target_start(struct target_state *const *members, uint32_t count)
{
    struct problem problem;
    const bool has_started = standby_take(members, count, &problem);
    for (uint32_t i = 0; i < count; i++) {
        members[i]->stage = TARGET_RUNNING;
        members[i]->phase = PHASE_SETUP;
        members[i]->silence = 0;
        if (!has_started)
            give_up(members[i], &problem);
    }
}

void target_free(struct target_state *state)
{
    json_decref(state->device);
    test_plan_free(&state->plan);
    json_decref(state->measurements);
    json_decref(state->findings);
    history_free(&state->history);
    free(state->standby);
}

void target_declare_hung(struct target_state *state)
{
    struct problem problem;
    if (child_is_suspended(&state->child)) {
        problem_set(&problem, FINDING_WORKER_SUSPENDED,
                    "The device's worker was suspended by a signal, and not resumed within %.3g s.",
                    state->assignment.request.settings.timeout);
        give_up(state, &problem);
        return;
    }
    if (step_of(state)->turn == TURN_WITH_PEERS && state->phase != PHASE_CLEANUP) {
        explain_peer_hang(state->progress.activity, PHASE_NAMES[state->phase],
                          state->assignment.request.settings.timeout, &problem);
        give_up(state, &problem);
        return;
    }
    /* Set-up can stall for reasons that are not the device's, so only a hang under load fails it.
     */
    const bool is_evidence =
        state->phase == PHASE_LOAD && !state->assignment.is_passive && !step_of(state)->may_hang;
    const char *activity = state->progress.activity;
    problem_set_as(&problem, is_evidence ? KILN_FAIL : KILN_ERROR, FINDING_HUNG,
                   "The device hung %s%s%s%s: it made no progress for %.3g s.",
                   PHASE_NAMES[state->phase], *activity ? " (" : "", activity, *activity ? ")" : "",
                   state->assignment.request.settings.timeout);
    give_up(state, &problem);
}

void target_abandon(struct target_state *state)
{
    state->was_stopped = !health_state_forbid_load(&state->health);
    end_step(state, false);
}

static void declare_dead(struct target_state *state)
{
    const int status = child_await_status(&state->child, clock_now() + REAP_SECONDS);
    struct problem problem;
    problem_set(&problem, FINDING_WORKER_DIED, "The device's worker died %s (%s).",
                PHASE_NAMES[state->phase],
                WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it gave no reason");
    give_up(state, &problem);
}

static void take_snapshot(struct target_state *state, const struct message *message)
{
    json_t *snapshot = json_loadb(message->payload, message->bytes, 0, NULL);
    if (snapshot) {
        json_array_set(state->plan.rows, state->assignment.request.step,
                       json_object_get(snapshot, "row"));
        json_decref(state->findings);
        state->findings = json_incref(json_object_get(snapshot, "findings"));
    }
    json_decref(snapshot);
}

static void take_phase(struct target_state *state, const struct message *message)
{
    memcpy(&state->phase, message->payload, sizeof state->phase);
    if (state->phase == PHASE_LOAD && !state->was_loaded && state->wait == WAIT_NONE)
        target_await_sample(state, WAIT_BEFORE_LOAD);
    else if (state->phase == PHASE_CLEANUP)
        target_await_sample(state, WAIT_AFTER_LOAD);
}

/* A monitor whose first call of NVML never returns has nothing to record either. */
static bool gives_readings(const struct target_state *state)
{
    return state->history.last_reading_time != 0 &&
           state->history.latest.statuses[SENSOR_TEMPERATURE] != READING_PENDING;
}

static void begin_load(struct target_state *state)
{
    if (state->assignment.is_passive && !gives_readings(state)) {
        struct problem problem;
        explain_no_sensors(&problem);
        give_up(state, &problem);
        return;
    }
    state->was_loaded = state->health.was_loaded = true;
    if (!health_state_forbid_load(&state->health))
        target_release(state);
}

static void take_done(struct target_state *state, const struct message *message)
{
    struct step_end end;
    memcpy(&end, message->payload, sizeof end);
    /* A health rule that stops the load explains itself, and a monitor with no duration has no
     * other end. */
    const bool is_interruption =
        !health_state_forbid_load(&state->health) &&
        !(state->assignment.is_passive && verdict_of(target_row(state)) == KILN_PASS);
    state->was_stopped = end.was_stopped && is_interruption;
    state->keeps_context = end.keeps_context;
    if (end.awaits_next)
        standby_keep(state);
    end_step(state, !end.was_stopped);
}

static void take_message(struct target_state *state, const struct message *message)
{
    switch (message->kind) {
    case MESSAGE_ALIVE:
        state->wants_readings = true;
        break;
    case MESSAGE_LINK_LOADED:
        target_await_sample(state, WAIT_DURING_COPIES);
        break;
    case MESSAGE_PHASE:
        take_phase(state, message);
        break;
    case MESSAGE_PROGRESS:
        memcpy(&state->progress, message->payload, sizeof state->progress);
        break;
    case MESSAGE_SNAPSHOT:
        take_snapshot(state, message);
        break;
    case MESSAGE_ROW:
        json_array_append_new(state->measurements,
                              json_loadb(message->payload, message->bytes, 0, NULL));
        break;
    case MESSAGE_BARRIER:
        state->is_at_barrier = true;
        break;
    case MESSAGE_DONE:
        take_done(state, message);
        break;
    case MESSAGE_CLOSED:
        declare_dead(state);
        break;
    default:
        break;
    }
    state->silence = 0;
}

void target_listen(struct target_state *state, double elapsed, bool is_last_chance)
{
    while (state->stage == TARGET_RUNNING) {
        const enum sample_wait ended = target_follow_wait(state, elapsed, is_last_chance);
        elapsed = 0;
        if (ended == WAIT_BEFORE_LOAD)
            begin_load(state);
        else if (ended != WAIT_NONE)
            target_release(state);
        else if (target_is_held(state) ||
                 channel_receive(state->child.socket, &state->child.message) == MESSAGE_NONE)
            return;
        else
            take_message(state, &state->child.message);
    }
}
