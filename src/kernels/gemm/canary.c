#include "kernels/gemm/canary.h"

enum {
    CANARY_SIZE = 256
};

struct canary_filter {
    uint32_t planted_stamp;
    bool found[DEFECT_KINDS];
    struct defect_sink others;
};

bool canary_open(struct canary *canary, const struct bound_engine *model)
{
    const uint32_t size = model->base.shape.size;
    const struct gemm_plan plan = {
        .engine = model->engine,
        .shape = shape_for(&model->engine, size < CANARY_SIZE ? size : CANARY_SIZE),
        .max_batch = MIN_VOTE,
        .per_launch = MIN_VOTE / 2,
        .slots = MIN_VOTE,
    };
    if (!bound_engine_open(&canary->bound, model->device, &plan, model->base.rotation.team_size))
        return false;
    return (judge_init(&canary->judge, shape_tiles(plan.shape), padding_tiles(plan.shape), MIN_VOTE,
                       !plan.engine.uses_cublas) &&
            oracle_init(&canary->oracle, plan.shape)) ||
           problem_no_memory(&model->device->problem);
}

void canary_allocate(const struct canary *canary, struct canary_rounds *rounds)
{
    rounds->exact =
        (struct round){.count = 1, .records = bound_engine_allocate_records(&canary->bound, 1)};
    rounds->voted = (struct round){
        .count = MIN_VOTE, .records = bound_engine_allocate_records(&canary->bound, MIN_VOTE)};
}

void canary_close(struct canary *canary)
{
    bound_engine_close(&canary->bound);
    judge_free(&canary->judge);
    oracle_free(&canary->oracle);
}

static void queue_with_fault(struct canary *canary, struct round *round, struct input_recipe recipe,
                             uint32_t kind)
{
    round->recipe = recipe;
    round->fault = (struct planted_fault){
        .kinds = kind | FAULT_STALE,
        .aim = AIM_ONE_PRODUCT,
        .target = stamp_of(canary->bound.queued + recipe.seed % round->count),
    };
    bound_engine_queue_round(&canary->bound, round, NO_MARKER);
}

void canary_queue(struct canary *canary, struct canary_rounds *rounds, uint64_t seed)
{
    queue_with_fault(canary, &rounds->exact, (struct input_recipe){.seed = seed, .exact = true},
                     FAULT_CONSTANT);
    queue_with_fault(canary, &rounds->voted, (struct input_recipe){.seed = seed}, FAULT_FLIP);
}

static void filter_defect(void *context, const struct defect *defect)
{
    struct canary_filter *filter = context;
    if (defect->tile == 0 && stamp_of(defect->product) == filter->planted_stamp)
        filter->found[defect->kind] = true;
    else
        filter->others.take(filter->others.context, defect);
}

static bool is_caught(struct canary *canary, const struct round *round, const uint32_t *expected,
                      struct defect_sink others)
{
    struct canary_filter filter = {.planted_stamp = round->fault.target, .others = others};
    judge_round(&canary->judge, round, expected, (struct defect_sink){filter_defect, &filter});
    return filter.found[DEFECT_WRONG_RESULT] && filter.found[DEFECT_LOST_WRITE];
}

bool canary_was_caught(struct canary *canary, const struct canary_rounds *rounds,
                       struct defect_sink sink)
{
    oracle_restart(&canary->oracle, rounds->exact.recipe.seed);
    while (!oracle_is_ready(&canary->oracle))
        oracle_step(&canary->oracle);
    const bool by_oracle = is_caught(canary, &rounds->exact, canary->oracle.digests, sink);
    return is_caught(canary, &rounds->voted, NULL, sink) && by_oracle;
}
