// NVRTC takes a function or variable without a qualifier for device code, and nvcc has no such
// mode. A file that relies on it, and that needs nvcc too, gets the qualifiers that nvcc finds
// missing. They cannot change which function a call means.
#ifndef GP_TOOLCHAIN_COMPILER_QUALIFIERS_H
#define GP_TOOLCHAIN_COMPILER_QUALIFIERS_H

// The preprocessor's output, in which what the user's files declare under one of `names` is for the
// device too. A name is an identifier, or "operator" and its signs. `toolkit` is as for
// gp_is_system_header().
char *gp_add_qualifiers(const char *preprocessed, const char *const *names,
                        const char *const *toolkit);

#endif
