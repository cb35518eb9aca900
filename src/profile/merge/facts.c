// The facts and notes of a merged profile.
#include "profile/merge/parts.h"

#include "profile/model/facts.h"

enum { MAX_NOTES_OF_ONE_KIND = 4 };

enum fact_rule {
    KEEP_IF_EQUAL, // for every fact that is not listed
    KEEP_FIRST,
    KEEP_LARGEST,
    ADD_UP,
    ONE_RUN_ONLY,
};

static const struct {
    const char *key;
    enum fact_rule rule;
} fact_rules[] = {
    {FACT_COMMAND, KEEP_FIRST},
    {FACT_WORKING_FOLDER, KEEP_FIRST},
    {FACT_PEAK_MEMORY_BYTES, KEEP_LARGEST},
    {FACT_JOB_PEAK_BYTES, ADD_UP},
    {FACT_PEAK_SECONDS, ONE_RUN_ONLY},
    {FACT_MEMORY_KILLS, KEEP_LARGEST},
    {FACT_PAUSED_SECONDS, KEEP_LARGEST},
    {FACT_SAMPLE_COUNT, ADD_UP},
    {FACT_FILE_MTIME_SECONDS, KEEP_LARGEST},
    {FACT_RUN_COUNT, ADD_UP},
    {FACT_COLLECTION_SECONDS, ADD_UP},
    {FACT_USER_SECONDS, ADD_UP},
    {FACT_SYSTEM_SECONDS, ADD_UP},
    {FACT_HANDLER_SECONDS, ADD_UP},
    {FACT_DELIVERY_SECONDS, ADD_UP},
    {FACT_QUEUED_SECONDS, ADD_UP},
    {FACT_PREEMPTED_SECONDS, ADD_UP},
    // Ranks may or may not share CPUs and machines.
    {FACT_CPU_COUNT, ONE_RUN_ONLY},
    {FACT_MACHINE_CPU_COUNT, ONE_RUN_ONLY},
    {FACT_MACHINE_BUSY_SECONDS, ONE_RUN_ONLY},
    {FACT_MACHINE_STOLEN_SECONDS, ONE_RUN_ONLY},
    {FACT_RANK, ONE_RUN_ONLY},
};

static enum fact_rule rule_for(const char *key) {
    for (size_t i = 0; i < ARRAY_COUNT(fact_rules); i++)
        if (string_equals(fact_rules[i].key, key))
            return fact_rules[i].rule;
    return KEEP_IF_EQUAL;
}

// Returns whether the fact still holds for the sum.
static bool merge_fact(const struct profile *sum, struct fact *fact, const struct profile *part) {
    const char *key = profile_string(sum, fact->key), *text = profile_fact_text(part, key);
    double number = profile_fact_number(part, key);
    switch (rule_for(key)) {
    case KEEP_FIRST:
        return true;
    case KEEP_LARGEST:
        fact->number = fmax(fact->number, number);
        return true;
    case ADD_UP:
        fact->number += number;
        return !isnan(fact->number);
    case ONE_RUN_ONLY:
        return false;
    default:
        return fact->text ? text && string_equals(text, profile_string(sum, fact->text))
                          : number == fact->number;
    }
}

void merge_facts(struct merger *merger, const struct profile *part) {
    struct profile *sum = merger->sum;
    merger->run_count += fmax(1, profile_fact_number(part, FACT_MERGED_COUNT));
    if (!merger->parts.count) {
        vector_for_each (fact, &part->facts)
            vector_push(&sum->facts,
                        (struct fact){profile_intern(sum, profile_string(part, fact->key)),
                                      profile_intern(sum, profile_string(part, fact->text)),
                                      fact->number});
        return;
    }
    size_t kept = 0;
    vector_for_each (fact, &sum->facts)
        if (merge_fact(sum, fact, part))
            sum->facts.items[kept++] = *fact;
    sum->facts.count = kept;
}

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const struct merged_part *)a)->start_realtime_ns,
                   ((const struct merged_part *)b)->start_realtime_ns);
}

// The time in which any part ran: ranks overlap, and runs made one after another add up.
static double elapsed_seconds(struct merger *merger) {
    vector_sort(&merger->parts, compare_starts);
    double elapsed = 0, covered_until = 0;
    vector_for_each (part, &merger->parts) {
        if (isnan(part->elapsed_seconds))
            continue;
        if (part->start_realtime_ns <= 0) {
            elapsed += part->elapsed_seconds;
            continue;
        }
        double start = (double)(part->start_realtime_ns - merger->sum->start_realtime_ns) / 1e9;
        elapsed += fmax(0, start + part->elapsed_seconds - fmax(start, covered_until));
        covered_until = fmax(covered_until, start + part->elapsed_seconds);
    }
    return elapsed;
}

void merge_finish_facts(struct merger *merger) {
    double elapsed = elapsed_seconds(merger);
    if (elapsed > 0)
        profile_set_fact_number(merger->sum, FACT_ELAPSED_SECONDS, elapsed);
    profile_set_fact_number(merger->sum, FACT_MERGED_COUNT, merger->run_count);
}

static struct merged_note *find_note(struct merger *merger, struct note note) {
    uint64_t key = key_of_pair(note.kind, note.message);
    uint32_t index;
    if (!id_map_get(&merger->note_indexes, key, &index)) {
        index = merger->notes.count;
        id_map_set(&merger->note_indexes, key, index);
        vector_push(&merger->notes, (struct merged_note){.note = note});
    }
    return &merger->notes.items[index];
}

void merge_notes(struct merger *merger, const struct profile *part, const char *name) {
    struct string_pool *words = &merger->note_words;
    vector_for_each (note, &part->notes) {
        struct merged_note *merged = find_note(
            merger, (struct note){string_pool_intern(words, profile_string(part, note->kind)),
                                  string_pool_intern(words, profile_string(part, note->message))});
        if (!merged->part_count++)
            merged->first_part = string_pool_intern(words, name);
    }
}

static void add_note(struct merger *merger, const struct merged_note *merged) {
    const struct string_pool *words = &merger->note_words;
    SCOPED_TEXT where = {0};
    if (merged->part_count < merger->parts.count) {
        text_printf(&where, "in %s", string_pool_get(words, merged->first_part));
        if (merged->part_count > 1)
            text_printf(&where, " and %zu more", merged->part_count - 1);
        text_append(&where, ", ");
    }
    text_append(&where, string_pool_get(words, merged->note.message));
    profile_copy_note(merger->sum, string_pool_get(words, merged->note.kind), text_string(&where));
}

// Thousands of ranks must not mean thousands of notes.
void merge_finish_notes(struct merger *merger) {
    const struct string_pool *words = &merger->note_words;
    SCOPED_FREE size_t *count_of_kind = NEW_ARRAY(size_t, string_pool_count(words));
    vector_for_each (merged, &merger->notes)
        if (++count_of_kind[merged->note.kind] <= MAX_NOTES_OF_ONE_KIND)
            add_note(merger, merged);
    for (string_id kind = 0; kind < string_pool_count(words); kind++) {
        if (count_of_kind[kind] <= MAX_NOTES_OF_ONE_KIND)
            continue;
        SCOPED_FREE char *message = string_format(
            "%zu more notes of the kind '%s' are left out: open a single profile to see its own",
            count_of_kind[kind] - MAX_NOTES_OF_ONE_KIND, string_pool_get(words, kind));
        profile_copy_note(merger->sum, string_pool_get(words, kind), message);
    }
}
