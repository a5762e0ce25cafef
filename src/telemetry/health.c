#include "telemetry/health.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/document.h"
#include "telemetry/xids.h"

/* NVML rounds, and a limit that is set to the default may read a little lower. */
#define POWER_LIMIT_SLACK_WATTS 1.0

/* Adds to the message. True, so that a rule can end in `&& say(...)`. */
PRINTF_LIKE(2) static bool say(struct problem *problem, const char *format, ...)
{
    const size_t length = strlen(problem->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->message + length, sizeof problem->message - length, format, arguments);
    va_end(arguments);
    return true;
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static const struct sensor_summary *summary_of(const struct checkup *checkup, enum sensor sensor)
{
    return &checkup->history->summaries[sensor];
}

static bool is_lost(const struct vitals *vitals)
{
    for (uint32_t i = 0; i < vitals->step.xid_kinds; i++) {
        if (vitals->step.xids[i].xid == XID_OFF_THE_BUS)
            return true;
    }
    return vitals->step.card_is_lost;
}

static bool say_xids(const struct vitals *vitals, enum xid_blame blame, struct problem *problem)
{
    for (uint32_t i = 0; i < vitals->step.xid_kinds; i++) {
        const struct xid_row row = xid_lookup(vitals->step.xids[i].xid);
        if (row.blame != blame)
            continue;
        say(problem, "%s Xid %u", *problem->message ? "," : "The driver reported", row.xid);
        if (row.meaning)
            say(problem, " (%s)", row.meaning);
        if (vitals->step.xids[i].count > 1)
            say(problem, " %u times", vitals->step.xids[i].count);
    }
    return *problem->message && say(problem, ".");
}

static double seconds_slowed(const struct vitals *vitals, enum slowdown kind)
{
    return vitals->earlier_slowdown_seconds[kind] + vitals->step.slowdowns[kind].seconds;
}

static double seconds_watched(const struct vitals *vitals)
{
    return vitals->earlier_seconds + vitals->step.seconds;
}

/* The part is of the whole load, that which is to come included, so no verdict is taken back. */
static bool is_sustained(const struct checkup *checkup, enum slowdown kind)
{
    const struct vitals *vitals = checkup->vitals;
    const struct limits *limits = &vitals->limits;
    const struct spell *spell = &vitals->step.slowdowns[kind];
    const double unknown = checkup->is_final ? 0 : INFINITY;
    const double whole =
        seconds_watched(vitals) + (isnan(checkup->seconds_left) ? unknown : checkup->seconds_left);
    /* fmax() passes over the NaN that is none of an infinite time. */
    const double allowed = fmax(limits->slowdown_part * whole, limits->slowdown_seconds);
    return (spell->was_seen && seconds_slowed(vitals, kind) > allowed) ||
           spell->longest > limits->unbroken_slowdown_seconds;
}

static bool say_slowdown(const struct checkup *checkup, enum slowdown kind, struct problem *problem)
{
    const double seconds = seconds_slowed(checkup->vitals, kind);
    say(problem, "%s%s slowed the card", *problem->message ? " " : "",
        kind == SLOWDOWN_THERMAL ? "Heat" : "Its hardware protection");
    return seconds > 0
               ? say(problem, " for %.1f s of %.1f s.", seconds, seconds_watched(checkup->vitals))
               : say(problem, " for a moment.");
}

#define RULE(name) static bool name(const struct checkup *checkup, struct problem *problem)

RULE(gpu_lost)
{
    return is_lost(checkup->vitals) && say(problem, "The card has fallen off the bus.");
}

RULE(hardware_xid)
{
    return say_xids(checkup->vitals, XID_HARDWARE, problem);
}

RULE(unclear_xid)
{
    return say_xids(checkup->vitals, XID_UNCLEAR, problem);
}

RULE(program_xid)
{
    return say_xids(checkup->vitals, XID_PROGRAM, problem);
}

RULE(uncorrectable_errors)
{
    const double errors = summary_of(checkup, SENSOR_ECC_UNCORRECTED)->rise;
    return errors > 0 &&
           say(problem, "The card had %.0f new memory error%s that ECC could not correct.", errors,
               plural(errors));
}

RULE(earlier_errors)
{
    const double errors = summary_of(checkup, SENSOR_ECC_UNCORRECTED)->lowest;
    return errors > 0 &&
           say(problem, "The card already had %.0f uncorrectable memory error%s on record.", errors,
               plural(errors));
}

RULE(corrected_errors)
{
    const double errors = summary_of(checkup, SENSOR_ECC_CORRECTED)->rise;
    return errors > (double)checkup->vitals->limits.corrected_errors &&
           say(problem, "ECC corrected %.0f new memory error%s.", errors, plural(errors));
}

RULE(remap_failed)
{
    return summary_of(checkup, SENSOR_REMAP_FAILED)->highest > 0 &&
           say(problem, "A bad row of memory could not be replaced by a spare.");
}

RULE(remap_pending)
{
    return summary_of(checkup, SENSOR_REMAP_PENDING)->highest > 0 &&
           say(problem, "Bad memory is waiting to be taken out of use.");
}

RULE(thermal_slowdown)
{
    return is_sustained(checkup, SLOWDOWN_THERMAL) &&
           say_slowdown(checkup, SLOWDOWN_THERMAL, problem);
}

RULE(hardware_slowdown)
{
    return is_sustained(checkup, SLOWDOWN_HARDWARE) &&
           say_slowdown(checkup, SLOWDOWN_HARDWARE, problem);
}

RULE(brief_slowdown)
{
    for (enum slowdown kind = SLOWDOWN_THERMAL; kind <= SLOWDOWN_HARDWARE; kind++) {
        if (checkup->vitals->step.slowdowns[kind].was_seen && !is_sustained(checkup, kind))
            say_slowdown(checkup, kind, problem);
    }
    return *problem->message;
}

RULE(too_hot)
{
    const struct vitals *vitals = checkup->vitals;
    return vitals->step.too_hot.is_confirmed &&
           say(problem, "The load was stopped: the card reached %.0f C, and the limit is %.0f C.",
               summary_of(checkup, SENSOR_TEMPERATURE)->highest, vitals_stop_celsius(vitals));
}

RULE(narrow_link)
{
    const struct vitals *vitals = checkup->vitals;
    return vitals->step.narrow_link.is_confirmed &&
           say(problem, "Under load the PCIe link was x%.0f, not x%.0f.",
               vitals->step.narrow_link.value, vitals_least_lanes(vitals));
}

RULE(slow_link)
{
    const struct vitals *vitals = checkup->vitals;
    return vitals->step.slow_link.is_confirmed &&
           say(problem, "During copies the link ran as PCIe %.0f, not PCIe %.0f.",
               vitals->step.slow_link.value, vitals_least_generation(vitals));
}

RULE(link_errors)
{
    const double replays = summary_of(checkup, SENSOR_PCIE_REPLAYS)->rise;
    const double errors = summary_of(checkup, SENSOR_NVLINK_ERRORS)->rise;
    if (replays > 0)
        say(problem, "PCIe had %.0f new replay%s.%s", replays, plural(replays),
            errors > 0 ? " " : "");
    if (errors > 0)
        say(problem, "NVLink had %.0f new error%s.", errors, plural(errors));
    return *problem->message;
}

RULE(power_limit_lowered)
{
    const struct vitals *vitals = checkup->vitals;
    const struct sensor_summary *limit = summary_of(checkup, SENSOR_POWER_LIMIT);
    const double usual = vitals->card.default_power_limit_mw / 1e3;
    return limit->readings > 0 &&
           limit->lowest + POWER_LIMIT_SLACK_WATTS < usual * vitals->limits.power_limit_part &&
           say(problem, "The power limit was %.0f W, and the card's default is %.0f W.",
               limit->lowest, usual);
}

RULE(sensor_frozen)
{
    const struct vitals *vitals = checkup->vitals;
    return vitals->step.frozen_watts > 0 &&
           say(problem,
               "The temperature stayed at %.0f C for %g s though the power rose by %.0f W, so the "
               "cut-off of --max-temp cannot be trusted.",
               vitals->step.frozen_celsius, vitals->limits.frozen_seconds,
               vitals->step.frozen_watts);
}

RULE(other_tenant)
{
    const struct vitals_of_step *step = &checkup->vitals->step;
    if (!step->tenants.is_confirmed)
        return false;
    say(problem, "%.0f other process%s used the card", step->tenants.value,
        step->tenants.value == 1 ? "" : "es");
    for (size_t i = 0; i < SAMPLE_PIDS && step->tenant_pids[i]; i++)
        say(problem, "%s%u", i ? ", " : ": pid ", step->tenant_pids[i]);
    return say(problem, ".");
}

static bool has_sensors(const struct checkup *checkup)
{
    return checkup->history->last_reading_time != 0;
}

static bool never_answered(const struct checkup *checkup)
{
    return checkup->is_final && checkup->was_loaded && checkup->vitals->is_known_to_nvml &&
           checkup->history->samples == 0;
}

RULE(sensor_gap)
{
    const struct history *history = checkup->history;
    if (is_lost(checkup->vitals))
        return false;
    if (never_answered(checkup))
        return say(problem,
                   "NVML knows the card and gave no readings, so its health is not known.");
    if (history->longest_gap > LONGEST_SENSOR_SILENCE)
        return say(problem,
                   "Readings were missing for %.1f s. The card's health in that time is not known.",
                   history->longest_gap);
    return checkup->is_final && has_sensors(checkup) && history->closed_at != 0 &&
           say(problem,
               "NVML did not answer after the load, so errors near its end are not known.");
}

RULE(sensors_unavailable)
{
    return checkup->is_final && checkup->was_loaded && !has_sensors(checkup) &&
           !checkup->vitals->is_cpu && !never_answered(checkup) && !is_lost(checkup->vitals) &&
           say(problem, "NVML gave no readings, so the card's health is not known.");
}

RULE(no_thermometer)
{
    const double asked = checkup->vitals->limits.celsius;
    return checkup->is_final && checkup->was_loaded && asked > 0 && isfinite(asked) &&
           !checkup->history->has_read[SENSOR_TEMPERATURE] &&
           say(problem, "The device gave no temperature, so --max-temp could not stop the load.");
}

RULE(parent_sensors)
{
    return checkup->was_loaded && has_sensors(checkup) && checkup->vitals->is_slice &&
           say(problem, "This is a MIG slice. The sensors are those of its whole card, %s.",
               checkup->vitals->card.uuid);
}

enum weight {
    FAULT,
    CONCERN,
    BLIND_SPOT, /* it says nothing against the card */
    CUT_SHORT,
    REMARK,
};

static const struct {
    const char *code;
    enum weight weight;
    bool (*fires)(const struct checkup *checkup, struct problem *problem);
    const char *advice;
} RULES[] = {
    {"gpu-lost", FAULT, gpu_lost,
     "Look for Xid 79 in the kernel log (dmesg). Check the card's power and seating."},
    {"hardware-xid", FAULT, hardware_xid,
     "Save the output of nvidia-bug-report.sh, reset the card and test it again. If the Xid comes "
     "back, return the card."},
    {"ecc-uncorrectable", FAULT, uncorrectable_errors,
     "Reset the card, so that it replaces the bad memory, and test it again. If errors come back, "
     "return the card."},
    {"remap-failed", FAULT, remap_failed,
     "Save the output of nvidia-smi -q -d ROW_REMAPPER, and return the card."},
    {"thermal-slowdown", FAULT, thermal_slowdown,
     "Check the fans, the airflow, the room's temperature and the heat sink. If this machine is "
     "meant to run so hot, raise --max-slowdown."},
    {"hardware-slowdown", FAULT, hardware_slowdown,
     "Check the power supply and its cables, and the server's log for a power brake."},
    {"too-hot", CUT_SHORT, too_hot, "Check the cooling. --max-temp sets the limit."},
    {"ecc-corrected", CONCERN, corrected_errors,
     "No data was harmed. Test again: a count that keeps growing foretells a failure. "
     "--max-corrected allows some."},
    {"remap-pending", CONCERN, remap_pending,
     "Reset the card (nvidia-smi -r) or restart the machine, and test it again."},
    {"unclear-xid", CONCERN, unclear_xid,
     "Find it in the kernel log (dmesg) and in NVIDIA's catalogue of Xids."},
    {"narrow-link", CONCERN, narrow_link,
     "Reseat the card and its riser. If the slot is wired so, give --min-lanes."},
    {"slow-link", CONCERN, slow_link,
     "Reseat the card and its riser, and see the slot's speed in the BIOS. If it is set so, give "
     "--min-generation."},
    {"power-limit-lowered", CONCERN, power_limit_lowered,
     "The card runs slower and cooler than it could. nvidia-smi -pl restores the limit, and "
     "--min-power-limit allows it."},
    {"sensor-frozen", CONCERN, sensor_frozen,
     "Some drivers have this fault. Update the driver, and do not leave the load unattended."},
    {"other-tenant", CONCERN, other_tenant,
     "The rate and the sensors are not this test's alone. Stop the other programs, or allow them "
     "with --max-tenants."},
    {"sensor-gap", BLIND_SPOT, sensor_gap,
     "Unless the run was suspended, see whether nvidia-smi works. A container can lose its access "
     "when the host's systemd reloads."},
    {"no-thermometer", BLIND_SPOT, no_thermometer, "Watch the temperature by other means."},
    {"brief-slowdown", REMARK, brief_slowdown, "That is within --max-slowdown."},
    {"program-xid", REMARK, program_xid,
     "A program's own bug is the usual cause. Suspect the card if different programs get it."},
    {"earlier-ecc-errors", REMARK, earlier_errors,
     "The count runs from the driver's start. nvidia-smi -q -d ECC has the details."},
    {"link-errors", REMARK, link_errors,
     "The link put them right. If they keep coming, reseat the card and its connectors."},
    {"sensors-unavailable", REMARK, sensors_unavailable, "See whether nvidia-smi works."},
    {"parent-sensors", REMARK, parent_sensors, "Other slices add to the heat and the power."},
};

static kiln_verdict verdict_for(enum weight weight, const struct vitals *vitals)
{
    const bool is_strict = vitals->limits.is_strict;
    if (weight == FAULT || (weight == CONCERN && is_strict))
        return KILN_FAIL;
    /* Readings are all that a monitor is asked for. */
    if (weight == CUT_SHORT || (weight == BLIND_SPOT && (is_strict || vitals->is_passive)))
        return KILN_INCOMPLETE;
    return KILN_PASS;
}

kiln_verdict health_judge(const struct checkup *checkup, json_t *findings)
{
    kiln_verdict worst = KILN_PASS;
    for (size_t i = 0; i < COUNT_OF(RULES); i++) {
        struct problem problem = {0};
        if (!RULES[i].fires(checkup, &problem))
            continue;
        snprintf(problem.code, sizeof problem.code, "%s", RULES[i].code);
        problem_advise(&problem, "%s", RULES[i].advice);
        const kiln_verdict verdict = verdict_for(RULES[i].weight, checkup->vitals);
        const enum severity severity = verdict == KILN_FAIL        ? SEVERITY_FAIL
                                       : RULES[i].weight == REMARK ? SEVERITY_NOTE
                                                                   : SEVERITY_WARNING;
        json_array_append_new(findings, finding_new(severity, checkup->device, &problem));
        worst = worse_verdict(worst, verdict);
    }
    return worst;
}
