#include "cudart/environment.h"

#include <gpuplug/adapter.h>
#include <gpuplug/history.h>
#include <gpuplug/watch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *setting(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

bool gp_cudart_wants_inlining(void) {
    const char *value = setting("GPUPLUG_INLINE");
    return !value || strcmp(value, "0") != 0;
}

static bool wants_log(void) {
    const char *value = setting("GPUPLUG_LOG");
    if (value)
        return strcmp(value, "0") != 0;
    return setting("GPUPLUG_WATCH") || setting("GPUPLUG_SOCKET") || setting("GPUPLUG_STATE");
}

void gp_cudart_log_event(const plugin_event *event) {
    char *lines = wants_log() ? plugin_event_format(event) : NULL;
    if (lines)
        (void)fprintf(stderr, "%s\n", lines);
    free(lines);
}

void gp_cudart_log_error(const char *message) {
    gp_cudart_log_event(&(plugin_event){.kind = PLUGIN_EVENT_ERROR, .message = message});
}

static void log_and_free(plugin_error *error) {
    gp_cudart_log_event(&(plugin_event){
        .kind = PLUGIN_EVENT_ERROR, .message = plugin_error_message(error), .error = error});
    plugin_error_free(error);
}

plugin_status gp_cudart_restore_state(plugin_runtime *runtime, const char *directory, int ordinal,
                                      plugin_error **error) {
    const char *named = setting("GPUPLUG_STATE");
    if (directory || !named)
        return directory ? plugin_restore_state(runtime, directory, error) : PLUGIN_OK;
    size_t length = strlen(named);
    while (length > 1 && named[length - 1] == '/')
        length--;
    char numbered[2 * PATH_MAX]; // a path that is cut short here is still too long to be opened
    (void)snprintf(numbered, sizeof numbered, "%.*s.%d", (int)length, named, ordinal);
    return plugin_restore_state(runtime, ordinal ? numbered : named, error);
}

plugin_control *gp_cudart_follow_environment(plugin_runtime *runtime, int ordinal) {
    static int first = -1;
    if (first < 0)
        first = ordinal;
    plugin_error *error = NULL;
    const char *watched = setting("GPUPLUG_WATCH");
    if (watched && plugin_watch(runtime, watched, NULL, &error) != PLUGIN_OK)
        log_and_free(error);

    const char *named = setting("GPUPLUG_SOCKET");
    if (!named)
        return NULL;
    char numbered[PATH_MAX]; // far more than a socket's path can have
    (void)snprintf(numbered, sizeof numbered, "%s.%d", named, ordinal);
    plugin_control *control = NULL;
    error = NULL;
    if (plugin_control_open(runtime, ordinal == first ? named : numbered, &control, &error) !=
        PLUGIN_OK)
        log_and_free(error);
    return control;
}
