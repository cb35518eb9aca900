// The first reading of the samples: which addresses need names, and what each thread adds up to.
#include "ingest/ingest.h"

#include "ingest/counters.h"
#include "ingest/waits.h"
#include "profile/samples.h"

// False if the frame's definition is missing: cut off, or written after the stream was opened.
static bool note_frame(struct ingest *ingest, const struct ingested_stream *stream,
                       const struct stack_frame *frame) {
    uint32_t index;
    if (frame->kind == STACK_FRAME_PYTHON)
        return id_map_get(&stream->function_of_code, frame->owner, &index);
    if (frame->owner == GENERATED_CODE)
        return true;
    if (!id_map_get(&stream->binary_of_module, frame->owner, &index))
        return false;
    struct binary *binary = &ingest->binaries.items[index];
    if (!id_map_get(&binary->index_of_address, frame->place, &index)) {
        id_map_set(&binary->index_of_address, frame->place, 0);
        vector_push(&binary->addresses, frame->place);
    }
    return true;
}

static bool note_sample(struct ingest *ingest, const struct ingested_stream *stream,
                        struct ingested_thread *thread, const struct sample_reader *samples) {
    const struct stream_sample *sample = &samples->sample;
    for (size_t i = samples->kept_frame_count; i < sample->frame_count; i++)
        if (!note_frame(ingest, stream, &sample->frames[i]))
            return false;
    if (is_wait(sample) || counter_of(sample))
        return true;
    amount_add(&thread->sampled[weight_class_of(sample)],
               sample_amount(&(struct sample){.weight = sample->weight_ns}));
    thread->largest_weight_ns = MAX(thread->largest_weight_ns, sample->weight_ns);
    thread->last_sample_ns = MAX(thread->last_sample_ns, sample->time_ns);
    return true;
}

void ingest_survey(struct ingest *ingest, struct ingested_stream *stream) {
    SCOPED_STREAM_READER reader;
    SCOPED(sample_reader_deinit) struct sample_reader samples = {0};
    if (!stream_reopen(stream, &reader))
        return;
    bool lacks_definitions = false;
    for (struct stream_entry entry; stream_reader_next(&reader, &entry);) {
        if (entry.kind != ENTRY_SAMPLES)
            continue;
        sample_reader_begin(&samples, entry.contents);
        struct ingested_thread *thread = stream_thread(stream, samples.thread);
        uint32_t count = 0;
        bool is_defined = thread != NULL;
        while (is_defined && sample_reader_next(&samples)) {
            is_defined = note_sample(ingest, stream, thread, &samples);
            count += is_defined;
        }
        lacks_definitions |= !is_defined;
        id_map_set(&stream->sample_count_of_block, reader.position, count);
    }
    bool may_be_growing = stream->has_writer || (ingest->run.path && !ingest->run.header.end_ns);
    stream->is_damaged |= (samples.is_damaged || lacks_definitions) && !may_be_growing;
}
