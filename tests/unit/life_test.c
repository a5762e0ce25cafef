/* The parts of the 7 x 7 table that take too long through the executable, and the checkpoint's
 * parser. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/life/checkpoint.h"
#include "kernels/life/checks.h"
#include "kernels/life/grain_check.h"
#include "kernels/life/rule.h"
#include "kernels/life/shared/threads.h"
#include "testing.h"

static struct life *furnished(struct life_settings settings)
{
    struct life *life = life_new(&settings, 0);
    assert_true(life_allocate_table(life, &(struct problem){0}));
    life_fill_folding(life);
    return life;
}

static uint64_t draw_grid(uint32_t n)
{
    return ((uint64_t)draw(0, UINT32_MAX) << 32 | draw(0, UINT32_MAX)) >> (64 - n * n);
}

static uint32_t *compute(const struct life *life, uint64_t grain)
{
    const struct life_launch launch = {life->n,
                                       life->folds,
                                       grain,
                                       1,
                                       life->items.first,
                                       range_end(life->items),
                                       folding_view(&life->folding, life->folding.tables),
                                       calloc(result_words(life->n, life->folds), 4)};
    for (uint32_t i = 0; i < launch_blocks(&launch) * LIFE_THREADS; i++)
        life_thread(&launch, i / LIFE_THREADS, i % LIFE_THREADS);
    return launch.results;
}

TEST(the_kernels_rule_is_conways)
{
    /* A blinker: the middle row becomes the middle column. */
    assert_int_equal(rule_table_bit(5, 0xe << 10), (2 | 2 << 3 | 2 << 6) << 1 | 1);
    for (uint32_t trial = 0; trial < 3000; trial++) {
        const uint32_t n = draw(MIN_GRID, MAX_GRID);
        const uint64_t grid = draw_grid(n);
        assert_int_equal((uint64_t)square_of(n, step_grid(n, grid), n - 2) << centre_bits(n) |
                             centre_of(n, grid),
                         rule_table_bit(n, grid));
    }
}

/* By the definition: some core with this centre allows the outcome's top, middle and bottom. */
static bool has_predecessor(const struct folding *folding, uint32_t outcome, uint32_t centre)
{
    for (uint64_t rim = 0; rim < 1 << 12; rim++) {
        uint64_t grid = 0;
        for (uint32_t row = 0; row < 3; row++) {
            const uint64_t sides = rim >> 4 * row & 15;
            grid |= ((sides & 3) | (centre >> 3 * row & 7) << 2 | sides >> 2 << 5) << 7 * (row + 2);
        }
        bool allows[2] = {false, false};
        for (uint64_t near = 0; folding_row(folding, grid, 2) == (outcome >> 10 & 31) && near < 128;
             near++) {
            for (uint32_t end = 0; end < 2; end++) {
                const uint64_t more = grid | near << 7 * (1 + 4 * end);
                if (folding_row(folding, more, 1 + 2 * end) != (outcome >> (5 + 10 * end) & 31))
                    continue;
                for (uint64_t far = 0; far < 128; far++)
                    allows[end] |= folding_row(folding, more | far << 42 * end, 4 * end) ==
                                   (outcome >> 20 * end & 31);
            }
        }
        if (allows[0] && allows[1])
            return true;
    }
    return false;
}

TEST(a_plane_of_the_large_table_has_exactly_the_outcomes_with_a_predecessor)
{
    /* A range of one grid needs the same folding, and next to no table. */
    struct life *life = furnished((struct life_settings){7, LIFE_ENUMERATE, .grids = 1});
    life->folds = true;
    const uint32_t centre = 0x0a6;
    uint32_t *plane = compute(life, centre);
    assert_true(grain_is_right(life, centre, plane));
    assert_false(grain_is_right(life, centre + 1, plane));
    uint32_t with_predecessor = 0;
    for (uint32_t trial = 0; trial < 200; trial++) {
        const uint32_t outcome = draw(0, (1 << 25) - 1);
        const bool is_set = plane[outcome / 32] >> outcome % 32 & 1;
        assert_int_equal(is_set, has_predecessor(&life->folding, outcome, centre));
        with_predecessor += is_set;
    }
    assert_in_range(with_predecessor, 10, 190);
    free(plane);
    life_free(life);
}

TEST(any_wrong_bit_of_a_result_is_caught)
{
    for (uint32_t kind = 0; kind < 4; kind++) {
        struct life *life = furnished((struct life_settings){.grid = 5 + kind / 2, kind % 2});
        uint32_t *result = compute(life, 9);
        const uint32_t words = life->n == 6 && !life->folds ? body_words(6, false) + 1
                                                            : result_words(life->n, life->folds);
        for (uint32_t trial = 0; trial < (kind == 0 ? 2U : 40U); trial++) {
            const uint32_t word = trial == 0 ? words - 1 : draw(0, words - 1);
            const uint32_t bit = 1U << draw(0, 31);
            result[word] ^= bit;
            assert_false(grain_is_right(life, 9, result));
            result[word] ^= bit;
        }
        assert_true(grain_is_right(life, 9, result));
        free(result);
        life_free(life);
    }
}

