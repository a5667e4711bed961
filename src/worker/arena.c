// Stands in for mmap(). With precompiled headers, NVRTC keeps its memory in one large anonymous
// mapping, the arena, which it maps afresh after each compile. During a compile it maps hundreds of
// small private pieces of files over it, and their page faults take a fifth of its time. Reading
// the pieces into huge pages gives it the same bytes without the faults.
#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local uintptr_t arena_start, arena_end;

static gboolean is_whole_pages_of_arena(const void *address, size_t size) {
    const uintptr_t start = (uintptr_t)address;
    return start >= arena_start && start < arena_end && size <= arena_end - start &&
           size % (size_t)getpagesize() == 0;
}

static gboolean read_piece(char *piece, size_t size, int fd, off_t offset) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(fd, piece + done, size - done, offset + (off_t)done);
        if (count < 0)
            return FALSE;
        if (count == 0) {
            memset(piece + done, 0, size - done);
            break;
        }
        done += (size_t)count;
    }
    return TRUE;
}

__attribute__((visibility("default"))) void *gp_mmap(void *address, size_t size, int protection,
                                                     int flags, int fd,
                                                     off_t offset) __asm__("mmap");

// ThreadSanitizer comes here before it is ready to watch.
__attribute__((no_sanitize("thread"))) void *gp_mmap(void *address, size_t size, int protection,
                                                     int flags, int fd, off_t offset) {
    const gboolean own_copy = protection == (PROT_READ | PROT_WRITE) &&
                              (flags & ~MAP_ANONYMOUS) == (MAP_PRIVATE | MAP_FIXED);
    const gboolean anonymous = (flags & MAP_ANONYMOUS) != 0;
    if (own_copy && !anonymous && is_whole_pages_of_arena(address, size) &&
        read_piece(address, size, fd, offset))
        return address;

    // Not dlsym(), which allocates: a preloaded allocator comes here for its memory.
    void *mapped =
        (void *)syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)fd, offset);
    if (flags & MAP_FIXED)
        arena_start = arena_end = 0; // it may no longer be writable, or private
    if (own_copy && anonymous && mapped != MAP_FAILED) {
        arena_start = (uintptr_t)mapped;
        arena_end = arena_start + size;
        madvise(mapped, size, MADV_HUGEPAGE);
    }
    return mapped;
}

__attribute__((visibility("default"),
               alias("mmap"))) __typeof__(gp_mmap) gp_mmap64 __asm__("mmap64");
