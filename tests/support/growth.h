// Trying an option struct as a program built against an older or a newer header would pass it.
#ifndef TEST_GROWTH_H
#define TEST_GROWTH_H

#include "assertions.h"

// Passes `options` to the library, and leaves any error in test_error.
typedef plugin_status (*test_option_user)(void *context, const void *options);

// `use` must accept `options` cut after each word from `needed` bytes on, without reading past the
// cut, and lengthened with zeros. It must refuse, by the struct's `name`, a longer one that sets
// anything more, and one without a size.
void test_expect_growth(test_option_user use, void *context, const void *options, size_t needed,
                        const char *name);

#endif
