#include "scenario/scenario.h"

#include <jansson.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    UNKNOWN_ERROR = 999, /* in CUDA and in NVML */
    CUDA_OF_DRIVER_570 = 12080,
};

static struct scenario loaded;
static json_t *document; /* owns the scenario's strings */

static _Noreturn void reject(const char *where, const char *why)
{
    (void)fprintf(stderr, "stand-in: bad scenario: %s: %s\n", where, why);
    abort();
}

static void read_rule(json_t *settings, struct rule *rule)
{
    json_error_t error;
    if (json_unpack_ex(settings, &error, JSON_STRICT, "{s?i s?i s?F}", "after", &rule->after,
                       "status", &rule->status, "seconds", &rule->seconds) != 0)
        reject(rule->name, error.text);
}

/* Removes the rules from `owner`, so that whatever is left can be unpacked strictly. */
static void take_rules(json_t *owner, struct rules *rules)
{
    static const char *const keys[EFFECT_COUNT] = {"slow", "hang", "crash", "fail", "drop"};
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++) {
        json_t *group = json_object_get(owner, keys[effect]);
        if (group && !json_is_object(group))
            reject(keys[effect], "expected an object");
        const char *name;
        json_t *settings;
        json_object_foreach (group, name, settings) {
            if (rules->count == MAX_RULES)
                reject(name, "too many rules");
            struct rule *rule = &rules->each[rules->count++];
            *rule = (struct rule){effect, strdup(name), .status = UNKNOWN_ERROR, .seconds = 1};
            read_rule(settings, rule);
        }
        json_object_del(owner, keys[effect]);
    }
}

static enum mig mig_named(const char *name)
{
    if (!name)
        return MIG_OFF;
    if (strcmp(name, "empty") == 0)
        return MIG_EMPTY;
    if (strcmp(name, "slice") != 0)
        reject("mig", "expected \"empty\" or \"slice\"");
    return MIG_SLICE;
}

/* Removes the key from `owner`, as take_rules() does. */
static void take_integer(json_t *owner, const char *key, int *value)
{
    json_error_t error;
    if (json_unpack_ex(owner, &error, 0, "{s?i}", key, value) != 0)
        reject(key, error.text);
    json_object_del(owner, key);
}

static void take_band_fault(json_t *settings, struct gpu *gpu)
{
    gpu->bad_band_sm = NEVER;
    take_integer(settings, "bad_band_sm", &gpu->bad_band_sm);
    take_integer(settings, "bad_band", &gpu->bad_band);
    take_integer(settings, "bad_band_is_of_sums", &gpu->bad_band_is_of_sums);
}

static void take_copy_faults(json_t *settings, struct gpu *gpu)
{
    static const char *const KEYS[] = {"corrupts_every", "drops_every", "misreading_sm",
                                       "peer_gb_per_s"};
    json_error_t error;
    if (json_unpack_ex(settings, &error, 0, "{s?i s?i s?i s?F}", KEYS[0], &gpu->corrupts_every,
                       KEYS[1], &gpu->drops_every, KEYS[2], &gpu->misreading_sm, KEYS[3],
                       &gpu->peer_gb_per_s) != 0)
        reject("gpus", error.text);
    for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++)
        json_object_del(settings, KEYS[i]);
    gpu->bad_host_byte = gpu->aliased_host_page = NEVER;
    gpu->corrupts_at_most = INT_MAX;
    take_integer(settings, "bad_host_byte", &gpu->bad_host_byte);
    take_integer(settings, "aliased_host_page", &gpu->aliased_host_page);
    take_integer(settings, "corrupts_at_most", &gpu->corrupts_at_most);
    take_integer(settings, "scrub_copies", &gpu->scrub_copies);
}

