/* What is amiss with a host as a whole, and which hosts are missing. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/transfers.h"
#include "fleet/conduct.h"
#include "fleet/outcomes.h"

/* The ranks of one job start within this time. That one passed says nothing of another's GPU. */
#define LEAST_SECONDS_TO_A_NEW_JOB 60
#define LOOK_FOR_A_CARD                                                                            \
    "Look for a result that is missing, and then for the card, with lspci -d 10de:."

static bool is_a_gpu(const struct fleet_card *card)
{
    return strncmp(text_in(card->last->device, "id"), "cpu", 3) != 0;
}

/* The slices of one card count once. */
static size_t count_gpus(const struct host *host)
{
    size_t count = 0;
    const char *last_pci = "";
    for (size_t i = 0; i < host->card_count; i++) {
        const struct fleet_card *card = &host->cards[i];
        if (card->successor || !is_a_gpu(card))
            continue;
        const char *pci = text_in(card->last->device, "pci");
        count += !*pci || strcasecmp(pci, last_pci) != 0;
        last_pci = pci;
    }
    return count;
}

static const char *const OF_AN_UNTESTED_GPU[] = {"gpu-missing", "too-few-gpus", "mig-untested",
                                                 "fewer-gpus-than-named", NULL};

/* A card that has left the bus for good is no longer missed by a run. */
static bool could_mend(const struct saved_run *pass, struct blemish blemish)
{
    const json_t *cause = blemish.outcome->cause;
    const bool is_of_a_path = says(cause, "code", CODE_CORRUPT_PEER_COPY);
    const bool lacked_a_card = (blemish.outcome->verdict == KILN_FAIL && !is_of_a_path) ||
                               has_code_among(cause, OF_AN_UNTESTED_GPU);
    return pass->start >= blemish.run->start + LEAST_SECONDS_TO_A_NEW_JOB &&
           pass->sighting_count >= blemish.run->sighting_count + lacked_a_card;
}

static void judge_runs(json_t *document, const struct host *host)
{
    struct conduct conduct = {0};
    bool had_devices = false;
    for (size_t i = host->run_count; i-- > 0;) {
        const struct saved_run *run = host->runs[i];
        had_devices |= run->sighting_count > 0;
        if (run->outcome.verdict != KILN_PASS)
            conduct_add_blemish(&conduct, (struct blemish){run, &run->outcome}, could_mend);
        else if (run->is_test && !run->is_injected && run->sighting_count > 0)
            conduct_add_pass(&conduct, run);
    }
    conduct_report(document, (struct subject){.host = host}, &conduct);
    if (had_devices || conduct.standing.run)
        return;
    const struct saved_run *last = host->runs[host->run_count - 1];
    struct problem problem;
    problem_set(&problem, KILN_INCOMPLETE, "untested", "Its %s tested no device.",
                run_name(last).text);
    problem_advise(&problem, "Run `gpukiln check` on it, without --inject.");
    fleet_report(document, (struct subject){.host = host, .path = last->path}, &problem);
}

static double gpus_in(const struct saved_run *run)
{
    size_t count = 0;
    for (size_t i = 0; i < run->sighting_count; i++)
        count += says(run->sightings[i].device, "kind", "gpu");
    return (double)count;
}

static double gpus_in_sight(const struct saved_run *run)
{
    return isnan(run->host_gpus) ? gpus_in(run) : run->host_gpus;
}

/* An old PASS must not stand for a card that has vanished since. But a job sees only the GPUs that
 * it was given, so a run that saw half of them or fewer may be a second test of those. */
