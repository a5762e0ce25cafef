#include "run/supervisor/worker_process.h"

#include <pthread.h>
#include <stdlib.h>

#include "device/cuda/cuda_device.h"

struct member {
    struct worker worker;
    bool has_thread;
    pthread_t thread;
};

struct worker_process {
    uint32_t count;
    struct member *members;
};

static void *finish(void *context)
{
    worker_end(&((struct member *)context)->worker);
    return NULL;
}

static void *work_and_finish(void *context)
{
    worker_work(&((struct member *)context)->worker);
    return finish(context);
}

/* The first member takes this thread. One that hangs holds up no other. */
static void on_threads(struct worker_process *process, void *(*run)(void *member))
{
    for (struct member *each = process->members + 1; each < process->members + process->count;
         each++) {
        const int error = pthread_create(&each->thread, NULL, run, each);
        each->has_thread = error == 0;
        if (each->has_thread)
            continue;
        problem_set(&each->worker.problem, FINDING_TOO_FEW_THREADS, "Cannot start a thread: %s.",
                    strerror(error));
        finish(each);
    }
    run(process->members);
    for (struct member *each = process->members; each < process->members + process->count; each++) {
        if (each->has_thread)
            pthread_join(each->thread, NULL);
    }
}

static void run_once_for_all(struct worker_process *process, const struct workload *workload)
{
    struct task *tasks[MAX_TARGETS];
    bool are_ready = true;
    for (uint32_t i = 0; i < process->count; i++) {
        tasks[i] = &process->members[i].worker.task;
        tasks[i]->group = (struct task_group){process->count, tasks};
        are_ready &= tasks[i]->row != NULL;
    }
    if (are_ready)
        workload->run(&process->members[0].worker.task);
    cuda_leave_context();
    on_threads(process, finish);
}

/* The driver has 8 work queues unless told otherwise, and streams that share one wait for each
 * other. It is told only in a process of our own, where it has not started yet. */
static void ask_for_queues(const struct process_config *config)
{
    uint32_t shares = 0;
    for (uint32_t i = 0; i < config->count; i++)
        shares += is_gpu_share(&config->members[i].request.target);
    if (shares > 1 && config->members[0].request.settings.in_processes)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", false);
}

/* It opens the device anew for each step, so that each finds the memory free. Only a GPU's context
 * may be kept from one to the next. */
static void run_steps(int socket, struct assignment assignment)
{
    struct worker worker;
    do {
        worker_begin(&worker, socket, &assignment);
        worker.awaits_next = !worker.forks_ranks;
        worker_work(&worker);
        worker_end(&worker);
        assignment.request.step++;
    } while (worker.awaits_next && worker_await_step(&worker, &assignment.request.step));
    cuda_destroy_kept_context();
}

/* Ranks start the driver themselves, and could not if their parent had. */
static bool start_driver_and_wait(struct worker *worker)
{
    if (!worker->is_early || worker->forks_ranks)
        return true;
    cuda_driver(&(struct problem){0});
    return worker->task.await_turn(&worker->task);
}

void worker_process_run(const int *sockets, const void *argument)
{
    const struct process_config *config = argument;
    if (config->count == 1 && !config->is_one_run) {
        run_steps(sockets[0], config->members[0]);
        return;
    }
    struct worker_process process = {config->count,
                                     .members = calloc(config->count, sizeof *process.members)};
    if (!process.members)
        return;
    ask_for_queues(config);
    for (uint32_t i = 0; i < process.count; i++)
        worker_begin(&process.members[i].worker, sockets[i], &config->members[i]);
    if (!config->is_one_run)
        on_threads(&process, work_and_finish);
    else if (start_driver_and_wait(&process.members[0].worker))
        run_once_for_all(&process, config->members[0].workload);
    free(process.members);
}
