/* Samples that are taken side by side count only if they are as fast as one alone, and right. */
#include "testing.h"

#include "core/clock.h"
#include "workloads/bench/timer.h"

enum {
    SAMPLES = 10
};

struct scripted_op {
    struct timed_op op;
    uint32_t free_runs; /* with more than this many at once, each takes `factor` times as long */
    double factor;
    struct running_mean earlier_runs;
    bool is_wrong_at_once;
    char log[64]; /* the runs of each launch */
};

static void note(struct timed_op *op, uint32_t runs)
{
    char *log = ((struct scripted_op *)op)->log;
    log[strlen(log)] = (char)('0' + runs);
}

static bool do_nothing(struct timed_op *op __attribute__((unused)))
{
    return true;
}

/* Long enough to need no warm-up. */
static bool launch(struct timed_op *op)
{
    clock_sleep(0.011);
    note(op, 1);
    return true;
}

static bool run_at_once(struct timed_op *op, uint32_t runs, double *seconds)
{
    const struct scripted_op *script = (struct scripted_op *)op;
    const double each = seconds[0] * (runs > script->free_runs ? script->factor : 1.02);
    for (uint32_t i = 0; i < runs; i++)
        seconds[i] = each;
    if (script->is_wrong_at_once)
        problem_set(&op->fault, FINDING_WRONG_RESULT, "Wrong.");
    note(op, runs);
    return true;
}

static bool heartbeat(struct task *task __attribute__((unused)), bool progressed)
{
    return progressed;
}

static void expect_launches(struct scripted_op script, const char *launches)
{
    script.op =
        (struct timed_op){do_nothing, launch, do_nothing, run_at_once, 8, .runs_on_caller = true};
    script.op.items = 1;
    script.op.item_seconds = &script.earlier_runs;
    struct kernel_timer timer = {.task = &(struct task){.heartbeat = heartbeat}};
    assert_true(timer_measure(&timer, &script.op, SAMPLES));
    assert_string_equal(script.log, launches);
    assert_int_equal(script.op.timing.count, script.is_wrong_at_once ? 0 : SAMPLES);
}

TEST(runs_that_do_not_disturb_each_other_are_taken_side_by_side)
{
    expect_launches((struct scripted_op){.free_runs = 8}, "181");
}

TEST(a_round_at_another_speed_is_dropped_and_the_next_is_narrower)
{
    expect_launches((struct scripted_op){.free_runs = 4, .factor = 1.04}, "18144");
    expect_launches((struct scripted_op){.free_runs = 4, .factor = 0.96}, "18144");
    expect_launches((struct scripted_op){.free_runs = 1, .factor = 2}, "1814121111111");
}

TEST(enough_smaller_runs_take_the_place_of_a_run_alone)
{
    expect_launches((struct scripted_op){.free_runs = 8, .earlier_runs = {4, 4}}, "82");
    expect_launches((struct scripted_op){.free_runs = 8, .earlier_runs = {3, 3}}, "181");
    expect_launches((struct scripted_op){.free_runs = 4, .factor = 2, .earlier_runs = {4, 4}},
                    "81441");
}

TEST(a_wrong_run_in_a_round_leaves_no_timing)
{
    expect_launches((struct scripted_op){.free_runs = 8, .is_wrong_at_once = true}, "18");
}

int test_timer(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_that_do_not_disturb_each_other_are_taken_side_by_side),
        cmocka_unit_test(a_round_at_another_speed_is_dropped_and_the_next_is_narrower),
        cmocka_unit_test(enough_smaller_runs_take_the_place_of_a_run_alone),
        cmocka_unit_test(a_wrong_run_in_a_round_leaves_no_timing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
