// A loop is a strongly connected part of the control flow. Without the edges to its entries, the
// parts that are left are its inner loops (Steensgaard's forest, which needs no reducible graph).
#include "analysis/loops/routine.h"

#include "base/wildcards.h"
#include "profile/model/facts.h"

#include <math.h>

enum { MOST_STEPS = 64 * 1024, DEEPEST_NEST = 32 };
#define NO_STEP UINT32_MAX

struct vertex {
    uint32_t successors[2];
    uint32_t order, lowest; // Tarjan's; 0 while unvisited
    uint8_t next_successor;
    bool is_open;
    bool is_unreached; // padding after a jump
    bool is_entry;     // of a loop around it, so no edge leads here any more
};

struct flow_graph {
    struct routine *routine;
    struct vertex *vertices;
    VECTOR(uint32_t) path, open;
    uint32_t order;
};

static void flow_graph_deinit(struct flow_graph *graph) {
    free(graph->vertices);
    vector_deinit(&graph->path);
    vector_deinit(&graph->open);
}

void routine_deinit(struct routine *routine) {
    vector_deinit(&routine->bytes);
    vector_deinit(&routine->steps);
    vector_deinit(&routine->loops);
}

struct routine_step *routine_step_at(const struct routine *routine, uint64_t address) {
    for (size_t low = 0, high = routine->steps.count; low < high;) {
        struct routine_step *step = &routine->steps.items[low + (high - low) / 2];
        if (address - step->instruction.address < step->instruction.size_bytes)
            return step;
        if (address < step->instruction.address)
            high = step - routine->steps.items;
        else
            low = step - routine->steps.items + 1;
    }
    return NULL;
}

// A switch jumps through a table that is not in the code. What nothing else leads to is taken for
// the cases of the computed jump before it, each of which then falls to the next.
static void link_cases(struct flow_graph *graph) {
    const struct routine_step *steps = graph->routine->steps.items;
    uint32_t from = NO_STEP;
    bool is_reached = true;
    for (uint32_t i = 0; i < graph->routine->steps.count; i++) {
        const struct instruction *instruction = &steps[i].instruction;
        is_reached |= steps[i].is_jump_target;
        graph->vertices[i].is_unreached = !is_reached && (instruction->traits & IS_PADDING);
        if (graph->vertices[i].is_unreached)
            continue;
        if (!is_reached && from != NO_STEP) {
            graph->vertices[from].successors[1] = i;
            from = graph->vertices[i].successors[1] == NO_STEP ? i : NO_STEP;
        }
        if (instruction->flow == FLOW_JUMP && !instruction->target)
            from = i;
        is_reached = instruction->flow != FLOW_JUMP && instruction->flow != FLOW_END &&
                     !steps[i].never_returns;
    }
}

static void link_steps(struct flow_graph *graph) {
    struct routine *routine = graph->routine;
    for (uint32_t i = 0; i < routine->steps.count; i++) {
        const struct instruction *instruction = &routine->steps.items[i].instruction;
        bool jumps = instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
        struct routine_step *target = jumps ? routine_step_at(routine, instruction->target) : NULL;
        bool goes_on = instruction->flow <= FLOW_BRANCH && i + 1 < routine->steps.count &&
                       !routine->steps.items[i].never_returns;
        uint32_t jumped_to = target ? (uint32_t)(target - routine->steps.items) : NO_STEP;
        graph->vertices[i] =
            goes_on ? (struct vertex){{i + 1, jumped_to}} : (struct vertex){{jumped_to, NO_STEP}};
        if (target)
            target->is_jump_target = true;
    }
    link_cases(graph);
}

static void open_vertex(struct flow_graph *graph, uint32_t id) {
    struct vertex *vertex = &graph->vertices[id];
    vertex->order = vertex->lowest = ++graph->order;
    vertex->is_open = true;
    vector_push(&graph->path, id);
    vector_push(&graph->open, id);
}

