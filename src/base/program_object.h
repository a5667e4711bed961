// One of the relocatable objects that a program's device code was linked from. Immutable and
// reference-counted, once it is in a change.
#ifndef GP_BASE_PROGRAM_OBJECT_H
#define GP_BASE_PROGRAM_OBJECT_H

#include "base/digest.h"

typedef struct gp_program_object {
    GBytes *fatbin;
    gp_digest digest; // of its PTX and LTO-IR, which are all that is used of it
    char **kernels;   // the symbols of those that could reach a plugin

    // Its local symbols whose names another object defines too, as nvcc allows for the statics in a
    // static kernel. The program's module cannot be asked for those by name.
    char **namesakes;
} gp_program_object;

gp_program_object *gp_program_object_new(GBytes *fatbin);
gp_program_object *gp_program_object_ref(gp_program_object *object); // accepts NULL
void gp_program_object_unref(gp_program_object *object);

#endif
