#include "report/text/parallel_regions.h"

#include "analysis/threads/parallel_regions.h"
#include "report/output/table.h"
#include "report/output/thread_wording.h"
#include "report/output/wording.h"

static void print_rows(struct output *out, const struct selection *selection,
                       const struct parallel_regions *regions, size_t count) {
    static const struct column columns[] = {{"total", "Total", COLUMN_SECONDS},
                                            {"work", "Work", COLUMN_SECONDS},
                                            {"forking", "Forking", COLUMN_SECONDS},
                                            {"waiting", "Waiting", COLUMN_SECONDS},
                                            {"threads", "Threads", COLUMN_ID, 1},
                                            {"imbalance_pct", "Imbalance", COLUMN_PERCENT},
                                            FUNCTION_COLUMNS("Region"),
                                            {0}};
    struct table table = table_begin(out, selection, "openmp_regions", columns);
    for (size_t i = 0; i < count; i++) {
        const struct parallel_region *region = &regions->list.items[i];
        const struct function *function = &selection->profile->functions.items[region->function];
        table_number(&table, parallel_region_total_ns(region) / NS_PER_SECOND);
        for (int phase = PHASE_WORKING; phase <= PHASE_WAITING; phase++)
            table_number(&table, region->ns[phase] / NS_PER_SECOND);
        table_number(&table, (double)region->thread_count);
        table_number(&table, region->imbalance_pct);
        table_function(&table, selection, region->function, function->file, function->line);
    }
    table_end(&table);
}

struct error *print_parallel_regions(struct output *out, struct selection *selection, size_t limit,
                                     bool is_asked_for) {
    SCOPED(parallel_regions_deinit) struct parallel_regions regions = {0};
    TRY(parallel_regions_measure(selection, &regions));
    bool is_text = out->format == OUTPUT_TEXT;
    double least_ns = is_text && limit ? LEAST_SHOWN_FRACTION * selection->total.weight : 0;
    size_t count = 0;
    while (count < shown_count(regions.list.count, limit) &&
           parallel_region_total_ns(&regions.list.items[count]) >= least_ns)
        count++;
    if (is_text && !count) {
        if (is_asked_for)
            output_line(out, STYLE_PLAIN, "No OpenMP region took any time to speak of.");
        return NULL;
    }
    output_blank_line(out);
    output_line(out, STYLE_BOLD, "OpenMP regions, added up over their threads:");
    print_rows(out, selection, &regions, count);
    if (count < regions.list.count)
        output_line(out, STYLE_DIM, "%s--limit 0 shows all %s.",
                    command_for_hint(out, "auger threads "),
                    words_for_count_of(regions.list.count, "region").text);
    if (regions.idle_ns > 0 && regions.idle_ns >= least_ns)
        output_line(out, STYLE_PLAIN, "Between regions, idle workers used %s of CPU time.",
                    words_for_seconds(regions.idle_ns / NS_PER_SECOND).text);
    if (out->format == OUTPUT_JSON)
        json_number(&out->json, "openmp_idle", regions.idle_ns / NS_PER_SECOND);
    return NULL;
}
