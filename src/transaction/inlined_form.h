// The live code, linked with its marked slots inlined. That link is slow, so it is made without the
// right to prepare, and its result enters a transaction as a change.
#ifndef GP_TRANSACTION_INLINED_FORM_H
#define GP_TRANSACTION_INLINED_FORM_H

#include "base/change.h"
#include "transaction/runtime.h"

typedef struct gp_inlined_form {
    guint64 revision; // the runtime's `inlining_revision` that it was built from
    gp_model *model;  // in which each marked slot is pinned or has the reason why not
    gp_image *image;  // NULL if no slot is pinned, and once the link stage has taken it
    double link_ms;
} gp_inlined_form;

// Compiles and links a form of the live model, and returns the GP_CHANGE_INLINED_FORM that owns it.
gp_change *gp_inlined_form_build(plugin_runtime *runtime);

// Copies the form's pins and reasons to a draft that has the same code.
void gp_inlined_form_apply(const gp_inlined_form *form, const gp_model *draft);

// Whether nothing that bears on inlining has changed since the form's build began.
gboolean gp_inlined_form_is_current(const gp_inlined_form *form, const plugin_runtime *runtime);

// Puts out of date every form that has been built, and every reason why a slot was not inlined.
// Needs the runtime's lock.
void gp_invalidate_inlining(plugin_runtime *runtime);

#endif
