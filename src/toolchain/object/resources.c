#include "toolchain/object/resources.h"

#include "toolchain/nvidia_log.h"

typedef enum progress { UNSEEN, OPEN, DONE } progress;

typedef struct walk {
    const gp_cubin *cubin;
    const char *report;
    guint8 *progress;
    unsigned *stacks;
    gp_resources total;
} walk;

static unsigned add_call_tree(walk *w, guint index) {
    w->total.recursive |= w->progress[index] == OPEN;
    if (w->progress[index] != UNSEEN)
        return w->stacks[index];
    w->progress[index] = OPEN;
    const gp_symbol *symbol = &w->cubin->symbols[index];
    unsigned deepest = 0;
    for (guint i = 0; symbol->callees && i < symbol->callees->len; i++) {
        const unsigned below = add_call_tree(w, g_array_index(symbol->callees, guint, i));
        deepest = MAX(deepest, below);
    }
    w->progress[index] = DONE;
    w->stacks[index] = symbol->frame + deepest;
    w->total.registers = MAX(w->total.registers, symbol->registers);
    w->total.stack = MAX(w->total.stack, w->stacks[index]);
    w->total.spills += w->report ? gp_ptxas_spills(w->report, symbol->name) : 0;
    return w->stacks[index];
}

gp_resources gp_resources_of(const gp_cubin *cubin, const gp_symbol *function,
                             const gp_symbol *loop, const char *report) {
    g_autofree guint8 *seen = g_new0(guint8, cubin->count);
    g_autofree unsigned *stacks = g_new0(unsigned, cubin->count);
    walk w = {cubin, report, seen, stacks, {0}};
    for (guint i = 0; i < cubin->count; i++) {
        if (!function || &cubin->symbols[i] == function || &cubin->symbols[i] == loop)
            add_call_tree(&w, i);
    }
    return w.total;
}
