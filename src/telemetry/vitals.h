/* What the health rules need to know of a card's samples, besides their summary: how long things
 * lasted, and what came in a row. */
#pragma once

#include "core/health_limits.h"
#include "telemetry/card_list.h"
#include "telemetry/sample.h"

enum slowdown {
    SLOWDOWN_THERMAL,
    SLOWDOWN_HARDWARE,
    SLOWDOWN_POWER_CAP, /* which is normal */
    SLOWDOWN_COUNT,
};

enum {
    MOST_XID_KINDS = 64
};

struct spell {
    bool was_seen, is_on;
    double seconds, unbroken, longest;
};

/* A reading that counts only when it comes twice in a row. */
struct streak {
    bool is_on, is_confirmed;
    double value; /* the latest that counted */
};

struct vitals {
    /* The caller sets these. The rest starts as zeros. */
    struct limits limits;
    struct card card;
    bool is_passive; /* the load, if any, is another program's */
    bool is_slice, is_cpu;
    bool is_known_to_nvml;

    /* Slowdown is weighed against the whole test, and not against one short step of it. */
    double earlier_seconds, earlier_slowdown_seconds[SLOWDOWN_COUNT];
    double last_time;
    struct {
        double celsius, since_watts, smooth_watts, seconds;
    } thermometer;

    struct vitals_of_step {
        bool card_is_lost;
        double seconds; /* in which the clock reasons were known */
        bool has_reasons;
        struct spell slowdowns[SLOWDOWN_COUNT];
        struct streak too_hot, narrow_link, slow_link, tenants;
        uint32_t tenant_pids[SAMPLE_PIDS];
        double frozen_celsius, frozen_watts; /* the rise in power; 0 if it was never frozen */
        uint32_t xid_kinds;
        struct xid_count xids[MOST_XID_KINDS];
    } step;
};

/* `reasons` is a reading of SENSOR_CLOCK_REASONS. */
bool is_slowed(double reasons, enum slowdown kind);

void vitals_add(struct vitals *vitals, const struct sample *sample, bool under_load);
void vitals_begin_step(struct vitals *vitals);

/* Adds the times of slowdown to a row's metrics. */
void vitals_summarise(const struct vitals *vitals, json_t *metrics);

/* The limits in force, whether given or the card's own. */
double vitals_stop_celsius(const struct vitals *vitals);
double vitals_least_lanes(const struct vitals *vitals);
double vitals_least_generation(const struct vitals *vitals);
