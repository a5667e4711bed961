#include "device/gpu/specialised_module.h"

#include "base/error.h"
#include "device/gpu/context.h"
#include "device/gpu/placement.h"
#include "device/gpu/table.h"

#include <builtin.h>
#include <string.h>

static gboolean find(gp_gpu *gpu, const gp_specialised_module *module, const char *symbol,
                     CUdeviceptr *address, GError **error) {
    return GP_CU(gpu, error, ModuleGetGlobal, address, NULL, module->module, symbol);
}

// A kernel may leave a literal's address in a variable, so the literal has to outlast the module.
static gp_home *place_data(gp_gpu *gpu, const gp_symbol *data, GError **error) {
    g_autofree char *key = g_strdup_printf(
        "specialised\n%zu %zu %s", data->size, data->alignment,
        gp_digest_of(data->data ? data->data : (const guint8 *)"", data->data_size).text);
    gp_home *home = gp_home_take(gpu, &(gp_storage){{key, NULL}, .definition = data}, error);
    if (!home || home->published)
        return home;
    g_autoptr(GArray) no_pointers = g_array_new(FALSE, FALSE, sizeof(gp_filled_pointer));
    const gp_placed placed = {data, home->address, home, TRUE, no_pointers};
    home->published = gp_placed_restart(gpu, &placed, gpu->stream, error);
    if (home->published)
        return home;
    gp_home_give_back(gpu, home);
    return NULL;
}

static gboolean reads_state(const gp_cubin *cubin) {
    for (guint i = 0; i < cubin->count; i++) {
        if (g_str_equal(cubin->symbols[i].name, "gpuplug_module"))
            return TRUE;
    }
    return FALSE;
}

static gboolean load(gp_gpu *gpu, gp_specialised_module *module, GError **error) {
    const gp_specialised_code *code = module->code;
    const gp_object *merged = code->merged;
    module->launch_can_wait =
        merged->frames || merged->recursive || gp_calls_the_driver(merged->cubin);
    if (!GP_CU(gpu, error, ModuleLoadData, &module->module,
               g_bytes_get_data(merged->cubin->bytes, NULL)) ||
        !GP_CU(gpu, error, ModuleGetFunction, &module->function, module->module, code->kernel) ||
        (reads_state(merged->cubin) &&
         !find(gpu, module, "gpuplug_module", &module->state, error)) ||
        (code->uses->len &&
         !find(gpu, module, merged->rewritten->words_symbol, &module->words, error)))
        return FALSE;
    GP_EACH(const gp_use, use, code->uses) {
        gp_home *home = use->data ? place_data(gpu, use->data, error) : NULL;
        if (use->data && !home)
            return FALSE;
        g_ptr_array_add(module->homes, home);
    }
    return TRUE;
}

gp_specialised_module *gp_specialised_module_load(gp_gpu *gpu, gp_specialised_code *code,
                                                  GError **error) {
    gp_specialised_module *module = g_new0(gp_specialised_module, 1);
    module->code = code;
    module->homes = g_ptr_array_new();
    if (load(gpu, module, error))
        return module;
    gp_specialised_module_free(gpu, module);
    return NULL;
}

GHashTable *gp_objects_of(const gp_module *generation) {
    GHashTable *objects = g_hash_table_new(NULL, NULL);
    GP_EACH(const gp_part, part, generation->generation.image->parts)
        g_hash_table_add(objects, part->object);
    return objects;
}

static void store(GArray *moves, CUdeviceptr to, guint64 value) {
    g_array_append_val(moves, ((gp_word_move){to, 0, value, GP_MOVE_STORE}));
}

gboolean gp_specialised_module_attach(const gp_gpu *gpu, const gp_specialised_module *module,
                                      const gp_module *generation, GHashTable *objects,
                                      GArray *moves) {
    const gp_specialised_code *code = module->code;
    for (guint i = 0; i < code->objects->len; i++) {
        if (!g_hash_table_contains(objects, code->objects->pdata[i]))
            return FALSE;
    }
    const gpuplug_state state = gp_table_state(gpu, generation->table);
    guint64 words[sizeof state / sizeof(guint64)];
    memcpy(words, &state, sizeof words);
    for (size_t i = 0; module->state && i < G_N_ELEMENTS(words); i++)
        store(moves, module->state + i * sizeof *words, words[i]);
    for (guint i = 0; i < code->uses->len; i++) {
        const gp_use *use = &g_array_index(code->uses, gp_use, i);
        store(moves, module->words + i * sizeof(guint64),
              use->variable ? gp_placed_variable(generation, use->variable)->address
                            : ((const gp_home *)module->homes->pdata[i])->address);
    }
    return TRUE;
}

plugin_slot gp_declared_slot(const gp_module *generation, const char *name) {
    const gp_image *image = generation->generation.image;
    GP_EACH(const gp_numbering, numbering, image->numberings) {
        if (g_str_equal(numbering->name, name))
            return numbering->slot;
    }
    return 0;
}

// A record's first word is the slot's number, and its second the pinned entry.
static gboolean number_slots(gp_gpu *gpu, const gp_specialised_module *module,
                             const GArray *entries, GArray *moves, GError **error) {
    GP_EACH(const gp_declaration, declared, module->code->merged->slots) {
        CUdeviceptr record = 0;
        if (!find(gpu, module, declared->record, &record, error))
            return FALSE;
        store(moves, record, gp_declared_slot(gp_live_module(gpu), declared->name));
        GP_EACH(const gp_pinned_entry, pinned, entries) {
            if (g_str_equal(pinned->slot, declared->name))
                store(moves, record + sizeof(guint64), pinned->entry);
        }
    }
    return TRUE;
}

gboolean gp_specialised_module_start(gp_gpu *gpu, const gp_specialised_module *module,
                                     const GArray *entries, GError **error) {
    const gp_module *live = gp_live_module(gpu);
    g_autoptr(GHashTable) objects = gp_objects_of(live);
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(gp_word_move));
    if (!gp_specialised_module_attach(gpu, module, live, objects, moves))
        return gp_fail(error, PLUGIN_ERROR_CONFLICT, "its code was replaced while it was built");
    return number_slots(gpu, module, entries, moves, error) &&
           gp_move_words(gpu, live->placement, moves, error) &&
           GP_CU(gpu, error, StreamSynchronize, gpu->stream);
}

void gp_specialised_module_free(gp_gpu *gpu, gp_specialised_module *module) {
    GP_RELEASE(gpu, ModuleUnload, module->module);
    for (guint i = 0; i < module->homes->len; i++) {
        if (module->homes->pdata[i])
            gp_home_give_back(gpu, module->homes->pdata[i]);
    }
    g_ptr_array_unref(module->homes);
    gp_specialised_code_free(module->code);
    g_free(module);
}
