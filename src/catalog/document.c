#include "catalog/document.h"

#include "base/error.h"
#include "base/file.h"

#include <jansson.h>
#include <string.h>
#include <yaml.h>

// Reading recurses, so no setting of the depth limit may let it run out of stack.
enum { DEEPEST = 500 };

typedef struct builder {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    const char *file;
    const plugin_limits *limits;
    GPtrArray *owned;
    GHashTable *anchors;
    size_t nodes, bytes; // so far, with aliases expanded
} builder;

gp_location *gp_node_location(const gp_node *node) {
    return gp_location_copy(
        &(gp_location){node->file, (unsigned)node->line, (unsigned)node->column});
}

static gboolean is_merge_key(const gp_node *key) {
    return key->plain && g_str_equal(key->text, "<<");
}

// Whether a node looks like one half of "float(float, int)" or "step<double, 3>", cut at the comma.
static gboolean is_cut_short(const gp_node *node) {
    int open = 0;
    for (const char *c = node->plain ? node->text : ""; *c; c++)
        open += (*c == '(' || *c == '<') - (*c == ')' || *c == '>');
    return open != 0 && !is_merge_key(node);
}

gboolean gp_node_fail(const gp_node *node, GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    // The message quotes the user's text, in which a reader must not see another diagnostic.
    for (char *c = message; *c; c++) {
        if (g_ascii_iscntrl(*c))
            *c = '?';
    }
    g_autofree gp_location *place = gp_node_location(node);
    return gp_fail_at(error, PLUGIN_ERROR_SOURCE, place, "%.2000s%s", message,
                      is_cut_short(node) ? "; inside {...} or [...], quote text that has a comma"
                                         : "");
}

gboolean gp_node_refuse(const gp_node *node, const char *expected, GError **error) {
    if (node->kind == GP_NODE_TEXT)
        return gp_node_fail(node, error, "expected %s, found %s'%s'", expected,
                            node->plain ? "" : "the text ", node->text);
    return gp_node_fail(node, error, "expected %s, found %s", expected,
                        node->kind == GP_NODE_NULL   ? "nothing"
                        : node->kind == GP_NODE_LIST ? "a list"
                                                     : "a map");
}

gboolean gp_node_blame(const gp_node *node, GError **error) {
    if (error) {
        g_autoptr(GError) cause = g_steal_pointer(error);
        gp_node_fail(node, error, "%s", cause->message);
    }
    return FALSE;
}

const gp_node *gp_node_get(const gp_node *map, const char *key) {
    for (guint i = 0; map->keys && i < map->keys->len; i++) {
        if (g_str_equal(((const gp_node *)map->keys->pdata[i])->text, key))
            return map->items->pdata[i];
    }
    return NULL;
}

static void free_node(void *data) {
    gp_node *node = data;
    g_free(node->text);
    g_clear_pointer(&node->keys, g_ptr_array_unref);
    g_clear_pointer(&node->items, g_ptr_array_unref);
    g_free(node);
}

static gp_node node_at(const builder *b, yaml_mark_t mark) {
    return (gp_node){.file = b->file, .line = mark.line + 1, .column = mark.column + 1};
}

// libyaml gives only a byte offset for text that it cannot decode.
static yaml_mark_t mark_of_offset(const char *text, size_t offset) {
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < offset && text[i]; i++) {
        mark.line += text[i] == '\n';
        mark.column = text[i] == '\n' ? 0 : mark.column + ((text[i] & 0xC0) != 0x80);
    }
    return mark;
}

