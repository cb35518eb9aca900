// Debug files from the servers in DEBUGINFOD_URLS, through elfutils' client. That library is loaded
// only when it is needed, so auger runs where it is missing.
#pragma once

#include "base/error.h"
#include "symbols/symbols.h"

static inline bool debuginfod_is_configured(void) {
    const char *urls = getenv("DEBUGINFOD_URLS");
    return urls && urls[strspn(urls, " ")];
}

// Brings the binary's DWARF into the client's cache, and sets `cache_folder`, which then serves as
// a debug folder. It is no error if the servers do not have it, or if the binary is not here.
MUST_CHECK struct error *debuginfod_fetch(const struct binary_identity *binary,
                                          char **cache_folder);
