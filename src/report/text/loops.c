#include "report/text/loops.h"

#include "analysis/select/names.h"
#include "analysis/select/source_text.h"
#include "profile/model/facts.h"
#include "report/output/table.h"
#include "report/output/wording.h"

#include <inttypes.h>
#include <math.h>

#define LEAST_SHOWN_PCT 0.5
#define MOSTLY_CALLED_FRACTION 0.8
enum { MOST_CALLEES = 3, NOTABLE_PCT = 20, FEWEST_SAMPLES_FOR_SHARE = 20 };

static const struct column columns[] = {{"self", "Self", COLUMN_WEIGHT, 3},
                                        {"self_pct", "Self %", COLUMN_SHARE},
                                        {"total", NULL, COLUMN_WEIGHT},
                                        {"total_pct", NULL, COLUMN_SHARE},
                                        {"function", "Function", COLUMN_NAME},
                                        {"module", NULL, COLUMN_TEXT},
                                        {"file", NULL, COLUMN_PATH},
                                        {"line", NULL, COLUMN_ID},
                                        {NULL, "Loop at", COLUMN_PATH},
                                        {"last_line", NULL, COLUMN_ID},
                                        {"address", NULL, COLUMN_WORD},
                                        {"depth", "Depth", COLUMN_ID, 2},
                                        {"outer_line", NULL, COLUMN_ID},
                                        {"inner_loops", NULL, COLUMN_ID},
                                        {"instructions", "Size", COLUMN_COUNT, 1},
                                        {"float_instructions", NULL, COLUMN_COUNT},
                                        {"vector_pct", NULL, COLUMN_PERCENT},
                                        {"vector_bits", NULL, COLUMN_ID},
                                        {NULL, "Vectors", COLUMN_WORD},
                                        {"divisions", NULL, COLUMN_COUNT},
                                        {"square_roots", NULL, COLUMN_COUNT},
                                        {"gathers", NULL, COLUMN_COUNT},
                                        {"atomics", NULL, COLUMN_COUNT},
                                        {"branches", NULL, COLUMN_COUNT},
                                        {"calls", NULL, COLUMN_COUNT},
                                        {"callees", NULL, COLUMN_TEXT},
                                        {"strides", NULL, COLUMN_TEXT},
                                        {"stride_bytes", NULL, COLUMN_COUNT},
                                        {"obstacle", NULL, COLUMN_WORD},
                                        {NULL, "In the loop", COLUMN_CODE},
                                        {0}};

struct listed_loop {
    const struct routine *routine;
    const struct machine_loop *loop;
};

static int compare_hottest_first(const void *left, const void *right) {
    const struct machine_loop *a = ((const struct listed_loop *)left)->loop,
                              *b = ((const struct listed_loop *)right)->loop;
    return COMPARE(b->self.weight, a->self.weight) ?: COMPARE(b->total.weight, a->total.weight) ?: COMPARE(a->entry, b->entry);
}

static void begin_item(struct text *list) {
    text_append(list, list->length ? ", " : "");
}

static int compare_costliest_first(const void *left, const void *right) {
    const struct routine_step *a = left, *b = right;
    return COMPARE(b->called, a->called) ?: COMPARE(a->instruction.address, b->instruction.address);
}

// Those without time only if no other has any: most of them handle errors.
static void append_callees(struct text *text, const struct profile *profile,
                           struct listed_loop listed) {
    SCOPED_VECTOR(struct routine_step) calls = {0};
    vector_for_each (step, &listed.routine->steps)
        if (step->loop == listed.loop - listed.routine->loops.items &&
            step->instruction.flow == FLOW_CALL && *step_callee(profile, step) &&
            (step->called > 0 || !loop_calls_take_time(listed.loop)))
            vector_push(&calls, *step);
    vector_sort(&calls, compare_costliest_first);
    string_id named[MOST_CALLEES];
    size_t count = 0;
    vector_for_each (call, &calls) {
        bool is_new = count < MOST_CALLEES;
        for (size_t i = 0; is_new && i < count; i++)
            is_new = named[i] != call->place->callee;
        if (is_new) {
            begin_item(text);
            text_append_short_name(text,
                                   profile_string(profile, named[count++] = call->place->callee));
        }
    }
}

// Its own instructions then say nothing about its time.
static bool only_calls(const struct machine_loop *loop) {
    return loop->called_weight > MOSTLY_CALLED_FRACTION * loop->self.weight;
}

