#include "toolchain/foreign.h"

#include "base/error.h"
#include "toolchain/diagnostics.h"
#include "toolchain/object/arithmetic.h"
#include "toolchain/object/fatbin.h"

#include <string.h>

static GBytes *lto_to_ptx(const gp_toolchain *toolchain, const gp_source *source, GError **error) {
    const gp_piece piece = {source->code_kind, source->name, source->code};
    const unsigned flags = GP_LINK_LTO | GP_LINK_PTX | gp_arithmetic_of(source);
    return gp_toolchain_link(toolchain, &piece, 1, flags, 0, error);
}

gboolean gp_foreign_has_lto(const gp_toolchain *toolchain, const gp_source *source) {
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(gp_piece));
    g_array_append_val(pieces, ((gp_piece){source->code_kind, source->name, source->code}));
    // With no kernel to compile, the answer is quick for a large program too.
    g_autofree char *ptx =
        gp_toolchain_lto(toolchain, pieces, GP_LINK_UNOPTIMISED, 0, GP_NO_KERNEL, NULL);
    return ptx != NULL;
}

// One file from nvcc that is being converted to a cubin.
typedef struct conversion {
    const gp_toolchain *toolchain;
    const gp_source *source;
} conversion;

static GVariant *assemble(const conversion *c, const char *ptx, const char *const *options,
                          GError **error) {
    const gp_digest tag = gp_toolchain_key(c->toolchain, c->source, "");
    const gp_assembly assembly = {
        ptx,
        gp_toolchain_rewrite(c->toolchain, c->source),
        tag.text,
        (const char *const *)c->source->held_functions,
        options,
        c->source->constants_in_homes,
        c->source->program ? (const char *const *)c->source->program->kernels : NULL,
        NULL,
        FALSE};
    return gp_toolchain_assemble(c->toolchain, &assembly, c->source->path, error);
}

static GVariant *assemble_bytes(const conversion *c, GBytes *ptx, GError **error) {
    g_autofree char *text = g_strndup(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
    return assemble(c, text, NULL, error);
}

// An LTO link cannot give a relocatable cubin, but it can give PTX.
static GVariant *from_lto(const conversion *c, GError **error) {
    if (gp_arithmetic_of(c->source) & GP_ARITHMETIC_MIXED) {
        gp_fail(error, PLUGIN_ERROR_SOURCE,
                "it holds only LTO-IR, in parts with different floating-point options");
        return NULL;
    }
    g_autoptr(GBytes) ptx = lto_to_ptx(c->toolchain, c->source, error);
    return ptx ? assemble_bytes(c, ptx, error) : NULL;
}

static GVariant *from_lto_alone(const conversion *c, GError **error) {
    g_autoptr(GVariant) assembled = from_lto(c, error);
    if (!assembled)
        return NULL;
    GVariantDict entry;
    g_variant_dict_init(&entry, assembled);
    gp_put_number(&entry, "lto_alone", TRUE);
    return gp_message_end(&entry);
}

// LTO drops some of what nothing in the file itself uses, such as a vtable.
static gboolean offers_as_much(GVariant *entry, GBytes *machine_code) {
    g_autoptr(gp_object) object = gp_object_new(entry, NULL, NULL);
    g_autoptr(gp_cubin) given = gp_cubin_read(machine_code, NULL);
    if (!object || !given)
        return FALSE;
    g_autoptr(GHashTable) offered = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < object->cubin->count; i++) {
        if (object->cubin->symbols[i].defined)
            g_hash_table_add(offered, (char *)object->cubin->symbols[i].name);
    }
    GP_EACH_SYMBOL(s, given) {
        // The linker has given the machine code a definition for each `extern __shared__` array.
        const gboolean dynamic = s->kind == GP_SYMBOL_SHARED && !s->size;
        const gboolean needed = s->kind == GP_SYMBOL_KERNEL || (!s->local && !s->weak && !dynamic);
        if (s->defined && s->kind != GP_SYMBOL_OTHER && needed &&
            !g_hash_table_contains(offered, s->name))
            return FALSE;
    }
    return TRUE;
}

