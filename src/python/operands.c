#include "python/operands.h"

// The start of DLPack's DLManagedTensorVersioned. Its older DLManagedTensor starts with the array.
typedef struct versioned_tensor {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct versioned_tensor *self);
    uint64_t flags;
    plugin_array array;
} versioned_tensor;

enum { DLPACK_MAJOR = 1, DLPACK_READ_ONLY = 1, DLPACK_COPIED = 2 };

static const plugin_array_device host = {PLUGIN_MEMORY_HOST, 0};

void gp_py_operands_init(gp_py_operands *operands) {
    operands->count = 0;
    operands->leader = operands->library = NULL;
    operands->device = host;
    operands->lead = NULL;
    operands->rank = GP_PY_NUMBER;
}

void gp_py_operands_clear(gp_py_operands *operands) {
    for (size_t i = 0; i < operands->count; i++) {
        Py_XDECREF(operands->storage[i].owner);
        g_free(operands->storage[i].layout);
        g_free(operands->storage[i].strides);
    }
    Py_XDECREF(operands->leader);
    Py_XDECREF(operands->library);
}

static bool is_struct(const plugin_element *element) {
    return element->type.code == PLUGIN_TYPE_OPAQUE && element->type.bits == 8;
}

static bool grow(gp_py_operands *operands) {
    if (operands->count == GP_PY_MAX_OPERANDS)
        return gp_py_refuse("a call takes up to %d arrays", PLUGIN_MAX_ARRAYS);
    operands->storage[operands->count++] = (gp_py_storage){0};
    return true;
}

static bool is_number(PyObject *object) {
    return PyLong_Check(object) || PyFloat_CheckExact(object) || PyComplex_CheckExact(object);
}

static bool read_complex(PyObject *number, uint8_t bits, gp_py_storage *storage) {
    const Py_complex z = PyComplex_AsCComplex(number);
    if (bits == 64) {
        storage->scalar.narrow[0] = (float)z.real;
        storage->scalar.narrow[1] = (float)z.imag;
    } else {
        storage->scalar.wide[0] = z.real;
        storage->scalar.wide[1] = z.imag;
    }
    return !PyErr_Occurred();
}

static bool read_integer(PyObject *number, plugin_array_type *type, gp_py_storage *storage) {
    int overflow = 0;
    storage->scalar.integer = PyLong_AsLongLongAndOverflow(number, &overflow);
    *type = (plugin_array_type){overflow ? PLUGIN_TYPE_UINT : PLUGIN_TYPE_INT, 64, 1};
    if (overflow)
        storage->scalar.natural = PyLong_AsUnsignedLongLong(number);
    if (!overflow || !PyErr_Occurred())
        return true;
    PyErr_Clear();
    return gp_py_refuse("an integer argument does not fit in 64 bits");
}

// The library converts integers and real numbers further, and refuses what does not fit.
static bool read_number(PyObject *number, const plugin_element *element, plugin_array *array,
                        gp_py_storage *storage) {
    *array = (plugin_array){.data = &storage->scalar, .device = host};
    const plugin_array_type wanted = element->type;
    if (wanted.code == PLUGIN_TYPE_COMPLEX || PyComplex_CheckExact(number)) {
        const bool narrow = wanted.code == PLUGIN_TYPE_COMPLEX && wanted.bits == 64;
        array->type = (plugin_array_type){PLUGIN_TYPE_COMPLEX, narrow ? 64 : 128, 1};
        return read_complex(number, array->type.bits, storage);
    }
    if (wanted.code == PLUGIN_TYPE_BOOL && PyBool_Check(number)) {
        array->type = wanted;
        storage->scalar.truth = number == Py_True;
        return true;
    }
    if (PyLong_Check(number))
        return read_integer(number, &array->type, storage);
    array->type = (plugin_array_type){PLUGIN_TYPE_FLOAT, 64, 1};
    storage->scalar.wide[0] = PyFloat_AS_DOUBLE(number);
    return true;
}

