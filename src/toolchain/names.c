#include "toolchain/names.h"

#include "base/words.h"

#include <gpuplug/common.h>
#include <gpuplug/detail/abi.h>
#include <stdlib.h>
#include <string.h>

// The C++ ABI's demangler, whose header C cannot include.
char *cxa_demangle(const char *symbol, char *buffer, size_t *length,
                   int *status) __asm__("__cxa_demangle");

char *gp_without_suffix(const char *symbol) {
    const char *suffix = strstr(symbol, GP_SUFFIX_START);
    return suffix ? g_strndup(symbol, (size_t)(suffix - symbol)) : g_strdup(symbol);
}

// nvcc puts "__nv_static_N_", N characters that stand for the file, and "_" before a static.
const char *gp_skip_static_prefix(const char *symbol) {
    if (!g_str_has_prefix(symbol, "__nv_static_"))
        return symbol;
    char *rest = NULL;
    const size_t length = g_ascii_strtoull(symbol + strlen("__nv_static_"), &rest, 10);
    return length < strlen(rest) && length + 2 < strlen(rest) ? rest + length + 2 : symbol;
}

static void *compile_added_scopes(G_GNUC_UNUSED void *nothing) {
    return g_regex_new("_INTERNAL_\\w+::|_GLOBAL__N_\\w+::|\\(anonymous namespace\\)::|" //
                       GP_WRAPPER_START "[0-9a-f]{12}(::|_names::|_)",
                       G_REGEX_RAW, 0, NULL);
}

// The compiler abbreviates `std` after a static's own namespace, where the C++ ABI does not allow
// it.
static char *spell_out_std(const char *symbol) {
    char *name = NULL;
    const size_t length =
        g_str_has_prefix(symbol, "_ZN") ? g_ascii_strtoull(symbol + strlen("_ZN"), &name, 10) : 0;
    if (!length || length > strlen(name) || !g_str_has_prefix(name + length, "St"))
        return g_strdup(symbol);
    return g_strdup_printf("%.*s3std%s", (int)(name + length - symbol), symbol,
                           name + length + strlen("St"));
}

char *gp_demangle(const char *symbol) {
    static GOnce added_scopes = G_ONCE_INIT;
    g_autofree char *bare = gp_without_suffix(gp_skip_static_prefix(symbol));
    g_autofree char *valid = spell_out_std(bare);
    char *demangled = g_str_has_prefix(bare, "_Z") ? cxa_demangle(valid, NULL, NULL, NULL) : NULL;
    char *name = g_regex_replace_literal(g_once(&added_scopes, compile_added_scopes, NULL),
                                         demangled ? demangled : bare, -1, 0, "", 0, NULL);
    free(demangled);
    return name;
}

// Users' code may reopen `cuda` or `thrust`, but that does not put it in the inline namespace that
// carries the library's version. runtime_kernels/std declares thrust::device.
static void *compile_library_scopes(G_GNUC_UNUSED void *nothing) {
    return g_regex_new("^(cuda::(\\w+::)*__\\d+::|thrust::THRUST_\\w+::|cub::CUB_\\w+::|"
                       "cooperative_groups::__v\\d+::|gpuplug::detail::|thrust::device$)",
                       G_REGEX_RAW, 0, NULL);
}

gboolean gp_is_library_name(const char *demangled) {
    static GOnce library_scopes = G_ONCE_INIT;
    return g_regex_match(g_once(&library_scopes, compile_library_scopes, NULL), demangled, 0, NULL);
}

static void *compile_compilers_names(G_GNUC_UNUSED void *nothing) {
    return g_regex_new("^(\\.|\\$str|\\$_|__unnamed_\\d|__const_\\$|__cudart_(i2opi|sin_cos)_)",
                       G_REGEX_RAW, 0, NULL);
}

gboolean gp_is_compilers_name(const char *symbol) {
    static GOnce compilers_names = G_ONCE_INIT;
    return g_regex_match(g_once(&compilers_names, compile_compilers_names, NULL), symbol, 0, NULL);
}

gboolean gp_is_device_runtime(const char *symbol) {
    return g_str_has_prefix(symbol, "__cudaCDP") ||
           (g_str_has_prefix(symbol, "cuda") && g_ascii_isupper(symbol[strlen("cuda")]));
}

gboolean gp_is_drivers_name(const char *name) {
    return name[0] == '.' || g_str_has_prefix(name, "__") || gp_is_device_runtime(name) ||
           g_str_equal(name, "vprintf") || g_str_equal(name, "malloc") || g_str_equal(name, "free");
}

gboolean gp_is_slot_stand_in(const char *symbol) {
    return g_str_has_prefix(symbol, "_ZN7gpuplug6detail8resolvedI") && strstr(symbol, "7missingE");
}

// Where the bracketed part that ends at `end` starts; `end` itself if there is none.
static const char *before_brackets(const char *start, const char *end, char open, char close) {
    int depth = 0;
    for (const char *c = end; c > start && (depth || c[-1] == close); c--) {
        depth += (c[-1] == close) - (c[-1] == open);
        if (!depth)
            return c - 1;
    }
    return end;
}

