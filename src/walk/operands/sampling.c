// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/operands/sampling.h"

#include "base/safe/varint.h"
#include "walk/operands/describe.h"

enum {
    SAMPLES_PER_READING = 8, // over any long stretch of a thread
    MAX_READINGS_IN_BURST = 256,
    FIRST_OWN_VISIT = 2,
    FIRST_LIBRARY_VISIT = 4, // most of a library's instructions are met once, while it is imported
    FIRST_LIBRARY_READING = 16,
    FIRST_FREE_VISIT = 24,
    MAX_COMPARED_VARIABLES = 64,
    MAX_DESCRIPTION_BYTES =
        1 + 3 * MAX_NAME_BYTES + (4 + 2 * MAX_DESCRIBED_DIMENSIONS) * VARINT_MAX_BYTES,
    READING_BYTES = 3072,
};

// 1 to 4, 8, 12, 16, 24, 32, 48, ... A second sample in a row shows growth that starts again and
// again, which readings far apart would take for noise.
static bool is_due(uint64_t visit, bool reads_pairs) {
    uint64_t first = reads_pairs ? visit & ~UINT64_C(1) : visit;
    return visit <= 4 || (visit >= 8 && first >> __builtin_ctzll(first) <= 3);
}

static uint8_t *put_name(uint8_t *out, const struct object_name *name) {
    size_t size = strlen(name->text) + 1;
    memcpy(out, name->text, size);
    return out + size;
}

static uint8_t *put_description(uint8_t *out, uint64_t object,
                                const struct object_description *description) {
    *out++ = description->flags;
    if (!(description->flags & SLOT_HOLDS_OBJECT))
        return out;
    out = put_name(put_name(out, &description->type), &description->item_type);
    out = put_name(out, &description->name);
    out = put_varint(put_varint(out, hash_u64(object) >> 36), description->length + 1);
    out = put_varint(put_varint(out, description->item_bytes), description->dimension_count);
    for (size_t i = 0; i < MIN(description->dimension_count, MAX_DESCRIBED_DIMENSIONS); i++)
        out = put_zigzag(put_varint(out, description->shape[i]), description->strides_bytes[i]);
    return out;
}

struct operand_reader {
    struct address_space *space;
    struct object_memory *copies;
    const struct python_runtime *runtime;
};

struct frame_slots {
    size_t variable_count, stack_count;
    uint64_t variables[MAX_COMPARED_VARIABLES];
    uint64_t stack[MAX_DESCRIBED_SLOTS];
};

static bool may_be_variable(const struct frame_slots *slots, uint64_t object) {
    for (size_t i = 0; i < MIN(slots->variable_count, MAX_COMPARED_VARIABLES); i++)
        if ((slots->variables[i] & ~(uint64_t)REFERENCE_TAG_MASK) == object)
            return true;
    return slots->variable_count > MAX_COMPARED_VARIABLES;
}

// np.concatenate([a, b]) works on a and b. 0 if neither is an array.
static uint64_t larger_array(const struct python_objects *objects, const uint64_t items[2]) {
    int64_t lengths[2];
    for (int i = 0; i < 2; i++) {
        struct object_description item;
        describe_object(objects, items[i], &item);
        lengths[i] = item.dimension_count ? item.length : -1;
    }
    return MAX(lengths[0], lengths[1]) < 0 ? 0 : items[lengths[1] > lengths[0]];
}

// From 3.14 a slot's low bits say that it only borrows its object, or that it holds a number.
static uint8_t *put_slot(uint8_t *out, const struct python_objects *objects,
                         const struct frame_slots *slots, size_t index) {
    uint64_t tag = slots->stack[index] & REFERENCE_TAG_MASK, object = slots->stack[index] - tag;
    struct object_description description = {.flags = object ? 0 : SLOT_IS_NULL};
    if (object && tag != REFERENCE_TAG_MASK)
        describe_object(objects, object, &description);
    uint64_t part = description.receiver ?: larger_array(objects, description.ends);
    description.flags &= tag ? ~SLOT_IS_TEMPORARY : ~0;
    description.flags |=
        (part ? SLOT_HAS_PART : 0) | (may_be_variable(slots, object) ? SLOT_IS_VARIABLE : 0);
    out = put_description(out, object, &description);
    if (!part)
        return out;
    describe_object(objects, part, &description);
    description.flags &= ~SLOT_IS_TEMPORARY;
    return put_description(out, part, &description);
}

static void forget(struct object_memory *copies) {
    if (copies->forget)
        copies->forget(copies);
}

