#include "python/device.h"

#include "python/options.h"

#include <gpuplug/plugin.h>

#include <structmember.h>

int gp_py_ordinal_of(plugin_array_device device) {
    const bool on_gpu =
        device.memory == PLUGIN_MEMORY_GPU || device.memory == PLUGIN_MEMORY_MANAGED;
    return on_gpu ? device.ordinal : GP_PY_CPU;
}

static void on_event(const plugin_event *event, void *user) {
    gp_py_device *self = user;
    if (event->kind != PLUGIN_EVENT_WARNING && event->kind != PLUGIN_EVENT_ERROR &&
        event->kind != PLUGIN_EVENT_MISSING)
        return;
    g_async_queue_push(self->warnings, g_utf8_make_valid(event->message, -1));
    self->has_warnings = true;
}

bool gp_py_device_warn(gp_py_device *device) {
    if (G_LIKELY(!device->has_warnings))
        return true;
    device->has_warnings = false;
    for (;;) {
        g_autofree char *message = g_async_queue_try_pop(device->warnings);
        if (!message)
            return true;
        g_autoptr(PyObject) result = PyObject_CallFunction(gp_py.warn, "s", message);
        if (!result) {
            device->has_warnings = true;
            return false;
        }
    }
}

static PyObject *none_unless(plugin_error *error) {
    return gp_py_check(error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, G_GNUC_UNUSED PyObject *keywords) {
    plugin_runtime_options options = {.size = sizeof options, .on_event = on_event};
    PyObject *ordinal = NULL;
    if (!PyArg_ParseTuple(arguments, "Oz", &ordinal, &options.architecture))
        return NULL;
    if (ordinal != Py_None) {
        int number = 0;
        if (!PyArg_Parse(ordinal, "i", &number))
            return NULL;
        options.device = number == GP_PY_CPU ? PLUGIN_DEVICE_CPU : PLUGIN_DEVICE_GPU;
        options.ordinal = MAX(number, 0);
    }
    g_autoptr(PyObject) object = type->tp_alloc(type, 0);
    if (!object)
        return NULL;
    gp_py_device *self = options.user = object;
    self->warnings = g_async_queue_new_full(g_free);
    plugin_error *error = NULL;
    GP_PY_UNLOCKED(plugin_runtime_create(&options, &self->runtime, &error));
    if (!gp_py_check(error))
        return NULL;
    self->ordinal = gp_py_ordinal_of(plugin_array_device_of(self->runtime));
    return g_steal_pointer(&object);
}

static void destroy(PyObject *object) {
    gp_py_device *self = (gp_py_device *)object;
    GP_PY_UNLOCKED(plugin_runtime_destroy(self->runtime));
    g_async_queue_unref(self->warnings);
    Py_TYPE(object)->tp_free(object);
}

// With a source, the path is the plugin's name.
static PyObject *load(const gp_py_device *self, PyObject *arguments, PyObject *keywords) {
    const char *path = NULL, *source = NULL;
    plugin_load_options options;
    g_autoptr(GPtrArray) storage = g_ptr_array_new_with_free_func(g_free);
    if (!PyArg_ParseTuple(arguments, "yz", &path, &source) ||
        !gp_py_load_options(keywords, &options, storage))
        return NULL;
    plugin_error *error = NULL;
    if (source)
        GP_PY_UNLOCKED(plugin_load_source(self->runtime, path, source, &options, &error));
    else
        GP_PY_UNLOCKED(plugin_load(self->runtime, path, &options, &error));
    return none_unless(error);
}

static PyObject *watch(const gp_py_device *self, PyObject *arguments, PyObject *keywords) {
    const char *path = NULL;
    plugin_load_options options;
    g_autoptr(GPtrArray) storage = g_ptr_array_new_with_free_func(g_free);
    if (!PyArg_ParseTuple(arguments, "y", &path) ||
        !gp_py_load_options(keywords, &options, storage))
        return NULL;
    const plugin_watch_options watching = {.size = sizeof watching, .load = &options};
    plugin_error *error = NULL;
    GP_PY_UNLOCKED(plugin_watch(self->runtime, path, &watching, &error));
    return none_unless(error);
}

static PyObject *unload(const gp_py_device *self, PyObject *arguments) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    plugin_error *error = NULL;
    GP_PY_UNLOCKED(plugin_unload(self->runtime, name, &error));
    return none_unless(error);
}

static PyObject *instantiate(const gp_py_device *self, PyObject *arguments) {
    const char *name = NULL, *function = NULL;
    PyObject *values = NULL;
    if (!PyArg_ParseTuple(arguments, "ssO", &name, &function, &values))
        return NULL;
    g_autoptr(GPtrArray) storage = g_ptr_array_new_with_free_func(g_free);
    const plugin_pair *parameters = gp_py_pairs(values, storage);
    if (!parameters)
        return NULL;
    plugin_error *error = NULL;
    GP_PY_UNLOCKED(plugin_instantiate(self->runtime, name, function, parameters, NULL, &error));
    return none_unless(error);
}

// A commit, unlike plugin_set(), is ordered against every stream, and sets all or none.
static plugin_error *commit_values(plugin_runtime *runtime, const plugin_pair *values) {
    plugin_error *error = NULL;
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    for (const plugin_pair *pair = values; pair->name && !error; pair++)
        plugin_transaction_set(transaction, pair->name, pair->value, &error);
    if (error)
        plugin_transaction_drop(transaction);
    else
        plugin_transaction_commit(transaction, &error);
    return error;
}

