#include "toolchain/source/members.h"

#include "toolchain/source/lexer.h"

#include <string.h>

static int nesting(const gp_token *t) {
    return t->kind != GP_TOKEN_MARK ? 0 : !!strchr("({", *t->start) - !!strchr(")}", *t->start);
}

static gboolean is_any(const gp_token *t, const char *const *words) {
    for (; *words; words++) {
        if (gp_token_is(t, *words))
            return TRUE;
    }
    return FALSE;
}

// A parenthesis means a function, unless it belongs to an attribute or a type.
static gboolean opens_parameters(const gp_token *t) {
    static const char *const takers[] = {"alignas", "__align__", "__attribute__", "decltype", NULL};
    return gp_token_is(t, "(") && !is_any(t - 1, takers);
}

// Reads one declaration in a struct's body, and writes each of its data members on its own.
static const gp_token *read_member(const gp_token *t, const gp_token *end, GString *out) {
    static const char *const no_data[] = {"static",   "using",         "typedef",  "friend", "enum",
                                          "template", "static_assert", "operator", NULL};
    g_autoptr(GString) member = g_string_new(NULL);
    size_t type_length = 0;
    gboolean data = TRUE;
    gboolean initialiser = FALSE;
    int angles = 0;
    for (int depth = 0; t < end; t++) {
        const gboolean outer = depth == 0;
        depth += nesting(t);
        if (outer && !initialiser) {
            data &= !is_any(t, no_data) && !opens_parameters(t);
            angles += gp_token_is(t, "<") - gp_token_is(t, ">");
        }
        // A constructor goes on after the braces that initialise a member.
        const gboolean continues = t + 1 < end && strchr(",{", *t[1].start);
        if (depth < 0 || (!depth && !data && gp_token_is(t, "}") && !continues))
            return t + (depth == 0);
        if (outer && (gp_token_is(t, ";") || (!angles && gp_token_is(t, ",")))) {
            if (data && member->len)
                g_string_append_printf(out, "%s;", member->str);
            if (gp_token_is(t, ";"))
                return t + 1;
            g_string_truncate(member, type_length);
            initialiser = FALSE;
        } else if (outer && (gp_token_is(t, "=") || gp_token_is(t, "{"))) {
            initialiser = TRUE;
        } else if (!initialiser && t->kind != GP_TOKEN_DIRECTIVE) {
            if (t->kind == GP_TOKEN_IDENTIFIER && !strchr(member->str, '['))
                type_length = member->len;
            g_string_append_printf(member, " %.*s", (int)t->length, t->start);
        }
    }
    return end;
}

void gp_collect_members(const char *path, const char *text, GHashTable *members) {
    static const char *const keywords[] = {"struct", "class", "union", NULL};
    static const char *const labels[] = {"public", "private", "protected", NULL};
    g_autoptr(GArray) tokens = gp_lex(text);
    const gp_token *const end = tokens->len ? &g_array_index(tokens, gp_token, tokens->len) : NULL;
    for (guint i = 0; i < tokens->len; i++) {
        const gp_token *t = &g_array_index(tokens, gp_token, i);
        if (!is_any(t, keywords))
            continue;
        // The name is the last word before the bases or the body, or for a typedef the one after.
        const gp_token *name = NULL;
        gboolean bases = FALSE;
        for (t++; t < end && !strchr("{;=>*&", *t->start); t++) {
            bases |= gp_token_is(t, ":");
            if (!bases && t->kind == GP_TOKEN_IDENTIFIER && !gp_token_is(t, "final"))
                name = t;
        }
        if (t == end || !gp_token_is(t, "{") || gp_token_is(t - 1, ")"))
            continue;
        GString *list = g_string_new(NULL);
        for (t++; t < end && nesting(t) >= 0;)
            t = is_any(t, labels) ? MIN(t + 2, end) : read_member(t, end, list);
        if (!name && t + 1 < end)
            name = t + 1;
        char *found = g_strstrip(g_string_free(list, FALSE));
        if (name)
            g_hash_table_insert(
                members, g_strdup_printf("%s\n%.*s", path, (int)name->length, name->start), found);
        else
            g_free(found);
    }
}
