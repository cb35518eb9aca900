// How samples and sums are written inside a block; docs/reference/database.md describes the bytes.
// Each record holds what changed since the one before, and every block starts from zeroes.
#pragma once

#include "base/safe/cursor.h"
#include "base/safe/varint.h"
#include "profile/model/samples.h"

#include <math.h>

enum { MAX_RECORD_BYTES = 80 };

enum stored_sample_flag {
    STORED_NEW_NODE = 1 << 0,
    STORED_NEW_WEIGHT = 1 << 1,
    STORED_NEW_KIND = 1 << 2,
    STORED_NEW_REGION = 1 << 3,
    STORED_NEW_EVENT = 1 << 4,
    STORED_IS_REMAINDER = 1 << 5,
    STORED_WITH_GIL = 1 << 6,
    STORED_NEW_LOCK = 1 << 7,
};

// The flags' byte is full, so rare fields count as part of the sample's kind, and this bit of its
// metric says that they follow. Version 1 never set it: its blocks are copied as they are.
enum { METRIC_HAS_DETAILS = 1 << 7 };

enum sum_flag {
    SUM_NEW_KIND = 1 << 0,
    SUM_FRACTIONAL_WEIGHT = 1 << 1,
    SUM_UNEQUAL_WEIGHTS = 1 << 2,
};

struct sample_coder {
    struct sample last;
    uint64_t interval_ns;
};

// Any times and events are allowed, so differences wrap around.
static inline int64_t wrapped_difference(uint64_t a, uint64_t b) {
    return (int64_t)(a - b);
}

static inline int64_t wrapped_sum(uint64_t a, uint64_t b) {
    return (int64_t)(a + b);
}

static inline uint8_t *put_sample(uint8_t *out, struct sample_coder *coder,
                                  const struct sample *sample) {
    const struct sample *last = &coder->last;
    uint8_t *flags_byte = out++, flags = sample->is_remainder ? STORED_IS_REMAINDER : 0;
    uint64_t interval_ns = wrapped_difference(sample->time_ns, last->time_ns);
    out = put_zigzag(out, wrapped_difference(interval_ns, coder->interval_ns));
    if (sample->node != last->node) {
        flags |= STORED_NEW_NODE;
        out = put_varint(out, sample->node);
    }
    if (sample->weight != last->weight) {
        flags |= STORED_NEW_WEIGHT;
        out = put_zigzag(out, sample->weight);
    }
    if (sample->metric != last->metric || sample->state != last->state ||
        sample->traits != last->traits || sample->request_bytes != last->request_bytes) {
        bool has_details = sample->traits || sample->request_bytes;
        flags |= STORED_NEW_KIND;
        *out++ = sample->metric | (has_details ? METRIC_HAS_DETAILS : 0);
        *out++ = sample->state;
        if (has_details)
            out = put_varint(put_varint(out, sample->traits), sample->request_bytes);
    }
    if (sample->region != last->region) {
        flags |= STORED_NEW_REGION;
        out = put_varint(out, sample->region);
    }
    if (sample->event != last->event) {
        flags |= STORED_NEW_EVENT;
        out = put_zigzag(out, wrapped_difference(sample->event, last->event));
    }
    if (sample->lock != last->lock || sample->lock_holder != last->lock_holder) {
        flags |= STORED_NEW_LOCK;
        out = put_varint(put_varint(out, sample->lock), sample->lock_holder);
    }
    *flags_byte = flags | (sample->holds_gil ? STORED_WITH_GIL : 0);
    *coder = (struct sample_coder){.last = *sample, .interval_ns = interval_ns};
    return out;
}

// Turns coder->last into the next sample.
static inline void cursor_sample(struct cursor *cursor, struct sample_coder *coder) {
    struct sample *sample = &coder->last;
    uint8_t flags = cursor_u8(cursor);
    coder->interval_ns += (uint64_t)cursor_zigzag(cursor);
    sample->time_ns = wrapped_sum(sample->time_ns, coder->interval_ns);
    if (flags & STORED_NEW_NODE)
        sample->node = cursor_varint(cursor);
    if (flags & STORED_NEW_WEIGHT)
        sample->weight = cursor_zigzag(cursor);
    if (flags & STORED_NEW_KIND) {
        uint8_t metric = cursor_u8(cursor);
        sample->metric = metric & ~METRIC_HAS_DETAILS;
        sample->state = cursor_u8(cursor);
        sample->traits = metric & METRIC_HAS_DETAILS ? cursor_varint(cursor) : 0;
        sample->request_bytes = metric & METRIC_HAS_DETAILS ? cursor_varint(cursor) : 0;
    }
    if (flags & STORED_NEW_REGION)
        sample->region = cursor_varint(cursor);
    if (flags & STORED_NEW_EVENT)
        sample->event = wrapped_sum(sample->event, cursor_zigzag(cursor));
    if (flags & STORED_NEW_LOCK) {
        sample->lock = cursor_varint(cursor);
        sample->lock_holder = cursor_varint(cursor);
    }
    sample->holds_gil = flags & STORED_WITH_GIL;
    sample->is_remainder = flags & STORED_IS_REMAINDER;
}

// What the coding of a sum depends on.
struct sum_coder {
    node_id node;
    uint8_t metric;
    uint8_t state;
};

static inline uint8_t *put_double(uint8_t *out, double value) {
    memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

static inline double squares_of_equal_weights(double weight, uint64_t samples) {
    return samples ? weight / (double)samples * weight : 0;
}

static inline uint8_t *put_sum(uint8_t *out, struct sum_coder *coder, const struct track_sum *sum) {
    struct amount amount = sum->amount;
    uint8_t *flags_byte = out++, flags = 0;
    out = put_zigzag(out, (int64_t)sum->node - coder->node);
    if (sum->metric != coder->metric || sum->state != coder->state) {
        flags |= SUM_NEW_KIND;
        *out++ = sum->metric;
        *out++ = sum->state;
    }
    out = put_varint(out, amount.samples);
    if (fabs(amount.weight) < 0x1p62 && (double)(int64_t)amount.weight == amount.weight) {
        out = put_zigzag(out, (int64_t)amount.weight);
    } else {
        flags |= SUM_FRACTIONAL_WEIGHT;
        out = put_double(out, amount.weight);
    }
    if (amount.weight_squares != squares_of_equal_weights(amount.weight, amount.samples)) {
        flags |= SUM_UNEQUAL_WEIGHTS;
        out = put_double(out, amount.weight_squares);
    }
    *flags_byte = flags;
    *coder = (struct sum_coder){.node = sum->node, .metric = sum->metric, .state = sum->state};
    return out;
}

// Turns `sum`, which starts zeroed, into the next one.
static inline void cursor_sum(struct cursor *cursor, struct track_sum *sum) {
    struct amount *amount = &sum->amount;
    uint8_t flags = cursor_u8(cursor);
    sum->node += (node_id)cursor_zigzag(cursor);
    if (flags & SUM_NEW_KIND) {
        sum->metric = cursor_u8(cursor);
        sum->state = cursor_u8(cursor);
    }
    amount->samples = cursor_varint(cursor);
    amount->weight =
        flags & SUM_FRACTIONAL_WEIGHT ? cursor_double(cursor) : (double)cursor_zigzag(cursor);
    amount->weight_squares = flags & SUM_UNEQUAL_WEIGHTS
                                 ? cursor_double(cursor)
                                 : squares_of_equal_weights(amount->weight, amount->samples);
}
