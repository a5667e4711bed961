#include "toolchain/link/specialise.h"

#include "base/error.h"
#include "toolchain/compile.h"
#include "toolchain/link/lto.h"
#include "toolchain/link/merge.h"
#include "toolchain/link/specialised_uses.h"
#include "toolchain/names.h"
#include "toolchain/object/arithmetic.h"
#include "toolchain/ptx/module.h"

#include <string.h>

typedef struct build {
    const gp_toolchain *toolchain;
    GArray *parts;
    gp_part *caller; // the one with the kernel
    char *kernel;
    unsigned registers;
    const GArray *pins;
} build;

static void clear_build(build *b) {
    g_free(b->kernel);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(build, clear_build)

// With that cap, any launch that fits the generation's kernel fits this one.
static build begin(const gp_toolchain *toolchain, const gp_image *image, guint part,
                   const gp_symbol *kernel, const GArray *pins) {
    return (build){toolchain,
                   image->parts,
                   &g_array_index(image->parts, gp_part, part),
                   gp_without_suffix(kernel->name),
                   MAX(GP_PLUGIN_REGISTERS, kernel->registers),
                   pins};
}

static gboolean defines_any(const gp_object *object, GHashTable *functions) {
    const gp_cubin *cubin = object->cubin;
    GP_EACH_SYMBOL(s, cubin) {
        if (s->defined && !s->local && g_hash_table_contains(functions, s->name))
            return TRUE;
    }
    return FALSE;
}

static void add_imports(const gp_object *object, GHashTable *functions) {
    const gp_cubin *cubin = object->cubin;
    GP_EACH_SYMBOL(s, cubin) {
        if (!s->defined && s->kind == GP_SYMBOL_FUNCTION)
            g_hash_table_add(functions, (char *)s->name);
    }
}

static gboolean is_fit_to_join(const build *b, const gp_part *part, GError **error) {
    // The library's own kernels do no arithmetic, so there the plugins decide.
    const gp_source *leader = b->caller->source;
    if (leader->ours && b->pins && b->pins->len)
        leader = g_array_index(b->parts, gp_part, g_array_index(b->pins, gp_pin, 0).part).source;
    g_autofree char *conflict =
        part->source->ours ? NULL : gp_arithmetic_conflict(part->source, leader);
    if (conflict)
        return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "%s", conflict);
    return !part->source->options->debug ||
           gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "%s is compiled for debugging",
                   part->source->name);
}

// Gets the LTO-IR of the kernel's part, and of the dispatcher's parts whose functions are needed by
// those that have it. One that cannot join is left out, since it may serve only other kernels.
static gboolean convert_dispatcher(const build *b, GError **error) {
    if (!is_fit_to_join(b, b->caller, error) || !gp_dispatcher_lto(b->toolchain, b->caller, error))
        return FALSE;
    g_autoptr(GHashTable) imports = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint known = G_MAXUINT; known != g_hash_table_size(imports);) {
        known = g_hash_table_size(imports);
        GP_EACH(gp_part, part, b->parts) {
            if (!part->lto && part->source->dispatcher && defines_any(part->object, imports) &&
                is_fit_to_join(b, part, NULL))
                gp_dispatcher_lto(b->toolchain, part, NULL);
            if (part->lto)
                add_imports(part->object, imports);
        }
    }
    return TRUE;
}

static gboolean convert_plugins(const build *b, GError **error) {
    GP_EACH(gp_part, part, b->parts) {
        g_autoptr(GPtrArray) names = gp_strings_new();
        g_autoptr(GArray) pairs = g_array_new(TRUE, FALSE, sizeof(plugin_pair));
        GP_EACH(const gp_pin, pin, b->pins) {
            if (&g_array_index(b->parts, gp_part, pin->part) != part)
                continue;
            const char *obstacle = gp_inlining_obstacle(part->source, pin->export);
            if (obstacle)
                return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "%s", obstacle);
            gp_strings_add(names, GP_PIN_START "%s", pin->name);
            const plugin_pair pair = {names->pdata[names->len - 1], pin->export->name};
            g_array_append_val(pairs, pair);
        }
        if (pairs->len &&
            !(is_fit_to_join(b, part, error) &&
              gp_plugin_lto(b->toolchain, part, (const plugin_pair *)(void *)pairs->data, error)))
            return FALSE;
    }
    return TRUE;
}

