#include "workloads/burn/batch.h"

#include "core/clock.h"
#include "verify/injector.h"
#include "workloads/burn/engine_list.h"
#include "workloads/burn/options.h"

#define CANARY_INTERVAL 1.0

enum {
    /* One input in sixteen is not zero. */
    SPARSITY = 4
};

/* Each use of seeds has its own counter, so that the timing of a run does not change its inputs. */
static uint64_t draw_seed(struct burn *burn, unsigned use)
{
    return mix64(mix64(burn->task->request->settings.seed) + ++burn->seeds_drawn[use] * SEED_USES +
                 use);
}

static bool open_batch(struct burn *burn, struct batch *batch)
{
    batch->first_marker = (unsigned)(batch - burn->batches) * BATCH_MARKERS;
    batch->round.records = bound_engine_allocate_records(&burn->bound, burn->plan.max_batch);
    if (burn->kept.sums)
        batch->recheck.records = bound_engine_allocate_records(&burn->bound, burn->plan.max_batch);
    canary_allocate(&burn->canary, &batch->canaries);
    return oracle_init(&batch->oracle, burn->plan.shape);
}

static bool open_on_host(struct burn *burn)
{
    const struct gemm_plan *plan = &burn->plan;
    const uint32_t tiles = shape_tiles(plan->shape);
    if (keeps_results(burn_options_of(burn->task->request)) &&
        !kept_results_init(&burn->kept, tiles, plan->slots))
        return false;
    if (!judge_init(&burn->judge, tiles, padding_tiles(plan->shape), plan->max_batch,
                    !plan->engine.uses_cublas) ||
        !oracle_init(&burn->next_oracle, plan->shape))
        return false;
    oracle_restart(&burn->next_oracle, draw_seed(burn, INPUTS_EXACT));
    return open_batch(burn, &burn->batches[0]) && open_batch(burn, &burn->batches[1]);
}

bool burn_open(struct burn *burn, struct task *task)
{
    struct device *device = task->device;
    *burn = (struct burn){.task = task, .evidence.task = task, .tally.first_verified = NAN};
    const struct request request = engine_list_settle(task);
    burn->free_bytes = device->ops->free_memory(device);
    if (device_failed(device) ||
        !plan_make(&burn->plan, &request, burn->free_bytes, &device->problem) ||
        !bound_engine_open(&burn->bound, device, &burn->plan, MAX_TEAM))
        return false;
    task->heartbeat(task, true);
    burn->fault_spent = device->ops->allocate(device, sizeof *burn->fault_spent);
    if (canary_open(&burn->canary, &burn->bound) && !open_on_host(burn))
        problem_no_memory(&device->problem);
    return !device_failed(device);
}

void burn_close(struct burn *burn)
{
    bound_engine_close(&burn->bound);
    canary_close(&burn->canary);
    judge_free(&burn->judge);
    kept_results_free(&burn->kept);
    oracle_free(&burn->next_oracle);
    for (size_t i = 0; i < BATCHES_IN_FLIGHT; i++)
        oracle_free(&burn->batches[i].oracle);
}

static struct planted_fault fault_for_round(const struct burn *burn, double seconds)
{
    const struct injection *injection = &burn->task->request->injection;
    return seconds < injection->after_seconds ? (struct planted_fault){0}
                                              : fault_to_plant(injection, burn->fault_spent);
}

static void choose_round(struct burn *burn, struct batch *batch, struct batch_moment now)
{
    struct round *round = &batch->round;
    const struct round_choice choice = input_schedule_next(&burn->schedule, now);
    batch->inputs = choice.kind;
    batch->shows_speed = choice.products == now.products && !is_left_out_of_rate(choice.kind);
    round->count = choice.products;
    round->may_shift = true;
    round->fault = fault_for_round(burn, now.seconds);
    if (choice.kind != INPUTS_EXACT) {
        round->recipe = (struct input_recipe){
            .seed = draw_seed(burn, choice.kind),
            .full_range = choice.kind == INPUTS_FULL_RANGE,
            .sparsity = choice.kind == INPUTS_SPARSE ? SPARSITY : 0,
        };
        return;
    }
    const struct oracle used = batch->oracle;
    batch->oracle = burn->next_oracle;
    burn->next_oracle = used;
    oracle_restart(&burn->next_oracle, draw_seed(burn, INPUTS_EXACT));
    round->recipe = (struct input_recipe){.seed = batch->oracle.seed, .exact = true};
}

