// Several changes that go live together or not at all, and holds, which put changes off. The rules
// in plugin.h apply, except that one transaction is used by one thread at a time.
//
// The functions that add an item only check their arguments. Items do what their namesakes in
// load.h, slot.h and value.h do, and may refer to one another in any order.
#ifndef GPUPLUG_TRANSACTION_H
#define GPUPLUG_TRANSACTION_H

#include <gpuplug/load.h>

typedef struct plugin_transaction plugin_transaction;

// An empty transaction, which the caller ends by commit, submit or drop.
PLUGIN_API plugin_transaction *plugin_transaction_new(plugin_runtime *runtime);

// Adds a plugin. With `source` it is in memory and `path` is its name; otherwise the file is read
// when the transaction is prepared.
PLUGIN_API plugin_status plugin_transaction_load(plugin_transaction *transaction, const char *path,
                                                 const char *source,
                                                 const plugin_load_options *options,
                                                 plugin_error **error);

// Adds dispatcher code, in the same way.
PLUGIN_API plugin_status plugin_transaction_load_dispatcher(plugin_transaction *transaction,
                                                            const char *path, const char *source,
                                                            const plugin_load_options *options,
                                                            plugin_error **error);

// Adds what `path` holds now, without watching it: a directory of .cu files, a manifest (.yaml or
// .yml), or else one plugin. `options` apply to a plugin or to each of a directory's; of them, a
// manifest's sources take `defines` and `include_paths`.
PLUGIN_API plugin_status plugin_transaction_load_path(plugin_transaction *transaction,
                                                      const char *path,
                                                      const plugin_load_options *options,
                                                      plugin_error **error);

// Adds a manifest from memory, in YAML or JSON. Its relative paths start at `directory`, or at the
// working directory if that is NULL.
PLUGIN_API plugin_status plugin_transaction_load_manifest(plugin_transaction *transaction,
                                                          const char *text, const char *directory,
                                                          plugin_error **error);

// Adds a plugin_unload().
PLUGIN_API plugin_status plugin_transaction_unload(plugin_transaction *transaction,
                                                   const char *name, plugin_error **error);

// Adds a plugin_rollback().
PLUGIN_API plugin_status plugin_transaction_rollback(plugin_transaction *transaction,
                                                     const char *name, plugin_error **error);

// Adds a plugin_declare_interface().
PLUGIN_API plugin_status
plugin_transaction_declare_interface(plugin_transaction *transaction, const char *name,
                                     const plugin_interface_options *options, plugin_error **error);

// Adds a plugin_declare_slot(). A NULL `target` empties the slot.
PLUGIN_API plugin_status plugin_transaction_bind(plugin_transaction *transaction, const char *name,
                                                 const char *target, plugin_error **error);

// Adds a plugin_inline().
PLUGIN_API plugin_status plugin_transaction_inline(plugin_transaction *transaction,
                                                   const char *name, bool wanted,
                                                   plugin_error **error);

// Adds a plugin_instantiate(). A NULL `function` removes the instance.
PLUGIN_API plugin_status plugin_transaction_instantiate(plugin_transaction *transaction,
                                                        const char *name, const char *function,
                                                        const plugin_pair *parameters,
                                                        plugin_error **error);

// Adds a plugin_set().
PLUGIN_API plugin_status plugin_transaction_set(plugin_transaction *transaction, const char *name,
                                                const char *text, plugin_error **error);

// Compiles, links, tries and loads, and changes nothing that runs. A runtime has one prepared
// transaction at a time: other threads' changes wait for its end, and this thread's get
// PLUGIN_ERROR_BUSY. So do the others' after `prepared_ms`, since any thread may have been handed
// the transaction. Calling this again makes the caller "this thread". After a failure the
// transaction still has to be dropped.
PLUGIN_API plugin_status plugin_transaction_prepare(plugin_transaction *transaction,
                                                    plugin_error **error);

// 64 hexadecimal digits for all that would be live after the commit: sources, headers, options,
// slot numbers, bindings and set values, but no paths. NULL unless prepared. Owned by the
// transaction.
PLUGIN_API const char *plugin_transaction_hash(const plugin_transaction *transaction);

// Prepares the transaction if need be, makes it live, and frees it, also on failure.
PLUGIN_API plugin_status plugin_transaction_commit(plugin_transaction *transaction,
                                                   plugin_error **error);

// For a change that comes from outside the program, such as an operator's. It is a commit, except
// that with `manual_commit` the prepared transaction waits for plugin_commit_pending(), joined to
// those that were submitted before it. Frees it, also on failure. `pending`, which may be NULL,
// tells whether it was left waiting.
PLUGIN_API plugin_status plugin_transaction_submit(plugin_transaction *transaction, bool *pending,
                                                   plugin_error **error);

// Frees the transaction with no effect. Accepts NULL.
PLUGIN_API void plugin_transaction_drop(plugin_transaction *transaction);

typedef struct plugin_hold plugin_hold;

// Keeps changes from going live until plugin_hold_end(), so that several launches see one version.
// It waits for a commit that is under way, and never for a compile.
//
// Watched edits, the socket's requests, inlined forms and other threads' transactions are still
// prepared, and then wait until no hold is left. A thread of the program gives up after
// `prepared_ms`, with PLUGIN_ERROR_BUSY. These are not held:
//   - the first use of an array operation or a template kernel, on any thread;
//   - a change by a thread that began every hold that there is;
//   - plugin_set(), plugin_write() and a plugin_bind() through the table, which a stream orders.
// If one of the first two overtakes a change that waits, that change is prepared again; if the
// program had prepared it, and its hash is now another, it fails with PLUGIN_ERROR_CONFLICT. A hold
// keeps the version, not the last bits: code can still go from inlined to the table, or back.
//
// Holds may nest and overlap. A change that waits goes live before the first hold after a gap.
PLUGIN_API plugin_status plugin_hold_begin(plugin_runtime *runtime, plugin_hold **hold,
                                           plugin_error **error);

// Frees the hold, on any thread. Accepts NULL. End all holds before closing a control socket or
// destroying the runtime.
PLUGIN_API void plugin_hold_end(plugin_hold *hold);

#endif
