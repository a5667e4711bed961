// Gives the C++ fragment of embedding.md what it assumes, and checks what it does.
#include <gpuplug/plugin.hpp>

#include <cassert>
#include <cstring>

int main() {
    gpuplug::runtime owner; // the fragment's runtime shares its context
    float numbers[32] = {1, 2, 3};
    void *values = nullptr;
    gpuplug::checked(plugin_allocate, owner, sizeof numbers, &values);
    gpuplug::checked(plugin_copy, owner, values, numbers, sizeof numbers, nullptr);
    gpuplug::checked(plugin_wait, owner, nullptr);
    try {
#include "c.inc"
        gpuplug::checked(plugin_copy, runtime, numbers, values, sizeof numbers, nullptr);
        gpuplug::checked(plugin_wait, runtime, nullptr);
        assert(y == 8 && plain && numbers[2] == 13.5f);
    } catch (const gpuplug::error &refusal) {
        // The twin gets as far as the launch.
        if (plugin_runtime_device(owner) == PLUGIN_DEVICE_GPU)
            throw;
        assert(refusal.status() == PLUGIN_ERROR_UNSUPPORTED &&
               std::strstr(refusal.what(), "kernel"));
    }
    plugin_free(owner, values);
}
