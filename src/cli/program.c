#include "cli/program.h"

#include "cli/arguments.h"
#include "control/cleanup.h"

#include <ar.h>
#include <elf.h>
#include <gpuplug/system.h>
#include <string.h>

// Only a regular file is opened, since opening a pipe would wait for its writer.
static GMappedFile *map(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
}

cli_program_kind cli_program_kind_of(const char *path) {
    g_autoptr(GMappedFile) file = map(path);
    const size_t size = file ? g_mapped_file_get_length(file) : 0;
    Elf64_Ehdr header = {0};
    if (size)
        memcpy(&header, g_mapped_file_get_contents(file), MIN(size, sizeof header));
    if (memcmp(header.e_ident, ARMAG, SARMAG) == 0)
        return CLI_STATIC_LIBRARY;
    const gboolean linked = memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                            (header.e_type == ET_EXEC || header.e_type == ET_DYN) &&
                            header.e_machine != EM_CUDA;
    return linked ? CLI_LINKED_PROGRAM : CLI_NO_PROGRAM;
}

// gpuplug-cudart calls this function of the shared library, so even a stripped file has its name.
gboolean cli_program_takes_plugins(const char *path) {
    static const char imported[] = "plugin_transaction_load_program";
    g_autoptr(GMappedFile) file = map(path);
    const size_t size = file ? g_mapped_file_get_length(file) : 0;
    return size && memmem(g_mapped_file_get_contents(file), size, imported, sizeof imported);
}

char *cli_first_gpu_architecture(void) {
    g_autoptr(plugin_system) system = plugin_system_inspect();
    return system->gpus->name ? g_strdup(system->gpus->value) : NULL;
}

gboolean cli_refuse_programs(const char *command, const char *const *paths, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (cli_program_kind_of(paths[i]) == CLI_NO_PROGRAM)
            continue;
        cli_usage_error(command,
                        "%s is a program or a library, which only 'check' and 'run' take; to give "
                        "a program plugins, start it with GPUPLUG_WATCH=PATH or "
                        "GPUPLUG_SOCKET=FILE",
                        paths[i]);
        return TRUE;
    }
    return FALSE;
}
