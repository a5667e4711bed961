#include "toolchain/ptx/lines.h"

#include <glib.h>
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