static void close_part(struct flow_graph *graph, uint32_t root, uint32_t depth) {
    struct routine *routine = graph->routine;
    bool is_loop = *vector_last(&graph->open) != root;
    uint32_t parent = routine->steps.items[root].loop;
    if (is_loop)
        vector_push(&routine->loops,
                    (struct machine_loop){parent, depth, .entry = NO_STEP, .is_innermost = true});
    if (is_loop && parent != NO_LOOP)
        routine->loops.items[parent].is_innermost = false;
    for (uint32_t id = NO_STEP; id != root;) {
        id = graph->open.items[--graph->open.count];
        graph->vertices[id].is_open = false;
        if (is_loop)
            routine->steps.items[id].loop = routine->loops.count - 1;
    }
}

static void search_from(struct flow_graph *graph, uint32_t start, uint32_t depth) {
    const struct routine_step *steps = graph->routine->steps.items;
    for (open_vertex(graph, start); graph->path.count;) {
        uint32_t id = *vector_last(&graph->path);
        struct vertex *vertex = &graph->vertices[id];
        if (vertex->next_successor == 2) {
            if (--graph->path.count) {
                struct vertex *before = &graph->vertices[*vector_last(&graph->path)];
                before->lowest = MIN(before->lowest, vertex->lowest);
            }
            if (vertex->lowest == vertex->order)
                close_part(graph, id, depth);
            continue;
        }
        uint32_t next = vertex->successors[vertex->next_successor++];
        if (next == NO_STEP || graph->vertices[next].is_entry || steps[next].loop != steps[id].loop)
            continue;
        if (!graph->vertices[next].order)
            open_vertex(graph, next);
        else if (graph->vertices[next].is_open)
            vertex->lowest = MIN(vertex->lowest, graph->vertices[next].order);
    }
}

// One entry is enough. Of several, the first is the likeliest to be the head of the outer loop.
static void choose_entries(struct flow_graph *graph, size_t first_loop) {
    struct routine *routine = graph->routine;
    const struct routine_step *steps = routine->steps.items;
    for (uint32_t i = 0; i < routine->steps.count; i++)
        for (int side = 0; side < 2; side++) {
            uint32_t next = graph->vertices[i].successors[side],
                     loop = next == NO_STEP ? NO_LOOP : steps[next].loop;
            if (loop != NO_LOOP && loop >= first_loop && loop != steps[i].loop &&
                !graph->vertices[i].is_unreached)
                routine->loops.items[loop].entry = MIN(routine->loops.items[loop].entry, next);
        }
    for (uint32_t i = 0; i < routine->steps.count; i++) {
        struct machine_loop *loop =
            steps[i].loop == NO_LOOP ? NULL : &routine->loops.items[steps[i].loop];
        if (loop && loop->entry == NO_STEP)
            loop->entry = i;
        if (loop)
            graph->vertices[loop->entry].is_entry = true;
    }
}

static void find_loops(struct routine *routine) {
    SCOPED(flow_graph_deinit)
    struct flow_graph graph = {routine, NEW_ARRAY(struct vertex, routine->steps.count)};
    link_steps(&graph);
    for (uint32_t depth = 1; depth <= DEEPEST_NEST; depth++) {
        size_t first_loop = routine->loops.count;
        for (uint32_t i = 0; i < routine->steps.count; i++)
            graph.vertices[i].order = graph.vertices[i].next_successor = 0;
        for (uint32_t i = 0; i < routine->steps.count; i++)
            if (!graph.vertices[i].order)
                search_from(&graph, i, depth);
        if (routine->loops.count == first_loop)
            return;
        choose_entries(&graph, first_loop);
    }
}

static void count_instruction(struct machine_loop *loop, const struct instruction *instruction) {
    uint16_t traits = instruction->traits;
    loop->instruction_count += !(traits & IS_PADDING);
    loop->float_count += (traits & IS_FLOAT_ARITHMETIC) != 0;
    loop->packed_float_count += (traits & IS_FLOAT_ARITHMETIC) && (traits & IS_PACKED);
    loop->division_count += (traits & IS_DIVISION) != 0;
    loop->root_count += (traits & IS_SQUARE_ROOT) != 0;
    loop->gather_count += (traits & IS_GATHER) != 0;
    loop->atomic_count += (traits & IS_ATOMIC) != 0;
    loop->call_count += instruction->flow == FLOW_CALL;
    loop->branch_count += instruction->flow == FLOW_BRANCH;
    loop->has_old_encoding |= (traits & IS_OLD_ENCODING) != 0;
    if (traits & IS_PACKED)
        loop->vector_bits = MAX(loop->vector_bits, instruction->vector_bits);
}

