#include "toolchain/compiler/choose.h"

#include "base/error.h"
#include "toolchain/compiler/doubts.h"
#include "toolchain/compiler/mistakes.h"
#include "toolchain/compiler/prefix.h"
#include "toolchain/nvidia_log.h"

#include <string.h>

// Each round of qualifiers reaches one call deeper.
enum { MOST_ROUNDS = 12 };

typedef struct chooser {
    gp_run run;
    gp_choice *choice;
    gp_includes *includes;
    gp_doubts doubts;
    GVariant *replies[GP_NVCC_RELAXED + 1]; // the latest of each compiler that has run
    GError *error;                          // once this is set, nothing more runs
} chooser;

static void clear_chooser(chooser *c) {
    gp_includes_free(c->includes);
    gp_doubts_clear(&c->doubts);
    for (size_t i = 0; i < G_N_ELEMENTS(c->replies); i++)
        g_clear_pointer(&c->replies[i], g_variant_unref);
    g_clear_error(&c->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(chooser, clear_chooser)

static const char *log_of(const chooser *c, gp_compiler compiler) {
    const char *log = c->replies[compiler] ? gp_get_text(c->replies[compiler], "log") : NULL;
    return log ? log : "";
}

static gboolean succeeded(const chooser *c, gp_compiler compiler) {
    return c->replies[compiler] && gp_get_text(c->replies[compiler], "output");
}

static void note_inputs(gp_choice *choice, GVariant *reply) {
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    GP_EACH(const gp_input, input, choice->inputs)
        g_hash_table_add(known, input->path);
    g_autoptr(GArray) read = gp_get_inputs(reply);
    GP_EACH(const gp_input, input, read) {
        if (!g_hash_table_contains(known, input->path))
            gp_inputs_add(choice->inputs, input->path, input->digest);
    }
}

static gboolean run_again(chooser *c, gp_compiler compiler) {
    if (c->error)
        return FALSE;
    gp_recipe *recipe = &c->choice->recipe;
    recipe->compiler = compiler;
    g_clear_pointer(&c->replies[compiler], g_variant_unref);
    GVariant *reply = c->replies[compiler] = gp_run_compiler(&c->run, &c->error);
    if (reply)
        note_inputs(c->choice, reply);
    if (reply && gp_get_error(reply, "refusal", &c->error))
        gp_error_note(&c->error, GP_IN_FILE(gp_source_label(c->run.source)),
                      "while compiling this");
    // PLUGIN_KEEP gets this error for the address of a __managed__ variable.
    if (!gp_is_nvcc(compiler) && !recipe->by_name && !succeeded(c, compiler) &&
        gp_nvrtc_is_about(log_of(c, compiler), GP_NVRTC_NOT_CONSTANT)) {
        recipe->by_name = TRUE;
        return run_again(c, compiler);
    }
    return !c->error && succeeded(c, compiler);
}

static gboolean run_once(chooser *c, gp_compiler compiler) {
    return c->replies[compiler] ? succeeded(c, compiler) : run_again(c, compiler);
}

G_GNUC_PRINTF(3, 4) static void decide(chooser *c, gp_compiler compiler, const char *format, ...) {
    if (c->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    c->choice->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    c->choice->recipe.compiler = compiler;
    c->choice->reply = g_variant_ref(c->replies[compiler]);
}

// The first of NVRTC's modes from `first` to `last` that takes the file, or else GP_NVRTC_FULL.
static gp_compiler try_nvrtc(chooser *c, gp_compiler first, gp_compiler last) {
    for (gp_compiler mode = first; mode <= last; mode++) {
        if (run_once(c, mode))
            return mode;
    }
    return GP_NVRTC_FULL;
}

// Whether NVRTC read only what the search for doubts did. A header may have been saved in between,
// and an include path may lead into the system's.
static gboolean read_what_was_searched(const chooser *c, gp_compiler mode) {
    g_autoptr(GArray) read = gp_get_inputs(c->replies[mode]);
    GP_EACH(const gp_input, input, read) {
        g_autofree char *path = gp_absolute_path(input->path, NULL);
        const gp_text *text = g_hash_table_lookup(c->includes->by_path, path);
        if (*input->digest.text &&
            (!text ||
             !g_str_equal(gp_digest_of(text->text, strlen(text->text)).text, input->digest.text)))
            return FALSE;
    }
    return TRUE;
}

static gboolean try_with_qualifiers(chooser *c) {
    GPtrArray *names = c->choice->recipe.qualified;
    gp_nvcc_host_names(log_of(c, GP_NVCC), names);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const guint before = names->len;
        const gboolean compiled = run_again(c, GP_NVCC_RELAXED);
        gp_nvcc_host_names(log_of(c, GP_NVCC_RELAXED), names);
        if (names->len == before)
            return compiled;
    }
    return FALSE;
}

// For a file that nvcc refuses, or in which it finds device code using host code. It only warns of
// some such uses, and compiles them to a trap.
static void try_other_ways(chooser *c, const char *reason) {
    g_autofree char *objection = gp_first_objection(log_of(c, GP_NVCC));
    const gp_compiler mode = try_nvrtc(c, GP_NVRTC_FULL, GP_NVRTC_BARE_FULL);
    if ((!succeeded(c, mode) || c->doubts.code) &&
        gp_nvrtc_is_about(log_of(c, GP_NVCC), GP_NVCC_HOST_CODE) && try_with_qualifiers(c)) {
        decide(c, GP_NVCC_RELAXED,
               "%s; the host functions that its device code uses count as "
               "device code",
               reason);
    } else if (succeeded(c, mode)) {
        decide(c, mode, "nvcc objects: %s", objection);
        if (c->doubts.code)
            c->choice->warning = g_strdup_printf("only NVRTC compiles this, and may give it "
                                                 "another meaning than the host's compiler, "
                                                 "since %s; nvcc objects: %s",
                                                 c->doubts.code, objection);
    } else {
        decide(c, GP_NVCC, "%s", reason);
    }
}

static void try_nvcc(chooser *c, const char *reason) {
    const gboolean compiled = run_once(c, GP_NVCC);
    if (c->error)
        return;
    const char *log = log_of(c, GP_NVCC);
    const char *unusable = gp_get_text(c->replies[GP_NVCC], "unusable");
    if (unusable) {
        decide(c, try_nvrtc(c, GP_NVRTC_MINIMAL, GP_NVRTC_BARE_FULL), "nvcc cannot run");
        c->choice->warning = g_strdup_printf(
            "this is a file for nvcc (%s), which cannot run: %.500s; NVRTC may read it otherwise",
            reason, unusable);
        c->choice->transient = TRUE;
    } else if (compiled ? gp_nvrtc_is_about(log, GP_NVCC_HOST_CODE)
                        : !gp_is_plain_mistake(log, c->includes)) {
        try_other_ways(c, reason);
    } else {
        decide(c, GP_NVCC, "%s", reason);
    }
}

static void choose_freely(chooser *c) {
    c->doubts = gp_find_doubts(c->includes);
    if (c->doubts.code || c->doubts.header) {
        try_nvcc(c, c->doubts.code ? c->doubts.code : c->doubts.header);
        return;
    }
    const gp_compiler mode = try_nvrtc(c, GP_NVRTC_MINIMAL, GP_NVRTC_FULL);
    if (c->error)
        return;
    if (!read_what_was_searched(c, mode)) {
        try_nvcc(c, "it reads headers of the system's");
    } else if (succeeded(c, mode) || gp_is_plain_mistake(log_of(c, mode), c->includes)) {
        decide(c, mode, "it uses nothing on which the compilers differ");
    } else {
        g_autofree char *objection = gp_first_objection(log_of(c, mode));
        g_autofree char *reason = g_strconcat("NVRTC objects: ", objection, NULL);
        try_nvcc(c, reason);
    }
}

static void insist_on_nvcc(chooser *c, const char *reason) {
    run_once(c, GP_NVCC);
    const char *unusable = c->error ? NULL : gp_get_text(c->replies[GP_NVCC], "unusable");
    if (unusable)
        gp_fail_at(&c->error, PLUGIN_ERROR_TOOLCHAIN, GP_IN_FILE(gp_source_label(c->run.source)),
                   "it needs nvcc, which cannot run: %.500s", unusable);
    decide(c, GP_NVCC, "%s", reason);
}

gboolean gp_choose_and_compile(gp_run run, gp_choice *choice, GError **error) {
    const gp_source *source = run.source;
    g_auto(chooser)
        c = {run, choice, .includes = gp_includes_read(source, run.toolchain->limits.source_bytes)};
    *choice = (gp_choice){
        .recipe = {.prefix = gp_precompiled_prefix(c.includes), .qualified = gp_strings_new()},
        .inputs = gp_inputs_new()};
    c.run.recipe = &choice->recipe;
    const char *asked = source->options->compiler;
    if (source->ours || g_strcmp0(asked, "nvrtc") == 0)
        decide(&c, try_nvrtc(&c, GP_NVRTC_MINIMAL, GP_NVRTC_BARE_FULL), "it was asked for");
    else if (g_strcmp0(asked, "nvcc") == 0)
        insist_on_nvcc(&c, "it was asked for");
    else if (source->options->flags && *source->options->flags)
        insist_on_nvcc(&c, "it has flags");
    else
        choose_freely(&c);
    if (c.error)
        g_propagate_error(error, g_steal_pointer(&c.error));
    return choice->reply != NULL;
}

void gp_choice_clear(gp_choice *choice) {
    g_clear_pointer(&choice->reply, g_variant_unref);
    gp_recipe_clear(&choice->recipe);
    g_clear_pointer(&choice->reason, g_free);
    g_clear_pointer(&choice->warning, g_free);
    g_clear_pointer(&choice->inputs, g_array_unref);
}
