#include "toolchain/compiler/run.h"

#include "toolchain/compiler/jobs.h"
#include "toolchain/compiler/system_names.h"
#include "toolchain/names.h"
#include "toolchain/source/lexer.h"
#include "toolchain/types/probes.h"

#include <string.h>

gp_recipe gp_recipe_load(GVariant *entry) {
    const gp_recipe recipe = {(gp_compiler)gp_get_number(entry, "compiler"),
                              gp_get_number(entry, "by_name") != 0,
                              g_strdup(gp_get_text(entry, "prefix")), gp_strings_new()};
    g_autofree const char **qualified = gp_get_texts(entry, "qualified");
    for (const char **name = qualified; *name; name++)
        gp_strings_add(recipe.qualified, "%s", *name);
    return recipe;
}

void gp_recipe_store(const gp_recipe *recipe, GVariantDict *entry) {
    gp_put_number(entry, "compiler", recipe->compiler);
    gp_put_number(entry, "by_name", recipe->by_name != FALSE);
    gp_put_text(entry, "prefix", recipe->prefix);
    gp_put_texts(entry, "qualified", gp_strings_vector(recipe->qualified));
}

void gp_recipe_clear(gp_recipe *recipe) {
    g_clear_pointer(&recipe->prefix, g_free);
    g_clear_pointer(&recipe->qualified, g_ptr_array_unref);
}

void gp_add_assembler_options(const gp_source *source, GPtrArray *options) {
    if (!source->ours)
        gp_strings_add(options, source->options->debug ? "-g" : "-lineinfo");
    const unsigned cap = source->options->max_registers;
    if (cap || !source->dispatcher)
        gp_strings_add(options, "-maxrregcount=%u", cap ? cap : GP_PLUGIN_REGISTERS);
    // The assembler's own constants would use up the bank that all plugins share.
    if (!source->dispatcher)
        gp_strings_add(options, "--disable-optimizer-constants");
    g_auto(gp_flags) flags = {0};
    gp_flags_of(source, &flags, NULL);
    g_ptr_array_extend_and_steal(options, g_steal_pointer(&flags.assembler));
}

static GVariant *shared_fields(const gp_run *run) {
    const gp_source *source = run->source;
    const gboolean types = run->product == GP_PRODUCT_TYPES;
    g_autofree char *suffix =
        run->tag ? g_strdup_printf(GP_SUFFIX_START "%.*s", GP_TAG_LENGTH, run->tag) : g_strdup("");
    g_autoptr(GPtrArray) assemble = gp_strings_new();
    gp_strings_add(assemble, "-arch=%s", run->toolchain->architecture);
    if (!types)
        gp_add_assembler_options(source, assemble);
    GVariantDict job;
    g_variant_dict_init(&job, NULL);
    gp_put_text(&job, "suffix", suffix);
    gp_put_number(&job, "shared", source->dispatcher != FALSE);
    gp_put_number(&job, "constants_in_homes", source->constants_in_homes != FALSE);
    gp_put_texts(&job, "held", (const char *const *)source->held_functions);
    gp_put_texts(&job, "share", source->dispatcher ? NULL : source->options->share);
    gp_put_number(&job, "rewrite",
                  run->wrapper || types || source->partial
                      ? GP_REWRITE_NOTHING
                      : gp_toolchain_rewrite(run->toolchain, source));
    gp_put_number(&job, "lto", run->product == GP_PRODUCT_LTO_IR);
    gp_put_number(&job, "types", types != FALSE);
    gp_put_number(&job, "keep_ptx", source->keep_ptx != FALSE);
    gp_put_texts(&job, "assemble", gp_strings_vector(assemble));
    return gp_message_end(&job);
}

static GPtrArray *shared_options(const gp_run *run, const gp_flags *flags) {
    const gp_source *source = run->source;
    GPtrArray *options = gp_strings_new();
    // With a virtual one, nvcc would check its PTX with ptxas, and write no LTO-IR.
    gp_strings_add(options, "-arch=%s_%s", gp_is_nvcc(run->recipe->compiler) ? "sm" : "compute",
                   run->toolchain->architecture + strlen("sm_"));
    gp_strings_add(options, "-rdc=true");
    gp_strings_add(options, "-std=%s", gp_source_standard(source));
    // Line information for the library's own kernels would triple what every link and load has to
    // read.
    if (source->options->debug || run->product == GP_PRODUCT_TYPES)
        gp_strings_add(options, "-G");
    else if (!source->ours)
        gp_strings_add(options, "-lineinfo");
    if (run->product == GP_PRODUCT_TYPES)
        gp_strings_add(options, "-w");
    if (run->product == GP_PRODUCT_LTO_IR)
        gp_strings_add(options, "-dlto");
    if (source->options->fast_math)
        gp_strings_add(options, "-use_fast_math");
    for (guint i = 0; i < flags->compiler->len; i++)
        gp_strings_add(options, "%s", (const char *)flags->compiler->pdata[i]);
    return options;
}

