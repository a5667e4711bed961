#include "toolchain/types/probes.h"

#include "base/containers.h"
#include "process/wire.h"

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

static void *compile_place(G_GNUC_UNUSED void *nothing) {
    return g_regex_new("(?|^" PROBES_FILE "\\((\\d+)\\): |at line (\\d+) of " PROBES_FILE ")",
                       G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
}

// A blank line ends each message. One about a template gives the probe's line among its notes.
gboolean gp_probes_refuse(gp_probes *probes, const char *log) {
    static GOnce place = G_ONCE_INIT;
    g_auto(GStrv) messages = g_strsplit(log, "\n\n", 0);
    gboolean any = FALSE;
    for (char **message = messages; *message; message++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!strstr(*message, "): error") ||
            !g_regex_match(g_once(&place, compile_place, NULL), *message, 0, &match))
            continue;
        g_autofree char *line = g_match_info_fetch(match, 1);
        const guint64 index = g_ascii_strtoull(line, NULL, 10) - 1;
        gp_probe *probe = index < probes->list->len ? probes->list->pdata[index] : NULL;
        if (probe && !probe->refusal) {
            probe->refusal = g_strdup(*message);
            any = TRUE;
        }
    }
    return any;
}

static void *compile_pure(G_GNUC_UNUSED void *nothing) {
    return g_regex_new("function \"(.*)\" (is a pure virtual function|has no overrider)",
                       G_REGEX_RAW, 0, NULL);
}

// "V<float>::f(float)" for "V<T>::f(T) [with T=float]". A pack is given as "A=<int, float>".
static char *with_template_arguments(const char *function) {
    const char *with = strstr(function, " [with ");
    if (!with || !g_str_has_suffix(with, "]"))
        return g_strdup(function);
    char *name = g_strndup(function, (size_t)(with - function));
    const char *list = with + strlen(" [with ");
    g_autofree char *assignments = g_strndup(list, strlen(list) - 1);
    g_auto(GStrv) parts = g_regex_split_simple("(?:^|, )(\\w+)=", assignments, G_REGEX_RAW, 0);
    for (char **part = parts + (*parts != NULL); part[0] && part[1]; part += 2) {
        const gboolean pack = *part[1] == '<' && g_str_has_suffix(part[1], ">");
        g_autofree char *value = g_strndup(part[1] + pack, strlen(part[1]) - (pack ? 2 : 0));
        g_autofree char *pattern = g_strdup_printf("(?<!::)\\b%s\\b(?!::.*<)(\\.\\.\\.)?", part[0]);
        g_autoptr(GRegex) parameter = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
        g_autofree char *before = name;
        name = g_regex_replace_literal(parameter, before, -1, 0, value, 0, NULL);
    }
    return name;
}

void gp_probe_pure_virtuals(const gp_probe *probe, GPtrArray *names) {
    static GOnce pure = G_ONCE_INIT;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(g_once(&pure, compile_pure, NULL), probe->refusal ? probe->refusal : "", 0,
                  &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *instance = with_template_arguments(name);
        gp_strings_add(names, "%s", instance);
    }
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
