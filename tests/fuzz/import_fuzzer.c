// Reads the input as the format that AUGER_FUZZ_FORMAT names, or as what it looks like, then writes
// what was read in one of the formats.
#include "formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void write_somehow(struct profile *profile, size_t choice) {
    const struct format *format = FORMATS[choice % FORMAT_COUNT];
    if (!format->write || string_equals(format->name, "gperftools")) // which opens the modules
        return;
    SCOPED_FILE FILE *out = fopen("/dev/null", "w");
    error_destroy(format_write(format, profile, profile->default_metric, out));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const struct format *format = NULL;
    const char *name = getenv("AUGER_FUZZ_FORMAT");
    SCOPED_ERROR struct error *unknown = name ? format_find(name, FORMAT_READING, &format) : NULL;
    if (unknown) {
        print_warning("%s", unknown->message);
        abort();
    }
    if (memmem(bytes, size, "PERFILE2", 8) || memmem(bytes, size, "2ELIFREP", 8))
        return -1; // that would fuzz perf
    SCOPED_PROFILE *profile = NULL;
    SCOPED_ERROR struct error *error = format_read_bytes("input", bytes, size, format, &profile);
    if (!error)
        write_somehow(profile, size);
    return 0;
}
