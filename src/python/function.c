#include "python/function.h"

#include "python/operands.h"
#include "python/target.h"

#include <gpuplug/buffer.h>
#include <gpuplug/slot.h>

#include <structmember.h>

typedef struct function {
    PyObject base;
    // By ordinal, and the home device's under None too. The subclass fills it from _resolve(), and
    // empties it when a name may have come to mean another slot.
    PyObject *targets;
} function;

static void release_target(gp_py_target *target) {
    Py_DECREF(target);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_py_target, release_target)

static gp_py_target *find_target(function *self, PyObject *key) {
    PyObject *found = Py_XNewRef(PyDict_GetItemWithError(self->targets, key));
    if (!found && !PyErr_Occurred())
        found = PyObject_CallMethod(&self->base, "_resolve", "O", key);
    if (found && !Py_IS_TYPE(found, &gp_py_target_type)) {
        Py_CLEAR(found);
        PyErr_SetString(PyExc_TypeError, "_resolve() must return a Target");
    }
    return (gp_py_target *)found;
}

static const char *name_of(const gp_py_target *target) {
    return plugin_slot_name(target->device->runtime, target->slot);
}

// The function of `home` on the device where the operands are.
static gp_py_target *target_for(function *self, gp_py_target *home,
                                const gp_py_operands *operands) {
    const int ordinal = gp_py_ordinal_of(operands->device);
    if (ordinal == home->device->ordinal)
        return (gp_py_target *)Py_NewRef(home);
    g_autoptr(PyObject) key = PyLong_FromLong(ordinal);
    return key ? find_target(self, key) : NULL;
}

static gp_py_element input_of(const gp_py_target *target, size_t index) {
    return (gp_py_element){target->signature->inputs[index],
                           PyTuple_GET_ITEM(target->inputs, index)};
}

static gp_py_element output_of(const gp_py_target *target, size_t index) {
    return (gp_py_element){target->signature->outputs[index],
                           PyTuple_GET_ITEM(target->outputs, index)};
}

static bool check_count(const gp_py_target *target, const char *what, size_t wanted,
                        Py_ssize_t given) {
    return (size_t)given == wanted ||
           gp_py_refuse("'%s' takes %zu %s%s, but was given %zd", name_of(target), wanted, what,
                        wanted == 1 ? "" : "s", given);
}

static bool add_inputs(gp_py_operands *operands, const gp_py_target *target, PyObject *inputs) {
    const size_t count = target->signature->input_count;
    bool added = check_count(target, "input", count, PyTuple_GET_SIZE(inputs));
    for (size_t i = 0; added && i < count; i++)
        added =
            gp_py_operands_add(operands, PyTuple_GET_ITEM(inputs, i), input_of(target, i), false);
    return added;
}

// Each of these two returns the call's result: one output as it is, and otherwise a tuple.

static PyObject *add_outputs(gp_py_operands *operands, const gp_py_target *target, PyObject *out) {
    const size_t count = target->signature->output_count;
    const bool several = PyTuple_Check(out);
    bool added = check_count(target, "output", count, several ? PyTuple_GET_SIZE(out) : 1);
    for (size_t i = 0; added && i < count; i++)
        added = gp_py_operands_add(operands, several ? PyTuple_GET_ITEM(out, i) : out,
                                   output_of(target, i), true);
    return added ? Py_NewRef(several && count == 1 ? PyTuple_GET_ITEM(out, 0) : out) : NULL;
}

static PyObject *make_outputs(gp_py_operands *operands, const gp_py_target *target, int32_t ndim,
                              const int64_t *shape) {
    const size_t count = target->signature->output_count;
    if (count == 1)
        return gp_py_operands_add_new(operands, output_of(target, 0), ndim, shape);
    g_autoptr(PyObject) tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *output = gp_py_operands_add_new(operands, output_of(target, i), ndim, shape);
        if (!output)
            return NULL;
        PyTuple_SET_ITEM(tuple, (Py_ssize_t)i, output);
    }
    return g_steal_pointer(&tuple);
}

static bool broadcast(const gp_py_operands *operands, size_t count, int32_t *ndim, int64_t *shape) {
    plugin_error *error = NULL;
    plugin_array_broadcast(operands->arrays, count, ndim, shape, &error);
    return gp_py_check(error);
}

