#include "base/options.h"

#include "base/error.h"
#include "base/file.h"
#include "base/sized.h"

#include <string.h>

#define OPTION(owner, field, kind, what, ...)                                                      \
    {                                                                                              \
        .key = #field, .offset = offsetof(owner, field), .type = GP_OPTION_##kind,                 \
        .effect = GP_OPTION_##what, __VA_ARGS__                                                    \
    }
#define LOAD(...) OPTION(plugin_load_options, __VA_ARGS__)
#define INTERFACE(...) OPTION(plugin_interface_options, __VA_ARGS__)
#define CHECK(field, checker) OPTION(plugin_check, field, TEXT, SETTING, .check = (checker))

static const gp_option load_options[] = {
    LOAD(name, TEXT, CODE, .check = gp_check_name),
    LOAD(interface, TEXT, CODE, .check = gp_check_fragment),
    LOAD(functions, PAIRS, CODE, .check = gp_check_fragment, .check_value = gp_check_fragment),
    LOAD(defines, PAIRS, CODE, .check = gp_check_macro, .check_value = gp_check_line),
    LOAD(include_paths, PATHS, PLACE, .check = gp_check_path),
    LOAD(standard, TEXT, CODE, .check = gp_check_standard),
    LOAD(fast_math, FLAG, CODE, .check = NULL),
    LOAD(max_registers, NUMBER, CODE, .least = GP_FEWEST_REGISTERS, .most = 255),
    LOAD(stack, NUMBER, SETTING, .least = 16, .most = 512 * 1024),
    LOAD(variables, PAIRS, VALUE, .check = gp_check_line),
    LOAD(keep, TEXTS, SETTING, .check = gp_check_fragment),
    LOAD(checks, CHECKS, SETTING, .check = NULL),
    LOAD(kernels, TEXTS, CODE, .check = gp_check_fragment),
    LOAD(share, TEXTS, CODE, .check = gp_check_fragment),
    LOAD(sources, PATHS, PLACE, .check = gp_check_path),
    LOAD(compiler, TEXT, CODE, .check = gp_check_compiler),
    LOAD(flags, TEXTS, CODE, .check = gp_check_line),
    LOAD(debug, FLAG, CODE, .check = NULL),
    {0},
};

static const gp_option interface_options[] = {
    INTERFACE(signature, TEXT, CODE, .check = gp_check_fragment),
    INTERFACE(header, PATH, PLACE, .check = gp_check_path),
    INTERFACE(defines, PAIRS, CODE, .check = gp_check_macro, .check_value = gp_check_line),
    INTERFACE(checks, CHECKS, SETTING, .check = NULL),
    {0},
};

const gp_option gp_check_options[] = {
    CHECK(call, gp_check_fragment),      CHECK(with, gp_check_line),
    CHECK(expect, gp_check_line),        CHECK(tolerance, gp_check_line),
    CHECK(self_test, gp_check_fragment), {0},
};

const gp_option_table gp_load_options = {"plugin_load_options", sizeof(plugin_load_options),
                                         load_options};
const gp_option_table gp_interface_options = {"plugin_interface_options",
                                              sizeof(plugin_interface_options), interface_options};

#define FIELD(type, owner, option) (*(type *)((char *)(owner) + (option)->offset))

gboolean gp_is_check(const plugin_check *check) {
    return check && (check->expect || check->self_test);
}

gboolean gp_check_complete(const plugin_check *check, GError **error) {
    if (!check->expect == !check->self_test)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "a check needs either 'expect' or 'self_test'");
    if (check->self_test && (check->with || check->tolerance))
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "a check with 'self_test' takes neither 'with' nor 'tolerance'");
    return TRUE;
}

const plugin_pair *gp_pairs_find(const plugin_pair *pairs, const char *name) {
    for (; pairs && pairs->name; pairs++) {
        if (g_str_equal(pairs->name, name))
            return pairs;
    }
    return NULL;
}

