// The layout of a fatbin, which NVIDIA does not document: this is what CUDA 12 and 13 write.
// Failures are those of gp_find_ptx(). Every offset is checked.
#ifndef GP_TOOLCHAIN_OBJECT_FATBIN_FORMAT_H
#define GP_TOOLCHAIN_OBJECT_FATBIN_FORMAT_H

#include <glib.h>

#define GP_FATBIN_MAX_UNPACKED_MIB 256

typedef enum gp_fatbin_kind {
    GP_FATBIN_PTX = 1,
    GP_FATBIN_CUBIN = 2,
    GP_FATBIN_LTO_IR = 8
} gp_fatbin_kind;

// In the order of the features that they offer.
typedef enum gp_architecture_variant {
    GP_ARCHITECTURE_PLAIN,    // sm_100
    GP_ARCHITECTURE_FAMILY,   // sm_100f
    GP_ARCHITECTURE_SPECIFIC, // sm_100a
} gp_architecture_variant;

typedef struct gp_architecture {
    guint number;
    gp_architecture_variant variant;
} gp_architecture;

// Points into the bytes that it was read from.
typedef struct gp_fatbin_entry {
    gp_fatbin_kind kind;
    gp_architecture architecture;
    const char *options; // PTX's command line, without a NUL; or a header that has LTO-IR's
    size_t options_size;
    const guint8 *payload;
    size_t payload_size;
    guint64 unpacked_size; // 0 if the payload is not compressed
    guint64 flags;
    gboolean scrambled;
} gp_fatbin_entry;

// The part of a host object that holds its relocatable device code.
GBytes *gp_fatbin_of_object(GBytes *object, GError **error);

// The PTX and cubins of one fatbin, as an array of gp_fatbin_entry.
GArray *gp_fatbin_entries(GBytes *fatbin, GError **error);

// The LTO-IR in a fatbin or a host object, also in one with several fatbins, up to any damage. The
// entries point into `code`.
GArray *gp_fatbin_lto_entries(GBytes *code, gboolean host_object);

// The size of the fatbin at this address, which is trusted to hold one.
size_t gp_fatbin_size(const void *fatbin);

// Adds each relocatable fatbin of an ELF file, or of an archive of them, to an array of GBytes.
gboolean gp_fatbins_of_file(GBytes *file, GPtrArray *fatbins, GError **error);

// A decompressed copy of an entry's payload, with any padding.
GBytes *gp_fatbin_unpack(const gp_fatbin_entry *entry, GError **error);

// The number of the virtual architecture that a cubin was compiled from, or 0 if it does not say.
guint gp_fatbin_virtual_architecture(GBytes *cubin);

#endif
