// Draws the spikes of a sample of the cells, as SVG: a row for each cell, a pixel for each ms.
#ifndef RASTER_HPP
#define RASTER_HPP

#include "simulation.hpp"

#include <fstream>
#include <sstream>

class Raster {
  public:
    explicit Raster(const Simulation &simulation) : simulation_(simulation) {
        for (int group = 0; group < Simulation::groups; group++)
            text(left - 8, top + group * band + band / 2, "end", simulation.model_name(group));
    }

    void add(const std::vector<Spike> &spikes) {
        const int stride = std::max(1, simulation_.count / (Simulation::groups * rows));
        for (const Spike &spike : spikes) {
            const int group = simulation_.group_of(spike.cell), row = spike.cell / stride % rows;
            if (spike.cell % stride == 0)
                paths_[group] << 'M' << left + spike.ms << ' ' << top + group * band + row * 4
                              << "v3";
        }
    }

    // Marks the present moment.
    void mark(const std::string &label) {
        const int x = left + simulation_.now_ms();
        notes_ << "<path stroke='#c00' stroke-width='2' d='M" << x << ' ' << top - 24 << 'V'
               << bottom << "'/>\n";
        text(x + 6, top - 10, "start", label);
    }

    void save(const std::string &path) {
        const int duration = simulation_.now_ms();
        for (int ms = 0; ms <= duration; ms += 200)
            text(left + ms, bottom + 16, "middle", std::to_string(ms) + " ms");
        for (int group = 0; group < Simulation::groups; group++)
            text(left + duration + 8, top + group * band + band / 2, "start",
                 simulation_.model_name(group));
        text(left, bottom + 42, "start",
             std::to_string(Simulation::groups * rows) + " of " +
                 std::to_string(simulation_.count) + " cells, on " +
                 plugin_runtime_device_name(simulation_.runtime));

        const char *const colours[Simulation::groups] = {"#0072b2", "#d55e00", "#009e73", "#555",
                                                         "#a0529c"};
        std::ofstream file(path);
        file << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 " << 2 * left + duration
             << ' ' << bottom + 56 << "' font-family='sans-serif' font-size='17'>\n"
             << "<rect width='100%' height='100%' fill='white'/>\n";
        for (int group = 0; group < Simulation::groups; group++)
            file << "<path stroke='" << colours[group] << "' stroke-width='1.5' d='"
                 << paths_[group].str() << "'/>\n";
        file << notes_.str() << "</svg>\n";
        file.close();
        if (!file)
            throw std::runtime_error("cannot write " + path);
    }

  private:
    static constexpr int rows = 20, band = 4 * rows + 10; // for each group
    static constexpr int left = 150, top = 36, bottom = top + Simulation::groups * band;

    void text(int x, int y, const char *anchor, const std::string &words) {
        notes_ << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'><![CDATA["
               << words << "]]></text>\n";
    }

    const Simulation &simulation_;
    std::ostringstream paths_[Simulation::groups], notes_;
};

#endif
