#include "array/generate.h"

#include "base/digest.h"

#include <string.h>

static const char *const bodies[] = {
    [GP_MAP_IN_ORDER] = "map_in_order",
    [GP_MAP_IN_TILES] = "map_in_tiles",
    [GP_REDUCE_ALONG] = "reduce_along",
    [GP_REDUCE_ACROSS] = "reduce_across",
};

char *gp_array_kernel_name(const gp_array_variant *variant) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gp_checksum_add(checksum, variant->function->interface);
    gp_checksum_add(checksum, variant->transform ? variant->transform->interface : NULL);
    g_checksum_update(checksum, (const guchar *)&variant->form, sizeof variant->form);
    return g_strdup_printf("gpuplug_%s_%.16s", bodies[variant->form.method],
                           gp_checksum_finish(checksum).text);
}

static size_t round_up(size_t n, size_t unit) {
    return (n + unit - 1) / unit * unit;
}

// In a packed struct they do not.
static gboolean members_are_aligned(const gp_element *element, size_t alignment) {
    for (guint i = 0; i < element->members->len; i++) {
        const plugin_element *member = &((const gp_element *)element->members->pdata[i])->shown;
        if (member->alignment > alignment || member->offset % member->alignment ||
            member->size % member->alignment)
            return FALSE;
    }
    return element->members->len > 0;
}

static void write_padding(GString *out, size_t end, size_t next, size_t alignment) {
    if (round_up(end, alignment) != next)
        g_string_append_printf(out, "char padding_%zu[%zu]; ", end, next - end);
}

static void write_struct(GString *out, const gp_element *element, const char *name);

static void write_members(GString *out, const gp_element *element) {
    size_t end = 0;
    for (guint i = 0; i < element->members->len; i++) {
        const gp_element *member = element->members->pdata[i];
        write_padding(out, end, member->shown.offset, member->shown.alignment);
        if (member->form == GP_FORM_STRUCT)
            write_struct(out, member, "");
        else
            g_string_append(out, member->form == GP_FORM_POINTER
                                     ? "void *"
                                     : gp_array_type_in_cxx(member->shown.type));
        g_string_append_printf(out, " member_%u", i);
        if (member->shown.count > 1)
            g_string_append_printf(out, "[%zu]", member->shown.count);
        g_string_append(out, "; ");
        end = member->shown.offset + member->shown.count * member->shown.size;
    }
    write_padding(out, end, element->shown.size, element->shown.alignment);
}

// Only the size and the alignment decide how a struct is passed. With the same members too, it
// stays in registers, and the function can be inlined.
static void write_struct(GString *out, const gp_element *element, const char *name) {
    const size_t alignment = element->shown.alignment;
    g_string_append_printf(out, "struct alignas(%zu) %s { ", alignment, name);
    if (members_are_aligned(element, alignment)) {
        write_members(out, element);
    } else {
        const size_t unit = MIN(alignment, sizeof(guint64));
        const plugin_array_type word = {PLUGIN_TYPE_UINT, (uint8_t)(8 * unit), 1};
        g_string_append_printf(out, "%s bits", gp_array_type_in_cxx(word));
        if (element->shown.size > unit)
            g_string_append_printf(out, "[%zu]", element->shown.size / unit);
        g_string_append(out, "; ");
    }
    g_string_append_c(out, '}');
}

typedef struct unit {
    const char *space;   // a namespace for what is declared here
    GString *headers;    // the includes
    GString *stand_ins;  // inside that namespace
    GString *spellings;  // after it
    GHashTable *by_name; // the stand-ins' names by the spellings of their types
} unit;

static void write_spelling(const unit *u, const char *type, const char *spelling, size_t length) {
    g_string_append_printf(u->spellings, "GP_ARRAY_SPELL(%s::%s, \"", u->space, type);
    for (const char *c = spelling; c < spelling + length; c++) {
        const gboolean plain = g_ascii_isalnum(*c) || strchr(" _:,<>(){}*&", *c);
        g_string_append_printf(u->spellings, plain ? "%c" : "\\%03o", (guchar)*c);
    }
    g_string_append(u->spellings, "\");\n");
}

static void declare(const unit *u, const gp_element *element, const char *name) {
    const size_t length = strlen(element->spelling);
    if (element->form == GP_FORM_POINTER) {
        g_autofree char *target = g_strconcat(name, "_target", NULL);
        g_string_append_printf(u->stand_ins, "struct %s;\nusing %s = %s *;\n", target, name,
                               target);
        write_spelling(u, target, element->spelling, length - strlen("*"));
        return;
    }
    if (element->form == GP_FORM_STRUCT)
        write_struct(u->stand_ins, element, name);
    else
        g_string_append_printf(u->stand_ins, "enum class %s : %s {}", name,
                               gp_array_type_in_cxx(element->shown.type));
    g_string_append_printf(u->stand_ins,
                           ";\nstatic_assert(sizeof(%s) == %zu && alignof(%s) == %zu);\n", name,
                           element->shown.size, name, element->shown.alignment);
    write_spelling(u, name, element->spelling, length);
}

