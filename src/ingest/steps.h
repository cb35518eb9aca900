// The steps from raw streams to a profile, which share one `struct ingest`:
//
//   1. read/definitions.c reads each stream's modules, code objects and threads;
//   2. read/decode.c reads the samples, for their stacks and their sums;
//   3. names/symbolize.c resolves each binary's addresses, all binaries at once;
//   4. samples/weights.c fits the sums to the kernel's count of CPU time;
//   5. names/ names the stacks, stitch/ hangs each under the one that it works for, and samples/
//      adds the samples to the profile;
//   6. facts/ says what ran, how it ended, and what went wrong.
#pragma once

#include "base/parallel.h"
#include "ingest/names/known_symbols.h"
#include "ingest/options.h"
#include "ingest/python/cells.h"
#include "ingest/read/raw_tree.h"
#include "profile/model/samples.h"
#include "stream/reader.h"
#include "symbols/symbols.h"

// One build of a module, which any number of processes may have loaded.
struct binary {
    module_id module;
    struct binary_identity identity;
    uint32_t flags; // enum stream_module_flag
    struct byte_span image;
    symbol_list symbols;
    VECTOR(uint64_t) addresses;
    struct id_map index_of_address;
    // Address i has frames[first_frame[i]] up to frames[first_frame[i + 1]].
    VECTOR(frame_id) frames;
    VECTOR(uint32_t) first_frame;
    const char *jit_compiler; // NULL unless it is an object of GDB's JIT interface
    VECTOR(struct native_call) calls;
    struct id_map index_of_call;
    VECTOR(struct address_heat) heat;
    bool names_its_collector; // an interpreter in which the garbage collector has a symbol
};

enum weight_class { WEIGHT_PERF_USER, WEIGHT_PERF_KERNEL, WEIGHT_TIMER_ALONE, WEIGHT_CLASS_COUNT };

struct sampled_time {
    struct amount by_class[WEIGHT_CLASS_COUNT];
    int64_t largest_weight_ns;
};

struct ingested_thread {
    struct stream_thread entry;
    track_id track;
    struct sampled_time sampled;
    double scales[WEIGHT_CLASS_COUNT];
};

struct block_place {
    uint64_t position;
    uint64_t size_bytes;
};

struct stream_property {
    const char *key;
    const char *value;
};

struct ingested_stream {
    char *path;
    struct stream_header header;
    bool has_writer, is_cut, is_damaged;
    VECTOR(struct stream_property) properties;
    process_id process;
    const struct ingested_stream *agent_stream; // of the same program, if this has only its waits
    int64_t offset_ns;                          // of its start, from the profile's
    struct id_map binary_of_module;
    VECTOR(uint32_t) python_binaries;
    struct id_map function_of_code;
    struct id_map bytecode_of_code;
    struct id_map index_of_thread;
    struct id_map region_of_id;
    struct id_map file_of_key; // a string_id for each ATTRIBUTE_FILE
    VECTOR(struct ingested_thread) threads;
    symbol_list generated_symbols;
    VECTOR(struct attachment_entry) attachments; // in the order in which they were written
    VECTOR(struct stream_reading) readings;      // likewise
    VECTOR(struct block_place) block_places;
};

// A stream's block of samples, and what decoding made of it.
struct sample_block {
    struct ingested_stream *stream;
    struct block_place place;
    struct ingested_thread *thread;
    struct sampled_time sampled;
    bool is_damaged;
    // For each sample its fixed part, as in the stream, and then its raw node as a varint.
    uint8_t *records;
    size_t records_size;
};

// The blocks that one core decodes.
struct stream_part {
    size_t first_block, end_block;
    struct raw_tree tree;
    node_id *nodes; // the profile's for each raw one, once they are named
};

// A code object, whose file may yet turn out to be a notebook's cell.
struct pending_code {
    uint32_t id;
    struct function function;
};

struct ingest {
    const struct ingest_options *options;
    const struct profile *earlier; // the same result as parsed before, or NULL
    struct profile *profile;
    struct arena arena;
    struct ingested_stream run; // `record`'s own; zeroed if there is none
    VECTOR(struct ingested_stream) streams;
    VECTOR(struct ingested_stream) name_streams;
    VECTOR(struct sample_block) blocks;
    VECTOR(struct stream_part) parts;
    VECTOR(struct binary) binaries;
    struct id_map binary_of_module_id;
    VECTOR(struct known_bytecode) bytecodes;
    struct cell_names cells;
    VECTOR(struct pending_code) pending_code; // of the stream being read
    struct id_map wrapper_depth_of_frame;     // see names/compiled_python.h
    VECTOR(char *) unreadable_streams;
    uint32_t python_version;
    metric_id cpu_metric;
    metric_id first_counter_metric;
    uint32_t counter_count;
    struct ingest_waits *waits;        // NULL without --wall
    VECTOR(struct coverage) coverages; // of samples/weights.c
    struct id_map coverage_of_track;
    struct id_map split_frames;      // the set of those in an f.part.0
    struct id_map twins_of_function; // a string_id: the names that share its code
    struct ingest_memory *memory;
    struct side_job closing; // the binaries that were opened ahead
    bool omits_python;
    uint64_t control_word;
    uint64_t label_faults[LABEL_FAULT_COUNT];
};

void ingest_read_definitions(struct ingest *ingest, struct ingested_stream *stream,
                             struct stream_reader *reader);
void ingest_add_processes(struct ingest *ingest);
void ingest_decode(struct ingest *ingest);
void ingest_symbolize(struct ingest *ingest);
void ingest_open_binaries(struct ingest *ingest, const struct ingest_pace *pace);
void ingest_fit_weights(struct ingest *ingest);
// The profile's node for each raw one. The caller frees the array.
node_id *ingest_name_stacks(const struct ingest *ingest, const struct raw_tree *tree);
// Once the stacks are named.
void ingest_name_openmp_regions(struct profile *profile);
void ingest_add_samples(struct ingest *ingest);
// Notes when a sample of time was taken, so that [unsampled] can go where there are none.
void ingest_cover(struct ingest *ingest, const struct sample *sample);
void ingest_add_unsampled(struct ingest *ingest);
void ingest_add_run_facts(struct ingest *ingest);
void ingest_add_ranks(struct ingest *ingest);
// Once the profile is finished.
MUST_CHECK struct error *ingest_note_identical_code(struct ingest *ingest);

// Such a result keeps the very stacks that its own release showed.
static inline bool ingest_is_of_first_format(const struct ingest *ingest) {
    return ingest->streams.count && ingest->streams.items[0].header.version == 1;
}

// NULL if the stream has no such property.
const char *stream_property(const struct ingested_stream *stream, const char *key);
// NAN if it has none.
double stream_number(const struct ingested_stream *stream, const char *key);
int64_t stream_profile_time_ns(const struct ingested_stream *stream, int64_t monotonic_ns);
struct ingested_thread *stream_thread(const struct ingested_stream *stream, uint32_t id);

static inline enum weight_class weight_class_of(const struct stream_sample *sample) {
    if (sample->flags & SAMPLE_WITHOUT_PERF)
        return WEIGHT_TIMER_ALONE;
    return sample->flags & SAMPLE_IN_KERNEL ? WEIGHT_PERF_KERNEL : WEIGHT_PERF_USER;
}
