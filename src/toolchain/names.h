// From what compilers call things to what users call them.
#ifndef GP_TOOLCHAIN_NAMES_H
#define GP_TOOLCHAIN_NAMES_H

#include <glib.h>

// Each starts a name that ends in a unit's tag, which has GP_TAG_LENGTH hexadecimal digits.
#define GP_SUFFIX_START "$gp"
#define GP_WRAPPER_START "gpuplug_w"
enum { GP_TAG_LENGTH = 12 };

// With a slot's name after it, the function that the slot's callers ask for an inlined callee.
// Objects that were built with the headers of version 1.0 ask the second.
#define GP_PIN_START "gpuplug_callee_"
#define GP_V1_PIN_START "gpuplug_pin_"

// With a number after it, a variable whose initialiser makes nvcc instantiate a kernel.
#define GP_KERNEL_VARIABLE "gpuplug_kernel_"

// The C++ name of a symbol, as "physics::step(float*, int)", without what isolation and file scope
// added.
char *gp_demangle(const char *symbol);

// The symbol as it was before isolation.
char *gp_without_suffix(const char *symbol);

// The symbol without what nvcc puts before a static's.
const char *gp_skip_static_prefix(const char *symbol);

// Whether the toolkit's headers or ours declare this name.
gboolean gp_is_library_name(const char *demangled);

// Whether the compiler names a literal, or a table of the maths library, like this.
gboolean gp_is_compilers_name(const char *symbol);

// Whether this is a function of the CUDA runtime on the device.
gboolean gp_is_device_runtime(const char *symbol);

// Whether the driver or the device runtime defines this symbol.
gboolean gp_is_drivers_name(const char *name);

// Whether this is a function that device.cuh calls in place of a bad slot.
gboolean gp_is_slot_stand_in(const char *symbol);

// "physics::step<double>" for "void physics::step<double>(double*)".
char *gp_without_signature(const char *demangled);

// "step" for any of those.
char *gp_last_identifier(const char *name);

gboolean gp_equal_but_for_spaces(const char *a, const char *b);

// An interface's spelling without its sizes and alignments, and the hash that device code uses.
char *gp_interface_type(const char *spelling);
guint64 gp_interface_hash(const char *spelling);

// Compares two results of gp_interface_type(), of which one may be from a host compiler.
gboolean gp_is_same_type(const char *a, const char *b);

// Whether each type that has a size and alignment in both spellings has the same ones. If not,
// `difference`, which may be NULL, gets "Neuron has size 8 and alignment 4 in A, but ... in B".
gboolean gp_spelt_sizes_agree(const char *a, const char *a_name, const char *b, const char *b_name,
                              char **difference);

#endif
