#include "run/supervisor/watcher.h"

#include "run/waiting.h"
#include "telemetry/health.h"

#define LAST_SAMPLE_SECONDS_AFTER_STOP 0.2

#define FOR_EACH_TARGET(each, watcher)                                                             \
    for (struct target_state * (each) = (watcher)->assembly->states;                               \
         (each) < (watcher)->assembly->states + (watcher)->assembly->target_count; (each)++)

static const struct device_facts *facts_of(const struct target_state *state)
{
    return &state->assignment.request.target.facts;
}

static struct card_watch *watch_of(struct watcher *watcher, const char *uuid)
{
    struct card_watch *watch = watcher->cards;
    while (watch < watcher->cards + watcher->card_count && strcmp(watch->uuid, uuid) != 0)
        watch++;
    if (watch == watcher->cards + watcher->card_count)
        memcpy(watcher->cards[watcher->card_count++].uuid, uuid, UUID_TEXT);
    return watch;
}

static void take_earlier_event(struct health_state *health, const struct kernel_event *event)
{
    if (event->kind == KERNEL_XID) {
        xid_list_add(&health->earlier_xids, event->xid, true);
        return;
    }
    for (size_t i = 0; i < health->earlier_xids.count; i++)
        xid_list_add(&health->cleared_xids, health->earlier_xids.xids[i], true);
    health->earlier_xids = (struct xid_list){0};
}

static void read_kernel_log(struct watcher *watcher, bool is_earlier)
{
    for (struct kernel_event event; watcher->log && kernel_log_next(watcher->log, &event);) {
        if (event.kind == KERNEL_XID && event.xid.is_switch) {
            xid_list_add(is_earlier ? &watcher->earlier_switch_xids : &watcher->switch_xids,
                         event.xid, true);
            continue;
        }
        /* The switches' driver is in the same module, and resets them as it loads. */
        if (is_earlier && event.kind == KERNEL_DRIVER_LOADED)
            watcher->earlier_switch_xids = (struct xid_list){0};
        FOR_EACH_TARGET (state, watcher) {
            if (!state->watch || (*event.pci && strcmp(event.pci, facts_of(state)->gpu.pci) != 0))
                continue;
            if (is_earlier)
                take_earlier_event(&state->health, &event);
            else if (event.kind == KERNEL_XID)
                health_state_add_logged_xid(&state->health, event.xid);
        }
    }
}

bool watcher_start(struct watcher *watcher, struct assembly *assembly, struct problem *problem)
{
    watcher->assembly = assembly;
    watcher->last_poll = clock_now();
    FOR_EACH_TARGET (state, watcher) {
        if (facts_of(state)->kind == DEVICE_GPU && *facts_of(state)->gpu.card_uuid)
            state->watch = watch_of(watcher, facts_of(state)->gpu.card_uuid);
    }
    if (watcher->card_count == 0)
        return true;
    if (!card_watches_start(&watcher->child, watcher->cards, watcher->card_count,
                            assembly->settings->interval, assembly->settings->in_processes,
                            problem))
        return false;
    watcher->log = kernel_log_open();
    read_kernel_log(watcher, true);
    return true;
}

/* The target's worker, if it may have a context: it is at work, or waits with the one it kept. */
static const struct child *worker_on_card(const struct target_state *state)
{
    if (state->stage == TARGET_RUNNING)
        return &state->child;
    const bool waits = state->stage == TARGET_WAITING && state->keeps_context;
    return waits ? &state->standby[state->assignment.request.step] : NULL;
}

static bool is_worker(const struct watcher *watcher, uint32_t pid)
{
    FOR_EACH_TARGET (state, watcher) {
        /* A worker that has been killed may still be listed. */
        const struct child *on_card = worker_on_card(state);
        const struct child *worker = on_card ? on_card : &state->child;
        if (worker->exists && (uint32_t)child_pid(worker) == pid)
            return true;
    }
    return false;
}

/* In a container NVML gives the host's process ids, or one id for all, or hides them. So where a
 * worker is on the card and is not listed, one of those that are is taken to be it. The same holds
 * for a worker or ranks that have left since the list was read. */
static void discount_workers(const struct watcher *watcher, const struct card_watch *watch,
                             struct sample *sample)
{
    bool has_worker = false;
    bool has_ranks = false;
    FOR_EACH_TARGET (state, watcher) {
        if (state->health.is_passive)
            return;
        if (state->watch != watch)
            continue;
        const bool was_at_work = watch->last_full_sample < state->last_step_end;
        has_worker |= worker_on_card(state) || was_at_work;
        has_ranks |= (state->stage == TARGET_RUNNING && target_has_several_ranks(state)) ||
                     (was_at_work && state->last_step_had_ranks);
    }
    /* Ranks cannot be told from other programs, and must not excuse a slow card as those do. */
    if (has_ranks && sample->values[SENSOR_OTHER_PROCESSES] > 0) {
        sample->values[SENSOR_OTHER_PROCESSES] = 0;
        memset(sample->pids, 0, sizeof sample->pids);
    }
    uint32_t others[SAMPLE_PIDS] = {0};
    uint32_t other_count = 0;
    uint32_t workers = 0;
    for (size_t i = 0; i < SAMPLE_PIDS && sample->pids[i]; i++) {
        if (is_worker(watcher, sample->pids[i]))
            workers++;
        else
            others[other_count++] = sample->pids[i];
    }
    if (has_worker && workers == 0 && sample->values[SENSOR_OTHER_PROCESSES] > 0) {
        workers = 1;
        others[0] = 0;
    }
    sample->values[SENSOR_OTHER_PROCESSES] -= workers;
    memcpy(sample->pids, others, sizeof others);
}

