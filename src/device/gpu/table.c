#include "device/gpu/table.h"

#include "device/gpu/placement.h"
#include "device/gpu/streams.h"

#include <string.h>

enum { PARAMETER_ALIGNMENT = 16, SPARE_SLOTS = 256, SPARE_PARAMETER_BYTES = 4096 };

typedef struct block {
    size_t offset, size;
} block;

struct gp_table {
    gp_block memory;
    guint8 *mirror; // what that will hold once the streams catch up
    size_t size, used;
    guint capacity;
    block *parameters; // by slot
    gp_table *outgrown;
};

static size_t parameter_bytes(const gp_slot_plan *plan) {
    if (!plan->export || !plan->export->parameters)
        return 0;
    const size_t size = g_bytes_get_size(plan->export->parameters->defaults);
    return (size + PARAMETER_ALIGNMENT - 1) / PARAMETER_ALIGNMENT * PARAMETER_ALIGNMENT;
}

gp_table *gp_table_new(gp_gpu *gpu, const GArray *slots, GError **error) {
    size_t parameters = 0;
    GP_EACH(const gp_slot_plan, plan, slots)
        parameters += parameter_bytes(plan);
    gp_table table = {.capacity = slots->len + slots->len / 2 + SPARE_SLOTS};
    table.used = table.capacity * sizeof(gpuplug_entry);
    table.size = table.used + parameters + parameters / 2 + SPARE_PARAMETER_BYTES;
    if (!gp_block_take(gpu, table.size, &table.memory, error))
        return NULL;
    table.mirror = g_malloc0(table.size);
    table.parameters = g_new0(block, table.capacity);
    return g_memdup2(&table, sizeof table);
}

void gp_table_free(gp_gpu *gpu, gp_table *table, gboolean release) {
    while (table) {
        g_autofree gp_table *freed = table;
        if (release)
            gp_block_give_back(gpu, freed->memory);
        g_free(freed->mirror);
        g_free(freed->parameters);
        table = freed->outgrown;
    }
}

gboolean gp_table_has_room(const gp_table *table, const GArray *slots) {
    size_t used = table->used;
    for (guint slot = 0; slot < MIN(slots->len, table->capacity); slot++) {
        const size_t size = parameter_bytes(&g_array_index(slots, gp_slot_plan, slot));
        used += size > table->parameters[slot].size ? size : 0;
    }
    return slots->len <= table->capacity && used <= table->size;
}

gpuplug_state gp_table_state(const gp_gpu *gpu, const gp_table *table) {
    return (gpuplug_state){gp_pointer_at(table->memory.address), gpu->device.signals,
                           table->capacity};
}

CUdeviceptr gp_table_target(const gp_table *table, plugin_slot slot) {
    return table->memory.address + slot * sizeof(gpuplug_entry) + offsetof(gpuplug_entry, target);
}

CUdeviceptr gp_table_parameters(const gp_table *table, plugin_slot slot) {
    return table->memory.address + table->parameters[slot].offset;
}

void gp_table_note_write(const gp_table *table, CUdeviceptr to, const void *bytes, size_t size) {
    memcpy(table->mirror + (to - table->memory.address), bytes, size);
}

// What the table's memory is to hold.
static guint8 *lay_out(gp_table *table, const gp_module *module, const GArray *slots,
                       const gp_handover *handover) {
    guint8 *contents = g_memdup2(table->mirror, table->size);
    for (guint slot = 0; slot < slots->len; slot++) {
        const gp_slot_plan *plan = &g_array_index(slots, gp_slot_plan, slot);
        block *room = &table->parameters[slot];
        if (parameter_bytes(plan) > room->size) {
            *room = (block){table->used, parameter_bytes(plan)};
            table->used += room->size;
        }
        gpuplug_entry entry = {.type = plan->type,
                               .target = handover->targets[slot],
                               .parameters = room->size ? table->memory.address + room->offset : 0};
        if (plan->export) {
            const guint64 *words =
                module->placement->words +
                gp_addresses_of_export(module->generation.image->addresses, plan->export);
            entry.call = words[0];
            entry.loop = plan->export->loop_type ? words[1] : 0;
            entry.loop_type = plan->export->loop_type;
        }
        memcpy(contents + slot * sizeof entry, &entry, sizeof entry);
        GBytes *parameters = handover->parameters[slot];
        if (parameters)
            memcpy(contents + room->offset, g_bytes_get_data(parameters, NULL),
                   g_bytes_get_size(parameters));
    }
    return contents;
}

