#include "unit.h"

#include "base/file.h"
#include "base/parallel.h"
#include "ingest/names/known_symbols.h"
#include "stream/definitions.h"
#include "stream/reader.h"
#include "stream/sample_writer.h"
#include "stream/settings.h"

enum { THREAD_COUNT = 4, SAMPLES_PER_THREAD = 8000, MAX_DEPTH = 3000 };

// The same seed gives the same samples, to the writer and to the check.
struct sample_source {
    uint64_t seed;
    struct stream_sample sample;
    struct stack_frame frames[MAX_DEPTH];
};

static const struct stream_sample *next_sample(struct sample_source *source) {
    struct stream_sample *sample = &source->sample;
    uint64_t *seed = &source->seed;
    size_t kept = random_below(seed, sample->frame_count + 1);
    size_t added = random_below(seed, random_below(seed, 500) ? 20 : MAX_DEPTH);
    sample->frame_count = MIN(kept + added, MAX_DEPTH);
    for (size_t i = kept; i < sample->frame_count; i++)
        source->frames[i] = (struct stack_frame){random_next(seed) >> random_below(seed, 64),
                                                 random_below(seed, MAX_CODE_OBJECTS), i % 6};
    sample->frames = source->frames;
    sample->flags = random_below(seed, SAMPLE_HAS_WEIGHT);
    sample->time_ns += (int64_t)random_below(seed, 5000) * NS_PER_US;
    sample->weight = 1 + (int64_t)random_below(seed, 2) * NS_PER_MS;
    sample->flags |= random_below(seed, SAMPLE_METRIC_MASK + 1) << SAMPLE_METRIC_SHIFT;
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        sample->attributes[i] = random_below(seed, 9) ? 0 : random_next(seed);
    if (!random_below(seed, 20))
        sample->labels = (struct sample_labels){.region = random_below(seed, 9),
                                                .event = (int64_t)random_next(seed)};
    return sample;
}

static void write_thread(size_t thread, void *stream) {
    SCOPED_FREE struct sample_source *source = NEW(struct sample_source);
    SCOPED_FREE struct stack_frame *previous = NEW_ARRAY(struct stack_frame, MAX_DEPTH);
    struct sample_writer samples = {.thread = thread, .previous = previous};
    source->seed = thread;
    for (int i = 0; i < SAMPLES_PER_THREAD; i++)
        sample_writer_add(&samples, stream, next_sample(source));
}

// Returns how many samples there are. Each must be the next of its thread.
static size_t check_samples(const char *path, bool is_cut) {
    SCOPED_FREE struct sample_source *sources = NEW_ARRAY(struct sample_source, THREAD_COUNT);
    for (size_t thread = 0; thread < THREAD_COUNT; thread++)
        sources[thread].seed = thread;
    SCOPED_STREAM_READER reader;
    SCOPED(sample_reader_deinit) struct sample_reader samples = {0};
    assert_int_equal(stream_reader_open(&reader, path), STREAM_OPENED);
    assert_int_equal(reader.is_cut, is_cut);
    size_t count = 0;
    for (struct stream_entry entry; stream_reader_next(&reader, &entry);) {
        for (sample_reader_begin(&samples, entry.contents); sample_reader_next(&samples); count++) {
            const struct stream_sample *got = &samples.sample;
            const struct stream_sample *wanted = next_sample(&sources[samples.thread]);
            assert_true(got->flags == wanted->flags && got->time_ns == wanted->time_ns);
            assert_true(got->weight == wanted->weight && got->labels.event == wanted->labels.event);
            assert_memory_equal(got->attributes, wanted->attributes, sizeof got->attributes);
            assert_int_equal(got->frame_count, wanted->frame_count);
            assert_true(!got->frame_count || memcmp(got->frames, wanted->frames,
                                                    got->frame_count * sizeof *got->frames) == 0);
        }
    }
    return count;
}

static bool has_writer(const char *path) {
    SCOPED_STREAM_READER reader;
    stream_reader_open(&reader, path);
    stream_trim(&reader, path);
    return reader.has_writer;
}

static void read_back_whole_and_cut(bool packs) {
    char folder[] = "/tmp/auger-stream-XXXXXX";
    assert_non_null(mkdtemp(folder));
    SCOPED_FREE char *path = path_join(folder, "test.stream");
    struct stream_writer stream;
    assert_int_equal(stream_writer_open(&stream, path, &(struct stream_header){.pid = 1}), 0);
    parallel_for(THREAD_COUNT, write_thread, &stream);
    uint64_t seed = 7;
    assert_true(has_writer(path));
    stream_writer_close(&stream);
    assert_false(has_writer(path));
    if (packs) {
        SCOPED_STRING_LIST packed = streams_pack_aside(folder);
        vector_for_each (each, &packed)
            stream_replace_by_packed(*each);
    }
    SCOPED_STREAM_READER whole;
    stream_reader_open(&whole, path);
    assert_true(whole.end > 4 << 20); // more than one packed piece
    uint64_t size = packs ? whole.header.packed_bytes : whole.end;
    assert_int_equal(size, lseek(whole.fd, 0, SEEK_END));

    size_t count = check_samples(path, false);
    assert_int_equal(count, THREAD_COUNT * SAMPLES_PER_THREAD);
    while ((size -= 1 + random_below(&seed, size / 3)) > sizeof(struct stream_header)) {
        assert_int_equal(truncate(path, (off_t)size), 0);
        size_t fewer = check_samples(path, true);
        assert_true(fewer <= count);
        count = fewer;
    }
    assert_true(unlink(path) == 0 && rmdir(folder) == 0);
}