static void share_link_reading(const struct watcher *watcher, const struct target_state *state)
{
    const struct loaded_link *own = &state->health.periods[PERIOD_RUN].link;
    FOR_EACH_TARGET (other, watcher) {
        struct loaded_link *best = &other->health.others_link;
        if (other->watch != state->watch &&
            strcmp(other->health.card.name, state->health.card.name) == 0)
            *best = (struct loaded_link){own->readings, fmax(best->lanes, own->lanes),
                                         fmax(best->generation, own->generation)};
    }
}

static void take_sample(struct watcher *watcher, const struct message *message)
{
    struct card_sample news;
    memcpy(&news, message->payload, sizeof news);
    if (news.sample.is_full)
        watcher->cards[news.index].last_full_sample = news.sample.time;
    discount_workers(watcher, &watcher->cards[news.index], &news.sample);
    FOR_EACH_TARGET (state, watcher) {
        if (state->watch == &watcher->cards[news.index] &&
            target_take_sample(state, news.sample).link_is_loaded)
            share_link_reading(watcher, state);
    }
}

static void take_death(struct watcher *watcher)
{
    child_kill(&watcher->child);
    FOR_EACH_TARGET (state, watcher) {
        if (state->watch)
            coverage_end(&state->health.coverage);
    }
}

void watcher_poll(struct watcher *watcher, struct pollfd *others, nfds_t count)
{
    if (watcher->child.is_needed)
        others[count++] = (struct pollfd){.fd = watcher->child.socket, .events = POLLIN};
    poll(others, count, TICK_SECONDS * 1000);
    struct message *message = &watcher->child.message;
    while (watcher->child.is_needed &&
           channel_receive(watcher->child.socket, message) != MESSAGE_NONE) {
        if (message->kind == MESSAGE_SAMPLE)
            take_sample(watcher, message);
        else
            take_death(watcher);
    }
    read_kernel_log(watcher, false);
    const double elapsed = elapsed_awake(&watcher->last_poll);
    FOR_EACH_TARGET (state, watcher) {
        if (state->watch)
            coverage_pass_time(&state->health.coverage, elapsed);
    }
}

static bool has_last_samples(const struct watcher *watcher)
{
    FOR_EACH_TARGET (state, watcher) {
        if (state->watch && !coverage_has(&state->health.coverage, state->watch->requests))
            return false;
    }
    return true;
}

/* A fatal error from before the run may have been ended by a reset, which leaves no line in the
 * log. The state of the fabric then decides, on the cards that report one. */
static kiln_verdict verdict_on_earlier_switch_error(const struct watcher *watcher)
{
    FOR_EACH_TARGET (state, watcher) {
        if (state->watch && state->assignment.workload &&
            state->history.summaries[PERIOD_RUN][STATE_FABRIC].readings == 0)
            return KILN_INCOMPLETE;
    }
    return KILN_PASS;
}

static void report_switch_xids(const struct watcher *watcher, const struct xid_list *list,
                               bool is_earlier)
{
    struct assembly *assembly = watcher->assembly;
    const struct xid_context context = {.new_ecc_errors = NAN, .recovery_action = NAN};
    const struct limits *limits = &assembly->settings->limits;
    struct problem problem;
    const bool is_fatal =
        xid_list_explain(list, context, XID_HARDWARE, XID_HARDWARE, &(struct problem){0});
    const kiln_verdict verdict = !is_fatal || health_allows(limits, FINDING_NVSWITCH_ERROR)
                                     ? KILN_PASS
                                 : is_earlier ? verdict_on_earlier_switch_error(watcher)
                                              : KILN_FAIL;
    problem_set_as(&problem, verdict, FINDING_NVSWITCH_ERROR, "%s an NVSwitch reported",
                   is_earlier ? "Before this run" : "During the run");
    if (!xid_list_explain(list, context, XID_HARDWARE, is_fatal ? XID_HARDWARE : XID_INFORMATION,
                          &problem))
        return;
    json_array_append_new(assembly->findings, finding_new(verdict == KILN_FAIL ? SEVERITY_FAIL
                                                          : is_fatal           ? SEVERITY_WARNING
                                                                               : SEVERITY_NOTE,
                                                          NULL, &problem));
    assembly->verdict = worse_verdict(assembly->verdict, problem.verdict);
}

void watcher_end(struct watcher *watcher, const atomic_bool *stop)
{
    for (uint32_t i = 0; i < watcher->card_count; i++)
        card_watch_request(&watcher->cards[i], false);
    for (double deadline = INFINITY; !has_last_samples(watcher) && clock_now() < deadline;) {
        watcher_poll(watcher, &(struct pollfd){0}, 0);
        if (*stop)
            deadline = fmin(deadline, clock_now() + LAST_SAMPLE_SECONDS_AFTER_STOP);
    }
    read_kernel_log(watcher, false);
    kernel_log_close(watcher->log);
    report_switch_xids(watcher, &watcher->earlier_switch_xids, true);
    report_switch_xids(watcher, &watcher->switch_xids, false);
    child_end(&watcher->child, clock_now() + REAP_SECONDS / 3);
}
