#include "toolchain/compiler/doubts.h"

#include "toolchain/compiler/system_names.h"
#include "toolchain/source/lexer.h"

// Those that runtime_kernels/std has in full, and those that the toolkit itself offers to NVRTC.
static const char agreed_headers[] =
    " assert.h cassert cfloat cinttypes ciso646 climits cmath concepts cstdbool cstddef cstdint "
    "cstdio cstdlib cstring ctime float.h initializer_list inttypes.h iso646.h limits limits.h "
    "math.h new numbers stdalign.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h "
    "sys/types.h time.h type_traits "
    "cooperative_groups.h cuComplex.h cuda.h cuda_bf16.h cuda_fp16.h cuda_fp8.h cuda_runtime.h "
    "cuda_runtime_api.h curand_kernel.h device_launch_parameters.h math_constants.h mma.h "
    "vector_functions.h vector_types.h ";
static const char *const agreed_folders[] = {"cooperative_groups/", "cub/block/", "cub/thread/",
                                             "cub/warp/",           "cuda/",      "gpuplug/"};

// Both define these alike, or neither does.
static const char agreed_macros[] =
    " __cplusplus __CUDACC__ __CUDACC_RDC__ __CUDACC_DEBUG__ __CUDACC_VER_MAJOR__ "
    "__CUDACC_VER_MINOR__ __CUDACC_VER_BUILD__ __CUDA_ARCH__ __CUDA_ARCH_LIST__ CUDART_VERSION "
    "__FILE__ __LINE__ __VA_ARGS__ __host__ __device__ __global__ __shared__ __constant__ "
    "__managed__ __forceinline__ __restrict__ "
    "__linux__ __unix__ __x86_64__ __aarch64__ __LP64__ __CHAR_BIT__ __BYTE_ORDER__ "
    "__ORDER_LITTLE_ENDIAN__ __ORDER_BIG_ENDIAN__ __SIZEOF_INT__ __SIZEOF_LONG__ "
    "__SIZEOF_POINTER__ __SIZEOF_SIZE_T__ "
    "_DEBUG _WIN32 _WIN64 _MSC_VER __APPLE__ __MACH__ __CYGWIN__ __MINGW32__ __HIP__ __HIPCC__ "
    "__HIP_DEVICE_COMPILE__ __OPENCL_VERSION__ "
    "CHAR_BIT SCHAR_MIN SCHAR_MAX UCHAR_MAX CHAR_MIN CHAR_MAX SHRT_MIN SHRT_MAX USHRT_MAX INT_MIN "
    "INT_MAX UINT_MAX LONG_MIN LONG_MAX ULONG_MAX LLONG_MIN LLONG_MAX ULLONG_MAX "
    "M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 "
    "M_SQRT1_2 INFINITY NAN HUGE_VAL HUGE_VALF NULL true false ";

// NVRTC ignores some attributes, and has other types or texts for the rest.
static const char doubtful_words[] =
    " __attribute__ __attribute __declspec gnu no_unique_address _Pragma wchar_t wint_t "
    "__underlying_type underlying_type underlying_type_t __PRETTY_FUNCTION__ __func__ __FUNCTION__ "
    "va_list ";

// These return int for NVRTC, and bool for nvcc.
static const char classifiers[] = " isfinite isinf isnan signbit ";

static const char agreed_pragmas[] = " once unroll nv_diag_suppress nv_diag_default nv_diagnostic ";

typedef struct search {
    gp_includes *includes;
    gp_doubts found;
    GHashTable *tested; // the names in conditions, each with its place
    GHashTable *bodies; // by macro, a GPtrArray of the names in its definitions
    const gp_text *text;
    guint line;
} search;

static void doubt(const search *s, char **reason, const char *verb, const char *what) {
    if (!*reason)
        *reason = g_strdup_printf("%s:%u %s %s", s->text->path, s->line, verb, what);
}

gboolean gp_is_doubtful_macro(const char *name) {
    if (gp_is_among(name, agreed_macros))
        return FALSE;
    return name[0] == '_' || g_str_has_prefix(name, "cuda") || g_str_has_prefix(name, "CUB_") ||
           g_str_has_prefix(name, "CCCL_") || g_str_has_prefix(name, "CUDA_DOUBLE") ||
           g_str_equal(name, "pow") || gp_is_among(name, gp_system_macros);
}

static gboolean is_any(const gp_token *t, const char *words) {
    g_autofree char *text = g_strndup(t->start, t->length);
    return gp_is_among(text, words);
}

