/* Runs a command through the public library, and prints its result as JSON.
 * Usage: run_job COMMAND [--OPTION[=VALUE]]... */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kiln.h>

int main(int count, char **words)
{
    kiln_job *job = kiln_job_new();
    bool is_valid = job && count > 1;
    for (int i = 2; is_valid && i < count; i++) {
        char *value = words[i] + strspn(words[i], "-");
        const char *option = strsep(&value, "=");
        is_valid = kiln_job_set(job, option, value);
    }
    kiln_result *result = NULL;
    const kiln_verdict verdict = is_valid ? kiln_job_run(job, words[1], &result) : KILN_USAGE;
    char *json = kiln_result_json(result);
    fputs(json ? json : kiln_job_message(job), json ? stdout : stderr);
    free(json);
    kiln_result_free(result);
    kiln_job_free(job);
    return (int)verdict;
}
