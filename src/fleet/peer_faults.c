#include "fleet/peer_faults.h"

#include "fleet/outcomes.h"

struct sighting *peer_faults_trace(struct saved_run *run, const json_t *document,
                                   const json_t *places)
{
    /* Those ends of the first path that each later one has too. */
    struct sighting *common[2] = {NULL, NULL};
    bool is_first = true;
    size_t index;
    const json_t *row;
    json_array_foreach (json_object_get(document, "results"), index, row) {
        if (!says(row, "verdict", "FAIL"))
            continue;
        struct sighting *ends[] = {sighting_named(run, places, text_in(row, "device")),
                                   sighting_named(run, places, text_at(row, "params.peer"))};
        for (size_t i = 0; ends[0] && ends[1] && i < COUNT_OF(ends); i++) {
            ends[i]->ends_a_bad_path = true;
            if (common[i] != ends[0] && common[i] != ends[1])
                common[i] = is_first ? ends[i] : NULL;
        }
        is_first &= !ends[0] || !ends[1];
    }
    return !common[0] ? common[1] : !common[1] ? common[0] : NULL;
}
