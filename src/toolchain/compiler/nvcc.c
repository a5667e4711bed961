#include "base/error.h"
#include "toolchain/compiler/jobs.h"
#include "toolchain/compiler/qualifiers.h"
#include "toolchain/names.h"
#include "toolchain/source/includes.h"
#include "toolchain/source/lexer.h"

#include <string.h>

#define QUOTED "\"[^\"\\n]+\""
#define HAS_INCLUDE "__has_include\\s*\\(\\s*+\\K"
#define QUESTION "GPUPLUG_WHICH_HEADER_"

// A place where the unit names a header by a string or by a macro.
typedef struct header_name {
    const char *start, *end;
    const char *directive, *directive_end;
    const char *condition; // a true one of the directive's kind, or "" for another directive
    char *name;            // NULL until the preprocessor has told what the macro gives
} header_name;

static void clear_header_name(void *data) {
    g_free(((header_name *)data)->name);
}

static const char *condition_like(const gp_token *kind) {
    return gp_token_is(kind, "if") ? "#if 1" : gp_token_is(kind, "elif") ? "#elif 1" : "";
}

static void find_names_in(const gp_token *t, GArray *names) {
    g_autofree char *copy = NULL;
    g_autoptr(GArray) words = gp_lex_directive(t, &copy);
    const gp_token *kind = words->len ? &g_array_index(words, gp_token, 0) : t;
    const char *condition = condition_like(kind);
    // A string in a condition can only be on its way to __has_include.
    const char *pattern = *condition ? HAS_INCLUDE "((?:" QUOTED "|[^()]|\\((?1)?\\))++)|" QUOTED
                          : gp_token_is(kind, "include") ? "^.*?include\\s*+\\K(?:" QUOTED "|.+)"
                                                         : NULL;
    if (!pattern)
        return;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(regex, t->start, t->length, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int start = 0;
        int end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        header_name found = {t->start + start,     t->start + end, t->start,
                             t->start + t->length, condition,      NULL};
        if (*found.start == '"')
            found.name = g_strndup(found.start + 1, strcspn(found.start + 1, "\""));
        if (*found.start != '<')
            g_array_append_val(names, found);
    }
}

static GArray *find_names(const gp_run *run) {
    GArray *names = g_array_new(FALSE, FALSE, sizeof(header_name));
    g_array_set_clear_func(names, clear_header_name);
    g_autoptr(GArray) tokens = gp_lex(run->source->path ? run->unit : "");
    GP_EACH(const gp_token, t, tokens) {
        if (t->kind == GP_TOKEN_DIRECTIVE)
            find_names_in(t, names);
    }
    return names;
}

// The unit does not lie where the source does, so the name of a file beside that becomes its path.
// An include path would offer those files to <...> or to every other header too. With `asking`, a
// directive with an unknown name becomes an #error, which is reported in a file of that name.
static void append_with_paths(GString *out, const gp_run *run, const GArray *names,
                              gboolean asking) {
    g_autofree char *directory = g_path_get_dirname(gp_source_label(run->source));
    const char *copied = run->unit;
    size_t directive_at = 0;
    for (guint i = 0; i < names->len; i++) {
        const header_name *n = &g_array_index(names, header_name, i);
        if (n->start < copied)
            continue;
        if (n->directive >= copied) {
            g_string_append_len(out, copied, n->directive - copied);
            copied = n->directive;
            directive_at = out->len;
        }
        g_autofree char *path =
            n->name && *n->name != '/' ? g_build_filename(directory, n->name, NULL) : NULL;
        if (asking && !n->name) {
            g_string_truncate(out, directive_at);
            g_string_append_printf(out, "%s\n#line 1 \"/\"\n#line 1 %.*s\n#error " QUESTION "%u",
                                   n->condition, (int)(n->end - n->start), n->start, i);
            copied = n->directive_end;
        } else if (path && g_file_test(path, G_FILE_TEST_EXISTS) &&
                   !g_file_test(path, G_FILE_TEST_IS_DIR)) {
            g_string_append_len(out, copied, n->start - copied);
            g_string_append_printf(out, strchr(path, '"') ? "<%s>" : "\"%s\"", path);
            for (copied = n->start; copied < n->end; copied++)
                g_string_append(out, *copied == '\n' ? "\\\n" : "");
        }
    }
    g_string_append(out, copied);
}

static char *write_unit(const gp_compile_job *job, const GArray *names, gboolean asking) {
    const gp_source *source = job->run->source;
    GString *unit = g_string_new(job->headers);
    append_with_paths(unit, job->run, names, asking);
    const char *const *kernels = source->dispatcher ? source->options->kernels : NULL;
    for (guint i = 0; kernels && kernels[i]; i++)
        g_string_append_printf(unit, "\n__device__ auto " GP_KERNEL_VARIABLE "%u = %s%s;\n", i,
                               *kernels[i] == '&' ? "" : "&", kernels[i]);
    return g_string_free(unit, FALSE);
}