// Macros that configure the system's headers, or that those define themselves, stay in force.
static void add_ordinary_macro(GPtrArray *names, const char *definition) {
    size_t length = 0;
    while (gp_is_identifier_char(definition[length]))
        length++;
    g_autofree char *name = g_strndup(definition, length);
    if (length && *name != '_' && !g_str_has_prefix(name, "GPUPLUG_") &&
        !g_str_equal(name, "NDEBUG") && !gp_is_among(name, gp_system_macros))
        g_ptr_array_add(names, g_steal_pointer(&name));
}

static void add_macros_of_header(GPtrArray *names, const char *path, size_t size_limit) {
    g_autofree char *text = gp_read_text(path, size_limit, NULL);
    g_autoptr(GArray) tokens = gp_lex(text ? text : "");
    GP_EACH(const gp_token, t, tokens) {
        g_autofree char *copy = NULL;
        g_autoptr(GArray) words = t->kind == GP_TOKEN_DIRECTIVE ? gp_lex_directive(t, &copy) : NULL;
        if (words && words->len >= 2 && gp_token_is((const void *)words->data, "define"))
            add_ordinary_macro(names, g_array_index(words, gp_token, 1).start);
    }
}

// Repeats a -D or a -U as a directive, and passes over any other argument.
static void write_as_directive(GString *text, const char *argument) {
    if (!g_str_has_prefix(argument, "-D") && !g_str_has_prefix(argument, "-U"))
        return;
    const char *name = argument + strlen("-D");
    const char *value = strchr(name, '=');
    g_string_append_printf(text, "#undef %.*s\n", (int)strcspn(name, "(="), name);
    if (argument[1] == 'D')
        g_string_append_printf(text, "#define %.*s %s\n", (int)strcspn(name, "="), name,
                               value ? value + 1 : "1");
}

char *gp_shield_headers(const gp_toolchain *toolchain, const gp_source *source, const char *headers,
                        gboolean nvrtc) {
    g_auto(gp_flags) flags = {0};
    gp_flags_of(source, &flags, NULL);
    if (!nvrtc)
        g_ptr_array_extend_and_steal(flags.preprocessor, g_steal_pointer(&flags.host));
    const char *const *arguments = gp_strings_vector(flags.preprocessor);
    g_autoptr(GPtrArray) names = gp_strings_new();
    for (const char *const *each = arguments; *each; each++) {
        if (g_str_has_prefix(*each, "-D"))
            add_ordinary_macro(names, *each + strlen("-D"));
        else if (!nvrtc && g_str_equal(*each, "-include") && g_path_is_absolute(each[1]))
            add_macros_of_header(names, each[1], toolchain->limits.source_bytes);
    }
    GString *text = g_string_new(NULL);
    for (const char *const *name = gp_strings_vector(names); *name; name++) {
        if (!nvrtc)
            g_string_append_printf(text, "#pragma push_macro(\"%s\")\n", *name);
        g_string_append_printf(text, "#undef %s\n", *name);
    }
    g_string_append(text, headers);
    for (const char *const *name = gp_strings_vector(names); !nvrtc && *name; name++)
        g_string_append_printf(text, "#pragma pop_macro(\"%s\")\n", *name);
    for (; nvrtc && *arguments; arguments++) // it has no pop_macro
        write_as_directive(text, *arguments);
    return g_string_free(text, FALSE);
}

GVariant *gp_run_compiler(const gp_run *run, GError **error) {
    g_auto(gp_flags) flags = {0};
    if (!gp_flags_of(run->source, &flags, error))
        return NULL;
    const gboolean types = run->product == GP_PRODUCT_TYPES;
    g_autoptr(GPtrArray) preprocessor = gp_strings_new();
    // A source must not see that it is compiled with -G, or it could lay its types out otherwise.
    if (types && !run->source->options->debug)
        gp_strings_add(preprocessor, "-U__CUDACC_DEBUG__");
    if (run->wrapper)
        gp_strings_add(preprocessor, "-DGPUPLUG_WRAPPER=%s", run->wrapper);
    gp_source_add_arguments(run->source, preprocessor);
    g_ptr_array_extend_and_steal(preprocessor, g_steal_pointer(&flags.preprocessor));
    g_autoptr(GVariant) fields = shared_fields(run);
    g_autoptr(GPtrArray) options = shared_options(run, &flags);
    const gboolean nvrtc = !gp_is_nvcc(run->recipe->compiler);
    g_autofree char *ours =
        g_strconcat(nvrtc ? "#include <prelude.cuh>\n" : "", "#include <gpuplug/device.cuh>\n",
                    types ? GP_PROBES_HEADER : "", NULL);
    g_autofree char *headers = gp_shield_headers(run->toolchain, run->source, ours, nvrtc);
    const gp_compile_job job = {run, &flags, headers, fields, options, preprocessor};
    return (nvrtc ? gp_run_nvrtc : gp_run_nvcc)(&job, error);
}
