#include "toolchain/diagnostics.h"

#include "base/error.h"
#include "toolchain/compiler/places.h"
#include "toolchain/names.h"
#include "toolchain/nvidia_log.h"
#include "toolchain/ptx/lines.h"
#include "toolchain/source/generate.h"
#include "toolchain/source/includes.h"
#include "toolchain/source/lexer.h"

#include <string.h>

enum { MOST_SHOWN = 20, LONGEST_ECHO = 200 };

// One of a compiler's messages, while it is being reworded for the user.
typedef struct finding {
    char *file;
    guint line, column;
    char *message;
    const char *details; // the indented lines below it
    char *echo;          // the line of the user's that it is about, with a caret; or NULL
    const char *advice;  // a note to follow it, or NULL
} finding;

static void clear_finding(finding *f) {
    g_free(f->file);
    g_free(f->message);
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
        if (*g_strchomp(*line) && !gp_nvjitlink_is_noise(*line) && !strstr(*line, "collect2")) {
            g_string_append_printf(out, "%s  %.500s", shown ? "\n" : "", *line);
            shown++;
        }
    }
    return g_string_free(out, FALSE);
}

static gboolean is_users(const char *file, const gp_log_context *c) {
    return g_str_equal(file, gp_source_label(c->source)) ||
           (g_path_is_absolute(file) && !gp_is_system_header(file, c->toolkit));
}

// An error inside our headers or the system's moves to the user's line that led there.
static void relocate(finding *f, const gp_log_context *c) {
    const gp_source *source = c->source;
    g_autoptr(GPtrArray) steps = gp_nvrtc_instantiations(f->details);
    for (guint i = 0; i < steps->len; i++) {
        const gp_location *step = steps->pdata[i];
        if (is_users(step->file, c) || g_str_equal(step->file, GP_EXPORTS_FILE)) {
            replace(&f->file, g_strdup(step->file));
            f->line = step->line;
            return;
        }
    }
    g_autofree gp_location *cause = gp_cause_of(f->file, f->message, c);
    if (f->file[0] != '<' && !g_str_has_prefix(f->file, "memory/")) {
        g_autofree char *header = g_path_get_basename(f->file);
        replace(&f->message, g_strdup_printf("in <%s>: %s", header, f->message));
    }
    replace(&f->file, g_strdup(cause ? cause->file : gp_source_label(source)));
    f->line = cause ? cause->line : 0;
}

