// The bulk of the page, as columns of numbers: alike values side by side compress best.
//
// A column is its name and a NUL, a varint count, a byte that is 1 if each value is the difference
// from the one before, and the values. A whole number is a zigzag varint of twice itself; anything
// else is the byte 1 and a little-endian double.
#include "report/page/parts.h"

#include "base/safe/varint.h"
#include "profile/model/records.h"

#include <math.h>

enum coding { AS_VALUES, AS_DIFFERENCES };

static void begin_column(struct text *bytes, const char *name, size_t count, enum coding coding) {
    text_append_bytes(bytes, name, strlen(name) + 1);
    uint8_t head[VARINT_MAX_BYTES + 1], *end = put_varint(head, count);
    *end++ = coding;
    text_append_bytes(bytes, head, end - head);
}

static void append_value(struct text *bytes, double value) {
    uint8_t *start = (uint8_t *)text_reserve(bytes, VARINT_MAX_BYTES), *end = start;
    if (fabs(value) < 0x1p50 && value == (double)(int64_t)value) {
        end = put_zigzag(end, 2 * (int64_t)value);
    } else {
        *end++ = 1;
        end = put_double(end, value);
    }
    text_truncate(bytes, bytes->length + (end - start));
}

// `value` is an expression of the index i.
#define APPEND_COLUMN(bytes, name, count, coding, value)                                           \
    do {                                                                                           \
        begin_column(bytes, name, count, coding);                                                  \
        double last_ = 0;                                                                          \
        for (size_t i = 0; i < (count); i++) {                                                     \
            double value_ = (value);                                                               \
            append_value(bytes, (coding) == AS_DIFFERENCES ? value_ - last_ : value_);             \
            last_ = value_;                                                                        \
        }                                                                                          \
    } while (0)

// Σw² as the root of its excess over equal weights: mostly 0, and else a short whole number. The
// rounding is far below what an interval shows.
static double spread_of(struct amount amount) {
    double excess = amount.weight_squares - squares_of_equal_weights(amount.weight, amount.samples);
    double spread = copysign(sqrt(fabs(excess)), excess);
    if (fabs(excess) <= 1e-9 * amount.weight_squares)
        return 0;
    return fabs(spread) > 1e4 ? round(spread) : spread;
}

struct node_sum {
    uint32_t node;
    metric_id metric;
    struct amount amount;
    double waiting;
};

// The whole run's, so that the first screen need not wait for the records.
static void append_sums(const struct digest *digest, struct text *bytes) {
    SCOPED_VECTOR(struct node_sum) list = {0};
    for (size_t i = 0; i < digest->part_count; i++) {
        const struct selection *selection = digest->parts[i].selection;
        SCOPED_FREE struct node_sum *by_node = NEW_ARRAY(struct node_sum, digest->nodes.count);
        for (view_id id = 0; id < selection->nodes.count; id++) {
            struct node_sum *sum = &by_node[digest->parts[i].node_of_view[id]];
            amount_add(&sum->amount, view_self(selection, id));
            sum->waiting += view_self_waiting(selection, id);
        }
        for (uint32_t node = 0; node < digest->nodes.count; node++)
            if (!amount_is_empty(by_node[node].amount))
                vector_push(&list, (struct node_sum){node, selection->metric, by_node[node].amount,
                                                     by_node[node].waiting});
    }
    const struct node_sum *sums = list.items;
    APPEND_COLUMN(bytes, "sum.node", list.count, AS_DIFFERENCES, sums[i].node);
    APPEND_COLUMN(bytes, "sum.metric", list.count, AS_VALUES, sums[i].metric);
    APPEND_COLUMN(bytes, "sum.weight", list.count, AS_VALUES, sums[i].amount.weight);
    APPEND_COLUMN(bytes, "sum.samples", list.count, AS_VALUES, sums[i].amount.samples);
    APPEND_COLUMN(bytes, "sum.spread", list.count, AS_VALUES, spread_of(sums[i].amount));
    APPEND_COLUMN(bytes, "sum.waiting", list.count, AS_VALUES, sums[i].waiting);
}

