/* The supervisor's view of one target: its steps in turn, and all that their workers said. */
#pragma once

#include "report/csv.h"
#include "run/channel.h"
#include "run/child.h"
#include "run/supervisor/card_watch.h"
#include "run/supervisor/worker.h"
#include "telemetry/health_state.h"
#include "telemetry/history.h"

enum target_stage {
    TARGET_WAITING,
    TARGET_RUNNING,
    TARGET_OVER,
};

/* Why a target waits for a sample. */
enum sample_wait {
    WAIT_NONE,
    WAIT_BEFORE_LOAD,
    WAIT_DURING_COPIES,
    WAIT_AFTER_LOAD, /* meanwhile its worker's messages are left unread */
};

struct target_state {
    struct assignment assignment;
    enum target_stage stage;
    json_t *device;
    struct test_plan plan; /* its rows are kept up to date, and its findings grow with each step */
    json_t *measurements;  /* the rows that its steps have added */
    struct card_watch *watch; /* NULL for the CPU */
    struct history history;
    struct health_state health;
    struct csv *csv;
    bool was_stopped;

    /* For each step that was planned, the worker that waits for it, if any. See standby.h. */
    uint32_t step_count;
    struct child *standby;
    bool keeps_context;       /* its own worker does, while it waits for the next step */
    double last_step_end;     /* by clock_now() */
    bool last_step_had_ranks; /* several on its GPU */

    /* Of the step in progress. */
    struct child child;
    enum phase phase;
    struct step_progress progress;
    bool was_loaded;
    /* The samples under load are those from the first of these requests to before the second. */
    uint32_t load_begin, load_end;
    enum sample_wait wait;
    uint32_t awaited_request;
    double waited;       /* seconds */
    bool wants_readings; /* its worker has taken the last that it was sent */
    bool is_at_barrier;
    double silence; /* seconds since its worker last made progress */
    json_t *findings;
};

/* Of its present step. A step with peers has one rank on each GPU, which counts as its worker. */
bool target_has_several_ranks(const struct target_state *state);

/* Starts the next step of each, all in one child. */
void target_start(struct target_state *const *members, uint32_t count);
void target_free(struct target_state *state);

/* Takes in the messages that are waiting. It was last called `elapsed` seconds ago. At its last
 * chance, after a stop, it waits for no sample. */
void target_listen(struct target_state *state, double elapsed, bool is_last_chance);

static inline bool target_is_held(const struct target_state *state)
{
    return state->wait == WAIT_AFTER_LOAD;
}

/* Each of these ends the target. Its remaining steps stay INCOMPLETE. */
void target_pass_over(struct target_state *state, const struct problem *reason);
void target_declare_hung(struct target_state *state);
void target_abandon(struct target_state *state);

/* Ends a target that waits for its steps with peers, as if they had never been planned. */
void target_drop_last_step(struct target_state *state);

static inline json_t *target_row(const struct target_state *state)
{
    return json_array_get(state->plan.rows, state->assignment.request.step);
}

/* Of load, in this step and the later ones. NaN where that is not planned. */
double target_seconds_left(const struct target_state *state);

/* Either may be NaN. */
struct forecast {
    double part_done;
    double seconds_left; /* of load */
};

struct forecast target_forecast(const struct target_state *state);

/* Adds the findings of the step in progress and those on the card's health, and returns the
 * target's verdict so far. It brings the sensors' metrics in the row, and the device's state, up to
 * date. */
kiln_verdict target_review(struct target_state *state, json_t *findings);

/* PASS for a target with no steps, and nothing against it. */
kiln_verdict target_verdict(const struct target_state *state);

/* The rest is in target_sensors.c. */

/* Returns the sample as it was taken in. */
struct sample target_take_sample(struct target_state *state, struct sample sample);

void target_await_sample(struct target_state *state, enum sample_wait wait);

/* Ends the wait if it can be, `elapsed` seconds on. Returns the wait that has ended, or WAIT_NONE.
 */
enum sample_wait target_follow_wait(struct target_state *state, double elapsed, bool must_end);

/* Tells a worker that has waited which step begins. */
void target_announce_step(struct target_state *state);

/* Lets its worker continue. */
void target_release(struct target_state *state);
