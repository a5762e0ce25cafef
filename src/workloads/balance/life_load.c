/* The Life table: resumed, built, saved, checked and written. Slow work on the host runs on a
 * thread of its own, so that a slow disk is not taken for a hung device and a stop still works. */
#include <errno.h>
#include <math.h>
#include <omp.h>
#include <sys/param.h>

#include "core/async_call.h"
#include "kernels/life/checkpoint.h"
#include "kernels/life/checks.h"
#include "kernels/life/grains.h"
#include "workloads/balance/balancer.h"

#define WAIT_INTERVAL 1e-3
#define FIRST_SAVE_SECONDS 0.5
/* The pause after a save is at least this many times as long as the save took. */
#define REST_AFTER_SAVE 4
/* Seconds after a stop at which the last checkpoint is given up. */
#define SAVE_GRACE 0.8

enum {
    /* One for each plane of a chunk. */
    MAX_HOST_THREADS = 8
};

struct builder {
    struct balancer *balancer;
    struct life *life;
    struct async_call call;
    struct problem problem; /* of the asynchronous call */
    struct life_summary summary;
    bool is_saving;
    double save_began, save_due;
    bool has_warned;
    struct async_call drafting; /* of the output file, while the table is checked */
    struct output_draft *draft;
    int draft_error;
    bool is_right;
};

/* Cancels the call `grace` seconds after a stop. False if it did not succeed. */
static bool call_and_wait(struct builder *builder, const char *activity, void (*run)(void *builder),
                          double grace)
{
    struct balancer *balancer = builder->balancer;
    balancer->activity = activity;
    async_start(&builder->call, run, builder);
    while (async_is_running(&builder->call)) {
        if (!balancer_heartbeat(balancer) && clock_now() >= balancer->stopped_at + grace)
            builder->life->is_cancelled = true;
        clock_sleep(WAIT_INTERVAL);
    }
    const struct problem problem = builder->problem;
    builder->problem = (struct problem){0};
    if (problem_is_set(&problem))
        balancer_report(balancer, &problem);
    return !atomic_exchange(&builder->life->is_cancelled, false) && !problem_is_set(&problem);
}

static void explain_write(struct builder *builder, const char *option, const char *path, int error)
{
    if (error != 0 && error != ECANCELED)
        problem_set(&builder->problem, FINDING_CANNOT_SAVE, "--%s: cannot write %.300s: %s.",
                    option, path, strerror(error));
}

static void save(void *context)
{
    struct builder *builder = context;
    const char *path = builder->balancer->options->checkpoint_path;
    explain_write(builder, "checkpoint", path, checkpoint_save(builder->life, path));
}

static void resume(void *context)
{
    struct builder *builder = context;
    const char *path = builder->balancer->options->checkpoint_path;
    if (life_allocate_table(builder->life, &builder->problem) && *path &&
        checkpoint_load(builder->life, path, &builder->problem) && builder->life->done.total == 0)
        save(builder);
}

/* While the devices are opened. */
static void prepare_host(void *context)
{
    struct life *life = ((struct builder *)context)->life;
    life_fill_folding(life);
    if (life->folds)
        table_touch(&life->table);
}

static void draft_table(void *context)
{
    struct builder *builder = context;
    builder->draft_error =
        table_draft(&builder->life->table, builder->balancer->options->output_path,
                    &builder->life->is_cancelled, &builder->draft);
}

/* A file's draft replaces nothing until it is closed, so it is written meanwhile. What goes into a
 * stream cannot be taken back. */
static void check(void *context)
{
    struct builder *builder = context;
    struct life *life = builder->life;
    const char *path = builder->balancer->options->output_path;
    if (!table_finish(&life->table, &life->is_cancelled, &builder->problem))
        return;
    if (*path && !output_file_is_stream(path))
        async_start(&builder->drafting, draft_table, builder);
    life_check(life, builder->balancer->settings->seed, &builder->summary, &builder->problem);
}

/* Or drops the draft of a table that has not passed its checks. */
static void write_table(void *context)
{
    struct builder *builder = context;
    if (!builder->is_right)
        builder->life->is_cancelled = true;
    while (async_is_running(&builder->drafting))
        clock_sleep(WAIT_INTERVAL);
    if (builder->is_right && !builder->drafting.run)
        draft_table(builder);
    const int error = builder->life->is_cancelled ? ECANCELED : builder->draft_error;
    explain_write(builder, "output", builder->balancer->options->output_path,
                  output_draft_close(builder->draft, error));
}

