/* The supervisor's line to the watcher, the one child that reads the sensors of all the cards. */
#pragma once

#include "device/facts.h"
#include "run/child.h"
#include "telemetry/sample.h"

struct card_watch {
    char uuid[UUID_TEXT];
    const struct child *line;
    uint32_t index;
    uint32_t requests;       /* the first sample counts as one */
    double last_full_sample; /* its time; the samples since repeat its list of processes */
};

/* The payload of MESSAGE_SAMPLE. */
struct card_sample {
    uint32_t index;
    struct sample sample;
};

/* Starts the child for these cards, which need only their UUIDs. */
bool card_watches_start(struct child *line, struct card_watch *watches, uint32_t count,
                        double interval, bool in_process, struct problem *problem);

/* Asks for a full sample, and returns the `request` that it will carry. */
uint32_t card_watch_request(struct card_watch *watch, bool listed);
