// What specialised.c and specialised_jobs.c share.
#ifndef GP_DEVICE_GPU_SPECIALISED_SET_H
#define GP_DEVICE_GPU_SPECIALISED_SET_H

#include "device/gpu/profile.h"
#include "device/gpu/specialised.h"

enum { GP_MOST_SPECIALISED = 64 }; // modules that are loaded; the one used longest ago gives way

struct gp_specialised {
    atomic_bool for_named_slots, for_arrays;
    void (*wanted)(void *data);
    void *data;

    gp_mutex lock;          // for the rest, and all records
    GHashTable *profiles;   // by their kernels' gp_symbols
    guint loaded, attached; // how many of their modules are
    GPtrArray *unused;      // other modules, which the next load unloads
    gsize dispatcher;       // changes with the dispatcher's code
    guint64 clock;          // counts picks
};

// Loops over a profile's forms.
// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are declared
#define GP_EACH_SPECIALISATION(form, profile)                                                      \
    for (guint form##_index = 0; form##_index < (profile)->forms->len; form##_index++)             \
        for (gp_specialisation *form = (profile)->forms->pdata[form##_index]; form; form = NULL)
// NOLINTEND(bugprone-macro-parentheses)

#endif
