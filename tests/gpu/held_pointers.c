// Each kind of pointer that device code can store stays valid through each kind of change, and
// follows its code's edits.
#include "gpu.h"

#include "inputs/held/kinds.h"

typedef struct holder {
    const char *file, *name, *kernel;
} holder;

static const holder dispatcher = {"held/kernels.cu", "kernels", "probe_dispatcher"};
static const holder plugin = {"held/holder.cu", "holder", "apply_rule"};

// A pointer is stored by code of each form, and used by both.
static void follow_changes(void **state, const holder *in, int held_kind) {
    plugin_runtime *runtime = test_runtime(state);
    const float kind = (float)held_kind;
    test_load_folder(runtime, "held");
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "holder", NULL, ERROR));
    test_run_kernel(runtime, in->kernel, -kind);
    ASSERT_EQUAL(test_run_kernel(runtime, in->kernel, kind), 100 + kind);
    test_move_code(runtime);
    ASSERT_EQUAL(test_run_kernel(runtime, in->kernel, kind), 100 + kind);

    test_edit(runtime, in->file, "VERSION", "2");
    test_move_code(runtime);
    ASSERT_EQUAL(test_run_kernel(runtime, in->kernel, kind), 200 + kind);
    ASSERT_OK(plugin_rollback(runtime, in->name, ERROR));
    ASSERT_EQUAL(test_run_kernel(runtime, in->kernel, kind), 100 + kind);

    test_inline(runtime, "rule", "holder");
    ASSERT_EQUAL(test_run_kernel(runtime, in->kernel, kind), 100 + kind);
    test_run_kernel(runtime, in->kernel, -kind);
    ASSERT_OK(plugin_inline(runtime, "rule", false, ERROR));
    ASSERT_OK(plugin_rollback(runtime, in->name, ERROR));
    test_move_code(runtime);
    ASSERT_EQUAL(test_run_kernel(runtime, in->kernel, kind), 200 + kind);
}

#define DEFINE_TESTS(name, kind)                                                                   \
    static void name##_in_the_dispatcher(void **state) {                                           \
        follow_changes(state, &dispatcher, kind);                                                  \
    }                                                                                              \
    static void name##_in_a_plugin(void **state) {                                                 \
        follow_changes(state, &plugin, kind);                                                      \
    }
#define BOTH(name) TEST(name##_in_the_dispatcher), TEST(name##_in_a_plugin)

DEFINE_TESTS(a_pointer_to_a_variable, HELD_DATA)
DEFINE_TESTS(a_string_literal, HELD_LITERAL)
DEFINE_TESTS(a_function_pointer, HELD_FUNCTION)
DEFINE_TESTS(a_pointer_to_a_member_function, HELD_MEMBER)
DEFINE_TESTS(a_pointer_to_a_virtual_member, HELD_VIRTUAL_MEMBER)
DEFINE_TESTS(an_object, HELD_OBJECT)
DEFINE_TESTS(an_object_with_two_bases, HELD_SECOND_BASE)
DEFINE_TESTS(an_object_with_a_virtual_base, HELD_VIRTUAL_BASE)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        BOTH(a_pointer_to_a_variable),
        BOTH(a_string_literal),
        BOTH(a_function_pointer),
        BOTH(a_pointer_to_a_member_function),
        BOTH(a_pointer_to_a_virtual_member),
        BOTH(an_object),
        BOTH(an_object_with_two_bases),
        BOTH(an_object_with_a_virtual_base),
    };
    return RUN_TESTS_PAST_FAULTS(tests, argc, argv);
}