// A compiler may do the arithmetic of single integers in vector registers.
static void drop_vectors_of_one_element(struct routine *routine) {
    enum { STORES = 1, MOVES_SEVERAL = 2, WIDEST_ELEMENT_BYTES = 8 };
    SCOPED_FREE uint8_t *accesses = NEW_ARRAY(uint8_t, routine->loops.count);
    vector_for_each (step, &routine->steps)
        if (step->loop != NO_LOOP)
            accesses[step->loop] |= (step->instruction.traits & IS_STORE ? STORES : 0) |
                                    (step->instruction.access_bytes > WIDEST_ELEMENT_BYTES ||
                                             step->instruction.traits & IS_GATHER
                                         ? MOVES_SEVERAL
                                         : 0);
    for (size_t i = 0; i < routine->loops.count; i++)
        if (accesses[i] == STORES && !routine->loops.items[i].packed_float_count)
            routine->loops.items[i].vector_bits = 0;
}

static void count_instructions(struct routine *routine) {
    vector_for_each (step, &routine->steps)
        if (step->loop != NO_LOOP)
            count_instruction(&routine->loops.items[step->loop], &step->instruction);
    // A loop that only copies or fills uses vectors if it stores them.
    vector_for_each (step, &routine->steps) {
        struct machine_loop *loop =
            step->loop == NO_LOOP ? NULL : &routine->loops.items[step->loop];
        if (loop && !loop->float_count && !loop->call_count &&
            (step->instruction.traits & IS_STORE))
            loop->vector_bits = MAX(loop->vector_bits, step->instruction.vector_bits);
    }
    drop_vectors_of_one_element(routine);
    vector_for_each (loop, &routine->loops)
        loop->branch_count -= loop->branch_count > 0;
}

static unsigned digit_value(char digit) {
    return (digit <= '9' ? digit - '0' : digit - 'a' + 10) & 15;
}

void routine_decode(const struct profile *profile, const struct machine_code *code,
                    struct routine *routine) {
    routine->code = code;
    routine->set = instruction_set_of(code->architecture);
    unsigned cpu_bits =
        (unsigned)fmin(fmax(profile_fact_number(profile, FACT_VECTOR_BITS), 0), UINT16_MAX);
    for (const char *digit = profile_string(profile, code->bytes); digit[0] && digit[1]; digit += 2)
        vector_push(&routine->bytes, digit_value(digit[0]) << 4 | digit_value(digit[1]));
    size_t at = 0, size = routine->bytes.count;
    struct routine_step step = {.loop = NO_LOOP};
    for (; at < size && routine->steps.count < MOST_STEPS && routine->set &&
           routine->set->decode(routine->bytes.items + at, size - at, code->address + at, cpu_bits,
                                &step.instruction);
         at += step.instruction.size_bytes)
        vector_push(&routine->steps, step);
    routine->is_cut_short = at < size;
}

const char *step_callee(const struct profile *profile, const struct routine_step *step) {
    bool is_named = step->place && step->place->address == step->instruction.address;
    return profile_string(profile, is_named ? step->place->callee : 0);
}

// What follows such a call is unrelated code, whose jumps would close loops that do not exist.
void routine_find_loops(const struct profile *profile, struct routine *routine) {
    vector_for_each (step, &routine->steps)
        step->never_returns =
            step->instruction.flow == FLOW_CALL &&
            name_matches(step_callee(profile, step),
                         NAMES("abort", "exit", "_exit", "*longjmp*", "__assert_fail",
                               "__stack_chk_fail", "__cxa_throw*", "__cxa_rethrow",
                               "_Unwind_Resume", "std::__throw_*", "std::terminate*",
                               "std::__glibcxx_assert_fail*", "_gfortran_runtime_error*",
                               "_gfortran_os_error*", "_gfortran_*stop_*", "core::panicking::*"));
    find_loops(routine);
    count_instructions(routine);
}
