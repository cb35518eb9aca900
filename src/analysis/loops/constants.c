#include "analysis/loops/constants.h"

// Beyond this the search gives up, so that its time does not grow with the function's size.
enum { MOST_SEARCHED_STEPS = 4096 };

struct backward_search {
    struct routine *routine;
    // The jumps to a step are a list, of their indexes plus one.
    uint32_t *first_jump, *next_jump;
    uint32_t *seen_in, number; // of the latest search that reached each step
    VECTOR(uint32_t) pending;
};

static void backward_search_deinit(struct backward_search *search) {
    free(search->first_jump);
    free(search->next_jump);
    free(search->seen_in);
    vector_deinit(&search->pending);
}

static void list_jumps(struct backward_search *search) {
    const struct routine *routine = search->routine;
    for (uint32_t i = 0; i < routine->steps.count; i++) {
        const struct instruction *instruction = &routine->steps.items[i].instruction;
        bool jumps = instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
        const struct routine_step *target =
            jumps ? routine_step_at(routine, instruction->target) : NULL;
        if (target) {
            search->next_jump[i] = search->first_jump[target - routine->steps.items];
            search->first_jump[target - routine->steps.items] = i + 1;
        }
    }
}

static void visit(struct backward_search *search, uint32_t id) {
    if (search->seen_in[id] != search->number)
        vector_push(&search->pending, id);
    search->seen_in[id] = search->number;
}

// False if the step may be reached from elsewhere: from the caller, or through a table.
static bool visit_predecessors(struct backward_search *search, uint32_t id) {
    const struct routine_step *steps = search->routine->steps.items;
    bool follows = id && steps[id - 1].instruction.flow <= FLOW_BRANCH;
    if (follows)
        visit(search, id - 1);
    for (uint32_t jump = search->first_jump[id]; jump; jump = search->next_jump[jump - 1])
        visit(search, jump - 1);
    return id && (follows || search->first_jump[id] || (steps[id].instruction.traits & IS_PADDING));
}

// Whether the register holds one and the same number on every way to the step.
static bool find_constant(struct backward_search *search, uint32_t id, uint8_t general,
                          int64_t *constant) {
    bool is_found = false;
    search->number++;
    search->pending.count = 0;
    if (!visit_predecessors(search, id))
        return false;
    for (size_t next = 0; next < search->pending.count; next++) {
        id = search->pending.items[next];
        const struct instruction *instruction = &search->routine->steps.items[id].instruction;
        if (!(instruction->general_writes >> general & 1)) {
            if (next >= MOST_SEARCHED_STEPS || !visit_predecessors(search, id))
                return false;
        } else if (!(instruction->traits & IS_CONSTANT) ||
                   (is_found && *constant != instruction->value.constant)) {
            return false;
        } else {
            *constant = instruction->value.constant;
            is_found = true;
        }
    }
    return is_found;
}

static void fold(struct backward_search *search, uint32_t id, struct linear_form *form) {
    int64_t constant;
    if (form->second && find_constant(search, id, form->second, &constant) &&
        constant == (int32_t)constant)
        *form =
            (struct linear_form){form->first, .constant = form->constant + constant * form->scale};
}

void routine_fold_constants(struct routine *routine) {
    size_t count = routine->steps.count;
    bool has_constants = false;
    vector_for_each (step, &routine->steps)
        has_constants |= (step->instruction.traits & IS_CONSTANT) != 0;
    if (!has_constants)
        return;
    SCOPED(backward_search_deinit)
    struct backward_search search = {routine, NEW_ARRAY(uint32_t, count),
                                     NEW_ARRAY(uint32_t, count), NEW_ARRAY(uint32_t, count)};
    list_jumps(&search);
    for (uint32_t i = 0; i < count; i++) {
        struct routine_step *step = &routine->steps.items[i];
        if (step->loop == NO_LOOP || !(routine->loops.items[step->loop].total.weight > 0))
            continue;
        if (step->instruction.operation == INTEGER_LINEAR)
            fold(&search, i, &step->instruction.value);
        fold(&search, i, &step->instruction.base_step);
    }
}
