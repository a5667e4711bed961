#include "toolchain/toolchain.h"

#include "base/error.h"
#include "toolchain/names.h"
#include "toolchain/object/arithmetic.h"

#include <string.h>

gp_toolchain *gp_toolchain_new(const char *architecture, int driver, const char *cache_directory,
                               const plugin_limits *limits, GError **warning, GError **error) {
    g_autoptr(gp_pool) pool = gp_pool_new(limits->workers, driver, error);
    if (!pool)
        return NULL;
    const char *known = gp_get_text(gp_pool_greeting(pool), "architectures");
    g_auto(GStrv) each = g_strsplit(known, ", ", 0);
    g_autofree char *family = g_strdup(architecture);
    if (g_str_has_suffix(family, "a") || g_str_has_suffix(family, "f"))
        family[strlen(family) - 1] = '\0';
    if (!g_strv_contains((const char *const *)each, family)) {
        gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                "this CUDA toolkit cannot compile for the architecture '%s'; it knows %s",
                architecture, known);
        return NULL;
    }
    const gp_rewrite rewrite = g_strcmp0(g_getenv("GPUPLUG_REWRITE"), "0") == 0
                                   ? GP_REWRITE_NOTHING
                                   : GP_REWRITE_CONSTANT_WORDS;
    gp_toolchain *toolchain = g_new(gp_toolchain, 1);
    *toolchain = (gp_toolchain){*limits,
                                g_strdup(architecture),
                                rewrite,
                                g_strcmp0(g_getenv("GPUPLUG_REWRITE"), "all") == 0,
                                g_steal_pointer(&pool),
                                gp_cache_new(cache_directory, limits, warning)};
    return toolchain;
}

void gp_toolchain_free(gp_toolchain *toolchain) {
    gp_cache_free(toolchain->cache);
    gp_pool_free(toolchain->pool);
    g_free(toolchain->architecture);
    g_free(toolchain);
}

// The library's own code has no variables to keep, and calls only slots.
gp_rewrite gp_toolchain_rewrite(const gp_toolchain *toolchain, const gp_source *source) {
    return source->ours ? GP_REWRITE_NOTHING : MAX(toolchain->rewrite, source->rewrite);
}

gp_digest gp_toolchain_key(const gp_toolchain *toolchain, const gp_source *source,
                           const char *form) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gp_checksum_add(checksum, GP_VERSION);
    gp_checksum_add(checksum, gp_get_text(gp_pool_greeting(toolchain->pool), "identity"));
    gp_checksum_add(checksum, toolchain->architecture);
    gp_checksum_add(checksum, form);
    const guchar rewrite[] = {(guchar)gp_toolchain_rewrite(toolchain, source),
                              source->constants_in_homes != FALSE, source->keep_ptx != FALSE,
                              source->partial != FALSE};
    g_checksum_update(checksum, rewrite, sizeof rewrite);
    for (char *const *name = source->held_functions; name && *name; name++)
        gp_checksum_add(checksum, *name);
    gp_source_hash(source, GP_OPTION_CODE | GP_OPTION_PLACE, checksum);
    return gp_checksum_finish(checksum);
}

// The tool's own refusal is a PLUGIN_ERROR_SOURCE whose message is its log as it stands.
static GBytes *run_for_output(const gp_toolchain *toolchain, GVariantDict *job, const char *subject,
                              GError **error) {
    g_autoptr(GVariant) reply =
        gp_pool_run(toolchain->pool, job, &toolchain->limits, subject, error);
    GBytes *output = reply ? gp_get_bytes(reply, "output") : NULL;
    if (reply && !output)
        gp_fail(error, PLUGIN_ERROR_SOURCE, "%s", gp_get_text(reply, "log"));
    return output;
}

