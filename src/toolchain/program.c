#include "toolchain/program.h"

#include "base/error.h"
#include "base/path.h"
#include "base/thread.h"
#include "toolchain/foreign.h"
#include "toolchain/object/fatbin_format.h"
#include "toolchain/ptx/references.h"
#include "toolchain/reach.h"

#include <string.h>

// One object, while its references are read.
typedef struct survey {
    const gp_toolchain *toolchain;
    gp_change *change;
    gp_source *source;
    GVariant *references; // NULL for the CUDA runtime's own object
    GError *error;
} survey;

static void add_entries(GChecksum *checksum, const GArray *entries) {
    GP_EACH(const gp_fatbin_entry, entry, entries) {
        if (entry->kind == GP_FATBIN_CUBIN)
            continue;
        g_checksum_update(checksum, (const guchar *)entry->options, (gssize)entry->options_size);
        g_checksum_update(checksum, entry->payload, (gssize)entry->payload_size);
    }
}

static gboolean take_digest(gp_program_object *object, GError **error) {
    g_autoptr(GArray) entries = gp_fatbin_entries(object->fatbin, error);
    if (!entries)
        return FALSE;
    g_autoptr(GArray) lto = gp_fatbin_lto_entries(object->fatbin, FALSE);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    add_entries(checksum, entries);
    add_entries(checksum, lto);
    // These decide whether the PTX can stand for the machine code.
    GP_EACH(const gp_fatbin_entry, entry, entries) {
        const guint64 about[] = {entry->kind, entry->architecture.number, entry->payload_size};
        g_checksum_update(checksum, (const guchar *)about, sizeof about);
    }
    object->digest = gp_checksum_finish(checksum);
    return TRUE;
}

// A program that launches from the device has libcudadevrt among its objects. A link adds its own.
static gboolean is_device_runtime(GBytes *fatbin) {
    g_autoptr(GArray) entries = gp_fatbin_entries(fatbin, NULL);
    GP_EACH(const gp_fatbin_entry, entry, entries) {
        if (entry->kind != GP_FATBIN_CUBIN)
            continue;
        g_autoptr(GBytes) code = gp_fatbin_unpack(entry, NULL);
        g_autoptr(gp_cubin) cubin = code ? gp_cubin_read(code, NULL) : NULL;
        for (guint i = 0; cubin && i < cubin->count; i++) {
            if (cubin->symbols[i].defined && g_str_has_prefix(cubin->symbols[i].name, "__cudaCDP"))
                return TRUE;
        }
        break;
    }
    return FALSE;
}

static GVariant *make_references(void *data, GError **error) {
    const survey *s = data;
    g_auto(gp_embedded_ptx) ptx = {0};
    const gboolean wanted = !is_device_runtime(s->source->code);
    if (wanted && !gp_foreign_ptx(s->toolchain, s->source, &ptx, error))
        return NULL;
    GVariantDict entry;
    g_variant_dict_init(&entry, NULL);
    if (wanted)
        g_variant_dict_insert_value(&entry, "references", gp_ptx_references(ptx.text));
    return gp_message_end(&entry);
}

static void read_references(guint index, void *surveys) {
    survey *s = (survey *)surveys + index;
    if (!take_digest(s->change->program, &s->error))
        return;
    g_autoptr(gp_source) source = s->source =
        gp_source_new(s->change, NULL, &s->toolchain->limits, NULL);
    const gp_digest key = gp_toolchain_key(s->toolchain, source, "references");
    g_autoptr(GVariant) entry =
        gp_cache_get(s->toolchain->cache, &key, make_references, s, NULL, &s->error);
    if (entry)
        s->references = gp_get_variant(entry, "references", G_VARIANT_TYPE(GP_REFERENCES_TYPE));
}

static GPtrArray *list_fatbins(const gp_toolchain *toolchain, const char *path,
                               const void *const *given, GError **error) {
    g_autoptr(GPtrArray) fatbins = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (const void *const *each = given; each && *each; each++)
        g_ptr_array_add(fatbins, g_bytes_new_static(*each, gp_fatbin_size(*each)));
    g_autoptr(GBytes) file =
        given ? NULL : gp_read_file(path, toolchain->limits.object_bytes, error);
    if (!given && !file)
        return NULL;
    if (file && !gp_fatbins_of_file(file, fatbins, error)) {
        gp_error_locate(error, GP_IN_FILE(path));
        return NULL;
    }
    if (!fatbins->len) {
        gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(path),
                   "it holds no relocatable device code; build it with nvcc -rdc=true (in CMake, "
                   "set CUDA_SEPARABLE_COMPILATION)");
        return NULL;
    }
    return g_steal_pointer(&fatbins);
}

