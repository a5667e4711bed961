// What a state directory adds to a change: the record stage, which writes and waits for the disk.
#include "harness/rig.hpp"

namespace {

constexpr int rounds = 41;

void measure(const Settings &settings, int plugins) {
    Rig rig(settings, 0);
    const std::string directory = settings.scratch + format("/state%d", plugins);
    plugin_restore_state(rig.runtime(), directory.c_str(), OrThrow());
    std::vector<Gelu> gelus;
    for (int i = 0; i < plugins; i++)
        gelus.push_back({format("gelu%d", i), double(i)});
    rig.load_together(gelus);

    Samples binds, edits;
    for (int i = 0; i < rounds; i++) {
        plugin_slot slot;
        plugin_declare_slot(rig.runtime(), "rule", gelus[i % 2].name.c_str(), &slot, OrThrow());
        binds.push_back(rig.report()->record_ms);
        const Gelu edited{gelus[0].name};
        rig.load(edited);
        edits.push_back(rig.report()->record_ms);
        rig.first_result(edited);
    }
    record(format("durable.bind%d", plugins), binds);
    record(format("durable.edit%d", plugins), edits);
}

} // namespace

Group durable_group() {
    Group group{"durable", {}, {}};
    for (const int plugins : {10, 100}) {
        group.steps.push_back({std::to_string(plugins), [plugins](const Settings &settings) {
                                   measure(settings, plugins);
                               }});
        for (const char *change : {"bind", "edit"})
            group.rows.push_back({format("Recording one %s, among %d plugins", change, plugins),
                                  format("durable.%s%d", change, plugins),
                                  "ms",
                                  {0, 5}});
    }
    return group;
}
