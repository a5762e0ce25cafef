/* The burn's matrix products as a load. The first round of a stage has an exact answer. The others
 * use normally distributed inputs, which give a realistic rate, and the units vote on the results.
 * With too few units for a vote, every round is exact. */
#include <stdlib.h>

#include "kernels/gemm/bound_engine.h"
#include "kernels/gemm/oracle.h"
#include "verify/evidence.h"
#include "verify/injector.h"
#include "workloads/burn/options.h"
#include "workloads/burn/plan.h"
#include "workloads/share/options.h"
#include "workloads/share/runner.h"

/* Each round also writes and checks its inputs, which should be a small part of it. */
#define BATCH_SECONDS 0.04

enum {
    GPU_SIZE = 4096,
    CPU_SIZE = 512,
};

struct gemm_load {
    struct bound_engine bound;
    struct judge judge;
    struct oracle oracle;
    struct evidence evidence;
    struct round rounds[RUNNER_SLOTS];
    uint32_t *fault_spent;
};

static bool plan_gemm(struct gemm_plan *plan, const struct request *of_task,
                      const struct target *target, uint64_t free_bytes, struct problem *problem)
{
    struct request request = *of_task;
    const struct share_options *share = share_options_of(of_task);
    const bool is_gpu = target->facts.kind == DEVICE_GPU;
    request.target = *target;
    struct burn_options burn = {.size = share->size ? share->size
                                        : is_gpu    ? GPU_SIZE
                                                    : CPU_SIZE,
                                .dtypes = {.count = share->has_dtype, {share->dtype}},
                                .batch_duration = BATCH_SECONDS};
    REQUEST_SET_OPTIONS(&request, burn);
    if (!plan_make(plan, &request, free_bytes, problem))
        return false;
    /* cuBLAS does not say which SMs it ran on. */
    burn.engine = ENGINE_PORTABLE;
    REQUEST_SET_OPTIONS(&request, burn);
    return !plan->engine.uses_cublas || plan_make(plan, &request, free_bytes, problem);
}

static bool prepare_gemm(const struct request *request, json_t *params, struct problem *problem)
{
    struct gemm_plan plan;
    if (!plan_gemm(&plan, request, &request->target, request->target.facts.memory_bytes, problem))
        return false;
    json_object_update_new(params,
                           json_pack("{s:s, s:i, s:s}", "dtype", dtype_name(plan.engine.dtype),
                                     "size", plan.shape.size, "engine", plan.engine.name));
    return true;
}

static void open_gemm(struct share_runner *runner)
{
    struct device *device = runner->device;
    const struct request *request = runner->task->request;
    struct gemm_load *load = runner->state = calloc(1, sizeof *load);
    if (!load) {
        problem_no_memory(&device->problem);
        return;
    }
    const uint64_t free_bytes = device->ops->free_memory(device);
    struct gemm_plan plan;
    if (device_failed(device) ||
        !plan_gemm(&plan, request, &device->target, free_bytes, &device->problem) ||
        !bound_engine_open(&load->bound, device, &plan, MAX_TEAM))
        return;
    load->fault_spent = device->ops->allocate(device, sizeof *load->fault_spent);
    load->evidence = (struct evidence){runner->task, .tiles_across = plan.shape.tiles_across};
    for (unsigned slot = 0; slot < RUNNER_SLOTS; slot++)
        load->rounds[slot].records = bound_engine_allocate_records(&load->bound, plan.max_batch);
    if (!judge_init(&load->judge, shape_tiles(plan.shape), padding_tiles(plan.shape),
                    plan.max_batch, true) ||
        !oracle_init(&load->oracle, plan.shape)) {
        problem_no_memory(&device->problem);
        return;
    }
    oracle_restart(&load->oracle, mix64(request->settings.seed));
    while (!oracle_is_ready(&load->oracle) && heartbeat_all(runner->task))
        oracle_step(&load->oracle);
    /* Enough products for every unit to get a tile, and for a vote. */
    const uint32_t tiles = shape_tiles(plan.shape);
    runner->max_items = plan.max_batch;
    runner->min_items = (uint32_t)fmin(fmax(MIN_VOTE, ceil((double)device->target.units / tiles)),
                                       runner->max_items);
    runner->grain = 1;
    runner->work = product_operations(plan.shape);
}

static void queue_gemm(struct share_runner *runner, unsigned slot, uint32_t items,
                       bool is_first_of_stage)
{
    struct gemm_load *load = runner->state;
    struct round *round = &load->rounds[slot];
    const bool is_exact = is_first_of_stage || load->bound.base.rotation.teams == 1;
    round->count = items;
    round->recipe = (struct input_recipe){
        .seed = is_exact ? load->oracle.seed : mix64(load->oracle.seed + load->bound.queued),
        .exact = is_exact};
    if (runner->injection)
        round->fault = fault_to_plant(runner->injection, load->fault_spent);
    bound_engine_queue_round(&load->bound, round, NO_MARKER);
}

static void verify_gemm(struct share_runner *runner, unsigned slot)
{
    struct gemm_load *load = runner->state;
    struct round *round = &load->rounds[slot];
    load->evidence.seconds = number_at(runner->task->row, "metrics.seconds");
    round->bad_inputs =
        !bound_engine_inputs_intact(&load->bound, round, evidence_sink(&load->evidence));
    if (round->bad_inputs && verdict_of(runner->task->row) != KILN_FAIL) {
        struct problem problem;
        problem_set(&problem, FINDING_BAD_INPUTS,
                    "The input matrices were not as they had been written.");
        task_report(runner->task, &problem);
    }
    runner->items_verified +=
        judge_round(&load->judge, round, round->recipe.exact ? load->oracle.digests : NULL,
                    evidence_sink(&load->evidence));
    runner->faults = load->evidence.wrong_tiles;
    memcpy(runner->has_unit, load->judge.units_seen, sizeof runner->has_unit);
    memcpy(runner->is_faulty, load->evidence.faulty, sizeof runner->is_faulty);
}

static void release_gemm(void *state)
{
    struct gemm_load *load = state;
    bound_engine_close(&load->bound);
    judge_free(&load->judge);
    oracle_free(&load->oracle);
    free(load);
}

const struct load GEMM_LOAD = {false,      BATCH_SECONDS, prepare_gemm, open_gemm,
                               queue_gemm, verify_gemm,   release_gemm, NULL};