// "program" for the first, then "program-2", and so on; a library's are named after it.
static gp_change *new_change(const char *path, guint number, GBytes *fatbin, GError **error) {
    g_autofree char *file = g_path_get_basename(path);
    const gboolean library = g_str_has_suffix(file, ".a");
    g_autofree char *stem = library ? gp_stem(file) : g_strdup("program");
    g_autofree char *name = number ? g_strdup_printf("%s-%u", stem, number + 1) : g_strdup(stem);
    gp_change *change = gp_change_new_load(GP_CHANGE_DISPATCHER, path, name, NULL, NULL, error);
    if (change)
        change->program = gp_program_object_new(fatbin);
    return change;
}

static void clear_survey(void *data) {
    survey *s = data;
    gp_change_free(s->change);
    g_clear_pointer(&s->references, g_variant_unref);
    g_clear_error(&s->error);
}

static gboolean explain_failure(const survey *s, GError **error) {
    if (gp_error_status(s->error) != PLUGIN_ERROR_NOT_FOUND) {
        g_propagate_error(error, g_error_copy(s->error));
        gp_error_locate(error, GP_IN_FILE(s->change->path));
        return FALSE;
    }
    const char *number = s->toolchain->architecture + strlen("sm_");
    return gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(s->change->path),
                      "one of its objects cannot take plugins, since %s; build each with nvcc "
                      "-arch=sm_%s, or add -gencode arch=compute_%s,code=compute_%s (in CMake, put "
                      "%s without -real in CUDA_ARCHITECTURES)",
                      s->error->message, number, number, number, number);
}

// The names that several of the objects define.
static GHashTable *find_repeated(const GPtrArray *references) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *repeated = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < references->len; i++) {
        g_autoptr(GVariantIter) each =
            references->pdata[i] ? g_variant_iter_new(references->pdata[i]) : NULL;
        for (char *name = NULL; each && g_variant_iter_next(each, "(&suas)", &name, NULL, NULL);) {
            if (!g_hash_table_add(seen, name))
                g_hash_table_add(repeated, name);
        }
    }
    return repeated;
}

static char **list_namesakes(GVariant *references, GHashTable *repeated) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GVariantIter) each = g_variant_iter_new(references);
    guint flags = 0;
    for (const char *name = NULL; g_variant_iter_next(each, "(&suas)", &name, &flags, NULL);) {
        if (flags & GP_REFERENCE_LOCAL && g_hash_table_contains(repeated, name))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

gboolean gp_read_program(const gp_toolchain *toolchain, const char *path,
                         const void *const *fatbins, GPtrArray *changes, GError **error) {
    g_autoptr(GPtrArray) objects = list_fatbins(toolchain, path, fatbins, error);
    if (!objects)
        return FALSE;
    g_autoptr(GArray) surveys = g_array_new(FALSE, TRUE, sizeof(survey));
    g_array_set_clear_func(surveys, clear_survey);
    for (guint i = 0; i < objects->len; i++) {
        const survey s = {toolchain, .change = new_change(path, i, objects->pdata[i], error)};
        if (!s.change)
            return FALSE;
        g_array_append_val(surveys, s);
    }
    gp_parallel(surveys->len, toolchain->limits.workers, read_references, surveys->data);
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    GP_EACH(const survey, s, surveys) {
        if (s->error)
            return explain_failure(s, error);
        g_ptr_array_add(references, s->references);
    }
    g_autoptr(GPtrArray) kernels = gp_kernels_in_reach(references, toolchain->all_kernels);
    g_autoptr(GHashTable) repeated = find_repeated(references);
    for (guint i = 0; i < surveys->len; i++) {
        survey *s = &g_array_index(surveys, survey, i);
        if (!s->references || !g_variant_n_children(s->references))
            continue;
        s->change->program->kernels = g_strdupv((char **)gp_strings_vector(kernels->pdata[i]));
        s->change->program->namesakes = list_namesakes(s->references, repeated);
        g_ptr_array_add(changes, g_steal_pointer(&s->change));
    }
    return TRUE;
}
