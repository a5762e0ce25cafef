#include "telemetry/vitals.h"

#include <math.h>
#include <string.h>

#include "core/document.h"
#include "telemetry/history.h"
#include "telemetry/nvml_api.h"

/* Some drivers give a margin in place of the temperature at which a card slows down. */
#define LOWEST_CREDIBLE_SLOWDOWN 80
#define HIGHEST_CREDIBLE_SLOWDOWN 110
#define FALLBACK_STOP_CELSIUS 95
#define BUSY_PERCENT 20
/* A rise in power that any cooler must feel: this part of the limit, or this many watts. */
#define TELLING_PART 0.25
#define TELLING_WATTS 150.0

double vitals_stop_celsius(const struct vitals *vitals)
{
    const unsigned own = vitals->card.slowdown_celsius;
    if (vitals->limits.celsius > 0)
        return vitals->limits.celsius;
    return own >= LOWEST_CREDIBLE_SLOWDOWN && own <= HIGHEST_CREDIBLE_SLOWDOWN
               ? own
               : FALLBACK_STOP_CELSIUS;
}

double vitals_least_lanes(const struct vitals *vitals)
{
    return vitals->limits.lanes > 0 ? (double)vitals->limits.lanes : vitals->card.best_link_lanes;
}

double vitals_least_generation(const struct vitals *vitals)
{
    return vitals->limits.generation > 0 ? (double)vitals->limits.generation
                                         : vitals->card.best_link_generation;
}

static void follow_streak(struct streak *streak, bool is_on, double value)
{
    if (is_on && streak->is_on) {
        streak->is_confirmed = true;
        streak->value = value;
    }
    streak->is_on = is_on;
}

/* A sample stands for half of the time on either side of it. */
static void follow_spell(struct spell *spell, bool is_on, double lap)
{
    const bool goes_on = is_on && spell->is_on;
    spell->seconds += lap * (is_on + spell->is_on) / 2;
    spell->unbroken = goes_on ? spell->unbroken + lap : 0;
    spell->longest = fmax(spell->longest, spell->unbroken);
    spell->was_seen |= is_on;
    spell->is_on = is_on;
}

bool is_slowed(double reasons, enum slowdown kind)
{
    const uint32_t bits = isnan(reasons) ? 0 : (uint32_t)fmod(reasons, 0x1p32);
    /* Some cards show the software's thermal reason whenever they idle. */
    if (kind == SLOWDOWN_THERMAL)
        return bits & NVML_REASON_HARDWARE_THERMAL ||
               (bits & NVML_REASON_SOFTWARE_THERMAL && !(bits & NVML_REASON_IDLE));
    if (kind == SLOWDOWN_HARDWARE)
        return bits & NVML_REASON_POWER_BRAKE ||
               (bits & NVML_REASON_HARDWARE && !(bits & NVML_REASON_HARDWARE_THERMAL));
    return bits & NVML_REASON_POWER_CAP;
}

static void follow_slowdowns(struct vitals_of_step *step, double reasons, double lap)
{
    const double known_lap = step->has_reasons && !isnan(reasons) ? lap : 0;
    for (enum slowdown kind = 0; kind < SLOWDOWN_COUNT; kind++)
        follow_spell(&step->slowdowns[kind], is_slowed(reasons, kind), known_lap);
    step->seconds += known_lap;
    step->has_reasons |= !isnan(reasons);
}

/* Power is smoothed, since single readings swing widely under a steady load. */
static void follow_thermometer(struct vitals *vitals, const double *values, double lap)
{
    const double celsius = values[SENSOR_TEMPERATURE];
    const double watts = values[SENSOR_POWER];
    if (isnan(celsius) || isnan(watts))
        return;
    const bool is_first = vitals->thermometer.since_watts == 0;
    const double weight = is_first ? 1 : fmin(1, 12 * lap / vitals->limits.frozen_seconds);
    vitals->thermometer.smooth_watts += weight * (watts - vitals->thermometer.smooth_watts);
    if (is_first || celsius != vitals->thermometer.celsius) {
        vitals->thermometer.celsius = celsius;
        vitals->thermometer.since_watts = fmax(watts, vitals->thermometer.smooth_watts);
    }
    const double rise = vitals->thermometer.smooth_watts - vitals->thermometer.since_watts;
    const bool is_telling = rise >= fmin(TELLING_PART * values[SENSOR_POWER_LIMIT], TELLING_WATTS);
    vitals->thermometer.seconds = is_telling ? vitals->thermometer.seconds + lap : 0;
    if (vitals->thermometer.seconds >= vitals->limits.frozen_seconds) {
        vitals->step.frozen_celsius = celsius;
        vitals->step.frozen_watts = rise;
    }
}