static char *explain_mismatch(const finding *f) {
    g_autofree char *found = gp_nvrtc_argument_types(f->details);
    if (!found)
        return g_strdup("none of its overloads or instances has that type");
    g_autofree char *arguments = NULL;
    g_autofree char *result = gp_nvrtc_wanted_type(f->message, &arguments);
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

static char *explain_absence(finding *f, const gp_source *source, const char *name) {
    g_autoptr(GArray) tokens = gp_lex(source->text);
    g_autoptr(GPtrArray) called = gp_strings_new();
    for (guint i = 0; i + 1 < tokens->len; i++) {
        const gp_token *t = &g_array_index(tokens, gp_token, i);
        if (t->kind == GP_TOKEN_IDENTIFIER && gp_token_is(t + 1, "(") && !gp_token_is(t, name))
            gp_strings_add(called, "%.*s", (int)t->length, t->start);
    }
    g_autofree char *suggestion = gp_suggest(name, gp_strings_vector(called));
    f->advice = "name the function like the file, or choose it with PLUGIN_EXPORT, 'functions' or "
                "--function";
    return g_strdup_printf("the file defines no such function%s", suggestion);
}

static void explain_export(finding *f, const gp_source *source, const plugin_pair *export) {
    g_autofree char *undefined = gp_nvrtc_undefined_identifier(f->message);
    g_autofree char *why =
        gp_nvrtc_is_about(f->message, GP_NVRTC_EXPORT_MISMATCH) ? explain_mismatch(f)
        : g_strcmp0(undefined, export->name) == 0 ? explain_absence(f, source, undefined)
        : g_strcmp0(undefined, export->value) == 0
            ? g_strdup("no interface of that name is declared")
            : g_strdup(f->message);
    if (gp_nvrtc_is_about(f->message, GP_NVRTC_EXPORT_MISMATCH) && !source->options->interface &&
        g_str_equal(export->value, GP_DEFAULT_INTERFACE))
        f->advice = "that is the default interface; name another with PLUGIN_EXPORT(type, "
                    "function), 'interface' or --interface";
    if (!strstr(export->value, "__global__") &&
        gp_nvrtc_is_about(f->message, GP_NVRTC_DEVICE_EXPORTER) && is_kernel(source, export->name))
        f->advice = "it is a kernel: make it __device__, or load the file as dispatcher code";
    replace(&f->message,
            g_strdup_printf("cannot export '%s' as %s: %s", export->name, export->value, why));
    const gp_location declared = gp_source_locate(source, export->name);
    replace(&f->file, g_strdup(declared.file));
    f->line = declared.line;
}

static void explain_end(finding *f, const gp_source *source) {
    g_autoptr(GArray) tokens = gp_lex(source->text);
    replace(&f->file, g_strdup(gp_source_label(source)));
    f->line = tokens->len ? g_array_index(tokens, gp_token, tokens->len - 1).line : 0;
    replace(&f->message, g_strdup_printf("the file ends inside a declaration: %s", f->message));
}

// Keeps the source line and its caret, from which the column comes too.
static char *take_echo(finding *f, const gp_log_context *c) {
    g_autofree char *indent = NULL;
    g_autofree char *line = gp_nvrtc_quoted_line(f->details, &indent);
    if (!line || (c->includes && !gp_restore_line(c->source, f->file, f->line, &line, &indent)))
        return NULL;
    f->column = (guint)strlen(indent) + 1;
    return strlen(line) > LONGEST_ECHO ? NULL : g_strdup_printf("\n  %s\n  %s^", line, indent);
}

// Rewords a finding that is about an export.
static void explain_finding(finding *f, const gp_source *source, const plugin_pair *exports) {
    if (g_str_equal(f->file, GP_EXPORTS_FILE)) {
        for (guint i = 1; i < f->line && exports->name; i++)
            exports++;
        if (exports->name) {
            explain_export(f, source, exports);
        } else {
            replace(&f->file, g_strdup(gp_source_label(source)));
            f->line = 0;
        }
    } else if (gp_nvrtc_is_about(f->message, GP_NVRTC_EXPORT_MISMATCH)) {
        g_autofree char *why = explain_mismatch(f);
        replace(&f->message, g_strdup_printf("the function does not match its interface: %s", why));
    }
}

static void add_finding(GArray *list, const finding *f, plugin_severity severity) {
    g_autofree char *text = gp_nvrtc_plain_types(f->message);
    gp_diagnostics_add(list, severity, &(gp_location){f->file, f->line, f->column}, "%s%s", text,
                       f->echo ? f->echo : "");
    if (f->advice)
        gp_diagnostics_add(list, PLUGIN_SEVERITY_NOTE, NULL, "%s", f->advice);
}

// Whether a finding in code of ours would only echo an error before it.
static gboolean is_consequence(const finding *f, const gp_log_context *c) {
    return gp_nvrtc_is_about(f->message, GP_NVRTC_ERROR_TYPE) ||
           (gp_nvrtc_is_about(f->message, GP_NVRTC_OUR_DETAIL) &&
            !gp_nvrtc_is_about(f->message, GP_NVRTC_EXPORT_MISMATCH)) ||
           (!is_users(f->file, c) && gp_nvrtc_is_about(f->message, GP_NVRTC_EXPECTATION));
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
    if (!first && strstr(f->details, "::gpuplug_detail::")) // nvcc quotes our macros expanded
        return FALSE;
    g_autofree char *lost = g_strdup_printf("syntax %s:%u", f->file, f->line);
    if (g_hash_table_contains(seen, lost))
        return FALSE;
    if (gp_nvrtc_is_about(f->message, GP_NVRTC_SYNTAX)) {
        g_hash_table_add(seen, g_steal_pointer(&lost));
        if (!first)
            return FALSE;
    }
    return g_hash_table_add(seen, g_strdup_printf("column %s:%u:%u", f->file, f->line, f->column));
}

GArray *gp_read_compile_log(const char *log, const gp_log_context *c, gboolean warnings) {
    const gp_source *source = c->source;
    GArray *list = gp_diagnostics_new();
    if (!log[strspn(log, "\n")])
        return list;
    const gp_location whole = {.file = gp_source_label(source)};
    g_autoptr(GArray) messages = gp_nvrtc_messages(log, whole.file);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint count = 0;
    GP_EACH(const gp_nvrtc_message, message, messages) {
        g_auto(finding) f = {
            .file = g_strdup(message->file ? message->file : GP_GENERATED_FILE),
            .line = message->line,
            .message = g_strdup(message->text),
            .details = message->details,
        };
        if (warnings != message->warning || (!is_users(f.file, c) && warnings) ||
            (list->len && is_consequence(&f, c)))
            continue;
        if (is_users(f.file, c)) {
            f.echo = take_echo(&f, c);
            if (!(warnings ? is_new_warning(seen, &f) : is_new_error(seen, &f)))
                continue;
        } else if (g_str_equal(f.file, GP_END_FILE) ||
                   gp_nvrtc_is_about(f.message, GP_NVRTC_MISSING_BRACE)) {
            if (!is_first_on_line(seen, &f))
                continue;
            explain_end(&f, source);
        } else {
            const gboolean first = is_first_on_line(seen, &f);
            const gboolean moves = !g_str_equal(f.file, GP_EXPORTS_FILE);
            if (moves)
                relocate(&f, c);
            if (!(moves && f.line ? is_first_on_line(seen, &f) : first))
                continue;
        }
        explain_finding(&f, source, c->exports);
        if (warnings || ++count <= MOST_SHOWN)
            add_finding(list, &f, warnings ? PLUGIN_SEVERITY_WARNING : PLUGIN_SEVERITY_ERROR);
    }
    if (count > MOST_SHOWN)
        gp_diagnostics_add(list, PLUGIN_SEVERITY_NOTE, &whole,
                           "only the first %d of %u errors are shown", MOST_SHOWN, count);
    if (!warnings && !list->len) {
        g_autofree char *said = gp_rewrite_tool_log(log);
        g_autofree char *plain = gp_nvrtc_plain_types(said);
        gp_diagnostics_add(list, PLUGIN_SEVERITY_ERROR, &whole, "it cannot be compiled:\n%s",
                           plain);
    }
    return list;
}

GArray *gp_read_assembler_log(const char *report, const char *ptx, const gp_log_context *c) {
    const gboolean is_ptx = c->source->code && c->source->code_kind == GP_CODE_PTX;
    GArray *list = gp_diagnostics_new();
    g_auto(GStrv) lines = g_strsplit(report, "\n", 0);
    for (char **line = lines; *line && list->len < MOST_SHOWN; line++) {
        g_autofree char *text = NULL;
        const unsigned number = gp_ptxas_error(*line, &text);
        if (!number)
            continue;
        gp_location at = {gp_source_label(c->source), is_ptx ? number : 0, 0};
        g_autoptr(GPtrArray) sources = gp_ptx_sources_of(is_ptx ? "" : ptx, number);
        for (guint i = 0; i < sources->len && !at.line; i++) {
            const gp_location *origin = sources->pdata[i];
            if (is_users(origin->file, c))
                at = *origin;
        }
        gp_diagnostics_add(list, PLUGIN_SEVERITY_ERROR, &at, "ptxas: %s", text);
    }
    return list;
}
