// gpuplug: gives a running CUDA program new device functions, from source.
//
// A program that launches with <<<>>> starts at cudart.h. Any other needs only these at first:
//     plugin_runtime_create, plugin_runtime_destroy    runtime.h
//     plugin_watch, or plugin_load                     watch.h, load.h
//     plugin_find                                      slot.h
//     plugin_array_map, plugin_array_reduce            array.h
//     plugin_set                                       value.h
//     plugin_error_message, plugin_error_free          error.h
// and to call plugins from kernels of its own, which include device.cuh:
//     plugin_load_dispatcher, plugin_declare_slot      load.h, slot.h
//     plugin_kernel_get, plugin_launch                 kernel.h
// plugin.hpp wraps them for C++.
//
// These rules hold for every declaration unless its own comment says otherwise:
//   - It is thread-safe, except that no other thread may be using what a call frees or ends.
//   - After fork(), a runtime and its handles stay the parent's. In the child a call on them fails
//     with PLUGIN_ERROR_ARGUMENT or finds nothing, and ending them does nothing.
//   - Inputs are copied; nothing that the caller passes is kept.
//   - `error` may be NULL. Otherwise a failure stores a new error there, over whatever it held,
//     which the caller frees with plugin_error_free(); success leaves it alone. After a failure the
//     other results are not to be used, and need no freeing.
//   - An options pointer may be NULL, and a zero field means the default. Option structs begin with
//     their own size and grow at the end: fill them with PLUGIN_OPTIONS(). The elements of lists,
//     plugin_pair and plugin_check, never grow.
//   - Structs that the library hands out grow at the end too, so never copy one or take its size.
#ifndef GPUPLUG_PLUGIN_H
#define GPUPLUG_PLUGIN_H

#include <gpuplug/adapter.h>
#include <gpuplug/array.h>
#include <gpuplug/buffer.h>
#include <gpuplug/control.h>
#include <gpuplug/error.h>
#include <gpuplug/graph.h>
#include <gpuplug/history.h>
#include <gpuplug/host.h>
#include <gpuplug/inspect.h>
#include <gpuplug/kernel.h>
#include <gpuplug/load.h>
#include <gpuplug/operations.h>
#include <gpuplug/runtime.h>
#include <gpuplug/slot.h>
#include <gpuplug/system.h>
#include <gpuplug/transaction.h>
#include <gpuplug/value.h>
#include <gpuplug/watch.h>

#endif
