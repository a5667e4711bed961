#ifndef LIST_H
#define LIST_H

#include <gpuplug/device.cuh>

// Leaves its result in its first argument.
PLUGIN_INTERFACE(operation, void(int &, int &));

constexpr unsigned list_capacity = 8;

#endif
