/* What a saved result says of each of its devices, and of its host. */
#pragma once

#include "fleet/saved_run.h"

/* `places` leads from a device's id to its index among the run's sightings. */
void outcomes_find(struct saved_run *run, const json_t *document, const json_t *places);

/* NULL if the run has no such device. */
struct sighting *sighting_named(const struct saved_run *run, const json_t *places, const char *id);

/* `codes` ends with NULL. */
bool has_code_among(const json_t *finding, const char *const *codes);