GVariant *gp_toolchain_assemble(const gp_toolchain *toolchain, const gp_assembly *assembly,
                                const char *subject, GError **error) {
    g_autoptr(GPtrArray) all = gp_strings_new();
    gp_strings_add(all, "-arch=%s", toolchain->architecture);
    for (const char *const *option = assembly->options; option && *option; option++)
        gp_strings_add(all, "%s", *option);
    g_autofree char *suffix = g_strdup_printf(GP_SUFFIX_START "%.*s", GP_TAG_LENGTH, assembly->tag);
    GVariantDict job;
    g_variant_dict_init(&job, NULL);
    gp_put_text(&job, "job", "assemble");
    gp_put_text(&job, "source", assembly->ptx);
    gp_put_text(&job, "suffix", suffix);
    gp_put_number(&job, "rewrite", assembly->rewrite);
    gp_put_number(&job, "constants_in_homes", assembly->constants_in_homes != FALSE);
    gp_put_number(&job, "prune", assembly->kernels != NULL);
    gp_put_number(&job, "whole", assembly->whole != FALSE);
    gp_put_texts(&job, "kernels", assembly->kernels);
    gp_put_texts(&job, "held", assembly->held_functions);
    gp_put_texts(&job, "assemble", gp_strings_vector(all));
    if (assembly->plugin) {
        gp_put_number(&job, "isolate", TRUE);
        gp_put_number(&job, "keep_ptx", assembly->plugin->keep_ptx != FALSE);
        gp_put_texts(&job, "share", assembly->plugin->options->share);
    }
    g_autoptr(GVariant) reply =
        gp_pool_run(toolchain->pool, &job, &toolchain->limits, subject, error);
    if (reply && !gp_get_text(reply, "output")) {
        gp_fail(error, PLUGIN_ERROR_SOURCE, "%s", gp_get_text(reply, "report"));
        return NULL;
    }
    return g_steal_pointer(&reply);
}

// A kind has 64 bits, so that the code after it is aligned as the linker needs it.
static GVariant *list_pieces(const gp_piece *pieces, size_t count) {
    g_autofree GVariant **list = g_new(GVariant *, count);
    for (size_t i = 0; i < count; i++) {
        GVariant *const fields[] = {
            g_variant_new_uint64(pieces[i].kind),
            g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, pieces[i].code, TRUE),
            g_variant_new_bytestring(pieces[i].name)};
        list[i] = g_variant_new_tuple(fields, G_N_ELEMENTS(fields));
    }
    return g_variant_new_array(G_VARIANT_TYPE("(tayay)"), list, count);
}

static GBytes *run_linker(const gp_toolchain *toolchain, const gp_piece *pieces, size_t count,
                          unsigned flags, unsigned registers, const char *kernel, GError **error) {
    g_autoptr(GPtrArray) options = gp_strings_new();
    gp_strings_add(options, "-arch=%s", toolchain->architecture);
    gp_strings_add(options, flags & GP_LINK_DEBUG ? "-g" : "-lineinfo");
    if (flags & GP_LINK_RELOCATABLE)
        gp_strings_add(options, "-r");
    if (flags & GP_LINK_LTO) {
        gp_strings_add(options, "-lto");
        gp_arithmetic_add_link_options(flags, options);
    }
    if (flags & GP_LINK_PTX) {
        gp_strings_add(options, "-ptx");
        gp_strings_add(options, "-Xnvvm=--device-c"); // keeps the functions that only plugins call
    }
    if (flags & GP_LINK_UNOPTIMISED)
        gp_strings_add(options, "-O0");
    if (kernel) {
        gp_strings_add(options, "-kernels-used=%s", kernel);
        // Otherwise it takes each constant's initialiser for its value.
        gp_strings_add(options, "-variables-used=*");
    }
    if (registers)
        gp_strings_add(options, "-maxrregcount=%u", registers);

    GVariantDict job;
    g_variant_dict_init(&job, NULL);
    gp_put_text(&job, "job", "link");
    gp_put_texts(&job, "options", gp_strings_vector(options));
    gp_put_number(&job, "ptx", flags & GP_LINK_PTX);
    gp_put_number(&job, "device_runtime", flags & GP_LINK_DEVICE_RUNTIME);
    g_variant_dict_insert_value(&job, "pieces", list_pieces(pieces, count));

    return run_for_output(toolchain, &job, "linking", error);
}

GBytes *gp_toolchain_link(const gp_toolchain *toolchain, const gp_piece *pieces, size_t count,
                          unsigned flags, unsigned registers, GError **error) {
    return run_linker(toolchain, pieces, count, flags, registers, NULL, error);
}

char *gp_toolchain_lto(const gp_toolchain *toolchain, const GArray *pieces, unsigned flags,
                       unsigned registers, const char *kernel, GError **error) {
    g_autoptr(GBytes) ptx =
        run_linker(toolchain, (const gp_piece *)(void *)pieces->data, pieces->len,
                   flags | GP_LINK_LTO | GP_LINK_PTX, registers, kernel, error);
    return ptx ? g_strndup(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx)) : NULL;
}
