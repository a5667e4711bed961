// Running the built gpuplug command in a fixture's scratch directory.
#ifndef TEST_COMMAND_H
#define TEST_COMMAND_H

#include "support.h"

#include <jansson.h>

// Its texts are owned by the fixture.
typedef struct command_result {
    int status; // 128 + the signal, if one ended it
    const char *out;
    const char *err;
} command_result;

typedef struct command_process {
    GPid pid;
    const char *out_path;
    const char *err_path;
} command_process;

// Starts it with `input` on standard input. Standard output and error go to the files that `paths`
// names, and otherwise to new ones. It does not outlive the test.
command_process command_start(test_fixture *fixture, const char *input, command_process paths,
                              const char *const *arguments);

// Waits for its end. Output that did not go to a regular file is "".
command_result command_finish(test_fixture *fixture, command_process process);

// Waits until its standard error has `words`, and fails if it ends first.
void command_await(test_fixture *fixture, command_process process, const char *words);

// Runs it, and fails with all its output unless it exits with `status`.
command_result command_expect(test_fixture *fixture, int status, const char *input,
                              const char *const *arguments);

#define GPUPLUG(status, ...) command_expect(*state, status, "", PLUGIN_STRINGS(__VA_ARGS__))
#define GPUPLUG_FED(status, input, ...)                                                            \
    command_expect(*state, status, input, PLUGIN_STRINGS(__VA_ARGS__))

// The option that chooses test_device().
#define DEVICE "--device", (test_on_gpu() ? "0" : "cpu")

// The one line of JSON on its standard output. The caller owns it.
json_t *command_json(command_result result);

#endif
