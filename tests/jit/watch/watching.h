// What the tests of watched files share.
#ifndef TEST_WATCHING_H
#define TEST_WATCHING_H

#include "support.h"

// Saves `file`, whose function is named like it and returns `expression`, in which it has `x`.
void save_plugin(test_fixture *fixture, const char *file, const char *expression);

// Saves plugins.yaml with `body` after its version.
const char *save_manifest(test_fixture *fixture, const char *body);

void move(test_fixture *fixture, const char *from, const char *to);

#define WATCH(fixture, name) plugin_watch((fixture)->runtime, test_path(fixture, name), NULL, ERROR)

typedef struct standing {
    unsigned version; // 0 if it is not loaded
    bool missing, failed;
} standing;

standing standing_of(test_fixture *fixture, const char *plugin);

// Saves a new plugin in `directory` and waits until it is live, by which time every earlier change
// there has been dealt with.
void catch_up(test_fixture *fixture, const char *directory);

// The function `name` of 1.
#define VALUE(fixture, name) test_apply((fixture)->runtime, name, 1)
#define ASSERT_VALUE(fixture, name, value) ASSERT_EQUAL(VALUE(fixture, name), value)

#define AWAIT_VALUE(fixture, name, value)                                                          \
    ASSERT_EVENTUALLY(plugin_find((fixture)->runtime, name) && VALUE(fixture, name) == (value))

#endif