plugin_pair *gp_pairs_copy(const plugin_pair *pairs) {
    if (!pairs)
        return NULL;
    GArray *copy = g_array_new(TRUE, FALSE, sizeof *pairs);
    for (; pairs->name; pairs++) {
        const plugin_pair pair = {g_strdup(pairs->name), g_strdup(pairs->value)};
        g_array_append_val(copy, pair);
    }
    return (plugin_pair *)g_array_free(copy, FALSE);
}

void gp_pairs_free(plugin_pair *pairs) {
    for (const plugin_pair *pair = pairs; pair && pair->name; pair++) {
        g_free((char *)pair->name);
        g_free((char *)pair->value);
    }
    g_free(pairs);
}

static gboolean valid_fields(const gp_option *options, const void *owner, GError **error);

static gboolean valid_field(const gp_option *option, const void *owner, GError **error) {
    gboolean valid = TRUE;
    switch (option->type) {
    case GP_OPTION_TEXT:
    case GP_OPTION_PATH: {
        const char *text = FIELD(const char *, owner, option);
        return !text || option->check(text, error);
    }
    case GP_OPTION_FLAG:
        break;
    case GP_OPTION_NUMBER: {
        const unsigned number = FIELD(unsigned, owner, option);
        return !number || (number >= option->least && number <= option->most) ||
               gp_fail(error, PLUGIN_ERROR_ARGUMENT, "expected a number from %u to %u, found %u",
                       option->least, option->most, number);
    }
    case GP_OPTION_TEXTS:
    case GP_OPTION_PATHS:
        for (char **text = FIELD(char **, owner, option); valid && text && *text; text++)
            valid = option->check(*text, error);
        break;
    case GP_OPTION_PAIRS:
        for (const plugin_pair *p = FIELD(plugin_pair *, owner, option); valid && p && p->name; p++)
            valid = option->check(p->name, error) &&
                    (!p->value || !option->check_value || option->check_value(p->value, error));
        break;
    case GP_OPTION_CHECKS: {
        const plugin_check *check = FIELD(plugin_check *, owner, option);
        // A last element with a call but no expectation is a mistake, not the end of the list.
        for (; valid && check && (gp_is_check(check) || check->call || check->with); check++)
            valid = gp_check_complete(check, error) && valid_fields(gp_check_options, check, error);
        break;
    }
    }
    return valid;
}

static gboolean valid_fields(const gp_option *options, const void *owner, GError **error) {
    for (const gp_option *option = options; option->key; option++) {
        if (!valid_field(option, owner, error)) {
            g_prefix_error(error, "%s: ", option->key);
            return FALSE;
        }
    }
    return TRUE;
}

// Replaces each borrowed field of `owner` by a copy.
static void own_fields(const gp_option *options, void *owner, const char *directory) {
    for (const gp_option *option = options; option->key; option++) {
        if (option->type == GP_OPTION_FLAG || option->type == GP_OPTION_NUMBER)
            continue;
        void **field = &FIELD(void *, owner, option);
        if (!*field)
            continue;
        if (option->type == GP_OPTION_TEXT) {
            *field = g_strdup(*field);
        } else if (option->type == GP_OPTION_PATH) {
            *field = gp_absolute_path(*field, directory);
        } else if (option->type == GP_OPTION_PAIRS) {
            *field = gp_pairs_copy(*field);
        } else if (option->type == GP_OPTION_CHECKS) {
            GArray *copy = g_array_new(TRUE, FALSE, sizeof(plugin_check));
            for (const plugin_check *check = *field; gp_is_check(check); check++) {
                plugin_check owned = *check;
                own_fields(gp_check_options, &owned, directory);
                g_array_append_val(copy, owned);
            }
            *field = g_array_free(copy, FALSE);
        } else {
            char **texts = *field = g_strdupv(*field);
            for (; option->type == GP_OPTION_PATHS && *texts; texts++) {
                g_autofree char *given = *texts;
                *texts = gp_absolute_path(given, directory);
            }
        }
    }
}

void *gp_options_copy(const gp_option_table *table, const void *options, const char *directory,
                      GError **error) {
    g_autofree void *copy = g_malloc(table->size);
    if (!gp_sized_read(copy, table->size, options, table->name, error) ||
        !valid_fields(table->options, copy, error))
        return NULL;
    own_fields(table->options, copy, directory);
    return g_steal_pointer(&copy);
}

