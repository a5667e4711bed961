#include "nvrtc.hpp"
#include "paths.h"

#include <nvrtc.h>

#include <atomic>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

double time_bare_compile(const Settings &settings, const Gelu &gelu) {
    // Without a caller the compiler would drop the function.
    const std::string source =
        gelu.source() + "__global__ void apply(float *x) { *x = " + gelu.name + "(*x); }\n";
    const std::string architecture = "-arch=" + settings.architecture;
    std::vector<const char *> options{architecture.c_str(), "-no-cache"};
    if (!gelu.header.empty())
        options.insert(options.end(), {"-I" BENCH_CUDA_INCLUDE, "-I" BENCH_CUDA_INCLUDE "/cccl"});

    const Stopwatch clock;
    nvrtcProgram program = nullptr;
    nvrtcResult status = nvrtcCreateProgram(&program, source.c_str(), "gelu.cu", 0, {}, {});
    size_t size = 0;
    if (!status)
        status = nvrtcCompileProgram(program, int(options.size()), options.data());
    if (!status)
        status = nvrtcGetCUBINSize(program, &size);
    if (!status)
        status = nvrtcGetCUBIN(program, std::vector<char>(size).data());
    nvrtcDestroyProgram(&program);
    const double ms = clock.ms();
    require(!status && size, format("NVRTC made no cubin: %s", nvrtcGetErrorString(status)));
    return ms;
}

double time_bare_compiles(const Settings &settings, const std::vector<Gelu> &gelus,
                          unsigned processes) {
    struct Progress {
        std::atomic<size_t> taken{0}, done{0};
    };
    void *shared =
        mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(shared != MAP_FAILED, "there is no memory to share");
    Progress &progress = *new (shared) Progress;

    time_bare_compile(settings, {"warm_up"});
    const Stopwatch clock;
    for (unsigned i = 0; i < processes; i++) {
        const pid_t child = fork();
        require(child >= 0, "cannot start a process");
        if (child == 0) {
            attempt("bare NVRTC", [&] {
                for (size_t next; (next = progress.taken++) < gelus.size(); progress.done++)
                    time_bare_compile(settings, gelus[next]);
            });
            _exit(0);
        }
    }
    while (wait(nullptr) > 0)
        continue;
    const double ms = clock.ms();
    const size_t done = progress.done;
    munmap(shared, sizeof(Progress));
    require(done == gelus.size(), format("only %zu sources compiled", done));
    return ms;
}
