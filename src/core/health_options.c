/* The options that set the health rules' limits. */
#include <math.h>
#include <strings.h>

#include "core/option_values.h"

#define LOWEST_STOP_CELSIUS 20
#define HIGHEST_STOP_CELSIUS 120
#define MOST_LANES 32
#define MOST_GENERATION 9

static OPTION_PARSER(set_strict)
{
    return parse_either(text, "yes", "no", &settings->limits.is_strict);
}

static OPTION_PARSER(set_max_temp)
{
    double *celsius = &settings->limits.celsius;
    *celsius = INFINITY;
    if (parse_either(text, "off", "none", &(bool){0}))
        return true;
    return parse_celsius(text, celsius) &&
           ((*celsius >= LOWEST_STOP_CELSIUS && *celsius <= HIGHEST_STOP_CELSIUS) ||
            problem_usage(problem, "the limit lies between %d and %d C", LOWEST_STOP_CELSIUS,
                          HIGHEST_STOP_CELSIUS));
}

/* What is given takes the place of all three defaults. */
static OPTION_PARSER(set_max_slowdown)
{
    struct limits *limits = &settings->limits;
    limits->slowdown_part = limits->slowdown_seconds = 0;
    limits->unbroken_slowdown_seconds = INFINITY;
    text = trimmed(text);
    if (parse_either(text, "0", "0%", &(bool){0}) || parse_percentage(text, &limits->slowdown_part))
        return true;
    if (parse_fraction(text, &(double){0}) || parse_count(text, &(uint64_t){0}))
        return problem_usage(problem, "'%.80s' could be a part or a time", text);
    return parse_seconds(text, &limits->slowdown_seconds);
}

static OPTION_PARSER(set_max_corrected)
{
    return parse_count(text, &settings->limits.corrected_errors);
}

static OPTION_PARSER(set_min_power_limit)
{
    settings->limits.power_limit_part = 0;
    return parse_either(text, "0", "0%", &(bool){0}) ||
           parse_fraction(text, &settings->limits.power_limit_part);
}

static OPTION_PARSER(set_min_lanes)
{
    uint64_t *lanes = &settings->limits.lanes;
    text = trimmed(text);
    return parse_count(text + (*text == 'x' || *text == 'X'), lanes) && *lanes >= 1 &&
           *lanes <= MOST_LANES;
}

static OPTION_PARSER(set_min_generation)
{
    uint64_t *generation = &settings->limits.generation;
    text = trimmed(text);
    return parse_count(strncasecmp(text, "gen", 3) == 0 ? text + 3 : text, generation) &&
           *generation >= 1 && *generation <= MOST_GENERATION;
}

static OPTION_PARSER(set_max_frozen)
{
    return parse_time(text, &settings->limits.frozen_seconds, problem);
}

static OPTION_PARSER(set_max_tenants)
{
    return parse_count(text, &settings->limits.tenants);
}

static const struct option_row ROWS[] = {
    {"strict", NULL, "fail on warnings about a GPU's health", "yes or no", set_strict,
     .commands = FOR_SENSORS},
    {"max-slowdown", "LIMIT",
     "allow this part or time of thermal or hardware slowdown (default: 10%)", "25%, 30s or 0",
     set_max_slowdown, .commands = FOR_SENSORS},
    {"max-corrected", "N", "allow this many new corrected ECC errors (default: 0)", "100",
     set_max_corrected, .commands = FOR_SENSORS},
    {"min-power-limit", "PART",
     "allow a power limit down to this part of the default (default: 100%)", "80%",
     set_min_power_limit, .commands = FOR_SENSORS},
    {"min-lanes", "N", "allow a PCIe link this narrow under load (default: its full width)",
     "8 or x8", set_min_lanes, .commands = FOR_SENSORS},
    {"min-generation", "N", "allow this generation of PCIe during copies (default: its best)",
     "4 or gen4", set_min_generation, .commands = FOR_SENSORS},
    {"max-frozen", "T", "allow the temperature to ignore a rise in power this long (default: 30s)",
     "2m", set_max_frozen, .commands = FOR_SENSORS},
    {"max-temp", "C", "stop the load at this temperature, or off (default: the card's limit)",
     "85, 85C or off", set_max_temp, .commands = FOR_LOADS},
    {"max-tenants", "N", "allow this many other processes on a GPU (default: 0)", "1",
     set_max_tenants, .commands = FOR_LOADS},
};

const struct option_table HEALTH_OPTIONS = {ROWS, COUNT_OF(ROWS), NULL, FOR_SENSORS};
