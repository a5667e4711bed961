#include "python/options.h"

static void *new_list(PyObject *tuple, size_t element_size, GPtrArray *storage) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0)
        return NULL;
    void *list = g_malloc0_n((size_t)count + 1, element_size);
    g_ptr_array_add(storage, list);
    return list;
}

const plugin_pair *gp_py_pairs(PyObject *tuple, GPtrArray *storage) {
    plugin_pair *pairs = new_list(tuple, sizeof *pairs, storage);
    for (Py_ssize_t i = 0; pairs && i < PyTuple_GET_SIZE(tuple); i++) {
        if (!PyArg_Parse(PyTuple_GET_ITEM(tuple, i), "(sz)", &pairs[i].name, &pairs[i].value))
            return NULL;
    }
    return pairs;
}

// These two leave the list NULL for an option that was not given.

static bool read_pairs(PyObject *tuple, const plugin_pair **list, GPtrArray *storage) {
    if (tuple)
        *list = gp_py_pairs(tuple, storage);
    return !tuple || *list;
}

static bool read_strings(PyObject *tuple, const char *const **list, GPtrArray *storage) {
    if (!tuple)
        return true;
    const char **strings = new_list(tuple, sizeof *strings, storage);
    for (Py_ssize_t i = 0; strings && i < PyTuple_GET_SIZE(tuple); i++) {
        if (!PyArg_Parse(PyTuple_GET_ITEM(tuple, i), "s", &strings[i]))
            return false;
    }
    *list = strings;
    return strings != NULL;
}

bool gp_py_load_options(PyObject *keywords, plugin_load_options *options, GPtrArray *storage) {
    static const char *const names[] = {"name",      "interface", "standard",      "compiler",
                                        "fast_math", "debug",     "max_registers", "stack",
                                        "functions", "defines",   "variables",     "include_paths",
                                        "keep",      "sources",   "flags",         NULL};
    int fast_math = 0, debug = 0, max_registers = 0, stack = 0;
    PyObject *functions = NULL, *defines = NULL, *variables = NULL, *include_paths = NULL;
    PyObject *keep = NULL, *sources = NULL, *flags = NULL;
    *options = (plugin_load_options){.size = sizeof *options};
    g_autoptr(PyObject) no_arguments = PyTuple_New(0);
    if (!no_arguments ||
        !PyArg_ParseTupleAndKeywords(no_arguments, keywords, "|$zzzzppiiOOOOOOO:load",
                                     (char **)names, &options->name, &options->interface,
                                     &options->standard, &options->compiler, &fast_math, &debug,
                                     &max_registers, &stack, &functions, &defines, &variables,
                                     &include_paths, &keep, &sources, &flags))
        return false;
    if (max_registers < 0 || stack < 0)
        return gp_py_refuse("'%s' cannot be negative", stack < 0 ? "stack" : "max_registers");
    options->fast_math = fast_math;
    options->debug = debug;
    options->max_registers = (unsigned)max_registers;
    options->stack = (unsigned)stack;
    return read_pairs(functions, &options->functions, storage) &&
           read_pairs(defines, &options->defines, storage) &&
           read_pairs(variables, &options->variables, storage) &&
           read_strings(include_paths, &options->include_paths, storage) &&
           read_strings(keep, &options->keep, storage) &&
           read_strings(sources, &options->sources, storage) &&
           read_strings(flags, &options->flags, storage);
}
