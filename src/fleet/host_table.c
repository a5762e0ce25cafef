#include "fleet/host_table.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The likeliest first. sinfo's NODES is a count. */
static const char *const HEADINGS[] = {
    "nodelist", "hostname",  "hostnames", "host name", "host_name", "host", "hosts",
    "nodename", "node name", "node_name", "node",      "name",      "nodes"};

/* A quote counts only at the start of a cell, so that 19" is text. */
static size_t cell_length(const char *cell, char separator)
{
    const char *end = cell + strspn(cell, " ");
    while (*end == '"' && strchr(end + 1, '"'))
        end = strchr(end + 1, '"') + 1;
    return (size_t)(end - cell) + strcspn(end, (char[]){'\r', '\n', separator, '\0'});
}

static char *next_cell(char separator, char **rest)
{
    if (!separator)
        return strtok_r(NULL, " \t", rest);
    char *cell = *rest;
    if (!cell)
        return NULL;
    char *end = cell + cell_length(cell, separator);
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return cell;
}

char *unquoted(char *word)
{
    word += strspn(word, " \t\"'");
    for (size_t end = strlen(word); end > 0 && strchr(" \t\"'", word[end - 1]); end--)
        word[end - 1] = '\0';
    return word;
}

bool host_table_take_header(struct host_table *table, const char *line)
{
    struct host_table found = {.separator = line[strcspn(line, ",;\t|")]};
    size_t best = COUNT_OF(HEADINGS);
    char *copy = strdup(line);
    char *rest = copy;
    for (char *cell; copy && (cell = next_cell(found.separator, &rest)); found.columns++) {
        cell = unquoted(cell);
        for (size_t i = 0; i < best; i++) {
            if (strcasecmp(cell, HEADINGS[i]) == 0) {
                best = i;
                found.host_column = found.columns;
            }
        }
    }
    free(copy);
    if (best == COUNT_OF(HEADINGS))
        return false;
    found.is_of_sinfo = best == 0 && !found.separator;
    *table = found;
    return true;
}

size_t host_table_row_length(const struct host_table *table, const char *text)
{
    if (!table->separator)
        return strcspn(text, "\r\n");
    size_t length = cell_length(text, table->separator);
    while (text[length] == table->separator)
        length += 1 + cell_length(text + length + 1, table->separator);
    return length;
}

/* A row may begin with a cell such as #4711. */
static bool is_a_comment(const struct host_table *table, const char *row)
{
    row += strspn(row, " ");
    return *row == '#' && (!table->separator || row[1] == ' ' || !strchr(row, table->separator));
}

char *host_table_hosts(const struct host_table *table, char *row, struct problem *problem)
{
    char *nothing = row + strlen(row);
    /* Markdown has a rule under its header. */
    if (!row[strspn(row, " \t,;|-:")] || is_a_comment(table, row))
        return nothing;
    char *hosts = nothing;
    int columns = 0;
    for (char *cell; (cell = next_cell(table->separator, &row)); columns++)
        hosts = columns == table->host_column ? unquoted(cell) : hosts;
    if (*hosts || columns == table->columns || table->is_of_sinfo)
        return hosts;
    problem_usage(problem, "This row does not line up with the header, and has no host under it.");
    return NULL;
}
