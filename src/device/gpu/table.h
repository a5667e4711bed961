// A module's table of slots, and their parameters behind it. It has room to spare, so that a commit
// with no new code can add to it while kernels run.
#ifndef GP_DEVICE_GPU_TABLE_H
#define GP_DEVICE_GPU_TABLE_H

#include "device/gpu/gpu.h"

typedef struct gp_table gp_table;

// For these gp_slot_plans and more. Persistent kernels must be parked.
gp_table *gp_table_new(gp_gpu *gpu, const GArray *slots, GError **error);

// With `release`, nothing can use its memory any more.
void gp_table_free(gp_gpu *gpu, gp_table *table, gboolean release);

gboolean gp_table_has_room(const gp_table *table, const GArray *slots);

// Writes the whole of a new table, in the GPU's own stream, and points the module's code at it. On
// success the module has it, and keeps any other that it had for as long.
gboolean gp_table_install(gp_gpu *gpu, gp_module *module, gp_table *table, const GArray *slots,
                          const gp_handover *handover, GError **error);

// Writes only what differs, in an order that a running kernel may see.
gboolean gp_table_update(gp_gpu *gpu, const gp_module *module, const GArray *slots,
                         const gp_handover *handover, GError **error);

CUdeviceptr gp_table_target(const gp_table *table, plugin_slot slot);
CUdeviceptr gp_table_parameters(const gp_table *table, plugin_slot slot);

// Tells the table what a stream is about to write to its memory.
void gp_table_note_write(const gp_table *table, CUdeviceptr to, const void *bytes, size_t size);

// What a module's code finds the table by.
gpuplug_state gp_table_state(const gp_gpu *gpu, const gp_table *table);

#endif
