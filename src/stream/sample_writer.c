// Runs in the signal handler: no lock, no allocation, no exit.
#include "stream/sample_writer.h"

#include "arch/pages.h"
#include "base/safe/varint.h"

enum {
    // Blocks start small, since most threads are short, and double up to this.
    LARGEST_BLOCK_BYTES = 16 * 1024,
    MAX_FIXED_BYTES = (10 + ATTRIBUTE_COUNT) * VARINT_MAX_BYTES,
    MAX_FRAME_BYTES = 5 + 1 + VARINT_MAX_BYTES,
};

static size_t most_bytes_for(size_t frame_count) {
    return MAX_FIXED_BYTES + frame_count * MAX_FRAME_BYTES;
}

static bool frames_equal(const struct stack_frame *a, const struct stack_frame *b) {
    return !((a->place ^ b->place) | (a->owner ^ b->owner) | (a->kind ^ b->kind));
}

static size_t shared_frame_count(const struct sample_writer *samples,
                                 const struct stream_sample *sample) {
    size_t count = 0, limit = MIN(samples->previous_count, sample->frame_count);
    while (count < limit && LIKELY(frames_equal(&samples->previous[count], &sample->frames[count])))
        count++;
    return count;
}

void sample_writer_release(struct sample_writer *samples) {
    // The pages are the file's, so nothing is lost, not even by a neighbour that shares one.
    uint64_t start = page_start((uintptr_t)samples->block);
    uint64_t end = page_start((uintptr_t)samples->block + samples->block_bytes);
    if (samples->block && end > start)
        raw_syscall(SYS_madvise, start, end - start, MADV_DONTNEED);
    samples->block = NULL;
}

static bool begin_block(struct sample_writer *samples, struct stream_writer *stream,
                        size_t frame_count) {
    size_t size =
        MAX(most_bytes_for(frame_count), MIN(2 * samples->block_bytes, LARGEST_BLOCK_BYTES));
    sample_writer_release(samples);
    struct stream_block *block = stream_claim(stream, sizeof *block + size);
    if (!block)
        return false;
    block->thread = samples->thread;
    stream_commit(block, ENTRY_SAMPLES);
    *samples = (struct sample_writer){.thread = samples->thread,
                                      .previous = samples->previous,
                                      .block = block,
                                      .block_bytes = size};
    return true;
}

static bool labels_equal(const struct sample_labels *a, const struct sample_labels *b) {
    return a->state == b->state && a->region == b->region && a->event == b->event &&
           a->wait_object == b->wait_object && a->holder == b->holder;
}

static uint32_t attribute_bits(const struct stream_sample *sample) {
    uint32_t bits = 0;
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        bits |= sample->attributes[i] ? 1u << i : 0;
    return bits;
}

static uint8_t *put_fixed_part(struct sample_writer *samples, const struct stream_sample *sample,
                               uint8_t *out) {
    uint32_t attributes = attribute_bits(sample);
    uint32_t flags = sample->flags | (attributes ? SAMPLE_HAS_ATTRIBUTES : 0);
    flags |= sample->weight != samples->weight ? SAMPLE_HAS_WEIGHT : 0;
    flags |= labels_equal(&sample->labels, &samples->labels) ? 0 : SAMPLE_HAS_LABELS;
    int64_t time_us = MAX(sample->time_ns / NS_PER_US, samples->time_us);
    out = put_varint(put_varint(out, flags), time_us - samples->time_us);
    if (flags & SAMPLE_HAS_WEIGHT)
        out = put_varint(out, sample->weight);
    if (flags & SAMPLE_HAS_LABELS) {
        out = put_varint(put_varint(out, sample->labels.state), sample->labels.region);
        out = put_varint(put_zigzag(out, sample->labels.event), sample->labels.wait_object);
        out = put_varint(out, sample->labels.holder);
    }
    if (attributes)
        out = put_varint(out, attributes);
    for (; attributes; attributes &= attributes - 1)
        out = put_varint(out, sample->attributes[__builtin_ctz(attributes)]);
    samples->time_us = time_us;
    samples->weight = sample->weight;
    samples->labels = sample->labels;
    return out;
}

static uint8_t *put_frames(uint8_t *out, const struct stack_frame *frames, size_t count,
                           struct stack_frame *copy) {
    for (size_t i = 0; i < count; i++) {
        uint32_t owner = frames[i].owner, kind = frames[i].kind;
        uint64_t place = frames[i].place;
        copy[i] = frames[i];
        if (LIKELY(kind < FRAME_KIND_ESCAPE))
            out = put_varint(out, owner << FRAME_KIND_BITS | kind);
        else
            out = put_varint(put_varint(out, owner << FRAME_KIND_BITS | FRAME_KIND_ESCAPE),
                             kind - FRAME_KIND_ESCAPE);
        out = put_varint_unpredictable(out, place);
    }
    return out;
}

bool sample_writer_add(struct sample_writer *samples, struct stream_writer *stream,
                       const struct stream_sample *sample) {
    size_t kept = shared_frame_count(samples, sample);
    if (!samples->block || samples->block->used_bytes + most_bytes_for(sample->frame_count - kept) >
                               samples->block_bytes) {
        if (!begin_block(samples, stream, sample->frame_count))
            return false;
        kept = 0;
    }
    uint8_t *start = (uint8_t *)(samples->block + 1);
    uint8_t *out = put_fixed_part(samples, sample, start + samples->block->used_bytes);
    out = put_varint(put_varint(out, kept), sample->frame_count - kept);
    out = put_frames(out, sample->frames + kept, sample->frame_count - kept,
                     samples->previous + kept);
    samples->previous_count = sample->frame_count;
    __atomic_store_n(&samples->block->used_bytes, out - start, __ATOMIC_RELEASE);
    return true;
}