bool batch_queue(struct burn *burn, struct batch *batch, struct batch_moment now)
{
    struct device *device = burn->task->device;
    const uint32_t products = now.products;
    batch->round.count = 0;
    if (products > 0)
        choose_round(burn, batch, now);
    kept_results_plan_recheck(&burn->kept, &batch->recheck, burn->bound.queued, batch->round.count,
                              burn->plan.max_batch);
    if (products == 0 && batch->recheck.count == 0)
        return false;

    device->ops->mark(device, batch->first_marker + BATCH_START);
    if (batch->recheck.count > 0)
        bound_engine_queue_recheck(&burn->bound, &batch->recheck);
    batch->has_canaries = now.seconds >= burn->canary_due;
    if (batch->has_canaries) {
        canary_queue(&burn->canary, &batch->canaries, draw_seed(burn, SEED_CANARY));
        burn->canary_due = now.seconds + CANARY_INTERVAL;
    }
    const unsigned halfway = batch->first_marker + BATCH_HALFWAY;
    batch->after_halfway =
        products > 0 ? bound_engine_queue_round(&burn->bound, &batch->round, halfway) : 0;
    if (products == 0)
        device->ops->mark(device, halfway);
    device->ops->mark(device, batch->first_marker + BATCH_END);
    return true;
}

static void judge_inputs(struct burn *burn, const struct bound_engine *bound, struct round *round)
{
    round->bad_inputs = !bound_engine_inputs_intact(bound, round, evidence_sink(&burn->evidence));
    if (!round->bad_inputs || burn->tally.rounds_with_bad_inputs++ > 0)
        return;
    struct problem problem;
    problem_set(&problem, FINDING_BAD_INPUTS,
                "The input matrices in memory were not as they had been written, after %.2f s.",
                burn->evidence.seconds);
    task_report(burn->task, &problem);
}

static void judge_canaries(struct burn *burn, struct batch *batch)
{
    judge_inputs(burn, &burn->canary.bound, &batch->canaries.exact);
    judge_inputs(burn, &burn->canary.bound, &batch->canaries.voted);
    burn->evidence.tiles_across = burn->canary.bound.base.shape.tiles_across;
    if (canary_was_caught(&burn->canary, &batch->canaries, evidence_sink(&burn->evidence))) {
        burn->tally.canaries_caught++;
        return;
    }
    if (burn->tally.canaries_missed++ > 0)
        return;
    struct problem problem;
    problem_set(&problem, FINDING_CHECKER_DEAD,
                "A fault that was planted to test the checks went unnoticed, after %.2f s. The "
                "device is not running its kernels as they were written.",
                batch->ended);
    task_report(burn->task, &problem);
}

void batch_judge(struct burn *burn, struct batch *batch)
{
    const struct round *round = &batch->round;
    const struct defect_sink sink = evidence_sink(&burn->evidence);
    struct tally *tally = &burn->tally;
    burn->evidence.tiles_across = burn->plan.shape.tiles_across;
    burn->evidence.seconds = batch->ended;
    kept_results_check(&burn->kept, &batch->recheck, burn->evidence.faulty, sink);
    if (round->count > 0) {
        judge_inputs(burn, &burn->bound, &batch->round);
        const uint64_t odd_before = burn->evidence.wrong_tiles + burn->judge.tiles_changed_by_shift;
        const uint32_t verified = judge_round(
            &burn->judge, round, round->recipe.exact ? batch->oracle.digests : NULL, sink);
        if (burn->evidence.wrong_tiles + burn->judge.tiles_changed_by_shift > odd_before)
            burn->wrong_inputs = round->recipe;
        kept_results_add(&burn->kept, round);
        tally->batches++;
        tally->products += round->count;
        tally->verified += verified;
        tally->by_inputs[batch->inputs] += round->count;
        tally->busy_seconds += batch->busy_seconds;
        if (is_left_out_of_rate(batch->inputs)) {
            tally->unrated += verified;
            tally->unrated_busy_seconds += batch->busy_seconds;
        }
        tally->seconds = fmax(tally->seconds, batch->ended);
    }
    if (batch->has_canaries)
        judge_canaries(burn, batch);
    if (isnan(tally->first_verified) && tally->verified > 0)
        tally->first_verified = clock_now() - burn->task->request->job_started;
}
