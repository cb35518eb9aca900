// A report of the command line's as data for the page: its lines and tables, as they are worded.
#pragma once

#include "report/output/output.h"
#include "report/page/parts.h"

// It starts zeroed but for `page`, `json` and `key`, and must not be moved. The report's text
// becomes the array `key`, unless there is none.
struct block_writer {
    struct page *page;
    struct json *json;
    const char *key;
    bool has_begun;
    struct output_sink sink;
    struct output out;
};

struct output *block_writer_open(struct block_writer *writer);
void block_writer_deinit(struct block_writer *writer);
#define SCOPED_BLOCK_WRITER SCOPED(block_writer_deinit) struct block_writer
