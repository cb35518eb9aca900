// The sections of the page's data. viewer/src/data/format.ts describes them, and reads them. The
// format is private to one build, since each page carries its own reader.
#pragma once

#include "analysis/select/source_text.h"
#include "findings/catalogue/catalogue.h"
#include "report/output/json.h"
#include "report/page/page.h"

// Numbers a profile's ids from 0 in the order in which the page first needs them.
struct numbering {
    struct id_map numbers;
    VECTOR(uint32_t) ids; // by number
};

static inline uint32_t number_of(struct numbering *numbering, uint32_t id) {
    uint32_t number = numbering->ids.count;
    if (!id_map_get(&numbering->numbers, id, &number)) {
        id_map_set(&numbering->numbers, id, number);
        vector_push(&numbering->ids, id);
    }
    return number;
}

enum { LONGEST_LINE_BYTES = 400 };

struct page {
    struct selection *selection;
    struct page_options options;
    struct digest digest;
    struct numbering frames, functions, files; // 0 is the root's, or no file
    bool has_lines;                            // some frame has an executing line
    struct catalogue catalogue;
    struct numbering remedies; // the catalogue's entries that findings name
};

// In a profile without executing lines, a function's time stands at its first.
static inline uint32_t page_line_of(const struct page *page, const struct frame *frame) {
    return page->has_lines ? frame->line
                           : page->digest.profile->functions.items[frame->function].line;
}

// columns.c. The first numbers the frames, and their functions and files.
void append_tree_columns(struct page *page, struct text *bytes);
void append_record_columns(const struct page *page, struct text *bytes);

// These write members of one object. The last two come last, when all is numbered.
MUST_CHECK struct error *write_page_summary(struct page *page, struct json *json);
void write_page_measures(struct page *page, struct json *json);
void write_page_underlines(struct page *page, struct json *json);
void write_page_functions(struct page *page, struct json *json);
void write_page_files(struct page *page, struct json *json);

// reports.c. Writes, as members, the reports that the selection has something for. Only the one
// that the page opens with has its instructions.
void write_page_reports(struct page *page, struct json *json, struct selection *selection,
                        bool is_first);

// expressions.c. Writes nothing if `expression` is NULL, or its place in the line is not known.
void write_underline(struct json *json, const char *key, struct source_text *sources,
                     const struct expression *expression);
