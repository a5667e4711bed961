// What the extension's files share: references, and the way back into the package's Python code.
// All of it needs the GIL. A function that returns NULL or false has raised an exception.
#ifndef GP_PYTHON_BRIDGE_H
#define GP_PYTHON_BRIDGE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <glib.h>
#include <gpuplug/error.h>

static inline void gp_py_release(PyObject *object) {
    Py_DECREF(object);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PyObject, gp_py_release)

// Runs a statement without the GIL.
#define GP_PY_UNLOCKED(...)                                                                        \
    do {                                                                                           \
        PyThreadState *saved_thread = PyEval_SaveThread();                                         \
        __VA_ARGS__;                                                                               \
        PyEval_RestoreThread(saved_thread);                                                        \
    } while (0)

// A method's entry in its type's table.
#define GP_PY_METHOD(name, function, flags)                                                        \
    { (name), (PyCFunction)(void (*)(void))(function), (flags), NULL }

typedef struct gp_py_package {
    PyObject *error_from, *warn, *element, *libraries, *numpy; // as in gpuplug/*.py
    // The names of methods that every call uses.
    PyObject *as_array, *empty, *export, *stream;
} gp_py_package;

extern gp_py_package gp_py;

// Fills `gp_py`.
bool gp_py_import_package(void);

// True for a NULL `error`. Otherwise it raises that as a gpuplug.Error, and frees it.
bool gp_py_check(plugin_error *error);

// Raises a gpuplug.ArgumentError, and returns false.
bool gp_py_refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

// Appends `item` to `list`, and drops the caller's reference. Accepts a NULL `item`, and fails.
bool gp_py_append(PyObject *list, PyObject *item);

#endif
