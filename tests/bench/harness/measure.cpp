#include "measure.hpp"

#include <jansson.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

double percentile(Samples samples, double fraction) {
    std::sort(samples.begin(), samples.end());
    return samples.at(size_t(std::ceil(fraction * samples.size())) - 1);
}

double median(Samples samples) {
    std::sort(samples.begin(), samples.end());
    return (samples.at((samples.size() - 1) / 2) + samples.at(samples.size() / 2)) / 2;
}

std::string format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    g_autofree char *text = g_strdup_vprintf(pattern, arguments);
    va_end(arguments);
    return text;
}

static void send(json_t *message) {
    json_dumpf(message, stdout, JSON_COMPACT);
    json_decref(message);
    putchar('\n');
    fflush(stdout);
}

void record(const std::string &figure, const Samples &samples, const std::string &note) {
    json_t *values = json_array();
    for (const double sample : samples)
        json_array_append_new(values, json_real(sample));
    send(
        json_pack("{ss so ss}", "figure", figure.c_str(), "samples", values, "note", note.c_str()));
}

void skip(const std::string &prefix, const std::string &reason) {
    send(json_pack("{ss ss}", "skip", prefix.c_str(), "reason", reason.c_str()));
}

void attempt(const std::string &what, const std::function<void()> &work) {
    try {
        work();
    } catch (const std::exception &problem) {
        g_autofree char *text = g_utf8_make_valid((what + ": " + problem.what()).c_str(), -1);
        send(json_pack("{ss}", "problem", text));
    }
}

void require(bool holds, const std::string &complaint) {
    if (!holds)
        throw std::runtime_error(complaint);
}
