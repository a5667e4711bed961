// What the tests in this folder share. Their dispatchers all declare the slot "rule".
#ifndef TEST_INLINING_H
#define TEST_INLINING_H

#include "fixture.h"
#include "shortcuts.h"

// Tries to inline the function f into the slot. Returns why that failed, or "". Static.
static inline const char *inlining_obstacle(plugin_runtime *runtime) {
    static char reason[1000];
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "f", NULL, ERROR));
    ASSERT_OK(plugin_inline(runtime, "rule", true, ERROR));
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    const plugin_slot_info *info = test_slot_info(list, "rule");
    g_strlcpy(reason, info->reason ? info->reason : "", sizeof reason);
    assert_int_equal(info->form, *reason ? PLUGIN_FORM_TABLE : PLUGIN_FORM_INLINED);
    return reason;
}

#endif
