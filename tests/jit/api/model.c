// Random sequences of changes, compared after each step with a simple model. $GPUPLUG_TEST_SEED
// picks one sequence, and $GPUPLUG_TEST_STEPS makes them longer.
#include "support.h"

enum { PLUGINS = 3, VERSIONS = 3, UNBOUND = -1 };

static const char *const names[PLUGINS] = {"a", "b", "c"};

typedef struct modelled_plugin {
    int version, previous; // 0 for none
    int calls;             // restarts with each version
    int bias;              // set by the host, so it outlasts versions
    plugin_slot slot;
} modelled_plugin;

typedef struct model {
    modelled_plugin plugins[PLUGINS];
    int bound;
} model;

static const char source[] =
    "__device__ int calls, bias;\n"
    "__device__ float run(float) { return 100000 * VERSION + 1000 * bias + ++calls; }\n"
    "PLUGIN_EXPORT(float(float), run);\n";

// Each of these adds an item to the transaction, applies it to the model, and returns whether it
// can succeed.
typedef bool (*step)(plugin_transaction *, model *, int which, int number);

static bool load(plugin_transaction *transaction, model *m, int which, int number) {
    modelled_plugin *p = &m->plugins[which];
    g_autofree char *text = g_strdup_printf("%d", number);
    ASSERT_OK(plugin_transaction_load(transaction, names[which], source,
                                      LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", text})),
                                      ERROR));
    if (p->version != number)
        *p = (modelled_plugin){number, p->version, 0, p->bias, p->slot};
    return true;
}

static bool load_broken(plugin_transaction *transaction, G_GNUC_UNUSED model *m, int which,
                        G_GNUC_UNUSED int number) {
    ASSERT_OK(plugin_transaction_load(transaction, names[which], "not C++", NULL, ERROR));
    return false;
}

static bool unload(plugin_transaction *transaction, model *m, int which, G_GNUC_UNUSED int number) {
    modelled_plugin *p = &m->plugins[which];
    ASSERT_OK(plugin_transaction_unload(transaction, names[which], ERROR));
    const bool live = p->version;
    *p = (modelled_plugin){.slot = p->slot};
    return live;
}

static bool roll_back(plugin_transaction *transaction, model *m, int which,
                      G_GNUC_UNUSED int number) {
    modelled_plugin *p = &m->plugins[which];
    ASSERT_OK(plugin_transaction_rollback(transaction, names[which], ERROR));
    *p = (modelled_plugin){p->previous, p->version, 0, p->bias, p->slot};
    return p->version;
}

static bool bind(plugin_transaction *transaction, model *m, int which, G_GNUC_UNUSED int number) {
    g_autofree char *target = g_strconcat(names[which], "/run", NULL);
    ASSERT_OK(plugin_transaction_bind(transaction, "chosen", target, ERROR));
    m->bound = which;
    return true;
}

static bool set(plugin_transaction *transaction, model *m, int which, int number) {
    g_autofree char *name = g_strconcat(names[which], "/bias", NULL);
    g_autofree char *text = g_strdup_printf("%d", number);
    ASSERT_OK(plugin_transaction_set(transaction, name, text, ERROR));
    m->plugins[which].bias = number;
    return m->plugins[which].version;
}

static const struct {
    const char *name;
    step apply;
} steps[] = {
    {"load", load},     {"load", load},          {"load", load},
    {"load", load},     {"rollback", roll_back}, {"rollback", roll_back},
    {"unload", unload}, {"break", load_broken},  {"bind", bind},
    {"set", set},
};

// One transaction, of one item or of two that concern different plugins and are of different kinds.
static bool change(plugin_runtime *runtime, model *m, GRand *random, GString *history) {
    model next = *m;
    bool valid = true;
    step last = NULL;
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    const int first = g_rand_int_range(random, 0, PLUGINS), items = g_rand_int_range(random, 1, 3);
    for (int i = 0; i < items; i++) {
        const int kind = g_rand_int_range(random, 0, G_N_ELEMENTS(steps));
        const int which = (first + i) % PLUGINS, number = g_rand_int_range(random, 1, VERSIONS + 1);
        if (steps[kind].apply == last)
            break;
        last = steps[kind].apply;
        g_string_append_printf(history, "%s %s %d; ", steps[kind].name, names[which], number);
        valid = last(transaction, &next, which, number) && valid;
    }
    valid = valid && (next.bound == UNBOUND || next.plugins[next.bound].version);

    g_autoptr(plugin_error) error = NULL;
    const plugin_status status = plugin_transaction_commit(transaction, &error);
    g_string_append_printf(history, "-> %s\n", plugin_status_name(status));
    if (valid)
        *m = next;
    return CHECK(valid == (status == PLUGIN_OK), "the model expects %s. %s",
                 valid ? "success" : "a failure", plugin_error_message(error));
}

static void rebind(plugin_runtime *runtime, model *m, GRand *random, GString *history) {
    const plugin_slot chosen = plugin_find(runtime, "chosen");
    const int which = g_rand_int_range(random, 0, PLUGINS);
    const modelled_plugin *p = &m->plugins[which];
    if (!chosen)
        return;
    g_string_append_printf(history, "rebind %s\n", p->version ? names[which] : "to nothing");
    CHECK_OK(plugin_bind(runtime, chosen, p->version ? p->slot : 0, NULL, ERROR));
    m->bound = p->version ? which : UNBOUND;
}

static bool call_agrees(plugin_runtime *runtime, const char *name, modelled_plugin *p) {
    const int found = (int)test_apply(runtime, name, 0);
    const int expected = 100000 * p->version + 1000 * p->bias + ++p->calls;
    return CHECK(found == expected, "%s gave %d, not %d", name, found, expected);
}

static bool agrees(plugin_runtime *runtime, model *m) {
    for (int i = 0; i < PLUGINS; i++) {
        modelled_plugin *p = &m->plugins[i];
        g_autofree char *name = g_strconcat(names[i], "/run", NULL);
        const plugin_slot slot = plugin_find(runtime, name);
        if (!p->slot)
            p->slot = slot;
        if (!CHECK(!slot == !p->version && (!slot || slot == p->slot), "%s is slot %u", name, slot))
            return false;
        if (slot && !call_agrees(runtime, name, p))
            return false;
    }
    return m->bound == UNBOUND || call_agrees(runtime, "chosen", &m->plugins[m->bound]);
}

static void random_changes_match_the_model(void **state) {
    const unsigned length = test_setting("GPUPLUG_TEST_STEPS", (unsigned)test_amount(50, 10));
    const unsigned last_seed = test_setting("GPUPLUG_TEST_SEED", 3);
    for (unsigned seed = test_setting("GPUPLUG_TEST_SEED", 1); seed <= last_seed; seed++) {
        test_start(*state, NULL);
        plugin_runtime *runtime = test_runtime(state);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) history = g_string_new(NULL);
        model m = {.bound = UNBOUND};
        for (unsigned i = 0; i < length; i++) {
            if (g_rand_int_range(random, 0, 4) == 0)
                rebind(runtime, &m, random, history);
            if (!change(runtime, &m, random, history) || !agrees(runtime, &m)) {
                g_printerr("seed %u, after:\n%s", seed, history->str);
                break;
            }
        }
        ASSERT_CHECKS_PASSED();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(random_changes_match_the_model),
    };
    return RUN_TESTS(tests);
}
