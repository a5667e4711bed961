// Finding and rebinding slots. The rules in plugin.h apply.
#ifndef GPUPLUG_SLOT_H
#define GPUPLUG_SLOT_H

#include <gpuplug/error.h>

// The slot of a named slot, an instance, "plugin/function", or a function whose name only one
// plugin exports, in that order of preference. 0 if there is none.
PLUGIN_API plugin_slot plugin_find(plugin_runtime *runtime, const char *name);

// The same, with an error that says why there is none and lists what may have been meant.
PLUGIN_API plugin_status plugin_lookup(plugin_runtime *runtime, const char *name, plugin_slot *slot,
                                       plugin_error **error);

// Binds the named slot `name` to the function or instance called `target`, in a transaction of one
// item. If no code declares the slot by PLUGIN_SLOT, it is made, with the target's interface.
// `slot` may be NULL.
PLUGIN_API plugin_status plugin_declare_slot(plugin_runtime *runtime, const char *name,
                                             const char *target, plugin_slot *slot,
                                             plugin_error **error);

// Points a named slot at a function or instance of the same interface, or at 0. It is one atomic
// patch of the table, ordered in `stream`, which must not be capturing. A kernel that runs
// meanwhile on another stream may see either function. If the slot runs inlined, this is a
// commit.
PLUGIN_API plugin_status plugin_bind(plugin_runtime *runtime, plugin_slot named, plugin_slot target,
                                     plugin_stream stream, plugin_error **error);

// The full name, or NULL for a number that was never given out. Owned by the runtime, for its life.
PLUGIN_API const char *plugin_slot_name(plugin_runtime *runtime, plugin_slot slot);

// Stores a function pointer that device code can keep and call as a plain `R (*)(A...)`, unless the
// slot's interface is not `signature`, which is as for plugin_host_acquire(). A call through it is
// a call of the slot: it follows edits, rebinds and parameters, and is checked. It holds for the
// runtime's life, in this runtime's code only. Needs a GPU, and that all loaded code has PTX.
PLUGIN_API plugin_status plugin_function_pointer(plugin_runtime *runtime, plugin_slot slot,
                                                 const char *signature, void **pointer,
                                                 plugin_error **error);

// Makes or replaces an instance: a slot that calls `function` with its own parameter values, given
// as {parameter, text}; the others have their defaults. `parameters` and `slot` may be NULL.
PLUGIN_API plugin_status plugin_instantiate(plugin_runtime *runtime, const char *name,
                                            const char *function, const plugin_pair *parameters,
                                            plugin_slot *slot, plugin_error **error);

// Turns automatic inlining on or off. A kernel that is launched twice with the same functions bound
// to its PLUGIN_SLOTs is then built in the background with those inlined, and later launches with
// these bindings run that. Its results may differ in their last bits. Until this is called, it is
// on for the operations of array.h and in a program that is linked with gpuplug-cudart, and
// otherwise off. Without a GPU it does nothing.
PLUGIN_API plugin_status plugin_auto_inline(plugin_runtime *runtime, bool on, plugin_error **error);

// Marks a named slot to be inlined into all of the dispatcher's kernels, or takes the mark away.
// plugin_auto_inline() covers this, except for graphs, persistent kernels, cooperative launches and
// kernels that also call through pointers. The slot serves through the table until a generation
// with its function inlined has been built in the background. plugin_list() shows which form runs,
// and why.
PLUGIN_API plugin_status plugin_inline(plugin_runtime *runtime, const char *name, bool wanted,
                                       plugin_error **error);

// Waits until every marked slot runs inlined or is known not to be inlinable. With `manual_commit`
// it waits until that generation, or another change ahead of it, is ready for
// plugin_commit_pending(). With automatic inlining, it does the same for every kernel that has been
// launched even once: for its named slots as they are bound now, or the functions that an
// operation has had.
PLUGIN_API plugin_status plugin_wait_inlined(plugin_runtime *runtime, plugin_error **error);

#endif
