#include "toolchain/source/includes.h"

#include "toolchain/source/lexer.h"

#include <string.h>

static void free_text(void *data) {
    gp_text *old = data;
    g_array_unref(old->tokens);
    g_free(old->text);
    g_free(old->path);
    g_free(old);
}

// Takes `text`.
static gp_text *add_text(gp_includes *includes, const char *path, char *text) {
    gp_text *added = g_new(gp_text, 1);
    *added = (gp_text){g_strdup(path), text, gp_lex(text)};
    g_ptr_array_add(includes->texts, added);
    return added;
}

const gp_text *gp_includes_add(gp_includes *includes, const char *path) {
    // Headers that include each other through ".." would otherwise be found under ever longer
    // names.
    g_autofree char *key = gp_absolute_path(path, NULL);
    void *known = NULL;
    if (g_hash_table_lookup_extended(includes->by_path, key, NULL, &known))
        return known;
    char *text = gp_read_text(key, includes->size_limit, NULL);
    gp_inputs_add(includes->inputs, key, text ? gp_digest_of(text, strlen(text)) : (gp_digest){""});
    gp_text *added = text ? add_text(includes, key, text) : NULL;
    g_hash_table_insert(includes->by_path, g_steal_pointer(&key), added);
    return added;
}

static const gp_text *find_in(gp_includes *includes, const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return gp_is_system_header(path, NULL) ? NULL : gp_includes_add(includes, path);
}

const gp_text *gp_includes_find(gp_includes *includes, const gp_text *from, const char *included) {
    g_autofree char *name = g_strndup(included + 1, strlen(included) - 2);
    if (g_path_is_absolute(name))
        return gp_is_system_header(name, NULL) ? NULL : gp_includes_add(includes, name);
    const gp_text *found = NULL;
    if (*included == '"' && (from != includes->texts->pdata[0] || includes->source->path)) {
        g_autofree char *directory = g_path_get_dirname(from->path);
        g_autofree char *path = g_build_filename(directory, name, NULL);
        found = gp_includes_add(includes, path);
    }
    for (guint i = 0; !found && i < includes->directories->len; i++)
        found = find_in(includes, includes->directories->pdata[i], name);
    for (guint i = 0; i < includes->further_directories->len; i++)
        find_in(includes, includes->further_directories->pdata[i], name);
    return found;
}

// Looks for each header that the group of `expression` names in `where`.
static void find_matches(gp_includes *includes, const gp_text *from, const char *expression,
                         const char *where, size_t length) {
    g_autoptr(GRegex) regex = g_regex_new(expression, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(regex, where, (gssize)length, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *included = g_match_info_fetch(match, 1);
        gp_includes_find(includes, from, included);
    }
}

#define HEADER_NAME "(\"[^\"\\n]+\"|<[^>\\n]+>)"

static void follow_directive(gp_includes *includes, const gp_text *from, const gp_token *t) {
    g_autofree char *included = gp_included_by(t);
    if (included) {
        gp_includes_find(includes, from, included);
    } else if (g_strstr_len(t->start, t->length, "__has_include")) {
        find_matches(includes, from, "__has_include\\s*\\(\\s*" HEADER_NAME, t->start, t->length);
    } else if (g_str_has_prefix(t->start + 1 + strspn(t->start + 1, " \t"), "include")) {
        // A macro names it, so any that stands for a header's name is followed.
        find_matches(includes, from, "#\\s*define\\s+\\w+\\s+" HEADER_NAME, from->text,
                     strlen(from->text));
    }
}

void gp_includes_follow(gp_includes *includes) {
    while (includes->followed < includes->texts->len) {
        const gp_text *text = includes->texts->pdata[includes->followed++];
        GP_EACH(const gp_token, t, text->tokens) {
            if (t->kind == GP_TOKEN_DIRECTIVE)
                follow_directive(includes, text, t);
        }
    }
}

gp_includes *gp_includes_read(const gp_source *source, size_t size_limit) {
    return gp_includes_read_with(source, size_limit, NULL, NULL);
}

gp_includes *gp_includes_read_with(const gp_source *source, size_t size_limit,
                                   const char *const *further_directories,
                                   const char *const *preincluded) {
    gp_includes *includes = g_new(gp_includes, 1);
    *includes = (gp_includes){source,
                              size_limit,
                              gp_source_include_paths(source),
                              gp_strings_new(),
                              0,
                              g_ptr_array_new_with_free_func(free_text),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              gp_inputs_new()};
    const gp_text *own = add_text(includes, gp_source_label(source), g_strdup(source->text));
    for (; further_directories && *further_directories; further_directories++)
        gp_strings_add(includes->further_directories, "%s", *further_directories);
    for (; preincluded && *preincluded; preincluded++) {
        g_autofree char *included = g_strdup_printf("\"%s\"", *preincluded);
        gp_includes_find(includes, own, included);
    }
    for (guint i = 0; i < source->interfaces->len; i++) {
        const char *header = ((const gp_interface *)source->interfaces->pdata[i])->options->header;
        if (header)
            gp_includes_add(includes, header);
    }
    gp_includes_follow(includes);
    return includes;
}

void gp_includes_free(gp_includes *includes) {
    g_ptr_array_unref(includes->directories);
    g_ptr_array_unref(includes->further_directories);
    g_ptr_array_unref(includes->texts);
    g_hash_table_unref(includes->by_path);
    g_array_unref(includes->inputs);
    g_free(includes);
}

gboolean gp_is_system_header(const char *path, const char *const *toolkit) {
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    for (; toolkit && *toolkit; toolkit++) {
        if (g_str_has_prefix(plain, *toolkit) && plain[strlen(*toolkit)] == '/')
            return TRUE;
    }
    return g_str_has_prefix(plain, "/usr/include/") || strstr(plain, "/lib/gcc/") ||
           strstr(plain, "/include/c++/") || strstr(plain, "/sysroot/usr/include/");
}
