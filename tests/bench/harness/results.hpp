// What a run has found, and its two forms of output.
#ifndef BENCH_RESULTS_HPP
#define BENCH_RESULTS_HPP

#include "group.hpp"
#include "measure.hpp"

#include <map>

struct Figure {
    Samples samples;
    std::string note;
};

struct Results {
    bool gpu = false;
    std::string card, driver, toolkit;
    unsigned cores = 0;

    std::vector<Row> rows;
    std::map<std::string, Figure> figures;
    std::map<std::string, std::string> skips; // a prefix of figures, and the reason
    std::vector<std::string> problems;
    double seconds = 0;
};

std::string as_markdown(const Results &results);
std::string as_json(const Results &results);

// False if a step had a problem, or a row lacks a figure for no stated reason. A miss is complete.
bool is_complete(const Results &results);

#endif
