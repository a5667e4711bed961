// Runs each case of a test program in a process of its own, as the start of a program is under test
// too. With an argument, it runs that case alone.
#pragma once

#include <gpuplug/cudart.h>
#include <gpuplug/device.cuh>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT_EQUAL(actual, expected) expect_equal((actual), (expected), #actual, __LINE__)
#define EXPECT(condition) EXPECT_EQUAL(bool(condition), true)
#define OK(call) EXPECT_EQUAL(call, cudaSuccess)

inline int failures;

inline void expect_equal(double actual, double expected, const char *text, int line) {
    if (actual == expected)
        return;
    failures++;
    std::printf("line %d: %s is %g, not %g (%s)\n", line, text, actual, expected,
                plugin_program_error());
}

inline void load(const char *name, const std::string &source) {
    gpuplug::checked(plugin_load_source, gpuplug::program_runtime(), name, source.c_str(), nullptr);
}

// Makes the plugin `scale` multiply by `factor`, in a new generation.
inline void scale_by(int factor) {
    load("scale", "__device__ float scale(float x) { return x * " + std::to_string(factor) + "; }");
}

typedef float (*function)(float);

inline function scale() {
    return gpuplug::pointer<float(float)>(gpuplug::program_runtime(), "scale");
}

template <class T>
T *on_device(size_t count = 1) {
    T *memory = nullptr;
    OK(cudaMalloc(&memory, count * sizeof(T)));
    OK(cudaMemset(memory, 0, count * sizeof(T)));
    OK(cudaDeviceSynchronize());
    return memory;
}

template <class T>
T fetch(const T *from) {
    T value{};
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

constexpr int skipped = 77;

// For a case with two kernels at once: compute-sanitizer runs one at a time.
inline void skip_under_sanitizer() {
    if (std::getenv("GPUPLUG_TEST_SANITIZER"))
        std::exit(skipped);
}

struct test_case {
    const char *name;
    void (*run)();
};
#define CASE(name)                                                                                 \
    test_case {                                                                                    \
#name, name                                                                                \
    }

inline int run_cases(int argc, char **argv, std::initializer_list<test_case> cases) {
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    int failed = 0, tried = 0;
    for (const test_case &each : cases) {
        if (argc > 1 && std::strcmp(argv[1], each.name) != 0)
            continue;
        const pid_t child = fork();
        if (child == 0) {
            // This only ends a hang. A first case assembles all of the program, which takes ptxas
            // 10 to 16 s with Thrust, and several times that beside the other tests.
            alarm(110);
            each.run();
            std::exit(failures != 0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        const bool ran = !WIFEXITED(status) || WEXITSTATUS(status) != skipped;
        const char *outcome = status ? "FAILED" : "ok";
        std::printf("%s %s (status %d)\n", ran ? outcome : "SKIPPED", each.name, status);
        failed += ran && status != 0;
        tried++;
    }
    return failed || !tried;
}