static void take_instruction_faults(json_t *settings, struct instruction_faults *faults)
{
    *faults = (struct instruction_faults){.sm = NEVER,
                                          .quadrant = NEVER,
                                          .lane = 5,
                                          .one_in = 1,
                                          .band = NEVER,
                                          .quadrants = 4,
                                          .second_blocks_sm = NEVER,
                                          .bad_scratch = NEVER,
                                          .bad_record = NEVER,
                                          .bad_stores_sm = NEVER};
    json_t *given = json_object_get(settings, "instructions");
    json_error_t error;
#define FAULT(name) #name, &faults->name
    if (given && json_unpack_ex(given, &error, JSON_STRICT,
                                "{s?s s?i s?i s?i s?i s?i s?i s?i s?i s?i s?i s?i s?i s?i s?i}",
                                FAULT(kind), FAULT(sm), FAULT(quadrant), FAULT(lane), FAULT(bit),
                                FAULT(one_in), FAULT(band), FAULT(moves_every), FAULT(quadrants),
                                FAULT(chip), FAULT(second_blocks_sm), FAULT(shared_byte),
                                FAULT(bad_scratch), FAULT(bad_record), FAULT(bad_stores_sm)) != 0)
        reject("instructions", error.text);
    faults->kind = faults->kind ? strdup(faults->kind) : NULL;
    json_object_del(settings, "instructions");
}

static struct gpu usual_gpu(int index)
{
    return (struct gpu){
        .index = index,
        .name = "Stand-in H100",
        .capability = 90,
        .sms = 6,
        .share_grain = 2,
        .memory_mib = 1024,
        .free_mib = -1,
        .clock_mhz = 1980,
        .memory_clock_mhz = 2619,
        .bus_bits = 5120,
        .slices = 1,
        .slice_parts = 1,
        .numa_node = -1,
        .clusters = true,
        .peers = true,
        .temperature = 40 + 10 * (index % 4),
        .power_w = 690,
        .power_limit_w = 700,
        .stall = NEVER,
        .decay = NEVER,
        .bad_sm = NEVER,
        .bad_shuffle_sm = NEVER,
        .bad_read_sm = NEVER,
        .stuck_bit = NEVER,
        .aliased_byte = NEVER,
        .drops_writes_to = NO_GPU,
        .most_pinned_bytes = INT_MAX,
        .corrupts_every = 1,
        .misreading_sm = NEVER,
    };
}

static void read_gpu(json_t *settings, int index, struct gpu *gpu)
{
    *gpu = usual_gpu(index);
    take_integer(settings, "slices", &gpu->slices);
    take_integer(settings, "slice_parts", &gpu->slice_parts);
    if (gpu->slices < 1 || gpu->slice_parts < 1 || gpu->slices > MIG_PARTS / gpu->slice_parts)
        reject("slices", "expected from 1 to 7 parts in all");
    take_integer(settings, "numa_node", &gpu->numa_node);
    take_integer(settings, "cached_mib", &gpu->cached_mib);
    take_integer(settings, "drives_display", &gpu->drives_display);
    take_band_fault(settings, gpu);
    take_integer(settings, "rounds_by_place", &gpu->rounds_by_place);
    take_rules(settings, &gpu->rules);
    const char *unknown = take_scripts(settings, gpu->sensors);
    if (unknown)
        reject("sensors", unknown);
    take_copy_faults(settings, gpu);
    take_instruction_faults(settings, &gpu->instructions);
    const char *mig = NULL;
    json_error_t error;
#define FIELD(name) #name, &gpu->name
    if (json_unpack_ex(settings, &error, JSON_STRICT,
                       "{s?s s?i s?i s?i s?i s?i s?i s?i s?b s?b s?b s?F s?F s?F s?b s?b s?b"
                       " s?i s?i s?i s?i s?F s?i s?i s?i s?i s?b s?s s?F s?s"
                       " s?i s?b s?b s?F s?F s?i s?i}",
                       FIELD(name), FIELD(capability), FIELD(sms), FIELD(memory_mib),
                       FIELD(free_mib), FIELD(clock_mhz), FIELD(memory_clock_mhz), FIELD(bus_bits),
                       FIELD(integrated), FIELD(clusters), FIELD(peers), FIELD(temperature),
                       FIELD(power_w), FIELD(power_limit_w), FIELD(hidden), FIELD(forbidden),
                       FIELD(lost), FIELD(stall), FIELD(decay), FIELD(bad_sm), FIELD(working_sms),
                       FIELD(launch_seconds), FIELD(stuck_bit), FIELD(aliased_byte),
                       FIELD(drops_writes_to), FIELD(most_pinned_bytes), FIELD(shares_link),
                       FIELD(corrupts), FIELD(link_gb_per_s), "mig", &mig, FIELD(share_grain),
                       FIELD(shares_overlap), FIELD(shares_spread), FIELD(block_seconds),
                       FIELD(memory_gb_per_s), FIELD(bad_shuffle_sm), FIELD(bad_read_sm)) != 0)
        reject("gpus", error.text);
    if (gpu->sms < 1)
        reject("sms", "expected at least 1");
    if (gpu->working_sms < 1)
        gpu->working_sms = gpu->sms;
    gpu->mig = mig_named(mig);
    gpu->hidden |= gpu->forbidden || gpu->lost || gpu->mig == MIG_EMPTY;
    if (gpu->free_mib < 0)
        gpu->free_mib = gpu->memory_mib;
}