// The capsule is not renamed, so it stays its tensor's owner.
static bool read_capsule(PyObject *capsule, bool is_output, plugin_array *array) {
    if (!PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const plugin_array *tensor = PyCapsule_GetPointer(capsule, "dltensor");
        if (tensor)
            *array = *tensor;
        return tensor != NULL;
    }
    const versioned_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (tensor->major != DLPACK_MAJOR)
        return gp_py_refuse("an array came in version %u of DLPack, and not in version %d",
                            tensor->major, DLPACK_MAJOR);
    *array = tensor->array;
    return !is_output || !(tensor->flags & (DLPACK_READ_ONLY | DLPACK_COPIED)) ||
           gp_py_refuse("'out' is read-only");
}

// The form of export()'s result that has no capsule.
enum { FIELD_ADDRESS, FIELD_ORDINAL, FIELD_TYPE, FIELD_SHAPE, FIELD_STRIDES, FIELD_COUNT };

static bool read_fields(PyObject *fields, plugin_array *array, gp_py_storage *storage) {
    PyObject *shape = PyTuple_GET_ITEM(fields, FIELD_SHAPE);
    PyObject *strides = PyTuple_GET_ITEM(fields, FIELD_STRIDES);
    const long type = PyLong_AsLong(PyTuple_GET_ITEM(fields, FIELD_TYPE));
    const Py_ssize_t ndim = PyTuple_Size(shape);
    if (ndim < 0 || PyTuple_Size(strides) != ndim || (uint8_t)type < 8)
        return gp_py_refuse("an array's description is damaged");
    storage->layout = g_new(int64_t, 2 * ndim + 1);
    *array =
        (plugin_array){.data = PyLong_AsVoidPtr(PyTuple_GET_ITEM(fields, FIELD_ADDRESS)),
                       .device = {PLUGIN_MEMORY_GPU,
                                  (int32_t)PyLong_AsLong(PyTuple_GET_ITEM(fields, FIELD_ORDINAL))},
                       .ndim = (int32_t)ndim,
                       .type = {(uint8_t)(type >> 8), (uint8_t)type, 1},
                       .shape = storage->layout,
                       .strides = storage->layout + ndim};
    const int64_t size = array->type.bits / 8;
    bool whole = true;
    for (Py_ssize_t axis = 0; axis < ndim; axis++) {
        const int64_t stride = PyLong_AsLongLong(PyTuple_GET_ITEM(strides, axis));
        storage->layout[axis] = PyLong_AsLongLong(PyTuple_GET_ITEM(shape, axis));
        storage->layout[ndim + axis] = stride / size;
        whole &= stride % size == 0 || storage->layout[axis] < 2;
    }
    return !PyErr_Occurred() &&
           (whole || gp_py_refuse("an array's strides are no whole elements; make it contiguous"));
}

// Stores what the library's export() gives, in any of its forms.
static bool export_array(PyObject *library, PyObject *object, bool is_output, plugin_array *array,
                         gp_py_storage *storage) {
    PyObject *const arguments[] = {library, object, is_output ? Py_True : Py_False};
    storage->owner = PyObject_VectorcallMethod(gp_py.export, arguments, 3, NULL);
    if (!storage->owner)
        return false;
    if (!PyTuple_CheckExact(storage->owner))
        return read_capsule(storage->owner, is_output, array);
    if (PyTuple_GET_SIZE(storage->owner) == FIELD_COUNT)
        return read_fields(storage->owner, array, storage);
    PyObject *capsule = NULL;
    uint8_t code = 0;
    if (!PyArg_ParseTuple(storage->owner, "Ob", &capsule, &code) ||
        !read_capsule(capsule, is_output, array))
        return false;
    array->type.code = code;
    return true;
}

