// Drives src/symbols for its tests and its benchmark.
//
//     resolve_addresses BINARY [DEBUG_FOLDER...] < rising addresses in hexadecimal
//
// Prints the binary's status, then a line of tab-separated fields for each frame.
#include "base/text.h"
#include "symbols/symbols.h"

#include <inttypes.h>

int main(int argc, char **argv) {
    if (argc < 2)
        return 2;
    SCOPED_VECTOR(uint64_t) addresses = {0};
    for (char line[64]; fgets(line, sizeof line, stdin);)
        vector_push(&addresses, strtoull(line, NULL, 16));
    struct symbol_request request = {.binary = {.path = argv[1], .build_id = ""},
                                     .held_fd = -1,
                                     .debug_folders = (const char *const *)argv + 2,
                                     .debug_folder_count = argc - 2,
                                     .addresses = addresses.items,
                                     .address_count = addresses.count};
    SCOPED(symbol_result_deinit) struct symbol_result result;
    symbols_resolve(&request, &result);

    static const char *const statuses[] = {"found", "missing", "changed", "unreadable"};
    puts(statuses[result.status]);
    for (size_t i = 0; i < addresses.count; i++)
        for (size_t f = result.first_frame.items[i]; f < result.first_frame.items[i + 1]; f++) {
            const struct symbol_frame *frame = &result.frames.items[f];
            printf("%" PRIx64 "\t%s\t%s\t%s\t%u\t%s\t%u\t%d\t%d\n", addresses.items[i], frame->name,
                   frame->signature, frame->definition_file, frame->definition_line, frame->file,
                   frame->line, frame->is_unnamed, frame->is_unoptimized);
        }
    return 0;
}
