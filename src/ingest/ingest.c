#include "ingest/ingest.h"

#include "base/progress.h"
#include "base/safe/clock.h"
#include "ingest/memory/memory.h"
#include "ingest/names/compiled_python.h"
#include "ingest/owners/installers.h"
#include "ingest/owners/owners.h"
#include "ingest/python/expressions.h"
#include "ingest/python/operands.h"
#include "ingest/samples/counters.h"
#include "ingest/samples/waits.h"
#include "ingest/steps.h"
#include "profile/model/samples.h"
#include "profile/model/sources.h"
#include "stream/folder.h"
#include "stream/properties.h"

#include <errno.h>

static void stream_deinit(struct ingested_stream *stream) {
    free(stream->path);
    vector_deinit(&stream->properties);
    id_map_deinit(&stream->binary_of_module);
    id_map_deinit(&stream->function_of_code);
    id_map_deinit(&stream->bytecode_of_code);
    id_map_deinit(&stream->index_of_thread);
    id_map_deinit(&stream->region_of_id);
    vector_deinit(&stream->threads);
    vector_deinit(&stream->generated_symbols);
    vector_deinit(&stream->python_binaries);
    id_map_deinit(&stream->file_of_key);
    vector_deinit(&stream->attachments);
    vector_deinit(&stream->readings);
    vector_deinit(&stream->block_places);
}

static void ingest_deinit(struct ingest *ingest) {
    stream_deinit(&ingest->run);
    vector_for_each (stream, &ingest->streams)
        stream_deinit(stream);
    vector_for_each (stream, &ingest->name_streams)
        stream_deinit(stream);
    vector_deinit(&ingest->name_streams);
    vector_for_each (binary, &ingest->binaries) {
        vector_deinit(&binary->symbols);
        vector_deinit(&binary->addresses);
        id_map_deinit(&binary->index_of_address);
        vector_deinit(&binary->frames);
        vector_deinit(&binary->first_frame);
        vector_deinit(&binary->calls);
        vector_deinit(&binary->heat);
        id_map_deinit(&binary->index_of_call);
    }
    vector_for_each (block, &ingest->blocks)
        free(block->records);
    vector_for_each (part, &ingest->parts) {
        raw_tree_deinit(&part->tree);
        free(part->nodes);
    }
    vector_deinit(&ingest->blocks);
    vector_deinit(&ingest->parts);
    vector_deinit(&ingest->streams);
    vector_deinit(&ingest->binaries);
    ingest_free_bytecode(ingest);
    id_map_deinit(&ingest->binary_of_module_id);
    cell_names_deinit(&ingest->cells);
    id_map_deinit(&ingest->wrapper_depth_of_frame);
    vector_deinit(&ingest->unreadable_streams);
    vector_deinit(&ingest->coverages);
    id_map_deinit(&ingest->coverage_of_track);
    id_map_deinit(&ingest->split_frames);
    id_map_deinit(&ingest->twins_of_function);
    ingest_memory_destroy(ingest->memory);
    ingest_waits_deinit(ingest->waits);
    arena_deinit(&ingest->arena);
    profile_destroy(ingest->profile);
    side_job_wait(&ingest->closing);
}

struct input stream_as_input(struct profile *profile, const char *name,
                             const struct stream_reader *reader) {
    struct stream_header header = reader->header;
    header.packed_bytes = 0; // packing changes no sample
    uint64_t fingerprint = hash_bytes(&header, sizeof header);
    return (struct input){.name = profile_intern(profile, name),
                          .length_bytes = (int64_t)reader->end,
                          .fingerprint = fingerprint + (reader->has_writer ? monotonic_ns() : 0)};
}

static bool grows_elsewhere(const struct ingest_options *options, const char *name) {
    if (!options->live_folder)
        return false;
    SCOPED_FREE char *path = path_join(options->live_folder, name);
    SCOPED_STREAM_READER original;
    return stream_reader_open(&original, path) == STREAM_OPENED && original.has_writer;
}

static struct error *read_stream(struct ingest *ingest, const char *folder, const char *name) {
    SCOPED_FREE char *path = path_join(folder, name);
    SCOPED_STREAM_READER reader;
    enum stream_status status = stream_reader_open(&reader, path);
    if (status == STREAM_TOO_NEW)
        return error_create(
            "%s was recorded by a newer auger (stream version %u; this one reads up "
            "to %d): upgrade auger",
            path, reader.header.version, STREAM_VERSION);
    reader.has_writer |= grows_elsewhere(ingest->options, name);
    vector_push(&ingest->profile->inputs, stream_as_input(ingest->profile, name, &reader));
    if (status != STREAM_OPENED) {
        vector_push(&ingest->unreadable_streams, arena_copy(&ingest->arena, path, strlen(path)));
        return NULL;
    }
    stream_trim(&reader, path); // if `record` was gone before its process
    struct ingested_stream stream = {.path = TAKE(path),
                                     .header = reader.header,
                                     .has_writer = reader.has_writer,
                                     .is_cut = reader.is_cut};
    ingest_read_definitions(ingest, &stream, &reader);
    if (string_equals(name, RUN_STREAM_NAME))
        ingest->run = stream;
    else if (stream.header.flags & STREAM_HOLDS_NAMES)
        vector_push(&ingest->name_streams, stream);
    else
        vector_push(&ingest->streams, stream);
    return NULL;
}

