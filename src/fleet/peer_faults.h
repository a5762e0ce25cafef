/* Whom wrong data between the GPUs of a run points at. */
#pragma once

#include "fleet/saved_run.h"

/* Marks the run, and the sightings at the ends of the paths that failed. Gives the one that is an
 * end of them all, if it failed with two others or more. Otherwise NULL: the fault may be anywhere.
 */
struct sighting *peer_faults_trace(struct saved_run *run, const json_t *document,
                                   const json_t *places);