// Whether the call of `t` is only tested for truth.
static gboolean is_condition(const gp_token *t, const gp_token *first, const gp_token *end) {
    if (t - first < 2)
        return FALSE;
    if (gp_token_is(t - 1, "!") || (t - first >= 3 && gp_token_is(t - 3, "std")))
        return TRUE;
    const gp_token *after = t + 1;
    for (int depth = 0; after < end && (after == t + 1 || depth); after++)
        depth += gp_token_is(after, "(") - gp_token_is(after, ")");
    if (after + 1 >= end)
        return FALSE;
    const gboolean starts = (gp_token_is(t - 1, "(") && is_any(t - 2, " if while ")) ||
                            (is_any(t - 1, " & | ") && *t[-2].start == *t[-1].start);
    const gboolean joined = is_any(after, " & | ") && *after->start == *after[1].start;
    return (starts && is_any(after, " ) ; ")) ||
           ((joined || gp_token_is(after, "?")) && (starts || is_any(t - 1, " return = ( , ")));
}

// NVRTC can give a bit-field of an enum another sign.
static gboolean is_bit_field(const gp_token *t, const gp_token *first, const gp_token *end) {
    return t - first >= 2 && end - t > 2 && gp_token_is(t, ":") &&
           t[-1].kind == GP_TOKEN_IDENTIFIER && t[-2].kind == GP_TOKEN_IDENTIFIER &&
           t[1].kind == GP_TOKEN_LITERAL && is_any(t + 2, " ; , ") &&
           !is_any(t - 2, " case unsigned int char short long bool uint32_t uint64_t ");
}

// For NVRTC `pow` is a macro, which would rename a field or a function of the user's.
static gboolean is_standard_pow(const gp_token *t, const gp_token *first, const gp_token *end) {
    const gboolean scoped = t - first >= 3 && gp_token_is(t - 1, ":") && gp_token_is(t - 2, ":");
    const gp_token *before = scoped ? t - 3 : t > first ? t - 1 : NULL;
    if (scoped && gp_token_is(before, "std"))
        return TRUE;
    const gboolean starts_macro = before == first + 1 && gp_token_is(first, "define");
    const gboolean named = before && before->kind == GP_TOKEN_IDENTIFIER && !starts_macro &&
                           !is_any(before, " return else do ");
    return !named && t + 1 < end && gp_token_is(t + 1, "(");
}

static void search_code(search *s, const gp_token *t, const GArray *tokens) {
    const gp_token *first = (const void *)tokens->data;
    const gp_token *end = first + tokens->len;
    if (is_bit_field(t, first, end))
        doubt(s, &s->found.code, "has", "a bit-field");
    if (t->kind != GP_TOKEN_IDENTIFIER)
        return;
    g_autofree char *word = g_strndup(t->start, t->length);
    if (gp_is_among(word, doubtful_words) ||
        (gp_is_among(word, classifiers) && !is_condition(t, first, end)) ||
        (g_str_equal(word, "__align__") &&
         (t == first || !is_any(t - 1, " struct class union __shared__ "))))
        doubt(s, &s->found.code, "uses", word);
    else if (g_str_equal(word, "long") && t + 1 < end && gp_token_is(t + 1, "double"))
        doubt(s, &s->found.code, "uses", "long double");
    else if (g_str_equal(word, "pow") && !is_standard_pow(t, first, end))
        doubt(s, &s->found.code, "uses", "the name pow for something of its own");
}

static void search_include(search *s, const gp_token *directive) {
    g_autofree char *included = gp_included_by(directive);
    if (!included) {
        doubt(s, &s->found.header, "includes", "a header that it does not spell out");
        return;
    }
    g_autofree char *name = g_strndup(included + 1, strlen(included) - 2);
    gboolean agreed =
        gp_includes_find(s->includes, s->text, included) || gp_is_among(name, agreed_headers);
    for (size_t i = 0; i < G_N_ELEMENTS(agreed_folders); i++)
        agreed |= g_str_has_prefix(name, agreed_folders[i]);
    if (!agreed)
        doubt(s, &s->found.header, "includes", included);
}