static void samples_of_racing_threads_read_back_whole_or_cut(UNUSED void **state) {
    read_back_whole_and_cut(false);
}

static void a_packed_stream_reads_back_whole_or_cut(UNUSED void **state) {
    read_back_whole_and_cut(true);
}

static void settings_survive_the_environment(UNUSED void **state) {
    struct agent_settings given = {.flags = 5,
                                   .rate_hz = 250,
                                   .deadline_ns = UINT64_MAX,
                                   .folder = "/a folder,with=signs"},
                          parsed = {0};
    char buffer[SETTINGS_TEXT_BYTES];
    struct short_text text = short_text_over(buffer, sizeof buffer);
    agent_settings_format(&given, &text);
    assert_true(agent_settings_parse(buffer, &parsed));
    assert_memory_equal(&given, &parsed, sizeof given);
    for (size_t length = strchr(buffer, '/') - buffer + 1; length-- > 0;) {
        buffer[length] = '\0';
        assert_false(agent_settings_parse(buffer, &parsed));
    }
}

static void a_reused_address_has_the_name_of_its_time(UNUSED void **state) {
    SCOPED_LIST(symbol_list) symbols = {0};
    vector_push(&symbols, (struct known_symbol){100, 100, 10, "old"});
    vector_push(&symbols, (struct known_symbol){120, 10, 50, "new"});
    vector_push(&symbols, (struct known_symbol){300, 10, 0, "other"});
    symbol_list_sort(&symbols);
    assert_string_equal(known_symbol_at(&symbols, 125, 5)->name, "old");
    assert_string_equal(known_symbol_at(&symbols, 125, 49)->name, "old");
    assert_string_equal(known_symbol_at(&symbols, 125, 50)->name, "new");
    assert_string_equal(known_symbol_at(&symbols, 199, 50)->name, "old");
    assert_null(known_symbol_at(&symbols, 200, 50));
}

static void attachments_and_readings_read_back(UNUSED void **state) {
    char folder[] = "/tmp/auger-stream-XXXXXX";
    assert_non_null(mkdtemp(folder));
    SCOPED_FREE char *path = path_join(folder, "test.stream");
    struct stream_writer stream;
    assert_int_equal(stream_writer_open(&stream, path, &(struct stream_header){.pid = 1}), 0);
    struct byte_span pieces[] = {{(const uint8_t *)"Cell 7", 7}, {0}, {(const uint8_t *)"x=1", 3}};
    struct stream_attachment fixed = {.kind = ATTACHMENT_CELL, .key = UINT64_MAX, .time_ns = 5};
    assert_true(stream_add_attachment(&stream, fixed, "a.py", pieces, ARRAY_COUNT(pieces)));
    struct stream_reading freed = {READING_FREED, 2, 9, {4, UINT64_MAX}}, reading;
    stream_add_reading(&stream, &freed);
    stream_writer_close(&stream);

    SCOPED_STREAM_READER reader;
    struct stream_entry entry;
    struct attachment_entry attachment;
    assert_int_equal(stream_reader_open(&reader, path), STREAM_OPENED);
    assert_int_equal(reader.header.page_bytes, getpagesize());
    assert_true(stream_reader_next(&reader, &entry) && entry.kind == ENTRY_ATTACHMENT);
    assert_true(stream_parse_attachment(entry.contents, &attachment));
    assert_true(attachment.fixed.key == UINT64_MAX && attachment.contents.size == 10);
    assert_string_equal(attachment.name, "a.py");
    assert_memory_equal(attachment.contents.bytes, "Cell 7\0x=1", 10);
    assert_false(stream_parse_attachment(cursor_slice(&entry.contents, 32), &attachment));
    assert_true(stream_reader_next(&reader, &entry) && entry.kind == ENTRY_READING);
    assert_true(stream_parse_reading(entry.contents, &reading));
    assert_memory_equal(&reading, &freed, sizeof freed);
    assert_true(unlink(path) == 0 && rmdir(folder) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_of_racing_threads_read_back_whole_or_cut),
        cmocka_unit_test(attachments_and_readings_read_back),
        cmocka_unit_test(a_packed_stream_reads_back_whole_or_cut),
        cmocka_unit_test(settings_survive_the_environment),
        cmocka_unit_test(a_reused_address_has_the_name_of_its_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
