#include "kernels/sph/launcher.h"

#include "core/clock.h"
#include "device/cpu/cpu.h"
#include "device/cpu/heartbeat.h"
#include "kernels/images.h"
#include "kernels/sph/gpu/geometry.h"

enum {
    /* In items longer than this a piece takes milliseconds, so each piece sends a heartbeat. */
    LONG_ITEM = 1024
};

struct cpu_job {
    struct sph_job job; /* first, since a GPU reads only this */
    piece_worker *worker;
    enum sph_kernel kernel;
    int dimensions;
    uint32_t threads;
};

struct runs_at_once {
    struct cpu_job first;
    struct form form;
    uint32_t runs;
    double *seconds;
};

piece_worker *piece_worker_for(const struct cpu_facts *cpu, enum dtype dtype)
{
    const bool fp64 = dtype == DTYPE_FP64;
    if (!cpu)
        return fp64 ? serial_fp64 : serial_fp32;
    return fp64 ? FOR_WIDEST_VECTORS(cpu, baseline_fp64, avx2_fp64, avx512_fp64)
                : FOR_WIDEST_VECTORS(cpu, baseline_fp32, avx2_fp32, avx512_fp32);
}

static void work_on_thread(const void *argument, struct cpu_thread thread)
{
    const struct cpu_job *work = argument;
    const uint64_t pieces = piece_count(&work->job, work->kernel);
    const uint64_t end = start_of_part(pieces, thread.index + 1, work->threads);
    /* The heartbeat is one cache line for all threads, so a brief kernel leaves it alone. */
    struct heartbeat heartbeat = {thread, .steps = 1};
    for (uint64_t piece = start_of_part(pieces, thread.index, work->threads);
         piece < end && heartbeat_step(&heartbeat); piece++) {
        work->worker(&work->job, work->kernel, work->dimensions, piece);
        if (visits_pairs(work->kernel) && work->job.item_size > LONG_ITEM)
            heartbeat.steps = 0;
    }
}

struct launcher launcher_for(struct device *device, const struct form *form, bool is_serial)
{
    const struct target *target = &device->target;
    struct launcher launcher = {device, *form, .threads = is_serial ? 1 : target->units};
    if (!device_is_gpu(device))
        launcher.worker = piece_worker_for(is_serial ? NULL : &target->facts.cpu, form->dtype);
    struct device_kernel kernel = {SPH_KERNELS_IMAGE, STREAM_THREADS, .on_cpu = work_on_thread};
    if (visits_pairs(form->kernel)) {
        kernel.threads = PAIR_THREADS;
        kernel.shared_bytes = PAIR_THREADS * BODY_NUMBERS * dtype_bytes(form->dtype);
    }
    launcher.kernel = device_load(device, kernel, "%s_%s_%dd", KERNEL_NAMES[form->kernel],
                                  dtype_name(form->dtype), form->dimensions);
    return launcher;
}

static uint64_t gpu_blocks(const struct form *form, const struct sph_job *job)
{
    if (!visits_pairs(form->kernel))
        return pieces_in(job->count, STREAM_THREADS * PACK_BYTES / dtype_bytes(form->dtype));
    const uint32_t group = group_particles(job->item_size);
    return job->count / group * group_blocks(job->item_size) +
           pieces_in(job->count % group, PAIR_THREADS);
}

void launcher_launch(const struct launcher *launcher, struct sph_job job)
{
    const struct form *form = &launcher->form;
    job.heartbeat = launcher->device->heartbeat_on_device;
    const struct cpu_job work = {job, launcher->worker, form->kernel, form->dimensions,
                                 launcher->threads};
    device_launch(launcher->device, &launcher->kernel, (unsigned)gpu_blocks(form, &job), &work,
                  sizeof work);
}

/* Systems number the two threads of a core either next to each other, or half the list apart. This
 * avoids both kinds of pair, if there are enough threads. */
static uint32_t thread_of_run(uint32_t run, uint32_t runs, uint32_t threads)
{
    return 2 * runs > threads ? run : 2 * run + (2 * run >= threads / 2);
}

static void time_run_on_thread(const void *argument, struct cpu_thread thread)
{
    const struct runs_at_once *all = argument;
    const struct form *form = &all->form;
    for (uint32_t run = 0; run < all->runs; run++) {
        if (thread_of_run(run, all->runs, thread.count) != thread.index)
            continue;
        struct cpu_job work = all->first;
        for (uint32_t column = form->first_output; column < form->columns; column++)
            work.job.columns[form->fields[column]] += run * (form->columns - form->first_output);
        struct cpu_thread only = thread;
        only.index = 0;
        const double began = clock_now();
        work_on_thread(&work, only);
        all->seconds[run] = clock_now() - began;
    }
}

void launcher_launch_at_once(const struct launcher *launcher, struct sph_job job, uint32_t runs,
                             double *seconds)
{
    const struct form *form = &launcher->form;
    struct runs_at_once all = {
        {job, launcher->worker, form->kernel, form->dimensions, .threads = 1}, *form, .runs = runs};
    all.seconds = seconds;
    cpu_launch(launcher->device, time_run_on_thread, &all, sizeof all);
}
