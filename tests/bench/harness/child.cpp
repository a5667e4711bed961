#include "child.hpp"

#include <jansson.h>

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

// An alarm survives exec, and its default action ends the process.
static void set_alarm(void *seconds) {
    alarm(GPOINTER_TO_UINT(seconds));
}

Child::Child(std::string name, const std::vector<std::string> &command, unsigned timeout_s)
    : name(std::move(name)) {
    std::vector<char *> argv;
    for (const std::string &word : command)
        argv.push_back(const_cast<char *>(word.c_str()));
    argv.push_back(nullptr);
    g_autoptr(GError) error = nullptr;
    if (!g_spawn_async_with_pipes(nullptr, argv.data(), nullptr,
                                  GSpawnFlags(G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES),
                                  set_alarm, GUINT_TO_POINTER(timeout_s), &process, &input, &output,
                                  nullptr, &error))
        problem = error->message;
}

static void receive(const std::string &sender, const char *line, Results &results) {
    json_auto_t *message = json_loads(line, JSON_DECODE_INT_AS_REAL, nullptr);
    const char *key, *text;
    json_t *samples;
    if (!json_unpack(message, "{ss so ss}", "figure", &key, "samples", &samples, "note", &text) &&
        json_array_size(samples)) {
        Figure &figure = results.figures[key] = {{}, text};
        for (size_t i = 0; i < json_array_size(samples); i++)
            figure.samples.push_back(json_number_value(json_array_get(samples, i)));
        g_printerr("  %s %.4g %s\n", key, median(figure.samples), text);
    } else if (!json_unpack(message, "{ss ss}", "skip", &key, "reason", &text)) {
        results.skips[key] = text;
    } else if (!json_unpack(message, "{ss}", "problem", &text)) {
        results.problems.push_back(sender + ": " + text);
        g_printerr("  %s\n", text);
    } else {
        fputs(line, stderr);
    }
}

void Child::finish(Results &results) {
    const Stopwatch clock;
    if (problem.empty()) {
        close(input);
        FILE *lines = fdopen(output, "r");
        g_autofree char *line = nullptr;
        for (size_t size = 0; getline(&line, &size, lines) > 0;)
            receive(name, line, results);
        fclose(lines);

        int status = 0;
        waitpid(process, &status, 0);
        if (WIFSIGNALED(status))
            problem = WTERMSIG(status) == SIGALRM ? "timed out" : g_strsignal(WTERMSIG(status));
        else if (WEXITSTATUS(status))
            problem = format("exited with status %d", WEXITSTATUS(status));
    }
    if (!problem.empty())
        results.problems.push_back(name + ": " + problem);
    g_printerr("%s: %s after %.1f s\n", name.c_str(), problem.empty() ? "done" : problem.c_str(),
               clock.ms() / 1000);
}