// `step` is the field that asks for a part of nvcc's work, or NULL.
static GVariant *submit(const gp_compile_job *job, const char *unit, const char *step,
                        GError **error) {
    const gp_toolchain *toolchain = job->run->toolchain;
    GVariantDict fields;
    g_variant_dict_init(&fields, job->fields);
    gp_put_text(&fields, "job", "nvcc");
    gp_put_text(&fields, "source", unit);
    if (step)
        gp_put_number(&fields, step, TRUE);
    gp_put_texts(&fields, "options", gp_strings_vector(job->options));
    gp_put_texts(&fields, "host_options", gp_strings_vector(job->preprocessor));
    gp_put_number(&fields, "memory_limit", toolchain->limits.compile_bytes);
    return gp_pool_run(toolchain->pool, &fields, &toolchain->limits,
                       gp_source_label(job->run->source), error);
}

// Learns the names that macros give, one in each run, since a header may define the next one's.
static gboolean ask_for_names(const gp_compile_job *job, GArray *names, GError **error) {
    for (guint i = 0; i < names->len; i++) {
        if (g_array_index(names, header_name, i).name)
            continue;
        g_autofree char *unit = write_unit(job, names, TRUE);
        g_autoptr(GVariant) reply = submit(job, unit, "preprocess", error);
        if (!reply)
            return FALSE;
        const char *log = gp_get_text(reply, "log");
        g_auto(GStrv) parts =
            g_regex_split_simple("^(.*)\\(\\d+\\): error: .*" QUESTION "(\\d+)$", log ? log : "",
                                 G_REGEX_RAW | G_REGEX_MULTILINE, 0);
        const guint64 reached =
            g_strv_length(parts) > 2 ? g_ascii_strtoull(parts[2], NULL, 10) : G_MAXUINT;
        if (reached < i || reached >= names->len || g_array_index(names, header_name, reached).name)
            break;
        i = (guint)reached;
        g_array_index(names, header_name, i).name = g_strdup(parts[1]);
    }
    return TRUE;
}

// The first run on the unit. `includes` gets the places where its headers were looked for.
static GVariant *submit_unit(const gp_compile_job *job, gp_includes *includes, const char *step,
                             GError **error) {
    g_autoptr(GArray) names = find_names(job->run);
    if (!ask_for_names(job, names, error))
        return NULL;
    GP_EACH(const header_name, n, names) {
        g_autofree char *included =
            n->name && *n->name != '/' ? g_strdup_printf("\"%s\"", n->name) : NULL;
        if (included)
            gp_includes_find(includes, includes->texts->pdata[0], included);
    }
    gp_includes_follow(includes);
    g_autofree char *unit = write_unit(job, names, FALSE);
    return submit(job, unit, step, error);
}

// Whether a directive uses one of `macros`, or with `direct` __has_include, on other than <...>.
static gboolean uses_test(const GArray *words, GHashTable *macros, gboolean direct) {
    for (guint i = 1; i < words->len; i++) {
        const gp_token *t = &g_array_index(words, gp_token, i);
        const gboolean called = i + 2 < words->len && gp_token_is(t + 1, "(");
        g_autofree char *word = g_strndup(t->start, t->length);
        if ((g_hash_table_contains(macros, word) ||
             (direct && called && g_str_equal(word, "__has_include"))) &&
            !(called && gp_token_is(t + 2, "<")))
            return TRUE;
    }
    return FALSE;
}

// Whether a condition in the source gets to __has_include through a macro, where the header's name
// is out of append_with_paths()'s reach.
static gboolean hides_a_name(const gp_includes *includes) {
    g_autoptr(GHashTable) macros = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (gboolean grown = TRUE; grown;) {
        grown = FALSE;
        for (guint i = 0; i < includes->texts->len; i++) {
            GP_EACH(const gp_token, t, ((const gp_text *)includes->texts->pdata[i])->tokens) {
                g_autofree char *copy = NULL;
                g_autoptr(GArray) words =
                    t->kind == GP_TOKEN_DIRECTIVE ? gp_lex_directive(t, &copy) : NULL;
                const gp_token *kind =
                    words && words->len > 1 ? &g_array_index(words, gp_token, 0) : NULL;
                if (kind && gp_token_is(kind, "define") && uses_test(words, macros, TRUE))
                    grown |= g_hash_table_add(macros, g_strndup(kind[1].start, kind[1].length));
                else if (kind && !i && *condition_like(kind) && uses_test(words, macros, FALSE))
                    return TRUE;
            }
        }
    }
    return FALSE;
}