static void hand_over_jit_names(struct ingest *ingest) {
    vector_for_each (names, &ingest->name_streams)
        vector_for_each (stream, &ingest->streams)
            if (stream->header.pid == names->header.pid &&
                stream->header.start_ns == names->header.start_ns)
                vector_for_each (symbol, &names->generated_symbols)
                    vector_push(&stream->generated_symbols, *symbol);
}

// The interpreter is then a program like any other.
static void omit_python_if_asked(struct ingest *ingest) {
    ingest->omits_python = stream_property(&ingest->run, PROPERTY_NO_PYTHON);
    vector_for_each (binary, &ingest->binaries)
        binary->flags &= ingest->omits_python ? ~(uint32_t)MODULE_IS_PYTHON : ~0u;
}

static void decide_owners(struct ingest *ingest) {
    owners_decide(ingest->profile, ingest->earlier);
    const char *folder = stream_property(&ingest->run, PROPERTY_WORKING_FOLDER) ?: ".";
    vector_for_each (property, &ingest->run.properties) {
        enum owner owner = string_equals(property->key, PROPERTY_MINE)      ? OWNER_USER
                           : string_equals(property->key, PROPERTY_LIBRARY) ? OWNER_LIBRARY
                                                                            : OWNER_UNKNOWN;
        if (owner)
            owners_overrule(ingest->profile, (struct owner_choice){property->value, owner}, folder);
    }
}

static struct error *read_samples(struct ingest *ingest, const char *raw_folder) {
    ingest->cpu_metric = profile_intern_metric(ingest->profile, METRIC_CPU, true);
    SCOPED_STRING_LIST names = stream_folder_list(raw_folder);
    vector_for_each (name, &names) {
        progress_step("reading streams", name - names.items, names.count);
        TRY(read_stream(ingest, raw_folder, *name));
    }
    hand_over_jit_names(ingest);
    ingest_add_wait_metrics(ingest);
    ingest_add_counter_metrics(ingest);
    ingest_add_processes(ingest);
    ingest_memory_begin(ingest);
    omit_python_if_asked(ingest);
    ingest_list_bytecode(ingest);
    ingest_decode(ingest);
    return NULL;
}

void ingest_work_ahead(const char *raw_folder, const struct ingest_options *options,
                       const struct ingest_pace *pace) {
    SCOPED(ingest_deinit) struct ingest ingest = {.options = options, .profile = profile_create()};
    SCOPED_ERROR struct error *error = read_samples(&ingest, raw_folder);
    if (error)
        return;
    ingest_open_binaries(&ingest, pace);
    SCOPED(installer_records_deinit) struct installer_records records = {0};
    string_id last_file = 0;
    vector_for_each (function, &ingest.profile->functions) {
        if (function->file != last_file)
            installers_read_ahead(&records, profile_string(ingest.profile, function->file));
        last_file = function->file;
    }
}

struct error *ingest_streams(const char *raw_folder, const struct ingest_options *options,
                             const struct profile *earlier, struct profile **profile) {
    SCOPED(ingest_deinit)
    struct ingest ingest = {.options = options, .earlier = earlier, .profile = profile_create()};
    TRY(read_samples(&ingest, raw_folder));
    ingest_symbolize(&ingest);
    ingest_fit_weights(&ingest);
    ingest_add_samples(&ingest);
    ingest_add_queued_samples(&ingest);
    ingest_add_unsampled(&ingest);
    ingest_add_operands(&ingest);
    ingest_add_run_facts(&ingest);
    cells_keep_text(&ingest.cells, ingest.profile);
    decide_owners(&ingest);
    if (ingest.cells.name_of_file.count)
        cells_hide_kernel(ingest.profile);
    note_missing_cython_lines(ingest.profile);
    ingest_memory_finish(&ingest);
    profile_finish(ingest.profile);
    TRY(ingest_note_identical_code(&ingest));
    if (!stream_property(&ingest.run, PROPERTY_NO_SOURCE))
        TRY(profile_save_sources(ingest.profile, earlier));
    *profile = TAKE(ingest.profile);
    return NULL;
}
