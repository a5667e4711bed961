#include "gpu.hpp"

#include <stdexcept>

void check(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(format("CUDA says: %s", cudaGetErrorString(status)));
}

void check(CUresult status) {
    if (status != CUDA_SUCCESS)
        throw std::runtime_error(format("the driver returned error %d", status));
}

void *driver_function(const char *name) {
    void *function = nullptr;
    cudaDriverEntryPointQueryResult found;
    check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, &found));
    require(function, format("the driver has no %s", name));
    return function;
}

std::vector<Samples> time_on_device(cudaStream_t stream, const std::vector<Work> &pieces,
                                    int rounds) {
    std::vector<std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>> marks;
    for (size_t i = 0; i <= rounds * pieces.size(); i++) {
        cudaEvent_t event;
        check(cudaEventCreate(&event));
        marks.emplace_back(event, cudaEventDestroy);
    }

    for (const Work &piece : pieces)
        piece();
    check(cudaEventRecord(marks[0].get(), stream));
    for (size_t i = 1; i < marks.size(); i++) {
        pieces[(i - 1) % pieces.size()]();
        check(cudaEventRecord(marks[i].get(), stream));
    }
    check(cudaGetLastError());
    check(cudaStreamSynchronize(stream));

    std::vector<Samples> times(pieces.size());
    for (size_t i = 1; i < marks.size(); i++) {
        float ms;
        check(cudaEventElapsedTime(&ms, marks[i - 1].get(), marks[i].get()));
        times[(i - 1) % pieces.size()].push_back(ms);
    }
    return times;
}

std::vector<Samples> time_on_host(cudaStream_t stream, const std::vector<Work> &pieces,
                                  int rounds) {
    std::vector<Samples> times(pieces.size());
    for (int round = 0; round <= rounds; round++) {
        for (size_t i = 0; i < pieces.size(); i++) {
            const Stopwatch clock;
            for (int call = 0; call < calls_in_batch; call++)
                pieces[i]();
            if (round)
                times[i].push_back(clock.ms() * 1000 / calls_in_batch);
            check(cudaStreamSynchronize(stream));
        }
    }
    return times;
}
