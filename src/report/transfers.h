/* What the summary says of a bandwidth test. */
#pragma once

#include "core/quantity.h"
#include "report/text.h"

/* Whether a row is one measurement, which is shown with its stage's row. */
bool is_reading(const json_t *row);

/* The rest of the line of a "transfers" row, and its measurements. */
void print_transfers(FILE *out, const json_t *document, const json_t *row);

/* The rows of copies between GPUs, in a group for each matrix. The caller frees them. */
json_t *peer_rows_by_kind(const json_t *document);

void print_peer_matrices(FILE *out, const json_t *document);

/* One of a row's "curves", with a plot of its `readings` if there are any. */
void print_curve(FILE *out, const json_t *curve, const json_t *readings);

/* As it would be typed: "32 MB", "4 GiB". */
struct byte_text format_size(double bytes);
