#include "toolchain/twin/twin.h"

#include "base/error.h"
#include "toolchain/names.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

struct gp_twin {
    void *library;
    gpuplug_twin_state *state;
    GHashTable *functions; // gp_twin_functions by name
    GHashTable *relocated; // by their storage: the initial bytes of variables that hold pointers
};

static void free_function(void *data) {
    gp_twin_function *function = data;
    g_free(function->interface);
    g_free(function->type);
    g_free(function);
}

// The loader hands out one copy for each file, so each twin has a file of its own for a moment.
static void *open_copy(GBytes *library, GError **error) {
    static atomic_uint copies;
    g_autofree char *pattern = g_strdup_printf("gpuplug-twin-%u-XXXXXX", copies++);
    g_autofree char *path = NULL;
    const int fd = g_file_open_tmp(pattern, &path, error);
    if (fd < 0)
        return NULL;
    close(fd);
    void *handle = NULL;
    if (g_file_set_contents_full(path, g_bytes_get_data(library, NULL),
                                 (gssize)g_bytes_get_size(library), G_FILE_SET_CONTENTS_NONE, 0600,
                                 error)) {
        handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (!handle)
            gp_fail(error, PLUGIN_ERROR_SYSTEM,
                    "cannot load its CPU twin: %s; TMPDIR must allow programs to run", dlerror());
    }
    unlink(path);
    return handle;
}

static void read_functions(const gp_twin *twin) {
    for (const gpuplug_twin_item *item = twin->state->items; item; item = item->next) {
        g_auto(GStrv) fields = g_strsplit(item->text, "\n", 0);
        if (!g_str_equal(fields[0], "export") || !item->first)
            continue;
        gp_twin_function *function = g_new(gp_twin_function, 1);
        memcpy(&function->call, &item->first, sizeof function->call);
        memcpy(&function->apply, &item->second, sizeof function->apply);
        function->interface = g_strdup(fields[2]);
        function->type = gp_interface_type(fields[2]);
        g_hash_table_insert(twin->functions, g_strdup(fields[1] + strspn(fields[1], "&:")),
                            function);
    }
}

gp_twin *gp_twin_open(GBytes *library, const gp_object *object, const gp_host_calls *calls,
                      GError **error) {
    void *handle = open_copy(library, error);
    if (!handle)
        return NULL;
    g_autoptr(gp_twin) twin = g_atomic_rc_box_new0(gp_twin);
    twin->library = handle;
    twin->state = dlsym(handle, "gpuplug_twin_module");
    twin->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_function);
    twin->relocated = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    twin->state->context = calls->context;
    twin->state->acquire = calls->acquire;
    twin->state->release = calls->release;
    read_functions(twin);
    GP_EACH(const gp_variable, variable, object->variables) {
        void *storage = variable->pointers ? gp_twin_storage(twin, variable) : NULL;
        if (storage)
            g_hash_table_insert(twin->relocated, storage, g_memdup2(storage, variable->shape.size));
    }
    GP_EACH(const gp_export, export, object->exports) {
        const gp_twin_function *function = gp_twin_function_of(twin, export);
        g_autofree char *difference = NULL;
        if (function && !gp_spelt_sizes_agree(export->interface, "device code", function->interface,
                                              "host code", &difference)) {
            gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "'%s' cannot run on the CPU: %s", export->name,
                    difference);
            return NULL;
        }
    }
    return g_steal_pointer(&twin);
}

gp_twin *gp_twin_ref(gp_twin *twin) {
    return g_atomic_rc_box_acquire(twin);
}

static void clear_twin(void *data) {
    gp_twin *twin = data;
    g_hash_table_unref(twin->functions);
    g_hash_table_unref(twin->relocated);
    dlclose(twin->library);
}

void gp_twin_unref(gp_twin *twin) {
    g_atomic_rc_box_release_full(twin, clear_twin);
}

const gp_twin_function *gp_twin_function_of(const gp_twin *twin, const gp_export *export) {
    return g_hash_table_lookup(twin->functions, export->name);
}

void *gp_twin_storage(const gp_twin *twin, const gp_variable *variable) {
    void *storage = NULL;
    for (const gpuplug_twin_item *item = twin->state->items; item; item = item->next) {
        if (g_str_has_prefix(item->text, "storage\n") && item->size == variable->shape.size &&
            g_str_equal(item->text + strlen("storage\n"), variable->name))
            memcpy(&storage, &item->first, sizeof storage);
    }
    return storage;
}

void gp_twin_restore(const gp_twin *twin, const gp_variable *variable) {
    void *storage = gp_twin_storage(twin, variable);
    const void *initial =
        variable->pointers ? g_hash_table_lookup(twin->relocated, storage) : variable->initial;
    if (storage && initial)
        memcpy(storage, initial, variable->shape.size);
    else if (storage)
        memset(storage, 0, variable->shape.size);
}

void gp_twin_carry(const gp_twin *twin, const gp_twin *from, const gp_variable *variable) {
    char *to = gp_twin_storage(twin, variable);
    const char *old = gp_twin_storage(from, variable);
    if (!to || !old)
        return;
    memcpy(to, old, variable->shape.size);
    const char *was = g_hash_table_lookup(from->relocated, old);
    const char *fresh = g_hash_table_lookup(twin->relocated, to);
    for (guint i = 0; was && fresh && i < variable->pointers->len; i++) {
        const size_t at = g_array_index(variable->pointers, gp_relocation, i).offset;
        if (memcmp(old + at, was + at, sizeof(void *)) == 0)
            memcpy(to + at, fresh + at, sizeof(void *));
    }
}

void gp_twin_number_slot(gp_twin *twin, const char *name, plugin_slot slot) {
    g_autofree char *start = g_strdup_printf("slot\n%s\n", name);
    for (gpuplug_twin_item *item = twin->state->items; item; item = item->next) {
        if (g_str_has_prefix(item->text, start))
            item->first = slot;
    }
}
