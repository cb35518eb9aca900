#include "report/text/files.h"

#include "analysis/run/whole_run.h"
#include "analysis/select/names.h"
#include "analysis/tables/transfers.h"
#include "profile/model/facts.h"
#include "report/output/table.h"
#include "report/output/wording.h"

#include <math.h>

// The user's innermost frame on the stack, or the root's.
static const struct frame *own_frame(const struct selection *selection, node_id node) {
    const struct profile *profile = selection->profile;
    while (node && selection->layers[profile_node_frame(profile, node)->function] != LAYER_USER)
        node = profile->nodes.items[node].parent;
    return profile_node_frame(profile, node);
}

static void add_row(struct table *table, const struct transfer_row *row) {
    const struct selection *selection = table->selection;
    const struct profile *profile = selection->profile;
    const char *path = profile_string(profile, row->file);
    const struct frame *own = own_frame(selection, row->node);
    SCOPED_TEXT place = {0};
    text_append_place(&place, profile, own->file, own->line, 0);
    table_number(table, row->amount.weight);
    table_share(table, share_of(selection, row->amount));
    table_number(table, selection_has_waits(selection) ? row->waiting : NAN);
    table_text(table, row->is_sync ? "sync" : row->is_write ? "write" : "read");
    table_number(table, row->request_bytes);
    table_text(table, isnan(row->request_bytes) ? NULL : words_for_bytes(row->request_bytes).text);
    table_text(table, path);
    table_text(table, *path ? path_as_typed(profile, path) : "[unknown]");
    table_text(table, own->function ? name_of_function(profile, own->function) : NULL);
    table_text(table, profile_string(profile, own->file));
    table_number(table, own->line ? (double)own->line : NAN);
    table_style(table, STYLE_OWN_CODE);
    table_text(table, text_string(&place));
}

void print_files(struct output *out, const struct selection *selection, size_t limit) {
    static const struct column columns[] = {{"time", "Time", COLUMN_WEIGHT},
                                            {"time_pct", "Time %", COLUMN_SHARE},
                                            {"waiting", "Waiting", COLUMN_WEIGHT, 1},
                                            {"direction", "To", COLUMN_WORD},
                                            {"request_bytes", NULL, COLUMN_COUNT},
                                            {NULL, "Request", COLUMN_FIGURE},
                                            {"path", NULL, COLUMN_PATH},
                                            {NULL, "File", COLUMN_PATH},
                                            {"function", NULL, COLUMN_NAME},
                                            {"file", NULL, COLUMN_PATH},
                                            {"line", NULL, COLUMN_ID},
                                            {NULL, "Asked for at", COLUMN_PATH, 2},
                                            {0}};
    SCOPED_LIST(transfer_rows) rows = transfers_by_file(selection, NULL);
    double weight = 0;
    vector_for_each (row, &rows)
        weight += row->amount.weight;
    output_begin(out, selection);
    output_heading(out, selection);
    if (rows.count)
        output_line(out, STYLE_PLAIN, "%s of it is in system calls that read, write or sync.",
                    words_for_pct(100 * weight / selection->total.weight).text);
    else
        output_line(out, STYLE_PLAIN, "No sample names a file that was read or written.");
    output_blank_line(out);
    struct table table = table_begin(out, selection, "rows", columns);
    size_t shown = shown_count(rows.count, limit);
    for (size_t i = 0; i < shown; i++)
        add_row(&table, &rows.items[i]);
    table_end(&table);
    SCOPED_TEXT words = {0};
    if (rows.count) {
        output_blank_line(out);
        text_append(&words, "Request: half the time is in smaller ones. ");
    }
    if (shown < rows.count)
        text_printf(&words, "--limit 0 shows all %s. ",
                    words_for_count_of((double)rows.count, "row").text);
    text_append(&words, "Parsing, formatting and mapped files are not counted here");
    output_line(out, STYLE_DIM, "%s%s.", words.bytes,
                run_has_waits(selection->profile)
                    ? ""
                    : ", nor waiting for a disk, which `auger record --wall` adds");
    output_end(out);
}
