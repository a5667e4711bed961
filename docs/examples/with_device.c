// Runs the program at a path, unless this test run is for a GPU and there is none. It keeps the
// rules for skipping a test out of the examples.
#include "support.h"

#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc < 2) {
        g_printerr("usage: with_device PROGRAM [ARGUMENT]...\n");
        return 2;
    }
    test_begin();
    execv(argv[1], argv + 1);
    perror(argv[1]);
    return 1;
}
