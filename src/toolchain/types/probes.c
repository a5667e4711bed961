#include "toolchain/types/probes.h"

#include "base/containers.h"
#include "process/wire.h"
#include "toolchain/nvidia_log.h"

#include <string.h>

#define PROBES_FILE "<probes>"

static void free_probe(void *data) {
    gp_probe *probe = data;
    g_free(probe->text);
    g_free(probe->refusal);
    g_free(probe);
}

gp_probes *gp_probes_new(void) {
    gp_probes *probes = g_new(gp_probes, 1);
    *probes = (gp_probes){g_ptr_array_new_with_free_func(free_probe),
                          g_hash_table_new(g_str_hash, g_str_equal)};
    return probes;
}

void gp_probes_free(gp_probes *probes) {
    g_hash_table_unref(probes->by_text);
    g_ptr_array_unref(probes->list);
    g_free(probes);
}

static gp_probe *find_or_add(gp_probes *probes, const char *text) {
    gp_probe *probe = g_hash_table_lookup(probes->by_text, text);
    if (probe)
        return probe;
    probe = g_new(gp_probe, 1);
    *probe = (gp_probe){probes->list->len + 1, g_strdup(text), NULL};
    g_ptr_array_add(probes->list, probe);
    g_hash_table_insert(probes->by_text, probe->text, probe);
    return probe;
}

const gp_probe *gp_probes_ask(gp_probes *probes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return find_or_add(probes, g_strdelimit(text, "\r\n", ' '));
}

// Names from a demangler or a message can be anything, such as "{lambda()#1}". One with an open
// bracket or a quotation mark would swallow the lines after it.
static gboolean is_self_contained(const char *text) {
    int depth = 0;
    for (; *text && depth >= 0 && !strchr("{}\"#\\;", *text); text++)
        depth += (*text == '(') - (*text == ')');
    return !*text && !depth;
}

void gp_probes_write(const gp_probes *probes, GString *unit) {
    static const char *const words[] = {"derived", "detail", "elements", "lvalue",   "part",
                                        "plain",   "probe",  "same",     "spelling", "spelt",
                                        "step",    "target", "text"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_string_append_printf(unit, "\n#undef %s", words[i]);
    // These errors are for naming what is private or protected.
    g_string_append(unit, "\n#pragma nv_diag_suppress 265, 269, 330, 410\n"
                          "#line 1 \"" PROBES_FILE "\"\n");
    for (guint i = 0; i < probes->list->len; i++) {
        const gp_probe *probe = probes->list->pdata[i];
        const int kind = (int)strcspn(probe->text, " ");
        if (!probe->refusal && is_self_contained(probe->text))
            g_string_append_printf(unit, "GPUPLUG_PROBE_%.*s(%u,%s)", kind, probe->text,
                                   probe->number, probe->text + kind);
        g_string_append_c(unit, '\n');
    }
}

gboolean gp_probes_refuse(gp_probes *probes, const char *log) {
    g_auto(GStrv) messages = gp_nvrtc_split(log);
    gboolean any = FALSE;
    for (char **message = messages; *message; message++) {
        const unsigned line = gp_nvrtc_error_line_in(*message, PROBES_FILE);
        gp_probe *probe = line && line <= probes->list->len ? probes->list->pdata[line - 1] : NULL;
        if (probe && !probe->refusal) {
            probe->refusal = g_strdup(*message);
            any = TRUE;
        }
    }
    return any;
}

void gp_probe_pure_virtuals(const gp_probe *probe, GPtrArray *names) {
    if (probe->refusal)
        gp_nvrtc_pure_virtuals(probe->refusal, names);
}

void gp_probes_store(const gp_probes *probes, GVariantDict *entry) {
    g_autoptr(GPtrArray) flat = gp_strings_new();
    for (guint i = 0; i < probes->list->len; i++) {
        const gp_probe *probe = probes->list->pdata[i];
        gp_strings_add(flat, "%s", probe->text);
        gp_strings_add(flat, "%s", probe->refusal ? probe->refusal : "");
    }
    gp_put_texts(entry, "probes", gp_strings_vector(flat));
}

gp_probes *gp_probes_load(GVariant *entry) {
    gp_probes *probes = gp_probes_new();
    g_autofree const char **flat = gp_get_texts(entry, "probes");
    for (const char **pair = flat; pair[0] && pair[1]; pair += 2) {
        gp_probe *probe = find_or_add(probes, pair[0]);
        if (*pair[1] && !probe->refusal)
            probe->refusal = g_strdup(pair[1]);
    }
    return probes;
}
