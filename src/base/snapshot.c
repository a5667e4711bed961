#include "base/snapshot.h"

#include <stdalign.h>

typedef struct header {
    GPtrArray *owned;
    alignas(max_align_t) char body[];
} header;

static header *header_of(void *snapshot) {
    return (header *)(void *)((char *)snapshot - offsetof(header, body));
}

void *gp_snapshot_new(size_t size) {
    header *made = g_malloc0(sizeof *made + size);
    made->owned = g_ptr_array_new_with_free_func(g_free);
    return made->body;
}

void gp_snapshot_free(void *snapshot) {
    if (!snapshot)
        return;
    g_ptr_array_unref(header_of(snapshot)->owned);
    g_free(header_of(snapshot));
}

void *gp_snapshot_own(void *snapshot, void *memory) {
    g_ptr_array_add(header_of(snapshot)->owned, memory);
    return memory;
}

const char *gp_snapshot_text(void *snapshot, const char *text) {
    return text ? gp_snapshot_own(snapshot, g_utf8_make_valid(text, -1)) : NULL;
}

GArray *gp_snapshot_pairs_new(void) {
    return g_array_new(TRUE, TRUE, sizeof(plugin_pair));
}

void gp_snapshot_add_pair(void *snapshot, GArray *pairs, const char *name, const char *value) {
    const plugin_pair pair = {gp_snapshot_text(snapshot, name), gp_snapshot_text(snapshot, value)};
    g_array_append_val(pairs, pair);
}

const plugin_pair *gp_snapshot_pairs(void *snapshot, GArray *pairs) {
    return gp_snapshot_own(snapshot, g_array_free(pairs, FALSE));
}
