// What a group of rows is. Its steps run in processes of their own and record named figures; its
// rows say how those are compared.
#ifndef BENCH_GROUP_HPP
#define BENCH_GROUP_HPP

#include <functional>
#include <string>
#include <vector>

struct Settings {
    bool gpu;
    std::string architecture;
    std::string scratch; // new for each run, and shared by its steps
};

// Met if measured <= ratio * baseline + slack. With neither, the row is for reference.
struct Target {
    double ratio = 0, slack = 0;
};

struct Row {
    std::string label;
    std::string figure; // starts with the group's name and a dot
    std::string unit;
    Target target{};
    std::string baseline{}; // another figure, if there is one
    std::string baseline_label{};
};

struct Step {
    std::string name;
    std::function<void(const Settings &)> run;
    unsigned timeout_s = 25; // on 16 cores; fewer get longer
};

struct Group {
    std::string name;
    std::vector<Step> steps;
    std::vector<Row> rows;
};

Group loops_group();
Group addresses_group();
Group state_group();
Group operations_group();
Group arrays_group();
Group headers_group();
Group load_group();
Group durable_group();
Group launch_group();
Group scale_group(const Settings &settings);
Group large_group(const Settings &settings);
Group watch_group();
Group persistent_group();
Group existing_group();
Group automatic_group();

#endif
