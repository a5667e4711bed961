// Any text can be looked at as a source, as a compiler's log and as a pair of names.
#include "fuzz.h"

#include "toolchain/diagnostics.h"
#include "toolchain/names.h"
#include "toolchain/source/host_code.h"
#include "toolchain/source/lexer.h"

#include <string.h>

static void read_tokens(const char *text) {
    g_autoptr(GArray) tokens = gp_lex(text);
    const char *end = text;
    for (guint i = 0; i < tokens->len; i++) {
        const gp_token *token = &g_array_index(tokens, gp_token, i);
        g_assert_true(token->length && token->start >= end);
        g_assert_null(memchr(token->start, 0, token->length));
        end = token->start + token->length;
        g_autofree char *header = gp_included_by(token);
        g_assert_true(!header || strchr(">\"", header[strlen(header) - 1]));
    }
}

static void blank(const char *text) {
    g_autofree char *copy = g_strdup(text);
    gp_blank_host_code(copy, "/a.cu", PLUGIN_STRINGS("1 /a.cu", "4 /a.cu", "9 /a.cu"), NULL);
    for (size_t i = 0; text[i]; i++)
        g_assert_true(copy[i] == text[i] || (copy[i] == ' ' && text[i] != '\n'));
}

static void read_log(const char *log) {
    char path[] = "/a.cu";
    char text[] = "__device__ float gelu(float x);";
    const gp_source source = {.name = path, .path = path, .text = text};
    const plugin_pair *exports = PLUGIN_PAIRS({"gelo", "float(float)"}, {"gelu", "rule"});
    g_autoptr(GPtrArray) places = gp_strings_new();
    g_autoptr(GArray) errors = gp_read_compile_log(log, &source, exports, FALSE, places);
    g_assert_true(errors->len || !log[strspn(log, "\n")]);
    g_array_unref(gp_read_compile_log(log, &source, exports, TRUE, NULL));
}

// The names are the first line, and the rest.
static void read_names(const char *text) {
    const size_t length = strcspn(text, "\n");
    g_autofree char *first = g_strndup(text, length);
    const char *second = text + length + (text[length] != '\0');
    g_autofree char *demangled = gp_demangle(first);
    g_autofree char *name = gp_without_signature(demangled);
    g_autofree char *identifier = gp_last_identifier(demangled);
    g_assert_true(strstr(demangled, name) && strstr(demangled, identifier));
    g_autofree char *type = gp_interface_type(first);
    g_assert_true(strchr(type, '{') || gp_interface_hash(type) == gp_interface_hash(first));
    g_assert_true(gp_equal_but_for_spaces(first, second) == gp_equal_but_for_spaces(second, first));
    g_assert_true(gp_layouts_agree(first, "a", first, "b", NULL));
    g_autofree char *difference = NULL;
    const gboolean agree = gp_layouts_agree(first, "a", second, "b", &difference);
    g_assert_true(agree == !difference);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    read_tokens(text);
    blank(text);
    read_log(text);
    read_names(text);
    return 0;
}
