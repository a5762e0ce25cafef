#include "fleet/ranking.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/quantity.h"
#include "core/speeds.h"
#include "core/statistics.h"

/* Turns a median deviation into the standard deviation of a normal distribution. */
#define NORMAL_SCALE 1.4826
/* Of the median. A set of equal figures would otherwise put any other infinitely far away. */
#define LEAST_DEVIATION 0.001
/* Iglewicz and Hoaglin's bound for an outlier. */
#define FAR_SCORE 3.5
/* So that a figure right on the limit is within it, however it was rounded. */
#define HAIR 1e-9

enum {
    LEAST_FOR_A_SLOT = 5,
    LEAST_FOR_A_SCATTER = 5,
};

/* A figure with where it comes from. */
struct source {
    const struct sighting *sighting;
    const struct figure *figure;
    size_t age; /* the place of its sighting among the card's */
};

struct builder {
    struct rankings *rankings;
    const json_t *catalogue;
    json_t *group_places, *ranking_places; /* by key_text() */
    double tolerance;
    /* Scratch, with room for any card and for any ranking. */
    struct source *sources;
    double *values;
    struct card_reading **members;
};

bool sighting_had_company(const struct sighting *sighting)
{
    return json_object_get(sighting->warnings, "other-tenant") != NULL;
}

static bool sets_the_standard(const struct sighting *sighting)
{
    return sighting->outcome.verdict == KILN_PASS && !sighting_had_company(sighting);
}

static bool is_low(const struct builder *builder, double value, double expected)
{
    return value < expected * (1 - builder->tolerance - HAIR);
}

/* Gives the index of the key, which is `*count`, counted up, if it is new. */
static size_t place_of(json_t *places, uint64_t key, size_t *count)
{
    const struct key_text text = key_text(key);
    const json_t *place = json_object_get(places, text.text);
    if (place)
        return (size_t)json_integer_value(place);
    json_object_set_new(places, text.text, json_integer((json_int_t)*count));
    return (*count)++;
}

static struct group *group_of(struct builder *builder, const struct sighting *sighting)
{
    struct rankings *rankings = builder->rankings;
    struct group *group =
        &rankings->groups[place_of(builder->group_places, sighting->model, &rankings->group_count)];
    group->model = group->model ? group->model : sighting->device;
    return group;
}

static struct ranking *ranking_of(struct builder *builder, struct source source)
{
    struct rankings *rankings = builder->rankings;
    const uint64_t key = source.figure->key;
    struct ranking *ranking =
        &rankings->items[place_of(builder->ranking_places, key, &rankings->count)];
    if (ranking->count == 0) {
        struct group *group = group_of(builder, source.sighting);
        ranking->about = json_object_get(builder->catalogue, key_text(key).text);
        *(group->last ? &group->last->next : &group->first) = ranking;
        group->last = ranking;
    }
    return ranking;
}

static int by_key_and_age(const void *one, const void *other)
{
    const struct source *a = one;
    const struct source *b = other;
    return a->figure->key != b->figure->key ? ORDER(a->figure->key, b->figure->key)
                                            : ORDER(a->age, b->age);
}

/* Of one card and one key, the oldest first. */
static struct card_reading reading_of(struct builder *builder, const struct source *sources,
                                      size_t count)
{
    const struct source now = sources[count - 1];
    struct card_reading reading = {.sighting = now.sighting, .figure = now.figure, .earlier = NAN};
    size_t earlier = 0;
    for (const struct source *each = sources; each < sources + count - 1; each++) {
        const bool is_rewired =
            now.figure->crosses_a_link && strcasecmp(text_in(each->sighting->device, "pci"),
                                                     text_in(now.sighting->device, "pci")) != 0;
        if (each->sighting->run != now.sighting->run && sets_the_standard(each->sighting) &&
            !is_rewired) {
            builder->values[earlier++] = each->figure->value;
            reading.before = each->sighting;
        }
        if (now.sighting->run->seconds <
                LEAST_PART_OF_A_FAILED_RUN * each->sighting->run->seconds &&
            each->figure->is_decisive && !each->figure->crosses_a_link) {
            reading.longer = each->sighting;
            reading.longer_value = each->figure->value;
        }
    }
    if (earlier > 0)
        reading.earlier = sort_for_median(builder->values, earlier);
    return reading;
}

static int as_measured(const void *one, const void *other)
{
    const struct card_reading *a = one;
    const struct card_reading *b = other;
    return a->sighting != b->sighting ? saved_run_order(a->sighting->run, b->sighting->run)
                                      : ORDER(a->figure, b->figure);
}