void append_tree_columns(struct page *page, struct text *bytes) {
    const struct digest *digest = &page->digest;
    const struct node *nodes = digest->nodes.items, *folded = digest->folded_nodes.items;
    size_t count = digest->nodes.count, folded_count = digest->folded_nodes.count;
    APPEND_COLUMN(bytes, "node.parent", count, AS_DIFFERENCES, nodes[i].parent);
    APPEND_COLUMN(bytes, "node.frame", count, AS_VALUES, number_of(&page->frames, nodes[i].frame));
    APPEND_COLUMN(bytes, "node.activity", count, AS_VALUES, digest->activities.items[i]);
    APPEND_COLUMN(bytes, "node.folded", folded_count ? count : 0, AS_DIFFERENCES,
                  digest->folded_of_node[i]);
    APPEND_COLUMN(bytes, "folded.parent", folded_count, AS_DIFFERENCES, folded[i].parent);
    APPEND_COLUMN(bytes, "folded.frame", folded_count, AS_VALUES,
                  number_of(&page->frames, folded[i].frame));

    const struct frame *frames = digest->profile->frames.items;
    const uint32_t *ids = page->frames.ids.items;
    count = page->frames.ids.count;
    for (size_t i = 0; i < count; i++)
        page->has_lines |= frames[ids[i]].line != 0;
    APPEND_COLUMN(bytes, "frame.function", count, AS_DIFFERENCES,
                  number_of(&page->functions, frames[ids[i]].function));
    APPEND_COLUMN(bytes, "frame.file", count, AS_VALUES,
                  number_of(&page->files, frames[ids[i]].file));
    APPEND_COLUMN(bytes, "frame.line", count, AS_VALUES, page_line_of(page, &frames[ids[i]]));
    append_sums(digest, bytes);
}

// 0 for none; else odd for an event below 0, and even for the others.
static double code_of_event(int64_t event) {
    if (event == NO_EVENT || fabs((double)event) > 0x1p50)
        return 0;
    return event < 0 ? -2.0 * event - 1 : 2.0 * event + 2;
}

static double distance_to(uint32_t record, size_t from) {
    return record == NO_RECORD ? 0 : (double)record - (double)from;
}

void append_record_columns(const struct page *page, struct text *bytes) {
    const struct digest_record *records = page->digest.records.items;
    size_t count = page->digest.records.count;
    APPEND_COLUMN(bytes, "time", count, AS_DIFFERENCES, records[i].time);
    APPEND_COLUMN(bytes, "length", count, AS_VALUES, records[i].length);
    APPEND_COLUMN(bytes, "isSpan", count, AS_VALUES, records[i].span != NO_SPAN);
    APPEND_COLUMN(bytes, "toParent", count, AS_VALUES, distance_to(records[i].parent, i));
    APPEND_COLUMN(bytes, "toLauncher", count, AS_DIFFERENCES, distance_to(records[i].launcher, i));
    APPEND_COLUMN(bytes, "node", count, page->digest.is_binned || !page->digest.step_ns,
                  records[i].node);
    APPEND_COLUMN(bytes, "metric", count, AS_VALUES, records[i].metric);
    APPEND_COLUMN(bytes, "state", count, AS_VALUES, records[i].state);
    APPEND_COLUMN(bytes, "isIdle", count, AS_VALUES, records[i].is_idle);
    APPEND_COLUMN(bytes, "region", count, AS_VALUES, records[i].region);
    APPEND_COLUMN(bytes, "event", count, AS_DIFFERENCES, code_of_event(records[i].event));
    APPEND_COLUMN(bytes, "weight", count, AS_VALUES, records[i].amount.weight);
    APPEND_COLUMN(bytes, "samples", count, AS_VALUES, records[i].amount.samples);
    APPEND_COLUMN(bytes, "spread", count, AS_VALUES, spread_of(records[i].amount));
}
