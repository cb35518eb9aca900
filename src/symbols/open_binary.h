// One build of a binary with its debug files, and all that has been worked out from them so far.
#pragma once

#include "symbols/dwarf_frames.h"
#include "symbols/hot_code.h"
#include "symbols/tail_calls.h"

#include <sys/stat.h>

struct open_binary {
    enum binary_status status;
    struct binary_identity identity;
    struct stat file_status; // when it was opened
    struct string_pool strings;
    struct elf_file binary, debug, embedded, shared;
    char *debug_path;
    bool has_read_symbols, has_read_dwarf;
    struct symbol_table symbols;
    struct plt plt;
    struct tail_search tail_calls;
    struct decoded_code hot_code;
    struct dwarf_module module;
    struct dwarf_frames dwarf;    // without a module if there is no DWARF
    struct id_map name_of_symbol; // by the address of its mangled name
    VECTOR(struct readable_name) names;
    // In a cache, for the next request: each address's frames, which end with one without a name.
    struct id_map first_frame_of_address;
    VECTOR(struct symbol_frame) frames;
    size_t prepared_address_count; // of the last request that worked ahead
};

struct readable_name {
    const char *name, *signature;
};

// From the request's cache if it is there. Never NULL; no one else has it until it is given back.
struct open_binary *binary_take(const struct symbol_request *request);
// To the cache; else it is closed, and its strings go to `strings`, which may be NULL.
void binary_give_back(const struct symbol_request *request, struct open_binary *binary,
                      struct arena *strings);

// Each does its work once. DWARF needs the symbols.
void binary_read_symbols(struct open_binary *binary, const struct symbol_request *request);
void binary_read_dwarf(struct open_binary *binary, const struct symbol_request *request);
