#ifndef FILLER_H
#define FILLER_H

#include <gpuplug/device.cuh>

// A kernel that fills an array, with a thread for each element.
PLUGIN_INTERFACE(filler, plugin_global<void(int *)>);

#endif
