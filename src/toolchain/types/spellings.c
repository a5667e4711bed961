#include "toolchain/types/spellings.h"

#include "base/containers.h"
#include "toolchain/names.h"
#include "toolchain/types/layout.h"

#include <string.h>

GPtrArray *gp_signature_types(const char *spelling) {
    GPtrArray *types = gp_strings_new();
    for (const char *end = strchr(spelling, '{'); end; end = strchr(end + 1, '{')) {
        const char *start = end;
        for (int depth = 0; start > spelling && (depth > 0 || !strchr("(,}", start[-1])); start--)
            depth += !!strchr(">)", start[-1]) - !!strchr("<(", start[-1]);
        start += strspn(start, " ");
        start += g_str_has_prefix(start, "const ") ? strlen("const ") : 0;
        g_autoptr(GString) type = g_string_new_len(start, MAX(end - start, 0));
        g_string_replace(type, "<unnamed>::", "", 0);
        gp_strings_add(types, "%s", type->str);
    }
    return types;
}

static void *compile_fixed_type(G_GNUC_UNUSED void *nothing) {
    return g_regex_new("^(?:(?:const|volatile|__restrict__|signed|unsigned|bool|wchar_t|"
                       "char(?:8|16|32)_t|__u?int128(?:_t)?|dim3|void|__half2?|__nv_bfloat162?|"
                       "plugin_index|"
                       "(?:u?(?:char|short|int|long|longlong)|float|double)(?:[1-4](?:_\\d+a)?)?|"
                       "\\d+)\\b|plugin_ref<.*>|\\W)*+$",
                       G_REGEX_RAW, 0, NULL);
}

gboolean gp_spelling_has_layout(const char *spelling) {
    static GOnce fixed_type = G_ONCE_INIT;
    g_autoptr(GPtrArray) types = gp_signature_types(spelling);
    for (guint i = 0; i < types->len; i++) {
        if (!g_regex_match(g_once(&fixed_type, compile_fixed_type, NULL), types->pdata[i], 0, NULL))
            return TRUE;
    }
    return FALSE;
}

gboolean gp_spelling_is_class(const char *spelling) {
    const char *arguments_end = strrchr(spelling, '>');
    return !strchr(arguments_end ? arguments_end : spelling, '*') &&
           gp_spelling_has_layout(spelling);
}

static void *compile_qualifiers(G_GNUC_UNUSED void *nothing) {
    return g_regex_new("\\b(const|volatile|mutable|__restrict__)\\b|(?<=\\bunsigned) int\\b| ",
                       G_REGEX_RAW, 0, NULL);
}

char *gp_spelling_unqualified(const char *spelling) {
    static GOnce qualifiers = G_ONCE_INIT;
    g_autofree char *type = gp_interface_type(spelling);
    g_autofree char *canonical = gp_canonical_type_name(type);
    return g_regex_replace_literal(g_once(&qualifiers, compile_qualifiers, NULL), canonical, -1, 0,
                                   "", 0, NULL);
}
