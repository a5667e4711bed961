// Variables and parameters by name, and the values that the host has set for them.
#ifndef GP_MODEL_SETTINGS_H
#define GP_MODEL_SETTINGS_H

#include "model/model.h"

// A variable of a unit, or a parameter of a slot.
typedef struct gp_setting {
    gp_unit *unit;
    const gp_variable *variable;
    gp_slot *slot;
    const gp_field *field;
    const gp_shape *shape;
    char *key;
} gp_setting;

void gp_setting_clear(gp_setting *setting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_setting, gp_setting_clear)

// Resolves a name as value.h describes.
gboolean gp_setting_find(const gp_model *model, const char *name, gp_setting *setting,
                         GError **error);

// Fails if the setting called `name` is const.
gboolean gp_setting_is_writable(const gp_setting *setting, const char *name, GError **error);

// The spans for such a setting, unless it is const or cannot hold the value.
GArray *gp_setting_encode(const gp_setting *setting, const char *name, const gp_value *value,
                          GError **error);

// Whether an edit of the unit leaves the variable's contents as they are.
gboolean gp_is_kept(const gp_unit *unit, const gp_variable *variable);

// Keys of a model's values. All of a plugin's start with "plugin/", and an instance's "instance\n".
char *gp_variable_key(const gp_unit *unit, const gp_variable *variable);

// The variable that has this key, and its unit; NULL for any other key.
const gp_variable *gp_variable_with_key(const gp_model *model, const char *key, gp_unit **unit);

// The name by which users know the value under `key`.
char *gp_setting_name(const char *key);

// What the host has set under `key`, as spans for that shape; NULL if nothing. A value that no
// longer fits is forgotten, with a line added to `warnings` unless that is NULL.
GArray *gp_remembered(const gp_model *model, const char *key, const gp_shape *shape,
                      GPtrArray *warnings);

// Works out a slot's parameters from their defaults and the model's values.
void gp_slot_update_parameters(const gp_model *model, gp_slot *slot, GPtrArray *warnings);

// Gives a unit's new twin its slots' numbers and the values that the host has set.
void gp_twin_catch_up(const gp_model *model, const gp_unit *unit);

// Where the unit's twin, if it has one, keeps a variable that can be written; or NULL.
void *gp_twin_variable(const gp_unit *unit, const gp_variable *variable);

// Gives that variable its initialiser, with `spans` over it unless that is NULL.
void gp_twin_store(const gp_unit *unit, const gp_variable *variable, const GArray *spans);

#endif