static void look_for_card(struct comparison *comparison, const struct fleet_card *card, size_t gpus)
{
    const struct saved_run *own = card->last->run;
    const struct saved_run *without = NULL;
    kiln_verdict verdict = KILN_PASS;
    for (size_t i = card->host->run_count; i-- > 0 && verdict == KILN_PASS;) {
        const struct saved_run *run = card->host->runs[i];
        const double seen = gpus_in_sight(run);
        const bool saw_fewer = seen < gpus_in_sight(own);
        if (run->start < own->start + LEAST_SECONDS_TO_A_NEW_JOB ||
            (!saw_fewer && seen > gpus_in(run)))
            break;
        const bool saw_most = 2 * seen > (double)gpus;
        const bool has_looked = seen > 0 || !isnan(run->host_gpus);
        if (!has_looked || !(saw_most || saw_fewer))
            continue;
        if (saw_most || seen == 0 || seen < (double)comparison->expected->gpus)
            verdict = KILN_INCOMPLETE;
        without = verdict != KILN_PASS || !without ? run : without;
    }
    if (!without)
        return;
    struct problem problem;
    problem_set(&problem, verdict, "card-absent", "The host's %s did not see it.",
                run_name(without).text);
    problem_advise(&problem,
                   "See whether it has left the bus, and test the whole host again. If it "
                   "was taken out, leave its old results out.");
    fleet_warn(comparison->document, (struct subject){.card = card, .path = without->path},
               &problem);
}

static const struct group *group_of_gpus(const struct host *host)
{
    for (size_t i = 0; i < host->card_count; i++) {
        if (!host->cards[i].successor && is_a_gpu(&host->cards[i]))
            return host->cards[i].group;
    }
    return NULL;
}

/* Boyer and Moore's vote, whose second round counts the votes for the winner of the first. */
struct ballot {
    size_t gpus, lead;
    size_t votes, voters;
};

static void vote(struct ballot *ballot, size_t gpus, bool is_second_round)
{
    if (is_second_round) {
        ballot->votes += gpus == ballot->gpus;
        ballot->voters++;
        return;
    }
    ballot->gpus = ballot->lead == 0 ? gpus : ballot->gpus;
    ballot->lead = gpus == ballot->gpus ? ballot->lead + 1 : ballot->lead - 1;
}

/* With half of the usual number or fewer it may be of another build, and only joins the roll. */
static void judge_count(json_t *document, const struct host *host, size_t gpus, size_t usual,
                        struct roll *smaller)
{
    if (gpus > 0 && 2 * gpus <= usual) {
        char name[128];
        snprintf(name, sizeof name, "%.80s (%zu of %zu)", host->name, gpus, usual);
        roll_add(smaller, name);
        return;
    }
    struct problem problem;
    problem_set(&problem, KILN_INCOMPLETE, "too-few-gpus",
                "Its results have %zu GPU%s, and most like hosts have %zu.", gpus, plural(gpus),
                usual);
    problem_advise(&problem, gpus > 0 ? LOOK_FOR_A_CARD " If it is built so, give --expect-gpus."
                                      : LOOK_FOR_A_CARD);
    fleet_report(document, (struct subject){.host = host}, &problem);
}

/* Each host is set against those with its model, and one with no GPU against them all. */
static void find_short_hosts(struct comparison *comparison)
{
    const struct census *census = &comparison->census;
    const size_t groups = comparison->rankings.group_count;
    struct ballot *ballots = calloc(groups + 1, sizeof *ballots);
    struct roll shorter = {0};
    for (int round = 0; ballots && round < 3; round++) {
        for (const struct host *host = census->hosts; host < census->hosts + census->host_count;
             host++) {
            const struct group *group = group_of_gpus(host);
            const struct ballot *own = &ballots[group ? group->index : groups];
            const size_t gpus = count_gpus(host);
            if (host->card_count > 0 && round < 2)
                vote(&ballots[groups], gpus, round == 1);
            if (group && round < 2)
                vote(&ballots[group->index], gpus, round == 1);
            if (host->card_count > 0 && round == 2 && 2 * own->votes > own->voters &&
                gpus < own->gpus)
                judge_count(comparison->document, host, gpus, own->gpus, &shorter);
        }
    }
    free(ballots);
    if (shorter.count == 0)
        return;
    struct problem problem;
    problem_set(&problem, KILN_PASS, "fewer-gpus", "Most like hosts have more GPUs than %s.",
                roll_end(&shorter));
    problem_advise(&problem,
                   "A card may have left the bus. With --expect-gpus, such a host does not pass.");
    fleet_warn(comparison->document, (struct subject){0}, &problem);
}

