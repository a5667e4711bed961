#include "toolchain/types/layout.h"

#include "base/containers.h"

#include <string.h>

gp_layout *gp_layout_new(gp_layout_kind kind) {
    gp_layout *layout = g_new(gp_layout, 1);
    *layout = (gp_layout){kind, "", .members = g_array_new(FALSE, FALSE, sizeof(gp_member))};
    return layout;
}

void gp_layout_free(gp_layout *layout) {
    g_array_unref(layout->members);
    g_clear_pointer(&layout->enumerators, g_array_unref);
    g_clear_pointer(&layout->virtuals, g_array_unref);
    g_free(layout);
}

static void *compile_noise(G_GNUC_UNUSED void *nothing) {
    return g_regex_new("<unnamed>::|\\(anonymous namespace\\)::|\\blong (?=long\\b)| noexcept\\b",
                       G_REGEX_RAW, 0, NULL);
}

char *gp_canonical_type_name(const char *spelling) {
    static GOnce noise = G_ONCE_INIT;
    return g_regex_replace_literal(g_once(&noise, compile_noise, NULL), spelling, -1, 0, "", 0,
                                   NULL);
}

static const gp_member *member_at(const gp_layout *layout, guint index) {
    return index < layout->members->len ? &g_array_index(layout->members, gp_member, index) : NULL;
}

static void spell(GString *out, const gp_layout *layout) {
    const gp_layout *inner = layout;
    while (inner->kind == GP_LAYOUT_ARRAY)
        inner = inner->target;
    if (inner != layout) {
        spell(out, inner);
        for (; layout != inner; layout = layout->target)
            g_string_append_printf(out, "[%.0zu]", layout->size);
    } else if (layout->kind == GP_LAYOUT_FUNCTION) {
        spell(out, layout->target);
        g_string_append_c(out, '(');
        for (guint i = 0; i < layout->members->len; i++)
            spell(g_string_append(out, i ? ", " : ""), member_at(layout, i)->type);
        g_string_append_c(out, ')');
    } else if (layout->target) {
        spell(out, layout->target);
        g_string_append(out, layout->kind == GP_LAYOUT_POINTER ? "*" : "&");
    } else if (layout->instance) {
        g_string_append(out, layout->instance);
    } else {
        g_string_append(out, *layout->name ? layout->name : "(unnamed)");
    }
}

char *gp_layout_spell(const gp_layout *layout) {
    GString *out = g_string_new(NULL);
    spell(out, layout);
    return g_string_free(out, FALSE);
}

typedef struct pair {
    const gp_layout *a, *b;
} pair;

typedef struct comparison {
    GArray *pending;  // of pair: classes whose contents are compared in turn
    GHashTable *seen; // of GBytes: the same pairs
    char *subject, *in_a, *in_b;
} comparison;

static gboolean differ(comparison *c, char *subject, char *in_a, char *in_b) {
    c->subject = subject;
    c->in_a = in_a;
    c->in_b = in_b;
    return FALSE;
}

static gboolean same_name(const gp_layout *a, const gp_layout *b) {
    if (a->instance && b->instance)
        return g_str_equal(a->instance, b->instance);
    return a->unnamed || b->unnamed || strncmp(a->name, b->name, strcspn(a->name, "<") + 1) == 0;
}

// Compares as far as the names of classes and enums, and leaves their contents pending.
static gboolean same_outline(comparison *c, const gp_layout *a, const gp_layout *b) {
    if (a->kind != b->kind || !same_name(a, b))
        return FALSE;
    if (a->kind == GP_LAYOUT_CLASS || a->kind == GP_LAYOUT_ENUM) {
        const pair both = {a, b};
        if (a->size && b->size && g_hash_table_add(c->seen, g_bytes_new(&both, sizeof both)))
            g_array_append_val(c->pending, both);
        return TRUE;
    }
    if ((a->size && b->size && a->size != b->size) || a->members->len != b->members->len)
        return FALSE;
    for (guint i = 0; i < a->members->len; i++) {
        if (!same_outline(c, member_at(a, i)->type, member_at(b, i)->type))
            return FALSE;
    }
    return !a->target || same_outline(c, a->target, b->target);
}

