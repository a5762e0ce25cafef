#include "run/supervisor/worker.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/clock.h"
#include "run/channel.h"
#include "run/child.h"

#define NOTICE_INTERVAL 0.02
#define ALIVE_INTERVAL 0.1
/* A link takes a moment to come up to speed. */
#define LINK_WARM_UP 0.01

static void take_notices(struct worker *worker, int wait_milliseconds)
{
    struct worker_notice notice;
    enum notice kind;
    while ((kind = channel_await_notice(worker->socket, wait_milliseconds, &notice,
                                        sizeof notice)) == NOTICE_DATA) {
        memcpy(worker->readings, notice.readings, sizeof worker->readings);
        worker->may_continue |= notice.may_continue;
        worker->task.is_slowed = notice.is_slowed;
        wait_milliseconds = 0;
    }
    /* A program that is being watched may live through Ctrl-C, and then so must the watch. */
    worker->stopping |=
        kind == NOTICE_STOP || (child_was_signalled() && !worker->assignment->is_passive);
    worker->task.temperature = worker->readings[SENSOR_TEMPERATURE];
    worker->task.clock_reasons = worker->readings[SENSOR_CLOCK_REASONS];
}

bool worker_await_step(const struct worker *worker, uint32_t *step)
{
    struct worker_notice notice;
    enum notice kind;
    do
        kind = channel_await_notice(worker->socket, -1, &notice, sizeof notice);
    while (kind == NOTICE_NONE || (kind == NOTICE_DATA && notice.step < *step));
    if (kind == NOTICE_DATA)
        *step = notice.step;
    return kind == NOTICE_DATA;
}

static bool await_turn(struct task *task)
{
    struct worker *worker = (struct worker *)task;
    if (worker->is_early)
        worker->stopping |= !worker_await_step(worker, &(uint32_t){0});
    worker->is_early = false;
    return !worker->stopping;
}

static double reading(struct task *task, enum sensor sensor)
{
    return ((struct worker *)task)->readings[sensor];
}

static bool heartbeat(struct task *task, bool progressed)
{
    struct worker *worker = (struct worker *)task;
    if (worker->simulates_hang)
        return false;
    worker->has_progressed |= progressed;
    const double now = clock_now();
    if (now < worker->notices_due)
        return !worker->stopping;
    worker->notices_due = now + NOTICE_INTERVAL;
    take_notices(worker, 0);

    const uint32_t pulse = task->device ? *task->device->heartbeat : 0;
    if (now >= worker->alive_due && (worker->has_progressed || pulse != worker->pulse)) {
        channel_send(worker->socket, MESSAGE_ALIVE, NULL, 0);
        worker->pulse = pulse;
        worker->has_progressed = false;
        worker->alive_due = now + ALIVE_INTERVAL;
    }
    return !worker->stopping;
}

static bool await_release(struct worker *worker)
{
    for (worker->may_continue = false; !worker->may_continue && heartbeat(&worker->task, true);)
        take_notices(worker, NOTICE_INTERVAL * 1000);
    return worker->may_continue;
}

/* The card is read just before the load and just after it, while the worker still has it. */
static void enter(struct task *task, enum phase phase)
{
    struct worker *worker = (struct worker *)task;
    if (worker->simulates_hang)
        return;
    channel_send(worker->socket, MESSAGE_PHASE, &phase, sizeof phase);
    if (phase == PHASE_CLEANUP || (phase == PHASE_LOAD && !worker->was_loaded))
        await_release(worker);
    worker->was_loaded |= phase == PHASE_LOAD;
}

static bool watch_link(struct task *task)
{
    struct worker *worker = (struct worker *)task;
    if (worker->link_state == LINK_IDLE) {
        worker->link_state = LINK_WARMING;
        worker->link_warm_time = clock_now() + LINK_WARM_UP;
        worker->may_continue = false;
    }
    if (worker->link_state == LINK_WARMING && clock_now() >= worker->link_warm_time) {
        worker->link_state = LINK_BEING_READ;
        channel_send(worker->socket, MESSAGE_LINK_LOADED, NULL, 0);
    }
    take_notices(worker, 0);
    if (!worker->may_continue && !worker->stopping)
        return true;
    worker->link_state = LINK_IDLE;
    if (worker->may_continue)
        task->link = (struct link_state){worker->readings[SENSOR_PCIE_GENERATION],
                                         worker->readings[SENSOR_PCIE_LANES]};
    return false;
}

static bool barrier(struct task *task)
{
    struct worker *worker = (struct worker *)task;
    channel_send(worker->socket, MESSAGE_BARRIER, NULL, 0);
    return await_release(worker);
}

/* Takes the reference. */
static void send_json(const struct worker *worker, enum message_kind kind, json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT);
    if (text && !worker->simulates_hang)
        channel_send(worker->socket, kind, text, strlen(text));
    free(text);
    json_decref(json);
}

