// The worker's mmap(), which is this program's too.
#include "expect.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WRITABLE = PROT_READ | PROT_WRITE, OVER = MAP_PRIVATE | MAP_FIXED, PAGES = 4 };

static size_t pages(size_t count) {
    return count * (size_t)getpagesize();
}

static char *new_arena(void) {
    char *arena = mmap(NULL, pages(PAGES), WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_equal(mmap(arena, pages(PAGES), WRITABLE, OVER | MAP_ANONYMOUS, -1, 0), arena);
    memset(arena, '?', pages(PAGES));
    return arena;
}

// Its second page has only "ab".
static int new_file(void) {
    const int fd = memfd_create("piece", 0);
    assert_int_equal(pwrite(fd, "ab", 2, (off_t)pages(1)), 2);
    return fd;
}

static char *map_second_page(char *place, size_t size, int flags, int fd) {
    return mmap(place, size, WRITABLE, flags, fd, (off_t)pages(1));
}

UNIT_TEST(a_private_piece_is_read_in_at_once) {
    char *piece = new_arena() + pages(1);
    const int fd = new_file();
    assert_ptr_equal(map_second_page(piece, pages(1), OVER, fd), piece);
    assert_int_equal(ftruncate(fd, 0), 0); // a mapping would now fault
    assert_string_equal(piece, "ab");
    assert_int_equal(piece[pages(1) - 1], 0);
    assert_int_equal(piece[-1], '?');
    assert_int_equal(piece[pages(1)], '?');
}

UNIT_TEST(part_of_a_page_maps_all_of_it) {
    char *arena = new_arena();
    assert_ptr_equal(map_second_page(arena, 1, OVER, new_file()), arena);
    assert_string_equal(arena, "ab");
}

UNIT_TEST(a_shared_piece_stays_shared_and_is_not_written_through) {
    char *arena = new_arena();
    const int shared = new_file();
    assert_ptr_equal(map_second_page(arena, pages(1), MAP_SHARED | MAP_FIXED, shared), arena);
    arena[0] = 'x';
    assert_ptr_equal(map_second_page(arena, pages(1), OVER, new_file()), arena);
    assert_string_equal(arena, "ab");
    char first = 0;
    assert_int_equal(pread(shared, &first, 1, (off_t)pages(1)), 1);
    assert_int_equal(first, 'x');
}

UNIT_TEST(a_bad_descriptor_fails) {
    assert_ptr_equal(map_second_page(new_arena(), pages(1), OVER, -1), MAP_FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_private_piece_is_read_in_at_once),
        cmocka_unit_test(part_of_a_page_maps_all_of_it),
        cmocka_unit_test(a_shared_piece_stays_shared_and_is_not_written_through),
        cmocka_unit_test(a_bad_descriptor_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
