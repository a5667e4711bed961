// What the unit tests of the core add to tests/support.
#ifndef TEST_CORE_EXPECT_H
#define TEST_CORE_EXPECT_H

#include "support.h"

#define UNIT_TEST(name) static void name(G_GNUC_UNUSED void **state)

// Compares the text that `call` returns, and frees it.
#define ASSERT_GIVES(call, expected)                                                               \
    do {                                                                                           \
        g_autofree char *given = (call);                                                           \
        assert_non_null(given);                                                                    \
        assert_string_equal(given, expected);                                                      \
    } while (0)

#endif
