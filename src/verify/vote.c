#include "verify/vote.h"

#include <stdlib.h>

enum {
    MARK_DISPUTED = 1,
    MARK_SECOND_UNIT = 2,
};

struct ballot {
    stored_sum written;
    uint32_t digest;
    uint32_t product;
    uint16_t unit;
    bool malformed;
    bool already_reported;
};

/* A run of sorted ballots that give the same answer. */
struct digest_group {
    uint32_t first, end;
    uint32_t units;
    bool could_be_right;
};

struct tile_vote {
    struct judge *judge;
    const struct round *round;
    const uint32_t *expected;
    struct defect_sink sink;
};

bool judge_init(struct judge *judge, uint32_t tiles, uint32_t padding_tiles, uint32_t max_products,
                bool knows_units)
{
    *judge = (struct judge){
        .tiles = tiles,
        .padding_tiles = padding_tiles,
        .knows_units = knows_units,
        .tile_marks = malloc(tiles),
        .ballots = malloc(max_products * sizeof(struct ballot)),
    };
    return judge->tile_marks && judge->ballots;
}

void judge_free(struct judge *judge)
{
    free(judge->tile_marks);
    free(judge->ballots);
}

static void report(const struct tile_vote *vote, struct defect defect)
{
    defect.product += vote->round->first_product;
    vote->sink.take(vote->sink.context, &defect);
}

/* Where a product has the tile that the round's first has at `tile`. */
static uint32_t place_of(const struct tile_vote *vote, uint32_t product, uint32_t tile)
{
    const struct round *round = vote->round;
    if (product < round->count - round->shifted)
        return tile;
    const uint32_t across = round->tiles_across;
    return (tile / across + round->shift.down) * across % vote->judge->tiles +
           (tile + round->shift.across) % across;
}

static bool was_done(const struct tile_vote *vote, const struct tile_record *record,
                     uint32_t product)
{
    return record->stamp == stamp_of(vote->round->first_product + product) &&
           record->was_read == 1 && record->unit < MAX_UNITS;
}

/* The unit that signed a record also stored the tile, even where cuBLAS computed it. It is blamed
 * only if a second unit confirms the mismatch, or if it was its own reader. */
static struct defect explain_mismatch(const struct tile_record *record, uint32_t product,
                                      uint32_t tile)
{
    if (was_misread(record))
        return (struct defect){DEFECT_MISREAD, product, tile, record->reader, false};
    const bool is_certain = record->found_changed || record->reader == record->unit;
    return (struct defect){DEFECT_LOST_WRITE, product, tile, is_certain ? record->unit : NO_UNIT,
                           false};
}

/* Compares a product with the round's first, in one pass through memory. False if the device
 * skipped any of it. */
static bool screen_product(const struct tile_vote *vote, uint32_t product)
{
    struct judge *judge = vote->judge;
    const struct tile_record *firsts = vote->round->records;
    const struct tile_record *records = firsts + (size_t)product * judge->tiles;
    bool whole = true;
    for (uint32_t tile = 0; tile < judge->tiles; tile++) {
        const uint32_t place = place_of(vote, product, tile);
        const struct tile_record *record = &records[place];
        if (!was_done(vote, record, product)) {
            report(vote, (struct defect){DEFECT_DROPPED_WORK, product, place, NO_UNIT, false});
            whole = false;
            continue;
        }
        if (record->read_back != record->written)
            report(vote, explain_mismatch(record, product, place));
        const uint32_t digest = vote->expected ? vote->expected[tile] : firsts[tile].digest;
        if (record->malformed || record->digest != digest ||
            record->written != firsts[tile].written)
            judge->tile_marks[tile] |= MARK_DISPUTED;
        if (judge->knows_units ? record->unit != firsts[tile].unit : product > 0)
            judge->tile_marks[tile] |= MARK_SECOND_UNIT;
        judge->units_seen[record->unit] |= place < judge->tiles - judge->padding_tiles;
    }
    return whole;
}

static int compare_answers(const struct ballot *one, const struct ballot *other)
{
    if (one->digest != other->digest)
        return one->digest < other->digest ? -1 : 1;
    if (one->written != other->written)
        return one->written < other->written ? -1 : 1;
    return one->malformed - other->malformed;
}

static int compare_ballots(const void *left, const void *right)
{
    const struct ballot *one = left;
    const struct ballot *other = right;
    const int order = compare_answers(one, other);
    if (order != 0)
        return order;
    return one->unit != other->unit ? one->unit - other->unit
                                    : (int)one->product - (int)other->product;
}

