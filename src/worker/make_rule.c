#include "worker/make_rule.h"

#include "base/containers.h"
#include "base/file.h"

GPtrArray *gp_read_make_rule(const char *path) {
    g_autofree char *rule = gp_read_text(path, G_MAXINT, NULL);
    if (!rule)
        return NULL;
    g_autoptr(GRegex) word = g_regex_new("(?:\\\\[ \\t]|[^ \\t\\n])++", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) escape =
        g_regex_new("\\\\([ \\t#]|\\\\(?=\\\\+[ \\t]))|\\$(\\$)", G_REGEX_RAW, 0, NULL);
    GPtrArray *words = gp_strings_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(word, rule, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *escaped = g_match_info_fetch(match, 0);
        g_ptr_array_add(words, g_regex_replace(escape, escaped, -1, 0, "\\1\\2", 0, NULL));
    }
    return words;
}
