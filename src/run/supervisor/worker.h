/* Runs one step of a test on one target, in a child, and reports to the supervisor. */
#pragma once

#include "workloads/workload.h"

struct assignment {
    const struct workload *workload;
    bool is_passive; /* as for its command */
    struct request request;
    bool is_early; /* its worker is started ahead of the step, and waits to be told of it */
};

/* What the supervisor tells a worker. */
struct worker_notice {
    uint32_t step; /* the one in progress */
    bool may_continue;
    double readings[SENSOR_COUNT]; /* the latest of its card */
    bool is_slowed;
};

/* What a worker says last of a step. */
struct step_end {
    bool was_stopped;
    bool awaits_next; /* it can run another step of its target */
    bool keeps_context;
};

struct worker {
    struct task task;
    const struct assignment *assignment;
    int socket;
    struct problem problem;
    double readings[SENSOR_COUNT];
    bool may_continue;  /* from what it has asked for last */
    bool forks_ranks;   /* as its step's plan says */
    bool has_next_step; /* the step after this one is not for another worker */
    bool is_early;      /* and still waits */
    bool awaits_next;   /* its process sets this, and a failure clears it */
    bool was_loaded;
    enum {
        LINK_IDLE,
        LINK_WARMING,
        LINK_BEING_READ
    } link_state;
    double link_warm_time;
    bool stopping;
    bool simulates_hang;
    bool has_progressed;
    uint32_t pulse;
    double notices_due, alive_due;
};

/* The stages of a step, in order. A workload that runs once for a group does without the second. */
void worker_begin(struct worker *worker, int socket, const struct assignment *assignment);
void worker_work(struct worker *worker);
void worker_end(struct worker *worker);

/* Waits until the supervisor begins this step or a later one, and sets it to that. False on a stop.
 */
bool worker_await_step(const struct worker *worker, uint32_t *step);
