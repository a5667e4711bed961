#include "toolchain/compiler/mistakes.h"

#include "toolchain/compiler/doubts.h"
#include "toolchain/compiler/system_names.h"
#include "toolchain/nvidia_log.h"
#include "toolchain/source/generate.h"
#include "toolchain/source/lexer.h"

// Whether a header that only one compiler includes could declare it.
static gboolean may_be_declared(const char *name) {
    return g_regex_match_simple("^(_|gpuplug_|cu[A-Zdrb]|CU|nv|NV|make_|std$|thrust$|typeof$)",
                                name, G_REGEX_RAW, 0) ||
           gp_is_among(name, gp_system_words) || gp_is_among(name, gp_system_macros);
}

// Whether GNU's syntax, or a macro of the system's, is on that line or the one before.
static gboolean may_be_dialect(const gp_text *text, guint line) {
    g_autoptr(GString) marks = g_string_new(NULL);
    GP_EACH(const gp_token, t, text->tokens) {
        if (t->line > line || t->line + 1 < line)
            continue;
        g_autofree char *word = g_strndup(t->start, t->length);
        if (t->kind == GP_TOKEN_IDENTIFIER &&
            (gp_is_doubtful_macro(word) || gp_is_among(word, " typeof asm goto ")))
            return TRUE;
        // A macro's definition may have that syntax anywhere.
        if (t->kind == GP_TOKEN_IDENTIFIER && strstr(text->text, "#define") &&
            g_ascii_isupper(*word) && !g_str_has_prefix(word, "PLUGIN_"))
            return TRUE;
        g_string_append_c(marks, t->kind == GP_TOKEN_MARK ? *word : *word == '"' ? '"' : 'w');
    }
    return g_regex_match_simple(
        "[{,][.\\[]|\\(\\{|\\?:|\\.\\.\\.|[=(,]&&|\\)\\{[^;]*\\}[;,)]|\"w|<<<", marks->str,
        G_REGEX_RAW, 0);
}

// What int64_t stands for may decide whether a function has its interface's type.
static gboolean mentions_long_long(const gp_includes *includes) {
    for (guint i = 0; i < includes->texts->len; i++) {
        const char *text = ((const gp_text *)includes->texts->pdata[i])->text;
        if (strstr(text, "long") || strstr(text, "64_t") || strstr(text, "ptr_t") ||
            strstr(text, "max_t") || strstr(text, "int_fast"))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_plain(const gp_nvrtc_message *error, gp_includes *includes) {
    const gp_text *own = includes->texts->pdata[0];
    g_autofree char *undefined = gp_nvrtc_undefined_identifier(error->text);
    if (!error->file || g_str_equal(error->file, GP_END_FILE))
        return TRUE;
    if (g_str_has_prefix(error->text, "ptxas: "))
        return TRUE;
    if (gp_nvrtc_is_about(error->text, GP_NVCC_HOST_CODE))
        return FALSE;
    if (gp_nvrtc_is_about(error->text, GP_NVRTC_EXPORT_MISMATCH))
        return !mentions_long_long(includes);
    if (g_str_equal(error->file, GP_EXPORTS_FILE))
        return undefined && !may_be_declared(undefined);
    const gp_text *text = g_str_equal(error->file, own->path)
                              ? own
                              : g_hash_table_lookup(includes->by_path, error->file);
    if (text && undefined)
        return !may_be_declared(undefined);
    return text && gp_nvrtc_is_about(error->text, GP_NVRTC_SYNTAX) &&
           !may_be_dialect(text, error->line);
}

gboolean gp_is_plain_mistake(const char *log, gp_includes *includes) {
    g_autoptr(GArray) messages = gp_nvrtc_messages(log, gp_source_label(includes->source));
    GP_EACH(const gp_nvrtc_message, message, messages) {
        if (!message->warning)
            return is_plain(message, includes);
    }
    return FALSE;
}
