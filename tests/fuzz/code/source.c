// Any text can be looked at as a source, as a compiler's log and as a pair of names.
#include "fuzz.h"

#include "toolchain/compiler/doubts.h"
#include "toolchain/compiler/mistakes.h"
#include "toolchain/compiler/prefix.h"
#include "toolchain/compiler/qualifiers.h"
#include "toolchain/diagnostics.h"
#include "toolchain/names.h"
#include "toolchain/nvidia_log.h"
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

static void choose_compiler(char *text) {
    // No header is read: a path could name any file of the machine's.
    g_strdelimit(text, "/", '|');
    plugin_load_options options = {0};
    g_autoptr(GPtrArray) interfaces = g_ptr_array_new();
    const gp_source source = {
        .name = (char *)"a", .text = text, .options = &options, .interfaces = interfaces};
    g_autoptr(gp_includes) includes = gp_includes_read(&source, 0);
    g_auto(gp_doubts) doubts = gp_find_doubts(includes);
    g_free(gp_precompiled_prefix(includes));
    gp_is_plain_mistake("a(1): error: expected a \";\"\n", includes);
    g_autofree char *marked = g_strconcat("# 1 \"/a.cu\"\n", text, NULL);
    g_autofree char *qualified = gp_add_qualifiers(marked, PLUGIN_STRINGS("f", "operator+"), NULL);
    g_assert_true(strlen(qualified) >= strlen(marked));
}

static void read_log(const char *log) {
    char path[] = "/a.cu";
    char text[] = "__device__ float gelu(float x);";
    plugin_load_options options = {0};
    const gp_source source = {.name = path, .path = path, .text = text, .options = &options};
    const plugin_pair *exports = PLUGIN_PAIRS({"gelo", "float(float)"}, {"gelu", "rule"});
    const gp_log_context context = {.source = &source, .exports = exports};
    g_autoptr(GArray) errors = gp_read_compile_log(log, &context, FALSE);
    g_assert_true(errors->len || !log[strspn(log, "\n")]);
    g_array_unref(gp_read_compile_log(log, &context, TRUE));
    g_autoptr(GPtrArray) names = gp_strings_new();
    gp_nvcc_host_names(log, names);
    g_free(gp_first_objection(log));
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
    g_assert_true(gp_spelt_sizes_agree(first, "a", first, "b", NULL));
    g_autofree char *difference = NULL;
    const gboolean agree = gp_spelt_sizes_agree(first, "a", second, "b", &difference);
    g_assert_true(agree == !difference);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    read_tokens(text);
    read_log(text);
    read_names(text);
    choose_compiler(text);
    return 0;
}
