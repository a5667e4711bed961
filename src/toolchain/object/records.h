// Reads the records that device.cuh's macros leave in a cubin; detail/abi.h has their format.
#ifndef GP_TOOLCHAIN_OBJECT_RECORDS_H
#define GP_TOOLCHAIN_OBJECT_RECORDS_H

#include "toolchain/object/object.h"

// Fills the object's exports, slots, interfaces and parameters.
gboolean gp_read_records(const gp_object *object, GError **error);

// Gives the object's variables their types, and marks those that are kept.
void gp_read_variable_records(const gp_object *object);

#endif
