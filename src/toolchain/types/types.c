#include "toolchain/types/types.h"

#include "base/error.h"
#include "toolchain/compile.h"
#include "toolchain/names.h"
#include "toolchain/nvidia_log.h"
#include "toolchain/types/locals.h"
#include "toolchain/types/spellings.h"
#include "toolchain/types/survey.h"

#include <string.h>

// Answers raise new questions: each pointer to a class that the code never uses takes one more
// compile. What is still unknown after this many stays so.
enum { MOST_COMPILES = 16 };

struct gp_types {
    gp_debug_info *info; // NULL if it knows nothing
    GHashTable *symbols, *named;
};

typedef struct inquiry {
    const gp_toolchain *toolchain;
    const gp_source *source;
    const gp_object *object;
} inquiry;

// Reads the types from `cubin`, which may be NULL, and adds probes for what it leaves unknown.
static gp_types *read_types(const inquiry *q, GBytes *cubin, gp_probes *probes, GError **error) {
    g_autoptr(gp_types) types = g_atomic_rc_box_new0(gp_types);
    types->symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    types->named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    types->info = cubin ? gp_debug_info_read(cubin, error) : NULL;
    if (cubin && !types->info)
        return NULL;
    const gp_survey survey = {probes, types->info, types->symbols, types->named};
    gp_survey_run(&survey, q->object);
    return g_steal_pointer(&types);
}

static char *with_local_probes(const char *body, const gp_object *object) {
    g_autoptr(GPtrArray) names = gp_strings_new();
    GP_EACH(const gp_variable, variable, object->variables) {
        if (!g_str_has_prefix(variable->symbol, "_ZZ"))
            continue;
        g_autofree char *name = gp_demangle(variable->symbol);
        g_autofree char *identifier = gp_last_identifier(name);
        gp_strings_add(names, "%s", identifier);
    }
    return gp_probe_locals(body, gp_strings_vector(names));
}

// Compiles without each probe that the compiler refuses. If it objects to something else, `*body`
// goes back to `plain`, which has no probes for statics.
static GBytes *compile_accepted(const inquiry *q, gp_probes *probes, const char **body,
                                const char *plain, GError **error) {
    for (;;) {
        g_autoptr(GString) unit = g_string_new(*body);
        gp_probes_write(probes, unit);
        const gp_run run = {q->toolchain, q->source, .unit = unit->str,
                            .product = GP_PRODUCT_TYPES};
        g_autoptr(GVariant) reply = gp_compile_again(q->object, run, "its types", error);
        if (!reply)
            return NULL;
        GBytes *cubin = gp_get_bytes(reply, "output");
        if (cubin)
            return cubin;
        g_autoptr(GError) refusal = NULL;
        const char *log = gp_get_text(reply, "log");
        if (!gp_get_error(reply, "refusal", &refusal) && gp_probes_refuse(probes, log))
            continue;
        if (g_str_equal(*body, plain)) {
            g_autofree char *said =
                refusal ? gp_error_headline(refusal) : gp_nvrtc_first_error(log);
            gp_fail(error, PLUGIN_ERROR_SOURCE, "it does not compile with debug information (%s)",
                    said);
            return NULL;
        }
        *body = plain;
    }
}

static GVariant *make_entry(void *data, GError **error) {
    const inquiry *q = data;
    g_autoptr(GString) plain = g_string_new(NULL);
    gp_regenerate_body(plain, q->source, q->object, FALSE);
    g_autofree char *probed = with_local_probes(plain->str, q->object);
    const char *body = probed;
    g_autoptr(gp_probes) probes = gp_probes_new();
    g_autoptr(GBytes) cubin = NULL;
    for (int compiles = 0; compiles < MOST_COMPILES; compiles++) {
        const guint asked = probes->list->len;
        g_autoptr(gp_types) so_far = read_types(q, cubin, probes, error);
        if (!so_far)
            return NULL;
        if (cubin && probes->list->len == asked)
            break;
        g_clear_pointer(&cubin, g_bytes_unref);
        cubin = compile_accepted(q, probes, &body, plain->str, error);
        if (!cubin)
            return NULL;
    }
    GVariantDict entry;
    g_variant_dict_init(&entry, NULL);
    gp_put_bytes(&entry, "output", cubin);
    gp_probes_store(probes, &entry);
    return gp_message_end(&entry);
}

gp_types *gp_types_of(const gp_toolchain *toolchain, const gp_source *source,
                      const gp_object *object, GError **error) {
    inquiry q = {toolchain, source, object};
    const gp_digest key = gp_derived_key(toolchain, source, object, "types");
    g_autoptr(GVariant) entry = gp_cache_get(toolchain->cache, &key, make_entry, &q, NULL, error);
    if (!entry)
        return NULL;
    g_autoptr(GBytes) cubin = gp_get_bytes(entry, "output");
    g_autoptr(gp_probes) probes = gp_probes_load(entry);
    return read_types(&q, cubin, probes, error);
}

gp_types *gp_types_ref(gp_types *types) {
    return g_atomic_rc_box_acquire(types);
}

static void clear_types(void *data) {
    gp_types *types = data;
    g_hash_table_unref(types->symbols);
    g_hash_table_unref(types->named);
    g_clear_pointer(&types->info, gp_debug_info_free);
}

void gp_types_unref(gp_types *types) {
    g_atomic_rc_box_release_full(types, clear_types);
}

const gp_symbol_type *gp_types_symbol(const gp_types *types, const char *symbol) {
    if (!types)
        return NULL;
    g_autofree char *bare = gp_without_suffix(symbol);
    return g_hash_table_lookup(types->symbols, bare);
}

GArray *gp_types_in_signature(const gp_types *types, const char *spelling) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(gp_named_layout));
    g_autoptr(GPtrArray) names = gp_signature_types(spelling);
    for (guint i = 0; types && i < names->len; i++) {
        g_autofree char *name = gp_canonical_type_name(names->pdata[i]);
        void *key = NULL;
        void *layout = NULL;
        if (g_hash_table_lookup_extended(types->named, name, &key, &layout))
            g_array_append_vals(found, &(gp_named_layout){key, layout}, 1);
    }
    return found;
}

void gp_mark_mutable_variables(const gp_source *source, gp_object *object, const gp_types *types) {
    GP_EACH(gp_variable, variable, object->variables) {
        const char *element = variable->shape.element;
        if (!element || !g_str_has_prefix(element, "const ") || !g_str_has_suffix(element, "}"))
            continue;
        const gp_symbol_type *type = gp_types_symbol(types, variable->symbol);
        if (source->code ? gp_spelling_is_class(element) : type && type->has_mutable) {
            g_autofree char *respelt = g_strconcat(GP_MUTABLE, element + strlen("const "), NULL);
            variable->shape.element = g_string_chunk_insert(object->strings, respelt);
        }
    }
}
