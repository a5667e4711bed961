#include "worker/precompiled.h"

#include <string.h>

// A precompiled header can take 100 MB of the temporary directory.
enum { KEPT = 4 };

static gp_precompiled recent[KEPT]; // the first was used last

static void forget(gp_precompiled *old) {
    if (*old->key.text)
        gp_remove_tree(old->key.text);
    g_clear_pointer(&old->inputs, g_array_unref);
}

gp_precompiled *gp_precompiled_for(gp_digest key, size_t size_limit) {
    size_t place = 0;
    while (place < KEPT - 1 && !g_str_equal(recent[place].key.text, key.text))
        place++;
    gp_precompiled chosen = recent[place];
    if (!g_str_equal(chosen.key.text, key.text) || !chosen.inputs ||
        gp_inputs_changed(chosen.inputs, size_limit))
        forget(&chosen);
    chosen.key = key;
    g_mkdir_with_parents(key.text, 0700);
    memmove(recent + 1, recent, place * sizeof *recent);
    recent[0] = chosen;
    return recent;
}
