// The types that host variables and signatures commonly name. The bodies of functions are removed, so names are enough.
// reserved_names.py declares those of the C library.
#pragma once

namespace std {
class ostream;
class istream;
class ofstream;
class ifstream;
struct string { string(const char* = ""); };
template <class _Element> class vector {};
}

#include <cuda_runtime.h>
