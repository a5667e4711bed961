#include "toolchain/nvidia_log.h"

#include "base/containers.h"
#include "toolchain/ptx/lines.h"

#include <string.h>

// The user's own words follow these. An assertion's are printed as they are, line breaks too.
#define ASSERTION "static assertion failed with \""
#define DIRECTIVE "#error directive: "

// Its group is a function, with or without its type, or a variable.
#define HOST_CODE                                                                                  \
    "(?|calling a (?:constexpr )?__host__ function\\(\"(.*?)\"\\) from|"                           \
    "identifier \"(.*)\" is undefined in device code|a host variable \"(.*)\" cannot be directly)"

static GRegex *pattern(const char *expression) {
    return g_regex_new(expression, G_REGEX_RAW | G_REGEX_MULTILINE, G_REGEX_MATCH_NEWLINE_LF, NULL);
}

// The first group of the first match, or NULL. `second` may be NULL, and gets the second group.
static char *capture(const char *expression, const char *text, char **second) {
    g_autoptr(GRegex) regex = pattern(expression);
    g_autoptr(GMatchInfo) match = NULL;
    const gboolean found = g_regex_match(regex, text, 0, &match);
    if (second)
        *second = found ? g_match_info_fetch(match, 2) : NULL;
    return found ? g_match_info_fetch(match, 1) : NULL;
}

static unsigned number_in(const char *digits) {
    return digits ? (unsigned)MIN(g_ascii_strtoull(digits, NULL, 10), G_MAXUINT) : 0;
}

// An expression that matches `text`. Unlike g_regex_escape_string(), it takes any bytes.
static char *literal(const char *text) {
    GString *escaped = g_string_new(NULL);
    for (; *text; text++)
        g_string_append_printf(escaped, "\\x%02x", (guchar)*text);
    return g_string_free(escaped, FALSE);
}

static char *replaced(const char *text, const char *old, const char *by) {
    GString *result = g_string_new(text);
    g_string_replace(result, old, by, 0);
    return g_string_free(result, FALSE);
}

static void clear_message(void *data) {
    const gp_nvrtc_message *message = data;
    g_free(message->file);
    g_free(message->text);
    g_free(message->details);
}

GArray *gp_nvrtc_messages(const char *log, const char *known_file) {
    g_autofree char *known = literal(known_file);
    g_autofree char *expression = g_strdup_printf(
        "^(?!\\d+ [^\"\\n]* detected in the compilation of \")" // the summary, which has the path
        "(?:(%s|\\S.*?)\\((\\d+)\\)|At end of source): (?:catastrophic |internal )?(error|warning)"
        "(?: #\\S+)?: (" ASSERTION "(?s:.*?)\"(?=\\n  |\\n\\n|\\n?\\z)|.*)"
        "((?:\\n(?:[ \\t].*|\\S.*\\(\\d+\\): note.*))*)",
        known);
    g_autoptr(GRegex) regex = pattern(expression);
    GArray *messages = g_array_new(FALSE, FALSE, sizeof(gp_nvrtc_message));
    g_array_set_clear_func(messages, clear_message);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, log, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 2);
        g_autofree char *severity = g_match_info_fetch(match, 3);
        g_autofree char *text = g_match_info_fetch(match, 4);
        const gp_nvrtc_message message = {
            .file = *line ? g_match_info_fetch(match, 1) : NULL,
            .line = number_in(line),
            .warning = g_str_equal(severity, "warning"),
            .text = replaced(text, "\n", "\n  "),
            .details = g_match_info_fetch(match, 5),
        };
        g_array_append_val(messages, message);
    }
    return messages;
}

char *gp_nvrtc_quoted_line(const char *details, char **indent) {
    char *line = capture("^  (.*)\\n  ([ \\t]*)\\^ *$", details, indent);
    return line ? g_strchomp(line) : NULL;
}

GPtrArray *gp_nvrtc_instantiations(const char *details) {
    GPtrArray *locations = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) step = pattern("at line (\\d+) of \"?(.*?)\"?$");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(step, details, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 1);
        g_autofree char *file = g_match_info_fetch(match, 2);
        g_ptr_array_add(locations, gp_location_copy(&(gp_location){file, number_in(line), 0}));
    }
    return locations;
}

gboolean gp_nvrtc_has_error_at(const char *log, const char *file, unsigned line) {
    g_autofree char *start = g_strdup_printf("%s(%u): error", file, line);
    return strstr(log, start) != NULL;
}

GStrv gp_nvrtc_split(const char *log) {
    return g_strsplit(log, "\n\n", 0);
}

unsigned gp_nvrtc_error_line_in(const char *message, const char *file) {
    if (!strstr(message, "): error"))
        return 0;
    g_autofree char *name = literal(file);
    g_autofree char *expression =
        g_strdup_printf("(?|^%s\\((\\d+)\\): |at line (\\d+) of %s)", name, name);
    g_autofree char *line = capture(expression, message, NULL);
    return number_in(line);
}

