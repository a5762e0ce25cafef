#include "testing.h"

enum {
    TILES = 6,
    MAX_PRODUCTS = 24,
    TRIALS = 3000,
};

enum harm {
    HARM_DIGEST,
    HARM_STORED_VALUE,
    HARM_NAN,
};

static struct tile_record records[MAX_PRODUCTS][TILES];
static const uint32_t DIGESTS[TILES] = {11, 22, 33, 44, 55, 66};
static struct round played;
static struct defect_list found;

/* Each product moves a tile on to the next unit. Some rounds run across the wrap of the stamps. */
static void play_sound_round(uint32_t products, uint32_t units)
{
    played = (struct round){
        .first_product = draw(0, 1) ? UINT32_MAX - 2 : 0, .count = products, .records = records[0]};
    for (uint32_t product = 0; product < products; product++) {
        for (uint32_t tile = 0; tile < TILES; tile++)
            records[product][tile] = (struct tile_record){
                .written = mix64(tile),
                .read_back = mix64(tile),
                .digest = DIGESTS[tile],
                .stamp = stamp_of(played.first_product + product),
                .unit = (uint16_t)((product + tile) % units),
                .was_read = 1,
            };
    }
}

static void harm_record(struct tile_record *record, enum harm harm, uint32_t bits)
{
    record->digest ^= harm == HARM_DIGEST ? bits : 0;
    record->written ^= harm == HARM_STORED_VALUE ? bits : 0;
    record->read_back = record->written;
    record->malformed = harm == HARM_NAN;
}

static uint32_t judge_played_by(bool exact, bool knows_units)
{
    struct judge judge;
    assert_true(judge_init(&judge, TILES, 0, MAX_PRODUCTS, knows_units));
    const uint32_t verified =
        judge_round(&judge, &played, exact ? DIGESTS : NULL, collect_into(&found));
    judge_free(&judge);
    return verified;
}

static uint32_t judge_played(bool exact)
{
    return judge_played_by(exact, true);
}

static void assert_found(uint32_t count, enum defect_kind kind, int32_t unit)
{
    assert_int_equal(found.count, count);
    for (uint32_t i = 0; i < count; i++) {
        assert_int_equal(found.defects[i].kind, kind);
        assert_int_equal(found.defects[i].unit, unit);
    }
}

TEST(a_unit_that_had_only_a_tile_of_padding_is_not_verified)
{
    play_sound_round(1, 132);
    const uint16_t unit = played.records[TILES - 1].unit = 140;
    for (uint32_t padding = 0; padding < 2; padding++) {
        struct judge judge;
        assert_true(judge_init(&judge, TILES, padding, MAX_PRODUCTS, true));
        assert_int_equal(judge_round(&judge, &played, DIGESTS, collect_into(&found)), 1);
        assert_int_equal(judge.units_seen[unit], padding == 0);
        judge_free(&judge);
    }
}

TEST(a_sound_round_is_verified_whole)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        play_sound_round(draw(2, MAX_PRODUCTS), draw(2, 132));
        assert_int_equal(judge_played(trial % 2), played.count);
        assert_int_equal(found.count, 0);
    }
}

TEST(one_wrong_tile_is_found_with_its_place_and_unit)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        play_sound_round(draw(4, MAX_PRODUCTS), draw(2, 8));
        const uint32_t product = draw(0, played.count - 1);
        const uint32_t tile = draw(0, TILES - 1);
        harm_record(&records[product][tile], draw(HARM_DIGEST, HARM_NAN), 1U << draw(0, 31));
        judge_played(trial % 2);
        assert_found(1, DEFECT_WRONG_RESULT, records[product][tile].unit);
        assert_int_equal(found.defects[0].product, played.first_product + product);
        assert_int_equal(found.defects[0].tile, tile);
    }
}

TEST(a_unit_that_errs_often_is_blamed_each_time_and_alone)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        const uint32_t units = draw(3, 8);
        const uint32_t guilty = draw(0, units - 1);
        play_sound_round(draw(3, MAX_PRODUCTS), units);
        uint32_t planted = 0;
        for (uint32_t i = 0; i < played.count * TILES; i++) {
            struct tile_record *record = &records[i / TILES][i % TILES];
            if (record->unit != guilty || draw(0, 3) == 0)
                continue;
            harm_record(record, draw(HARM_DIGEST, HARM_NAN), draw(1, 2));
            planted++;
        }
        judge_played(trial % 2);
        assert_found(planted, DEFECT_WRONG_RESULT, (int32_t)guilty);
    }
}

TEST(a_unit_that_repeats_itself_has_one_vote)
{
    play_sound_round(9, 9);
    for (uint32_t product = 0; product < 7; product++) {
        records[product][0].unit = 0;
        harm_record(&records[product][0], HARM_DIGEST, 1);
    }
    judge_played(false);
    assert_found(7, DEFECT_WRONG_RESULT, 0);
}

TEST(a_tie_is_a_failure_that_blames_no_unit)
{
    for (uint32_t units = 2; units <= 8; units += 2) {
        play_sound_round(2 * units, units);
        for (uint32_t product = 0; product < played.count; product += 2)
            harm_record(&records[product][0], HARM_DIGEST, 1);
        judge_played(false);
        assert_found(units, DEFECT_WRONG_RESULT, NO_UNIT);
    }
}

TEST(an_error_that_all_units_share_blames_none)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        const bool exact = trial % 2;
        play_sound_round(draw(2, MAX_PRODUCTS), draw(2, 8));
        for (uint32_t product = 0; product < played.count; product++)
            harm_record(&records[product][1], exact ? HARM_DIGEST : HARM_NAN, 1);
        judge_played(exact);
        assert_found(played.count, DEFECT_WRONG_RESULT, NO_UNIT);
    }
}

