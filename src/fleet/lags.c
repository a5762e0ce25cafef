#include "fleet/lags.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define SLOW_CARD_ADVICE                                                                           \
    "Check its cooling, clocks and power limit, and test it again. If it stays slow, replace it."
#define SLOW_LINK_ADVICE                                                                           \
    "Reseat it, and check its slot, riser and cables. If it is slow in another slot too, replace " \
    "it."

/* Other users of a host have cost a healthy link 36% from one run to the next. A lost generation,
 * or half of the lanes, costs 50%. */
#define PART_LEFT_BY_A_BUSY_HOST 0.55

static void note_lag(struct laggard *laggard, const struct card_reading *reading, bool is_history)
{
    const double expected = is_history ? reading->earlier : reading->ranking->median;
    const double score = card_reading_score(reading, expected);
    if (laggard->count++ == 0 || score < laggard->score)
        *laggard = (struct laggard){reading, is_history, expected, score, laggard->count};
}

static void weigh(struct lags *all, const struct card_reading *reading)
{
    struct laggard *excused = !reading->figure->is_decisive             ? &all->indecisive
                              : sighting_had_company(reading->sighting) ? &all->in_company
                                                                        : NULL;
    if (reading->lag == LAG_OF_CARD)
        note_lag(excused ? excused : &all->behind_group, reading, false);
    else if (reading->figure->reaches_the_host &&
             reading->figure->value > PART_LEFT_BY_A_BUSY_HOST * reading->earlier)
        excused = &all->indecisive;
    if (reading->has_slowed && !(excused && reading->lag == LAG_OF_CARD))
        note_lag(excused ? excused : &all->behind_itself, reading, true);
    if (reading->figure->is_decisive && !isnan(reading->ranking->median))
        note_lag(&all->lowest, reading, false);
    if (reading->longer)
        all->slow_for_longer = reading;
}

struct lags lags_of(const struct fleet_card *card)
{
    struct lags all = {0};
    for (size_t i = 0; i < card->reading_count; i++)
        weigh(&all, &card->readings[i]);
    return all;
}

/* What else the runs say that could explain it. */
static void add_hints(char *text, size_t size, const struct card_reading *reading, bool is_history)
{
    struct roll warnings = {0};
    const char *code;
    json_t *mark;
    json_object_foreach (reading->sighting->warnings, code, mark)
        roll_add(&warnings, code);
    const char *driver = text_in(reading->sighting->run->heading, "driver");
    const char *old_driver = is_history ? text_in(reading->before->run->heading, "driver") : driver;
    size_t length = strlen(text);
    if (strcmp(driver, old_driver) != 0 && *driver && *old_driver)
        snprintf(text + length, size - length, " The driver went from %.20s to %.20s.", old_driver,
                 driver);
    length = strlen(text);
    if (warnings.count > 0)
        snprintf(text + length, size - length, " Its run warned of %s.", roll_end(&warnings));
}

static struct problem word_lag(const struct laggard *laggard, kiln_verdict verdict,
                               const char *code)
{
    const struct card_reading *reading = laggard->reading;
    const bool is_history = laggard->is_history;
    char yardstick[64] = "its own earlier runs";
    if (!is_history)
        snprintf(yardstick, sizeof yardstick, "%zu like card%s", reading->ranking->counted,
                 plural(reading->ranking->counted));
    char others[64] = "";
    if (laggard->count > 1)
        snprintf(others, sizeof others, " It lags in %zu more figure%s.", laggard->count - 1,
                 plural(laggard->count - 1));
    struct problem problem;
    problem_set(&problem, verdict, code,
                "Its %s gave %.5g %s, %.1f%% below the median of %s, %.5g.%s",
                json_string_value(reading->ranking->name), reading->figure->value,
                text_in(reading->ranking->about, "unit"),
                -percent_from(reading->figure->value, laggard->expected), yardstick,
                laggard->expected, others);
    add_hints(problem.message, sizeof problem.message, reading, is_history);
    return problem;
}

static struct subject subject_of(const struct laggard *laggard)
{
    return (struct subject){.card = laggard->reading->card,
                            .path = laggard->reading->sighting->run->path};
}

void reasons_add(struct reasons *reasons, const char *code, const char *why)
{
    const size_t length = strlen(reasons->why);
    snprintf(reasons->why + length, sizeof reasons->why - length, "%s%s", length ? "; " : "", why);
    reasons->codes = reasons->codes ? reasons->codes : json_array();
    json_array_append_new(reasons->codes, json_string(code));
}

static void report_outlier(json_t *document, const struct laggard *laggard, struct reasons *reasons)
{
    const struct card_reading *reading = laggard->reading;
    const bool is_history = laggard->is_history;
    if (!reading)
        return;
    struct problem problem =
        word_lag(laggard, KILN_FAIL, is_history ? "slower-than-before" : "slower-than-group");
    problem_advise(&problem, reading->figure->crosses_a_link ? SLOW_LINK_ADVICE : SLOW_CARD_ADVICE);
    fleet_report(document, subject_of(laggard), &problem);

    const double percent = percent_from(reading->figure->value, laggard->expected);
    json_t *outlier =
        card_names(reading->card, "device", json_object_get(reading->card->entry, "id"));
    json_object_update_new(
        outlier,
        json_pack("{s:s, s:O, s:O, s:f, s:f, s:o, s:o}", "against",
                  is_history ? "earlier" : "group", "measurement", reading->ranking->name, "unit",
                  json_object_get(reading->ranking->about, "unit"), "value", reading->figure->value,
                  "median", laggard->expected, "percent_from_median", json_rounded(percent, 2),
                  "score", json_rounded(laggard->score, 2)));
    json_array_append_new(json_object_get(document, "outliers"), outlier);

    char why[200];
    snprintf(why, sizeof why, "%s %.1f%% below its %s", json_string_value(reading->ranking->name),
             -percent, is_history ? "earlier runs" : "group");
    reasons_add(reasons, problem.code, why);
    reasons->score = fmin(reasons->score, laggard->score);
}

static void report_excused(json_t *document, const struct lags *all)
{
    struct problem problem;
    if (all->in_company.reading) {
        problem = word_lag(&all->in_company, KILN_INCOMPLETE, "slow-while-shared");
        problem_advise(&problem, "Another program was using it. Test it again on its own.");
        fleet_report(document, subject_of(&all->in_company), &problem);
    }
    if (all->indecisive.reading) {
        problem = word_lag(&all->indecisive, KILN_PASS, "slow-host-figure");
        problem_advise(
            &problem, "That figure depends on the host, or on other work, as much as on the card.");
        fleet_warn(document, subject_of(&all->indecisive), &problem);
    }
}

static void report_longer_run(json_t *document, const struct card_reading *reading)
{
    if (!reading)
        return;
    const struct saved_run *run = reading->longer->run;
    struct problem problem;
    problem_set(
        &problem, KILN_PASS, "slow-earlier",
        "In its %s, its %s was %.1f%% below the median. Only a much shorter run came since.",
        run_name(run).text, json_string_value(reading->ranking->name),
        -percent_from(reading->longer_value, reading->ranking->median));
    problem_advise(&problem, "A card may slow down only once it is hot. Repeat the long run.");
    fleet_warn(document, (struct subject){.card = reading->card, .path = run->path}, &problem);
}

void lags_report(json_t *document, const struct lags *all, struct reasons *reasons)
{
    report_outlier(document, &all->behind_group, reasons);
    report_outlier(document, &all->behind_itself, reasons);
    report_excused(document, all);
    report_longer_run(document, all->slow_for_longer);
}