// Points out the last blank up to `last_line` that looks like a space and is not one to YAML.
static void explain_blanks(const builder *b, size_t last_line, GError **error) {
    gp_location found = {.file = b->file};
    const char *blank = NULL;
    size_t line = 1;
    gboolean indent = TRUE;
    for (const char *c = b->text; *c && line <= last_line; c++) {
        const gboolean tab = *c == '\t' && indent && line == last_line;
        if (tab || (c[0] == '\xC2' && c[1] == '\xA0')) {
            found.line = (unsigned)line;
            blank = tab ? "tab in its indentation" : "no-break space";
        }
        line += *c == '\n';
        indent = *c == '\n' || (indent && *c == ' ');
    }
    if (blank && found.file)
        gp_error_note(error, &found, "this line has a %s; use plain spaces", blank);
}

static gboolean advance(builder *b, GError **error) {
    yaml_event_delete(&b->event);
    if (yaml_parser_parse(&b->parser, &b->event))
        return TRUE;
    const yaml_parser_t *p = &b->parser;
    const gp_node at =
        node_at(b, p->error == YAML_READER_ERROR ? mark_of_offset(b->text, p->problem_offset)
                                                 : p->problem_mark);
    g_autofree char *context = p->context ? g_strdup_printf(", %s that starts on line %zu",
                                                            p->context, p->context_mark.line + 1)
                                          : g_strdup("");
    gp_node_fail(&at, error, "%s%s", p->problem ? p->problem : "out of memory", context);
    explain_blanks(b, at.line, error);
    return FALSE;
}