// An exposed plugin's names are checked against the parts outside the link too.
static GVariant *through_cache(build *b, const char *form, gp_cache_maker make, GError **error) {
    g_autoptr(GString) what = g_string_new(NULL);
    g_string_printf(what, "%s\n%s\n%u", form, b->kernel, b->registers);
    const gboolean exposed = gp_any_exposed(b->parts);
    GP_EACH(const gp_part, part, b->parts) {
        if (part->lto || exposed)
            g_string_append(what,
                            gp_derived_key(b->toolchain, part->source, part->object, "").text);
    }
    for (guint i = 0; b->pins && i < b->pins->len; i++) {
        const gp_pin *pin = &g_array_index(b->pins, gp_pin, i);
        g_string_append_printf(what, "\n%s %s/%s", pin->name,
                               g_array_index(b->parts, gp_part, pin->part).source->name,
                               pin->export->name);
    }
    const gp_digest key = gp_digest_of(what->str, what->len);
    return gp_cache_get(b->toolchain->cache, &key, make, b, NULL, error);
}

// Unoptimised code still asks each slot's pin.
static GVariant *find_slots(void *data, GError **error) {
    const build *b = data;
    g_autofree char *reached =
        gp_link_to_ptx(b->toolchain, b->parts, GP_LINK_UNOPTIMISED, 0, b->kernel, error);
    if (!reached)
        return NULL;
    g_auto(gp_ptx_module) module = gp_ptx_read(reached);
    g_autoptr(GPtrArray) names = gp_strings_new();
    for (guint i = 0; i < module.symbols->len; i++) {
        const char *name = ((const gp_ptx_symbol *)module.symbols->pdata[i])->name;
        if (g_str_has_prefix(name, GP_PIN_START))
            gp_strings_add(names, "%s", name + strlen(GP_PIN_START));
    }
    GVariantDict entry;
    g_variant_dict_init(&entry, NULL);
    gp_put_texts(&entry, "slots", gp_strings_vector(names));
    return gp_message_end(&entry);
}

char **gp_slots_called_by(const gp_toolchain *toolchain, const gp_image *image, guint part,
                          const gp_symbol *kernel, GError **error) {
    g_auto(build) b = begin(toolchain, image, part, kernel, NULL);
    g_autoptr(GVariant) entry =
        convert_dispatcher(&b, error) ? through_cache(&b, "slots", find_slots, error) : NULL;
    g_autofree const char **names = entry ? gp_get_texts(entry, "slots") : NULL;
    return g_strdupv((char **)names);
}

static GVariant *make_module(void *data, GError **error) {
    const build *b = data;
    g_autoptr(gp_object) object =
        gp_link_merge_kernel(b->toolchain, b->parts, b->kernel, b->registers, error);
    return object ? g_variant_ref(object->entry) : NULL;
}

gp_specialised_code *gp_specialise(const gp_toolchain *toolchain, const gp_image *image, guint part,
                                   const gp_symbol *kernel, const GArray *pins, GError **error) {
    g_auto(build) b = begin(toolchain, image, part, kernel, pins);
    g_autoptr(GVariant) entry = convert_plugins(&b, error) && convert_dispatcher(&b, error)
                                    ? through_cache(&b, "specialised", make_module, error)
                                    : NULL;
    gp_object *merged = entry ? gp_object_new(entry, NULL, error) : NULL;
    if (!merged)
        return NULL;
    g_autoptr(gp_specialised_code) code = g_new0(gp_specialised_code, 1);
    code->merged = merged;
    code->kernel = g_steal_pointer(&b.kernel);
    return gp_find_uses(code, b.parts, error) ? g_steal_pointer(&code) : NULL;
}

void gp_specialised_code_free(gp_specialised_code *code) {
    g_free(code->kernel);
    gp_object_unref(code->merged);
    g_array_unref(code->uses);
    g_ptr_array_unref(code->objects);
    g_free(code);
}
