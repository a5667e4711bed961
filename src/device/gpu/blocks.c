#include "device/gpu/blocks.h"

#include "device/gpu/context.h"

enum { MOST_SPARE = 2, ROUNDING = 4096 };

static gboolean take_spare(gp_gpu *gpu, size_t size, gp_block *block) {
    GP_LOCK_SCOPE(&gpu->lock);
    for (guint i = 0; i < gpu->spare_blocks->len; i++) {
        const gp_block spare = g_array_index(gpu->spare_blocks, gp_block, i);
        if (spare.size == size) {
            *block = spare;
            g_array_remove_index(gpu->spare_blocks, i);
            return TRUE;
        }
    }
    return FALSE;
}

gboolean gp_block_take(gp_gpu *gpu, size_t size, gp_block *block, GError **error) {
    *block = (gp_block){0, (size + ROUNDING - 1) / ROUNDING * ROUNDING};
    return take_spare(gpu, block->size, block) ||
           GP_CU(gpu, error, MemAlloc, &block->address, block->size);
}

void gp_block_give_back(gp_gpu *gpu, gp_block block) {
    if (!block.address)
        return;
    CUdeviceptr oldest = 0;
    gp_mutex_lock(&gpu->lock);
    g_array_append_val(gpu->spare_blocks, block);
    if (gpu->spare_blocks->len > MOST_SPARE) {
        oldest = g_array_index(gpu->spare_blocks, gp_block, 0).address;
        g_array_remove_index(gpu->spare_blocks, 0);
    }
    gp_mutex_unlock(&gpu->lock);
    GP_RELEASE(gpu, MemFree, oldest);
}

void gp_blocks_release(gp_gpu *gpu) {
    GP_EACH(const gp_block, block, gpu->spare_blocks)
        GP_RELEASE(gpu, MemFree, block->address);
    g_array_set_size(gpu->spare_blocks, 0);
}
