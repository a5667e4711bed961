// A named slot whose function is inlined into the kernel that calls it, and again after a reload.
#include "../example.hpp"

static void check_rule(plugin_runtime *runtime, unsigned multiplier) {
    gpuplug::checked(plugin_wait_inlined, runtime); // until then, calls go through the table
    plugin_slot_list *list = nullptr;
    gpuplug::checked(plugin_list, runtime, nullptr, &list);
    bool inlined = false;
    for (size_t i = 0; i < list->count; i++)
        inlined |= list->slots[i]->form == PLUGIN_FORM_INLINED;
    plugin_slot_list_free(list);
    example::expect(inlined, "the slot runs inlined");

    const int steps = 1000;
    std::vector<unsigned> expected = {1, 2, 3};
    const example::device_array<unsigned> states(runtime, expected);
    gpuplug::launch(gpuplug::kernel(runtime, "iterate"), gpuplug::grid(1, 3), states.data(), steps);
    for (unsigned &state : expected) {
        for (int i = 0; i < steps; i++)
            state = multiplier * state + 1;
    }
    example::expect(states.read() == expected, "it multiplies by " + std::to_string(multiplier));
}

int main() {
    return example::run([] {
        const example::Workspace workspace("congruential.cu");
        const gpuplug::runtime runtime(PLUGIN_DEVICE_GPU);
        gpuplug::load(runtime, "plugins.yaml");
        check_rule(runtime, 69069);

        workspace.edit("congruential.cu", "69069", "1664525");
        gpuplug::load(runtime, "congruential.cu");
        check_rule(runtime, 1664525);
    });
}
