#include "toolchain/ptx/lines.h"

#include "base/diagnostic.h"

#include <string.h>

#define OUR_DIRECTORY "gpuplug-include/"

static void *number_after(const char *text, const char *word) {
    return GUINT_TO_POINTER(g_ascii_strtoull(text + strlen(word), NULL, 10));
}

static GHashTable *find_our_files(char **lines) {
    GHashTable *ours = g_hash_table_new(NULL, NULL);
    for (; *lines; lines++) {
        char *line = *lines + strspn(*lines, " \t");
        if (!g_str_has_prefix(line, ".file"))
            continue;
        char *embedded = strstr(line, OUR_DIRECTORY);
        if (embedded || strstr(line, "gpuplug/detail/") || strstr(line, "gpuplug/device.cuh"))
            g_hash_table_add(ours, number_after(line, ".file"));
        char *name = strchr(line, '"');
        if (embedded && name && name < embedded)
            memmove(name + 1, embedded + strlen(OUR_DIRECTORY),
                    strlen(embedded + strlen(OUR_DIRECTORY)) + 1);
    }
    return ours;
}

char *gp_ptx_keep_users_lines(const char *ptx) {
    if (!strstr(ptx, ".file"))
        return g_strdup(ptx);
    g_auto(GStrv) lines = g_strsplit(ptx, "\n", 0);
    g_autoptr(GHashTable) ours = find_our_files(lines);
    for (char **each = strstr(ptx, ".debug_info") ? NULL : lines; each && *each; each++) {
        char *line = *each + strspn(*each, " \t");
        if (!g_str_has_prefix(line, ".loc") || !g_ascii_isspace(line[strlen(".loc")]))
            continue;
        const char *caller = strstr(line, "inlined_at");
        if (g_hash_table_contains(ours, number_after(line, ".loc")))
            *line = '\0';
        else if (caller && g_hash_table_contains(ours, number_after(caller, "inlined_at")))
            line[strcspn(line, ",")] = '\0';
    }
    return g_strjoinv("\n", lines);
}

// "2 14 5" for the directive ".loc 2 14 5", with or without more after it; otherwise NULL.
static char *position_in(const char *line) {
    line += strspn(line, " \t");
    if (!g_str_has_prefix(line, ".loc") || !g_ascii_isspace(line[strlen(".loc")]))
        return NULL;
    return g_strstrip(g_strndup(line + strlen(".loc"), strcspn(line, ",") - strlen(".loc")));
}

static gp_location *locate(char *const *lines, const char *position) {
    char *rest = NULL;
    const void *file = GUINT_TO_POINTER(g_ascii_strtoull(position, &rest, 10));
    for (; *lines; lines++) {
        const char *line = *lines + strspn(*lines, " \t");
        const char *open = strchr(line, '"');
        if (!g_str_has_prefix(line, ".file") || number_after(line, ".file") != file ||
            open == strrchr(line, '"'))
            continue;
        g_autofree char *path = g_strndup(open + 1, (size_t)(strrchr(line, '"') - open - 1));
        return gp_location_copy(
            &(gp_location){path, (unsigned)g_ascii_strtoull(rest, NULL, 10), 0});
    }
    return NULL;
}

GPtrArray *gp_ptx_sources_of(const char *ptx, unsigned line) {
    GPtrArray *sources = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(ptx, "\n", 0);
    const char *wanted = NULL; // the position of the call that the last one was inlined at
    for (guint i = MIN(line, g_strv_length(lines)); i > 0; i--) {
        g_autofree char *position = position_in(lines[i - 1]);
        if (!position || (wanted && !g_str_equal(position, wanted)))
            continue;
        gp_location *found = locate(lines, position);
        if (found)
            g_ptr_array_add(sources, found);
        wanted = strstr(lines[i - 1], "inlined_at ");
        if (!wanted)
            break;
        wanted += strlen("inlined_at ");
    }
    return sources;
}