static void send_snapshot(const struct worker *worker)
{
    if (!worker->simulates_hang)
        channel_send(worker->socket, MESSAGE_PROGRESS, &worker->task.progress,
                     sizeof worker->task.progress);
    send_json(worker, MESSAGE_SNAPSHOT,
              json_pack("{s:O, s:O}", "row", worker->task.row, "findings", worker->task.findings));
}

static void add_row(struct task *task, json_t *row)
{
    send_json((struct worker *)task, MESSAGE_ROW, row);
}

static bool play_fault(struct task *task)
{
    struct worker *worker = (struct worker *)task;
    const struct injection *injection = &task->request->injection;
    if ((injection->kind != INJECT_HANG && injection->kind != INJECT_CRASH) || worker->stopping ||
        task->progress.seconds < injection->after_seconds)
        return worker->simulates_hang;
    if (injection->kind == INJECT_CRASH && task->request->settings.in_processes)
        kill(getpid(), SIGKILL);
    if (injection->kind == INJECT_CRASH)
        shutdown(worker->socket, SHUT_WR);
    worker->simulates_hang = true;
    return true;
}

/* A thread cannot be killed, so it stays silent until the supervisor has given up on it. */
static void simulate_hang(struct worker *worker)
{
    while (worker->task.request->settings.in_processes)
        pause();
    while (!channel_says_stop(worker->socket, -1))
        continue;
    worker->stopping = true;
    worker->simulates_hang = false;
}

static void publish(struct task *task)
{
    struct worker *worker = (struct worker *)task;
    send_snapshot(worker);
    if (task->group.count == 0 && play_fault(task))
        simulate_hang(worker);
}

static json_t *first_row(struct worker *worker)
{
    const struct assignment *assignment = worker->assignment;
    struct test_plan test_plan = test_plan_new();
    assignment->workload->prepare(&assignment->request, &test_plan, &worker->problem);
    const uint32_t step = assignment->request.step;
    json_t *row = json_incref(json_array_get(test_plan.rows, step));
    worker->forks_ranks = row && test_plan.steps[step].forks_ranks;
    worker->has_next_step = step + 1 < json_array_size(test_plan.rows) &&
                            !needs_another_worker(&test_plan.steps[step + 1]);
    test_plan_free(&test_plan);
    return row;
}

void worker_begin(struct worker *worker, int socket, const struct assignment *assignment)
{
    *worker = (struct worker){
        .assignment = assignment,
        .socket = socket,
        .is_early = assignment->is_early,
        .task = {.request = &assignment->request,
                 .findings = json_array(),
                 .temperature = NAN,
                 .clock_reasons = NAN,
                 .reading = reading,
                 .await_turn = await_turn,
                 .heartbeat = heartbeat,
                 .enter = enter,
                 .publish = publish,
                 .add_row = add_row,
                 .play_fault = play_fault,
                 .barrier = barrier,
                 .watch_link = watch_link,
                 .link = {NAN, NAN}},
    };
    for (enum sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        worker->readings[sensor] = NAN;
    worker->task.row = first_row(worker);
}

void worker_work(struct worker *worker)
{
    struct task *task = &worker->task;
    if (!task->row)
        return;
    if (!worker->assignment->is_passive && !worker->forks_ranks) {
        task->device = device_open(&task->request->target, &worker->problem);
        if (!task->device || !heartbeat(task, true))
            return;
    }
    worker->assignment->workload->run(task);
}

void worker_end(struct worker *worker)
{
    struct task *task = &worker->task;
    struct problem *problem = &worker->problem;
    if (worker->simulates_hang)
        simulate_hang(worker);
    if (task->device && device_failed(task->device))
        *problem = task->device->problem;
    if (problem_is_set(problem)) {
        /* Other devices may be at work by now, so it is too late for a usage error. */
        problem->verdict = problem->verdict == KILN_USAGE ? KILN_ERROR : problem->verdict;
        task_report(task, problem);
    }
    send_snapshot(worker);
    enter(task, PHASE_CLEANUP);
    /* Another worker may need the GPU to itself, as in the exclusive mode. */
    const bool keeps_context = worker->awaits_next && worker->has_next_step && !worker->stopping &&
                               !problem_is_set(problem);
    if (task->device)
        task->device->keeps_context = keeps_context;
    const struct problem at_release =
        task->device ? task->device->ops->close(task->device) : (struct problem){0};
    if (problem_is_set(&at_release)) {
        task_report(task, &at_release);
        send_snapshot(worker);
    }
    json_decref(task->row);
    json_decref(task->findings);
    /* After most failures of a context, the driver refuses another in the same process. */
    worker->awaits_next &=
        !worker->stopping && !problem_is_set(problem) && !problem_is_set(&at_release);
    const struct step_end end = {worker->stopping, worker->awaits_next,
                                 worker->awaits_next && keeps_context};
    channel_send(worker->socket, MESSAGE_DONE, &end, sizeof end);
}
