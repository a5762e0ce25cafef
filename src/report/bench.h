/* What the summary says of `bench`. A series is the rows of one variant on one device. */
#pragma once

#include "report/text.h"

/* The document's rows that have a count of particles. The caller frees them. */
json_t *counted_rows(const json_t *document);

/* "fp64, 3D, realistic layout, items of 1024", as far as the row has them, each after a comma. */
void print_form(FILE *out, const json_t *row);

/* Time per particle against count, for a list of series. */
void print_scaling_plot(FILE *out, const json_t *all_series);

bool wants_exaparty(const json_t *document);
void print_exaparty(FILE *out, const json_t *document);