static void read_card(struct builder *builder, struct fleet_card *card)
{
    struct source *sources = builder->sources;
    const struct sighting *whole = card->last;
    bool is_tested = false;
    size_t count = 0;
    for (size_t age = 0; age < card->sighting_count; age++) {
        const struct sighting *sighting = card->sightings[age];
        /* A share has fewer units, and a card that CUDA could not see has none. */
        if (!strchr(text_in(sighting->device, "id"), '@') &&
            json_is_number(json_object_get(sighting->device, "units")))
            whole = sighting;
        is_tested |= sighting->figure_count > 0;
        for (size_t i = 0; i < sighting->figure_count; i++)
            sources[count++] = (struct source){sighting, &sighting->figures[i], age};
    }
    card->model = whole->model;
    card->group = group_of(builder, whole);
    card->group->card_count++;
    card->group->tested_count += is_tested;

    qsort(sources, count, sizeof *sources, by_key_and_age);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && sources[end].figure->key == sources[start].figure->key)
            end++;
        card->readings[card->reading_count++] = reading_of(builder, sources + start, end - start);
    }
    qsort(card->readings, card->reading_count, sizeof *card->readings, as_measured);
    for (struct card_reading *each = card->readings; each < card->readings + card->reading_count;
         each++) {
        each->card = card;
        each->ranking = ranking_of(builder, (struct source){each->sighting, each->figure, 0});
        each->next = each->ranking->first;
        each->ranking->first = each;
        each->ranking->count++;
    }
}

double card_reading_score(const struct card_reading *reading, double expected)
{
    const struct ranking *ranking = reading->ranking;
    return (reading->figure->value - expected) /
           fmax(ranking->deviation, LEAST_DEVIATION * expected);
}

/* In a check each GPU sends only to the next, so a slow link slows its card's sender too. That
 * sender is known by a copy into it that is sound, and a copy out of its peer that is not. */
static bool is_held_back_by_peer(const struct builder *builder, const struct card_reading *reading,
                                 double expected)
{
    const struct figure *own = reading->figure;
    const struct saved_run *run = reading->sighting->run;
    bool receives_well = false;
    bool peer_sends_badly = false;
    for (int i = 0; own->peer >= 0 && i < (int)run->sighting_count; i++) {
        const struct sighting *sender = &run->sightings[i];
        for (size_t each = 0; each < sender->figure_count; each++) {
            const struct figure *sent = &sender->figures[each];
            if (sent->key != own->key || sent->peer < 0)
                continue;
            const bool is_slow = is_low(builder, sent->value, expected);
            receives_well |= !is_slow && &run->sightings[sent->peer] == reading->sighting;
            peer_sends_badly |= is_slow && i == own->peer;
        }
    }
    return receives_well && peer_sends_badly;
}

/* Where healthy cards scatter widely, a figure must stand out from that scatter too. */
static bool lags(const struct builder *builder, const struct card_reading *reading, double expected)
{
    const bool scatters =
        !reading->figure->is_decisive || reading->figure->is_contended ||
        (reading->figure->reaches_the_host && reading->ranking->counted >= LEAST_FOR_A_SCATTER);
    return is_low(builder, reading->figure->value, expected) &&
           (!scatters || card_reading_score(reading, expected) < -FAR_SCORE) &&
           !is_held_back_by_peer(builder, reading, expected);
}

static int by_slot(const void *one, const void *other)
{
    return strcasecmp(card_place((*(struct card_reading *const *)one)->card),
                      card_place((*(struct card_reading *const *)other)->card));
}

/* A board may wire some slots more poorly than others. Only the slots of laggards are looked at. */
static void excuse_slots(struct builder *builder, struct ranking *ranking)
{
    json_t *slots = json_object();
    for (const struct card_reading *each = ranking->first; each; each = each->next) {
        if (each->lag != LAG_NONE)
            json_object_set(slots, card_place(each->card), json_true());
    }
    struct card_reading **members = builder->members;
    size_t count = 0;
    for (struct card_reading *each = ranking->first; each && json_object_size(slots);
         each = each->next) {
        if (card_is_whole(each->card) && json_object_get(slots, card_place(each->card)))
            members[count++] = each;
    }
    json_decref(slots);
    qsort((void *)members, count, sizeof(struct card_reading *), by_slot);
    for (size_t start = 0, end = 0; start < count; start = end) {
        size_t counted = 0;
        for (; end < count && by_slot((void *)&members[start], (void *)&members[end]) == 0; end++) {
            if (sets_the_standard(members[end]->sighting))
                builder->values[counted++] = members[end]->figure->value;
        }
        const double median =
            counted >= LEAST_FOR_A_SLOT ? sort_for_median(builder->values, counted) : NAN;
        for (size_t i = start; is_low(builder, median, ranking->median) && i < end; i++) {
            if (members[i]->lag != LAG_NONE && !is_low(builder, members[i]->figure->value, median))
                members[i]->lag = LAG_OF_SLOT;
        }
    }
}

