// A variable of function pointers, set by the names of the slots that they are to call.
#ifndef GP_MODEL_POINTER_VALUE_H
#define GP_MODEL_POINTER_VALUE_H

#include "model/settings.h"

// The value that `text` stands for in the setting called `name`: numbers, or for such a variable
// one slot's name for each element, with commas between them.
gp_value *gp_setting_parse(const gp_model *model, const gp_setting *setting, const char *name,
                           const char *text, GError **error);

#endif
