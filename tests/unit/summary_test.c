/* The text of a result that is given as a document. */
#include "testing.h"

#include <stdlib.h>

#include "core/document.h"

static void assert_says(const char *members, const char *words)
{
    json_t *text = json_sprintf("{\"devices\": [{\"id\": \"0\"}], %s}", members);
    kiln_result result = {json_loads(json_string_value(text), 0, NULL)};
    assert_non_null(result.document);
    char *summary = kiln_result_text(&result, false);
    if (!strstr(summary, words))
        fail_msg("%s\nis not in\n%s", words, summary);
    free(summary);
    json_decref(result.document);
    json_decref(text);
}

#define ROW(params)                                                                                \
    "\"results\": [{\"device\": \"0\", \"metrics\": {\"tflops\": 1400}, \"params\": {" params "}}" \
    "]"

TEST(a_row_names_its_kernel_and_counts_integers_as_operations)
{
    assert_says(ROW("\"dtype\": \"int8\", \"engine\": \"tuned\", \"kernel\": \"wgmma\""),
                ", tuned wgmma: 1400.0 TOP/s");
    assert_says(ROW("\"dtype\": \"fp8\", \"engine\": \"cublas\""), ", cublas: 1400.0 TFLOP/s");
}

TEST(a_plot_follows_the_readings_and_shows_their_gaps)
{
    assert_says(
        ROW("") ", \"telemetry\": [{\"device\": \"0\", \"time_s\": [0, 3, 6, 9, 12, 15, 19],"
                "\"power_w\": [0, 100, 150, null, 400, 200, 200]}]",
        "         power, W\n"
        "    400 |            :::\n"
        "        |            :::\n"
        "        |      ...   :::::::\n"
        "      0 |___::::::   :::::::\n"
        "         0               19s\n");
}

int test_summary(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_names_its_kernel_and_counts_integers_as_operations),
        cmocka_unit_test(a_plot_follows_the_readings_and_shows_their_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
