// The questions that are appended to a unit, one to a line, and the compiler's refusals of them.
// runtime_kernels/type_probes.cuh has their macros.
#ifndef GP_TOOLCHAIN_TYPES_PROBES_H
#define GP_TOOLCHAIN_TYPES_PROBES_H

#include <glib.h>

#define GP_PROBES_HEADER "#include <type_probes.cuh>\n"

typedef struct gp_probe {
    guint number;  // from 1
    char *text;    // the macro's kind and its arguments, as "TYPE Neuron"
    char *refusal; // the compiler's error, or NULL
} gp_probe;

typedef struct gp_probes {
    GPtrArray *list;
    GHashTable *by_text;
} gp_probes;

gp_probes *gp_probes_new(void);
void gp_probes_free(gp_probes *probes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_probes, gp_probes_free)

// The probe with this text, which is added if it is new.
const gp_probe *gp_probes_ask(gp_probes *probes, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Appends those that have not been refused.
void gp_probes_write(const gp_probes *probes, GString *unit);

// Marks those that the errors in an NVRTC log are about. FALSE if there is none.
gboolean gp_probes_refuse(gp_probes *probes, const char *log);

// The pure virtual functions that a refusal names, as "Shape::area", or "Shape::hit(int) const"
// for one that is overloaded. They are added to `names`, which owns its strings.
void gp_probe_pure_virtuals(const gp_probe *probe, GPtrArray *names);

// To and from a cache entry.
void gp_probes_store(const gp_probes *probes, GVariantDict *entry);
gp_probes *gp_probes_load(GVariant *entry);

#endif
