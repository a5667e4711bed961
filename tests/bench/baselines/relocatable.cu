// device/scene.cu under plain `nvcc -rdc=true`.
#include "device/scene.cu"
#include "kernels.hpp"

const void *const build_scene_symbol = (const void *)build_scene;
const void *const trace_symbol = (const void *)trace;
const void *const weigh_symbol = (const void *)weigh;