TEST(a_plane_from_spoilt_tables_is_caught_although_its_digests_agree)
{
    struct life *life = furnished((struct life_settings){.grid = 6});
    memset(life->folding.tables, 0x55, life->folding.cores_offset);
    uint32_t *plane = compute(life, 9);
    assert_false(grain_is_right(life, 9, plane));
    free(plane);
    life_free(life);
}

static void add_grain(struct life *life, uint64_t grain)
{
    uint32_t *result = compute(life, grain);
    table_add(&life->table, life->folds, grain, result);
    assert_true(ranges_add(&life->done, (struct range){grain, 1}));
    free(result);
}

static void expect_wrong_table(struct life *life, const char *words)
{
    struct problem problem = {0};
    assert_false(life_check(life, 1, &(struct life_summary){0}, &problem));
    assert_int_equal(problem.verdict, KILN_FAIL);
    assert_non_null(strstr(problem.message, words));
}

TEST(each_check_of_the_table_fires)
{
    struct life *life = furnished((struct life_settings){.grid = 6});
    for (uint64_t grain = 0; grain < 16; grain++)
        add_grain(life, grain);
    assert_true(table_finish(&life->table, &life->is_cancelled, &(struct problem){0}));
    assert_true(life_check(life, 1, &(struct life_summary){0}, &(struct problem){0}));
    life->table.bytes[2 * 576 + 1] |= 0x08;
    expect_wrong_table(life, "not symmetric");
    memset(life->table.bytes, 0xff, table_bytes(6));
    expect_wrong_table(life, "not the known answer");
    life->table.bytes[0] = 0;
    expect_wrong_table(life, "random grids");
    life_free(life);

    life = furnished((struct life_settings){5, LIFE_ENUMERATE, .grids = 100});
    add_grain(life, 0);
    life->table.sets[0]++;
    assert_true(table_finish(&life->table, &life->is_cancelled, &(struct problem){0}));
    expect_wrong_table(life, "101 grids were counted");
    life_free(life);
}

TEST(the_large_table_must_have_the_known_number_of_bits)
{
    struct life *life = life_new(&(struct life_settings){.grid = 7}, 0);
    for (uint64_t bits = 5199391517; bits <= 5199391519; bits++)
        assert_int_equal(life_is_known_answer(life, &(struct life_summary){.set_bits = bits}),
                         bits == 5199391518);
    life_free(life);
}

static bool loads(struct life *life, const char *path, const uint8_t *bytes, size_t count)
{
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    fclose(file);
    life->done.count = life->done.total = 0;
    struct problem problem = {0};
    const bool is_loaded = checkpoint_load(life, path, &problem);
    assert_int_equal(problem.verdict, is_loaded ? KILN_PASS : KILN_ERROR);
    return is_loaded;
}

TEST(a_checkpoint_with_any_damage_is_refused)
{
    char path[] = "/tmp/gpukiln-test-XXXXXX";
    close(mkstemp(path));
    struct life *life = furnished((struct life_settings){.grid = 6, LIFE_ENUMERATE});
    add_grain(life, 77);
    add_grain(life, 200000);
    assert_int_equal(checkpoint_save(life, path), 0);
    static uint8_t bytes[16384];
    FILE *file = fopen(path, "r");
    const size_t count = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    assert_in_range(count, 4096, sizeof bytes - 1);
    for (uint32_t trial = 0; trial < 400; trial++) {
        const size_t place = trial < 104   ? trial
                             : trial < 120 ? count + 103 - trial
                                           : draw(0, (uint32_t)count - 1);
        const uint8_t change = (uint8_t)draw(1, 255);
        bytes[place] ^= change;
        assert_false(loads(life, path, bytes, count));
        bytes[place] ^= change;
        assert_false(loads(life, path, bytes, place));
    }
    assert_false(loads(life, path, bytes, count + 1));
    assert_true(loads(life, path, bytes, count));
    assert_int_equal(life_items_done(life), 2 << 18);
    unlink(path);
    life_free(life);
}

int test_life(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernels_rule_is_conways),
        cmocka_unit_test(a_plane_of_the_large_table_has_exactly_the_outcomes_with_a_predecessor),
        cmocka_unit_test(any_wrong_bit_of_a_result_is_caught),
        cmocka_unit_test(a_plane_from_spoilt_tables_is_caught_although_its_digests_agree),
        cmocka_unit_test(each_check_of_the_table_fires),
        cmocka_unit_test(the_large_table_must_have_the_known_number_of_bits),
        cmocka_unit_test(a_checkpoint_with_any_damage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