// Python's libraries have neither lanes nor structs, so a struct's members or bytes lie along the
// last axis. An array of another form is left for the library to judge.
static bool fold_last_axis(const plugin_element *element, plugin_array *array,
                           gp_py_storage *storage) {
    const int32_t last = array->ndim - 1;
    const size_t size = (size_t)array->type.bits / 8 * array->type.lanes;
    if (last < 0 || (array->type.code == PLUGIN_TYPE_COMPLEX && size == element->size) ||
        (size_t)array->shape[last] * size != element->size)
        return true;
    const int64_t length = array->shape[last];
    if (array->strides) {
        bool whole = length == 1 || array->strides[last] == 1, is_empty = false;
        storage->strides = g_new(int64_t, array->ndim);
        for (int32_t axis = 0; axis < last; axis++) {
            whole &= array->shape[axis] == 1 || array->strides[axis] % length == 0;
            is_empty |= array->shape[axis] == 0;
            storage->strides[axis] = array->strides[axis] / length;
        }
        if (!whole && !is_empty)
            return gp_py_refuse("an array of %s has gaps inside its elements, or between them "
                                "that are no whole elements; make it contiguous",
                                element->type_name);
        array->strides = storage->strides;
    }
    array->ndim = last;
    array->type.lanes *= (uint16_t)length;
    if (array->type.code == PLUGIN_TYPE_UINT && array->type.bits == 8)
        array->type.code = PLUGIN_TYPE_OPAQUE;
    return true;
}

// Python's libraries hold pointers as integers.
static void accept_addresses(const plugin_element *element, plugin_array *array) {
    if (element->type.code == PLUGIN_TYPE_OPAQUE && element->type.bits == 64 &&
        array->type.bits == 64 &&
        (array->type.code == PLUGIN_TYPE_INT || array->type.code == PLUGIN_TYPE_UINT))
        array->type.code = PLUGIN_TYPE_OPAQUE;
}

static gp_py_rank rank_of(const plugin_array *array) {
    if (gp_py_ordinal_of(array->device) != GP_PY_CPU)
        return GP_PY_GPU_ARRAY;
    return array->ndim ? GP_PY_HOST_ARRAY : GP_PY_HOST_SCALAR;
}

static bool choose_leader(gp_py_operands *operands, PyObject *library, PyObject *object,
                          const plugin_array *array, bool is_plain) {
    const gp_py_rank rank = rank_of(array);
    if (rank != GP_PY_GPU_ARRAY && array->device.memory != PLUGIN_MEMORY_HOST &&
        array->device.memory != PLUGIN_MEMORY_PINNED)
        return gp_py_refuse("a %s is neither on the CPU nor on a CUDA GPU",
                            Py_TYPE(object)->tp_name);
    if (rank > operands->rank) {
        Py_XSETREF(operands->leader, Py_NewRef(object));
        Py_XSETREF(operands->library, Py_NewRef(library));
        operands->device = array->device;
        operands->lead = is_plain ? array : NULL;
        operands->rank = rank;
    }
    return rank != GP_PY_GPU_ARRAY || library == operands->library ||
           gp_py_refuse("a %s and a %s are in one call, but each library has its own streams; "
                        "convert one with the other's from_dlpack()",
                        Py_TYPE(operands->leader)->tp_name, Py_TYPE(object)->tp_name);
}

static PyObject *library_of(PyObject *array) {
    PyObject *type = (PyObject *)Py_TYPE(array);
    PyObject *known = PyDict_GetItem(gp_py.libraries, type);
    return known ? Py_NewRef(known) : PyObject_GetItem(gp_py.libraries, type);
}

