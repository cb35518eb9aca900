#include "analysis/loops/busiest_round.h"

#include <math.h>

// From a step back to the loop's entry.
struct way_back {
    bool is_visited;
    double weight; // -INFINITY if there is none
    uint32_t next;
};

// Without the edges to its entry, an innermost loop has no cycle.
static double find_way_back(const struct routine *routine, const struct machine_loop *loop,
                            struct way_back *ways, uint32_t id) {
    const struct routine_step *steps = routine->steps.items;
    const struct instruction *instruction = &steps[id].instruction;
    if (ways[id].is_visited)
        return ways[id].weight;
    ways[id] = (struct way_back){true, -INFINITY};
    bool jumps = instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
    const struct routine_step *successors[] = {
        instruction->flow <= FLOW_BRANCH && id + 1 < routine->steps.count ? &steps[id + 1] : NULL,
        jumps ? routine_step_at(routine, instruction->target) : NULL};
    struct way_back best = ways[id];
    for (size_t i = 0; i < ARRAY_COUNT(successors); i++) {
        if (!successors[i] || successors[i]->loop != steps[id].loop)
            continue;
        uint32_t next = successors[i] - steps;
        double weight = steps[id].self + steps[id].called +
                        (next == loop->entry ? 0 : find_way_back(routine, loop, ways, next));
        if (weight > best.weight)
            best = (struct way_back){true, weight, next};
    }
    ways[id] = best;
    return best.weight;
}

bool list_busiest_round(const struct routine *routine, const struct machine_loop *loop,
                        instruction_list *round) {
    SCOPED_FREE struct way_back *ways = NEW_ARRAY(struct way_back, routine->steps.count);
    if (!isfinite(find_way_back(routine, loop, ways, loop->entry)))
        return false;
    uint32_t id = loop->entry;
    do {
        vector_push(round, &routine->steps.items[id].instruction);
        id = ways[id].next;
    } while (id != loop->entry);
    return true;
}
