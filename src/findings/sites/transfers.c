#include "findings/sites/transfers.h"

#include "profile/model/facts.h"

#include <math.h>

// Of the time that a finding has on its line.
#define LEAST_DESCRIBED_FRACTION 0.25
// The calls are often a small part of a site, whose language's own library does the rest.
#define LEAST_FRACTION_OF_SITE 0.1

static bool is_of_finding(const struct rule_context *context, const struct finding *finding,
                          node_id node) {
    const struct own_line *line = &context->lines.items[node_own_line(context, node)];
    if (line->function != finding->function || line->line != finding->line)
        return false;
    return string_equals(finding->rule, WAITING_FOR_IO_RULE)
               ? node_layer(context, node) != LAYER_KERNEL
               : context->claimants[node] == finding - context->findings->list.items + 1;
}

struct transfer_row transfers_of_finding(const struct rule_context *context,
                                         const struct finding *finding) {
    const struct selection *selection = context->selection;
    if (context->profile->transfers.count < 2 || selection->is_estimated)
        return (struct transfer_row){0};
    SCOPED_FREE bool *keeps = NEW_ARRAY(bool, selection->profile_node_count);
    double weight = 0;
    for (node_id node = 1; node < selection->profile_node_count; node++) {
        double self = stack_self(selection, node).weight;
        if (self != 0 && is_of_finding(context, finding, node)) {
            keeps[node] = true;
            weight += self;
        }
    }
    struct transfer_row chief = transfers_chief(selection, keeps);
    return chief.amount.weight >= LEAST_DESCRIBED_FRACTION * weight ? chief
                                                                    : (struct transfer_row){0};
}

struct transfer_row transfers_of_site(const struct rule_context *context, const struct site *site) {
    if (context->profile->transfers.count < 2 || !site->stacks.count)
        return (struct transfer_row){0};
    SCOPED_FREE bool *keeps = NEW_ARRAY(bool, context->selection->profile_node_count);
    vector_for_each (stack, &site->stacks)
        keeps[stack->leaf] = true;
    struct transfer_row chief = transfers_chief(context->selection, keeps);
    return chief.amount.weight >= LEAST_FRACTION_OF_SITE * site->amount.weight
               ? chief
               : (struct transfer_row){0};
}

static void append_files(struct text *text, const struct profile *profile,
                         const struct transfer_row *row) {
    const char *path = profile_string(profile, row->file), *shown = path_as_typed(profile, path);
    int folder_length = (int)row->folder_length - (int)(shown - path);
    if (row->file_count > 1 && folder_length > 1)
        text_printf(text, "%zu or more files in %.*s", row->file_count, folder_length, shown);
    else if (row->file_count > 1)
        text_printf(text, "%zu or more files, such as %s", row->file_count, shown);
    else if (*path == '[')
        text_printf(text, "%s %.*s", path[1] == 'e' || path[1] == 'i' ? "an" : "a",
                    (int)strlen(path) - 2, path + 1);
    else
        text_append(text, *path ? shown : "a file");
}

static void append_size(struct text *text, double bytes) {
    if (bytes >= 1e6)
        text_printf(text, "%.*f MB", bytes < 9.95e6, bytes / 1e6);
    else if (bytes >= 1e4)
        text_printf(text, "%.0f kB", bytes / 1e3);
    else
        text_printf(text, "%.0f byte%s", bytes, bytes == 1 ? "" : "s");
}

void describe_transfers(struct rule_context *context) {
    vector_for_each (finding, &context->findings->list) {
        struct transfer_row chief = transfers_of_finding(context, finding);
        if (!chief.file_count || (!chief.file && isnan(chief.request_bytes)) || finding->is_aside)
            continue;
        SCOPED_TEXT words = {0};
        text_printf(&words, "%s%s%s %s ", finding->evidence, *finding->evidence ? " " : "",
                    finding->line ? "This line" : "It",
                    chief.is_sync    ? "syncs"
                    : chief.is_write ? "writes to"
                                     : "reads from");
        append_files(&words, context->profile, &chief);
        if (!isnan(chief.request_bytes)) {
            text_append(&words, ", typically ");
            append_size(&words, chief.request_bytes);
            text_append(&words, " at a time");
        }
        finding->evidence = context_format(context, "%s.", words.bytes);
    }
}
