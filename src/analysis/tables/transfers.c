#include "analysis/tables/transfers.h"

#include "base/text.h"
#include "base/wildcards.h"

#include <math.h>

#define LEAST_FRACTION_OF_CHIEF 0.6
enum { MOST_FRAMES_TO_CALL = 5 };

struct transfer_stack {
    struct transfer transfer;
    node_id node;
    struct amount amount;
    bool is_sync;
};

typedef VECTOR(struct transfer_stack) transfer_stacks;

static int compare_files(const void *left, const void *right) {
    const struct transfer_stack *a = left, *b = right;
    return COMPARE(a->transfer.is_write, b->transfer.is_write) ?: COMPARE(a->is_sync, b->is_sync) ?: COMPARE(a->transfer.file, b->transfer.file);
}

static int compare_sizes(const void *left, const void *right) {
    const struct transfer_stack *a = left, *b = right;
    return COMPARE(a->transfer.bytes, b->transfer.bytes) ?: COMPARE(a->node, b->node);
}

static int compare_rows(const void *left, const void *right) {
    const struct transfer_row *a = left, *b = right;
    return COMPARE(b->amount.weight, a->amount.weight) ?: COMPARE(a->node, b->node);
}

// The call may stand above the kernel, and above glibc's helpers for making it.
static bool is_in_sync(const struct profile *profile, node_id node) {
    for (int i = 0; i < MOST_FRAMES_TO_CALL; i++, node = profile->nodes.items[node].parent)
        if (name_matches(profile_string(profile, profile_node_function(profile, node)->name),
                         NAMES("*fsync", "*fdatasync")))
            return true;
    return false;
}

// Sorted by direction and file.
static transfer_stacks list_stacks(const struct selection *selection, const bool *keeps) {
    const struct profile *profile = selection->profile;
    transfer_stacks stacks = {0};
    for (node_id node = 1; profile->transfers.count > 1 && node < selection->profile_node_count;
         node++)
        if ((!keeps || keeps[node]) && stack_self(selection, node).weight > 0 &&
            node_has_transfer(profile, node))
            vector_push(&stacks,
                        (struct transfer_stack){
                            profile->transfers.items[profile_node_frame(profile, node)->transfer],
                            node, stack_self(selection, node), is_in_sync(profile, node)});
    vector_sort(&stacks, compare_files);
    return stacks;
}

// It reorders them.
static struct transfer_row add_up(const struct selection *selection, struct transfer_stack *first,
                                  size_t count) {
    struct transfer_row row = {.is_write = first->transfer.is_write, .request_bytes = NAN};
    row.is_sync = first[0].is_sync && first[count - 1].is_sync;
    double most = 0, sized = 0, smaller = 0;
    qsort(first, count, sizeof *first, compare_sizes);
    for (const struct transfer_stack *stack = first; stack < first + count; stack++) {
        function_id leaf = profile_node_frame(selection->profile, stack->node)->function;
        amount_add(&row.amount, stack->amount);
        row.waiting += selection->layers[leaf] == LAYER_KERNEL ? 0 : stack->amount.weight;
        sized += stack->transfer.bytes ? stack->amount.weight : 0;
        if (stack->amount.weight > most) {
            most = stack->amount.weight;
            row.node = stack->node;
            row.file = stack->transfer.file;
        }
    }
    for (size_t i = 0; i < count && sized >= row.amount.weight / 2 && smaller < sized / 2; i++) {
        smaller += first[i].transfer.bytes ? first[i].amount.weight : 0;
        row.request_bytes = first[i].transfer.bytes;
    }
    row.file_count = 1;
    return row;
}

static transfer_rows rows_of_stacks(const struct selection *selection, transfer_stacks *stacks) {
    transfer_rows rows = {0};
    for (size_t first = 0, end = 0; first < stacks->count; first = end) {
        while (end < stacks->count && !compare_files(&stacks->items[first], &stacks->items[end]))
            end++;
        vector_push(&rows, add_up(selection, &stacks->items[first], end - first));
    }
    vector_sort(&rows, compare_rows);
    return rows;
}

transfer_rows transfers_by_file(const struct selection *selection, const bool *keeps) {
    SCOPED_LIST(transfer_stacks) stacks = list_stacks(selection, keeps);
    return rows_of_stacks(selection, &stacks);
}

static size_t shared_folder_length(const char *a, const char *b, size_t most) {
    size_t length = 0;
    for (size_t i = 0; i < most && a[i] && a[i] == b[i]; i++)
        length = a[i] == '/' ? i + 1 : length;
    return length;
}

struct transfer_row transfers_chief(const struct selection *selection, const bool *keeps) {
    SCOPED_LIST(transfer_stacks) stacks = list_stacks(selection, keeps);
    SCOPED_LIST(transfer_rows) rows = rows_of_stacks(selection, &stacks);
    double weights[2] = {0};
    size_t read_count = 0;
    vector_for_each (stack, &stacks) {
        weights[stack->transfer.is_write] += stack->amount.weight;
        read_count += !stack->transfer.is_write;
    }
    if (!rows.count)
        return (struct transfer_row){0};
    bool is_write = weights[true] > weights[false];
    if (rows.items->amount.weight >= LEAST_FRACTION_OF_CHIEF * weights[is_write])
        return *rows.items;
    struct transfer_row all =
        is_write ? add_up(selection, stacks.items + read_count, stacks.count - read_count)
                 : add_up(selection, stacks.items, read_count);
    all.file_count = 0;
    all.folder_length = SIZE_MAX;
    vector_for_each (row, &rows)
        if (row->is_write == is_write) {
            all.file_count++;
            all.folder_length =
                shared_folder_length(selection_string(selection, all.file),
                                     selection_string(selection, row->file), all.folder_length);
        }
    return all;
}
