#include "testing.h"

#include "kernels/gemm/shared/schedule.h"

enum {
    MAX_DOWN = 40,
    MAX_ACROSS = 9,
    PRODUCTS = 5,
    NOBODY = 0,
};

static struct tile_record records[PRODUCTS * MAX_DOWN * MAX_ACROSS];

static struct gemm_launch any_launch(void)
{
    const uint32_t team_size = draw(1, 2);
    const uint32_t teams = draw(0, 1) ? draw(1, 8) : draw(1, 148);
    struct gemm_launch launch = {
        .shape = {.tile_rows = 128,
                  .tiles_down = team_size * draw(1, MAX_DOWN / team_size),
                  .tiles_across = draw(1, MAX_ACROSS)},
        .memory.slots = draw(1, 7),
        .rotation = {.teams = teams, .team_size = team_size, .first_team = draw(0, teams - 1)},
        .compute = {.count = PRODUCTS, .first_stamp = 1, .records = records},
    };
    launch.rotation.stride = rotation_stride(shape_tiles(launch.shape) / team_size, teams);
    return launch;
}

/* As a kernel does. Each record gets its team, counted from 1. */
static void play_team(const struct gemm_launch *launch, uint32_t team)
{
    for (uint32_t turn = first_turn(launch, team); turn < turn_count(launch);
         turn += launch->rotation.teams) {
        for (uint32_t member = 0; member < launch->rotation.team_size; member++) {
            if (!turn_has_job(launch, turn))
                continue;
            const struct tile_place place = tile_of_turn(launch, turn, member);
            const struct tile_place leader = tile_of_turn(launch, turn, 0);
            assert_true(place.index < shape_tiles(launch->shape));
            assert_true(place.across == leader.across && place.down == leader.down + member);
            assert_int_equal(place.record->unit, NOBODY);
            place.record->unit = (uint16_t)(team + 1);
        }
    }
}

static struct gemm_launch play_any_launch(void)
{
    const struct gemm_launch launch = any_launch();
    memset(records, 0, sizeof records);
    for (uint32_t team = 0; team < launch.rotation.teams; team++)
        play_team(&launch, team);
    return launch;
}

TEST(each_tile_is_computed_once_a_product)
{
    for (int trial = 0; trial < 1000; trial++) {
        const struct gemm_launch launch = play_any_launch();
        for (uint32_t i = 0; i < PRODUCTS * shape_tiles(launch.shape); i++)
            assert_int_not_equal(records[i].unit, NOBODY);
    }
}

TEST(three_consecutive_products_give_a_tile_to_three_teams)
{
    for (int trial = 0; trial < 1000; trial++) {
        const struct gemm_launch launch = play_any_launch();
        const size_t tiles = shape_tiles(launch.shape);
        for (size_t apart = 1; apart < 3 && apart < launch.rotation.teams; apart++) {
            for (size_t i = 0; i < (PRODUCTS - apart) * tiles; i++)
                assert_int_not_equal(records[i].unit, records[i + apart * tiles].unit);
        }
    }
}

TEST(every_team_gets_every_job_in_time)
{
    for (uint32_t teams = 1; teams <= 160; teams++) {
        for (uint32_t jobs = 1; jobs <= 2 * teams; jobs++) {
            const uint32_t stride = rotation_stride(jobs, teams);
            bool worked[160] = {false};
            for (uint32_t product = 0; product < teams; product++)
                worked[(product * stride + jobs - 1) % teams] = true;
            if (memchr(worked, false, teams))
                fail_msg("one of %u teams never gets the last of %u jobs", teams, jobs);
        }
    }
}

int test_schedule(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_tile_is_computed_once_a_product),
        cmocka_unit_test(three_consecutive_products_give_a_tile_to_three_teams),
        cmocka_unit_test(every_team_gets_every_job_in_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
