// A PATH that is a program or a library from nvcc, and not plugins.
#ifndef GP_CLI_PROGRAM_H
#define GP_CLI_PROGRAM_H

#include <glib.h>

typedef enum cli_program_kind {
    CLI_NO_PROGRAM,
    CLI_LINKED_PROGRAM, // an executable or a shared library
    CLI_STATIC_LIBRARY,
} cli_program_kind;

// The file's first bytes decide, whatever its name.
cli_program_kind cli_program_kind_of(const char *path);

// Whether an executable or a shared library was linked with gpuplug-cudart.
gboolean cli_program_takes_plugins(const char *path);

// The architecture of this machine's first GPU, such as "sm_90", or NULL. The caller frees it.
char *cli_first_gpu_architecture(void);

// For a command that cannot take a program: reports the first among `paths`, and returns TRUE.
gboolean cli_refuse_programs(const char *command, const char *const *paths, size_t count);

#endif
