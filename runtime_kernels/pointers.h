// What a function pointer is in rewritten code, and how a call looks it up.
//
// Its high half is a tag, which no address on the host or the device has. Its low half is twice an
// index: a pointer to a member function keeps a flag in the lowest bit.
#ifndef GP_RUNTIME_KERNELS_POINTERS_H
#define GP_RUNTIME_KERNELS_POINTERS_H

#define GP_FUNCTION_TAG 0x00f10000u // the index is a function's number
#define GP_SLOT_TAG 0x00f20000u     // the index is a slot
#define GP_POINTER(tag, index) ((unsigned long long)(tag) << 32 | (unsigned long long)(index) << 1)

// In gpuplug_signals.bad_call, with the pointer that could not be called.
#define GP_BAD_POINTER (1ull << 63)

// The contents of `gpuplug_functions`, the one such variable in a module.
typedef struct gp_function_table {
    unsigned long long addresses;  // of an array by a pointer's low half; 0 for a function not here
    unsigned long long code_start; // a pointer in this range is a real address, and called as it is
    unsigned long long code_size;
    unsigned last; // the last index of that array, which holds 0
} gp_function_table;

#endif