TEST(a_unit_that_agrees_only_with_itself_verifies_nothing_without_the_oracle)
{
    play_sound_round(8, 4);
    for (uint32_t product = 0; product < played.count; product++)
        records[product][TILES - 1].unit = 3;
    assert_int_equal(judge_played(false), 0);
    assert_int_equal(found.count, 0);
    assert_int_equal(judge_played(true), played.count);
}

TEST(a_lost_write_names_its_unit_and_a_tile_counts_once)
{
    play_sound_round(4, 4);
    records[2][1].read_back ^= (stored_sum)1 << 127;
    records[2][1].found_changed = 1;
    judge_played(false);
    assert_found(1, DEFECT_LOST_WRITE, 3);
    records[2][1].digest++;
    judge_played(false);
    assert_int_equal(found.count, 2);
    assert_int_equal(found.defects[0].tile_is_known + found.defects[1].tile_is_known, 1);
}

TEST(a_mismatch_is_laid_to_the_reader_if_any_other_unit_finds_the_tile_intact)
{
    static const struct {
        uint16_t reader;
        uint8_t found_intact, found_changed;
        enum defect_kind kind;
        int32_t unit;
    } CASES[] = {
        {1, 1, 0, DEFECT_MISREAD, 1},
        {1, 1, 1, DEFECT_MISREAD, 1},
        {3, 1, 0, DEFECT_MISREAD, 3},
        {1, 0, 1, DEFECT_LOST_WRITE, 3},
        {1, 0, 0, DEFECT_LOST_WRITE, NO_UNIT},
        {3, 0, 0, DEFECT_LOST_WRITE, 3},
        {MAX_UNITS, 1, 0, DEFECT_LOST_WRITE, NO_UNIT},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        play_sound_round(4, 4);
        struct tile_record *record = &records[2][1];
        record->read_back++;
        record->reader = CASES[i].reader;
        record->found_intact = CASES[i].found_intact;
        record->found_changed = CASES[i].found_changed;
        judge_played(false);
        assert_found(1, CASES[i].kind, CASES[i].unit);
    }
}

TEST(a_record_that_is_blank_old_unread_or_absurd_is_dropped_work)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        play_sound_round(draw(4, MAX_PRODUCTS), draw(2, 8));
        struct tile_record *record = &records[draw(0, played.count - 1)][draw(0, TILES - 1)];
        struct tile_record faults[] = {{0}, *record, *record, *record};
        faults[1].stamp--;
        faults[2].was_read = 0;
        faults[3].unit = MAX_UNITS;
        *record = faults[draw(0, COUNT_OF(faults) - 1)];
        assert_int_equal(judge_played(trial % 2), played.count - 1);
        assert_found(1, DEFECT_DROPPED_WORK, NO_UNIT);
    }
}

TEST(where_units_are_not_known_the_products_vote_and_no_unit_is_named)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        play_sound_round(draw(4, MAX_PRODUCTS), draw(1, 8));
        const uint32_t product = draw(0, played.count - 1);
        harm_record(&records[product][draw(0, TILES - 1)], draw(HARM_DIGEST, HARM_NAN), 1);
        assert_int_equal(judge_played_by(trial % 2, false), played.count);
        assert_found(1, DEFECT_WRONG_RESULT, NO_UNIT);
        assert_int_equal(found.defects[0].product, played.first_product + product);
    }
}

TEST(tiles_that_move_in_mid_round_are_followed_and_reported_at_their_new_place)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        play_sound_round(draw(4, MAX_PRODUCTS), 1);
        const uint32_t across = played.tiles_across = draw(1, 3), down = TILES / across;
        played.shift = (struct tile_shift){draw(0, down - 1), draw(0, across - 1)};
        played.shifted = played.count / 2;
        for (uint32_t product = played.count - played.shifted; product < played.count; product++) {
            for (uint32_t tile = 0; tile < TILES; tile++) {
                struct tile_record *moved =
                    &records[product][(tile / across + played.shift.down) % down * across +
                                      (tile % across + played.shift.across) % across];
                *moved = records[0][tile];
                moved->stamp = stamp_of(played.first_product + product);
            }
        }
        assert_int_equal(judge_played_by(false, false), played.count);
        assert_int_equal(found.count, 0);
        const uint32_t place = draw(0, TILES - 1);
        harm_record(&records[played.count - 1][place], HARM_DIGEST, 1);
        judge_played_by(false, false);
        assert_found(1, DEFECT_WRONG_RESULT, NO_UNIT);
        assert_int_equal(found.defects[0].tile, place);
    }
}

int test_vote(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_unit_that_had_only_a_tile_of_padding_is_not_verified),
        cmocka_unit_test(a_sound_round_is_verified_whole),
        cmocka_unit_test(one_wrong_tile_is_found_with_its_place_and_unit),
        cmocka_unit_test(a_unit_that_errs_often_is_blamed_each_time_and_alone),
        cmocka_unit_test(a_unit_that_repeats_itself_has_one_vote),
        cmocka_unit_test(a_tie_is_a_failure_that_blames_no_unit),
        cmocka_unit_test(an_error_that_all_units_share_blames_none),
        cmocka_unit_test(a_unit_that_agrees_only_with_itself_verifies_nothing_without_the_oracle),
        cmocka_unit_test(where_units_are_not_known_the_products_vote_and_no_unit_is_named),
        cmocka_unit_test(tiles_that_move_in_mid_round_are_followed_and_reported_at_their_new_place),
        cmocka_unit_test(a_lost_write_names_its_unit_and_a_tile_counts_once),
        cmocka_unit_test(a_mismatch_is_laid_to_the_reader_if_any_other_unit_finds_the_tile_intact),
        cmocka_unit_test(a_record_that_is_blank_old_unread_or_absurd_is_dropped_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
