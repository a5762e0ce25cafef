#include "fleet/host_file.h"

#include <string.h>
#include <strings.h>
#include <time.h>

#include "fleet/host_table.h"

#define DIGITS "0123456789"

struct layout {
    struct host_table table;
    bool is_past_header;
    bool is_in_settings; /* a section of Ansible's that lists no hosts */
};

/* From root@node1, kubectl's node/node1, and node1:8 with its slots or its port. */
static char *bare_name(char *word)
{
    word = unquoted(word);
    char *mark = strrchr(word, '@');
    word = mark ? mark + 1 : strncmp(word, "node/", 5) == 0 ? word + 5 : word;
    mark = strrchr(word, ':');
    if (mark && !mark[1 + strspn(mark + 1, DIGITS)])
        *mark = '\0';
    return word;
}

static bool consists_of(const char *word, const char *letters)
{
    return !word[strspn(word, letters)];
}

static bool begins_with(const char *word, const char *start)
{
    return strncasecmp(word, start, strlen(start)) == 0;
}

static bool is_an_address(const char *word)
{
    const bool has_two_colons = strchr(word, ':') != strrchr(word, ':');
    return consists_of(word, DIGITS ".") ||
           (has_two_colons && consists_of(word, DIGITS "abcdefABCDEF:."));
}

/* The loopback and multicast lines of /etc/hosts. */
static bool is_no_hosts_address(const char *address)
{
    return begins_with(address, "127.") || begins_with(address, "::") ||
           begins_with(address, "fe00:") || begins_with(address, "ff");
}

/* Up to a setting, an address or the mark of a continued line. A number is one of slots. */
static bool take_names(struct host_names *names, char *word, char *rest, struct problem *problem)
{
    for (; word && !strpbrk(word, "=\\"); word = host_pattern_next(&rest)) {
        if (consists_of(word, DIGITS))
            continue;
        if (is_an_address(word))
            break;
        if (*(word = bare_name(word)) && !host_pattern_expand(names, word, problem))
            return false;
    }
    return true;
}

/* Results have the name that a host gives itself, which need not be Slurm's name for it. */
static bool take_slurm_nodes(struct host_names *names, char *line, struct problem *problem)
{
    char *setting = strcasestr(line, "NodeHostname=");
    char *rest = strchr(setting ? setting : line, '=') + 1;
    char *word = host_pattern_next(&rest);
    return !word || strcasecmp(word, "default") == 0 || take_names(names, word, rest, problem);
}

static bool take_words(struct host_names *names, char *line, struct problem *problem)
{
    line[strcspn(line, "#")] = '\0';
    line += strspn(line, " \t");
    if (begins_with(line, "NodeName="))
        return take_slurm_nodes(names, line, problem);
    if (begins_with(line, "include "))
        return problem_usage(problem, "The file that it includes may list hosts. Give the file "
                                      "that has them, or what sinfo prints.");
    char *word = host_pattern_next(&line);
    if (word && strcmp(word, "-") == 0)
        word = host_pattern_next(&line);
    if (!word || !is_an_address(word))
        return take_names(names, word, line, problem);
    /* As in /etc/hosts, where the further names are the same host's. */
    char *name = host_pattern_next(&line);
    return is_no_hosts_address(word) ||
           host_pattern_expand(names, name && !strchr(name, '=') ? name : word, problem);
}

static bool is_a_section(const char *line)
{
    const char *end = line + strcspn(line, "]\"',");
    return *line == '[' && *end == ']' && consists_of(end + 1, " \t");
}

/* Excel may name its separator first, and sinfo -l gives the time. */
static bool is_a_preamble(const char *line)
{
    return begins_with(line, "sep=") || strptime(line, "%a %b %d %T %Y", &(struct tm){0});
}

static bool take_line(struct host_names *names, struct layout *layout, char *line,
                      struct problem *problem)
{
    if (layout->table.columns > 0) {
        char *hosts = host_table_hosts(&layout->table, line, problem);
        return hosts && take_words(names, hosts, problem);
    }
    /* The first column of a table may be headed #. */
    const bool is_numbered = !layout->is_past_header && *line == '#' && strspn(line + 1, ",;\t");
    if (is_numbered && host_table_take_header(&layout->table, line))
        return true;
    line[strcspn(line, "#")] = '\0';
    const char *start = line + strspn(line, " \t");
    if (is_a_section(start))
        layout->is_in_settings = strstr(line, ":vars]") || strstr(line, ":children]");
    if (!*start || *start == ';' || is_a_section(start) || layout->is_in_settings ||
        is_a_preamble(start))
        return true;
    const bool is_first = !layout->is_past_header;
    layout->is_past_header = true;
    if (!(is_first || strpbrk(line, ",;\t|")) || !host_table_take_header(&layout->table, line))
        return take_words(names, line, problem);
    /* The title would be taken for a host. */
    return is_first ||
           problem_usage(problem, "This header is not first. Begin the lines above it with #.");
}

static bool take_array(struct host_names *names, const json_t *array, struct problem *problem)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *name = json_string_value(json_array_get(array, i));
        if (!name)
            return problem_usage(problem, "A JSON list of hosts holds only their names.");
        if (!host_pattern_expand(names, name, problem))
            return false;
    }
    return true;
}

bool host_file_parse(struct host_names *names, char *text, const char *path,
                     struct problem *problem)
{
    json_t *json = json_loads(text, 0, NULL);
    if (json) {
        const bool is_taken = take_array(names, json, problem);
        json_decref(json);
        return is_taken;
    }
    struct layout layout = {0};
    for (size_t number = 1; *text; number++) {
        char *line = text;
        text += host_table_row_length(&layout.table, text);
        const size_t ending = strncmp(text, "\r\n", 2) == 0 ? 2 : *text != '\0';
        *text = '\0';
        text += ending;
        struct problem reason;
        if (!take_line(names, &layout, line, &reason))
            return problem_usage(problem, "%.200s, line %zu: %.250s", path, number, reason.message);
    }
    return true;
}
