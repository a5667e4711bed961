#include "runtime/trial_plan.h"

#include "base/error.h"
#include "runtime/trial_manifest.h"
#include "toolchain/names.h"
#include "toolchain/probe.h"

#include <math.h>
#include <string.h>

#define DEFAULT_TOLERANCE "1e-5"

static gboolean read_one_number(const char *key, const char *text, double *number, GError **error) {
    g_autoptr(gp_value) value = gp_value_from_text(text, error);
    if (value && value->numbers->len == 1) {
        *number = (double)g_array_index(value->numbers, long double, 0);
        return TRUE;
    }
    if (value)
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "takes one number, not '%s'", text);
    g_prefix_error(error, "a check's '%s' ", key);
    return FALSE;
}

// The arguments are read as numbers and written again, so that nothing else reaches the compiler.
static char *write_call(const gp_export *export, const char *with, GError **error) {
    if (export->kernel || strpbrk(export->interface, "{*&") ||
        g_str_has_prefix(export->interface, "void")) {
        g_autofree char *type = gp_interface_type(export->interface);
        gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                "'%s' is a %s, which numbers cannot check; use 'self_test'", export->name, type);
        return NULL;
    }
    g_autoptr(gp_value) arguments = gp_value_from_text(with ? with : "", error);
    if (!arguments) {
        g_prefix_error(error, "a check's 'with' ");
        return NULL;
    }
    guint wanted = !g_str_has_suffix(export->interface, "()");
    for (const char *c = export->interface; *c; c++)
        wanted += *c == ',';
    if (arguments->numbers->len != wanted) {
        gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                "'%s' takes %u arguments, and a check's 'with' has %u", export->name, wanted,
                arguments->numbers->len);
        return NULL;
    }
    GString *call = g_string_new(NULL);
    g_string_printf(call, "plugin_ref<%s>{(unsigned)gpuplug_slot}(", export->interface);
    GP_EACH(const long double, number, arguments->numbers) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        if (!isfinite(*number))
            g_string_append(call, isnan(*number) ? "NAN" : *number < 0 ? "-INFINITY" : "INFINITY");
        else if (*number == floorl(*number) && *number != 0 && fabsl(*number) < 0x1p63L)
            g_string_append_printf(call, "%.0LfLL", *number);
        else
            g_string_append(call, g_ascii_formatd(digits, sizeof digits, "%.17e", (double)*number));
        g_string_append(call, --wanted ? ", " : "");
    }
    return g_string_free(g_string_append_c(call, ')'), FALSE);
}

static gboolean add_trial(GArray *trials, const gp_unit *unit, const plugin_check *check,
                          const gp_export *export, const gp_interface *interface, GError **error) {
    gp_trial trial = {.expected = 1,
                      .self_test = check->self_test != NULL,
                      .own_test = check->self_test && !interface};
    g_autofree char *call =
        !check->self_test ? write_call(export, check->with, error)
        : interface       ? g_strdup_printf("bool(%s({(unsigned)gpuplug_slot}))", check->self_test)
                          : g_strdup("plugin_ref<bool()>{(unsigned)gpuplug_slot}()");
    if (!call ||
        (check->expect &&
         !(read_one_number("expect", check->expect, &trial.expected, error) &&
           read_one_number("tolerance", check->tolerance ? check->tolerance : DEFAULT_TOLERANCE,
                           &trial.tolerance, error))))
        return FALSE;
    trial.label = !check->self_test
                      ? g_strdup_printf("%s(%s)", export->name, check->with ? check->with : "")
                      : g_strdup_printf("the self-test %s(%s)", check->self_test,
                                        interface ? export->name : "");
    trial.checker = gp_trial_checker(call, check->self_test ? interface : NULL);
    trial.function = g_strconcat(unit->source->name, "/",
                                 trial.own_test ? check->self_test : export->name, NULL);
    guint place = trials->len;
    while (!trial.own_test && place && g_array_index(trials, gp_trial, place - 1).own_test)
        place--;
    g_array_insert_val(trials, place, trial);
    return TRUE;
}

static gboolean add_own_trials(GArray *trials, const gp_unit *unit, GError **error) {
    const GArray *exports = unit->object->exports;
    for (const plugin_check *check = unit->source->options->checks; gp_is_check(check); check++) {
        const gp_export *export = check->call         ? gp_object_export(unit->object, check->call)
                                  : exports->len == 1 ? &g_array_index(exports, gp_export, 0)
                                                      : NULL;
        if (!export && !check->self_test)
            return check->call
                       ? gp_fail(error, PLUGIN_ERROR_NOT_FOUND,
                                 "a check calls '%s', which it does not export", check->call)
                       : gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                                 "it exports several functions, so a check needs 'call'");
        if (!add_trial(trials, unit, check, export, NULL, error))
            return FALSE;
    }
    return TRUE;
}

// An interface's checks are for every function of its type, however the plugin named that.
static gboolean add_interface_trials(GArray *trials, const gp_toolchain *toolchain,
                                     const gp_unit *unit, const gp_interface *interface,
                                     GError **error) {
    if (!gp_is_check(interface->options->checks))
        return TRUE;
    const guint64 type = gp_interface_type_of(toolchain, interface->name, interface, error);
    GP_EACH(const gp_export, export, unit->object->exports) {
        for (const plugin_check *check = interface->options->checks; gp_is_check(check); check++) {
            if (gp_interface_hash(export->interface) == type &&
                (!check->call || g_str_equal(check->call, export->name)) &&
                !add_trial(trials, unit, check, export, interface, error))
                return FALSE;
        }
    }
    return type != 0;
}

static void clear_trial(void *data) {
    const gp_trial *trial = data;
    g_free(trial->label);
    g_free(trial->checker);
    g_free(trial->function);
}

GArray *gp_trials_of(const gp_toolchain *toolchain, const gp_model *model, const gp_unit *unit,
                     GError **error) {
    g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(gp_trial));
    g_array_set_clear_func(trials, clear_trial);
    GP_EACH_VALUE(const gp_interface, interface, model->interfaces) {
        if (!add_interface_trials(trials, toolchain, unit, interface, error))
            return NULL;
    }
    return add_own_trials(trials, unit, error) ? g_steal_pointer(&trials) : NULL;
}
