// The arrays and scalars of one call, from Python's objects.
#ifndef GP_PYTHON_OPERANDS_H
#define GP_PYTHON_OPERANDS_H

#include "python/device.h"

// What an operand is to hold.
typedef struct gp_py_element {
    const plugin_element *native;
    PyObject *object; // its gpuplug._elements.Element
} gp_py_element;

// What a description points into.
typedef struct gp_py_storage {
    PyObject *owner;
    int64_t *layout;  // a shape and its strides, for an array that came with no capsule
    int64_t *strides; // of an array whose last axis has become its elements
    union {
        bool truth;
        int64_t integer;
        uint64_t natural;
        float narrow[2];
        double wide[2];
    } scalar;
} gp_py_storage;

typedef enum gp_py_rank {
    GP_PY_NUMBER,
    GP_PY_HOST_SCALAR,
    GP_PY_HOST_ARRAY,
    GP_PY_GPU_ARRAY,
} gp_py_rank;

// A reduction has one more than its transform, for the initial value.
enum { GP_PY_MAX_OPERANDS = PLUGIN_MAX_ARRAYS + 1 };

typedef struct gp_py_operands {
    size_t count;
    // The first array of the highest rank decides where the call runs, and new outputs are of its
    // library. Among numbers only, they are NumPy's.
    gp_py_rank rank;
    PyObject *leader;
    PyObject *library;
    plugin_array_device device;
    const plugin_array *lead; // the leader's description, unless it holds structs

    plugin_array arrays[GP_PY_MAX_OPERANDS];
    gp_py_storage storage[GP_PY_MAX_OPERANDS];
} gp_py_operands;

// It leaves the two long arrays alone, since zeroing them would show in a call's time.
void gp_py_operands_init(gp_py_operands *operands);

void gp_py_operands_clear(gp_py_operands *operands);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_py_operands, gp_py_operands_clear)

// Appends an array, or for an input also a number.
bool gp_py_operands_add(gp_py_operands *operands, PyObject *object, gp_py_element element,
                        bool is_output);

// Appends a new array in row-major order, and returns it. `shape` must outlive the operands.
PyObject *gp_py_operands_add_new(gp_py_operands *operands, gp_py_element element, int32_t ndim,
                                 const int64_t *shape);

// Stores the stream that the leader's library works in now. If it has none to share, the call
// `must_wait` for its own work.
bool gp_py_operands_stream(const gp_py_operands *operands, plugin_stream *stream, bool *must_wait);

#endif