static void count_xids(struct vitals_of_step *step, struct xid_count news)
{
    uint32_t kind = 0;
    while (kind < step->xid_kinds && step->xids[kind].xid != news.xid)
        kind++;
    if (kind == MOST_XID_KINDS)
        return;
    step->xid_kinds += kind == step->xid_kinds;
    step->xids[kind] = (struct xid_count){news.xid, step->xids[kind].count + news.count};
}

static void follow_slow_sensors(struct vitals *vitals, const struct sample *sample)
{
    struct vitals_of_step *step = &vitals->step;
    const double *values = sample->values;
    /* An idle link narrows to save power. */
    const bool is_busy = isnan(values[SENSOR_UTILIZATION])
                             ? !vitals->is_passive
                             : values[SENSOR_UTILIZATION] >= BUSY_PERCENT;
    follow_streak(&step->narrow_link,
                  (is_busy || sample->link_is_loaded) &&
                      values[SENSOR_PCIE_LANES] < vitals_least_lanes(vitals),
                  values[SENSOR_PCIE_LANES]);
    /* Only copies are sure to bring the generation up. */
    follow_streak(&step->slow_link,
                  sample->link_is_loaded &&
                      values[SENSOR_PCIE_GENERATION] < vitals_least_generation(vitals),
                  values[SENSOR_PCIE_GENERATION]);
    /* A slice has its card's list of processes, and the other slices are not in its way. */
    const bool is_crowded = !vitals->is_passive && !vitals->is_slice &&
                            values[SENSOR_OTHER_PROCESSES] > (double)vitals->limits.tenants;
    follow_streak(&step->tenants, is_crowded, values[SENSOR_OTHER_PROCESSES]);
    if (is_crowded)
        memcpy(step->tenant_pids, sample->pids, sizeof step->tenant_pids);
}

void vitals_add(struct vitals *vitals, const struct sample *sample, bool under_load)
{
    struct vitals_of_step *step = &vitals->step;
    const double since_last = sample->time - vitals->last_time;
    const double lap = since_last < LONGEST_SENSOR_SILENCE ? since_last : 0;
    const double celsius = sample->values[SENSOR_TEMPERATURE];
    vitals->last_time = sample->time;
    step->card_is_lost |= sample->card_is_lost;
    for (size_t i = 0; i < SAMPLE_XIDS && sample->xids[i].count > 0; i++)
        count_xids(step, sample->xids[i]);
    follow_thermometer(vitals, sample->values, lap);
    if (!under_load)
        return;
    if (!vitals->is_passive && !isnan(celsius))
        follow_streak(&step->too_hot, celsius >= vitals_stop_celsius(vitals), celsius);
    follow_slowdowns(step, sample->values[SENSOR_CLOCK_REASONS], lap);
    if (sample->is_full)
        follow_slow_sensors(vitals, sample);
}

void vitals_begin_step(struct vitals *vitals)
{
    vitals->earlier_seconds += vitals->step.seconds;
    for (enum slowdown kind = 0; kind < SLOWDOWN_COUNT; kind++)
        vitals->earlier_slowdown_seconds[kind] += vitals->step.slowdowns[kind].seconds;
    vitals->step = (struct vitals_of_step){0};
}

void vitals_summarise(const struct vitals *vitals, json_t *metrics)
{
    static const char *const KEYS[SLOWDOWN_COUNT] = {"thermal_slowdown_s", "hardware_slowdown_s",
                                                     "power_cap_s"};
    for (enum slowdown kind = 0; kind < SLOWDOWN_COUNT; kind++)
        json_object_set_new(
            metrics, KEYS[kind],
            json_rounded(vitals->step.has_reasons ? vitals->step.slowdowns[kind].seconds : NAN, 2));
}
