// gpuplug._native.Target: a function on one device, with the arrays that it takes.
#ifndef GP_PYTHON_TARGET_H
#define GP_PYTHON_TARGET_H

#include "python/device.h"

typedef struct gp_py_target {
    PyObject base;
    gp_py_device *device;
    plugin_slot slot;
    const plugin_array_signature *signature;
    PyObject *inputs, *outputs; // tuples of gpuplug._elements.Element
} gp_py_target;

extern PyTypeObject gp_py_target_type;

#endif
