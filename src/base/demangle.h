// Readable names from linker symbols: C++, Rust, Fortran modules and Go. Thread-safe.
#pragma once

#include "base/text.h"

// Replaces both texts: `name` has no parameters, return type or ABI tags; `signature` is the whole
// demangled name. Neither keeps a symbol version (@GLIBC_2.2.5) or the suffix of a compiler's copy
// of a function (.cold, .isra.0); both keep @plt and OpenMP's ._omp_fn.N. Returns whether the
// symbol was mangled: any other comes back as it is, less those suffixes.
bool demangle(const char *symbol, struct text *name, struct text *signature);
