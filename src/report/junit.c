/* JUnit XML: a suite for each run, with a case for each row, each device and the whole job. */
#include <math.h>
#include <stdlib.h>

#include "core/transfers.h"
#include "kiln.h"
#include "report/compare.h"
#include "report/html/markup.h"
#include "report/rows.h"
#include "report/runs.h"
#include "report/transfers.h"

struct tally {
    size_t tests, failures, errors;
};

struct suite {
    FILE *out; /* NULL while the cases are only counted */
    const json_t *document;
    json_t *names; /* how often each has been used */
    struct tally tally;
};

struct test_case {
    const char *device; /* empty for the whole job */
    struct phrase name;
    const json_t *judged; /* a row, a device or the document */
    const json_t *findings;
    bool is_row;
};

/* A finding does not name its row, and in a check one device has several kinds of row. */
static int fit_of(const json_t *finding, const json_t *row)
{
    const bool is_of_copies = is_reading(row) || text_is(row, "test", "transfers");
    const bool is_of_peers = text_is(row, "params.stage", "peers");
    const char *code = is_of_peers ? CODE_CORRUPT_PEER_COPY : CODE_CORRUPT_TRANSFER;
    const bool tells_of_copies = says(finding, "code", CODE_CORRUPT_TRANSFER) ||
                                 says(finding, "code", CODE_CORRUPT_PEER_COPY);
    return 2 * text_is(finding, "dtype", text_at(row, "params.dtype")) +
           (is_of_copies ? says(finding, "code", code) : !tells_of_copies);
}

/* The finding that is most likely to explain the verdict, or NULL. */
static const json_t *reason_for(const struct test_case *test)
{
    const kiln_verdict verdict = verdict_of(test->judged);
    const char *severity = verdict == KILN_FAIL    ? "fail"
                           : verdict == KILN_ERROR ? "error"
                                                   : "warning";
    const json_t *reason = NULL;
    size_t index;
    const json_t *finding;
    json_array_foreach (test->findings, index, finding) {
        if (text_is(finding, "severity", severity) &&
            (!reason ||
             (test->is_row && fit_of(finding, test->judged) > fit_of(reason, test->judged))))
            reason = finding;
    }
    return reason;
}

static void put_findings(FILE *out, const json_t *findings)
{
    size_t index;
    const json_t *finding;
    json_array_foreach (findings, index, finding) {
        markup_put(out, "%s (%s)", text_at(finding, "severity"), text_at(finding, "code"));
        if (*text_at(finding, "device"))
            markup_put(out, ", device %s", text_at(finding, "device"));
        markup_put(out, ": %s %s\n", text_at(finding, "message"), text_at(finding, "advice"));
    }
}

static void put_details(const struct suite *suite, const struct test_case *test)
{
    const json_t *device = device_with_id(suite->document, test->device);
    if (test->is_row) {
        const struct row_figure figure = row_figure(test->judged, device);
        if (!isnan(figure.value))
            markup_put(suite->out, "%.5g %s\n", figure.value, figure.unit);
        markup_put(suite->out, "%s", row_coverage(test->judged).text);
        return;
    }
    if (*test->device)
        markup_put(suite->out, "%s %s %s\n", text_at(device, "name"), text_at(device, "uuid"),
                   text_at(device, "pci"));
    put_findings(suite->out, test->findings);
}

/* CI systems follow a case by its name, and merge those that share one. */
static void put_name(const struct suite *suite, const struct test_case *test)
{
    struct phrase group = {"gpukiln"};
    phrase_add_text(&group, ".%s", suite->document, "command");
    struct phrase host = {""};
    phrase_add_text(&host, ".%.100s", suite->document, "host.name");
    for (char *dot = host.text; *dot && (dot = strchr(dot + 1, '.'));)
        *dot = '_';
    phrase_add(&group, "%s%s%s", host.text, *test->device ? ".device-" : "", test->device);
    char key[2 * sizeof group];
    snprintf(key, sizeof key, "%s %s", group.text, test->name.text);
    const size_t uses = (size_t)json_integer_value(json_object_get(suite->names, key)) + 1;
    json_object_set_new_nocheck(suite->names, key, json_integer((json_int_t)uses));
    markup_put(suite->out, "<testcase classname=\"%s\" name=\"%s", group.text, test->name.text);
    markup_put(suite->out, uses > 1 ? " #%zu\"" : "\"", uses);
}

static void put_time(FILE *out, double seconds)
{
    fprintf(out, " time=\"%.3f\"", seconds > 0 && seconds < 1e9 ? seconds : 0);
}

