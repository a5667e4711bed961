// gpuplug._native.Callable: the calls of gpuplug.Function, which derives from it.
#ifndef GP_PYTHON_FUNCTION_H
#define GP_PYTHON_FUNCTION_H

#include "python/bridge.h"

extern PyTypeObject gp_py_function_type;

#endif