bool gp_py_operands_add(gp_py_operands *operands, PyObject *object, gp_py_element element,
                        bool is_output) {
    if (!grow(operands))
        return false;
    plugin_array *array = &operands->arrays[operands->count - 1];
    gp_py_storage *storage = &operands->storage[operands->count - 1];
    g_autoptr(PyObject) unwrapped = NULL;
    if (is_struct(element.native)) {
        PyObject *const arguments[] = {element.object, object, is_output ? Py_True : Py_False};
        object = unwrapped = PyObject_VectorcallMethod(gp_py.as_array, arguments, 3, NULL);
        if (!object)
            return false;
    }
    if (!is_output && is_number(object)) {
        const bool read = read_number(object, element.native, array, storage);
        accept_addresses(element.native, array);
        return read;
    }
    g_autoptr(PyObject) library = library_of(object);
    if (!library || !export_array(library, object, is_output, array, storage) ||
        (unwrapped && !fold_last_axis(element.native, array, storage)))
        return false;
    accept_addresses(element.native, array);
    return choose_leader(operands, library, object, array, !unwrapped);
}

static PyObject *tuple_of(int32_t ndim, const int64_t *shape) {
    g_autoptr(PyObject) tuple = PyTuple_New(ndim);
    for (int32_t axis = 0; tuple && axis < ndim; axis++) {
        PyObject *length = PyLong_FromLongLong(shape[axis]);
        if (!length)
            return NULL;
        PyTuple_SET_ITEM(tuple, axis, length);
    }
    return g_steal_pointer(&tuple);
}

// Whether `array` is what a new one of this type and shape would be.
static bool is_alike(const plugin_array *array, plugin_array_type type, int32_t ndim,
                     const int64_t *shape) {
    bool alike = array && array->ndim == ndim && type.code != PLUGIN_TYPE_OPAQUE &&
                 array->type.code == type.code && array->type.bits == type.bits &&
                 array->type.lanes == type.lanes;
    int64_t stride = 1;
    for (int32_t axis = ndim - 1; alike && axis >= 0; axis--) {
        alike = array->shape[axis] == shape[axis] &&
                (!array->strides || array->strides[axis] == stride);
        stride *= shape[axis];
    }
    return alike;
}

PyObject *gp_py_operands_add_new(gp_py_operands *operands, gp_py_element element, int32_t ndim,
                                 const int64_t *shape) {
    if (!operands->library)
        operands->library = Py_NewRef(gp_py.numpy);
    g_autoptr(PyObject) lengths = is_alike(operands->lead, element.native->type, ndim, shape)
                                      ? Py_NewRef(Py_None)
                                      : tuple_of(ndim, shape);
    if (!lengths || !grow(operands))
        return NULL;
    PyObject *leader = operands->leader ? operands->leader : Py_None;
    PyObject *const plain[] = {operands->library, leader, lengths, element.object};
    PyObject *const structs[] = {element.object, operands->library, leader, lengths};
    g_autoptr(PyObject) made = PyObject_VectorcallMethod(
        gp_py.empty, is_struct(element.native) ? structs : plain, 4, NULL);
    PyObject *address = made ? PyTuple_GetItem(made, 1) : NULL;
    void *data = address ? PyLong_AsVoidPtr(address) : NULL;
    if (!data && PyErr_Occurred())
        return NULL;
    operands->arrays[operands->count - 1] = (plugin_array){.data = data,
                                                           .device = operands->device,
                                                           .ndim = ndim,
                                                           .type = element.native->type,
                                                           .shape = shape};
    return Py_XNewRef(PyTuple_GetItem(made, 0));
}

bool gp_py_operands_stream(const gp_py_operands *operands, plugin_stream *stream, bool *must_wait) {
    *stream = NULL;
    *must_wait = false;
    if (gp_py_ordinal_of(operands->device) == GP_PY_CPU)
        return true;
    g_autoptr(PyObject) ordinal = PyLong_FromLong(operands->device.ordinal);
    g_autoptr(PyObject) handle =
        ordinal ? PyObject_CallMethodOneArg(operands->library, gp_py.stream, ordinal) : NULL;
    if (!handle)
        return false;
    *must_wait = handle == Py_None;
    if (!*must_wait)
        *stream = PyLong_AsVoidPtr(handle);
    return !PyErr_Occurred();
}
