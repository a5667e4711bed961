#include "toolchain/types/debug_ptx.h"

#include "base/containers.h"
#include "toolchain/ptx/module.h"

#include <string.h>

// An address in a section may be that of a label in a function, so all of them become zeros.
static void write_section(GString *out, const gp_ptx_token *t, const gp_ptx_token *end) {
    const char *copied = t->start;
    for (; t + 1 < end; t++) {
        if ((!gp_ptx_is(t, ".b64") && !gp_ptx_is(t, ".b32")) || g_ascii_isdigit(*t[1].start))
            continue;
        g_string_append_len(out, copied, t[1].start - copied);
        g_string_append_c(out, '0');
        copied = t[1].start + strcspn(t[1].start, "\n}");
        while (t + 1 < end && t[1].start < copied)
            t++;
    }
    g_string_append_len(out, copied, MAX(end[-1].start + end[-1].length - copied, 0));
}

// The line table goes with the code, so `.file 1 "path"` becomes a variable that holds the path.
static void write_file(GString *out, const char *directive) {
    g_autofree char *line = g_strndup(directive, strcspn(directive, "\n"));
    const char *open = strchr(line, '"');
    const char *close = strrchr(line, '"');
    if (open == close)
        return;
    g_string_append_printf(out, ".global .b8 " GP_FILE_VARIABLE "%u[] = {",
                           (unsigned)g_ascii_strtoull(line + strlen(".file"), NULL, 10));
    // The closing quote is dropped afterwards, since GLib warns of a text that ends in a backslash.
    g_autofree char *escaped = g_strndup(open + 1, (size_t)(close - open));
    g_autofree char *path = g_strcompress(escaped);
    for (const char *c = path; c[0] && c[1]; c++)
        g_string_append_printf(out, "%u, ", (guint8)*c);
    g_string_append(out, "0};");
}

static void write_item(GString *out, const gp_ptx_token *first, const gp_ptx_token *end) {
    if (gp_ptx_is(first, ".section")) {
        if (first + 1 < end &&
            (gp_ptx_is(first + 1, ".debug_info") || gp_ptx_is(first + 1, ".debug_abbrev")))
            write_section(out, first, end);
        return;
    }
    if (g_str_has_prefix(first->start, ".file")) {
        write_file(out, first->start);
        return;
    }
    gboolean function = FALSE;
    const gp_ptx_token *t = first;
    for (; t + 1 < end && !(function && gp_ptx_is(t, "{")); t++)
        function |= gp_ptx_is(t, ".func") || gp_ptx_is(t, ".entry");
    g_string_append_len(out, first->start, t->start + t->length - first->start);
    if (t + 1 < end)
        g_string_append(out, "trap;}");
}

char *gp_ptx_without_code(const char *ptx) {
    gp_ptx_module m = gp_ptx_read(ptx);
    GString *out = g_string_new(NULL);
    GP_EACH(const gp_ptx_item, item, m.items) {
        write_item(out, item->tokens.first, item->tokens.end);
        g_string_append_c(out, '\n');
    }
    gp_ptx_clear(&m);
    return g_string_free(out, FALSE);
}