static uint32_t collect_ballots(const struct tile_vote *vote, uint32_t tile)
{
    struct judge *judge = vote->judge;
    uint32_t count = 0;
    for (uint32_t product = 0; product < vote->round->count; product++) {
        const struct tile_record *record =
            &vote->round->records[(size_t)product * judge->tiles + place_of(vote, product, tile)];
        if (was_done(vote, record, product))
            judge->ballots[count++] = (struct ballot){
                .written = record->written,
                .digest = record->digest,
                .product = product,
                .unit = judge->knows_units ? record->unit : 0,
                .malformed = record->malformed != 0,
                .already_reported = record->read_back != record->written,
            };
    }
    qsort(judge->ballots, count, sizeof *judge->ballots, compare_ballots);
    return count;
}

static struct digest_group group_at(const struct tile_vote *vote, uint32_t tile, uint32_t first,
                                    uint32_t count)
{
    const struct ballot *ballots = vote->judge->ballots;
    struct digest_group group = {
        .first = first,
        .end = first + 1,
        .units = 1,
        .could_be_right = !ballots[first].malformed &&
                          (!vote->expected || ballots[first].digest == vote->expected[tile]),
    };
    for (; group.end < count && compare_answers(&ballots[first], &ballots[group.end]) == 0;
         group.end++)
        group.units += ballots[group.end].unit != ballots[group.end - 1].unit;
    return group;
}

static bool is_stronger(struct digest_group one, struct digest_group other)
{
    return one.units != other.units ? one.units > other.units
                                    : one.end - one.first > other.end - other.first;
}

/* An error that several units share has another cause, and a tie proves no one wrong. */
static bool is_to_blame(const struct tile_vote *vote, struct digest_group loser,
                        struct digest_group winner)
{
    if (!vote->judge->knows_units || loser.units > 1 || vote->round->bad_inputs)
        return false;
    return vote->judge->ballots[loser.first].malformed ||
           winner.units > (loser.could_be_right ? 1U : 0U);
}

static bool is_changed_only_by_shift(const struct tile_vote *vote, uint32_t tile, uint32_t count)
{
    const struct round *round = vote->round;
    if (round->shifted == 0 || count != round->count)
        return false;
    const struct digest_group one = group_at(vote, tile, 0, count);
    if (one.end == count)
        return false;
    const struct digest_group other = group_at(vote, tile, one.end, count);
    const struct ballot *ballots = vote->judge->ballots;
    const uint32_t first_shifted = round->count - round->shifted;
    for (uint32_t i = 1; i < count; i++) {
        if (((ballots[i].product < first_shifted) == (ballots[0].product < first_shifted)) !=
            (i < one.end))
            return false;
    }
    return other.end == count && one.could_be_right && other.could_be_right;
}

/* Units are counted, not products: a faulty unit that repeats itself has one vote. */
static void hold_vote(const struct tile_vote *vote, uint32_t tile)
{
    const uint32_t count = collect_ballots(vote, tile);
    if (is_changed_only_by_shift(vote, tile, count)) {
        vote->judge->tiles_changed_by_shift++;
        return;
    }
    struct digest_group winner = {0};
    for (struct digest_group each = {0}; each.end < count;) {
        each = group_at(vote, tile, each.end, count);
        if (each.could_be_right && is_stronger(each, winner))
            winner = each;
    }
    for (struct digest_group each = {0}; each.end < count;) {
        each = group_at(vote, tile, each.end, count);
        if (each.end == winner.end)
            continue;
        const bool to_blame = is_to_blame(vote, each, winner);
        for (uint32_t i = each.first; i < each.end; i++) {
            const struct ballot *ballot = &vote->judge->ballots[i];
            report(vote,
                   (struct defect){DEFECT_WRONG_RESULT, ballot->product,
                                   place_of(vote, ballot->product, tile),
                                   to_blame ? ballot->unit : NO_UNIT, ballot->already_reported});
        }
    }
}

uint32_t judge_round(struct judge *judge, const struct round *round, const uint32_t *expected,
                     struct defect_sink sink)
{
    const struct tile_vote vote = {judge, round, expected, sink};
    memset(judge->tile_marks, 0, judge->tiles);
    uint32_t verified = 0;
    for (uint32_t product = 0; product < round->count; product++)
        verified += screen_product(&vote, product);
    for (uint32_t tile = 0; tile < judge->tiles; tile++) {
        if (judge->tile_marks[tile] & MARK_DISPUTED)
            hold_vote(&vote, tile);
        /* A unit that agrees only with itself has proved nothing. */
        if (!expected && !(judge->tile_marks[tile] & MARK_SECOND_UNIT))
            verified = 0;
    }
    return round->bad_inputs ? 0 : verified;
}