static gboolean same_member(comparison *c, const gp_member *a, const gp_member *b) {
    return a && b && a->base == b->base && (a->base || g_str_equal(a->name, b->name)) &&
           a->offset == b->offset && a->first_bit == b->first_bit && a->bits == b->bits &&
           same_outline(c, a->type, b->type);
}

static char *describe_member(const gp_member *member) {
    if (!member)
        return g_strdup("missing");
    g_autofree char *type = gp_layout_spell(member->type);
    if (g_str_equal(member->name, "__vptr"))
        return g_strdup("the pointer to its virtual functions");
    if (member->base)
        return g_strdup_printf("the base '%s' at offset %zu", member->name, member->offset);
    if (member->bits)
        return g_strdup_printf("'%s %s : %u' at bit %zu", type, member->name, member->bits,
                               member->offset * 8 + member->first_bit);
    return g_strdup_printf("'%s%s%s' at offset %zu", type, *member->name ? " " : "", member->name,
                           member->offset);
}

static char *describe_virtual(const gp_layout *layout, guint index, gboolean with_slot) {
    if (index >= layout->virtuals->len)
        return g_strdup("missing");
    const gp_virtual *function = &g_array_index(layout->virtuals, gp_virtual, index);
    return with_slot && function->slot != GP_UNKNOWN_SLOT
               ? g_strdup_printf("'%s' at entry %u of the vtable", function->signature,
                                 function->slot)
               : g_strdup_printf("'%s'", function->signature);
}

static char *quote(const gp_layout *layout) {
    g_autofree char *type = gp_layout_spell(layout);
    return g_strdup_printf("'%s'", type);
}

static gboolean same_virtuals(comparison *c, const char *name, const gp_layout *a,
                              const gp_layout *b) {
    for (gboolean slots = FALSE; a->virtuals && b->virtuals && slots <= TRUE; slots++) {
        for (guint i = 0; i < MAX(a->virtuals->len, b->virtuals->len); i++) {
            g_autofree char *in_a = describe_virtual(a, i, slots);
            g_autofree char *in_b = describe_virtual(b, i, slots);
            if (!g_str_equal(in_a, in_b))
                return differ(c, g_strdup_printf("virtual function %u of %s", i + 1, name),
                              g_steal_pointer(&in_a), g_steal_pointer(&in_b));
        }
    }
    // The signatures are the same, but the classes that they name may not be.
    for (guint i = 0; a->virtuals && b->virtuals && i < a->virtuals->len; i++) {
        const gp_layout *in_a = g_array_index(a->virtuals, gp_virtual, i).type;
        const gp_layout *in_b = g_array_index(b->virtuals, gp_virtual, i).type;
        if (in_a && in_b && !same_outline(c, in_a, in_b))
            return differ(c, g_strdup_printf("virtual function %u of %s", i + 1, name), quote(in_a),
                          quote(in_b));
    }
    return TRUE;
}

static gboolean is_last(const GArray *enumerators, const gp_enumerator *which) {
    return which == &g_array_index(enumerators, gp_enumerator, enumerators->len - 1);
}

// Either may have enumerators that the other lacks, and then a last one that counts them differs.
static gboolean same_enumerators(comparison *c, const char *name, const GArray *a,
                                 const GArray *b) {
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);
    GP_EACH(gp_enumerator, each, b)
        g_hash_table_insert(others, (char *)each->name, each);
    GP_EACH(const gp_enumerator, in_a, a) {
        const gp_enumerator *in_b = g_hash_table_lookup(others, in_a->name);
        if (in_b && in_a->value != in_b->value &&
            !(a->len != b->len && is_last(a, in_a) && is_last(b, in_b)))
            return differ(c, g_strdup_printf("the enumerator %s of %s", in_a->name, name),
                          g_strdup_printf("%" G_GINT64_FORMAT, in_a->value),
                          g_strdup_printf("%" G_GINT64_FORMAT, in_b->value));
    }
    return TRUE;
}

