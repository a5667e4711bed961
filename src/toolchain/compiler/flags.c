#include "toolchain/compiler/flags.h"

#include "base/error.h"
#include "toolchain/compiler/system_names.h"

#define SAFE_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_=+.,/:"

typedef enum destination { MACRO, DIRECTORY, HEADER, HOST, ASSEMBLER } destination;

typedef struct option {
    const char *name, *long_name;
    destination to;
} option;

// nvcc's options whose values do not pass through it.
static const option diverted[] = {
    {"-D", "--define-macro", MACRO},           {"-U", "--undefine-macro", MACRO},
    {"-I", "--include-path", DIRECTORY},       {"-isystem", "--system-include", DIRECTORY},
    {"-include", "--pre-include", HEADER},     {"-Xcompiler", "--compiler-options", HOST},
    {"-Xptxas", "--ptxas-options", ASSEMBLER},
};

// The host compiler's options for macros and headers.
static const option of_host[] = {
    {"-D", "--define-macro", MACRO},
    {"-U", "--undefine-macro", MACRO},
    {"-I", "--include-directory", DIRECTORY},
    {"-isystem", "-isystem", DIRECTORY},
    {"-iquote", "-iquote", DIRECTORY},
    {"-idirafter", "--include-directory-after", DIRECTORY},
    {"-include", "--include", HEADER},
    {"-imacros", "--imacros", HEADER},
};

// With these, nvcc and ptxas succeed without writing any code.
#define ONLY_PRINT " -V --version -h --help -arch-ls --list-gpu-arch -code-ls --list-gpu-code "

static const struct {
    const char *names, *advice;
} refused[] = {
    {" -o --output-file -c --compile -dc -dw -dlink -lib -shared -run -ptx --ptx -cubin --cubin "
     "-fatbin --fatbin -ltoir -dlto -E -M -MM -MD -MMD -MF -x -rdc --relocatable-device-code "
     "-dryrun --dryrun -optf --options-file -cuda --cuda -optix-ir --optix-ir --ltoir --preprocess "
     "--generate-dependencies --generate-nonsystem-dependencies --device-link --lib --run "
     "-clean --clean-targets -fdevice-syntax-only --fdevice-syntax-only ",
     "gpuplug chooses what the compiler reads and writes"},
    {ONLY_PRINT, "nothing would be compiled"},
    {" -arch --gpu-architecture -code --gpu-code -gencode --generate-code ",
     "the runtime chooses the architecture"},
    {" -maxrregcount --maxrregcount ", "use the option max_registers"},
    {" -G --device-debug ", "use the option debug"},
    {" -std --std ", "use the option standard"},
};

// `o` is an option for macros or headers.
static void add_to_preprocessor(const gp_source *source, gp_flags *flags, const option *o,
                                const char *value) {
    g_autofree char *path = o->to == MACRO ? NULL : gp_absolute_path(value, source->directory);
    if (path)
        gp_strings_add(o->to == HEADER ? flags->preincluded : flags->directories, "%s", path);
    // A header that is not in the directory is left to the include paths.
    if (o->to == HEADER &&
        (!g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_DIR)))
        gp_strings_add(flags->preincluded, "%s", value);
    else if (path)
        value = path;
    if (strlen(o->name) == 2) {
        gp_strings_add(flags->preprocessor, "%s%s", o->name, value);
    } else {
        gp_strings_add(flags->preprocessor, "%s", o->name);
        gp_strings_add(flags->preprocessor, "%s", value);
    }
}

// Splits a value as nvcc does, at each comma outside quotation marks. A path loses those marks, and
// in anything else a backslash escapes the next character. NULL if a quotation is left open.
static GPtrArray *split_list(const char *value, gboolean paths) {
    g_autoptr(GPtrArray) items = gp_strings_new();
    g_autoptr(GString) item = g_string_new(NULL);
    gboolean quoted = FALSE;
    for (const char *c = value;; c++) {
        if (!*c || (*c == ',' && !quoted)) {
            if (*g_strstrip(item->str))
                gp_strings_add(items, "%s", item->str);
            g_string_truncate(item, 0);
        } else if (*c == '\\' && c[1] && !paths) {
            g_string_append_c(item, *++c);
        } else {
            quoted ^= *c == '"';
            if (*c != '"' || !paths)
                g_string_append_c(item, *c);
        }
        if (!*c)
            return quoted ? NULL : g_steal_pointer(&items);
    }
}

// nvcc would hand each item to a shell, whose quoting applies here too. Nothing is expanded.
static gboolean divert(const gp_source *source, gp_flags *flags, const option *o, const char *value,
                       GError **error) {
    g_autoptr(GPtrArray) items = split_list(value, o->to == DIRECTORY || o->to == HEADER);
    g_autoptr(GRegex) escape = g_regex_new("\\\\([\\\\$`])", G_REGEX_RAW, 0, NULL);
    gboolean closed = items != NULL;
    for (guint i = 0; closed && i < items->len; i++) {
        if (o->to != HOST && o->to != ASSEMBLER) {
            g_autofree char *item = g_regex_replace(escape, items->pdata[i], -1, 0, "\\1", 0, NULL);
            add_to_preprocessor(source, flags, o, item);
            continue;
        }
        g_auto(GStrv) words = NULL;
        closed = g_shell_parse_argv(items->pdata[i], NULL, &words, NULL);
        for (char **word = words; closed && *word; word++) {
            if (o->to == ASSEMBLER && gp_is_among(*word, ONLY_PRINT))
                return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                               "flags: '%s' cannot be given: nothing would be assembled", *word);
            gp_strings_add(o->to == HOST ? flags->host : flags->assembler, "%s", *word);
        }
    }
    return closed ||
           gp_fail(error, PLUGIN_ERROR_ARGUMENT, "flags: '%s' has a stray quotation mark", value);
}

