/* The name that this header had before gperftools 2.0. */
#include <gperftools/profiler.h>
