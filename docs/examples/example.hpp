// For the examples that make a runtime of their own, and need no CUDA runtime.
#ifndef EXAMPLE_HPP
#define EXAMPLE_HPP

#include <gpuplug/plugin.hpp>

#include <memory>

#include "checks.hpp"

namespace example {

// The device that a command line names: "gpu", "cpu" or "auto".
inline plugin_device device_named(const std::string &name) {
    if (name != "gpu" && name != "cpu" && name != "auto")
        throw std::invalid_argument("the device is gpu, cpu or auto, not " + name);
    return name == "gpu"   ? PLUGIN_DEVICE_GPU
           : name == "cpu" ? PLUGIN_DEVICE_CPU
                           : PLUGIN_DEVICE_AUTO;
}

// An array in the memory of a runtime's device.
template <class T>
class device_array {
  public:
    device_array(plugin_runtime *runtime, const std::vector<T> &values)
        : runtime_(runtime), count_(values.size()), memory_(nullptr, release{runtime}) {
        void *memory = nullptr;
        gpuplug::checked(plugin_allocate, runtime, count_ * sizeof(T), &memory);
        memory_.reset(static_cast<T *>(memory));
        write(values);
    }

    T *data() const { return memory_.get(); }

    // `values` has as many elements as the array.
    void write(const std::vector<T> &values) { copy(data(), values.data()); }

    // Waits for the work in the default stream.
    std::vector<T> read() const {
        std::vector<T> values(count_);
        copy(values.data(), data());
        return values;
    }

  private:
    struct release {
        plugin_runtime *runtime;
        void operator()(T *memory) const { plugin_free(runtime, memory); }
    };

    void copy(T *to, const T *from) const {
        gpuplug::checked(plugin_copy, runtime_, to, from, count_ * sizeof(T), nullptr);
        gpuplug::checked(plugin_wait, runtime_, nullptr);
    }

    plugin_runtime *runtime_;
    size_t count_;
    std::unique_ptr<T, release> memory_;
};

} // namespace example

#endif
