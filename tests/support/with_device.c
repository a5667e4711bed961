// Runs the program at a path, unless this test run is for a GPU and there is none. It keeps the
// rules for skipping a test out of the examples.
#include "support.h"

#include <sys/wait.h>

int main(int argc, char **argv) {
    if (argc < 2) {
        g_printerr("usage: with_device PROGRAM [ARGUMENT]...\n");
        return 2;
    }
    test_begin();
    // Not exec(): compute-sanitizer hangs on one in a process that has opened the driver.
    int status = 0;
    g_autoptr(GError) error = NULL;
    if (g_spawn_sync(NULL, argv + 1, NULL,
                     G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL,
                     NULL, NULL, &status, &error))
        return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    g_printerr("%s\n", error->message);
    return 1;
}
