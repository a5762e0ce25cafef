#include "fleet/peer_faults.h"

#include "fleet/outcomes.h"

struct sighting *peer_faults_trace(struct saved_run *run, const json_t *document,
                                   const json_t *places)
{
    /* Those ends of the first path that each later one has too. */
    struct sighting *common[2] = {NULL, NULL};
    size_t index;
    const json_t *row;
    json_array_foreach (json_object_get(document, "results"), index, row) {
        const char *peer = text_in(json_object_get(row, "params"), "peer");
        run->has_peer_copies |= *peer != '\0';
        if (!says(row, "verdict", "FAIL"))
            continue;
        struct sighting *ends[] = {sighting_named(run, places, text_in(row, "device")),
                                   sighting_named(run, places, peer)};
        if (!ends[0] || !ends[1])
            continue;
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            ends[i]->ends_a_bad_path = true;
            if (common[i] != ends[0] && common[i] != ends[1])
                common[i] = run->has_a_bad_path ? NULL : ends[i];
        }
        run->has_a_bad_path = true;
    }
    return !common[0] ? common[1] : !common[1] ? common[0] : NULL;
}
