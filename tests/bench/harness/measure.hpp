// Taking measurements in a step, and sending them to the parent: one JSON object a line on stdout.
#ifndef BENCH_MEASURE_HPP
#define BENCH_MEASURE_HPP

#include <glib.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

using Samples = std::vector<double>;

// By nearest rank, so it is always one of the samples.
double percentile(Samples samples, double fraction);
double median(Samples samples);

std::string format(const char *pattern, ...) G_GNUC_PRINTF(1, 2);

class Stopwatch {
  public:
    double ms() const {
        return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    }

  private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start = Clock::now();
};

// The figure is the median of the samples. Record it only after checking the results.
void record(const std::string &figure, const Samples &samples, const std::string &note = "");

// Says why the figures that start with `prefix` cannot be measured on this machine.
void skip(const std::string &prefix, const std::string &reason);

// Reports an exception from `work` as a problem, so that the step's other rows still run.
void attempt(const std::string &what, const std::function<void()> &work);

// Throws `complaint` unless `holds`.
void require(bool holds, const std::string &complaint);

#endif
