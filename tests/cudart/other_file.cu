// Built for per-thread default streams. Its kernel has the name of one in launches.cu.
typedef float (*function)(float);

template <class T>
static __global__ void through_slot(function f, T *out) {
    *out = f(7);
}

void launch_per_thread(function f, float *out) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal); // which the legacy stream refuses
    through_slot<<<1, 1>>>(f, out);
    cudaStreamEndCapture(nullptr, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, nullptr);
    cudaStreamSynchronize(nullptr);
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
}
