#include "python/target.h"

static PyObject *describe(const plugin_element *const *elements, size_t count) {
    g_autoptr(PyObject) tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        const plugin_element *e = elements[i];
        PyObject *element = PyObject_CallFunction(gp_py.element, "siinNznn", e->type_name,
                                                  e->type.code, e->type.bits, (Py_ssize_t)e->size,
                                                  describe(e->members, e->member_count), e->name,
                                                  (Py_ssize_t)e->offset, (Py_ssize_t)e->count);
        if (!element)
            return NULL;
        PyTuple_SET_ITEM(tuple, (Py_ssize_t)i, element);
    }
    return g_steal_pointer(&tuple);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, G_GNUC_UNUSED PyObject *keywords) {
    gp_py_device *device = NULL;
    plugin_slot slot = 0;
    if (!PyArg_ParseTuple(arguments, "O!I", &gp_py_device_type, &device, &slot))
        return NULL;
    plugin_error *error = NULL;
    const plugin_array_signature *signature = NULL;
    GP_PY_UNLOCKED(plugin_array_signature_of(device->runtime, slot, &signature, &error));
    g_autoptr(PyObject) object = gp_py_check(error) ? type->tp_alloc(type, 0) : NULL;
    if (!object)
        return NULL;
    gp_py_target *self = (gp_py_target *)object;
    self->device = (gp_py_device *)Py_NewRef(device);
    self->slot = slot;
    self->signature = signature;
    self->inputs = describe(signature->inputs, signature->input_count);
    self->outputs = self->inputs ? describe(signature->outputs, signature->output_count) : NULL;
    return self->outputs ? g_steal_pointer(&object) : NULL;
}

static void destroy(PyObject *object) {
    gp_py_target *self = (gp_py_target *)object;
    Py_XDECREF(self->inputs);
    Py_XDECREF(self->outputs);
    Py_XDECREF(self->device);
    Py_TYPE(object)->tp_free(object);
}

PyTypeObject gp_py_target_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "gpuplug._native.Target",
    .tp_basicsize = sizeof(gp_py_target),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = create,
    .tp_dealloc = destroy,
};