static void note_targets(const gp_module *module, const GArray *slots,
                         const gp_handover *handover) {
    for (guint slot = 0; slot < slots->len; slot++)
        module->targets[slot] = handover->targets[slot];
}

gboolean gp_table_install(gp_gpu *gpu, gp_module *module, gp_table *table, const GArray *slots,
                          const gp_handover *handover, GError **error) {
    guint8 *contents = lay_out(table, module, slots, handover);
    g_free(table->mirror);
    table->mirror = contents;
    const gpuplug_state state = gp_table_state(gpu, table);
    CUdeviceptr symbol = 0;
    if (!gp_find_global(gpu, module, "gpuplug_module", &symbol, error) ||
        !gp_upload(gpu, table->memory.address, table->mirror, table->size, gpu->stream, error) ||
        !gp_upload(gpu, symbol, &state, sizeof state, gpu->stream, error))
        return FALSE;
    if (table != module->table)
        table->outgrown = module->table;
    module->table = table;
    g_free(module->targets);
    module->targets = g_malloc0_n(table->capacity, sizeof *module->targets);
    note_targets(module, slots, handover);
    return TRUE;
}

// Gathers neighbouring blocks that differ into one copy.
typedef struct writer {
    gp_gpu *gpu;
    const gp_table *table;
    const guint8 *contents;
    block pending;
    GError **error;
} writer;

static gboolean flush(writer *w) {
    const block run = w->pending;
    w->pending = (block){0};
    if (!gp_upload(w->gpu, w->table->memory.address + run.offset, w->contents + run.offset,
                   run.size, w->gpu->stream, w->error))
        return FALSE;
    memcpy(w->table->mirror + run.offset, w->contents + run.offset, run.size);
    return TRUE;
}

static gboolean differs(const writer *w, block part) {
    return memcmp(w->table->mirror + part.offset, w->contents + part.offset, part.size) != 0;
}

static gboolean add_block(writer *w, block part) {
    if (w->pending.offset + w->pending.size != part.offset) {
        if (!flush(w))
            return FALSE;
        w->pending.offset = part.offset;
    }
    w->pending.size += part.size;
    return TRUE;
}

static gboolean write_entries(writer *w, const GArray *slots, gboolean functions) {
    for (guint slot = 0; slot < slots->len; slot++) {
        const block entry = {slot * sizeof(gpuplug_entry), sizeof(gpuplug_entry)};
        if ((g_array_index(slots, gp_slot_plan, slot).export != NULL) == functions &&
            differs(w, entry) && !add_block(w, entry))
            return FALSE;
    }
    return flush(w);
}

// Parameters come before the entries that point at them, and those before the slots that are bound
// to them.
gboolean gp_table_update(gp_gpu *gpu, const gp_module *module, const GArray *slots,
                         const gp_handover *handover, GError **error) {
    gp_table *table = module->table;
    g_autofree guint8 *contents = lay_out(table, module, slots, handover);
    writer w = {gpu, table, contents, {0}, error};
    for (guint slot = 0; slot < slots->len; slot++) {
        if (differs(&w, table->parameters[slot]) &&
            !(gp_streams_await_write(gpu, gp_table_parameters(table, slot), error) &&
              add_block(&w, table->parameters[slot])))
            return FALSE;
    }
    if (!flush(&w) || !write_entries(&w, slots, TRUE) || !write_entries(&w, slots, FALSE))
        return FALSE;
    note_targets(module, slots, handover);
    return TRUE;
}
