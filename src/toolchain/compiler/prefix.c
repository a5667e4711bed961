#include "toolchain/compiler/prefix.h"

#include "toolchain/source/generate.h"
#include "toolchain/source/lexer.h"

#include <string.h>

enum { DEEPEST = 16 };

typedef struct prefix {
    gp_includes *includes;
    gboolean whole_headers; // the user's go in as they are; otherwise only their first includes do
    GString *lines;
    GHashTable *taken; // the tokens of the heavy includes that are in it
    gboolean maths;    // light, but common enough to deserve a precompiled header of its own
} prefix;

// Our own C headers and their C++ forms are light. The toolkit's, and libcu++ behind the other C++
// headers, take up to seconds.
static gboolean is_heavy(const char *included) {
    const char *name = included + 1;
    return !g_str_has_prefix(name, "gpuplug/") && !g_str_has_prefix(name, "sys/") &&
           (strchr(name, '/') || g_str_has_prefix(name, "cu") || g_str_has_prefix(name, "co") ||
            g_str_has_prefix(name, "mma.h") || (*name != 'c' && !strchr(name, '.')));
}

static gboolean matches(const gp_token *t, const char *expression) {
    g_autofree char *text = g_strndup(t->start, t->length);
    return t->kind == GP_TOKEN_DIRECTIVE && g_regex_match_simple(expression, text, G_REGEX_RAW, 0);
}

// The number of tokens at a header's start that keep it from being read twice.
static guint guard_length(const GArray *tokens) {
    const gp_token *t = (const void *)tokens->data;
    if (tokens->len && matches(t, "^#\\s*pragma\\s+once"))
        return 1;
    if (tokens->len < 3)
        return 0;
    const gp_token both = {t->start, (guint)(t[1].start - t->start) + t[1].length, 0, t->kind};
    if (!matches(&both, "^#\\s*ifndef\\s+(\\w+)[^#]*#\\s*define\\s+\\1\\b"))
        return 0;
    int depth = 0;
    for (guint i = 0; i < tokens->len; i++) {
        if (t[i].kind != GP_TOKEN_DIRECTIVE)
            continue;
        depth += matches(t + i, "^#\\s*if") - matches(t + i, "^#\\s*endif");
        if (!depth || (depth == 1 && matches(t + i, "^#\\s*el")))
            return !depth && i + 1 == tokens->len ? 2 : 0;
    }
    return 0;
}

static gboolean take_leading(prefix *p, const gp_text *text, guint depth);

// Whether the prefix now stands for all of the header, so that it can go on with what follows.
static gboolean take_header(prefix *p, const gp_text *header, guint depth) {
    if (!p->whole_headers)
        return depth < DEEPEST && take_leading(p, header, depth + 1);
    if (!guard_length(header->tokens))
        return FALSE;
    gp_generate_include(p->lines, header->path);
    g_string_append_c(p->lines, '\n');
    g_hash_table_add(p->taken, (void *)header);
    return TRUE;
}

static gboolean take_leading(prefix *p, const gp_text *text, guint depth) {
    const guint guard = depth ? guard_length(text->tokens) : 0;
    for (guint i = guard; i < text->tokens->len - (guard == 2); i++) {
        const gp_token *t = &g_array_index(text->tokens, gp_token, i);
        g_autofree char *included = gp_included_by(t);
        const gp_text *header = included ? gp_includes_find(p->includes, text, included) : NULL;
        if (!included || (header ? !take_header(p, header, depth) : included[1] == '/'))
            return FALSE;
        if (header)
            continue;
        if (is_heavy(included))
            g_hash_table_add(p->taken, (void *)t);
        p->maths |= g_str_equal(included, "<cmath>") || g_str_equal(included, "<math.h>");
        const int length = (int)strlen(included) - 2;
        g_string_append_printf(p->lines, "#if __has_include(<%.*s>)\n#include <%.*s>\n#endif\n",
                               length, included + 1, length, included + 1);
    }
    return TRUE;
}

static void take_start(prefix *p) {
    const gp_source *source = p->includes->source;
    const gp_text *own = p->includes->texts->pdata[0];
    g_string_truncate(p->lines, 0);
    gp_source_write_defines(source, p->lines);
    for (guint i = 0; i < source->interfaces->len; i++) {
        const char *path = ((const gp_interface *)source->interfaces->pdata[i])->options->header;
        if (!gp_interface_header_is_added(source, own->tokens, path))
            continue;
        const gp_text *header = gp_includes_add(p->includes, path);
        if (!header || !take_header(p, header, 0))
            return;
    }
    take_leading(p, own, 0);
}

// Whether a header of the user's has a heavy include that the prefix lacks. A header that undefines
// a macro cannot be taken whole, since the source's defines are written again after the prefix.
static gboolean wants_whole_headers(const prefix *p) {
    gboolean missed = FALSE;
    for (guint i = 0; i < p->includes->texts->len; i++) {
        const gp_text *text = p->includes->texts->pdata[i];
        GP_EACH(const gp_token, t, text->tokens) {
            g_autofree char *included = gp_included_by(t);
            if (i && g_str_has_prefix(p->lines->str, "#undef") && matches(t, "^#\\s*undef"))
                return FALSE;
            missed |= included && is_heavy(included) && !g_hash_table_contains(p->taken, t) &&
                      !gp_includes_find(p->includes, text, included);
        }
    }
    return missed;
}

// Without the user's headers, the precompiled one outlasts their edits too. So that is tried first.
char *gp_precompiled_prefix(gp_includes *includes) {
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    prefix p = {includes, FALSE, lines, taken, FALSE};
    take_start(&p);
    g_autofree char *hoisted = g_strdup(g_hash_table_size(taken) ? lines->str
                                        : p.maths                ? "#include <cmath>\n"
                                                                 : "");
    if (!wants_whole_headers(&p))
        return g_steal_pointer(&hoisted);
    g_hash_table_remove_all(taken);
    p.whole_headers = TRUE;
    take_start(&p);
    return g_strdup(g_hash_table_size(taken) ? lines->str : hoisted);
}