char *gp_nvrtc_first_error(const char *log) {
    const char *word = strstr(log, "error");
    const char *start = word ? word : log;
    return g_strndup(start, strcspn(start, "\n"));
}

char *gp_first_objection(const char *log) {
    g_autoptr(GArray) messages = gp_nvrtc_messages(log, "?");
    const char *text = NULL;
    GP_EACH(const gp_nvrtc_message, message, messages) {
        if (!message->warning || (!text && gp_nvrtc_is_about(message->text, GP_NVCC_HOST_CODE)))
            text = message->text;
        if (!message->warning)
            break;
    }
    text = text ? text : log + strspn(log, "\n");
    g_autofree char *line = g_strndup(text, MIN(strcspn(text, "\n"), 200));
    return g_utf8_make_valid(line, -1);
}

// "a.cu(3): error: #error directive: x" for "a.cu:3:2: error: #error x". NULL for any other line.
static char *from_preprocessor(const GRegex *form, const char *line) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, line, 0, &match))
        return NULL;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autofree char *missing = capture("^(.*): No such file or directory$", parts[4], NULL);
    g_autofree char *said = capture("^#error (.*)", parts[4], NULL);
    g_autofree char *text = missing ? g_strdup_printf("cannot open source file \"%s\"", missing)
                            : said  ? g_strconcat(DIRECTIVE, said, NULL)
                                    : g_strdup(parts[4]);
    return g_strdup_printf("%s(%s): %s: %s\n", parts[1], parts[2], parts[3], text);
}

char *gp_nvcc_messages(const char *printed, GPtrArray *includes) {
    g_autoptr(GRegex) form = pattern("^(\\S.*?):(\\d+):\\d+: (?:fatal )?(error|warning): (.*)");
    g_autoptr(GRegex) header = pattern("^\\.+ ");
    g_autoptr(GRegex) noise =
        pattern("^(In file included from|\\s+from .*:\\d+[,:]$|\\s*\\d* \\| |"
                "ptxas: NVIDIA|Copyright|Built on|Cuda compilation tools|Build cuda|"
                "compilation terminated|Remark: The warnings|.*:\\d+:\\d+: note: )");
    g_auto(GStrv) lines = g_strsplit(printed, "\n", 0);
    GString *log = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (g_regex_match(header, *line, 0, NULL)) {
            gp_strings_add(includes, "%s", *line);
        } else if (!g_str_has_prefix(*line, "Multiple include guards") &&
                   !g_regex_match(noise, *line, 0, NULL) &&
                   !g_file_test(*line, G_FILE_TEST_IS_REGULAR)) { // one that lacks such a guard
            g_autofree char *converted = from_preprocessor(form, *line);
            g_string_append_printf(log, "%s\n", converted ? converted : *line);
        }
    }
    return g_string_free(log, FALSE);
}

