#include "harness.h"

#include "base/error.h"
#include "base/file.h"
#include "base/sized.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

int harness_set_up(void **state) {
    harness *h = *state = g_new0(harness, 1);
    gp_limits_read(&h->limits, NULL, NULL);
    return test_set_up_without_runtime((void **)&h->fixture);
}

int harness_tear_down(void **state) {
    g_autofree harness *h = *state;
    if (h->batch)
        settle(h, GP_OUTCOME_DROPPED);
    gp_catalog_free(h->catalog);
    return test_tear_down((void **)&h->fixture);
}

static const char *keep(harness *h, GString *text) {
    char *kept = g_string_free(text, FALSE);
    g_ptr_array_add(h->fixture->strings, kept);
    return kept;
}

const char *path_of(harness *h, const char *name) {
    return test_path(h->fixture, name);
}

void save(harness *h, const char *name, const char *text) {
    test_write(h->fixture, name, text);
}

void overwrite(harness *h, const char *name, const char *text) {
    FILE *file = fopen(path_of(h, name), "we");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

void shell(harness *h, const char *command) {
    const char *arguments[] = {"/bin/sh", "-ec", command, NULL};
    int status = -1;
    assert_true(g_spawn_sync(h->fixture->directory, (char **)arguments, NULL, G_SPAWN_DEFAULT, NULL,
                             NULL, NULL, NULL, &status, NULL));
    assert_int_equal(status, 0);
}

static GString *next_item(GString *text) {
    return g_string_append(text, text->len ? ", " : "");
}

const char *describe(harness *h, const GPtrArray *changes) {
    static const char *const kinds[] = {"interface", "dispatcher", "load",   "unload", "rollback",
                                        "instance",  "bind",       "inline", "set"};
    GString *text = g_string_new("");
    for (guint i = 0; i < changes->len; i++) {
        const gp_change *change = changes->pdata[i];
        g_string_append_printf(next_item(text), "%s%s %s", kinds[change->kind],
                               change->optional ? "?" : "", change->name);
        if (change->kind == GP_CHANGE_INLINE)
            g_string_append(text, change->wanted ? "=true" : "=false");
        else if (change->kind == GP_CHANGE_INTERFACE && !change->interface)
            g_string_append(text, "=NULL");
        else if (change->kind >= GP_CHANGE_INSTANCE)
            g_string_append_printf(text, "=%s", change->text ? change->text : "NULL");
    }
    return keep(h, text);
}

const char *rescan(harness *h) {
    assert_null(h->batch);
    g_autoptr(GError) error = NULL;
    h->batch = gp_catalog_rescan(h->catalog, &error);
    if (!h->batch)
        return keep(h, g_string_new(error->message));
    GString *text = g_string_new(describe(h, h->batch->changes));
    for (guint i = 0; i < h->batch->problems->len; i++)
        g_string_append(next_item(text), "problem");
    for (guint i = 0; i < h->batch->vanished->len; i++)
        g_string_append_printf(next_item(text), "vanished %s",
                               strrchr(h->batch->vanished->pdata[i], '/') + 1);
    return keep(h, text);
}

const char *watch(harness *h, const char *name, const plugin_watch_options *options,
                  unsigned rescan_ms) {
    gp_catalog_free(h->catalog);
    h->catalog = gp_catalog_new(path_of(h, name), options, &h->limits, rescan_ms, NULL, NULL);
    assert_non_null(h->catalog);
    return rescan(h);
}

const char *await(harness *h) {
    const gint64 deadline = g_get_monotonic_time() + 20 * G_TIME_SPAN_SECOND;
    while (g_get_monotonic_time() < deadline) {
        struct pollfd descriptor = {.fd = gp_catalog_fd(h->catalog), .events = POLLIN};
        if (poll(&descriptor, 1, 1000) != 1 || !gp_catalog_due(h->catalog))
            continue;
        const char *news = rescan(h);
        if (*news)
            return news;
        settle(h, GP_OUTCOME_COMMITTED);
    }
    return "(no news)";
}

void settle(harness *h, gp_outcome outcome) {
    gp_catalog_end_batch(h->catalog, g_steal_pointer(&h->batch), outcome);
}

gp_change *change_named(harness *h, const char *name) {
    guint i = h->batch->changes->len;
    while (i && !g_str_equal(((gp_change *)h->batch->changes->pdata[i - 1])->name, name))
        i--;
    assert_true(i);
    return h->batch->changes->pdata[i - 1];
}

void refuse(harness *h, const char *name, plugin_status status, const char *message) {
    gp_fail(&change_named(h, name)->error, status, "%s", message);
    change_named(h, name)->compile_failed = status == PLUGIN_ERROR_SOURCE;
}

void reads(harness *h, const char *name, const char *header) {
    gp_change *change = change_named(h, name);
    if (!change->inputs)
        change->inputs = gp_inputs_new();
    const char *path = path_of(h, header);
    gp_inputs_add(change->inputs, path, gp_input_digest(path, h->limits.source_bytes));
}

const char *missing(harness *h) {
    GString *text = g_string_new("");
    for (guint i = 0; i < h->batch->missing->len; i++)
        g_string_append(next_item(text), h->batch->missing->pdata[i]);
    return keep(h, text);
}
