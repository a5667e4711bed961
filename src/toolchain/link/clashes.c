// The dispatcher and each plugin are turned into PTX on their own, and then all together. Without
// optimisation, the code of each comes out the same unless it has been given another's definition.
// NVRTC and nvcc spell the toolkit's own functions differently, though, so a plugin whose code has
// changed is compared again with optimisation.
#include "toolchain/link/clashes.h"

#include "base/error.h"
#include "base/thread.h"
#include "toolchain/link/lto.h"
#include "toolchain/names.h"
#include "toolchain/ptx/difference.h"
#include "toolchain/ptx/lines.h"
#include "toolchain/ptx/module.h"

#include <string.h>

// Parts that are linked together.
typedef struct group {
    const gp_toolchain *toolchain;
    const gp_part *plugin; // if it is that one alone
    const char *kernel;
    unsigned flags;
    GArray *pieces;
    char *ptx;
    GError *error;
} group;

enum { EVERYTHING, DISPATCHER }; // the plugins' groups follow

static void clear_group(void *data) {
    group *g = data;
    g_array_unref(g->pieces);
    g_free(g->ptx);
    g_clear_error(&g->error);
}

static void link_group(guint index, void *groups) {
    group *g = (group *)groups + index;
    g_autofree char *ptx =
        gp_toolchain_lto(g->toolchain, g->pieces, g->flags, 0, g->kernel, &g->error);
    g->ptx = ptx ? gp_ptx_keep_users_lines(ptx) : NULL;
}

static GArray *link_groups(const gp_toolchain *toolchain, const GArray *parts, const char *kernel) {
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(group));
    g_array_set_clear_func(groups, clear_group);
    for (int i = EVERYTHING; i <= DISPATCHER; i++) {
        const group g = {toolchain, NULL, kernel, GP_LINK_UNOPTIMISED,
                         .pieces = g_array_new(FALSE, FALSE, sizeof(gp_piece))};
        g_array_append_val(groups, g);
    }
    GP_EACH(const gp_part, part, parts) {
        if (!part->lto)
            continue;
        if (!part->source->dispatcher) {
            const group g = {toolchain, part, NULL, GP_LINK_UNOPTIMISED,
                             .pieces = g_array_new(FALSE, FALSE, sizeof(gp_piece))};
            g_array_append_val(groups, g);
        }
        const gp_piece piece = gp_lto_piece(part);
        const guint own = part->source->dispatcher ? DISPATCHER : groups->len - 1;
        g_array_append_val(g_array_index(groups, group, own).pieces, piece);
        g_array_append_val(g_array_index(groups, group, EVERYTHING).pieces, piece);
    }
    gp_parallel(groups->len, toolchain->limits.workers, link_group, groups->data);
    return groups;
}

static char *describe(const gp_location *place) {
    return place->line ? g_strdup_printf("%s:%u", place->file, place->line) : g_strdup(place->file);
}

static gboolean refuse_name(const char *symbol, const gp_source *first, const gp_source *second,
                            GError **error) {
    g_autofree char *name = gp_demangle(symbol);
    const gp_location places[] = {gp_source_locate(first, name), gp_source_locate(second, name)};
    g_autofree char *here = describe(&places[0]);
    g_autofree char *there = describe(&places[1]);
    return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                   "'%s' is declared in both %s and %s; rename one, or make it static", name, here,
                   there);
}

static gboolean is_shared_with_the_library(const char *symbol) {
    return strstr(symbol, "7gpuplug6detail") || g_str_has_prefix(symbol, "gpuplug_");
}

// No comparison shows a plugin's definition standing in for one that is outside the LTO link, or
// one variable serving for two.
static gboolean check_names(const group *plugin, const GArray *parts, GError **error) {
    g_auto(gp_ptx_module) own = gp_ptx_read(plugin->ptx);
    GP_EACH(const gp_part, part, parts) {
        const gp_cubin *cubin = part->object->cubin;
        if (part == plugin->plugin || (!part->source->dispatcher && !part->exposed))
            continue;
        GP_EACH_SYMBOL(s, cubin) {
            g_autofree char *name = s->local ? NULL : gp_without_suffix(s->name);
            const gp_ptx_symbol *namesake = name ? g_hash_table_lookup(own.by_name, name) : NULL;
            if (!namesake || !namesake->defined || namesake->local ||
                is_shared_with_the_library(name))
                continue;
            const gboolean compared = part->lto && s->defined && (s->weak || namesake->weak) &&
                                      (s->kind == GP_SYMBOL_FUNCTION || s->size <= 1);
            g_autofree char *demangled = gp_demangle(name);
            if (!compared && !gp_is_library_name(demangled))
                return refuse_name(name, plugin->plugin->source, part->source, error);
        }
    }
    return TRUE;
}

static gboolean check_same_code(const group *own, const group *everything, GError **error) {
    g_auto(gp_ptx_difference) found = gp_ptx_find_difference(own->ptx, everything->ptx);
    if (!found.differs)
        return TRUE;
    g_autofree char *here =
        found.before
            ? describe(found.before)
            : g_strdup(own->plugin ? gp_source_label(own->plugin->source) : "the dispatcher");
    g_autofree char *there =
        found.after ? describe(found.after) : g_strdup(own->plugin ? "the dispatcher" : "a plugin");
    return gp_fail(
        error, PLUGIN_ERROR_UNSUPPORTED,
        "two definitions of one name differ, in %s and in %s; rename one, or make it static", here,
        there);
}

static gboolean check_code(const group *own, const group *everything, GError **error) {
    if (check_same_code(own, everything, own->plugin ? NULL : error))
        return TRUE;
    if (!own->plugin)
        return FALSE;
    group optimised[] = {{own->toolchain, own->plugin, GP_NO_KERNEL, .pieces = own->pieces},
                         {own->toolchain, NULL, GP_NO_KERNEL, .pieces = everything->pieces}};
    gp_parallel(G_N_ELEMENTS(optimised), own->toolchain->limits.workers, link_group, optimised);
    const GError *failure = optimised[0].error ? optimised[0].error : optimised[1].error;
    const gboolean same = failure ? gp_fail_to_link(failure, error)
                                  : check_same_code(&optimised[0], &optimised[1], error);
    for (size_t i = 0; i < G_N_ELEMENTS(optimised); i++) {
        g_free(optimised[i].ptx);
        g_clear_error(&optimised[i].error);
    }
    return same;
}

gboolean gp_check_clashes(const gp_toolchain *toolchain, const GArray *parts, const char *kernel,
                          GError **error) {
    if (!gp_any_exposed(parts))
        return TRUE;
    g_autoptr(GArray) groups = link_groups(toolchain, parts, kernel);
    GP_EACH(const group, each, groups) {
        if (each->ptx && each->plugin && each->plugin->exposed && !check_names(each, parts, error))
            return FALSE;
    }
    const group *everything = &g_array_index(groups, group, EVERYTHING);
    GP_EACH(const group, each, groups) {
        if (each->error)
            return gp_fail_to_link(each->error, error);
        if (each != everything && !check_code(each, everything, error))
            return FALSE;
    }
    return TRUE;
}
