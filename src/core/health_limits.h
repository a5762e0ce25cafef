/* What the health rules allow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct limits {
    bool is_strict;
    double celsius; /* 0 for the card's own limit; may be infinite */
    /* A slowdown may take the larger of a part of the load and a time, and no unbroken time longer
     * than the third. */
    double slowdown_part, slowdown_seconds, unbroken_slowdown_seconds;
    uint64_t corrected_errors;
    double power_limit_part;    /* of the card's default */
    uint64_t lanes, generation; /* 0 for the most that the card and its slot have */
    double frozen_seconds;
    uint64_t tenants;
};

#define DEFAULT_LIMITS                                                                             \
    ((struct limits){.slowdown_part = 0.1,                                                         \
                     .slowdown_seconds = 1,                                                        \
                     .unbroken_slowdown_seconds = 60,                                              \
                     .power_limit_part = 1,                                                        \
                     .frozen_seconds = 30})