static bool finish(const gp_py_target *target, plugin_stream stream, bool must_wait,
                   plugin_error *error) {
    if (must_wait && !error)
        GP_PY_UNLOCKED(plugin_wait(target->device->runtime, stream, &error));
    return gp_py_check(error) && gp_py_device_warn(target->device);
}

static bool read_keywords(PyObject *keywords, PyObject **out, bool *update) {
    static const char *const names[] = {"out", "update", NULL};
    int updates = 0;
    g_autoptr(PyObject) no_arguments = PyTuple_New(0);
    if (!no_arguments || !PyArg_ParseTupleAndKeywords(no_arguments, keywords, "|$Op:Function",
                                                      (char **)names, out, &updates))
        return false;
    *update = updates;
    return !updates || *out != Py_None || gp_py_refuse("'update' needs the arrays, in 'out'");
}

static PyObject *map(PyObject *object, PyObject *inputs, PyObject *keywords) {
    function *self = (function *)object;
    plugin_array_map_options options = {.size = sizeof options};
    PyObject *out = Py_None;
    if (keywords && !read_keywords(keywords, &out, &options.update))
        return NULL;
    g_autoptr(gp_py_target) home = find_target(self, Py_None);
    g_auto(gp_py_operands) operands;
    gp_py_operands_init(&operands);
    if (!home || !add_inputs(&operands, home, inputs))
        return NULL;

    const size_t count = operands.count;
    int32_t ndim = 0;
    int64_t shape[PLUGIN_MAX_AXES];
    g_autoptr(PyObject) result = NULL;
    if (out != Py_None)
        result = add_outputs(&operands, home, out);
    else if (broadcast(&operands, count, &ndim, shape))
        result = make_outputs(&operands, home, ndim, shape);
    g_autoptr(gp_py_target) target = result ? target_for(self, home, &operands) : NULL;
    bool must_wait = false;
    if (!target || !gp_py_operands_stream(&operands, &options.stream, &must_wait))
        return NULL;

    plugin_error *error = NULL;
    GP_PY_UNLOCKED(plugin_array_map(target->device->runtime, target->slot, operands.arrays, count,
                                    operands.arrays + count, operands.count - count, &options,
                                    &error));
    return finish(target, options.stream, must_wait, error) ? g_steal_pointer(&result) : NULL;
}

// The arguments of _reduce().
typedef struct reduction {
    PyObject *inputs, *initial, *out;
    function *transform; // may be NULL
    int keeps_axes;
    size_t axis_count; // 0 for all
    int32_t axes[PLUGIN_MAX_AXES];
} reduction;

static bool read_reduction(PyObject *arguments, reduction *r) {
    PyObject *axes = NULL, *transform = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O!pOOO", &PyTuple_Type, &r->inputs, &PyTuple_Type, &axes,
                          &r->keeps_axes, &r->initial, &transform, &r->out))
        return false;
    if (transform != Py_None && !PyObject_TypeCheck(transform, &gp_py_function_type))
        return gp_py_refuse("'transform' must be a gpuplug.Function, and not a %s",
                            Py_TYPE(transform)->tp_name);
    r->transform = transform == Py_None ? NULL : (function *)transform;
    r->axis_count = (size_t)PyTuple_GET_SIZE(axes);
    if (r->axis_count > PLUGIN_MAX_AXES)
        return gp_py_refuse("an array has up to %d axes", PLUGIN_MAX_AXES);
    for (size_t i = 0; i < r->axis_count; i++) {
        if (!PyArg_Parse(PyTuple_GET_ITEM(axes, i), "i", &r->axes[i]))
            return false;
    }
    return true;
}

// Turns the inputs' shape into the output's. An axis that there is not is the library's to refuse.
static void reduce_shape(const reduction *r, int32_t *ndim, int64_t *shape) {
    int32_t kept = 0;
    for (int32_t axis = 0; axis < *ndim; axis++) {
        bool reduced = r->axis_count == 0;
        for (size_t i = 0; i < r->axis_count; i++)
            reduced |= r->axes[i] == axis || r->axes[i] == axis - *ndim;
        if (!reduced || r->keeps_axes)
            shape[kept++] = reduced ? 1 : shape[axis];
    }
    *ndim = kept;
}