char *gp_without_signature(const char *demangled) {
    const char *start = demangled + (g_str_has_prefix(demangled, "void ") ? strlen("void ") : 0);
    const char *end = before_brackets(start, start + strlen(start), '(', ')');
    return g_strndup(start, (size_t)(end - start));
}

char *gp_last_identifier(const char *name) {
    const char *end = before_brackets(name, name + strlen(name), '(', ')');
    end = before_brackets(name, end, '<', '>');
    const char *start = end;
    while (start > name && gp_is_identifier_char(start[-1]))
        start--;
    return g_strndup(start, (size_t)(end - start));
}

gboolean gp_equal_but_for_spaces(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " \t");
        b += strspn(b, " \t");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static const char *skip_layout(const char *c) {
    const char *end = *c == '{' ? strchr(c, '}') : NULL;
    return end ? end + 1 : c;
}

char *gp_interface_type(const char *spelling) {
    GString *type = g_string_new(NULL);
    for (const char *c = skip_layout(spelling); *c; c = skip_layout(c + 1))
        g_string_append_c(type, *c);
    return g_string_free(type, FALSE);
}

// Patterns and their replacements, which apply in this order.
static const plugin_pair integer_rules[] = {
    {"\\b(\\d+)[uUlL]+\\b", "\\1"},
    {"\\b(long) long\\b", "\\1"},
    {"\\b(short|long) unsigned\\b", "unsigned \\1"},
    {"\\b(short|long|unsigned) int\\b", "\\1"},
    {"\\bsigned (?!char)", ""},
};

static void *compile_integer_rules(G_GNUC_UNUSED void *nothing) {
    static GRegex *patterns[G_N_ELEMENTS(integer_rules)];
    for (size_t i = 0; i < G_N_ELEMENTS(integer_rules); i++)
        patterns[i] = g_regex_new(integer_rules[i].name, G_REGEX_RAW, 0, NULL);
    return (void *)patterns;
}

// Writes integer types and constants in one way, where "long unsigned int" and "3UL" have several.
static char *with_plain_integers(const char *type) {
    static GOnce compiled = G_ONCE_INIT;
    GRegex *const *patterns = (GRegex **)g_once(&compiled, compile_integer_rules, NULL);
    char *plain = g_strdup(type);
    for (size_t i = 0; i < G_N_ELEMENTS(integer_rules); i++) {
        g_autofree char *before = plain;
        plain = g_regex_replace(patterns[i], before, -1, 0, integer_rules[i].value, 0, NULL);
    }
    return plain;
}

gboolean gp_is_same_type(const char *a, const char *b) {
    if (gp_equal_but_for_spaces(a, b))
        return TRUE;
    if (!strchr(a, '<') || !strchr(b, '<'))
        return FALSE;
    g_autofree char *first = with_plain_integers(a);
    g_autofree char *second = with_plain_integers(b);
    return gp_equal_but_for_spaces(first, second);
}

guint64 gp_interface_hash(const char *spelling) {
    guint64 hash = GPUPLUG_HASH_START;
    for (const char *c = skip_layout(spelling); *c; c = skip_layout(c + 1))
        hash = GPUPLUG_HASH_STEP(hash, *c);
    return hash;
}

static char *describe_layout(const char *braces, const char *where) {
    char *comma = NULL;
    const guint64 size = g_ascii_strtoull(braces + 1, &comma, 10);
    return g_strdup_printf("size %" G_GUINT64_FORMAT " and alignment %" G_GUINT64_FORMAT " in %s",
                           size, g_ascii_strtoull(comma + (*comma == ','), NULL, 10), where);
}

gboolean gp_spelt_sizes_agree(const char *a, const char *a_name, const char *b, const char *b_name,
                              char **difference) {
    const char *const start = a;
    // The two texts spell the same types in the same order, though host compilers may word them
    // otherwise.
    while (*a && *b) {
        a += strcspn(a, "{,");
        b += strcspn(b, "{,");
        const size_t length = (size_t)(skip_layout(a) - a);
        if (length && *b == '{' && strncmp(a, b, length) != 0) {
            if (difference) {
                g_autofree char *before = g_strndup(start, (size_t)(a - start));
                g_autofree char *type = gp_last_identifier(before);
                g_autofree char *first = describe_layout(a, a_name);
                g_autofree char *second = describe_layout(b, b_name);
                *difference = g_strdup_printf("%s has %s, but %s", type, first, second);
            }
            return FALSE;
        }
        if (*a == '{' || *b == '{') {
            const char *const was_a = a;
            const char *const was_b = b;
            a = skip_layout(a);
            b = skip_layout(b);
            if (a == was_a && b == was_b)
                break;
        } else {
            a += *a != '\0';
            b += *b != '\0';
        }
    }
    return TRUE;
}
