#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/log.h"
#include "cli/program.h"
#include "cli/show.h"
#include "cli/supervisor.h"
#include "control/address.h"

#include <gpuplug/control.h>
#include <gpuplug/history.h>
#include <gpuplug/watch.h>

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static sem_t wake;
static atomic_bool loaded, stopping, faulted;
static _Atomic(plugin_runtime *) serving;

static void on_signal(G_GNUC_UNUSED int number) {
    // The first load may be long, and until its end there is nothing to finish or remove.
    if (!loaded)
        _exit(CLI_SUCCESS);
    stopping = true;
    sem_post(&wake);
}

static void on_hangup(G_GNUC_UNUSED int number) {
    sem_post(&wake);
}

static void on_crash(int number) {
    plugin_note_fault(serving);
    (void)raise(number);
}

// On the CPU twin, a plugin's fault is a crash of this process.
static void note_crashes(plugin_runtime *runtime) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    serving = runtime;
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        sigaction(crashes[i],
                  &(struct sigaction){.sa_handler = on_crash, .sa_flags = (int)SA_RESETHAND}, NULL);
}

static void on_event(const plugin_event *event, G_GNUC_UNUSED void *user) {
    cli_log_event(event);
    if (event->kind == PLUGIN_EVENT_FAULT) {
        faulted = stopping = true;
        sem_post(&wake);
    }
}

static void handle_signals(void) {
    sem_init(&wake, 0, 0);
    // The same signal again ends a stop that a running kernel holds up.
    const struct sigaction action = {.sa_handler = on_signal,
                                     .sa_flags = SA_RESTART | (int)SA_RESETHAND};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_hangup, .sa_flags = SA_RESTART}, NULL);
    // Losing the log's reader is no reason to stop serving.
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

static gboolean answer_until_stopped(plugin_runtime *runtime, const char *path, json_t **failure) {
    loaded = true;
    plugin_error *error = NULL;
    plugin_control *control = NULL;
    if (plugin_control_open(runtime, path, &control, &error) != PLUGIN_OK)
        return gp_relay(error, failure);
    cli_log("serving on %s, at %s", plugin_runtime_device_name(runtime), path);
    cli_notify_supervisor("READY=1");
    while (TEMP_FAILURE_RETRY(sem_wait(&wake)) == 0 && !stopping) {
        cli_log("rescanning, on SIGHUP");
        plugin_rescan(runtime);
    }
    cli_log("stopping");
    plugin_control_close(control);
    return !faulted ||
           gp_refuse(failure, PLUGIN_ERROR_FAULT, "the device faulted; start the process again");
}

static cli_exit serve(const cli_arguments *arguments) {
    if (!arguments->socket)
        return cli_usage_error("serve", "give the socket to make, with --socket FILE");
    g_autofree char *problem = gp_socket_address(arguments->socket, &(struct sockaddr_un){0});
    if (problem)
        return cli_usage_error("serve", "%s", problem);
    if (cli_refuse_programs("serve", (const char *const *)arguments->words->pdata,
                            arguments->words->len))
        return CLI_USAGE;
    handle_signals();
    json_t *failure = NULL;
    g_autoptr(plugin_runtime) runtime = NULL;
    const cli_exit status = cli_start(arguments, (plugin_runtime_options){.on_event = on_event},
                                      TRUE, &runtime, &failure);
    if (status == CLI_SUCCESS && arguments->state &&
        plugin_runtime_device(runtime) == PLUGIN_DEVICE_CPU)
        note_crashes(runtime);
    if (status == CLI_SUCCESS)
        answer_until_stopped(runtime, arguments->socket, &failure);
    serving = NULL;
    return failure ? cli_finish(arguments, failure, NULL) : status;
}

const cli_command cli_serve = {
    .name = "serve",
    .run = serve,
    .groups = CLI_LOAD | CLI_ARCH | CLI_DEVICE | CLI_SOCKET | CLI_WATCH,
    .synopsis = "PATH... --socket FILE [OPTION...]",
    .summary = "Keep plugins loaded, follow their files, and answer 'gpuplug ctl'",
    .details = CLI_PATH_HELP
    "The socket appears once they are loaded. Events go to standard error. It stops\n"
    "with status 0 on SIGTERM or SIGINT, and with 1 if the device faults. SIGHUP\n"
    "makes it look at its files again.\n",
    .examples = "  gpuplug serve plugins --socket gpuplug.sock\n"
                "  gpuplug serve plugins/plugins.yaml --socket gpuplug.sock --state state\n",
};