static bool add_reduced_inputs(gp_py_operands *operands, const reduction *r,
                               const gp_py_target *home, const gp_py_target *transform) {
    if (home->signature->input_count != 2 || home->signature->output_count != 1)
        return gp_py_refuse("'%s' cannot reduce, since it is no T(T, T)", name_of(home));
    if (transform)
        return add_inputs(operands, transform, r->inputs);
    if (PyTuple_GET_SIZE(r->inputs) != 1)
        return gp_py_refuse("a reduction with no 'transform' takes 1 input, but was given %zd",
                            PyTuple_GET_SIZE(r->inputs));
    return gp_py_operands_add(operands, PyTuple_GET_ITEM(r->inputs, 0), output_of(home, 0), false);
}

static PyObject *reduce(function *self, PyObject *arguments) {
    reduction r = {0};
    g_autoptr(gp_py_target) home =
        read_reduction(arguments, &r) ? find_target(self, Py_None) : NULL;
    g_autoptr(gp_py_target) transform_home =
        home && r.transform ? find_target(r.transform, Py_None) : NULL;
    g_auto(gp_py_operands) operands;
    gp_py_operands_init(&operands);
    if (!home || (r.transform && !transform_home) ||
        !add_reduced_inputs(&operands, &r, home, transform_home))
        return NULL;

    const size_t count = operands.count;
    int32_t ndim = 0;
    int64_t shape[PLUGIN_MAX_AXES];
    if (!broadcast(&operands, count, &ndim, shape))
        return NULL;
    reduce_shape(&r, &ndim, shape);
    g_autoptr(PyObject) result = r.out == Py_None ? make_outputs(&operands, home, ndim, shape)
                                                  : add_outputs(&operands, home, r.out);
    g_autoptr(gp_py_target) target = result ? target_for(self, home, &operands) : NULL;
    g_autoptr(gp_py_target) transform =
        target && r.transform ? target_for(r.transform, transform_home, &operands) : NULL;
    if (!target || (r.transform && !transform))
        return NULL;
    if (transform && transform->device != target->device) {
        gp_py_refuse("'%s' and '%s' are of different runtimes", name_of(target),
                     name_of(transform));
        return NULL;
    }

    const bool has_initial = r.initial != Py_None;
    plugin_array_reduce_options options = {.size = sizeof options,
                                           .transform = transform ? transform->slot : 0,
                                           .axes = r.axis_count ? r.axes : NULL,
                                           .axis_count = r.axis_count,
                                           .initial =
                                               has_initial ? &operands.arrays[count + 1] : NULL};
    bool must_wait = false;
    if (!gp_py_operands_stream(&operands, &options.stream, &must_wait) ||
        (has_initial && !gp_py_operands_add(&operands, r.initial, output_of(home, 0), false)))
        return NULL;
    plugin_error *error = NULL;
    GP_PY_UNLOCKED(plugin_array_reduce(target->device->runtime, target->slot, operands.arrays,
                                       count, &operands.arrays[count], &options, &error));
    return finish(target, options.stream, must_wait, error) ? g_steal_pointer(&result) : NULL;
}

static PyObject *create(PyTypeObject *type, G_GNUC_UNUSED PyObject *arguments,
                        G_GNUC_UNUSED PyObject *keywords) {
    g_autoptr(PyObject) object = type->tp_alloc(type, 0);
    PyObject *targets = object ? PyDict_New() : NULL;
    if (!targets)
        return NULL;
    ((function *)object)->targets = targets;
    return g_steal_pointer(&object);
}

static void destroy(PyObject *object) {
    Py_XDECREF(((function *)object)->targets);
    Py_TYPE(object)->tp_free(object);
}

static PyMethodDef methods[] = {GP_PY_METHOD("_reduce", reduce, METH_VARARGS), {0}};

static PyMemberDef members[] = {
    {"_targets", T_OBJECT_EX, offsetof(function, targets), READONLY, NULL},
    {0},
};

PyTypeObject gp_py_function_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "gpuplug._native.Callable",
    .tp_basicsize = sizeof(function),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = create,
    .tp_dealloc = destroy,
    .tp_call = map,
    .tp_methods = methods,
    .tp_members = members,
};