static double pct_of_loop(const struct machine_loop *loop, double weight) {
    return loop->self.samples < FEWEST_SAMPLES_FOR_SHARE ? 0 : 100 * weight / loop->self.weight;
}

static void append_strides(struct text *text, const struct machine_loop *loop) {
    static const char *const keys[STRIDE_COUNT] = {NULL,       "unit",     "short",  "long",
                                                   "variable", "indirect", "unknown"};
    for (enum stride stride = STRIDE_UNIT; stride < STRIDE_COUNT; stride++)
        if (loop->stride_counts[stride])
            text_printf(text, "%s%s", text->length ? " " : "", keys[stride]);
}

static void append_count(struct text *text, uint32_t count, const char *noun, double pct) {
    if (!count)
        return;
    begin_item(text);
    text_append(text, words_for_count_of(count, noun).text);
    if (pct >= NOTABLE_PCT)
        text_printf(text, " (%.0f %% of it)", pct);
}

static void append_item(struct text *text, bool applies, const char *words) {
    if (applies)
        text_printf(text, "%s%s", text->length ? ", " : "", words);
}

// For calls whose callees have no names.
static const char *words_for_nameless(struct listed_loop listed) {
    vector_for_each (step, &listed.routine->steps)
        if (step->loop == listed.loop - listed.routine->loops.items &&
            step->instruction.flow == FLOW_CALL && step->instruction.target &&
            (step->called > 0 || !loop_calls_take_time(listed.loop)))
            return "code without a name";
    return "through a pointer";
}

static void append_contents(struct text *text, const struct machine_loop *loop,
                            const char *callees) {
    bool is_calling = loop_calls_take_time(loop);
    enum obstacle obstacle = loop_obstacle(loop);
    if (is_calling)
        text_printf(text, "calls %s", callees);
    if (only_calls(loop))
        return;
    append_item(text, obstacle == OBSTACLE_TWIN, "scalar twin of a vector loop");
    append_item(text, obstacle == OBSTACLE_RECURRENCE, "needs the round before");
    append_item(text, obstacle == OBSTACLE_REDUCTION,
                loop->has_sum_in_memory ? "sums in memory" : "combines in order");
    append_count(text, loop->atomic_count, "atomic", pct_of_loop(loop, loop->atomic_weight));
    append_count(text, loop->division_count, "division", pct_of_loop(loop, loop->division_weight));
    append_count(text, loop->root_count, "square root", 0);
    append_count(text, loop->gather_count, "gather", 0);
    // A vector loop often steps through a short list of indices or records.
    if (loop->stride_counts[STRIDE_LONG] || (loop->longest_stride_bytes && !loop_is_vector(loop))) {
        begin_item(text);
        text_printf(text, "stride of %s bytes",
                    words_for_count((double)loop->longest_stride_bytes).text);
    }
    append_item(text, loop->stride_counts[STRIDE_VARIABLE], "stride set at run time");
    append_item(text, loop->stride_counts[STRIDE_INDIRECT], "indirect access");
    if (loop->is_innermost && loop->branch_count) {
        begin_item(text);
        text_printf(text, "%u branch%s", loop->branch_count, loop->branch_count > 1 ? "es" : "");
    }
    append_item(text, !loop->is_innermost, "inner loops");
    if (loop->call_count && !is_calling)
        text_printf(text, "%smay call %s", text->length ? ", " : "", callees);
}

static struct words words_for_vectors(const struct machine_loop *loop) {
    struct words words = {""};
    if (only_calls(loop))
        return words;
    if (loop->packed_float_count && !loop_is_vector(loop))
        snprintf(words.text, sizeof words.text, "%.0f %% scalar", 100 - loop_vector_pct(loop));
    else if (loop->packed_float_count)
        snprintf(words.text, sizeof words.text, "%.0f %%, %u bits", loop_vector_pct(loop),
                 loop->vector_bits);
    else if (loop_is_vector(loop))
        snprintf(words.text, sizeof words.text, "%u bits", loop->vector_bits);
    else if (loop->float_count || loop->has_vector_twin)
        snprintf(words.text, sizeof words.text, "scalar");
    return words;
}

