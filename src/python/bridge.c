#include "python/bridge.h"

gp_py_package gp_py;

static bool import(PyObject **object, const char *module_name, const char *name) {
    g_autoptr(PyObject) module = PyImport_ImportModule(module_name);
    *object = module ? PyObject_GetAttrString(module, name) : NULL;
    return *object != NULL;
}

static bool intern(PyObject **object, const char *name) {
    *object = PyUnicode_InternFromString(name);
    return *object != NULL;
}

bool gp_py_import_package(void) {
    return import(&gp_py.error_from, "gpuplug._errors", "error_from") &&
           import(&gp_py.warn, "gpuplug._errors", "warn") &&
           import(&gp_py.element, "gpuplug._elements", "Element") &&
           import(&gp_py.libraries, "gpuplug._libraries", "libraries") &&
           import(&gp_py.numpy, "gpuplug._libraries", "NUMPY") &&
           intern(&gp_py.as_array, "as_array") && intern(&gp_py.empty, "empty") &&
           intern(&gp_py.export, "export") && intern(&gp_py.stream, "stream");
}

bool gp_py_append(PyObject *list, PyObject *item) {
    const bool appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return appended;
}

static PyObject *diagnostics_of(const plugin_error *error) {
    g_autoptr(PyObject) list = PyList_New(0);
    const plugin_diagnostic *d = NULL;
    for (size_t i = 0; list && (d = plugin_error_diagnostic(error, i)); i++) {
        if (!gp_py_append(list, Py_BuildValue("izIIs", (int)d->severity, d->file, d->line,
                                              d->column, d->message)))
            return NULL;
    }
    return g_steal_pointer(&list);
}

// It takes `diagnostics`.
static void raise_error(plugin_status status, const char *message, PyObject *diagnostics) {
    g_autoptr(PyObject) exception = PyObject_CallFunction(
        gp_py.error_from, "ssN", plugin_status_name(status), message, diagnostics);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
}

bool gp_py_check(plugin_error *error) {
    if (!error)
        return true;
    raise_error(plugin_error_status(error), plugin_error_message(error), diagnostics_of(error));
    plugin_error_free(error);
    return false;
}

bool gp_py_refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    raise_error(PLUGIN_ERROR_ARGUMENT, message, PyList_New(0));
    return false;
}