// An #ifndef whose name the next line defines as nothing. It may well start with an underscore.
static gboolean is_guard(const gp_token *directive, const gp_token *name) {
    g_autofree char *copy = NULL;
    g_autoptr(GArray) next =
        directive[1].kind == GP_TOKEN_DIRECTIVE ? gp_lex_directive(directive + 1, &copy) : NULL;
    const gp_token *t = next && next->len >= 2 ? (const void *)next->data : NULL;
    g_autofree char *word = g_strndup(name->start, name->length);
    return t && gp_token_is(t, "define") && gp_token_is(t + 1, word) &&
           (next->len == 2 || (next->len == 3 && gp_token_is(t + 2, "1"))) &&
           !gp_is_among(word, gp_system_macros) && !strstr(word, "CUDA") && !strstr(word, "NV");
}

static void note_definition(search *s, const GArray *tokens) {
    const gp_token *name = &g_array_index(tokens, gp_token, 1);
    char *macro = g_strndup(name->start, name->length);
    GPtrArray *body = g_hash_table_lookup(s->bodies, macro);
    body = body ? g_ptr_array_ref(body) : gp_strings_new();
    g_hash_table_insert(s->bodies, macro, body);
    for (const gp_token *t = name + 1; t < name + tokens->len - 1; t++) {
        search_code(s, t, tokens);
        if (t->kind == GP_TOKEN_IDENTIFIER)
            gp_strings_add(body, "%.*s", (int)t->length, t->start);
    }
}

static void search_directive(search *s, const gp_token *directive, gboolean last) {
    g_autofree char *copy = NULL;
    g_autoptr(GArray) tokens = gp_lex_directive(directive, &copy);
    if (tokens->len < 2)
        return;
    const gp_token *name = (const void *)tokens->data;
    if (g_str_has_prefix(name->start, "include")) {
        search_include(s, directive);
    } else if (gp_token_is(name, "define")) {
        note_definition(s, tokens);
    } else if (gp_token_is(name, "pragma") && !is_any(name + 1, agreed_pragmas)) {
        g_autofree char *what = g_strdup_printf("#pragma %.*s", (int)name[1].length, name[1].start);
        doubt(s, &s->found.code, "uses", what);
    } else if (is_any(name, " if ifdef ifndef elif elifdef elifndef ") &&
               (last || !gp_token_is(name, "ifndef") || !is_guard(directive, name + 1))) {
        for (const gp_token *t = name + 1; t < name + tokens->len; t++) {
            if (t->kind == GP_TOKEN_IDENTIFIER)
                g_hash_table_insert(s->tested, g_strndup(t->start, t->length),
                                    g_strdup_printf("%s:%u", s->text->path, s->line));
        }
    }
}

// A condition also depends on all that its macros stand for.
static void search_conditions(search *s) {
    g_autoptr(GList) tested = g_list_sort(g_hash_table_get_keys(s->tested), (GCompareFunc)strcmp);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const GList *each = tested; each && !s->found.code; each = each->next) {
        g_autoptr(GPtrArray) pending = g_ptr_array_new();
        g_ptr_array_add(pending, each->data);
        for (guint i = 0; i < pending->len && !s->found.code; i++) {
            char *name = pending->pdata[i];
            GPtrArray *body = g_hash_table_lookup(s->bodies, name);
            if (!g_hash_table_add(seen, name))
                continue;
            if (gp_is_doubtful_macro(name))
                s->found.code = g_strdup_printf(
                    "%s tests %s", (const char *)g_hash_table_lookup(s->tested, each->data), name);
            if (body)
                g_ptr_array_extend(pending, body, NULL, NULL);
        }
    }
}

static void search_text(search *s, const gp_text *text) {
    s->text = text;
    for (guint i = 0; i < text->tokens->len; i++) {
        const gp_token *t = &g_array_index(text->tokens, gp_token, i);
        s->line = t->line;
        if (t->kind == GP_TOKEN_DIRECTIVE)
            search_directive(s, t, i + 1 == text->tokens->len);
        else
            search_code(s, t, text->tokens);
    }
}

gp_doubts gp_find_doubts(gp_includes *includes) {
    g_autoptr(GHashTable) tested = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) bodies =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    search s = {.includes = includes, .tested = tested, .bodies = bodies};
    for (guint i = 0; i < includes->texts->len && !s.found.code; i++)
        search_text(&s, includes->texts->pdata[i]);

    g_autoptr(GString) defines = g_string_new(NULL);
    gp_source_write_defines(includes->source, defines);
    g_autoptr(GArray) tokens = gp_lex(defines->str);
    const gp_text given = {(char *)"its defines", defines->str, tokens};
    search_text(&s, &given);
    search_conditions(&s);
    return s.found;
}

void gp_doubts_clear(gp_doubts *doubts) {
    g_free(doubts->code);
    g_free(doubts->header);
}
