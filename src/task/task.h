/* What a test looks like to the code that runs it, and the other way round. */
#pragma once

#include "device/device.h"
#include "result/document.h"
#include "task/settings.h"
#include "telemetry/sample.h"

enum phase {
    PHASE_SETUP,
    PHASE_LOAD,
    PHASE_CLEANUP,
};

/* When a step may start. Apart from the first, each waits for all steps of the kinds before it. */
enum turn {
    TURN_ANY_TIME,
    TURN_ALONE,      /* no other target is at work */
    TURN_TOGETHER,   /* all start at once, and can meet */
    TURN_WITH_PEERS, /* the last steps: the sound GPUs are one group, whatever the grouping */
};

/* Whether run() is called for each target, or once for a group of them.
 *
 * Then it gets the first task, and all of them in task->group. It opens the devices itself, on any
 * thread. One that it leaves in a task has its problem reported, and is closed. Each task has its
 * own row, findings, sensors and watch for hangs, so each must be given heartbeats and enter the
 * phases, from one thread at a time. Any task may add rows and findings about the whole job, whose
 * device is NULL. Their verdicts count for the job. publish() plays no fault: see task->play_fault.
 *
 * Even without a group, shares of one GPU are threads of one process. */
enum grouping {
    GROUP_NONE,
    GROUP_BY_DEVICE, /* the shares of one GPU, or of the CPU */
    GROUP_WHOLE_JOB, /* in the order of the list; a target that was passed over is left out */
};

enum {
    MAX_OPTION_BYTES = 3 * PATH_MAX
};

/* One step of the test of one target. Each step has a row in the result. Plain data. */
struct request {
    struct settings settings;
    _Alignas(max_align_t) char options[MAX_OPTION_BYTES]; /* the workload's own struct */
    struct target target;
    uint32_t step;
    struct injection injection; /* if it is meant for this target */
    double job_started;         /* by clock_now() */
    bool is_brief;              /* it is one part of `check` */
    uint32_t target_count;      /* the job's targets, this one included */
    uint64_t listed_gpus;       /* the job's, with a bit for each ordinal */
};

/* For a request that is passed on to another workload, or to the same one changed. */
#define REQUEST_SET_OPTIONS(request, own) memcpy((request)->options, &(own), sizeof(own))

/* How far a step is. The supervisor steers by this, and never by the row. */
struct step_progress {
    double seconds;    /* of load */
    double part_done;  /* from 0 to 1, for a step whose time is not planned */
    char activity[96]; /* what it is at, for a report of a hang; may be empty */
};

struct task {
    const struct request *request;
    struct device *device; /* NULL for the monitor, and at first in a group */
    json_t *row;           /* stays INCOMPLETE until the test has earned better */
    json_t *findings;
    struct step_progress progress;
    double temperature, clock_reasons; /* as of heartbeat(), or NaN */
    bool is_slowed; /* likewise: by heat, by its protection, or for no known reason */
    struct task_group {
        uint32_t count; /* 0 without a group */
        struct task **tasks;
    } group;

    /* To be called several times a second. A task that neither has `progressed` nor changes the
     * device's pulse is soon taken for hung. False once the task should stop. */
    bool (*heartbeat)(struct task *task, bool progressed);
    void (*enter)(struct task *task, enum phase phase);
    /* A step that forks ranks may be run ahead of its time, so that they can start the driver. It
     * calls this before they touch a device, and before anything else here but publish(). False
     * once the task should stop. */
    bool (*await_turn)(struct task *task);
    /* Sends the row, the findings and the progress to where they outlive the worker. */
    void (*publish)(struct task *task);
    /* The same for a finished measurement, which becomes a row of its own. Takes the reference. */
    void (*add_row)(struct task *task, json_t *row);
    /* In a group: simulates an injected crash or hang once it is due. A crash ends the whole group.
     * For a hang it returns true at once: the task then sends nothing more, so that the supervisor
     * finds it hung, and heartbeat() gives false. */
    bool (*play_fault)(struct task *task);
    /* The latest of one of the card's sensors, or NaN. */
    double (*reading)(struct task *task, enum sensor sensor);
    /* Waits until every other worker does too, or is gone. False once the task should stop. */
    bool (*barrier)(struct task *task);
    /* To be called again and again while the PCIe link is under load, until it gives false. By
     * then `link` has been read, if it can be. */
    bool (*watch_link)(struct task *task);
    struct link_state {
        double generation, lanes; /* or NaN */
    } link;
};

#define ADVICE_ON_INJECTION "A fault was injected. Judge the device by a run without --inject."
#define ADVICE_ON_PEER_ROUTING                                                                     \
    "PCIe ACS or the IOMMU often breaks peer copies: on bare metal, turn ACS off (lspci -vvv | "   \
    "grep ACSCtl) and disable the IOMMU."

struct step_plan {
    enum turn turn;
    /* Of load: 0 for a short step that ends when its work is done, NaN for a long one of that kind,
     * and infinite for one that runs until a stop. */
    double seconds;
    const char *dtype; /* for its findings, where a test has several steps; may be NULL */
    bool may_hang;     /* on a healthy device, as a caller's own kernel can */
    bool forks_ranks;  /* its worker opens no device, and starts processes that do */
};

/* Whether the step runs in another process than the target's own worker. */
static inline bool needs_another_worker(const struct step_plan *step)
{
    return step->forks_ranks || step->turn == TURN_WITH_PEERS;
}

/* A test that has not begun. */
struct test_plan {
    json_t *rows;            /* one for each step */
    struct step_plan *steps; /* likewise */
    json_t *findings;        /* about what it will leave out */
    kiln_verdict at_best;    /* for that reason */
    enum grouping grouping;  /* the same for every target; a group minds no turns, nor --serial */
};

struct test_plan test_plan_new(void);
void test_plan_free(struct test_plan *test_plan);

/* Takes the reference to the row. False if memory is short. */
bool test_plan_add(struct test_plan *test_plan, json_t *row, struct step_plan step,
                   struct problem *problem);

/* Sets the progress's activity and the row's. NULL is none. */
void task_set_activity(struct task *task, const char *activity);

/* Whether this build can run anything on the target. */
bool has_kernels_for(const struct target *target, struct problem *problem);

/* A row that is INCOMPLETE. It takes both references. `device` is NULL for the whole job. */
json_t *row_new(const char *test, const char *device, json_t *params, json_t *metrics);

/* The params of a row that say of which device its target is a share. */
json_t *share_params(const struct target *target);

/* For work on the host that keeps a whole group waiting. Returns what heartbeat() does for `task`.
 */
bool heartbeat_all(struct task *task);

/* Adds a finding, and worsens the row's verdict to match. */
static inline void task_report(struct task *task, const struct problem *problem)
{
    json_array_append_new(task->findings, finding_of(task->request->target.id, problem));
    worsen_verdict(task->row, problem->verdict);
}

/* The units that are marked, in ascending order. */
json_t *unit_list(const bool marks[MAX_UNITS]);
