// Device memory for a reduction's partial results. Buffers are used again and freed only at the
// device's end, since cuMemFree waits for running kernels and not every GPU has memory pools.
#ifndef GP_DEVICE_GPU_SCRATCH_H
#define GP_DEVICE_GPU_SCRATCH_H

#include "device/gpu/streams.h"

// Memory for the work that `pass` is about to enqueue, or 0 on failure. It may ask for parking.
CUdeviceptr gp_scratch_take(gp_submission *submission, size_t bytes, GError **error);

// Once that work is in the stream.
void gp_scratch_return(gp_submission *submission, CUdeviceptr memory);

// For the device's end, when all its work is done.
void gp_scratch_clear(gp_gpu *gpu);

#endif