void gp_nvcc_host_names(const char *log, GPtrArray *names) {
    g_autoptr(GRegex) use = pattern(HOST_CODE);
    g_autoptr(GRegex) arguments = pattern("(<(?:[^<>()]|(?1))*>)|\\(.*| const$");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(use, log, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *whole = g_match_info_fetch(match, 1);
        g_autofree char *signs =
            capture("\\boperator\\b ?(\\(\\)|[^(]+?)(?: const)? *(?:\\(|$)", whole, NULL);
        g_autofree char *bare = g_regex_replace_literal(arguments, whole, -1, 0, "", 0, NULL);
        g_autofree char *spaced =
            signs ? g_strconcat("operator", signs, NULL) : capture("(\\w+) *$", bare, NULL);
        g_autofree char *name = spaced ? replaced(spaced, " ", "") : NULL;
        if (name && !g_strv_contains(gp_strings_vector(names), name))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
}

gboolean gp_nvrtc_is_about(const char *text, gp_nvrtc_topic topic) {
    static const char *const phrases[] = {
        [GP_NVRTC_NOT_CONSTANT] = "must have a constant value",
        [GP_NVRTC_SYNTAX] = "expected",
        [GP_NVRTC_EXPECTATION] = "expected",
        [GP_NVRTC_MISSING_BRACE] = "expected a \"}\"",
        [GP_NVRTC_ERROR_TYPE] = "<error-type>",
        [GP_NVRTC_OUR_DETAIL] = "gpuplug::detail",
        [GP_NVRTC_EXPORT_MISMATCH] = "::pick",
        [GP_NVRTC_DEVICE_EXPORTER] = "exporter<R (",
    };
    if (g_str_has_prefix(text, ASSERTION) || g_str_has_prefix(text, DIRECTIVE))
        return FALSE;
    if (topic == GP_NVCC_HOST_CODE) {
        g_autofree char *name = capture(HOST_CODE, text, NULL);
        return name != NULL;
    }
    const char *found = strstr(text, phrases[topic]);
    return topic == GP_NVRTC_SYNTAX ? found == text : found != NULL;
}

char *gp_nvrtc_undefined_identifier(const char *text) {
    return capture("identifier \"(.*)\" is undefined", text, NULL);
}

char *gp_nvrtc_argument_types(const char *details) {
    g_autofree char *types = capture("argument types are: \\((.*)\\)", details, NULL);
    return types && !strstr(types, "unknown-type") ? g_steal_pointer(&types) : NULL;
}

char *gp_nvrtc_wanted_type(const char *text, char **arguments) {
    return capture("\\[with R=(.*), A=<(.*)>\\]", text, arguments);
}

// "V<float>::f(float)" for "V<T>::f(T) [with T=float]". A pack is given as "A=<int, float>".
static char *with_template_arguments(const char *function) {
    const char *with = strstr(function, " [with ");
    if (!with || !g_str_has_suffix(with, "]"))
        return g_strdup(function);
    char *name = g_strndup(function, (size_t)(with - function));
    const char *list = with + strlen(" [with ");
    g_autofree char *assignments = g_strndup(list, strlen(list) - 1);
    g_auto(GStrv) parts = g_regex_split_simple("(?:^|, )(\\w+)=", assignments, G_REGEX_RAW, 0);
    for (char **part = parts + (*parts != NULL); part[0] && part[1]; part += 2) {
        const gboolean pack = *part[1] == '<' && g_str_has_suffix(part[1], ">");
        g_autofree char *value = g_strndup(part[1] + pack, strlen(part[1]) - (pack ? 2 : 0));
        g_autofree char *pattern = g_strdup_printf("(?<!::)\\b%s\\b(?!::.*<)(\\.\\.\\.)?", part[0]);
        g_autoptr(GRegex) parameter = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
        g_autofree char *before = name;
        name = g_regex_replace_literal(parameter, before, -1, 0, value, 0, NULL);
    }
    return name;
}

void gp_nvrtc_pure_virtuals(const char *message, GPtrArray *names) {
    g_autoptr(GRegex) pure =
        pattern("function \"(.*)\" (is a pure virtual function|has no overrider)");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pure, message, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *instance = with_template_arguments(name);
        gp_strings_add(names, "%s", instance);
    }
}

char *gp_nvrtc_plain_types(const char *text) {
    return replaced(text, "__nv_bool", "bool");
}

unsigned gp_ptxas_error(const char *line, char **text) {
    g_autofree char *number =
        capture("^ptxas .*, line (\\d+); (?:error|fatal) *: (.*)", line, text);
    return number_in(number);
}

char *gp_ptxas_messages(const char *report, const char *ptx) {
    enum { MOST_LOCATED = 20 };
    g_auto(GStrv) lines = g_strsplit(report, "\n", 0);
    GString *log = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        g_autofree char *text = NULL;
        const unsigned number = gp_ptxas_error(*line, &text);
        g_autoptr(GPtrArray) sources =
            number && line - lines < MOST_LOCATED ? gp_ptx_sources_of(ptx, number) : NULL;
        if (!sources || !sources->len)
            g_string_append_printf(log, "%s\n", *line);
        for (guint i = 0; sources && i < sources->len; i++) {
            const gp_location *at = sources->pdata[i];
            if (i == 0)
                g_string_append_printf(log, "%s(%u): error: ptxas: %s\n", at->file, at->line, text);
            else
                g_string_append_printf(log, "  inlined at line %u of %s\n", at->line, at->file);
        }
    }
    return g_string_free(log, FALSE);
}

unsigned gp_ptxas_spills(const char *report, const char *function) {
    g_autofree char *heading = g_strdup_printf("Function properties for %s\n", function);
    const char *properties = strstr(report, heading);
    const char *stores = properties ? strstr(properties, "stack frame,") : NULL;
    return stores ? number_in(stores + strlen("stack frame,")) : 0;
}

gp_link_refusal gp_nvjitlink_refusal(const char *log) {
    if (strstr(log, "bad input") && strstr(log, "libcudadevrt.a"))
        return GP_REFUSAL_NO_DEVICE_RUNTIME;
    if (!strstr(log, "too much"))
        return GP_REFUSAL_OTHER;
    return strstr(log, "constant") ? GP_REFUSAL_CONSTANT_MEMORY : GP_REFUSAL_SHARED_MEMORY;
}

char *gp_over_register_cap(const char *log, unsigned *cap) {
    char *callee = NULL;
    g_autofree char *count =
        capture("max regcount of (\\d+) calls function '([^']+)'", log, &callee);
    *cap = number_in(count);
    return callee;
}

gboolean gp_nvjitlink_is_noise(const char *line) {
    return g_str_has_prefix(line, "ERROR NVJITLINK") ||
           strstr(line, "cannot be statically determined");
}