static void free_fields(const gp_option *options, void *owner) {
    for (const gp_option *option = options; option->key; option++) {
        switch (option->type) {
        case GP_OPTION_FLAG:
        case GP_OPTION_NUMBER:
            break;
        case GP_OPTION_TEXTS:
        case GP_OPTION_PATHS:
            g_strfreev(FIELD(char **, owner, option));
            break;
        case GP_OPTION_PAIRS:
            gp_pairs_free(FIELD(plugin_pair *, owner, option));
            break;
        case GP_OPTION_CHECKS:
            for (plugin_check *c = FIELD(plugin_check *, owner, option); gp_is_check(c); c++)
                free_fields(gp_check_options, c);
            G_GNUC_FALLTHROUGH;
        case GP_OPTION_TEXT:
        case GP_OPTION_PATH:
            g_free(FIELD(void *, owner, option));
        }
    }
}

void gp_options_free(const gp_option_table *table, void *options) {
    if (options)
        free_fields(table->options, options);
    g_free(options);
}

static gboolean is_given(const gp_option *option, const void *owner) {
    switch (option->type) {
    case GP_OPTION_FLAG:
        return FIELD(bool, owner, option);
    case GP_OPTION_NUMBER:
        return FIELD(unsigned, owner, option) != 0;
    case GP_OPTION_TEXTS:
    case GP_OPTION_PATHS:
        return FIELD(char **, owner, option) && *FIELD(char **, owner, option);
    case GP_OPTION_PAIRS:
        return FIELD(plugin_pair *, owner, option) && FIELD(plugin_pair *, owner, option)->name;
    case GP_OPTION_CHECKS:
        return gp_is_check(FIELD(plugin_check *, owner, option));
    default:
        return FIELD(char *, owner, option) != NULL;
    }
}

// A state directory keeps these hashes, so an option that a later release adds must not alter them.
static void hash_fields(const gp_option *options, const void *owner, unsigned effects,
                        GChecksum *checksum) {
    for (const gp_option *option = options; option->key; option++) {
        if (!(option->effect & effects) || !is_given(option, owner))
            continue;
        gp_checksum_add(checksum, option->key);
        switch (option->type) {
        case GP_OPTION_TEXT:
        case GP_OPTION_PATH:
            gp_checksum_add(checksum, FIELD(const char *, owner, option));
            break;
        case GP_OPTION_FLAG:
            break;
        case GP_OPTION_NUMBER:
            g_checksum_update(checksum, (const guchar *)owner + option->offset, sizeof(unsigned));
            break;
        case GP_OPTION_TEXTS:
        case GP_OPTION_PATHS:
            for (char **text = FIELD(char **, owner, option); text && *text; text++)
                gp_checksum_add(checksum, *text);
            break;
        case GP_OPTION_PAIRS:
            for (const plugin_pair *p = FIELD(plugin_pair *, owner, option); p && p->name; p++) {
                gp_checksum_add(checksum, p->name);
                gp_checksum_add(checksum, p->value);
            }
            break;
        case GP_OPTION_CHECKS:
            for (const plugin_check *c = FIELD(plugin_check *, owner, option); gp_is_check(c); c++)
                hash_fields(gp_check_options, c, effects, checksum);
        }
        gp_checksum_add(checksum, NULL);
    }
    gp_checksum_add(checksum, NULL);
}

void gp_options_hash(const gp_option_table *table, const void *options, unsigned effects,
                     GChecksum *checksum) {
    hash_fields(table->options, options, effects, checksum);
}

gboolean gp_options_equal(const gp_option_table *table, const void *a, const void *b,
                          unsigned effects) {
    g_autoptr(GChecksum) of_a = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GChecksum) of_b = g_checksum_new(G_CHECKSUM_SHA256);
    gp_options_hash(table, a, effects, of_a);
    gp_options_hash(table, b, effects, of_b);
    return g_str_equal(g_checksum_get_string(of_a), g_checksum_get_string(of_b));
}
