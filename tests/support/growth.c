#include "growth.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ADDED_BYTES = 16 };

// A copy of `size` bytes, cut or filled with zeros, that ends at `end`.
static char *resized(const void *options, size_t size, char *end) {
    char *copy = memset(end - size, 0, size);
    memcpy(copy, options, MIN(size, *(const size_t *)options));
    memcpy(copy, &size, sizeof size);
    return copy;
}

void test_expect_growth(test_option_user use, void *context, const void *options, size_t needed,
                        const char *name) {
    // Each copy ends at a page that faults, so that a read past it shows without a sanitizer.
    const size_t page = (size_t)getpagesize(), known = *(const size_t *)options;
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    char *end = pages + page;
    assert_int_equal(mprotect(end, page, PROT_NONE), 0);

    assert_in_range(needed, sizeof(size_t), known - sizeof(size_t));
    for (size_t size = needed; size <= known + ADDED_BYTES; size += sizeof(size_t))
        ASSERT_OK(use(context, resized(options, size, end)));
    for (size_t added = 0; added < ADDED_BYTES; added += ADDED_BYTES - 1) { // the first and last
        char *longer = resized(options, known + ADDED_BYTES, end);
        longer[known + added] = 1;
        ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED, use(context, longer), name);
    }
    void *unsized = memset(resized(options, known, end), 0, sizeof(size_t));
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, use(context, unsized), name, "size");
    assert_int_equal(munmap(pages, 2 * page), 0);
}
