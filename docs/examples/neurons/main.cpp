// A spiking network whose cell models are plugins in a watched directory. See README.md.
#include "scenario.hpp"

namespace {

const char usage[] = "usage: neurons [--device auto|gpu|cpu] [--raster FILE | --live]";

struct Arguments {
    plugin_device device = PLUGIN_DEVICE_AUTO;
    std::string raster;
    bool live = false;
};

Arguments parse(const std::vector<std::string> &words) {
    Arguments arguments;
    for (size_t i = 0; i < words.size(); i++) {
        if (words[i] == "--live")
            arguments.live = true;
        else if (words[i] == "--device" && i + 1 < words.size())
            arguments.device = example::device_named(words[++i]);
        else if (words[i] == "--raster" && i + 1 < words.size())
            arguments.raster = words[++i];
        else
            throw std::invalid_argument(usage);
    }
    if (arguments.live && !arguments.raster.empty())
        throw std::invalid_argument(usage);
    return arguments;
}

// Follows the manifest in `directory`. Changes are prepared in the background, and then wait for
// the simulation to take them between two steps.
gpuplug::runtime watch(const std::string &directory, plugin_device device) {
    const std::string manifest = directory + "/plugins.yaml";
    auto options = gpuplug::options<plugin_runtime_options>();
    options.device = device;
    options.manifest = manifest.c_str();
    options.manual_commit = true;
    options.on_event = [](const plugin_event *event, void *) {
        if (event->kind == PLUGIN_EVENT_ERROR || event->kind == PLUGIN_EVENT_WARNING)
            std::fprintf(stderr, "%s\n", event->message);
    };
    return gpuplug::runtime(options);
}

int choose_size(plugin_runtime *runtime) {
    const int count = plugin_runtime_device(runtime) == PLUGIN_DEVICE_GPU ? 100'000 : 100;
    std::printf("%d cells on %s\n", count, plugin_runtime_device_name(runtime));
    return count;
}

[[noreturn]] void run_live(const Arguments &arguments) {
    const gpuplug::runtime runtime = watch(".", arguments.device);
    Simulation simulation(runtime, ".", choose_size(runtime));
    std::puts("Edit or add a file in models/, or bind another rule in plugins.yaml.");
    for (;;) {
        simulation.print(simulation.rates(simulation.run(1000), 1000));
        if (simulation.take_change())
            std::puts("A change went live.");
    }
}

void run_scenario(const Arguments &arguments) {
    const std::filesystem::path origin = std::filesystem::current_path();
    const example::Workspace workspace("neuron.h");
    const gpuplug::runtime runtime = watch(workspace.path, arguments.device);
    Simulation simulation(runtime, workspace.path, choose_size(runtime));
    Scenario scenario(simulation, workspace);
    scenario.play();
    if (!arguments.raster.empty())
        scenario.raster.save(origin / arguments.raster);
    scenario.stop_learning();
}

} // namespace

int main(int argc, char **argv) {
    return example::run([&] {
        const Arguments arguments = parse({argv + 1, argv + argc});
        if (arguments.live)
            run_live(arguments);
        run_scenario(arguments);
    });
}
