#include "transaction/trial_plan.h"

#include "base/error.h"
#include "toolchain/names.h"
#include "toolchain/probe.h"
#include "transaction/trial_manifest.h"

#include <math.h>
#include <string.h>

static gboolean read_one_number(const char *key, const char *text, long double *number,
                                GError **error) {
    g_autoptr(gp_value) value = gp_value_from_text(text, error);
    if (value && value->numbers->len == 1) {
        *number = g_array_index(value->numbers, long double, 0);
        return TRUE;
    }
    if (value)
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "takes one number, not '%s'", text);
    g_prefix_error(error, "a check's '%s' ", key);
    return FALSE;
}

// The result's type and then the arguments', or NULL unless they are all plain numbers.
static GArray *number_types(const gp_export *export) {
    if (export->kernel)
        return NULL;
    g_autoptr(GArray) shapes = g_array_new(FALSE, FALSE, sizeof(gp_shape));
    g_autofree char *interface = gp_interface_type(export->interface);
    g_auto(GStrv) types = g_strsplit_set(interface, "(,)", 0);
    for (char **type = types; *type; type++) {
        if (!*g_strstrip(*type))
            continue;
        const gp_shape shape = gp_shape_of_scalar(*type);
        if (!shape.size)
            return NULL;
        g_array_append_val(shapes, shape);
    }
    return g_steal_pointer(&shapes);
}

// As in C, -1 may stand for an unsigned type's largest value, and 0xffffffff for an int's -1.
static gboolean append_integer(GString *call, long double number, const gp_shape *type) {
    const gboolean flag = g_str_equal(type->element, "bool");
    const long double end = flag ? 2 : ldexpl(1, (int)type->size * 8);
    if (!(number == floorl(number) && number < end && number >= (flag ? 0 : -end / 2)))
        return FALSE;
    g_string_append_printf(call, "(%s)%" G_GUINT64_FORMAT "ULL", type->element,
                           number < 0 ? (guint64)(gint64)number : (guint64)number);
    return TRUE;
}

static void append_real(GString *call, long double number, const gp_shape *type) {
    const double rounded = type->size == sizeof(float) ? (float)number : (double)number;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(call, isnan(rounded) ? "NAN"
                          : !isinf(rounded)
                              ? g_ascii_formatd(digits, sizeof digits, "%.17e", rounded)
                          : rounded < 0 ? "-INFINITY"
                                        : "INFINITY");
}

// The arguments are read as numbers and written again, so that nothing else reaches the compiler.
static char *write_call(const gp_export *export, const char *with, gp_shape *result,
                        GError **error) {
    g_autoptr(GArray) types = number_types(export);
    g_autofree char *interface = gp_interface_type(export->interface);
    if (!types) {
        gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                "'%s' is a %s, which numbers cannot check; use 'self_test'", export->name,
                interface);
        return NULL;
    }
    *result = g_array_index(types, gp_shape, 0);
    g_autoptr(gp_value) arguments = gp_value_from_text(with ? with : "", error);
    if (!arguments) {
        g_prefix_error(error, "a check's 'with' ");
        return NULL;
    }
    if (arguments->numbers->len != types->len - 1) {
        gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                "'%s' takes %u arguments, and a check's 'with' has %u", export->name,
                types->len - 1, arguments->numbers->len);
        return NULL;
    }
    g_autoptr(GString) call = g_string_new(NULL);
    g_string_printf(call, "plugin_ref<%s>{(unsigned)gpuplug_slot}(", interface);
    for (guint i = 0; i < arguments->numbers->len; i++) {
        const long double number = g_array_index(arguments->numbers, long double, i);
        const gp_shape *type = &g_array_index(types, gp_shape, i + 1);
        g_string_append(call, i ? ", " : "");
        if (!gp_shape_is_integer(type)) {
            append_real(call, number, type);
        } else if (!append_integer(call, number, type)) {
            gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                    "argument %u of %s(%s) has the type %s, which cannot hold it", i + 1,
                    export->name, with, type->element);
            return NULL;
        }
    }
    return g_strconcat(call->str, ")", NULL);
}

// For a half or a bfloat16 it is one step of the type.
static const char *default_tolerance(const gp_shape *result) {
    return gp_shape_is_integer(result)                     ? "0"
           : g_str_equal(result->element, "__half")        ? "1e-3"
           : g_str_equal(result->element, "__nv_bfloat16") ? "8e-3"
                                                           : "1e-5";
}

static gboolean read_expectation(gp_trial *trial, const plugin_check *check, GError **error) {
    const gboolean integer = gp_shape_is_integer(&trial->result);
    const char *tolerance = check->tolerance ? check->tolerance : default_tolerance(&trial->result);
    if (!read_one_number("expect", check->expect, &trial->expected, error) ||
        !read_one_number("tolerance", tolerance, &trial->tolerance, error))
        return FALSE;
    if (!integer)
        trial->expected = (double)trial->expected;
    trial->expected_text = g_strdup(check->expect);
    return TRUE;
}

static gboolean add_trial(GArray *trials, const gp_unit *unit, const plugin_check *check,
                          const gp_export *export, const gp_interface *interface, GError **error) {
    gp_trial trial = {.result = gp_shape_of_scalar("bool"),
                      .expected = 1,
                      .self_test = check->self_test != NULL,
                      .own_test = check->self_test && !interface};
    g_autofree char *call =
        !check->self_test ? write_call(export, check->with, &trial.result, error)
        : interface       ? g_strdup_printf("bool(%s({(unsigned)gpuplug_slot}))", check->self_test)
                          : g_strdup("plugin_ref<bool()>{(unsigned)gpuplug_slot}()");
    if (!call || (check->expect && !read_expectation(&trial, check, error)))
        return FALSE;
    const char *name = export ? export->name : "";
    trial.label =
        !check->self_test
            ? g_strdup_printf("%s(%s)", name, check->with ? check->with : "")
            : g_strdup_printf("the self-test %s(%s)", check->self_test, interface ? name : "");
    trial.checker = gp_trial_checker(call, check->self_test ? interface : NULL);
    trial.function =
        g_strconcat(unit->source->name, "/", trial.own_test ? check->self_test : name, NULL);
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
    g_free(trial->expected_text);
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
