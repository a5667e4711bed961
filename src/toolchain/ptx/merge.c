#include "toolchain/ptx/merge.h"

#include "base/containers.h"
#include "base/error.h"
#include "toolchain/names.h"
#include "toolchain/ptx/variable.h"

#include <string.h>

enum { MOST_SOURCE_FILES = 100000 }; // in one file's .file directives

typedef struct file {
    const char *label;
    gp_ptx_module module;
    guint number;
    gboolean *renamed; // by symbol: a local variable, or another local one whose name is taken
    gboolean *written;
} file;

// The definition of a name, or its first declaration if no file defines it.
typedef struct owner {
    const file *file;
    const gp_ptx_symbol *symbol;
} owner;

typedef struct merger {
    GArray *files;
    GHashTable *owners; // by name, for all but local symbols
    GString *out;
} merger;

static gboolean is_code(const gp_ptx_symbol *s) {
    return s->kind == GP_PTX_ITEM_FUNCTION || s->kind == GP_PTX_ITEM_KERNEL;
}

// A function's tokens up to its body; for a kernel, without its launch bounds.
static gp_ptx_range header_of(const gp_ptx_item *item) {
    gp_ptx_range header = {item->tokens.first, item->tokens.first};
    while (header.end < item->tokens.end && !strchr("{;=", *header.end->start) &&
           !(item->kind == GP_PTX_ITEM_KERNEL && header.end > header.first &&
             gp_ptx_is(header.end - 1, ")")))
        header.end++;
    return header;
}

// "(4) (4, 8)" for a function's result and parameters, or "(12)" for a variable; in bytes.
static char *sizes_of(const owner *o) {
    const gp_ptx_range header = header_of(gp_ptx_definition(&o->file->module, o->symbol));
    GString *sizes = g_string_new("(");
    size_t size = 0;
    for (gp_ptx_token *t = header.first; t <= header.end; t++) {
        guint64 count = 0;
        const gboolean ends = t == header.end || strchr(",)", *t->start);
        if (ends && size)
            g_string_append_printf(sizes, "%s%zu", sizes->str[sizes->len - 1] == '(' ? "" : ", ",
                                   size);
        if (ends)
            size = 0;
        else if (gp_ptx_type_size(t))
            size = gp_ptx_type_size(t);
        else if (gp_ptx_is(t, "["))
            size *= gp_ptx_take_integer(&(gp_ptx_range){t + 1, header.end}, &count) ? count : 0;
        else if (is_code(o->symbol) && t->kind == GP_PTX_NAME &&
                 t->length == strlen(o->symbol->name) &&
                 g_str_has_prefix(t->start, o->symbol->name))
            g_string_append(sizes, ") (");
    }
    return g_string_free(g_string_append_c(sizes, ')'), FALSE);
}

static gboolean check_agreement(const owner *a, const owner *b, GError **error) {
    g_autofree char *name = gp_demangle(a->symbol->name);
    if (a->symbol->defined && b->symbol->defined && !a->symbol->weak && !b->symbol->weak)
        return gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(b->file->label),
                          "'%s' is defined here and in %s", name, a->file->label);
    g_autofree char *first = sizes_of(a);
    g_autofree char *second = sizes_of(b);
    const gboolean unbounded = g_str_equal(first, "()") || g_str_equal(second, "()");
    if (a->symbol->kind == b->symbol->kind && (unbounded || g_str_equal(first, second)))
        return TRUE;
    if (a->symbol->kind != b->symbol->kind)
        return gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(b->file->label),
                          "'%s' is not the same kind of function or variable here as in %s", name,
                          a->file->label);
    return gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(b->file->label),
                      "'%s' has another type here than in %s: the bytes of %s are %s, against %s",
                      name, a->file->label,
                      is_code(a->symbol) ? "its result and arguments" : "the variable", second,
                      first);
}

static int strength(const gp_ptx_symbol *s) {
    return !s->defined ? 0 : s->weak ? 1 : 2;
}

static gboolean find_owners(const merger *m, GError **error) {
    GP_EACH(const file, f, m->files) {
        for (guint i = 0; i < f->module.symbols->len; i++) {
            const owner here = {f, f->module.symbols->pdata[i]};
            const owner *known = g_hash_table_lookup(m->owners, here.symbol->name);
            if (here.symbol->local)
                continue;
            if (known && !check_agreement(known, &here, error))
                return FALSE;
            if (!known || strength(here.symbol) > strength(known->symbol))
                g_hash_table_insert(m->owners, here.symbol->name, g_memdup2(&here, sizeof here));
        }
    }
    return TRUE;
}

// A record may know its variable only by name. So such records and a file's own variables always
// carry the file's number, by which they find each other.
static void mark_variables(const file *f) {
    for (guint i = 0; i < f->module.symbols->len; i++) {
        gp_ptx_symbol *s = f->module.symbols->pdata[i];
        s->local |= strstr(s->name, "gpuplug_record") && strstr(s->name, "14about_variableI");
        f->renamed[i] =
            s->local && (s->kind == GP_PTX_ITEM_GLOBAL || s->kind == GP_PTX_ITEM_CONSTANT);
    }
}

static void rename_locals(const merger *m) {
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    GP_EACH(const file, f, m->files) {
        for (guint i = 0; i < f->module.symbols->len; i++) {
            const gp_ptx_symbol *s = f->module.symbols->pdata[i];
            f->renamed[i] |= s->local && (g_hash_table_contains(m->owners, s->name) ||
                                          !g_hash_table_add(taken, s->name));
        }
    }
}

