// The benchmark's command line. It runs each step in a copy of itself. See docs/performance.md.
#include "harness/child.hpp"
#include "harness/rig.hpp"
#include "paths.h"

#include <algorithm>
#include <clocale>
#include <filesystem>
#include <set>

namespace {

struct Options {
    char *json, *only;
    gboolean large;
    char *step, *scratch, *architecture; // from the parent; it has no architecture without a GPU
};

// The peers start first, to import their libraries and build their kernels beside the groups that
// are timed on the device or by ratio. They measure, one at a time, when their group's turn comes.
const Group peers_group{"peers",
                        {},
                        {{"One call from Python on 1,024 elements, on CuPy's arrays",
                          "peers.python.cupy",
                          "us",
                          {1},
                          "peers.python.elementwise",
                          "CuPy's ElementwiseKernel"},
                         {"One call from Python on 1,024 elements, on PyTorch's tensors",
                          "peers.python.torch",
                          "us",
                          {1},
                          "peers.python.elementwise",
                          "CuPy's ElementwiseKernel"}}};

std::vector<Group> all_groups(const Settings &settings) {
    return {operations_group(), loops_group(),     addresses_group(),     headers_group(),
            peers_group,        arrays_group(),    load_group(),          launch_group(),
            state_group(),      durable_group(),   watch_group(),         persistent_group(),
            existing_group(),   automatic_group(), scale_group(settings), large_group(settings)};
}

int run_step(const Options &options) {
    const bool gpu = *options.architecture;
    const Settings settings{gpu, gpu ? options.architecture : "sm_90", options.scratch};
    for (const Group &group : all_groups(settings))
        for (const Step &step : group.steps)
            if (group.name + '/' + step.name == options.step)
                attempt("stopped", [&] { step.run(settings); });
    return 0;
}

std::vector<Group> choose_groups(const Options &options, const Settings &settings) {
    std::set<std::string> wanted;
    g_auto(GStrv) words = g_strsplit(options.only ? options.only : "", ",", -1);
    for (char **word = words; *word; word++)
        wanted.insert(*word);

    std::vector<Group> chosen;
    std::string names;
    for (const Group &group : all_groups(settings)) {
        const bool by_default = group.name == "large" ? options.large : !options.only;
        if (wanted.erase(group.name) || by_default)
            chosen.push_back(group);
        names += ' ' + group.name;
    }
    if (wanted.empty() && !chosen.empty())
        return chosen;
    g_printerr("bench: there is no group \"%s\". The groups are:%s\n",
               wanted.empty() ? "" : wanted.begin()->c_str(), names.c_str());
    return {};
}

std::string cuda_version(unsigned version) {
    return format("CUDA %u.%u", version / 1000, version % 1000 / 10);
}

std::string driver_release() {
    g_autofree char *text = nullptr;
    if (!g_file_get_contents("/proc/driver/nvidia/version", &text, nullptr, nullptr))
        return "unknown release";
    g_auto(GStrv) parts = g_regex_split_simple(" (\\d+\\.[\\d.]+) ", text, {}, {});
    return parts[0] && parts[1] ? parts[1] : "unknown release";
}

Settings describe_machine(Results &results) {
    const std::unique_ptr<plugin_system, void (*)(plugin_system *)> system(plugin_system_inspect(),
                                                                           plugin_system_free);
    results.gpu = !system->driver_problem && system->gpus[0].name;
    results.toolkit = cuda_version(system->toolkit_version);
    results.cores = usable_cores();
    results.card = results.driver = "none";
    if (!results.gpu)
        return {false, "", ""};
    results.card = format("%s (%s)", system->gpus[0].name, system->gpus[0].value);
    results.driver = driver_release() + ", for " + cuda_version(system->driver_version);
    return {true, system->gpus[0].value, ""};
}

std::vector<Child> start_peers(const Settings &settings, unsigned timeout_s, Results &results) {
    g_autofree char *python = g_find_program_in_path("python3");
    std::vector<Child> peers;
    if (!settings.gpu || !python) {
        results.skips["peers."] = python ? "no GPU" : "no python3";
        return peers;
    }
    for (const std::string peer : {"cupy", "torch", "rawkernel", "cudacore", "python"})
        peers.push_back({"peers/" + peer,
                         {python, BENCH_SOURCE "/peers.py", peer, settings.scratch},
                         timeout_s});
    return peers;
}

// The JSON is written after each step, so that a run that is cut short keeps what it found.
void run_groups(const std::vector<Group> &groups, const Settings &settings, const char *json,
                Results &results) {
    const Stopwatch clock;
    const auto save = [&] {
        results.seconds = clock.ms() / 1000;
        if (json)
            write_file(json, as_json(results));
    };
    save();

    const unsigned patience = std::max(1u, 16 / results.cores);
    const std::string self = std::filesystem::read_symlink("/proc/self/exe");
    std::vector<Child> peers;
    if (std::any_of(groups.begin(), groups.end(), [](auto &g) { return g.name == "peers"; }))
        peers = start_peers(settings, 75 * patience, results);
    else
        results.skips["peers."] = "the group peers was not chosen";

    for (const Group &group : groups) {
        results.rows.insert(results.rows.end(), group.rows.begin(), group.rows.end());
        if (group.name == "peers")
            for (Child &peer : peers)
                peer.finish(results);
        for (const Step &step : group.steps) {
            const std::string name = group.name + '/' + step.name;
            Child(name,
                  {self, "--step=" + name, "--scratch=" + settings.scratch, "--architecture",
                   settings.architecture},
                  step.timeout_s * patience)
                .finish(results);
            save();
        }
    }
    save();
}

int run_all(const Options &options) {
    Results results;
    Settings settings = describe_machine(results);
    const std::vector<Group> groups = choose_groups(options, settings);
    if (groups.empty())
        return 2;

    g_autoptr(GError) error = nullptr;
    g_autofree char *scratch = g_dir_make_tmp("gpuplug-bench-XXXXXX", &error);
    require(scratch, error ? error->message : "");
    settings.scratch = scratch;
    g_setenv("CUDA_CACHE_DISABLE", "1", true);
    try {
        run_groups(groups, settings, options.json, results);
    } catch (const std::exception &problem) {
        results.problems.push_back(std::string("the run: ") + problem.what());
    }
    fputs(as_markdown(results).c_str(), stdout);
    fflush(stdout);
    std::filesystem::remove_all(scratch);
    return is_complete(results) ? 0 : 1;
}

} // namespace

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, ""); // not LC_NUMERIC: numbers are written into source code
    static Options options;
    const int hidden = G_OPTION_FLAG_HIDDEN;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_FILENAME, &options.json, "Also write the results there",
         "FILE"},
        {"only", 0, 0, G_OPTION_ARG_STRING, &options.only,
         "Run these of: operations, loops, addresses, headers, peers, arrays, load, launch, state, "
         "durable, watch, persistent, existing, scale",
         "GROUP[,GROUP]"},
        {"large", 0, 0, G_OPTION_ARG_NONE, &options.large, "Also load 4,000 plugins", nullptr},
        {"step", 0, hidden, G_OPTION_ARG_STRING, &options.step, "", nullptr},
        {"scratch", 0, hidden, G_OPTION_ARG_FILENAME, &options.scratch, "", nullptr},
        {"architecture", 0, hidden, G_OPTION_ARG_STRING, &options.architecture, "", nullptr},
        {}};
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_set_summary(context, "Measures gpuplug beside its baselines, on GPU 0.");
    g_option_context_add_main_entries(context, entries, nullptr);
    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc > 1) {
        g_printerr("bench: %s. See --help.\n", error ? error->message : "it takes only options");
        return 2;
    }
    try {
        const bool is_step = options.step && options.scratch && options.architecture;
        return is_step ? run_step(options) : run_all(options);
    } catch (const std::exception &problem) {
        g_printerr("bench: %s\n", problem.what());
        return 1;
    }
}
