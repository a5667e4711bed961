#include "toolchain/object/fatbin.h"

#include "base/error.h"
#include "toolchain/object/fatbin_format.h"
#include "toolchain/object/ptxas_options.h"

#include <elf.h>
#include <string.h>

static const char *const suffixes[] = {
    [GP_ARCHITECTURE_PLAIN] = "", [GP_ARCHITECTURE_FAMILY] = "f", [GP_ARCHITECTURE_SPECIFIC] = "a"};

static gboolean parse_architecture(const char *name, gp_architecture *architecture) {
    if (!g_str_has_prefix(name, "sm_") || !g_ascii_isdigit(name[strlen("sm_")]))
        return FALSE;
    char *suffix = NULL;
    const guint64 number = g_ascii_strtoull(name + strlen("sm_"), &suffix, 10);
    for (guint i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (number <= G_MAXUINT && g_str_equal(suffix, suffixes[i])) {
            *architecture = (gp_architecture){(guint)number, i};
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean is_newer(gp_architecture a, gp_architecture b) {
    return a.number != b.number ? a.number > b.number : a.variant > b.variant;
}

// These Tegra GPUs share no machine code with the others of their major version.
static gboolean is_own_family(guint number) {
    return number == 87 || number == 88 || number == 101;
}

static gboolean family_runs(guint code, guint gpu) {
    return code == gpu ||
           (code < gpu && code / 10 == gpu / 10 && !is_own_family(code) && !is_own_family(gpu));
}

// Whether the linker accepts an entry for `target`.
static gboolean linker_accepts(const gp_fatbin_entry *entry, gp_architecture target) {
    const gp_architecture code = entry->architecture;
    const gboolean is_cubin = entry->kind == GP_FATBIN_CUBIN;
    // A link for plain sm_100 or later takes a cubin for the `a` variant, but not PTX for it.
    if (code.variant == GP_ARCHITECTURE_SPECIFIC)
        return code.number == target.number &&
               (target.variant == GP_ARCHITECTURE_SPECIFIC || (is_cubin && code.number >= 100));
    if (is_cubin || code.variant == GP_ARCHITECTURE_FAMILY)
        return family_runs(code.number, target.number);
    return code.number <= target.number;
}

// `tied`, which may be NULL, tells whether another entry is as new.
static const gp_fatbin_entry *newest(const GArray *entries, gp_fatbin_kind kind,
                                     gp_architecture target, gboolean *tied) {
    const gp_fatbin_entry *best = NULL;
    guint equals = 0;
    for (guint i = 0; i < entries->len; i++) {
        const gp_fatbin_entry *entry = &g_array_index(entries, gp_fatbin_entry, i);
        if (entry->kind != kind || !linker_accepts(entry, target))
            continue;
        if (!best || is_newer(entry->architecture, best->architecture)) {
            best = entry;
            equals = 0;
        } else if (!is_newer(best->architecture, entry->architecture)) {
            equals++;
        }
    }
    if (tied)
        *tied = equals > 0;
    return best;
}

// Source compiled for a newer virtual architecture saw another __CUDA_ARCH__, and may do something
// else. A cubin does not record that architecture's variant, so it is taken to be the cubin's own
// wherever it could be.
static gboolean check_cubin_is_no_newer(const gp_fatbin_entry *cubin, gp_architecture ptx,
                                        GError **error) {
    if (!cubin || !is_newer(cubin->architecture, ptx))
        return TRUE;
    g_autoptr(GBytes) code = gp_fatbin_unpack(cubin, error);
    if (!code)
        return FALSE;
    gp_architecture source = cubin->architecture;
    const guint number = gp_fatbin_virtual_architecture(code);
    if (number && number < source.number)
        source = (gp_architecture){number, number >= 100 && source.variant != GP_ARCHITECTURE_PLAIN
                                               ? GP_ARCHITECTURE_FAMILY
                                               : GP_ARCHITECTURE_PLAIN};
    return !is_newer(source, ptx) ||
           gp_fail(error, PLUGIN_ERROR_NOT_FOUND,
                   "its machine code is for compute_%u%s, but its PTX for compute_%u%s",
                   source.number, suffixes[source.variant], ptx.number, suffixes[ptx.variant]);
}

// Zeros pad the text. Anything else after one would be lost.
static char *unpack_text(const gp_fatbin_entry *entry, GError **error) {
    g_autoptr(GBytes) payload = gp_fatbin_unpack(entry, error);
    if (!payload)
        return NULL;
    size_t size = 0;
    const char *text = g_bytes_get_data(payload, &size);
    while (size && !text[size - 1])
        size--;
    if (size && !memchr(text, 0, size))
        return g_strndup(text, size);
    gp_fail(error, PLUGIN_ERROR_SOURCE, "its PTX is damaged");
    return NULL;
}

gboolean gp_find_ptx(GBytes *code, gp_code_kind kind, const char *architecture,
                     gp_embedded_ptx *ptx, GError **error) {
    gp_architecture target;
    if (!parse_architecture(architecture, &target))
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "'%s' is not an architecture", architecture);
    g_autoptr(GBytes) fatbin =
        kind == GP_CODE_OBJECT ? gp_fatbin_of_object(code, error) : g_bytes_ref(code);
    g_autoptr(GArray) entries = fatbin ? gp_fatbin_entries(fatbin, error) : NULL;
    if (!entries)
        return FALSE;

    gboolean tied = FALSE;
    const gp_fatbin_entry *entry = newest(entries, GP_FATBIN_PTX, target, &tied);
    if (!entry || tied)
        return gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "it holds %s for %s",
                       tied ? "several PTX modules" : "no PTX", architecture);
    g_autofree char *command_line = g_strndup(entry->options, entry->options_size);
    g_autoptr(GPtrArray) options = gp_read_ptxas_options(command_line, error);
    if (!options || !check_cubin_is_no_newer(newest(entries, GP_FATBIN_CUBIN, target, NULL),
                                             entry->architecture, error))
        return FALSE;
    char *text = unpack_text(entry, error);
    if (text)
        *ptx = (gp_embedded_ptx){text, g_steal_pointer(&options)};
    return text != NULL;
}

gboolean gp_cubin_is_for(GBytes *cubin, const char *architecture) {
    enum { FIRST_ABI_WITH_WIDE_FLAGS = 8 };
    Elf64_Ehdr header = {0};
    memcpy(&header, g_bytes_get_data(cubin, NULL), MIN(sizeof header, g_bytes_get_size(cubin)));
    const gboolean wide = header.e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_WIDE_FLAGS;
    gp_architecture target;
    return header.e_type == ET_REL && parse_architecture(architecture, &target) &&
           family_runs((header.e_flags >> (wide ? 8 : 0)) & 0xff, target.number);
}

GBytes *gp_find_cubin(GBytes *code, gp_code_kind kind, const char *architecture) {
    gp_architecture target;
    g_autoptr(GBytes) fatbin =
        kind == GP_CODE_OBJECT ? gp_fatbin_of_object(code, NULL) : g_bytes_ref(code);
    g_autoptr(GArray) entries = fatbin && parse_architecture(architecture, &target)
                                    ? gp_fatbin_entries(fatbin, NULL)
                                    : NULL;
    gboolean tied = FALSE;
    const gp_fatbin_entry *entry = entries ? newest(entries, GP_FATBIN_CUBIN, target, &tied) : NULL;
    return entry && !tied ? gp_fatbin_unpack(entry, NULL) : NULL;
}

void gp_embedded_ptx_clear(gp_embedded_ptx *ptx) {
    g_clear_pointer(&ptx->text, g_free);
    g_clear_pointer(&ptx->options, g_ptr_array_unref);
}
