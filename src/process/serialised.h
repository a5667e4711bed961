// Reads a serialised GVariant where it lies. GLib allocates an object for each child that it is
// asked for and takes a global lock to free it, which would be most of the time that cached plugins
// take.
//
// The bytes need not be trusted: whatever is malformed reads as absent or empty.
#ifndef GP_PROCESS_SERIALISED_H
#define GP_PROCESS_SERIALISED_H

#include <glib.h>

typedef struct gp_serialised {
    const char *data; // NULL for a value that is absent
    size_t size;
} gp_serialised;

// These are for an array whose elements vary in size. `alignment` is that of their type.
size_t gp_serialised_count(gp_serialised array);
gp_serialised gp_serialised_element(gp_serialised array, size_t index, size_t alignment);

// The value under `key`, if it has this type, in an "a{sv}" that is sorted by key.
gp_serialised gp_serialised_look_up(gp_serialised dictionary, const char *key,
                                    const GVariantType *type);

#endif