static bool read_slots(const struct operand_reader *reader, const struct frame_visit *visit,
                       const struct code_object *code, struct frame_slots *slots) {
    struct memory *memory = &reader->copies->memory;
    uint64_t variables = visit->frame->address + reader->runtime->layout.frame_locals;
    slots->variable_count = code->variable_count;
    slots->stack_count = MIN(code->stack_size, MAX_DESCRIBED_SLOTS);
    forget(reader->copies);
    return memory_read(memory, variables, slots->variables,
                       MIN(slots->variable_count, MAX_COMPARED_VARIABLES) * WORD_BYTES) &&
           memory_read(memory, variables + slots->variable_count * WORD_BYTES, slots->stack,
                       slots->stack_count * WORD_BYTES);
}

static void read_operands(const struct operand_reader *reader, const struct frame_visit *visit,
                          const struct code_object *code) {
    struct frame_slots slots;
    if (!read_slots(reader, visit, code, &slots))
        return;
    struct stack_frame frame = visit->frame->frame;
    uint8_t reading[READING_BYTES];
    uint8_t *out = put_varint(reading, (frame.place >> PYTHON_LINE_BITS) - 1);
    out = put_varint(put_varint(out, visit->number), visit->frames_below);
    struct python_objects objects = {&reader->copies->memory, reader->runtime};
    const uint8_t *last_start = reading + sizeof reading - 2 * MAX_DESCRIPTION_BYTES;
    for (size_t i = 0; i < slots.stack_count && out <= last_start; i++) {
        out = put_slot(out, &objects, &slots, i);
        forget(reader->copies);
    }
    reader->space->attach(reader->space, CODE_OPERANDS, frame.owner,
                          &(struct byte_span){reading, out - reading}, 1);
}

static void read_visit(const struct operand_reader *reader, const struct frame_visit *visit) {
    const struct python_frame *frame = visit->frame;
    const struct python_layout *layout = &reader->runtime->layout;
    struct memory *memory = reader->space->memory;
    struct code_object code;
    uint64_t address = memory_word(memory, frame->address + layout->frame_code);
    if (!code_object_read(memory, reader->runtime, address & ~(uint64_t)REFERENCE_TAG_MASK, &code))
        return;
    code_attach_bytecode(reader->space, reader->runtime, &code, frame->frame.owner);
    if (frame->is_library && visit->number < FIRST_LIBRARY_READING)
        return;
    if (layout->code_bytecode && (!reader->copies->begin || reader->copies->begin(reader->copies)))
        read_operands(reader, visit, &code);
}

void operands_read(struct address_space *space, struct object_memory *copies,
                   const struct python_runtime *runtime, const struct due_visits *due) {
    for (size_t i = 0; i < due->count; i++)
        read_visit(&(struct operand_reader){space, copies, runtime}, &due->list[i]);
}

// An instruction that has been met often is read so seldom that it needs no budget.
static bool is_afforded(struct python_thread *thread, const struct frame_visit *visit) {
    if (visit->number < (visit->frame->is_library ? FIRST_LIBRARY_VISIT : FIRST_OWN_VISIT))
        return false;
    if (visit->number >= FIRST_FREE_VISIT)
        return true;
    if (thread->reading_debt >= MAX_READINGS_IN_BURST * SAMPLES_PER_READING)
        return false;
    thread->reading_debt += SAMPLES_PER_READING;
    return true;
}

static bool count_visit(struct word_cache *counts, struct python_thread *thread,
                        struct frame_visit *visit, bool reads_pairs) {
    const struct python_frame *frame = visit->frame;
    if (!frame->address)
        return false;
    uint64_t key = hash_combine(hash_u64(frame->frame.place), frame->frame.owner);
    visit->number = word_cache_count(counts, key);
    return UNLIKELY(is_due(visit->number, reads_pairs)) && is_afforded(thread, visit);
}

static size_t native_frames_at_end(const struct stack_frame *frames, size_t count) {
    size_t first = count;
    while (first && frames[first - 1].kind != STACK_FRAME_PYTHON)
        first--;
    return count - first;
}

// The frame that matters most is the innermost of the user's own. Which that is can only be guessed
// here, so all the others take turns beside it.
void operands_choose(struct address_space *space, struct python_thread *thread,
                     const struct walk_result *walk, const struct walk_buffers *buffers,
                     struct due_visits *due) {
    size_t count = walk->python_frame_count;
    due->count = 0;
    if (!count)
        return;
    thread->reading_debt -= thread->reading_debt > 0;
    size_t own = 0, other = hash_u64(++thread->operand_turns) % count;
    while (own < count && buffers->python[own].is_library)
        own++;
    own = own < count ? own : 0;
    const size_t chosen[] = {own, other};
    for (size_t i = 0; i < (other == own ? 1 : 2); i++) {
        struct frame_visit visit = {&buffers->python[chosen[i]]};
        if (!count_visit(space->code_cache, thread, &visit, chosen[i] == own))
            continue;
        visit.frames_below = native_frames_at_end(buffers->merged, walk->frame_count) + chosen[i];
        due->list[due->count++] = visit;
    }
}