static void forget_calls(struct rules *rules)
{
    for (int i = 0; i < rules->count; i++)
        rules->each[i].calls = 0;
}

static void count_afresh_in_child(void)
{
    forget_calls(&loaded.rules);
    for (int i = 0; i < loaded.gpu_count; i++)
        forget_calls(&loaded.gpus[i].rules);
}

static void load(void)
{
    const char *text = getenv("STANDIN");
    json_error_t error;
    document = json_loads(text && *text ? text : "{}", JSON_REJECT_DUPLICATES, &error);
    if (!document)
        reject("STANDIN", error.text);
    if (!json_object_get(document, "gpus"))
        json_object_set_new(document, "gpus", json_pack("[{}]"));

    take_rules(document, &loaded.rules);
    loaded.driver = 13000;
    json_t *gpus = NULL;
    if (json_unpack_ex(document, &error, JSON_STRICT, "{s?i s?b s?s so}", "driver", &loaded.driver,
                       "one_slice", &loaded.one_slice, "log", &loaded.log, "gpus", &gpus) != 0)
        reject("STANDIN", error.text);
    if (!json_is_array(gpus) || json_array_size(gpus) > MAX_STANDIN_GPUS)
        reject("gpus", "expected an array of at most 128");
    loaded.one_slice |= loaded.driver < CUDA_OF_DRIVER_570;
    loaded.gpu_count = (int)json_array_size(gpus);
    for (int i = 0; i < loaded.gpu_count; i++)
        read_gpu(json_array_get(gpus, (size_t)i), i, &loaded.gpus[i]);
    pthread_atfork(NULL, NULL, count_afresh_in_child);
}

struct scenario *scenario(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &loaded;
}

void gpu_uuid(const struct gpu *gpu, int slice, unsigned char bytes[UUID_BYTES])
{
    memset(bytes, 0, 3);
    bytes[3] = (unsigned char)gpu->index;
    memset(bytes + 4, slice == WHOLE_CARD ? 0xaa : 0xee, 2);
    memset(bytes + 6, 0xbb, 2);
    memset(bytes + 8, 0xcc, 2);
    memset(bytes + 10, 0xdd, 6);
    bytes[UUID_BYTES - 1] += slice == WHOLE_CARD ? 0 : slice;
}

void gpu_uuid_text(const struct gpu *gpu, int slice, char text[UUID_TEXT_BYTES])
{
    unsigned char bytes[UUID_BYTES];
    gpu_uuid(gpu, slice, bytes);
    (void)snprintf(text, UUID_TEXT_BYTES, "%s-%08x-%02x%02x-bbbb-cccc-dddddddddd%02x",
                   slice == WHOLE_CARD ? "GPU" : "MIG", (unsigned)gpu->index, bytes[4], bytes[5],
                   bytes[UUID_BYTES - 1]);
}