static void judge_ranking(struct builder *builder, struct ranking *ranking)
{
    bool crosses_a_link = false;
    double *values = builder->values;
    ranking->least = ranking->most = NAN;
    for (const struct card_reading *each = ranking->first; each; each = each->next) {
        crosses_a_link |= each->figure->crosses_a_link;
        ranking->least = fmin(ranking->least, each->figure->value);
        ranking->most = fmax(ranking->most, each->figure->value);
        if (sets_the_standard(each->sighting))
            values[ranking->counted++] = each->figure->value;
    }
    ranking->median = ranking->counted > 0 ? sort_for_median(values, ranking->counted) : NAN;
    for (size_t i = 0; i < ranking->counted; i++)
        values[i] = fabs(values[i] - ranking->median);
    ranking->deviation =
        ranking->counted > 0 ? NORMAL_SCALE * sort_for_median(values, ranking->counted) : NAN;
    for (struct card_reading *each = ranking->first; each; each = each->next) {
        each->lag = lags(builder, each, ranking->median) ? LAG_OF_CARD : LAG_NONE;
        each->has_slowed = lags(builder, each, each->earlier);
        if (each->lag != LAG_NONE || !is_low(builder, each->longer_value, ranking->median))
            each->longer = NULL;
    }
    if (crosses_a_link)
        excuse_slots(builder, ranking);
}

static json_int_t count_use(json_t *uses, const char *name)
{
    const json_int_t count = json_integer_value(json_object_get(uses, name)) + 1;
    json_object_set_new(uses, name, json_integer(count));
    return count;
}

/* "bf16 burn"; where several have that label, "bf16 burn 4096"; and then "bf16 burn 4096 #2". */
static void name_rankings(const struct group *group)
{
    json_t *labels = json_object();
    json_t *names = json_object();
    for (const struct ranking *ranking = group->first; ranking; ranking = ranking->next)
        count_use(labels, text_in(ranking->about, "label"));
    for (struct ranking *ranking = group->first; ranking; ranking = ranking->next) {
        const char *label = text_in(ranking->about, "label");
        const bool is_shared = json_integer_value(json_object_get(labels, label)) > 1;
        const double bytes = number_at(ranking->about, "params.bytes");
        const double size = fmax(number_at(ranking->about, "params.size"),
                                 number_at(ranking->about, "params.particles"));
        char name[128];
        if (is_shared && bytes > 0)
            snprintf(name, sizeof name, "%s %s", label, format_bytes(bytes).text);
        else if (is_shared && size > 0)
            snprintf(name, sizeof name, "%s %.15g", label, size);
        else
            snprintf(name, sizeof name, "%s", label);
        const long long use = count_use(names, name);
        ranking->name = use > 1 ? json_sprintf("%s #%lld", name, use) : json_string(name);
    }
    json_decref(labels);
    json_decref(names);
}

static void build(struct builder *builder, struct census *census)
{
    struct rankings *rankings = builder->rankings;
    struct card_reading *next = rankings->readings;
    for (struct fleet_card *card = census->cards; card < census->cards + census->card_count;
         card++) {
        card->readings = next;
        if (!card->successor)
            read_card(builder, card);
        next += card->reading_count;
    }
    for (size_t i = 0; i < rankings->count; i++)
        judge_ranking(builder, &rankings->items[i]);
    for (size_t i = 0; i < rankings->group_count; i++)
        name_rankings(&rankings->groups[i]);
}

bool rankings_build(struct rankings *all, struct census *census, const json_t *catalogue,
                    double tolerance)
{
    /* Only what is written of these costs any memory. */
    size_t figures = 1;
    for (size_t i = 0; i < census->sighting_count; i++)
        figures += census->sightings[i]->figure_count;
    all->groups = calloc(census->sighting_count + 1, sizeof *all->groups);
    all->items = calloc(json_object_size(catalogue) + 1, sizeof *all->items);
    all->readings = calloc(figures, sizeof *all->readings);
    struct builder builder = {
        all,
        catalogue,
        json_object(),
        json_object(),
        tolerance,
        calloc(figures, sizeof *builder.sources),
        calloc(figures, sizeof *builder.values),
        (struct card_reading **)calloc(figures, sizeof(struct card_reading *))};
    const bool has_room = all->groups && all->items && all->readings && builder.group_places &&
                          builder.ranking_places && builder.sources && builder.values &&
                          builder.members;
    if (has_room)
        build(&builder, census);
    json_decref(builder.group_places);
    json_decref(builder.ranking_places);
    free(builder.sources);
    free(builder.values);
    free((void *)builder.members);
    return has_room;
}

void rankings_free(struct rankings *all)
{
    for (size_t i = 0; i < all->count; i++)
        json_decref(all->items[i].name);
    free(all->groups);
    free(all->items);
    free(all->readings);
}
