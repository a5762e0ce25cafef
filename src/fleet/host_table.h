/* A table with a column of hosts: CSV, Markdown, or what sinfo and kubectl print. */
#pragma once

#include "core/problem.h"

/* Starts as zeros, which is no table. */
struct host_table {
    int columns, host_column;
    char separator;   /* 0 for runs of spaces */
    bool is_of_sinfo; /* where a partition with no nodes has a short row */
};

/* False, and the table is as it was, if the line has no heading for hosts. */
bool host_table_take_header(struct host_table *table, const char *line);

/* Of the row that begins at `text`. A quoted cell may have line breaks. */
size_t host_table_row_length(const struct host_table *table, const char *text);

/* Cuts the row's hosts out of it. They may be "". NULL if the row does not fit the header. */
char *host_table_hosts(const struct host_table *table, char *row, struct problem *problem);

/* In place, with its spaces. */
char *unquoted(char *word);