/* INCOMPLETE is an error too, since CI systems let a skipped test pass. */
static void add_case(struct suite *suite, struct test_case test)
{
    const kiln_verdict verdict = verdict_of(test.judged);
    suite->tally.tests++;
    suite->tally.failures += verdict == KILN_FAIL;
    suite->tally.errors += verdict != KILN_FAIL && verdict != KILN_PASS;
    if (!suite->out)
        return;
    put_name(suite, &test);
    put_time(suite->out, number_at(test.judged, "metrics.seconds"));
    const char *element = verdict == KILN_PASS   ? "system-out"
                          : verdict == KILN_FAIL ? "failure"
                                                 : "error";
    fprintf(suite->out, "><%s", element);
    const json_t *reason = verdict == KILN_PASS ? NULL : reason_for(&test);
    if (verdict != KILN_PASS)
        markup_put(suite->out, " type=\"%s\" message=\"%s\"", kiln_verdict_name(verdict),
                   reason ? text_at(reason, "message") : kiln_verdict_name(verdict));
    fputc('>', suite->out);
    put_details(suite, &test);
    fprintf(suite->out, "</%s></testcase>\n", element);
}

/* The copies that passed are counted in the row of their stage. A curve has thousands. */
static void add_rows(struct suite *suite, const char *device, const json_t *findings)
{
    json_t *rows = entries_with(json_at(suite->document, "results"), "device", device);
    size_t index;
    const json_t *row;
    json_array_foreach (rows, index, row) {
        if (!is_reading(row) || verdict_of(row) != KILN_PASS)
            add_case(suite, (struct test_case){device, row_title(row), row, findings, true});
    }
    json_decref(rows);
}

static void add_cases(struct suite *suite)
{
    const json_t *findings = json_at(suite->document, "findings");
    add_case(suite, (struct test_case){"", {"verdict"}, suite->document, findings, false});
    add_rows(suite, "", findings);
    size_t index;
    const json_t *device;
    json_array_foreach (json_at(suite->document, "devices"), index, device) {
        const char *id = text_at(device, "id");
        if (!*id || !*text_at(device, "verdict"))
            continue;
        json_t *its_own = entries_with(findings, "device", id);
        add_case(suite, (struct test_case){id, {"verdict"}, device, its_own, false});
        add_rows(suite, id, its_own);
        json_decref(its_own);
    }
}

static struct tally tally_of(const json_t *document, struct tally before)
{
    struct suite suite = {.document = document, .tally = before};
    add_cases(&suite);
    return suite.tally;
}

static void put_tally(FILE *out, struct tally tally)
{
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", tally.tests, tally.failures,
            tally.errors);
}

static void put_suite(FILE *out, const json_t *document, json_t *names)
{
    const char *host = text_at(document, "host.name");
    markup_put(out, "<testsuite name=\"gpukiln %s%s%s\"", text_at(document, "command"),
               *host ? " on " : "", host);
    if (*host)
        markup_put(out, " hostname=\"%s\"", host);
    /* The format has no place for the zone, which is UTC. */
    const char *started = text_at(document, "started");
    char timestamp[sizeof "2000-01-01T00:00:00"];
    if (snprintf(timestamp, sizeof timestamp, "%s", started) > 0)
        markup_put(out, " timestamp=\"%s\"", timestamp);
    put_tally(out, tally_of(document, (struct tally){0}));
    fputs(" skipped=\"0\"", out);
    put_time(out, number_at(document, "seconds"));
    fputs(">\n", out);
    add_cases(&(struct suite){.out = out, .document = document, .names = names});
    fputs("</testsuite>\n", out);
}

char *kiln_result_junit(const kiln_result *result)
{
    if (result && text_is(sole_run_of(result->document), "command", "compare"))
        return compare_junit(sole_run_of(result->document));
    struct markup xml;
    if (!result || !markup_begin(&xml))
        return NULL;
    json_t *documents = json_array();
    json_array_extend(documents, json_at(result->document, "runs"));
    /* A report's own suite is for the files that it could not read. */
    if (json_array_size(documents) == 0 || json_array_size(json_at(result->document, "findings")))
        json_array_insert(documents, 0, result->document);
    struct tally tally = {0};
    for (size_t i = 0; i < json_array_size(documents); i++)
        tally = tally_of(json_array_get(documents, i), tally);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gpukiln\"", xml.out);
    put_tally(xml.out, tally);
    fputs(">\n", xml.out);
    json_t *names = json_object();
    for (size_t i = 0; i < json_array_size(documents); i++)
        put_suite(xml.out, json_array_get(documents, i), names);
    fputs("</testsuites>", xml.out);
    json_decref(names);
    json_decref(documents);
    char *text = markup_end(&xml);
    if (tally.tests > 0)
        return text;
    free(text);
    return NULL;
}