/* Saves are frequent at first, and then come every --save-interval. A failed one only warns. */
static void keep_checkpoint(void *context)
{
    struct builder *builder = context;
    struct balancer *balancer = builder->balancer;
    const double now = clock_now();
    if (async_is_running(&builder->call))
        return;
    if (builder->is_saving) {
        builder->is_saving = false;
        builder->save_due =
            balancer->seconds + fmax(fmin(balancer->settings->save_interval, balancer->seconds / 2),
                                     REST_AFTER_SAVE * (now - builder->save_began));
        if (problem_is_set(&builder->problem) && !builder->has_warned)
            json_array_append_new(balancer->group.tasks[0]->findings,
                                  finding_new(SEVERITY_WARNING, NULL, &builder->problem));
        builder->has_warned |= problem_is_set(&builder->problem);
        builder->problem = (struct problem){0};
    }
    if (balancer->seconds >= builder->save_due && !isfinite(balancer->stopped_at)) {
        builder->is_saving = true;
        builder->save_began = now;
        async_start(&builder->call, save, builder);
    }
}

/* It replaces any save that is under way. */
static void save_last(struct builder *builder)
{
    builder->life->is_cancelled = true;
    for (; async_is_running(&builder->call); clock_sleep(WAIT_INTERVAL))
        balancer_heartbeat(builder->balancer);
    builder->life->is_cancelled = false;
    builder->problem = (struct problem){0};
    call_and_wait(builder, "saving the checkpoint", save, SAVE_GRACE);
}

static void set_metric(struct builder *builder, const char *name, json_t *value)
{
    json_object_set_new(json_at(builder->balancer->row, "metrics"), name, value);
}

static bool build(struct builder *builder)
{
    struct balancer *balancer = builder->balancer;
    struct life *life = builder->life;
    const uint64_t resumed = life_items_done(life);
    set_metric(builder, "items_resumed", json_integer((json_int_t)resumed));
    const bool saves = *balancer->options->checkpoint_path && resumed < life->items.count;
    balancer->tick = saves ? keep_checkpoint : NULL;
    balancer->tick_context = builder;
    balancer->activity = "life";
    /* Even if little is left to do, each device first has to compute one item correctly. */
    if (!balancer_dry_run(balancer, (struct range){life->items.first, 1}, INFINITY, NULL))
        return false;
    const bool is_built =
        balancer_main_pass(balancer, life->items, &life->done, life->items.count - resumed);
    if (saves)
        save_last(builder);
    return is_built && balancer_heartbeat(balancer);
}

static void conclude(struct builder *builder)
{
    struct balancer *balancer = builder->balancer;
    /* The devices are closed meanwhile. */
    scheduler_end(balancer->scheduler);
    builder->is_right = call_and_wait(builder, "checking the table", check, 0);
    if (builder->summary.is_complete)
        json_object_update_new(json_at(balancer->row, "metrics"), life_metrics(&builder->summary));
    const bool is_written = !*balancer->options->output_path ||
                            call_and_wait(builder, "writing the table", write_table, 0);
    if (builder->is_right && is_written && verdict_of(balancer->row) == KILN_INCOMPLETE)
        set_verdict(balancer->row, KILN_PASS);
}

/* One thread would take about as long over the large table's planes as a whole job on a GPU. If
 * the CPU is a device too, its cores are taken. */
static uint32_t host_threads_for(const struct balancer *balancer, const struct life *life)
{
    bool has_free_cores = true;
    for (uint32_t i = 0; i < balancer->group.count; i++)
        has_free_cores &= balancer->group.tasks[i]->request->target.facts.kind == DEVICE_GPU;
    const bool has_large_planes = life->folds && life->n == MAX_GRID;
    return has_free_cores && has_large_planes ? MIN(omp_get_max_threads(), MAX_HOST_THREADS) : 1;
}

static void run_life(struct balancer *balancer)
{
    const struct life_settings *settings = &balancer->options->life;
    struct builder builder = {balancer, life_new(settings, balancer->group.count),
                              .save_due =
                                  fmin(FIRST_SAVE_SECONDS, balancer->settings->save_interval)};
    if (!builder.life) {
        balancer_no_memory(balancer);
        return;
    }
    builder.life->host_threads = host_threads_for(balancer, builder.life);
    set_metric(&builder, "set_bits", json_null());
    if (!call_and_wait(&builder, "preparing", resume, 0))
        life_free(builder.life);
    else if (balancer_open_devices(balancer, life_work(builder.life)) &&
             call_and_wait(&builder, "preparing", prepare_host, 0) &&
             balancer_await_devices(balancer) && build(&builder))
        conclude(&builder);
}

static bool prepare_life(const struct request *request, json_t *params, struct problem *problem)
{
    const struct life_settings *settings = &balance_options_of(request)->life;
    const struct range items = life_items(settings);
    const bool folds = settings->method == LIFE_FOLD;
    json_object_update_new(
        params, json_pack("{s:i, s:s, s:o, s:o}", "grid", life_grid(settings), "method",
                          LIFE_METHOD_NAMES[settings->method], "first_grid",
                          folds ? json_null() : json_integer((json_int_t)items.first), "last_grid",
                          folds ? json_null() : json_integer((json_int_t)range_end(items) - 1)));
    return has_kernels_for(&request->target, problem);
}

const struct balanced_load BALANCED_LIFE = {prepare_life, run_life};
