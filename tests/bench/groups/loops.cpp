// Hot loops: through a named slot, and through slots held in data.
#include "baselines/kernels.hpp"
#include "harness/rig.hpp"
#include "paths.h"

namespace {

constexpr unsigned count = 1 << 21, threads = 256;
const char *const models[] = {"regular",       "intrinsic", "chattering", "fast",
                              "low_threshold", "linear",    "quadratic",  "exponential"};

// A kernel of device/loops.cu, and its counterpart that was compiled ahead of time.
struct Loop {
    const char *kernel;
    const void *baseline;
    int steps;
    double tolerance; // of the sum of all differences, as a fraction of the sum of all results
};

// Inlining may round differently, and so move a spike across the end of the run.
constexpr double spike_tolerance = 0.005;

void load_code(const Rig &rig) {
    plugin_interface_options interface {};
    interface.size = sizeof interface;
    interface.header = BENCH_NEURONS "/neuron.h";
    plugin_declare_interface(rig.runtime(), "neuron_model", &interface, OrThrow());

    std::vector<plugin_pair> functions;
    for (const char *model : models)
        functions.push_back({model, "neuron_model"});
    rig.load_dispatcher("loops.cu");
    rig.load_plugin("models.cu", functions);
    rig.load_plugin("functions.cu", {{"multiply_add", "float(float)"}});
    plugin_declare_slot(rig.runtime(), "pass", "multiply_add", nullptr, OrThrow());
    plugin_declare_slot(rig.runtime(), "cell_model", "regular", nullptr, OrThrow());
}

void promote(const Rig &rig, const std::string &name) {
    plugin_inline(rig.runtime(), name.c_str(), true, OrThrow());
    plugin_wait_inlined(rig.runtime(), OrThrow());
    plugin_slot_list *list = nullptr;
    plugin_list(rig.runtime(), nullptr, &list, OrThrow());
    const std::unique_ptr<plugin_slot_list, void (*)(plugin_slot_list *)> owner(
        list, plugin_slot_list_free);
    for (size_t i = 0; i < list->count; i++) {
        const plugin_slot_info &slot = *list->slots[i];
        require(slot.name != name || slot.form == PLUGIN_FORM_INLINED,
                name + " was not inlined: " + (slot.reason ? slot.reason : "no reason was given"));
    }
}

// A kernel that takes no fourth argument ignores it.
void measure(const Rig &rig, const Loop &loop, const std::string &figure, int rounds) {
    std::vector<unsigned> slots, places; // sorted by model
    for (unsigned place = 0; place < std::size(models); place++) {
        slots.insert(slots.end(), count / std::size(models), rig.slot(models[place]));
        places.resize(slots.size(), place);
    }
    const DeviceArray<unsigned> slot_of(slots), place_of(places);
    const DeviceArray<float> input(count), output(count), expected(count);
    fill_random(input.get(), count, g_random_int(), rig.stream());

    int steps = loop.steps;
    void *in = input.get(), *ours[] = {output.get(), slot_of.get()};
    void *theirs[] = {expected.get(), place_of.get()};
    plugin_kernel *kernel = rig.kernel(loop.kernel);
    const plugin_launch_config shape = rig.shape(count / threads, threads);
    const Work dynamic = [&] {
        void *arguments[] = {&in, &ours[0], &steps, &ours[1]};
        plugin_launch(kernel, &shape, arguments, OrThrow());
    };
    const Work ahead_of_time = [&] {
        void *arguments[] = {&in, &theirs[0], &steps, &theirs[1]};
        check(
            cudaLaunchKernel(loop.baseline, count / threads, threads, arguments, 0, rig.stream()));
    };
    const auto times = time_on_device(rig.stream(), {dynamic, ahead_of_time}, rounds);
    plugin_wait(rig.runtime(), rig.stream(), OrThrow());
    require_close(output.read(), expected.read(), loop.tolerance);
    record_kernels(figure, times, kernel, loop.baseline);
}

void run(const Settings &settings) {
    const Rig rig(settings, 8);
    load_code(rig);
    const bool runs = !skipped_without_gpu(settings, "loops.");
    const auto row = [&](const Loop &loop, const char *figure, int rounds,
                         const char *slot_to_inline = nullptr) {
        attempt(figure, [&] {
            if (slot_to_inline)
                promote(rig, slot_to_inline);
            if (runs)
                measure(rig, loop, figure, rounds);
        });
    };

    const Loop passes{"passes_by_slot", passes_symbol, 8192, 1e-6};
    const Loop cells{"cells_by_slot", cells_symbol, 1000, spike_tolerance};
    row(passes, "loops.passes.table", 3);
    row(cells, "loops.cells.table", 3);
    row({"cells_by_table", cells_by_switch_symbol, 1000, spike_tolerance}, "loops.models.table", 3);
    row({"cells_by_loop", cells_by_switch_symbol, 1000, spike_tolerance}, "loops.models.loop", 21);
    row(passes, "loops.passes.inline", 21, "pass");
    row(cells, "loops.cells.inline", 21, "cell_model");
}

Row loop_row(const std::string &label, const std::string &figure, Target target,
             const char *baseline = "inlined") {
    return {"Hot loop, " + label, figure, "ms", target, figure + ".baseline", baseline};
}

} // namespace

Group loops_group() {
    return {
        "loops",
        {{"all", run}},
        {
            loop_row("`inline` slot: one multiply-add", "loops.passes.inline", {1.03}),
            loop_row("`inline` slot: a neuron step", "loops.cells.inline", {1.03}),
            loop_row("eight models in data: `PLUGIN_LOOP`", "loops.models.loop", {1.15}, "switch"),
            loop_row("table calls: one multiply-add", "loops.passes.table", {}),
            loop_row("table calls: a neuron step", "loops.cells.table", {}),
            loop_row("table calls: eight models in data", "loops.models.table", {}, "switch"),
        }};
}
