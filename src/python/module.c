// gpuplug._native. _native.pyi gives the types of what it holds.
#include "python/function.h"
#include "python/target.h"

#include <gpuplug/system.h>

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "gpuplug._native",
    .m_size = -1,
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    g_autoptr(PyObject) module = gp_py_import_package() ? PyModule_Create(&definition) : NULL;
    if (!module || PyModule_AddType(module, &gp_py_device_type) < 0 ||
        PyModule_AddType(module, &gp_py_target_type) < 0 ||
        PyModule_AddType(module, &gp_py_function_type) < 0 ||
        PyModule_AddIntConstant(module, "CPU", GP_PY_CPU) < 0 ||
        PyModule_AddStringConstant(module, "VERSION", plugin_version()) < 0)
        return NULL;
    return g_steal_pointer(&module);
}
