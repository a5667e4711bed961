#include "base/program_object.h"

gp_program_object *gp_program_object_new(GBytes *fatbin) {
    gp_program_object *object = g_atomic_rc_box_new0(gp_program_object);
    object->fatbin = g_bytes_ref(fatbin);
    return object;
}

gp_program_object *gp_program_object_ref(gp_program_object *object) {
    return object ? g_atomic_rc_box_acquire(object) : NULL;
}

static void clear_object(void *data) {
    gp_program_object *object = data;
    g_bytes_unref(object->fatbin);
    g_strfreev(object->kernels);
    g_strfreev(object->namesakes);
}

void gp_program_object_unref(gp_program_object *object) {
    g_atomic_rc_box_release_full(object, clear_object);
}
