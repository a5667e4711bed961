// Compiles an instance of a template kernel into the dispatcher.
#ifndef GP_TRANSACTION_TEMPLATE_INSTANCE_H
#define GP_TRANSACTION_TEMPLATE_INSTANCE_H

#include "transaction/runtime.h"

// A copy of the live unit that has the template, compiled with the instance `name` too. NULL with
// no error if the live generation has it already. Needs the right to prepare, so that the copy has
// every instance that was added before. With `text` it is a new unit, as
// GP_CHANGE_TEMPLATE_INSTANCE says.
gp_unit *gp_compile_template_instance(plugin_runtime *runtime, const char *name, const char *text,
                                      GError **error);

// Compiles into an edited unit the instances of the version before, since handles may name them.
void gp_keep_template_instances(gp_unit *unit, const gp_unit *before,
                                const gp_toolchain *toolchain);

#endif
