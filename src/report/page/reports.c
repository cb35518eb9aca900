// The commands whose own reports the page shows, so that the two cannot differ.
#include "report/page/blocks.h"

#include "report/text/labels.h"
#include "report/text/loops.h"
#include "report/text/memory.h"
#include "report/text/ranks.h"
#include "report/text/threads.h"

enum { MOST_ROWS = 40, MOST_EVENTS = 10, MOST_RANKS = 256, MOST_LOOPS = 25, MOST_LISTINGS = 16 };

// Each prints nothing where its command would have nothing to say.
typedef struct error *page_report(struct output *out, struct selection *selection);

static struct error *report_threads(struct output *out, struct selection *selection) {
    const struct profile *profile = selection->profile;
    if (selection->is_estimated || !selection_is_time(selection) ||
        selection_kind(selection) == METRIC_DEVICE ||
        (profile->tracks.count < 2 && !run_has_waits(profile)))
        return NULL;
    return print_threads(out, selection, (struct threads_options){.limit = MOST_ROWS});
}

static struct error *report_regions(struct output *out, struct selection *selection) {
    SCOPED_LABEL_ROWS regions = {0}, events = {0};
    if (selection->profile->regions.count > 1) {
        TRY(label_rows_of_regions(selection, &regions));
        print_regions(out, selection, &regions, MOST_ROWS);
    }
    if (profile_has_events(selection->profile)) {
        TRY(label_rows_of_events(selection, MOST_EVENTS, &events));
        print_events(out, selection, &events, MOST_EVENTS);
    }
    return NULL;
}

static struct error *report_memory(struct output *out, struct selection *selection) {
    SCOPED_MEMORY_STORY story = {0};
    if (!profile_has_memory(selection->profile))
        return NULL;
    TRY(memory_story_tell(selection, &story));
    print_memory(out, &story, (struct memory_options){.limit = MOST_ROWS});
    return NULL;
}

static struct error *report_memory_remark(struct output *out, struct selection *selection) {
    SCOPED_MEMORY_STORY story = {0};
    if (!memory_matters(selection))
        return NULL;
    TRY(memory_story_begin(selection, &story));
    print_memory_remark(out, &story);
    return NULL;
}

static const struct {
    const char *key;
    page_report *print;
    bool ignores_metric;
} reports[] = {{"threads", report_threads},
               {"regions", report_regions},
               {"memory", report_memory, true},
               {"memoryRemark", report_memory_remark, true}};

struct listed_routine {
    function_id function;
    double weight;
};

static int compare_heaviest_first(const void *left, const void *right) {
    const struct listed_routine *a = left, *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->function, b->function);
}

static void write_inlined(struct page *page, struct json *json, const struct hot_code *code,
                          function_id outer) {
    const struct profile *profile = page->selection->profile;
    SCOPED(id_map_deinit) struct id_map written = {0};
    json_begin_array(json, "inlined");
    vector_for_each (id, &page->frames.ids) {
        const struct frame *frame = &profile->frames.items[*id];
        const struct routine *routine =
            frame->inline_depth ? hot_code_find(code, profile, frame).routine : NULL;
        uint32_t ignored;
        if (!routine || routine->function != outer ||
            id_map_get(&written, frame->function, &ignored))
            continue;
        id_map_set(&written, frame->function, 0);
        json_number(json, NULL, number_of(&page->functions, frame->function));
    }
    json_end_array(json);
}

// Of the routines that are hottest in their own instructions, or in a loop that calls others.
static void write_instructions(struct page *page, struct json *json,
                               const struct selection *selection, const struct hot_code *code) {
    SCOPED_VECTOR(struct listed_routine) listed = {0};
    vector_for_each (routine, &code->routines) {
        double own = 0, in_loops = 0;
        vector_for_each (step, &routine->steps)
            own += step->self;
        vector_for_each (loop, &routine->loops)
            in_loops += loop->self.weight;
        double least_share = selection->layers[routine->function] == LAYER_USER ? 0.005 : 0.025;
        if (routine->function && MAX(own, in_loops) > least_share * selection->total.weight)
            vector_push(&listed, (struct listed_routine){routine->function, MAX(own, in_loops)});
    }
    vector_sort(&listed, compare_heaviest_first);
    SCOPED(id_map_deinit) struct id_map written = {0};
    json_begin_array(json, "instructions");
    vector_for_each (routine, &listed) {
        uint32_t number;
        if (written.count == MOST_LISTINGS || id_map_get(&written, routine->function, &number))
            continue;
        id_map_set(&written, routine->function, 0);
        json_begin_object(json, NULL);
        json_number(json, "fn", number_of(&page->functions, routine->function));
        write_inlined(page, json, code, routine->function);
        {
            SCOPED_BLOCK_WRITER writer = {page, json, "blocks"};
            print_assembly(block_writer_open(&writer), selection, code, routine->function);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_loops(struct page *page, struct json *json, const struct selection *selection,
                        bool with_instructions) {
    SCOPED_HOT_CODE code = {0};
    if (!selection->profile->machine_code.count || !selection_is_time(selection))
        return;
    hot_code_read(selection, &code);
    if (!(code.weight > 0))
        return;
    if (with_instructions)
        write_instructions(page, json, selection, &code);
    SCOPED_BLOCK_WRITER writer = {page, json, "loops"};
    print_loops(block_writer_open(&writer), selection, &code, MOST_LOOPS);
}

static struct error *write_ranks(struct page *page, struct json *json,
                                 struct selection *selection) {
    SCOPED_RANKS ranks = {0};
    if (selection->is_estimated || !selection_is_time(selection))
        return NULL;
    TRY(ranks_measure(selection, &ranks));
    if (ranks.list.count > 1 && ranks.mean_computing > 0) {
        const struct rank_time *slowest = &ranks.list.items[ranks.slowest];
        json_begin_object(json, "slowestRank");
        json_number(json, "rank", slowest->rank);
        json_number(json, "computing", slowest->weights[ACTIVITY_COMPUTING]);
        json_number(json, "meanComputing", ranks.mean_computing);
        json_end_object(json);
    }
    struct ranks_options options = {.function_limit = MOST_ROWS,
                                    .lists_every_rank =
                                        MAX(ranks.list.count, ranks.devices.count) <= MOST_RANKS};
    SCOPED_BLOCK_WRITER writer = {page, json, "ranks"};
    if (ranks.list.count || ranks.devices.count)
        print_ranks(block_writer_open(&writer), selection, &ranks, options);
    return NULL;
}

void write_page_reports(struct page *page, struct json *json, struct selection *selection,
                        bool is_first) {
    json_begin_object(json, "reports");
    bool is_wanted = !amount_is_empty(selection->total) &&
                     selection->filters->all_frames == page->selection->filters->all_frames;
    for (size_t i = 0; is_wanted && i < ARRAY_COUNT(reports); i++) {
        SCOPED_BLOCK_WRITER writer = {page, json, reports[i].key};
        // One that cannot answer these filters is left out, as the viewer then says.
        if (!reports[i].ignores_metric || selection->metric == page->selection->metric)
            error_destroy(reports[i].print(block_writer_open(&writer), selection));
    }
    if (is_wanted) {
        error_destroy(write_ranks(page, json, selection));
        write_loops(page, json, selection, is_first);
    }
    json_end_object(json);
}
