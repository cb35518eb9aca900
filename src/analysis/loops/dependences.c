#include "analysis/loops/dependences.h"

// Rounds that are farther apart can share a vector.
enum { NEAREST_FREE_DISTANCE_BYTES = 32 };
// In a larger loop, a variable in memory is more likely one for which no register was left.
enum { LARGEST_LOOP_WITH_FREE_REGISTERS = 48 };
enum { MOST_ACCESSES = 256, LARGEST_STEP = 1 << 24 };

// Beside the bits of the vector registers.
#define IN_MEMORY (UINT64_C(1) << 32)

// One whose address moves by a constant in each round, which may be 0.
struct regular_access {
    const struct instruction *instruction;
    int64_t offset_bytes; // from what its registers gave when the round began
    int64_t step_bytes;
};

typedef VECTOR(struct regular_access) regular_accesses;

// By how much the instruction moves that register. False if it sets it otherwise.
static bool step_of(const struct instruction *instruction, int number, int64_t *step) {
    bool is_base = number == instruction->base_step.first;
    struct linear_form sum = is_base ? instruction->base_step : instruction->value;
    *step = sum.constant;
    return (is_base ||
            (number == instruction->result && instruction->operation == INTEGER_LINEAR)) &&
           sum.first == number && !sum.second && sum.constant > -LARGEST_STEP &&
           LARGEST_STEP > sum.constant;
}

static regular_accesses list_regular_accesses(const instruction_list *body) {
    SCOPED_LIST(regular_accesses) all = {0};
    int64_t moved[GENERAL_REGISTER_COUNT] = {0};
    uint64_t irregular = 0;
    vector_for_each (each, body) {
        struct linear_form at = (*each)->access;
        if ((*each)->access_bytes && all.count < MOST_ACCESSES)
            vector_push(&all, (struct regular_access){
                                  *each, (int64_t)((uint64_t)at.constant + moved[at.first] +
                                                   moved[at.second] * at.scale)});
        for (int i = 1; i < GENERAL_REGISTER_COUNT; i++) {
            int64_t step;
            if (!((*each)->general_writes >> i & 1))
                continue;
            if (step_of(*each, i, &step))
                moved[i] += step;
            else
                irregular |= UINT64_C(1) << i;
        }
    }
    regular_accesses regular = {0};
    vector_for_each (access, &all) {
        struct linear_form at = access->instruction->access;
        access->step_bytes = moved[at.first] + moved[at.second] * at.scale;
        if (!(irregular >> at.first & 1) && !(irregular >> at.second & 1))
            vector_push(&regular, *access);
    }
    return regular;
}

static bool share_registers(const struct regular_access *a, const struct regular_access *b) {
    struct linear_form one = a->instruction->access, other = b->instruction->access;
    return one.first == other.first && one.second == other.second &&
           (!one.second || one.scale == other.scale);
}

static bool is_store(const struct regular_access *access) {
    return access->instruction->traits & IS_STORE;
}

// As x[i] = f(x[i - 1]) does.
static bool loads_what_was_just_stored(const regular_accesses *accesses) {
    vector_for_each (store, accesses)
        vector_for_each (load, accesses) {
            if (!is_store(store) || is_store(load) || !store->step_bytes ||
                !share_registers(store, load))
                continue;
            int64_t distance = (int64_t)((uint64_t)store->offset_bytes - load->offset_bytes);
            int64_t step = llabs(store->step_bytes);
            if (store->step_bytes < 0)
                distance = (int64_t)((uint64_t)load->offset_bytes - store->offset_bytes);
            if (distance > 0 && distance % step == 0 &&
                (distance == step || distance < NEAREST_FREE_DISTANCE_BYTES))
                return true;
        }
    return false;
}

enum carried_value { NOT_CARRIED, CARRIED_SUM, CARRIED_OTHERWISE };

// A value that comes round to its own place is a sum if it is only ever added to. It starts in the
// vector register `start`, or else in `variable`. To store it in one place is no use of it.
static enum carried_value follow_value(const instruction_list *body,
                                       const regular_accesses *accesses, uint64_t start,
                                       const struct regular_access *variable) {
    uint64_t holders = start, written = 0;
    bool is_computed = false, is_used = false;
    size_t next = 0; // the accesses stand in the body's order
    vector_for_each (each, body) {
        const struct instruction *instruction = *each;
        bool is_regular =
            next < accesses->count && accesses->items[next].instruction == instruction;
        // Its access, if that is of the same place in every round.
        const struct regular_access *fixed =
            is_regular && !accesses->items[next].step_bytes ? &accesses->items[next] : NULL;
        next += is_regular;
        bool stores = instruction->traits & IS_STORE;
        uint64_t memory = fixed && variable && share_registers(fixed, variable) &&
                                  fixed->offset_bytes == variable->offset_bytes
                              ? IN_MEMORY
                              : 0;
        uint64_t read = (instruction->vector_reads | (stores ? 0 : memory)) & holders;
        uint64_t writes = instruction->vector_writes | (stores ? memory : 0);
        uint64_t added =
            instruction->addend | (instruction->traits & IS_ACCUMULATION ? IN_MEMORY : 0);
        bool only_moves = stores ? fixed != NULL : instruction->traits & IS_MOVE;
        is_computed |= read && (instruction->traits & IS_FLOAT_ARITHMETIC);
        is_used |= (read & ~added) && !only_moves;
        holders = read ? holders | writes : holders & ~writes;
        written |= writes;
    }
    return !is_computed || !(holders & written & start) ? NOT_CARRIED
           : is_used                                    ? CARRIED_OTHERWISE
                                                        : CARRIED_SUM;
}

void find_dependences(struct machine_loop *loop, const instruction_list *body) {
    SCOPED_LIST(regular_accesses) accesses = list_regular_accesses(body);
    loop->has_recurrence = loads_what_was_just_stored(&accesses);
    for (int i = 0; i < 32; i++) {
        enum carried_value value = follow_value(body, &accesses, UINT64_C(1) << i, NULL);
        loop->has_reduction |= value == CARRIED_SUM;
        loop->has_recurrence |= value == CARRIED_OTHERWISE;
    }
    vector_for_each (store, &accesses) {
        if (!is_store(store) || store->step_bytes)
            continue;
        enum carried_value value = follow_value(body, &accesses, IN_MEMORY, store);
        loop->has_reduction |= value == CARRIED_SUM;
        loop->has_recurrence |= value == CARRIED_OTHERWISE;
        loop->has_sum_in_memory |= value == CARRIED_SUM && !loop->call_count &&
                                   loop->instruction_count <= LARGEST_LOOP_WITH_FREE_REGISTERS;
    }
}
