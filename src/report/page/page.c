// All that comes from the profile, but the title, is deflated and in base 64: no name can be taken
// for markup. The page's own policy forbids it to load anything.
#include "report/page/parts.h"

#include "base/progress.h"
#include "report/pictures/drawing.h"
#include "report/pictures/embedded.h"

#include <libdeflate.h>

struct error *check_viewer_is_built(void) {
    if (*embedded_viewer_script)
        return NULL;
    return error_create("this auger was built without its viewer: install the packages esbuild, "
                        "node-preact and node-d3-hierarchy (or run `npm ci --prefix viewer`), then "
                        "`make` again");
}

static void write_base64(FILE *file, const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=', file);
    }
}

static struct error *write_section(FILE *file, const char *id, const char *bytes, size_t size) {
    enum { QUICK_LEVEL = 6, THOROUGH_LEVEL = 10, MOST_THOROUGH_BYTES = 1 << 20 };
    struct libdeflate_compressor *compressor =
        libdeflate_alloc_compressor(size > MOST_THOROUGH_BYTES ? QUICK_LEVEL : THOROUGH_LEVEL);
    if (!compressor)
        return error_create("there is no memory to compress the page: filter the profile");
    size_t room = libdeflate_zlib_compress_bound(compressor, size);
    SCOPED_FREE uint8_t *packed = NEW_ARRAY(uint8_t, room);
    size_t packed_size = libdeflate_zlib_compress(compressor, bytes, size, packed, room);
    libdeflate_free_compressor(compressor);
    fprintf(file, "<script type=\"application/octet-stream\" id=\"%s\">", id);
    write_base64(file, packed, packed_size);
    fputs("</script>\n", file);
    return NULL;
}

static struct error *write_description(FILE *file, struct page *page) {
    SCOPED_FREE char *bytes = NULL;
    size_t size = 0;
    SCOPED_FILE FILE *memory = open_memstream(&bytes, &size);
    if (!memory)
        return error_create("there is no memory for the page: filter the profile");
    struct json json = {.file = memory};
    json_begin_object(&json, NULL);
    TRY(write_page_summary(page, &json));
    write_page_measures(page, &json);
    write_page_underlines(page, &json);
    write_page_functions(page, &json);
    write_page_files(page, &json);
    json_end_object(&json);
    fflush(memory);
    return write_section(file, "description", bytes, size);
}

static void write_head(FILE *file, const struct page *page) {
    SCOPED_TEXT subject = {0};
    text_append_subject(&subject, page->selection->profile, page->options.profile_path);
    fputs("<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>",
          file);
    write_markup(file, text_string(&subject));
    fprintf(file,
            " · auger</title>\n<style>%s</style>\n</head>\n<body>\n<div id=\"app\"></div>\n"
            "<noscript>This profile needs JavaScript: save the file, and open it in a "
            "browser.</noscript>\n",
            embedded_viewer_style);
}

static void numbering_deinit(struct numbering *numbering) {
    id_map_deinit(&numbering->numbers);
    vector_deinit(&numbering->ids);
}

static void page_deinit(struct page *page) {
    digest_deinit(&page->digest);
    numbering_deinit(&page->frames);
    numbering_deinit(&page->functions);
    numbering_deinit(&page->files);
    numbering_deinit(&page->remedies);
    catalogue_deinit(&page->catalogue);
}

// The script comes before the records, so that the first screen is drawn while they still load.
struct error *write_page(FILE *file, struct selection *selection, struct page_options options) {
    SCOPED(page_deinit) struct page page = {selection, options};
    TRY(catalogue_open(NULL, &page.catalogue));
    TRY(digest_build(selection, DIGEST_LIMITS, &page.digest));
    progress_step("writing the page", 0, 0);
    write_head(file, &page);
    SCOPED_TEXT bytes = {0};
    append_tree_columns(&page, &bytes);
    TRY(write_section(file, "tree", bytes.bytes, bytes.length));
    TRY(write_description(file, &page));
    fprintf(file, "<script>%s</script>\n", embedded_viewer_script);
    text_truncate(&bytes, 0);
    append_record_columns(&page, &bytes);
    TRY(write_section(file, "records", bytes.bytes, bytes.length));
    fputs("</body>\n</html>\n", file);
    return NULL;
}
