/* The benchmarks of one device: the ceilings, then each kernel at each count in each variant. */
#include "core/clock.h"
#include "device/host.h"
#include "device/numa.h"
#include "workloads/bench/kernel_run.h"
#include "workloads/bench/own.h"
#include "workloads/bench/plan.h"

struct bench {
    struct bench_plan plan;
    struct kernel_timer timer;
    struct particle_store store;
    struct recorder record;
    struct running_mean serial_item_seconds; /* of the present kernel */
};

static bool measure_variant(struct bench *bench, const struct reference *reference,
                            enum variant variant)
{
    record_begin(&bench->record, KERNEL_NAMES[reference->form.kernel], VARIANT_NAMES[variant],
                 reference->count);
    struct kernel_run run = kernel_run_of(&bench->store, reference, variant);
    run.takes_faults = true;
    if (variant == VARIANT_SERIAL && reference->count >= reference->item_size) {
        run.op.items = (double)reference->count / (double)reference->item_size;
        run.op.item_seconds = &bench->serial_item_seconds;
    }
    if (!timer_measure(&bench->timer, &run.op, (uint32_t)bench->plan.settings.samples))
        return false;
    record_add(&bench->record, kernel_run_result(&run));
    return true;
}

static bool measure_form(struct bench *bench, const struct form *form)
{
    const struct bench_options *settings = &bench->plan.settings;
    struct task *task = bench->timer.task;
    bench->serial_item_seconds = (struct running_mean){0};
    struct reference reference;
    bool goes_on = reference_open(&reference, task, form, settings);
    for (uint64_t count = settings->min_particles; goes_on && count <= settings->max_particles;
         count *= 2) {
        goes_on =
            reference_set_count(&reference, task, count) && store_fill(&bench->store, &reference);
        for (enum variant variant = 0; goes_on && variant < VARIANT_COUNT; variant++) {
            if (settings->variants >> variant & 1)
                goes_on = measure_variant(bench, &reference, variant);
        }
    }
    reference_close(&reference);
    return goes_on;
}

/* Some systems, such as WSL, pin little memory. What is left out keeps the step INCOMPLETE. */
static void do_without_transfers(struct bench *bench)
{
    bench->plan.settings.variants &= ~(1U << VARIANT_CUDA_TRANSFERS);
    struct problem problem;
    problem_set(&problem, FINDING_HOST_MEMORY_REFUSED,
                "The host gave too little pinned memory, so cuda-transfers was left out.");
    problem_advise(&problem, "Lower --max-particle-number, or give --variant cuda.");
    task_report(bench->timer.task, &problem);
}

static bool measure_all(struct bench *bench)
{
    const struct bench_plan *plan = &bench->plan;
    bool goes_on = true;
    for (uint32_t i = 0; goes_on && i < plan->ceiling_count; i++)
        goes_on = measure_ceiling(&bench->record, &bench->store, plan, plan->ceilings[i]);
    for (uint32_t i = 0; goes_on && i < plan->form_count; i++)
        goes_on = measure_form(bench, &plan->forms[i]);
    return goes_on && (!plan->settings.own || measure_own(&bench->record));
}

static void run_bench(struct task *task)
{
    struct device *device = task->device;
    struct bench bench = {.record.timer = &bench.timer};
    if (device->target.facts.kind == DEVICE_GPU)
        numa_move_near(&device->target.facts);
    const uint64_t free_bytes = device->ops->free_memory(device);
    if (device_failed(device) ||
        !bench_plan_make(&bench.plan, task->request, free_bytes, host_memory_available(),
                         &device->problem) ||
        !timer_open(&bench.timer, task) ||
        !store_open(&bench.store, &bench.timer, bench.plan.sizes))
        return;
    bench.record.planned = bench.plan.measurements;
    if (bench.plan.sizes.host_inputs > 0 && !bench.store.host_outputs.start)
        do_without_transfers(&bench);
    task->enter(task, PHASE_LOAD);
    bench.timer.began = clock_now();
    record_end(&bench.record, measure_all(&bench));
    /* A caller's kernel may well fault by itself. */
    set_has_verified_work(device, bench.record.verified > 0 && !bench.plan.settings.own);
}

/* Refuses what would not fit on an idle machine. The worker plans again with what is free. */
static bool prepare_bench(const struct request *request, struct test_plan *test_plan,
                          struct problem *problem)
{
    struct bench_plan plan;
    if (!has_kernels_for(&request->target, problem) ||
        !bench_plan_make(&plan, request, request->target.facts.memory_bytes, host_memory_total(),
                         problem))
        return false;
    /* Even a GPU's timings suffer while the CPU is loaded. */
    return test_plan_add(test_plan, record_row(request),
                         (struct step_plan){TURN_ALONE, .may_hang = plan.settings.own}, problem);
}

const struct workload BENCH_WORKLOAD = {
    .name = "bench",
    .view = &BENCH_VIEW,
    .summary = "time kernels at each problem size, against the hardware's limits",
    .examples = {{"gpukiln bench", "the SPH kernels, at each size"},
                 {"gpukiln bench --enable-kernel saxpy,fma", "the hardware's ceilings"}},
    .shared_options = OPTIONS_OF_A_TEST,
    .options = &BENCH_OPTIONS,
    .prepare = prepare_bench,
    .run = run_bench,
    .speeds = &BENCH_SPEEDS,
};
