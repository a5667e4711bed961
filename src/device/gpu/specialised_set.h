// What specialised.c and specialised_jobs.c share.
#ifndef GP_DEVICE_GPU_SPECIALISED_SET_H
#define GP_DEVICE_GPU_SPECIALISED_SET_H

#include "device/gpu/specialised.h"
#include "device/gpu/variants.h"

enum { GP_MOST_SPECIALISED = 64 }; // modules that are loaded; the one used longest ago gives way

struct gp_specialised {
    atomic_bool for_named_slots, for_operations;
    void (*wanted)(void *data);
    void *data;

    gp_mutex lock;        // for the rest, and all records
    GHashTable *profiles; // by their kernels' gp_symbols
    guint loaded;
    guint64 clock; // counts picks
};

// Loops over a profile's variants.
// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are declared
#define GP_EACH_VARIANT(variant, profile)                                                          \
    for (guint variant##_index = 0; variant##_index < (profile)->variants->len; variant##_index++) \
        for (gp_variant *variant = (profile)->variants->pdata[variant##_index]; variant;           \
             variant = NULL)
// NOLINTEND(bugprone-macro-parentheses)

#endif