// The type's name in the unit, where it is declared at its first use.
static const char *type_of(const unit *u, const gp_element *element) {
    if (!element)
        return "void";
    char *name = g_hash_table_lookup(u->by_name, element->spelling);
    if (name)
        return name;
    name = element->form == GP_FORM_KNOWN
               ? g_strdup(element->shown.type_name)
               : g_strdup_printf("element_%u", g_hash_table_size(u->by_name));
    g_hash_table_insert(u->by_name, (char *)element->spelling, name);
    if (element->header)
        g_string_append_printf(u->headers, "#include <%s>\n", element->header);
    if (element->form != GP_FORM_KNOWN)
        declare(u, element, name);
    return name;
}

static void write_argument(GString *out, const unit *u, const gp_array_argument *argument) {
    g_string_append_printf(out, "%s%s%s", argument->constant ? "const " : "",
                           type_of(u, argument->element), argument->reference ? " &" : "");
}

static void write_interface(GString *out, const unit *u, const char *name,
                            const gp_array_signature *signature) {
    g_string_append_printf(out, "    using %s = ", name);
    if (!signature) {
        g_string_append(out, "void;\n");
        return;
    }
    write_argument(out, u, &signature->arguments[signature->count]);
    g_string_append_c(out, '(');
    for (guint i = 0; i < signature->count; i++)
        write_argument(g_string_append(out, i ? ", " : ""), u, &signature->arguments[i]);
    g_string_append_printf(out, ");\n    GP_ARRAY_EXPECT(%s, %#" G_GINT64_MODIFIER "xull);\n", name,
                           signature->type);
}

static void write_operands(GString *out, const unit *u, const gp_array_variant *variant) {
    const gp_array_form *form = &variant->form;
    guint cell = 0;
    guint tile = 0;
    g_string_append(out, "    using arguments = list<");
    for (guint i = 0; i < form->operands; i++) {
        const gp_array_argument *argument = gp_array_variant_operand(variant, i);
        const gboolean result = i + 1 == form->operands;
        const gboolean written = argument->role == GP_ROLE_OUTPUT;
        const gboolean read = !result && (!written || form->update);
        g_string_append(out, result ? ">;\n    using result = " : i ? ",\n        " : "");
        g_string_append_printf(out, "operand<%s, %u, gp_array_access(%u), %d, %d, %u, %u>",
                               type_of(u, argument->element), i, form->access[i], read, written,
                               cell, tile);
        cell += gp_array_cell_words(variant, i);
        tile += gp_array_tile_bytes(variant, i);
    }
    g_string_append_printf(out, ";\n    enum : int { initial_cell = %u, cells = %u };\n", cell,
                           cell + gp_array_initial_words(variant));
}

static void write_description(GString *out, const unit *u, const gp_array_variant *variant) {
    const gp_array_form *form = &variant->form;
    g_string_append(out, "struct variant {\n");
    write_interface(out, u, "function", variant->function);
    write_interface(out, u, "transform", variant->transform);
    write_operands(out, u, variant);
    g_string_append_printf(
        out,
        "    using position = %s;\n"
        "    enum : int { width = %u, packets = %u, kept_rank = %u, reduced_rank = %u };\n};\n",
        form->wide ? "word" : "unsigned", form->width, form->packets, form->kept_rank,
        form->reduced_rank);
}

char *gp_array_kernel_source(const gp_array_variant *variant, const char *name) {
    g_autofree char *space = g_strdup_printf("gpuplug::arrays::for_%s", name);
    g_autoptr(GString) stand_ins = g_string_new(NULL);
    g_autoptr(GString) spellings = g_string_new(NULL);
    g_autoptr(GString) description = g_string_new(NULL);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    GString *out = g_string_new(NULL);
    write_description(description, &(unit){space, out, stand_ins, spellings, by_name}, variant);
    g_string_append_printf(out, "#include <arrays/%s.cuh>\n",
                           variant->form.reduced_rank ? "reduce" : "map");
    g_string_append_printf(out, "namespace %s {\n%s}\n%s", space, stand_ins->str, spellings->str);
    g_string_append_printf(out, "namespace %s {\n%s}\n", space, description->str);
    g_string_append_printf(out, "GP_ARRAY_KERNEL(%s, %s, %s::variant)\n", name,
                           bodies[variant->form.method], space);
    return g_string_free(out, FALSE);
}
