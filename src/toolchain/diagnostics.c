#include "toolchain/diagnostics.h"

#include "base/error.h"
#include "toolchain/names.h"
#include "toolchain/source/generate.h"
#include "toolchain/source/lexer.h"

#include <string.h>

enum { MOST_SHOWN = 20, LONGEST_ECHO = 200 };

// One diagnostic of NVRTC's front end.
typedef struct finding {
    char *file;
    guint line, column;
    char *message;
    char *details; // the indented lines below it
    char *echo;    // the line of the user's that it is about, with a caret; or NULL
} finding;

static void clear_finding(finding *f) {
    g_free(f->file);
    g_free(f->message);
    g_free(f->details);
    g_free(f->echo);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(finding, clear_finding)

static GRegex *pattern(const char *text) {
    return g_regex_new(text, G_REGEX_RAW | G_REGEX_MULTILINE, G_REGEX_MATCH_NEWLINE_LF, NULL);
}

static char *capture(const char *expression, const char *text) {
    g_autoptr(GRegex) regex = pattern(expression);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static void replace(char **text, char *by) {
    g_free(*text);
    *text = by;
}

static gboolean append_demangled(const GMatchInfo *match, GString *out, G_GNUC_UNUSED void *data) {
    g_autofree char *symbol = g_match_info_fetch(match, 0);
    g_autofree char *name = gp_demangle(symbol);
    // An export's entry point is named after the user's function, which is all that they need.
    g_autofree char *exported =
        capture("^.*gpuplug::detail::exporter<.*?::(?:call|looped)<&\\(?(?:\\w+ )*([\\w:]+)", name);
    g_string_append(out, exported ? exported : name);
    return FALSE;
}

char *gp_rewrite_tool_log(const char *log) {
    g_autoptr(GRegex) symbols = pattern("\\b_Z\\w+(\\$gp\\w+)?|\\w+\\$gp\\w+");
    g_autofree char *demangled =
        g_regex_replace_eval(symbols, log, -1, 0, 0, append_demangled, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(demangled, "\n", 0);
    GString *out = g_string_new(NULL);
    guint shown = 0;
    for (char **line = lines; *line && shown < MOST_SHOWN; line++) {
        if (*g_strchomp(*line) && !g_str_has_prefix(*line, "ERROR NVJITLINK") &&
            !strstr(*line, "cannot be statically determined") && !strstr(*line, "collect2")) {
            g_string_append_printf(out, "%s  %.500s", shown ? "\n" : "", *line);
            shown++;
        }
    }
    return g_string_free(out, FALSE);
}

static gboolean is_users(const char *file, const gp_source *source) {
    return g_str_equal(file, gp_source_label(source)) ||
           (g_path_is_absolute(file) && !g_str_has_prefix(file, GP_CUDA_INCLUDE "/"));
}

// An error inside our headers or the toolkit's moves to the user's line that led there.
static void relocate(finding *f, const gp_source *source) {
    g_autoptr(GRegex) step = pattern("at line (\\d+) of \"?(.*?)\"?$");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(step, f->details, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 1);
        g_autofree char *file = g_match_info_fetch(match, 2);
        if (is_users(file, source) || g_str_equal(file, GP_EXPORTS_FILE)) {
            replace(&f->file, g_steal_pointer(&file));
            f->line = (guint)g_ascii_strtoull(line, NULL, 10);
            return;
        }
    }
    if (f->file[0] != '<' && !g_str_has_prefix(f->file, "memory/")) {
        g_autofree char *header = g_path_get_basename(f->file);
        replace(&f->message, g_strdup_printf("in <%s>: %s", header, f->message));
    }
    replace(&f->file, g_strdup(gp_source_label(source)));
    f->line = 0;
}

static char *explain_mismatch(const finding *f) {
    g_autofree char *found = capture("argument types are: \\((.*)\\)", f->details);
    if (!found || strstr(found, "unknown-type"))
        return g_strdup("none of its overloads or instances has that type");
    g_autofree char *result = capture("\\[with R=(.*), A=<.*>\\]", f->message);
    g_autofree char *arguments = capture("\\[with R=.*, A=<(.*)>\\]", f->message);
    if (!result)
        return g_strdup_printf("its type is %s", found);
    g_autofree char *after_first = capture("^[^(]*\\(const [^,]* &(?:, |(?=\\)$))(.*)\\)$", found);
    return g_strdup_printf("its type is %s, not %s (%s)%s", found, result, arguments,
                           g_strcmp0(after_first, arguments) == 0
                               ? "; a struct of parameters needs PLUGIN_PARAMETERS"
                               : "");
}

static gboolean is_kernel(const gp_source *source, const char *name) {
    g_autofree char *literal = g_regex_escape_string(name, -1);
    g_autofree char *declaration = g_strdup_printf("(__global__)[^;{}]*\\b%s\\s*\\(", literal);
    g_autofree char *found = capture(declaration, source->text);
    return found != NULL;
}

static char *explain_absence(const gp_source *source, const char *name) {
    g_autoptr(GArray) tokens = gp_lex(source->text);
    g_autoptr(GPtrArray) called = gp_strings_new();
    for (guint i = 0; i + 1 < tokens->len; i++) {
        const gp_token *t = &g_array_index(tokens, gp_token, i);
        if (t->kind == GP_TOKEN_IDENTIFIER && gp_token_is(t + 1, "(") && !gp_token_is(t, name))
            gp_strings_add(called, "%.*s", (int)t->length, t->start);
    }
    g_autofree char *suggestion = gp_suggest(name, gp_strings_vector(called));
    return g_strdup_printf("the file defines no such function%s\n"
                           "note: name the function like the file, or choose it with "
                           "PLUGIN_EXPORT, 'functions' or --function",
                           suggestion);
}

static void explain_export(finding *f, const gp_source *source, const plugin_pair *export) {
    g_autofree char *undefined = capture("identifier \"(.*)\" is undefined", f->message);
    g_autofree char *why = strstr(f->message, "::pick") ? explain_mismatch(f)
                           : g_strcmp0(undefined, export->name) == 0
                               ? explain_absence(source, undefined)
                           : g_strcmp0(undefined, export->value) == 0
                               ? g_strdup("no interface of that name is declared")
                               : g_strdup(f->message);
    const gboolean misplaced = !strstr(export->value, "__global__") &&
                               strstr(f->message, "exporter<R (") &&
                               is_kernel(source, export->name);
    replace(
        &f->message,
        g_strdup_printf(
            "cannot export '%s' as %s: %s%s", export->name, export->value, why,
            misplaced
                ? "\nnote: it is a kernel: make it __device__, or load the file as dispatcher code"
                : ""));
    replace(&f->file, gp_source_place(source, export->name));
    f->line = 0;
}

static void explain_end(finding *f, const gp_source *source) {
    g_autoptr(GArray) tokens = gp_lex(source->text);
    replace(&f->file, g_strdup(gp_source_label(source)));
    f->line = tokens->len ? g_array_index(tokens, gp_token, tokens->len - 1).line : 0;
    replace(&f->message, g_strdup_printf("the file ends inside a declaration: %s", f->message));
}

// Keeps the source line and its caret, from which the column comes too.
static char *take_echo(finding *f) {
    g_autoptr(GRegex) echo = pattern("^  (.*)\\n  ([ \\t]*)\\^ *$");
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(echo, f->details, 0, &match))
        return NULL;
    g_autofree char *indent = g_match_info_fetch(match, 2);
    g_autofree char *line = g_strchomp(g_match_info_fetch(match, 1));
    f->column = (guint)strlen(indent) + 1;
    return strlen(line) > LONGEST_ECHO ? NULL : g_strdup_printf("  %s\n  %s^\n", line, indent);
}

static void write_finding(GString *out, finding *f, const char *severity, const gp_source *source,
                          const plugin_pair *exports, GPtrArray *places) {
    if (places && is_users(f->file, source))
        gp_strings_add(places, "%u %s", f->line, f->file);
    if (g_str_equal(f->file, GP_EXPORTS_FILE)) {
        for (guint i = 1; i < f->line && exports->name; i++)
            exports++;
        if (exports->name) {
            explain_export(f, source, exports);
        } else {
            replace(&f->file, g_strdup(gp_source_label(source)));
            f->line = 0;
        }
    } else if (strstr(f->message, "::pick")) {
        g_autofree char *why = explain_mismatch(f);
        replace(&f->message, g_strdup_printf("the function does not match its interface: %s", why));
    }
    g_string_append(out, f->file);
    if (f->line)
        g_string_append_printf(out, f->column ? ":%u:%u" : ":%u", f->line, f->column);
    g_string_append_printf(out, ": %s: %s\n%s", severity, f->message, f->echo ? f->echo : "");
}

// Whether a finding in code of ours would only echo an error before it.
static gboolean is_consequence(const finding *f, const gp_source *source) {
    return strstr(f->message, "<error-type>") ||
           (strstr(f->message, "gpuplug::detail") && !strstr(f->message, "::pick")) ||
           (!is_users(f->file, source) && strstr(f->message, "expected"));
}

static gboolean is_first_on_line(GHashTable *seen, const finding *f) {
    return g_hash_table_add(seen, g_strdup_printf("line %s:%u", f->file, f->line));
}

// A template repeats a warning for each instance, and a header for each inclusion.
static gboolean is_new_warning(GHashTable *seen, const finding *f) {
    return g_hash_table_add(
        seen, g_strdup_printf("%s:%u:%u: %s", f->file, f->line, f->column, f->message));
}

// One mistake can give several errors: at one column if it is in a macro, and along the rest of
// the line if the parser has lost its way.
static gboolean is_new_error(GHashTable *seen, const finding *f) {
    const gboolean first = is_first_on_line(seen, f);
    g_autofree char *lost = g_strdup_printf("syntax %s:%u", f->file, f->line);
    if (g_hash_table_contains(seen, lost))
        return FALSE;
    if (g_str_has_prefix(f->message, "expected")) {
        g_hash_table_add(seen, g_steal_pointer(&lost));
        if (!first)
            return FALSE;
    }
    return g_hash_table_add(seen, g_strdup_printf("column %s:%u:%u", f->file, f->line, f->column));
}

char *gp_rewrite_compile_log(const char *log, const gp_source *source, const plugin_pair *exports,
                             gboolean warnings, GPtrArray *places) {
    if (!log[strspn(log, "\n")])
        return g_strdup("");
    g_autoptr(GRegex) diagnostic = pattern(
        "^(?:(\\S.*?)\\((\\d+)\\)|At end of source): (?:catastrophic |internal )?(error|warning)"
        "(?: #\\S+)?: (.*)((?:\\n(?:[ \\t].*|\\S.*\\(\\d+\\): note.*))*)");
    GString *out = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint count = 0;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(diagnostic, log, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 2);
        g_autofree char *severity = g_match_info_fetch(match, 3);
        g_auto(finding) f = {
            .file = *line ? g_match_info_fetch(match, 1) : g_strdup(GP_GENERATED_FILE),
            .line = (guint)g_ascii_strtoull(line, NULL, 10),
            .message = g_match_info_fetch(match, 4),
            .details = g_match_info_fetch(match, 5),
        };
        if (warnings != g_str_equal(severity, "warning") ||
            (!is_users(f.file, source) && warnings) || (out->len && is_consequence(&f, source)))
            continue;
        GPtrArray *mendable = places;
        if (is_users(f.file, source)) {
            f.echo = take_echo(&f);
            if (!(warnings ? is_new_warning(seen, &f) : is_new_error(seen, &f)))
                continue;
        } else if (g_str_equal(f.file, GP_END_FILE) || strstr(f.message, "expected a \"}\"")) {
            if (!is_first_on_line(seen, &f))
                continue;
            explain_end(&f, source);
            mendable = NULL; // a file that was cut short is not to pass as one with host code
        } else {
            const gboolean first = is_first_on_line(seen, &f);
            const gboolean moves = !g_str_equal(f.file, GP_EXPORTS_FILE);
            if (moves)
                relocate(&f, source);
            if (!(moves && f.line ? is_first_on_line(seen, &f) : first))
                continue;
        }
        const size_t before = out->len;
        write_finding(out, &f, severity, source, exports, mendable);
        if (!warnings && ++count > MOST_SHOWN)
            g_string_truncate(out, before);
    }
    if (count > MOST_SHOWN)
        g_string_append_printf(out, "%s: note: only the first %d of %u errors are shown",
                               gp_source_label(source), MOST_SHOWN, count);
    if (!warnings && !out->len) {
        g_autofree char *said = gp_rewrite_tool_log(log);
        g_string_printf(out, "%s: error: it cannot be compiled:\n%s", gp_source_label(source),
                        said);
    }
    g_string_replace(out, "__nv_bool", "bool", 0);
    return g_strchomp(g_string_free(out, FALSE));
}