static void judge_host(struct comparison *comparison, const struct host *host)
{
    json_t *document = comparison->document;
    const size_t gpus = count_gpus(host);
    json_object_set_new(host->entry, "gpus", json_integer((json_int_t)gpus));
    judge_runs(document, host);
    for (size_t i = 0; !host->is_ambiguous && i < host->card_count; i++) {
        if (!host->cards[i].successor && card_is_whole(&host->cards[i]))
            look_for_card(comparison, &host->cards[i], gpus);
    }
    struct problem problem;
    if (gpus < comparison->expected->gpus && host->entry) {
        problem_set(&problem, KILN_INCOMPLETE, "too-few-gpus",
                    "Its results have %zu GPU%s, and %" PRIu64 " were expected.", gpus,
                    plural(gpus), comparison->expected->gpus);
        problem_advise(&problem, LOOK_FOR_A_CARD);
        fleet_report(document, (struct subject){.host = host}, &problem);
    }
    if (host->is_ambiguous) {
        problem_set(&problem, KILN_PASS, "shared-host-name",
                    "Several machines bear this name: two cards had one PCI address at one time.");
        problem_advise(&problem,
                       "Go by the UUIDs, or give each machine or container its own name.");
        fleet_warn(document, (struct subject){.host = host}, &problem);
    }
}

static struct roll roll_of(const json_t *names)
{
    struct roll roll = {0};
    for (size_t i = 0; i < json_array_size(names); i++)
        roll_add(&roll, json_string_value(json_array_get(names, i)));
    return roll;
}

static void find_missing_hosts(struct comparison *comparison, const json_t *reported)
{
    const struct host_list *expected = &comparison->expected->hosts;
    json_t *document = comparison->document;
    json_t *missing = host_list_missing(expected, reported);
    json_t *unexpected = host_list_unexpected(expected, reported);
    struct roll absent = roll_of(missing);
    struct roll extra = roll_of(unexpected);
    json_decref(unexpected);
    json_object_set_new(document, "missing_hosts", missing);
    const size_t count = json_object_size(reported);
    const size_t lacking = expected->count > count ? expected->count - count : 0;
    if (expected->count || expected->names)
        json_object_set_new(
            json_object_get(document, "summary"), "missing_hosts",
            json_integer((json_int_t)(lacking > absent.count ? lacking : absent.count)));

    struct problem problem;
    if (absent.count > 0 || lacking > 0) {
        if (absent.count >= lacking)
            problem_set(&problem, KILN_INCOMPLETE, "missing-hosts", "There is no result from %s.",
                        roll_end(&absent));
        else
            problem_set(&problem, KILN_INCOMPLETE, "missing-hosts",
                        "There are results from only %zu of %" PRIu64 " hosts.", count,
                        expected->count);
        problem_advise(
            &problem,
            "A host that never reports may have crashed under the load. See the launcher's log.");
        fleet_report(document, (struct subject){0}, &problem);
    }
    if (extra.count > 0)
        problem_set(&problem, KILN_PASS, "unexpected-hosts", "--expect-hosts does not name %s.",
                    roll_end(&extra));
    else if (expected->count && count > expected->count)
        problem_set(&problem, KILN_PASS, "unexpected-hosts",
                    "There are results from %zu hosts, and %" PRIu64 " were expected.", count,
                    expected->count);
    else
        return;
    fleet_warn(document, (struct subject){0}, &problem);
}

void hosts_judge(struct comparison *comparison)
{
    const struct census *census = &comparison->census;
    json_t *reported = json_object();
    for (const struct host *host = census->hosts; host < census->hosts + census->host_count;
         host++) {
        judge_host(comparison, host);
        if (host->entry)
            json_object_set_nocheck(reported, host->key, json_object_get(host->entry, "name"));
    }
    if (comparison->expected->gpus == 0)
        find_short_hosts(comparison);
    find_missing_hosts(comparison, reported);
    json_decref(reported);
}
