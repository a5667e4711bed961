// Python's lists and keywords as the library's options.
#ifndef GP_PYTHON_OPTIONS_H
#define GP_PYTHON_OPTIONS_H

#include "python/bridge.h"

#include <gpuplug/load.h>

// The lists are allocated in `storage`, which frees with g_free(). The texts are borrowed from the
// Python objects, which nothing may change meanwhile.

// From a tuple of (str, str or None).
const plugin_pair *gp_py_pairs(PyObject *tuple, GPtrArray *storage);

// From a dict of what gpuplug._options.prepare() returns.
bool gp_py_load_options(PyObject *keywords, plugin_load_options *options, GPtrArray *storage);

#endif