static gboolean same_contents(comparison *c, const gp_layout *a, const gp_layout *b) {
    g_autofree char *name = gp_layout_spell(a);
    for (guint i = 0; i < MAX(a->members->len, b->members->len); i++) {
        if (!same_member(c, member_at(a, i), member_at(b, i)))
            return differ(c, g_strdup_printf("member %u of %s", i + 1, name),
                          describe_member(member_at(a, i)), describe_member(member_at(b, i)));
    }
    if (a->underlying && b->underlying && !g_str_equal(a->underlying, b->underlying))
        return differ(c, g_strdup_printf("the underlying type of %s", name),
                      g_strdup_printf("'%s'", a->underlying),
                      g_strdup_printf("'%s'", b->underlying));
    if (a->size != b->size)
        return differ(c, g_strdup_printf("the size of %s", name), g_strdup_printf("%zu", a->size),
                      g_strdup_printf("%zu", b->size));
    return a->kind == GP_LAYOUT_ENUM ? same_enumerators(c, name, a->enumerators, b->enumerators)
                                     : same_virtuals(c, name, a, b);
}

gboolean gp_layout_agrees(const gp_layout *a, const char *a_name, const gp_layout *b,
                          const char *b_name, char **difference) {
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(pair));
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    comparison c = {.pending = pending, .seen = seen};
    gboolean same = same_outline(&c, a, b) || differ(&c, g_strdup("the type"), quote(a), quote(b));
    for (guint i = 0; same && i < pending->len; i++) {
        const pair next = g_array_index(pending, pair, i);
        same = same_contents(&c, next.a, next.b);
    }
    if (!same && difference)
        *difference = g_strdup_printf("%s is %s in %s, but %s in %s", c.subject, c.in_a, a_name,
                                      c.in_b, b_name);
    g_free(c.subject);
    g_free(c.in_a);
    g_free(c.in_b);
    return same;
}

typedef struct description {
    GString *text;
    GPtrArray *classes; // a class stands for its place here, and is added when first met
    gboolean with_enumerators;
} description;

static void write_layout(const description *d, const gp_layout *layout, gboolean open) {
    GString *out = d->text;
    if (layout->kind == GP_LAYOUT_CLASS && !open) {
        guint place = d->classes->len;
        if (!g_ptr_array_find(d->classes, layout, &place))
            g_ptr_array_add(d->classes, (void *)layout);
        g_string_append_printf(out, "#%u\n", place);
        return;
    }
    g_string_append_printf(out, "%d %.*s %s %zu %s %u\n", layout->kind,
                           (int)strcspn(layout->name, "<"), layout->name,
                           layout->instance ? layout->instance : "", layout->size,
                           layout->underlying ? layout->underlying : "", layout->members->len);
    GP_EACH(const gp_member, member, layout->members) {
        g_string_append_printf(out, "%s %zu %u %u\n", member->base ? ":" : member->name,
                               member->offset, member->first_bit, member->bits);
        write_layout(d, member->type, FALSE);
    }
    if (d->with_enumerators && layout->enumerators) {
        GP_EACH(const gp_enumerator, each, layout->enumerators)
            g_string_append_printf(out, "%s = %" G_GINT64_FORMAT "\n", each->name, each->value);
    }
    for (guint i = 0; layout->virtuals && i < layout->virtuals->len; i++) {
        const gp_virtual *function = &g_array_index(layout->virtuals, gp_virtual, i);
        g_string_append_printf(out, "virtual %u %s\n", function->slot, function->signature);
        if (function->type)
            write_layout(d, function->type, FALSE);
    }
    if (layout->target)
        write_layout(d, layout->target, FALSE);
}

static gp_digest digest_layout(const gp_layout *layout, gboolean with_enumerators) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    const description d = {text, classes, with_enumerators};
    write_layout(&d, layout, FALSE);
    for (guint i = 0; i < classes->len; i++)
        write_layout(&d, classes->pdata[i], TRUE);
    return gp_digest_of(text->str, text->len);
}

gp_digest gp_layout_digest(const gp_layout *layout) {
    return digest_layout(layout, TRUE);
}

gp_digest gp_layout_digest_without_enumerators(const gp_layout *layout) {
    return digest_layout(layout, FALSE);
}
