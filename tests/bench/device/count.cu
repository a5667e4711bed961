// The kernel of the launch rows: dispatcher code, and also compiled ahead of time.

__global__ void count_launch(unsigned *launches) {
    if (threadIdx.x == 0)
        ++*launches;
}
