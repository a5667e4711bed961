// A thin C++17 layer over plugin.h: ownership, exceptions, and types that the compiler can check.
// It is all in this header. Failures throw gpuplug::error; otherwise the rules in plugin.h apply.
//
// Most programs need runtime, watch(), and then pointer() or find(). checked() makes any C call.
#ifndef GPUPLUG_PLUGIN_HPP
#define GPUPLUG_PLUGIN_HPP

#include <gpuplug/device.cuh>
#include <gpuplug/plugin.h>

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace gpuplug {

// A call that failed. Copies share one immutable plugin_error.
class error : public std::exception {
  public:
    // Takes over `owned`, which must not be null.
    explicit error(plugin_error *owned) : details_(owned, plugin_error_free) {}

    // All diagnostics, as a compiler would print them. Lives as long as any copy of this.
    const char *what() const noexcept override { return plugin_error_message(get()); }

    // What the call returned.
    plugin_status status() const noexcept { return plugin_error_status(get()); }

    // For plugin_error_diagnostic(). Lives as long as any copy of this.
    const plugin_error *get() const noexcept { return details_.get(); }

  private:
    std::shared_ptr<plugin_error> details_;
};

// Calls any function of the C API whose last argument is `error`, and throws if it fails:
//     gpuplug::checked(plugin_set, runtime, "rate", "0.5", nullptr);
template <class Function, class... Arguments>
void checked(Function function, Arguments &&...arguments) {
    plugin_error *failure = nullptr;
    if (function(std::forward<Arguments>(arguments)..., &failure) != PLUGIN_OK)
        throw error(failure);
}

// An option struct with its size filled in and every field at its default:
//     auto options = gpuplug::options<plugin_load_options>();
template <class Options>
Options options() noexcept {
    Options made{};
    made.size = sizeof made;
    return made;
}

// Owns a plugin_runtime, and converts to it for the C API and the functions below. It can be moved,
// not copied. Destroying it is plugin_runtime_destroy(), with the same conditions.
class runtime {
  public:
    // As plugin_runtime_create().
    explicit runtime(const plugin_runtime_options &chosen) {
        plugin_runtime *made = nullptr;
        checked(plugin_runtime_create, &chosen, &made);
        owned_.reset(made);
    }

    // A runtime on `device`, with defaults for the rest.
    explicit runtime(plugin_device device = PLUGIN_DEVICE_AUTO) : runtime(only(device)) {}

    // The handle, which this still owns; null once moved from.
    plugin_runtime *get() const noexcept { return owned_.get(); }

    // The same, wherever a plugin_runtime * is expected.
    operator plugin_runtime *() const noexcept { return get(); }

  private:
    static plugin_runtime_options only(plugin_device device) noexcept {
        auto chosen = options<plugin_runtime_options>();
        chosen.device = device;
        return chosen;
    }

    std::unique_ptr<plugin_runtime, void (*)(plugin_runtime *)> owned_{nullptr,
                                                                       plugin_runtime_destroy};
};

namespace detail {

// Takes ownership of what the C API handed out.
template <class T>
std::unique_ptr<T, void (*)(T *)> own(T *object, void (*release)(T *)) noexcept {
    return {object, release};
}

// Keeps an argument out of template deduction, so that it converts as in an ordinary call.
template <class T>
struct exactly {
    using type = T;
};

// How the library spells `Interface`, with its layouts.
template <class Interface>
const char *signature() noexcept {
    static constexpr auto spelt = text<spelling<Interface>>::spelt();
    return spelt.data;
}

// How plugin_launch_converted() is to treat a `T`.
template <class T>
constexpr plugin_argument_kind argument_kind_of() noexcept {
    if constexpr (std::is_enum_v<T>)
        return argument_kind_of<std::underlying_type_t<T>>();
    else if constexpr (std::is_integral_v<T>)
        return std::is_signed_v<T> ? PLUGIN_ARGUMENT_SIGNED : PLUGIN_ARGUMENT_UNSIGNED;
    else if constexpr (std::is_floating_point_v<T>)
        return PLUGIN_ARGUMENT_FLOATING;
    else
        return std::is_pointer_v<T> ? PLUGIN_ARGUMENT_POINTER : PLUGIN_ARGUMENT_BYTES;
}

// A spelling without its layouts, as plugin_list() shows it.
inline std::string without_layouts(std::string spelt) {
    for (size_t open; (open = spelt.find('{')) != std::string::npos;)
        spelt.erase(open, spelt.find('}', open) + 1 - open);
    return spelt;
}

} // namespace detail

// Loads what `path` holds now, whole or not at all: one plugin, a directory of them, or a manifest.
// It is not watched. `chosen` is as for plugin_transaction_load_path().
inline void load(plugin_runtime *handle, const std::string &path,
                 const plugin_load_options *chosen = nullptr) {
    auto transaction = detail::own(plugin_transaction_new(handle), plugin_transaction_drop);
    checked(plugin_transaction_load_path, transaction.get(), path.c_str(), chosen);
    checked(plugin_transaction_commit, transaction.release());
}

// Loads what `path` holds, and follows its edits, as plugin_watch().
inline void watch(plugin_runtime *handle, const std::string &path,
                  const plugin_watch_options *chosen = nullptr) {
    checked(plugin_watch, handle, path.c_str(), chosen);
}

// The slot called `name`, as plugin_lookup() finds it, for a kernel or for call(). It throws
// std::invalid_argument if the slot has another interface, or gpuplug::error if the one that was
// asked for is in no loaded code and does not compile by itself. Each call lists the slots, so keep
// the result, which follows reloads.
template <class Interface>
plugin_ref<Interface> find(plugin_runtime *handle, const std::string &name) {
    plugin_slot slot = 0;
    checked(plugin_lookup, handle, name.c_str(), &slot);

    const std::string wanted = detail::without_layouts(detail::signature<Interface>());
    plugin_slot_list *listed = nullptr;
    checked(plugin_list, handle, wanted.c_str(), &listed);
    const auto list = detail::own(listed, plugin_slot_list_free);
    for (size_t i = 0; i < list->count; i++) {
        if (list->slots[i]->slot == slot)
            return {slot};
    }
    throw std::invalid_argument("'" + name + "' does not have the interface " + wanted);
}

// The slot called `name` as a plain function pointer, from plugin_function_pointer(). Only device
// code may call it. It follows edits, rebinds and parameters.
template <class Interface>
Interface *pointer(plugin_runtime *handle, const std::string &name) {
    static_assert(std::is_function_v<Interface>, "give a function type, such as float(float)");
    plugin_slot slot = 0;
    checked(plugin_lookup, handle, name.c_str(), &slot);
    void *found = nullptr;
    checked(plugin_function_pointer, handle, slot, detail::signature<Interface>(), &found);
    return reinterpret_cast<Interface *>(found);
}

// The kernel called `name`, as plugin_kernel_get() finds it. Owned by the runtime, for its life.
inline plugin_kernel *kernel(plugin_runtime *handle, const std::string &name) {
    plugin_kernel *found = nullptr;
    checked(plugin_kernel_get, handle, name.c_str(), &found);
    return found;
}

// A one-dimensional launch, like <<<blocks, threads, shared_bytes, stream>>>. Assign to the
// result's fields for anything else.
inline plugin_launch_config grid(unsigned blocks, unsigned threads, unsigned shared_bytes = 0,
                                 plugin_stream stream = nullptr) noexcept {
    auto config = options<plugin_launch_config>();
    config.grid[0] = blocks;
    config.block[0] = threads;
    config.shared_bytes = shared_bytes;
    config.stream = stream;
    return config;
}

// Launches `target`, with numbers converted to the types that it takes. Arguments that it would
// misread are refused, as by plugin_launch_converted().
template <class... Arguments>
void launch(plugin_kernel *target, const plugin_launch_config &config, Arguments... arguments) {
    static_assert((std::is_trivially_copyable_v<Arguments> && ...),
                  "a kernel's arguments are copied as bytes");
    void *const addresses[] = {std::addressof(arguments)..., nullptr}; // C++ has no empty arrays
    const size_t sizes[] = {sizeof(Arguments)..., 0};
    const plugin_argument_kind kinds[] = {detail::argument_kind_of<Arguments>()...,
                                          PLUGIN_ARGUMENT_BYTES};
    checked(plugin_launch_converted, target, &config, addresses, sizes, kinds,
            sizeof...(Arguments));
}

// Calls what `ref` holds now on this thread, through its plugin's CPU twin. Pointers and references
// must be to memory that the host can reach. To call one version many times, plugin_host_acquire()
// is cheaper.
template <class R, class... A>
R call(plugin_runtime *handle, plugin_ref<R(A...)> ref,
       typename detail::exactly<A>::type... arguments) {
    plugin_host_function *acquired = nullptr;
    checked(plugin_host_acquire, handle, ref.slot, detail::signature<R(A...)>(), &acquired);
    const auto function = detail::own(acquired, plugin_host_release);
    return reinterpret_cast<R (*)(A..., const void *)>(function->call)(
        std::forward<A>(arguments)..., function->parameters);
}

} // namespace gpuplug

#endif
