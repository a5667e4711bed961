// Types and macros that the other headers share.
#ifndef GPUPLUG_COMMON_H
#define GPUPLUG_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define PLUGIN_API extern "C" __attribute__((visibility("default")))
#else
#define PLUGIN_API __attribute__((visibility("default")))

// A pointer to a filled option struct that lives to the end of the enclosing block:
//     PLUGIN_OPTIONS(plugin_load_options, .fast_math = true)
// In C++, start from gpuplug::options<plugin_load_options>() and assign the fields.
#define PLUGIN_OPTIONS(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})

// Lists for option fields, with their terminators:
//     PLUGIN_STRINGS("include", "../common")      PLUGIN_PAIRS({"WINDOW", "20"})
#define PLUGIN_STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PLUGIN_PAIRS(...) ((const plugin_pair[]){__VA_ARGS__, {NULL, NULL}})
#endif

// The library's handle for one device: a CUDA context, or the CPU.
typedef struct plugin_runtime plugin_runtime;

// One entry of a runtime's function table; 0 is empty. A number belongs to one name and interface
// for the runtime's life. It has the layout of plugin_ref<>, so it can be passed to a kernel as
// one.
typedef uint32_t plugin_slot;

// The same type as CUstream and cudaStream_t. NULL is the legacy default stream. The CPU ignores
// streams: its work is complete when the call returns.
typedef struct CUstream_st *plugin_stream;

// An element of a list that ends at a NULL name.
typedef struct plugin_pair {
    const char *name;
    const char *value;
} plugin_pair;

#endif