static owner owner_of(const merger *m, const file *f, const gp_ptx_symbol *s) {
    return s->local ? (owner){f, s} : *(const owner *)g_hash_table_lookup(m->owners, s->name);
}

// Each file numbers its source files from 1. What follows a .loc's column refers to a section.
static void write_line(GString *out, const file *f, const gp_ptx_token *t) {
    g_autofree char *line = gp_ptx_text(t);
    const size_t word = strcspn(line, " \t");
    char *rest = NULL;
    const guint64 number = g_ascii_strtoull(line + word, &rest, 10);
    if (g_str_has_prefix(line, ".loc"))
        rest[strcspn(rest, ",")] = '\0';
    g_string_append_printf(out, "%.*s %" G_GUINT64_FORMAT "%s", (int)word, line,
                           number + (guint64)f->number * MOST_SOURCE_FILES, rest);
}

static void write_range(GString *out, const file *f, gp_ptx_range range) {
    for (const gp_ptx_token *t = range.first; t < range.end; t++) {
        if (t > range.first)
            g_string_append_len(out, t[-1].start + t[-1].length,
                                t->start - (t[-1].start + t[-1].length));
        if (t->kind == GP_PTX_LINE)
            write_line(out, f, t);
        else
            g_string_append_len(out, t->start, t->length);
        if (t->symbol && f->renamed[t->symbol->index])
            g_string_append_printf(out, GP_SUFFIX_START "%u", f->number);
    }
}

// A variable has to follow those that its initialiser points at.
static void write_variable(const merger *m, owner o) {
    if (is_code(o.symbol) || o.file->written[o.symbol->index])
        return;
    o.file->written[o.symbol->index] = TRUE;
    const gp_ptx_item *item = gp_ptx_definition(&o.file->module, o.symbol);
    for (const gp_ptx_token *t = item->tokens.first; t < item->tokens.end; t++) {
        if (t->symbol)
            write_variable(m, owner_of(m, o.file, t->symbol));
    }
    write_range(m->out, o.file, item->tokens);
    g_string_append_c(m->out, '\n');
}

static void write_declarations(const merger *m, gboolean functions) {
    GP_EACH(const file, f, m->files) {
        for (guint i = 0; i < f->module.symbols->len; i++) {
            const owner o = owner_of(m, f, f->module.symbols->pdata[i]);
            if (!functions) {
                write_variable(m, o);
            } else if (o.file == f && is_code(o.symbol)) {
                write_range(m->out, f, header_of(gp_ptx_definition(&f->module, o.symbol)));
                g_string_append(m->out, ";\n");
            }
        }
    }
}

static void write_the_rest(const merger *m, const file *f) {
    GP_EACH(const gp_ptx_item, item, f->module.items) {
        const gp_ptx_token *first = item->tokens.first;
        const gboolean wanted =
            item->symbol ? (item->statements || item->kind == GP_PTX_ITEM_ALIAS) &&
                               owner_of(m, f, item->symbol).file == f
            : first->kind == GP_PTX_LINE ? g_str_has_prefix(first->start, ".file")
                                         : item->kind != GP_PTX_ITEM_SECTION;
        if (wanted) {
            write_range(m->out, f, item->tokens);
            g_string_append_c(m->out, '\n');
        }
    }
}

// The text of a file's directive after its name, up to any options.
static char *directive_of(const file *f, const char *name) {
    GP_EACH(const gp_ptx_item, item, f->module.items) {
        const gp_ptx_token *t = item->tokens.first;
        if (t->kind == GP_PTX_LINE && g_str_has_prefix(t->start, name))
            return g_strstrip(
                g_strndup(t->start + strlen(name), strcspn(t->start + strlen(name), ",/\n")));
    }
    return g_strdup("");
}

static void write_header(const merger *m) {
    g_autofree char *newest = g_strdup("");
    GP_EACH(const file, f, m->files) {
        g_autofree char *version = directive_of(f, ".version");
        if (strverscmp(version, newest) > 0) {
            g_free(newest);
            newest = g_steal_pointer(&version);
        }
    }
    g_autofree char *target = directive_of(&g_array_index(m->files, file, 0), ".target");
    g_string_append_printf(m->out, ".version %s\n.target %s\n.address_size 64\n", newest, target);
}

static void clear_file(void *data) {
    file *f = data;
    gp_ptx_clear(&f->module);
    g_free(f->renamed);
    g_free(f->written);
}

char *gp_ptx_merge(const plugin_pair *files, GError **error) {
    g_autoptr(GArray) read = g_array_new(FALSE, FALSE, sizeof(file));
    g_array_set_clear_func(read, clear_file);
    for (; files->name; files++) {
        file f = {files->name, gp_ptx_read(files->value), read->len, NULL, NULL};
        f.renamed = g_new0(gboolean, f.module.symbols->len + 1);
        f.written = g_new0(gboolean, f.module.symbols->len + 1);
        mark_variables(&f);
        g_array_append_val(read, f);
    }
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GString) out = g_string_new(NULL);
    const merger m = {read, owners, out};
    if (!find_owners(&m, error))
        return NULL;
    rename_locals(&m);
    write_header(&m);
    write_declarations(&m, TRUE);
    write_declarations(&m, FALSE);
    GP_EACH(const file, f, read)
        write_the_rest(&m, f);
    return g_string_free(g_steal_pointer(&out), FALSE);
}
