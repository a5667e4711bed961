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

// The bytes for a setting called `name`, unless it is const or cannot hold the value.
GBytes *gp_setting_encode(const gp_setting *setting, const char *name, const gp_value *value,
                          GError **error);

// Keys of a model's values. All of a plugin's start with "plugin/", and an instance's "instance\n".
char *gp_variable_key(const gp_unit *unit, const gp_variable *variable);

// The name by which users know the value under `key`.
char *gp_setting_name(const char *key);

// What the host has set under `key`, as bytes of that shape; NULL if nothing. A value that no
// longer fits is forgotten, with a line added to `warnings` unless that is NULL.
GBytes *gp_remembered(const gp_model *model, const char *key, const gp_shape *shape,
                      GPtrArray *warnings);

// Works out a slot's parameters from their defaults and the model's values.
void gp_slot_update_parameters(const gp_model *model, gp_slot *slot, GPtrArray *warnings);

// Gives a unit's new twin its slots' numbers and the values that the host has set.
void gp_twin_catch_up(const gp_model *model, const gp_unit *unit);

// Stores `bytes`, or for NULL the initialiser, in the unit's twin, if it has the variable.
void gp_twin_store(const gp_unit *unit, const gp_variable *variable, GBytes *bytes);

#endif
