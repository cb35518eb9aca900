// Finds the files that hold a binary's debug information. Only local files are ever searched, and
// one from another build is never accepted.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symbols.h"

// By build id, else by .gnu_debuglink. Returns its path, which the caller frees, or NULL.
char *debug_file_open(const struct symbol_request *request, const struct elf_file *binary,
                      struct elf_file *debug);

// The file into which dwz moved what `debug`, found at `debug_path`, shares with others.
bool debug_file_open_shared(const struct symbol_request *request, const struct elf_file *debug,
                            const char *debug_path, struct elf_file *shared);

// That file's build id, in hexadecimal; "" if there is none. The caller frees it.
char *debug_file_shared_id(const struct elf_file *debug);

// BINARY.dwp. Its units are checked one by one, by their ids.
void debug_file_open_package(const struct symbol_request *request, const char *debug_path,
                             struct elf_file *package);

// MiniDebugInfo: the compressed symbol table that Fedora and RHEL leave in stripped binaries.
bool debug_file_open_embedded(const struct elf_file *binary, struct elf_file *embedded);

// With symbolic links resolved, if the file exists. The caller frees it.
char *real_folder_of(const char *path);
