// What the page's numbers are of: metrics, lanes and regions, and the numbers that a file states.
#include "report/page/parts.h"

#include "analysis/memory/curve.h"
#include "analysis/tables/call_graph.h"
#include "analysis/tables/rows.h"
#include "profile/model/facts.h"
#include "report/output/wording.h"
#include "report/pictures/drawing.h"

#include <inttypes.h>
#include <math.h>

static void write_count(struct json *json, int64_t count) {
    json_number(json, NULL, count == UNKNOWN_COUNT ? NAN : (double)count);
}

// A profile without stacks has exact numbers that its estimated tree lacks. One with stacks may
// still state how often functions were called.
static void write_stated(struct page *page, struct json *json, const struct selection *selection) {
    SCOPED_ROWS rows = {0};
    SCOPED_LIST(call_list) calls = {0};
    rows_of_functions(selection, &rows);
    collect_calls(selection, &calls);
    json_begin_object(json, "stated");
    json_number(json, "weight", selection->total.weight);
    json_number(json, "samples", selection->total.samples);
    json_begin_array(json, "rows");
    vector_for_each (row, &rows.list) {
        json_begin_array(json, NULL);
        json_number(json, NULL, number_of(&page->functions, row->function));
        json_number(json, NULL, row->self.weight);
        json_number(json, NULL, row->total.weight);
        write_count(json, row->calls);
        json_end_array(json);
    }
    json_end_array(json);
    json_begin_array(json, "calls");
    vector_for_each (call, &calls) {
        json_begin_array(json, NULL);
        json_number(json, NULL, number_of(&page->functions, call->caller));
        json_number(json, NULL, number_of(&page->functions, call->callee));
        json_number(json, NULL, call->amount.weight);
        write_count(json, call->calls);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_metric(struct page *page, struct json *json, metric_id id) {
    const struct digest *digest = &page->digest;
    struct profile *profile = digest->profile;
    const struct selection *part = NULL, bare = {.profile = profile, .metric = id};
    for (size_t i = 0; i < digest->part_count; i++)
        part = digest->parts[i].selection->metric == id ? digest->parts[i].selection : part;
    json_begin_object(json, NULL);
    json_string(json, "name", selection_metric_name(&bare));
    json_string(json, "title", metric_title(&bare));
    json_string(json, "unit", selection_unit_name(&bare));
    json_boolean(json, "hasSampleCounts",
                 part ? part->sample_counts_known : profile->metrics.items[id].sample_counts_known);
    json_begin_array(json, "parts");
    for (metric_id stored = 0; stored < profile->metrics.count; stored++)
        if (digest_metric_parts(digest, id) >> stored & 1)
            json_number(json, NULL, stored);
    json_end_array(json);
    if (part && (part->is_estimated || profile->function_costs.count))
        write_stated(page, json, part);
    json_end_object(json);
}

static void append_track_name(struct text *text, const struct profile *profile,
                              const struct track *track) {
    const struct process *process = &profile->processes.items[track->process];
    // A queue's name follows its device's already.
    bool borrows_name = !track->name && track->kind != TRACK_DEVICE;
    const char *name = profile_string(profile, borrows_name ? process->name : track->name);
    text_append(text, *name ? name : track->kind == TRACK_DEVICE ? "queue" : "thread");
    SCOPED_FREE char *number = string_format(" %" PRId64, track->tid);
    if (track->tid && track->tid != NO_THREAD && (track->kind == TRACK_THREAD || !track->name) &&
        !string_ends_with(name, number))
        text_append(text, number);
}

static void write_lane(const struct digest *digest, struct json *json, const struct lane *lane) {
    const struct profile *profile = digest->profile;
    const track_id *tracks = digest->tracks.items + lane->first_track;
    const struct track *first = &profile->tracks.items[tracks[0]];
    const struct track *last = &profile->tracks.items[tracks[lane->track_count - 1]];
    const struct process *process = &profile->processes.items[first->process];
    bool is_one_name = true;
    for (size_t i = 0; i < lane->track_count; i++)
        is_one_name &= profile->tracks.items[tracks[i]].name == first->name;
    SCOPED_TEXT name = {0};
    if (first->kind == TRACK_DEVICE && process->name && first->process == last->process)
        text_printf(&name, "%s: ", profile_string(profile, process->name));
    if (lane->track_count == 1)
        append_track_name(&name, profile, first);
    else if (is_one_name && first->name)
        text_printf(&name, "%s ×%zu", profile_string(profile, first->name), lane->track_count);
    else
        text_append(&name, words_for_count_of(lane->track_count,
                                              first->kind == TRACK_DEVICE ? "queue" : "thread")
                               .text);
    json_begin_object(json, NULL);
    json_string(json, "name", text_string(&name));
    json_boolean(json, "isDevice", first->kind == TRACK_DEVICE);
    json_number(json, "firstRank", process->rank);
    json_number(json, "lastRank", profile->processes.items[last->process].rank);
    json_number(json, "trackCount", lane->track_count);
    json_number(json, "recordCount", lane->record_count);
    json_end_object(json);
}

static void write_regions(const struct digest *digest, struct json *json) {
    json_begin_array(json, "regions");
    for (region_id id = 0; digest->step_ns && id < digest->profile->regions.count; id++) {
        const struct region *region = &digest->profile->regions.items[id];
        json_begin_object(json, NULL);
        json_string(json, "name", profile_string(digest->profile, region->name));
        json_number(json, "parent", region->parent);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_memory_curve(const struct selection *selection, struct json *json) {
    enum { POINT_COUNT = 600 };
    double bytes[POINT_COUNT];
    int64_t end_ns = memory_curve_end_ns(selection->profile);
    if (!memory_curve(selection, end_ns, POINT_COUNT, bytes))
        return;
    json_begin_object(json, "memory");
    json_number(json, "endNs", (double)end_ns);
    // Merged results have a peak each.
    if (!(profile_fact_number(selection->profile, FACT_MERGED_COUNT) > 1))
        json_number(json, "peakSeconds",
                    profile_fact_number(selection->profile, FACT_PEAK_SECONDS));
    json_begin_array(json, "bytes");
    for (size_t i = 0; i < POINT_COUNT; i++)
        json_number(json, NULL, bytes[i]);
    json_end_array(json);
    json_end_object(json);
}

void write_page_measures(struct page *page, struct json *json) {
    const struct digest *digest = &page->digest;
    json_boolean(json, "isEstimated", page->selection->is_estimated);
    json_boolean(json, "hasCallers",
                 !page->selection->is_estimated || digest->profile->edges.count);
    json_boolean(json, "hasLines", page->has_lines);
    json_boolean(json, "showsAllFrames", page->selection->filters->all_frames);
    json_number(json, "defaultMetric", page->selection->metric);
    json_number(json, "stepNs", digest->step_ns);
    json_boolean(json, "isBinned", digest->is_binned);
    json_number(json, "idleThreadCount", digest->idle.count);
    json_begin_array(json, "metrics");
    for (metric_id id = 0; id < digest->profile->metrics.count; id++)
        write_metric(page, json, id);
    json_end_array(json);
    json_begin_array(json, "lanes");
    vector_for_each (lane, &digest->lanes)
        write_lane(digest, json, lane);
    json_end_array(json);
    write_regions(digest, json);
    write_memory_curve(page->selection, json);
    json_begin_array(json, "layers");
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        json_begin_object(json, NULL);
        json_string(json, "title", layer_title(layer));
        json_string(json, "color", layer_color(layer));
        json_end_object(json);
    }
    json_end_array(json);
}
