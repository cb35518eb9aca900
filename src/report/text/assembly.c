#include "report/text/loops.h"

#include "analysis/loops/notation.h"
#include "analysis/select/names.h"
#include "analysis/select/source_text.h"
#include "report/output/table.h"
#include "report/output/wording.h"

#include <inttypes.h>
#include <math.h>

enum { HOT_PCT = 5, LONGEST_WHOLE = 120, CONTEXT_STEPS = 4 };

static const struct column columns[] = {{"total", "Time", COLUMN_WEIGHT, 1},
                                        {"total_pct", "%", COLUMN_PERCENT},
                                        {"self", NULL, COLUMN_WEIGHT},
                                        {"address", "Address", COLUMN_WORD},
                                        {"loop_depth", NULL, COLUMN_ID},
                                        {"instruction", "Instruction", COLUMN_LISTING},
                                        {"function", NULL, COLUMN_NAME},
                                        {"file", NULL, COLUMN_PATH},
                                        {"line", "Line", COLUMN_ID},
                                        {"source", "Source", COLUMN_CODE, 2},
                                        {0}};

struct assembly_page {
    struct table table;
    struct source_text sources;
    const struct instruction_line *last_place;
};

static double weight_of(const struct routine_step *step) {
    return step->self + fmax(step->called, 0);
}

static void add_step(struct assembly_page *page, struct notation *notation,
                     const struct routine_step *step) {
    const struct routine *routine = notation->routine;
    struct table *table = &page->table;
    const struct selection *selection = table->selection;
    const struct instruction_line *place = step->place ?: &(struct instruction_line){0};
    bool is_text = table->out->format == OUTPUT_TEXT;
    uint64_t address = step->instruction.address;
    uint32_t depth = step->loop == NO_LOOP ? 0 : routine->loops.items[step->loop].depth;
    SCOPED_TEXT instruction = {0};
    for (uint32_t i = 0; is_text && i < depth; i++)
        text_append(&instruction, "| ");
    notation_append(notation, step, &instruction);
    if (place->callee && place->address == address) {
        text_append(&instruction, " ");
        text_append_name(&instruction, table->out, selection_string(selection, place->callee));
    }
    double weight = is_text && weight_of(step) == 0 ? NAN : weight_of(step),
           pct = 100 * weight / selection->total.weight;
    bool is_new_line = !is_text || !page->last_place || page->last_place->line != place->line ||
                       page->last_place->file != place->file;
    page->last_place = step->place;
    SCOPED_FREE char *digits = string_format("0x%" PRIx64, address);
    table->out->place = (struct output_place){routine->function, place->file, place->line};
    table_number(table, weight);
    table_number(table, pct);
    table_number(table, step->self);
    table_style(table, STYLE_DIM);
    table_text(table, digits);
    table_number(table, depth);
    table_style(table, pct >= HOT_PCT ? STYLE_BOLD : STYLE_PLAIN);
    table_text(table, instruction.bytes);
    table_text(table, instruction_function(selection->profile, routine, place));
    table_text(table, selection_string(selection, place->file));
    table_style(table, STYLE_DIM);
    table_number(table, is_new_line && place->line ? (double)place->line : NAN);
    table_style(table, STYLE_DIM);
    table_text(table, is_new_line ? source_line(&page->sources, place->file, place->line) : NULL);
}

static void add_gap(struct assembly_page *page) {
    for (const struct column *column = columns; column->kind; column++)
        if (column->kind >= COLUMN_ID)
            table_number(&page->table, NAN);
        else
            table_text(&page->table, column->kind == COLUMN_LISTING ? "…" : NULL);
    page->last_place = NULL;
}

// In text, a long routine shows only its warm loops and what is near other time.
static bool is_worth_showing(const struct routine *routine, size_t index, double routine_weight) {
    const struct routine_step *steps = routine->steps.items;
    if (steps[index].loop != NO_LOOP && routine->loops.items[steps[index].loop].is_innermost &&
        routine->loops.items[steps[index].loop].total.weight >= routine_weight / 20)
        return true;
    for (size_t i = index - MIN(index, CONTEXT_STEPS);
         i <= index + CONTEXT_STEPS && i < routine->steps.count; i++)
        if (weight_of(&steps[i]) >= routine_weight / 200)
            return true;
    return false;
}

static void add_routine(struct assembly_page *page, const struct routine *routine) {
    bool is_whole = page->table.out->format != OUTPUT_TEXT || routine->steps.count <= LONGEST_WHOLE,
         is_in_gap = false;
    SCOPED(notation_deinit) struct notation notation = {routine};
    double weight = 0;
    vector_for_each (step, &routine->steps)
        weight += weight_of(step);
    for (size_t i = 0; i < routine->steps.count; i++) {
        bool is_shown = is_whole || is_worth_showing(routine, i, weight);
        if (is_shown)
            add_step(page, &notation, &routine->steps.items[i]);
        else if (!is_in_gap)
            add_gap(page);
        is_in_gap = !is_shown;
    }
    if (notation.unknown_count && routine->set->binutils_name)
        print_warning("%zu instructions are shown as bytes: install a recent GNU binutils for %s, "
                      "whose objdump can name them",
                      notation.unknown_count, routine->set->binutils_name);
    if (routine->is_cut_short)
        print_warning("the code after 0x%" PRIx64 " cannot be decoded, and is left out",
                      vector_last(&routine->steps)->instruction.address);
}

bool print_assembly(struct output *out, const struct selection *selection,
                    const struct hot_code *code, function_id function) {
    SCOPED_FREE bool *is_wanted = NEW_ARRAY(bool, code->routines.count);
    size_t count = 0;
    for (view_id id = 1; id < selection->nodes.count; id++) {
        const struct routine *routine =
            view_function_id(selection, id) == function
                ? hot_code_find(code, selection->profile, view_frame(selection, id)).routine
                : NULL;
        if (routine)
            count += is_wanted[routine - code->routines.items] = true;
    }
    if (!count)
        return false;
    SCOPED_TEXT name = {0};
    text_append_name(&name, out, name_of_function(selection->profile, function));
    output_begin(out, selection);
    output_line(out, STYLE_BOLD, "Instructions of %s", text_string(&name));
    struct assembly_page page = {table_begin(out, selection, "rows", columns),
                                 {.profile = selection->profile}};
    for (size_t i = 0, shown = 0; i < code->routines.count; i++) {
        if (is_wanted[i] && shown++ && out->format == OUTPUT_TEXT)
            add_gap(&page);
        if (is_wanted[i])
            add_routine(&page, &code->routines.items[i]);
    }
    table_end(&page.table);
    source_text_deinit(&page.sources);
    output_blank_line(out);
    output_line(out, STYLE_DIM,
                "Each | is a loop around the instruction. A sample lands just after the slow "
                "instruction, so its time is shown one earlier; a wait for memory may still show "
                "where the value is first used.");
    output_end(out);
    return true;
}