// The rewritten form of a file that also has `machine_code`; or NULL, with the reason.
static GVariant *from_portable_code(const conversion *c, GBytes *machine_code, char **reason,
                                    GError **error) {
    const gp_source *source = c->source;
    if (source->code_kind == GP_CODE_CUBIN) {
        *reason = g_strdup("a cubin holds no PTX");
        return NULL;
    }
    g_auto(gp_embedded_ptx) ptx = {0};
    g_autoptr(GError) absent = NULL;
    g_autoptr(GError) failure = NULL;
    const gboolean found =
        gp_find_ptx(source->code, source->code_kind, c->toolchain->architecture, &ptx, &absent);
    g_autoptr(GVariant) entry = NULL;
    if (found)
        entry = assemble(c, ptx.text, gp_strings_vector(ptx.options), &failure);
    else if (gp_records_arithmetic(source))
        entry = from_lto(c, &failure);
    if (failure && gp_error_status(failure) != PLUGIN_ERROR_SOURCE)
        g_propagate_error(error, g_steal_pointer(&failure));
    else if (entry && gp_get_text(entry, "plain"))
        *reason = g_strdup(gp_get_text(entry, "plain"));
    else if (entry && (found || offers_as_much(entry, machine_code)))
        return g_steal_pointer(&entry);
    else
        *reason = g_strdup(found ? "the assembler refused its PTX" : absent->message);
    return NULL;
}

static GBytes *find_machine_code(const conversion *c) {
    const gp_source *source = c->source;
    g_autoptr(GBytes) cubin =
        source->code_kind == GP_CODE_CUBIN ? g_bytes_ref(source->code)
        : source->code_kind == GP_CODE_LTO_IR
            ? NULL
            : gp_find_cubin(source->code, source->code_kind, c->toolchain->architecture);
    return cubin && gp_cubin_is_for(cubin, c->toolchain->architecture) ? g_steal_pointer(&cubin)
                                                                       : NULL;
}

// Only the linker can give the symbols of a file with several modules, as `ld -r` makes, and only
// from CUDA 13 on. What its -r makes cannot be linked again: see assemble.h. So a file that is not
// rewritten is linked "as_given".
static GVariant *convert(const conversion *c, GError **error) {
    const gp_source *source = c->source;
    if (source->code_kind == GP_CODE_PTX)
        return assemble_bytes(c, source->code, error);
    if (source->code_kind == GP_CODE_LTO_IR)
        return from_lto_alone(c, error);
    g_autoptr(GBytes) cubin = find_machine_code(c);
    g_auto(gp_embedded_ptx) ptx = {0};
    if (!cubin && source->code_kind != GP_CODE_CUBIN &&
        gp_find_ptx(source->code, source->code_kind, c->toolchain->architecture, &ptx, NULL))
        return assemble(c, ptx.text, gp_strings_vector(ptx.options), error);
    const gp_piece piece = {source->code_kind, source->name, source->code};
    g_autoptr(GError) direct = NULL;
    if (!cubin)
        cubin = gp_toolchain_link(c->toolchain, &piece, 1, GP_LINK_RELOCATABLE, 0, &direct);
    if (!cubin && gp_records_arithmetic(source))
        return from_lto_alone(c, error);
    if (!cubin) {
        g_propagate_error(error, g_steal_pointer(&direct));
        return NULL;
    }
    g_autofree char *reason = NULL;
    if (gp_toolchain_rewrite(c->toolchain, source) != GP_REWRITE_NOTHING) {
        GVariant *rewritten = from_portable_code(c, cubin, &reason, error);
        if (!reason)
            return rewritten;
    }
    GVariantDict entry;
    g_variant_dict_init(&entry, NULL);
    gp_put_bytes(&entry, "output", cubin);
    gp_put_number(&entry, "as_given", TRUE);
    gp_put_text(&entry, "plain", reason);
    return gp_message_end(&entry);
}