// Counts a node, or a repeat of one, at `depth`.
static gboolean count_against_limits(builder *b, const gp_node *node, size_t depth,
                                     GError **error) {
    b->nodes += node->nodes;
    b->bytes += node->bytes;
    const struct {
        size_t used, limit;
        const char *what;
    } budgets[] = {
        {depth + node->depth, MIN(b->limits->manifest_depth, DEEPEST), "levels of nesting"},
        {b->nodes, b->limits->manifest_nodes, "values, with aliases expanded"},
        {b->bytes, b->limits->manifest_bytes, "bytes, with aliases expanded"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(budgets); i++) {
        if (budgets[i].used > budgets[i].limit) {
            const gp_node at = node_at(b, b->event.start_mark);
            g_autofree gp_location *place = gp_node_location(&at);
            return gp_fail_at(error, PLUGIN_ERROR_LIMIT, place,
                              "the manifest passes the limit of %zu %s", budgets[i].limit,
                              budgets[i].what);
        }
    }
    return TRUE;
}

// Adds the entries of `from` whose keys are not `taken`.
static gboolean merge(gp_node *map, const gp_node *from, GHashTable *taken, GError **error) {
    if (from->kind != GP_NODE_MAP)
        return gp_node_refuse(from, "a map to merge", error);
    for (guint i = 0; i < from->keys->len; i++) {
        gp_node *key = from->keys->pdata[i];
        if (g_hash_table_insert(taken, key->text, key)) {
            g_ptr_array_add(map->keys, key);
            g_ptr_array_add(map->items, from->items->pdata[i]);
        }
    }
    return TRUE;
}

// Splits a map's items, which were read as alternating keys and values, and applies its merge key.
static gboolean finish_map(gp_node *map, GError **error) {
    g_autoptr(GPtrArray) alternating = map->items;
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    const gp_node *merged = NULL;
    map->keys = g_ptr_array_new();
    map->items = g_ptr_array_new();
    for (guint i = 0; i + 1 < alternating->len; i += 2) {
        gp_node *key = alternating->pdata[i];
        if (!key->text)
            return gp_node_refuse(key, "a key", error);
        // A key is a name, even one that is spelt "null".
        key->kind = GP_NODE_TEXT;
        const gp_node *first = g_hash_table_lookup(taken, key->text);
        if (first)
            return gp_node_fail(key, error, "duplicate key '%s'; the first is on line %zu",
                                key->text, first->line);
        g_hash_table_insert(taken, key->text, key);
        if (is_merge_key(key)) {
            merged = alternating->pdata[i + 1];
        } else {
            g_ptr_array_add(map->keys, key);
            g_ptr_array_add(map->items, alternating->pdata[i + 1]);
        }
    }
    if (!merged || merged->kind != GP_NODE_LIST)
        return !merged || merge(map, merged, taken, error);
    for (guint i = 0; i < merged->items->len; i++) {
        if (!merge(map, merged->items->pdata[i], taken, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_tag(const gp_node *node, const yaml_char_t *tag, GError **error) {
    return !tag || g_str_has_prefix((const char *)tag, "tag:yaml.org,2002:") ||
           gp_node_fail(node, error, "unknown tag '%s'; quote text that starts with '!'", tag);
}

static gboolean build_scalar(builder *b, gp_node *node, size_t depth, GError **error) {
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *tag = (const char *)b->event.data.scalar.tag;
    node->text = g_strdup((const char *)b->event.data.scalar.value);
    node->bytes = b->event.data.scalar.length;
    node->plain = tag ? !g_str_equal(tag, YAML_STR_TAG)
                      : b->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    node->kind = node->plain && g_strv_contains(nulls, node->text) ? GP_NODE_NULL : GP_NODE_TEXT;
    if (strlen(node->text) != node->bytes)
        return gp_node_fail(node, error, "text cannot hold a NUL character");
    return check_tag(node, b->event.data.scalar.tag, error) &&
           count_against_limits(b, node, depth, error);
}

static gp_node *build(builder *b, size_t depth, GError **error);

static gboolean build_collection(builder *b, gp_node *node, size_t depth, GError **error) {
    const gboolean map = b->event.type == YAML_MAPPING_START_EVENT;
    node->kind = map ? GP_NODE_MAP : GP_NODE_LIST;
    node->items = g_ptr_array_new();
    node->depth = 1;
    if (!check_tag(node, map ? b->event.data.mapping_start.tag : b->event.data.sequence_start.tag,
                   error) ||
        !count_against_limits(b, node, depth, error))
        return FALSE;
    while (advance(b, error)) {
        if (b->event.type == YAML_MAPPING_END_EVENT || b->event.type == YAML_SEQUENCE_END_EVENT)
            return !map || finish_map(node, error);
        gp_node *item = build(b, depth + 1, error);
        if (!item)
            break;
        g_ptr_array_add(node->items, item);
        node->nodes += item->nodes;
        node->bytes += item->bytes;
        node->depth = MAX(node->depth, item->depth + 1);
    }
    return FALSE;
}

// The node that starts at the current event.
static gp_node *build(builder *b, size_t depth, GError **error) {
    const yaml_event_t *event = &b->event;
    const gp_node here = node_at(b, event->start_mark);
    if (event->type == YAML_ALIAS_EVENT) {
        gp_node *node = g_hash_table_lookup(b->anchors, event->data.alias.anchor);
        if (!node)
            gp_node_fail(&here, error, "no value with the anchor '%s' ends before this alias",
                         event->data.alias.anchor);
        return node && count_against_limits(b, node, depth, error) ? node : NULL;
    }
    const gboolean scalar = event->type == YAML_SCALAR_EVENT;
    g_autofree char *anchor = g_strdup((const char *)(scalar ? event->data.scalar.anchor
                                                      : event->type == YAML_MAPPING_START_EVENT
                                                          ? event->data.mapping_start.anchor
                                                          : event->data.sequence_start.anchor));
    gp_node *node = g_memdup2(&here, sizeof here);
    node->nodes = 1;
    g_ptr_array_add(b->owned, node);
    if (!(scalar ? build_scalar : build_collection)(b, node, depth, error))
        return NULL;
    if (anchor)
        g_hash_table_insert(b->anchors, g_steal_pointer(&anchor), node);
    return node;
}

static const gp_node *build_root(builder *b, GError **error) {
    const gp_node *root = NULL;
    while (advance(b, error)) {
        const gp_node here = node_at(b, b->event.start_mark);
        switch (b->event.type) {
        case YAML_STREAM_START_EVENT:
        case YAML_DOCUMENT_START_EVENT:
        case YAML_DOCUMENT_END_EVENT:
            break;
        case YAML_STREAM_END_EVENT:
            if (!root) {
                const gp_node start = node_at(b, (yaml_mark_t){0});
                gp_node_fail(&start, error, "the manifest is empty; it needs 'version: 1'");
            }
            return root;
        default:
            if (root) {
                gp_node_fail(&here, error, "a manifest is one document, and this is a second");
                return NULL;
            }
            root = build(b, 0, error);
            if (!root)
                return NULL;
        }
    }
    return NULL;
}

static gboolean respell(const GMatchInfo *match, GString *result, void *unused G_GNUC_UNUSED) {
    g_autofree char *found = g_match_info_fetch(match, 0);
    if (g_ascii_isspace(found[0])) {
        // A colon goes ahead of the line break, and one space for one byte keeps the columns.
        const gboolean colon = g_str_has_suffix(found, ":");
        g_string_append_printf(result, "%s%s", colon ? ":" : "", g_strdelimit(found, "\t:", ' '));
    } else if (found[0] != '\\') {
        g_string_append_printf(result, "\\u%04x", g_utf8_get_char(found));
    } else if (found[1] == 'u') {
        const gunichar2 pair[] = {(gunichar2)g_ascii_strtoull(found + 2, NULL, 16),
                                  (gunichar2)g_ascii_strtoull(found + 8, NULL, 16)};
        g_autofree gunichar *whole = g_utf16_to_ucs4(pair, 2, NULL, NULL, NULL);
        g_string_append_printf(result, "\\U%08x", *whole);
    } else {
        g_string_append(result, found);
    }
    return FALSE;
}

// libyaml reads JSON, except for tabs outside the braces, a line break between a key and its colon,
// surrogate pairs, and the characters that YAML 1.1 forbids or takes for line breaks. Returns the
// text with those spelt in YAML's way, or NULL if it is not JSON. A JSON string holds no raw tab or
// line break, so none is altered.
static char *json_as_yaml(const char *text) {
    json_auto_t *json = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    if (!json)
        return NULL;
    g_autoptr(GRegex) foreign = g_regex_new("\\\\\\\\|\\\\u[dD][89abAB]..\\\\u....|"
                                            "(?<=\")[ \\t]*+[\\r\\n][ \\t\\r\\n]*+:|\\t++|"
                                            "[\\x{7f}-\\x{9f}\\x{2028}\\x{2029}\\x{fffe}\\x{ffff}]",
                                            0, 0, NULL);
    return g_regex_replace_eval(foreign, text, -1, 0, 0, respell, NULL, NULL);
}

gp_document *gp_document_parse(const char *text, const char *file, const plugin_limits *limits,
                               GError **error) {
    text = gp_skip_byte_order_mark(text);
    if (!gp_check_size(file ? file : GP_MANIFEST_TEXT, strlen(text), limits->manifest_bytes, error))
        return NULL;
    g_autofree char *respelt = json_as_yaml(text);
    g_autoptr(gp_document) document = g_new0(gp_document, 1);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    document->nodes = g_ptr_array_new_with_free_func(free_node);
    builder b = {.text = respelt ? respelt : text,
                 .file = file,
                 .limits = limits,
                 .owned = document->nodes,
                 .anchors = anchors};
    if (!yaml_parser_initialize(&b.parser)) {
        gp_fail_at(error, PLUGIN_ERROR_SYSTEM, GP_IN_FILE(file), "out of memory");
        return NULL;
    }
    yaml_parser_set_encoding(&b.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&b.parser, (const unsigned char *)b.text, strlen(b.text));
    document->root = build_root(&b, error);
    yaml_event_delete(&b.event);
    yaml_parser_delete(&b.parser);
    return document->root ? g_steal_pointer(&document) : NULL;
}

void gp_document_free(gp_document *document) {
    g_ptr_array_unref(document->nodes);
    g_free(document);
}
