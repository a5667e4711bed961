#include "toolchain/compiler/places.h"

#include "toolchain/nvidia_log.h"
#include "toolchain/source/includes.h"
#include "toolchain/source/lexer.h"

#include <string.h>

enum { LARGEST_READ = 16 << 20 };

static char *text_of(const gp_source *source, const char *file) {
    return g_str_equal(file, gp_source_label(source)) ? g_strdup(source->text)
                                                      : gp_read_text(file, LARGEST_READ, NULL);
}

static gboolean same_text(const gp_token *a, const gp_token *b) {
    return a->length == b->length && memcmp(a->start, b->start, a->length) == 0;
}

// Where the token at `offset` of the preprocessed line is in the written one. Macros mostly come
// first in a line, as __device__ does, so tokens of its kind are counted from the end.
static size_t find_again(const char *preprocessed, size_t offset, const char *written) {
    g_autoptr(GArray) before = gp_lex(preprocessed);
    g_autoptr(GArray) after = gp_lex(written);
    const gp_token *wanted = NULL;
    guint later = 0;
    GP_EACH(const gp_token, t, before) {
        if (wanted)
            later += (guint)same_text(t, wanted);
        else if (t->start + t->length > preprocessed + offset)
            wanted = t;
    }
    for (guint i = after->len; wanted && i > 0; i--) {
        const gp_token *t = &g_array_index(after, gp_token, i - 1);
        if (same_text(t, wanted) && later-- == 0)
            return (size_t)(t->start - written);
    }
    return strspn(written, " \t");
}

gboolean gp_restore_line(const gp_source *source, const char *file, guint number, char **line,
                         char **indent) {
    g_autofree char *text = text_of(source, file);
    const char *start = text;
    for (guint i = 1; start && i < number; i++) {
        start = strchr(start, '\n');
        start = start ? start + 1 : NULL;
    }
    if (!start)
        return FALSE;
    char *written = g_strchomp(g_strndup(start, strcspn(start, "\n")));
    const size_t offset = find_again(*line, strlen(*indent), written);
    g_free(*line);
    g_free(*indent);
    *line = written;
    *indent = g_strcanon(g_strndup(written, offset), "\t", ' ');
    return TRUE;
}

static gp_location *find_include(const gp_source *source, const char *file, const char *header) {
    g_autofree char *text = text_of(source, file);
    g_autoptr(GArray) tokens = gp_lex(text ? text : "");
    GP_EACH(const gp_token, t, tokens) {
        g_autofree char *included = gp_included_by(t);
        g_autofree char *name =
            included ? g_strdup_printf("/%.*s", (int)strlen(included) - 2, included + 1) : NULL;
        if (name && g_str_has_suffix(header, name))
            return gp_location_copy(&(gp_location){file, t->line, 0});
    }
    return NULL;
}

static gp_location *trace_includes(const char *header, const gp_log_context *c) {
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    for (const char *const *line = c->includes; *line; line++) {
        const guint depth = (guint)strspn(*line, ".");
        g_ptr_array_set_size(chain, (int)MIN(depth - 1, chain->len));
        g_ptr_array_add(chain, (char *)*line + depth + 1);
        if (!g_str_equal(*line + depth + 1, header))
            continue;
        guint users = chain->len - 1;
        while (users && (!g_path_is_absolute(chain->pdata[users - 1]) ||
                         gp_is_system_header(chain->pdata[users - 1], c->toolkit)))
            users--;
        return find_include(c->source, users ? chain->pdata[users - 1] : gp_source_label(c->source),
                            chain->pdata[users]);
    }
    return NULL;
}

gp_location *gp_cause_of(const char *header, const char *message, const gp_log_context *context) {
    if (!context->includes)
        return NULL;
    g_autoptr(GPtrArray) names = gp_strings_new();
    gp_nvcc_host_names(message, names);
    const gp_location declared =
        names->len ? gp_source_locate(context->source, names->pdata[0]) : (gp_location){0};
    return declared.line ? gp_location_copy(&declared) : trace_includes(header, context);
}