// The linker trusts a cubin's offsets, and searches a short fatbin for ever.
static gboolean is_whole(const gp_source *source, GError **error) {
    struct {
        guint32 magic;
        guint16 version, header_size;
        guint64 size;
    } fatbin = {0};
    size_t size = 0;
    const void *code = g_bytes_get_data(source->code, &size);
    if (source->code_kind == GP_CODE_FATBIN) {
        memcpy(&fatbin, code, MIN(size, sizeof fatbin));
        return (size > sizeof fatbin && size >= fatbin.header_size &&
                size - fatbin.header_size >= fatbin.size) ||
               gp_fail(error, PLUGIN_ERROR_SOURCE, "this is not a whole fatbin");
    }
    g_autoptr(gp_cubin) cubin =
        source->code_kind == GP_CODE_CUBIN ? gp_cubin_read(source->code, error) : NULL;
    return cubin || source->code_kind != GP_CODE_CUBIN;
}

static gboolean defines_anything(const gp_cubin *cubin) {
    for (guint i = 0; i < cubin->count; i++) {
        if (cubin->symbols[i].defined && cubin->symbols[i].kind != GP_SYMBOL_OTHER)
            return TRUE;
    }
    return FALSE;
}

gboolean gp_foreign_ptx(const gp_toolchain *toolchain, const gp_source *source,
                        gp_embedded_ptx *ptx, GError **error) {
    g_autoptr(GError) absent = NULL;
    if (gp_find_ptx(source->code, source->code_kind, toolchain->architecture, ptx, &absent))
        return TRUE;
    if (!gp_records_arithmetic(source)) {
        g_propagate_error(error, g_steal_pointer(&absent));
        return FALSE;
    }
    g_autoptr(GBytes) text = lto_to_ptx(toolchain, source, error);
    if (text)
        *ptx = (gp_embedded_ptx){g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text)),
                                 gp_strings_new()};
    return text != NULL;
}

// A program's object is of use only if it can be rewritten, since its variables are elsewhere.
static GVariant *read_program_object(const conversion *c, GError **error) {
    g_auto(gp_embedded_ptx) ptx = {0};
    const gboolean found = gp_foreign_ptx(c->toolchain, c->source, &ptx, error);
    if (found && c->source->options->max_registers) // for the launch bounds in another object
        gp_strings_add(ptx.options, "-maxrregcount=%u", c->source->options->max_registers);
    g_autoptr(GVariant) entry =
        found ? assemble(c, ptx.text, gp_strings_vector(ptx.options), error) : NULL;
    const char *reason = entry ? gp_get_text(entry, "plain") : NULL;
    if (entry && gp_toolchain_rewrite(c->toolchain, c->source) == GP_REWRITE_NOTHING)
        reason = "GPUPLUG_REWRITE is 0, or code without PTX uses its variables";
    if (reason)
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "its device code cannot be rewritten: %s", reason);
    if (entry && !reason)
        return g_steal_pointer(&entry);
    gp_error_locate(error, GP_IN_FILE(c->source->path));
    return NULL;
}

GVariant *gp_read_foreign(const gp_toolchain *toolchain, const gp_source *source, GError **error) {
    g_autoptr(GError) refusal = NULL;
    const conversion c = {toolchain, source};
    if (source->program)
        return read_program_object(&c, error);
    g_autoptr(GVariant) entry = is_whole(source, &refusal) ? convert(&c, &refusal) : NULL;
    g_autoptr(gp_object) object = entry ? gp_object_new(entry, NULL, &refusal) : NULL;
    if (!object) {
        g_assert(refusal);
        const gp_log_context context = {.source = source};
        g_autoptr(GArray) errors = gp_read_assembler_log(refusal->message, "", &context);
        if (errors->len) {
            gp_fail_with(error, PLUGIN_ERROR_SOURCE, errors);
            gp_error_note(error, GP_IN_FILE(source->path),
                          "cannot use this as code for %s; build it with nvcc -dc -arch=%s",
                          toolchain->architecture, toolchain->architecture);
            return NULL;
        }
        g_autofree char *said = gp_rewrite_tool_log(refusal->message);
        gp_fail_at(error, gp_error_status(refusal), GP_IN_FILE(source->path),
                   "cannot use this as code for %s; build it with nvcc -dc -arch=%s\n%s",
                   toolchain->architecture, toolchain->architecture, said);
        return NULL;
    }
    // The linker drops code that is not relocatable, without a word.
    if (!defines_anything(object->cubin)) {
        gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(source->path),
                   "it holds no relocatable device code; build it with nvcc -dc (or "
                   "-rdc=true)");
        return NULL;
    }
    return g_steal_pointer(&entry);
}
