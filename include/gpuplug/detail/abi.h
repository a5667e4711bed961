// What compiled device code and the library agree on. Not for direct use. Objects that users built
// with nvcc embed these layouts, so a change to one needs a new GPUPLUG_RECORD_VERSION.
#ifndef GPUPLUG_DETAIL_ABI_H
#define GPUPLUG_DETAIL_ABI_H

// One slot. A call reads `type` and `target` of its own entry, and the rest of the target's; a
// rebind is therefore one 32-bit store. Entry 0 is all zeros.
typedef struct __attribute__((aligned(16))) gpuplug_entry {
    unsigned long long type; // the hash of the interface
    unsigned target;         // the entry itself, except for a named slot; 0 if empty
    unsigned unused;
    unsigned long long call;
    unsigned long long parameters;
    unsigned long long loop;
    unsigned long long loop_type;
} gpuplug_entry;

// Mapped host memory: either side sees the other's plain stores without a driver call.
typedef struct gpuplug_signals {
    unsigned long long bad_call; // GPUPLUG_BAD_CALL with the slot, or 0
    unsigned park;
} gpuplug_signals;

#define GPUPLUG_BAD_CALL (1ull << 32)

// The contents of `gpuplug_module`, the one such variable in a generation.
typedef struct gpuplug_state {
    const gpuplug_entry *table;
    volatile gpuplug_signals *signals;
    unsigned count;
} gpuplug_state;

// The macros of device.cuh leave records in compiled code: variables whose symbols contain
// "gpuplug_record". Each starts with two words, which a text follows: the kind, then fields, with a
// newline before each.
//
//   kind        words                  fields
//   export      function, its loop     name, interface, loop, parameter struct, kinds
//   slot        its number (patched)   name, interface
//   interface                          name (may be empty), interface
//   parameters  where in the record    the struct, then "name offset size count element" for each
//               the defaults are, size
//   variable    its address, or 0      "keep" or "", "count element", its name as the macro got it
//               to go by its name
//
// An interface is spelt like "void(Neuron{16,4}&, float)", with sizes and alignments in braces.
#define GPUPLUG_RECORD_TEXT_OFFSET 16

// A record's symbol has its version, as "gpuplug_record_v1", so the linker never merges records of
// two formats. The library reads every version up to its own, and refuses an object with a later
// one. It ignores unknown kinds and further fields, so additions that are safe to ignore need none.
//
//   0  The symbol has no version. A variable's record always has an address, and has no name.
//   1  As above.
#define GPUPLUG_RECORD_VERSION 1

// An export's kinds say what a spelling does not: a letter for each argument, and then one for the
// result. A reference has the letter of what it refers to.
#define GPUPLUG_KIND_PLAIN 'p'    // a class that is copied as bytes
#define GPUPLUG_KIND_SIGNED 'i'   // an enum
#define GPUPLUG_KIND_UNSIGNED 'u' // likewise
#define GPUPLUG_KIND_OTHER '-'

// How an export's loop starts if it is the library's own, for plugin_reduce().
#define GPUPLUG_FOLD_NAME "gpuplug::fold"

// FNV-1a, over an interface's spelling without the braces.
#define GPUPLUG_HASH_START 14695981039346656037ull
#define GPUPLUG_HASH_STEP(hash, byte) (((hash) ^ (unsigned char)(byte)) * 1099511628211ull)

// Calls a twin's function with the arguments at these addresses, and puts its result at `result`.
// In a twin it is an export's second word.
typedef void (*gpuplug_twin_apply)(void (*function)(void), const void *parameters,
                                   void *const *arguments, void *result);

// A CPU twin lists its exports, slots and variables in these, from `gpuplug_twin_module`.
typedef struct gpuplug_twin_item {
    struct gpuplug_twin_item *next;
    unsigned long long first, second; // a record's words
    const char *text;   // a record's text; or "storage\n" and a name, for a variable's address
    unsigned long size; // of that variable
} gpuplug_twin_item;

// How a twin calls a slot. `acquire` returns a plugin_host_function, or records the error and
// returns NULL.
typedef struct gpuplug_twin_state {
    gpuplug_twin_item *items;
    void *context;
    void *(*acquire)(void *context, unsigned slot, const char *interface);
    void (*release)(void *function);
} gpuplug_twin_state;

#endif
