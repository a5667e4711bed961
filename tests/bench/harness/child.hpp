// A process that sends measurements in the form of measure.hpp.
#ifndef BENCH_CHILD_HPP
#define BENCH_CHILD_HPP

#include "results.hpp"

class Child {
  public:
    // Starts it. It is ended `timeout_s` from now.
    Child(std::string name, const std::vector<std::string> &command, unsigned timeout_s);

    // Closes its input, and adds all that it sends to `results`, with a problem if it ends badly.
    // Call it once.
    void finish(Results &results);

  private:
    std::string name;
    std::string problem; // why it did not start
    GPid process = 0;
    int input = -1, output = -1;
};

#endif
