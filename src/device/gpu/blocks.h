// The device memory of a generation's table and of its placement. cuMemFree() is a good part of
// what a load costs, so the blocks of an unloaded generation serve the next.
#ifndef GP_DEVICE_GPU_BLOCKS_H
#define GP_DEVICE_GPU_BLOCKS_H

#include "device/gpu/gpu.h"

typedef struct gp_block {
    CUdeviceptr address;
    size_t size;
} gp_block;

// A block of at least `size` bytes, with any contents. This and the next need persistent kernels
// parked.
gboolean gp_block_take(gp_gpu *gpu, size_t size, gp_block *block, GError **error);

// Only work in the GPU's own stream may still be using it. Accepts one that is all zeros.
void gp_block_give_back(gp_gpu *gpu, gp_block block);

void gp_blocks_release(gp_gpu *gpu);

#endif