static PyObject *set(const gp_py_device *self, PyObject *pairs) {
    g_autoptr(GPtrArray) storage = g_ptr_array_new_with_free_func(g_free);
    const plugin_pair *values = gp_py_pairs(pairs, storage);
    if (!values)
        return NULL;
    plugin_error *error = NULL;
    GP_PY_UNLOCKED(error = commit_values(self->runtime, values));
    return none_unless(error);
}

static PyObject *get(const gp_py_device *self, PyObject *arguments) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    plugin_error *error = NULL;
    char *text = NULL;
    GP_PY_UNLOCKED(plugin_get(self->runtime, name, &text, NULL, &error));
    if (!gp_py_check(error))
        return NULL;
    PyObject *result = PyUnicode_FromString(text);
    free(text);
    return result;
}

static PyObject *describe_slot(const plugin_slot_info *slot) {
    g_autoptr(PyObject) parameters = PyList_New(0);
    for (const plugin_pair *pair = slot->parameters; parameters && pair->name; pair++) {
        if (!gp_py_append(parameters, Py_BuildValue("ss", pair->name, pair->value)))
            return NULL;
    }
    return Py_BuildValue("sszO", slot->name, slot->interface, slot->plugin, parameters);
}

static PyObject *slots(const gp_py_device *self, G_GNUC_UNUSED PyObject *unused) {
    plugin_error *error = NULL;
    plugin_slot_list *list = NULL;
    GP_PY_UNLOCKED(plugin_list(self->runtime, NULL, &list, &error));
    if (!gp_py_check(error))
        return NULL;
    PyObject *result = PyList_New(0);
    for (size_t i = 0; result && i < list->count; i++) {
        if (!gp_py_append(result, describe_slot(list->slots[i])))
            Py_CLEAR(result);
    }
    plugin_slot_list_free(list);
    return result;
}

static PyObject *report(const gp_py_device *self, G_GNUC_UNUSED PyObject *unused) {
    plugin_report *state = NULL;
    GP_PY_UNLOCKED(state = plugin_inspect(self->runtime));
    PyObject *plugins = PyList_New(0);
    for (size_t i = 0; plugins && i < state->plugin_count; i++) {
        const plugin_info *info = state->plugins[i];
        if (!gp_py_append(plugins, Py_BuildValue("sIz", info->name, info->version, info->hash)))
            Py_CLEAR(plugins);
    }
    PyObject *result = Py_BuildValue("ssN", state->device_name, state->architecture, plugins);
    plugin_report_free(state);
    return result;
}

static PyObject *lookup(const gp_py_device *self, PyObject *arguments) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    plugin_error *error = NULL;
    plugin_slot slot = 0;
    GP_PY_UNLOCKED(plugin_lookup(self->runtime, name, &slot, &error));
    return gp_py_check(error) ? Py_BuildValue("Is", slot, plugin_slot_name(self->runtime, slot))
                              : NULL;
}

static PyObject *auto_inline(const gp_py_device *self, PyObject *on) {
    const int truth = PyObject_IsTrue(on);
    if (truth < 0)
        return NULL;
    plugin_error *error = NULL;
    GP_PY_UNLOCKED(plugin_auto_inline(self->runtime, truth, &error));
    return none_unless(error);
}

static PyObject *wait_inlined(const gp_py_device *self, G_GNUC_UNUSED PyObject *unused) {
    plugin_error *error = NULL;
    GP_PY_UNLOCKED(plugin_wait_inlined(self->runtime, &error));
    return none_unless(error);
}

static void end_hold(PyObject *capsule) {
    plugin_hold_end(PyCapsule_GetPointer(capsule, "gpuplug.hold"));
    Py_XDECREF(PyCapsule_GetContext(capsule));
}

// The hold lasts as long as the result, which keeps the device alive.
static PyObject *hold(gp_py_device *self, G_GNUC_UNUSED PyObject *unused) {
    plugin_error *error = NULL;
    plugin_hold *begun = NULL;
    GP_PY_UNLOCKED(plugin_hold_begin(self->runtime, &begun, &error));
    if (!gp_py_check(error))
        return NULL;
    PyObject *capsule = PyCapsule_New(begun, "gpuplug.hold", end_hold);
    if (capsule)
        PyCapsule_SetContext(capsule, Py_NewRef(self));
    else
        plugin_hold_end(begun);
    return capsule;
}

static PyObject *warn(gp_py_device *self, G_GNUC_UNUSED PyObject *unused) {
    return gp_py_device_warn(self) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {
    GP_PY_METHOD("load", load, METH_VARARGS | METH_KEYWORDS),
    GP_PY_METHOD("watch", watch, METH_VARARGS | METH_KEYWORDS),
    GP_PY_METHOD("unload", unload, METH_VARARGS),
    GP_PY_METHOD("instantiate", instantiate, METH_VARARGS),
    GP_PY_METHOD("set", set, METH_O),
    GP_PY_METHOD("get", get, METH_VARARGS),
    GP_PY_METHOD("slots", slots, METH_NOARGS),
    GP_PY_METHOD("report", report, METH_NOARGS),
    GP_PY_METHOD("lookup", lookup, METH_VARARGS),
    GP_PY_METHOD("auto_inline", auto_inline, METH_O),
    GP_PY_METHOD("wait_inlined", wait_inlined, METH_NOARGS),
    GP_PY_METHOD("hold", hold, METH_NOARGS),
    GP_PY_METHOD("warn", warn, METH_NOARGS),
    {0},
};

static PyMemberDef members[] = {
    {"ordinal", T_INT, offsetof(gp_py_device, ordinal), READONLY, NULL},
    {0},
};

PyTypeObject gp_py_device_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "gpuplug._native.Device",
    .tp_basicsize = sizeof(gp_py_device),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = create,
    .tp_dealloc = destroy,
    .tp_methods = methods,
    .tp_members = members,
};