// Adds a header of the user's to `includes`, and holds it to the limits.
static gboolean add_header(const gp_toolchain *toolchain, gp_includes *includes, const char *path,
                           size_t depth, GError **error) {
    if (depth > toolchain->limits.include_depth)
        return gp_fail_at(error, PLUGIN_ERROR_LIMIT, GP_IN_FILE(path),
                          "includes nest deeper here than the depth limit of %zu",
                          toolchain->limits.include_depth);
    if (gp_includes_add(includes, path))
        return TRUE;
    g_autofree char *text = gp_read_text(path, toolchain->limits.source_bytes, error);
    return text != NULL;
}

// `includes` was read before the compile, so it shows whether a header was saved meanwhile.
static void put_headers(const gp_toolchain *toolchain, gp_includes *includes, GVariant *reply,
                        GVariantDict *fields) {
    g_autofree const char **toolkit =
        gp_get_texts(gp_pool_toolkit(toolchain->pool), "header_roots");
    g_autofree const char **lines = gp_get_texts(reply, "includes");
    g_autofree const char **headers = gp_get_texts(reply, "headers");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) system = gp_strings_new();
    g_autoptr(GError) refusal = NULL;
    const guint nested = g_strv_length((char **)lines);
    const guint all = nested + g_strv_length((char **)headers);
    for (guint i = 0; i < all && !refusal; i++) {
        const size_t depth = i < nested ? strspn(lines[i], ".") : 0;
        const char *path = i < nested ? lines[i] + depth + 1 : headers[i - nested];
        if (!g_path_is_absolute(path)) // one of ours
            continue;
        if (!gp_is_system_header(path, toolkit))
            add_header(toolchain, includes, path, depth, &refusal);
        else if (g_hash_table_add(seen, (char *)path))
            gp_strings_add(system, "%s", path);
    }
    gp_includes_follow(includes);
    g_variant_dict_remove(fields, "headers");
    gp_put_failure(fields, "refusal", refusal);
    gp_put_texts(fields, "includes", lines);
    gp_put_inputs(fields, includes->inputs);
    gp_put_texts(fields, "system_headers", gp_strings_vector(system));
    gp_put_text(fields, "system_stamp", gp_system_stamp(gp_strings_vector(system)).text);
    gp_put_number(fields, "transient",
                  gp_inputs_changed(includes->inputs, toolchain->limits.source_bytes) != NULL);
}

// A header that is no regular file would block the preprocessor, or feed it for ever.
static gboolean refuse_special_files(const gp_includes *includes, GError **error) {
    GP_EACH(const gp_input, input, includes->inputs) {
        if (!*input->digest.text && g_file_test(input->path, G_FILE_TEST_EXISTS) &&
            !g_file_test(input->path, G_FILE_TEST_IS_DIR) &&
            !g_file_test(input->path, G_FILE_TEST_IS_REGULAR)) {
            g_autofree char *text = gp_read_text(input->path, includes->size_limit, error);
            return text != NULL;
        }
    }
    return TRUE;
}

GVariant *gp_run_nvcc(const gp_compile_job *job, GError **error) {
    const gp_run *run = job->run;
    g_autoptr(gp_includes) includes =
        gp_flags_read_includes(job->flags, run->source, run->toolchain->limits.source_bytes);
    if (!refuse_special_files(includes, error))
        return NULL;
    g_autofree char *directory = g_path_get_dirname(gp_source_label(run->source));
    gp_flags_insert_cuda(job->flags, job->preprocessor, "cuda_runtime.h");
    gp_strings_add(job->preprocessor, "-DGPUPLUG_RUNS_NVCC");
    if (run->source->path && hides_a_name(includes))
        gp_strings_add(job->preprocessor, "-iquote%s", directory);
    for (guint i = 0; i < job->flags->host->len; i++)
        gp_strings_add(job->preprocessor, "%s", (const char *)job->flags->host->pdata[i]);
    if (run->recipe->compiler == GP_NVCC_RELAXED)
        gp_strings_add(job->options, "--expt-relaxed-constexpr");

    const gboolean qualify =
        run->recipe->compiler == GP_NVCC_RELAXED && run->recipe->qualified->len;
    g_autoptr(GVariant) first = submit_unit(job, includes, qualify ? "preprocess" : NULL, error);
    g_autoptr(GVariant) last = first ? g_variant_ref(first) : NULL;
    g_autoptr(GBytes) preprocessed = first && qualify ? gp_get_bytes(first, "output") : NULL;
    if (preprocessed) {
        g_autofree const char **toolkit =
            gp_get_texts(gp_pool_toolkit(run->toolchain->pool), "header_roots");
        g_autofree char *text =
            g_strndup(g_bytes_get_data(preprocessed, NULL), g_bytes_get_size(preprocessed));
        g_autofree char *qualified =
            gp_add_qualifiers(text, gp_strings_vector(run->recipe->qualified), toolkit);
        g_variant_unref(last);
        last = submit(job, qualified, "preprocessed", error);
    }
    if (!last)
        return NULL;
    GVariantDict fields;
    g_variant_dict_init(&fields, last);
    put_headers(run->toolchain, includes, first, &fields);
    return gp_message_end(&fields);
}