static void add_place(struct table *table, struct listed_loop listed) {
    const struct profile *profile = table->selection->profile;
    const struct machine_loop *loop = listed.loop;
    const struct instruction_line *place = loop->place ?: &(struct instruction_line){0};
    const struct instruction_line *outer =
        loop->parent == NO_LOOP ? NULL : listed.routine->loops.items[loop->parent].place;
    module_id module = listed.routine->code->module;
    SCOPED_FREE char *address =
        string_format("0x%" PRIx64, listed.routine->steps.items[loop->entry].instruction.address);
    SCOPED_TEXT where = {0};
    text_append_place(&where, profile, place->file, place->line, module);
    text_printf(&where, "%s%s", place->line ? "" : "+", place->line ? "" : address);
    size_t inner_count = 0;
    vector_for_each (other, &listed.routine->loops)
        inner_count += other->parent == loop - listed.routine->loops.items;
    table->out->place = (struct output_place){listed.routine->function, place->file, place->line};
    table_text(table, instruction_function(profile, listed.routine, place));
    table_text(table, path_base_name(profile_string(profile, profile->modules.items[module].path)));
    table_text(table, profile_string(profile, place->file));
    table_number(table, place->line ? (double)place->line : NAN);
    table_text(table, where.bytes);
    table_number(table, loop->last_line ? (double)loop->last_line : NAN);
    table_text(table, address);
    table_number(table, loop->depth);
    table_number(table, outer && outer->line ? (double)outer->line : NAN);
    table_number(table, (double)inner_count);
}

static void add_row(struct table *table, struct listed_loop listed) {
    const struct machine_loop *loop = listed.loop;
    SCOPED_TEXT callees = {0}, strides = {0}, contents = {0};
    append_callees(&callees, table->selection->profile, listed);
    append_strides(&strides, loop);
    append_contents(&contents, loop, callees.bytes ?: words_for_nameless(listed));
    table_number(table, loop->self.weight);
    table_share(table, share_of(table->selection, loop->self));
    table_number(table, loop->total.weight);
    table_share(table, share_of(table->selection, loop->total));
    add_place(table, listed);
    table_number(table, loop->instruction_count);
    table_number(table, loop->float_count);
    table_number(table, loop_vector_pct(loop));
    table_number(table, loop->vector_bits);
    table_text(table, words_for_vectors(loop).text);
    const uint32_t counts[] = {loop->division_count, loop->root_count,   loop->gather_count,
                               loop->atomic_count,   loop->branch_count, loop->call_count};
    for (size_t i = 0; i < ARRAY_COUNT(counts); i++)
        table_number(table, counts[i]);
    table_text(table, callees.bytes);
    table_text(table, strides.bytes);
    table_number(table, loop->longest_stride_bytes ? (double)loop->longest_stride_bytes : NAN);
    table_text(table, obstacle_key(loop_obstacle(loop)));
    table_text(table, contents.bytes);
}

void print_loops(struct output *out, const struct selection *selection, const struct hot_code *code,
                 size_t limit) {
    SCOPED_VECTOR(struct listed_loop) loops = {0};
    double in_loops = 0, least = limit ? LEAST_SHOWN_PCT / 100 * selection->total.weight : 0;
    vector_for_each (routine, &code->routines)
        vector_for_each (loop, &routine->loops) {
            in_loops += loop->self.weight;
            if (loop->total.weight > 0 && loop->self.weight >= least)
                vector_push(&loops, (struct listed_loop){routine, loop});
        }
    vector_sort(&loops, compare_hottest_first);
    double cpu_bits = profile_fact_number(selection->profile, FACT_VECTOR_BITS);
    output_begin(out, selection);
    if (out->format == OUTPUT_JSON)
        json_number(&out->json, "cpu_vector_bits", cpu_bits);
    output_heading(out, selection);
    output_line(out, STYLE_PLAIN, "%s of it is in loops of compiled code.",
                words_for_pct(100 * in_loops / selection->total.weight).text);
    if (cpu_bits > 0 && loops.count)
        output_line(out, STYLE_PLAIN, "The processor that ran it has vectors of %.0f bits.",
                    cpu_bits);
    output_blank_line(out);
    struct table table = table_begin(out, selection, "rows", columns);
    for (size_t i = 0; i < shown_count(loops.count, limit); i++)
        add_row(&table, loops.items[i]);
    table_end(&table);
    output_blank_line(out);
    output_line(out, STYLE_DIM,
                "Self: with what the loop calls, but without other loops. Size: in instructions. "
                "Vectors: their share of its floating-point arithmetic, and their width. `auger "
                "source NAME --asm` shows the instructions, and `auger explain` what to change.");
    output_end(out);
}