// What follows the name in `word`, without an equals sign; or NULL if it is another option.
static const char *after_name(const char *word, const char *name) {
    const char *rest = g_str_has_prefix(word, name) ? word + strlen(name) : NULL;
    return rest && *rest == '=' ? rest + 1 : rest && (!*rest || strlen(name) == 2) ? rest : NULL;
}

// Returns the number of words that it has used, or 0.
static size_t read_flag(const gp_source *source, const char *const *word, gp_flags *flags,
                        GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(diverted); i++) {
        const char *value = after_name(*word, diverted[i].name);
        value = value ? value : after_name(*word, diverted[i].long_name);
        if (value && !*value && !word[1])
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "flags: '%s' needs a value", *word);
        if (value && !divert(source, flags, &diverted[i], *value ? value : word[1], error))
            return 0;
        if (value)
            return *value ? 1 : 2;
    }
    g_autofree char *name = g_strndup(*word, strcspn(*word, "= "));
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        if (gp_is_among(name, refused[i].names))
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "flags: '%s' cannot be given: %s", name,
                           refused[i].advice);
    }
    if ((*word)[strspn(*word, SAFE_CHARACTERS)])
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "flags: '%s' has a space or a sign that nvcc would hand to a shell; give "
                       "each argument by itself",
                       *word);
    // A value stays with its option, so that none can be taken for an input file.
    if (**word != '-')
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "flags: '%s' is not an option", *word);
    const gboolean has_value = !strchr(*word, '=') && word[1] && *word[1] != '-' &&
                               !word[1][strspn(word[1], SAFE_CHARACTERS)];
    gp_strings_add(flags->compiler, "%s%s%s", *word, has_value ? "=" : "",
                   has_value ? word[1] : "");
    if (gp_is_among(name, " -fmad --fmad "))
        gp_strings_add(flags->assembler, "%s",
                       (const char *)flags->compiler->pdata[flags->compiler->len - 1]);
    return 1 + (size_t)has_value;
}

// The same for the words after -Xcompiler, where any short name may have its value joined to it.
static size_t read_host_flag(const gp_source *source, const char *const *word, gp_flags *flags,
                             GError **error) {
    for (const option *o = of_host; o < of_host + G_N_ELEMENTS(of_host); o++) {
        const char *value = g_str_has_prefix(*word, o->name) ? *word + strlen(o->name)
                                                             : after_name(*word, o->long_name);
        if (value && !*value && !word[1])
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "flags: '%s' needs a value", *word);
        if (value) {
            add_to_preprocessor(source, flags, o, *value ? value : word[1]);
            return *value ? 1 : 2;
        }
    }
    gp_strings_add(flags->host, "%s", *word);
    return 1;
}

static gboolean read_all(const gp_source *source, const char *const *word, gboolean for_host,
                         gp_flags *flags, GError **error) {
    while (word && *word) {
        const size_t used = (for_host ? read_host_flag : read_flag)(source, word, flags, error);
        if (!used) {
            gp_error_locate(error, GP_IN_FILE(gp_source_label(source)));
            return FALSE;
        }
        word += used;
    }
    return TRUE;
}

gboolean gp_flags_of(const gp_source *source, gp_flags *flags, GError **error) {
    *flags = (gp_flags){
        gp_strings_new(), 0, gp_strings_new(), gp_strings_new(), gp_strings_new(), gp_strings_new(),
        gp_strings_new()};
    if (!read_all(source, source->options->flags, FALSE, flags, error))
        return FALSE;
    // nvcc puts the host compiler's options before its own.
    g_autoptr(GPtrArray) own = flags->preprocessor;
    g_autoptr(GPtrArray) host = flags->host;
    flags->preprocessor = gp_strings_new();
    flags->host = gp_strings_new();
    if (!read_all(source, gp_strings_vector(host), TRUE, flags, error))
        return FALSE;
    flags->after_cuda = own->len;
    g_ptr_array_extend_and_steal(flags->preprocessor, g_steal_pointer(&own));
    return TRUE;
}

void gp_flags_insert_cuda(const gp_flags *flags, GPtrArray *arguments, const char *header) {
    if (flags->preincluded->len)
        g_ptr_array_insert(arguments, (int)(arguments->len - flags->after_cuda),
                           g_strconcat("-include", header, NULL));
}

gp_includes *gp_flags_read_includes(const gp_flags *flags, const gp_source *source,
                                    size_t size_limit) {
    return gp_includes_read_with(source, size_limit, gp_strings_vector(flags->directories),
                                 gp_strings_vector(flags->preincluded));
}

void gp_flags_clear(gp_flags *flags) {
    g_clear_pointer(&flags->preprocessor, g_ptr_array_unref);
    g_clear_pointer(&flags->directories, g_ptr_array_unref);
    g_clear_pointer(&flags->preincluded, g_ptr_array_unref);
    g_clear_pointer(&flags->host, g_ptr_array_unref);
    g_clear_pointer(&flags->compiler, g_ptr_array_unref);
    g_clear_pointer(&flags->assembler, g_ptr_array_unref);
}
