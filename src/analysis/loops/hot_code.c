#include "analysis/loops/hot_code.h"

#include "analysis/loops/dataflow.h"
#include "analysis/select/names.h"
#include "runtimes/roles.h"

#include <math.h>

// Below this, a few vector instructions only feed scalar ones.
#define LEAST_VECTOR_PCT 34.0
#define LEAST_CALLED_FRACTION 0.02

void hot_code_deinit(struct hot_code *code) {
    vector_for_each (routine, &code->routines)
        routine_deinit(routine);
    vector_deinit(&code->routines);
}

static int compare_routines(const void *left, const void *right) {
    const struct machine_code *a = ((const struct routine *)left)->code,
                              *b = ((const struct routine *)right)->code;
    return COMPARE(a->module, b->module) ?: COMPARE(a->address, b->address);
}

static struct code_location locate(const struct hot_code *code, module_id module,
                                   uint64_t address) {
    struct routine wanted = {&(struct machine_code){module, .address = address}};
    size_t low = 0;
    for (size_t high = code->routines.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_routines(&code->routines.items[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct routine *routine = low ? &code->routines.items[low - 1] : NULL;
    struct routine_step *step =
        routine && routine->code->module == module ? routine_step_at(routine, address) : NULL;
    if (!step)
        return (struct code_location){0};
    return (struct code_location){routine, step,
                                  step->loop == NO_LOOP ? NULL : &routine->loops.items[step->loop]};
}

struct code_location hot_code_find(const struct hot_code *code, const struct profile *profile,
                                   const struct frame *frame) {
    return frame->address
               ? locate(code, profile->functions.items[frame->function].module, frame->address)
               : (struct code_location){0};
}

// A loop's head is the line of the jump that repeats it, unless another of its lines is earlier in
// the same function, as where a compiler tests for the end in the midst of the body.
static void place_loops(struct routine *routine) {
    vector_for_each (step, &routine->steps) {
        const struct instruction *instruction = &step->instruction;
        struct machine_loop *loop =
            step->loop == NO_LOOP ? NULL : &routine->loops.items[step->loop];
        if (!loop || !step->place || instruction->flow != FLOW_BRANCH)
            continue;
        const struct routine_step *target = routine_step_at(routine, instruction->target),
                                  *next = step == vector_last(&routine->steps) ? NULL : step + 1;
        uint32_t outside = loop->parent;
        bool leaves = !target || !next || target->loop == outside || next->loop == outside ||
                      target->loop == NO_LOOP || next->loop == NO_LOOP;
        bool is_earlier = loop->place && step->place->function == loop->place->function &&
                          step->place->line && step->place->line < loop->place->line;
        if (leaves && (!loop->place || !loop->place->line || is_earlier))
            loop->place = step->place;
    }
    vector_for_each (step, &routine->steps) {
        struct machine_loop *loop =
            step->loop == NO_LOOP ? NULL : &routine->loops.items[step->loop];
        if (loop && (!loop->place || !loop->place->line))
            loop->place = step->place;
    }
    vector_for_each (step, &routine->steps) {
        struct machine_loop *loop =
            step->loop == NO_LOOP ? NULL : &routine->loops.items[step->loop];
        if (loop && step->place && step->place->function == loop->place->function &&
            step->place->file == loop->place->file)
            loop->last_line = MAX(loop->last_line, step->place->line);
    }
}

// gcc gives the jump that repeats an OpenMP loop the line of its last statement, even an inlined
// one.
static void place_shared_loops(const struct profile *profile, struct routine *routine) {
    const struct instruction_line *region =
        routine->steps.count ? routine->steps.items->place : NULL;
    if (!region ||
        !(native_roles(profile_string(profile, region->function), "") & ROLE_PARALLEL_REGION))
        return;
    vector_for_each (step, &routine->steps) {
        struct machine_loop *loop =
            step->loop == NO_LOOP ? NULL : &routine->loops.items[step->loop];
        const struct instruction_line *place = step->place;
        if (!loop || loop->depth > 1 || place->function != region->function ||
            place->file != region->file || place->line <= region->line)
            continue;
        bool is_in_region = loop->place->function == region->function;
        loop->last_line = MAX(is_in_region ? loop->last_line : 0, place->line);
        if (!is_in_region || place->line < loop->place->line)
            loop->place = place;
    }
}

static void add_places(const struct profile *profile, struct hot_code *code) {
    vector_for_each (line, &profile->instruction_lines) {
        struct routine_step *step = locate(code, line->module, line->address).step;
        if (step)
            step->place = line;
    }
    vector_for_each (routine, &code->routines) {
        for (size_t i = 1; i < routine->steps.count; i++)
            routine->steps.items[i].place =
                routine->steps.items[i].place ?: routine->steps.items[i - 1].place;
        routine_find_loops(profile, routine);
        place_loops(routine);
        place_shared_loops(profile, routine);
    }
}

// A jump target has no one instruction before it, and a call has long returned.
static bool has_sole_predecessor(const struct routine *routine, const struct routine_step *step) {
    return step > routine->steps.items && !step->is_jump_target &&
           step[-1].instruction.flow == FLOW_ONWARD;
}

static void add_self(struct code_location at, double weight) {
    struct routine_step *step = at.step - has_sole_predecessor(at.routine, at.step);
    // On AMD's processors it may land later still. A sum of registers is never slow itself.
    if (has_sole_predecessor(at.routine, step) && step[-1].instruction.traits & IS_DIVISION &&
        step->instruction.operation == INTEGER_LINEAR && !step->instruction.access_bytes)
        step--;
    step->self += weight;
    if (!at.loop)
        return;
    at.loop->own_weight += weight;
    at.loop->division_weight += step->instruction.traits & IS_DIVISION ? weight : 0;
    at.loop->atomic_weight += step->instruction.traits & IS_ATOMIC ? weight : 0;
}

// Recursion counts once in a total, so `visits` says how often each loop and step is on the stack.
static bool visit(struct id_map *visits, const void *what, bool is_leaving) {
    uint32_t count = 0;
    id_map_get(visits, (uintptr_t)what, &count);
    id_map_set(visits, (uintptr_t)what, is_leaving ? count - 1 : count + 1);
    return !is_leaving && !count;
}

static void add_totals(const struct selection *selection, const struct code_location *locations) {
    SCOPED(id_map_deinit) struct id_map visits = {0};
    for (struct view_walk walk = {0}; view_walk_next(selection, &walk);) {
        const struct view_node *node = &selection->nodes.items[walk.node];
        struct code_location at = locations[node->frame];
        if (at.step && visit(&visits, at.step, walk.is_leaving))
            at.step->called += view_total(selection, walk.node).weight;
        for (uint32_t id = at.loop ? at.step->loop : NO_LOOP; id != NO_LOOP;
             id = at.routine->loops.items[id].parent)
            if (visit(&visits, &at.routine->loops.items[id], walk.is_leaving))
                amount_add(&at.routine->loops.items[id].total, view_total(selection, walk.node));
    }
}

static void add_times(const struct selection *selection, struct hot_code *code) {
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct code_location *locations =
        NEW_ARRAY(struct code_location, profile->frames.count);
    for (frame_id id = 0; id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.items[id];
        locations[id] = hot_code_find(code, profile, frame);
        if (locations[id].routine && !frame->inline_depth)
            locations[id].routine->function = frame->function;
    }
    add_totals(selection, locations);
    SCOPED_FREE struct machine_loop **innermost =
        NEW_ARRAY(struct machine_loop *, selection->nodes.count);
    for (view_id id = 1; id < selection->nodes.count; id++) {
        const struct view_node *node = &selection->nodes.items[id];
        struct code_location at = locations[node->frame];
        // Python's loops are not seen, so its time is not that of a native loop above it.
        bool is_python = view_function(selection, id)->language == LANGUAGE_PYTHON;
        innermost[id] = is_python ? NULL : at.loop ?: innermost[node->parent];
        struct amount self = view_self(selection, id);
        if (innermost[id])
            amount_add(&innermost[id]->self, self);
        if (at.step) {
            at.step->called -= self.weight;
            add_self(at, self.weight);
            code->weight += self.weight;
        }
    }
    vector_for_each (routine, &code->routines)
        vector_for_each (step, &routine->steps)
            if (step->loop != NO_LOOP && step->instruction.flow == FLOW_CALL)
                routine->loops.items[step->loop].called_weight += step->called;
}

static bool are_of_one_source_loop(const struct machine_loop *a, const struct machine_loop *b) {
    return a->place && b->place && a->place->line && a->place->line == b->place->line &&
           a->place->file == b->place->file && a->is_innermost && b->is_innermost &&
           a->depth == b->depth && !a->float_count == !b->float_count &&
           !a->division_count == !b->division_count && a->call_count == b->call_count;
}

// A loop that must be scalar is another part of its line, not a twin.
static void find_vector_twins(struct routine *routine) {
    vector_for_each (loop, &routine->loops) {
        if (!(loop->total.weight > 0) || loop_is_vector(loop) || loop->has_recurrence)
            continue;
        double twins_weight = 0;
        vector_for_each (other, &routine->loops)
            if (loop_is_vector(other) && are_of_one_source_loop(loop, other)) {
                loop->has_vector_twin = true;
                twins_weight += other->total.weight;
            }
        loop->outweighs_twin = loop->has_vector_twin && loop->total.weight > twins_weight;
    }
}

void hot_code_read(const struct selection *selection, struct hot_code *code) {
    const struct profile *profile = selection->profile;
    vector_resize(&code->routines, profile->machine_code.count);
    for (size_t i = 0; i < code->routines.count; i++)
        routine_decode(profile, &profile->machine_code.items[i], &code->routines.items[i]);
    if (!code->routines.count)
        return;
    vector_sort(&code->routines, compare_routines);
    add_places(profile, code);
    add_times(selection, code);
    vector_for_each (routine, &code->routines) {
        routine_follow_registers(routine);
        find_vector_twins(routine);
    }
}

// OpenMP's regions get their names after the lines are stored.
const char *instruction_function(const struct profile *profile, const struct routine *routine,
                                 const struct instruction_line *place) {
    const char *name = profile_string(profile, place->function);
    bool is_region = native_roles(name, "") & ROLE_PARALLEL_REGION;
    return is_region && routine->function ? name_of_function(profile, routine->function) : name;
}

double loop_vector_pct(const struct machine_loop *loop) {
    return loop->float_count ? 100.0 * loop->packed_float_count / loop->float_count : NAN;
}

bool loop_is_vector(const struct machine_loop *loop) {
    return loop->vector_bits && !(loop_vector_pct(loop) < LEAST_VECTOR_PCT);
}

bool loop_calls_take_time(const struct machine_loop *loop) {
    return loop->called_weight > LEAST_CALLED_FRACTION * loop->self.weight;
}

enum obstacle loop_obstacle(const struct machine_loop *loop) {
    const uint32_t *strides = loop->stride_counts;
    if (loop->has_vector_twin)
        return OBSTACLE_TWIN;
    if (!loop->is_innermost || !(loop_vector_pct(loop) < LEAST_VECTOR_PCT))
        return OBSTACLE_NONE;
    bool always_calls = loop->call_count && (!loop->branch_count || loop_calls_take_time(loop));
    return always_calls                                     ? OBSTACLE_CALL
           : loop->atomic_count                             ? OBSTACLE_ATOMIC
           : loop->has_recurrence                           ? OBSTACLE_RECURRENCE
           : loop->branch_count                             ? OBSTACLE_BRANCH
           : strides[STRIDE_INDIRECT] || loop->gather_count ? OBSTACLE_INDIRECT
           : strides[STRIDE_SHORT] || strides[STRIDE_LONG] || strides[STRIDE_VARIABLE]
               ? OBSTACLE_STRIDE
           : strides[STRIDE_UNKNOWN] ? OBSTACLE_UNKNOWN
           : loop->has_reduction     ? OBSTACLE_REDUCTION
           : strides[STRIDE_UNIT]    ? OBSTACLE_UNSEEN
                                     : OBSTACLE_UNKNOWN;
}

const char *obstacle_key(enum obstacle obstacle) {
    static const char *const keys[] = {NULL,         "vector-twin", "call",     "atomic",
                                       "recurrence", "branch",      "indirect", "stride",
                                       "reduction",  "none-seen",   NULL};
    return keys[obstacle];
}
