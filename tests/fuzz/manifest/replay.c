// Runs the fuzz target without libFuzzer, on each file in a directory and on its every prefix.
#include "fuzz.h"

#include <glib.h>

int main(int count, char **arguments) {
    g_autoptr(GDir) corpus = count == 2 ? g_dir_open(arguments[1], 0, NULL) : NULL;
    unsigned files = 0;
    for (const char *name; corpus && (name = g_dir_read_name(corpus)); files++) {
        g_autofree char *path = g_build_filename(arguments[1], name, NULL);
        g_autofree char *data = NULL;
        gsize size = 0;
        if (!g_file_get_contents(path, &data, &size, NULL))
            return 1;
        for (gsize prefix = 0; prefix <= size; prefix++)
            LLVMFuzzerTestOneInput((const uint8_t *)data, prefix);
    }
    return files ? 0 : 1;
}
