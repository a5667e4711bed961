// A variable of each type that values are converted to.
enum class Mode : unsigned char { off, slow, fast };
struct Range {
    int low;
    float high;
};

__device__ bool flag;
__device__ signed char tiny;
__device__ unsigned char octet;
__device__ short small;
__device__ int whole = 7;
__device__ unsigned natural;
__device__ long long large;
__device__ unsigned long long huge;
__device__ float single;
__device__ double precise;
__device__ Mode mode;
__device__ float3 position;
__constant__ float weights[3] = {1, 2, 3};
__device__ int grid[2][2];
__device__ Range range;
__device__ const float *samples;

// What device code sees in them.
__device__ float types(float which) {
    const float seen[] = {float(flag),       float(whole), single,
                          float(mode),       position.z,   weights[1],
                          float(grid[1][0]), range.high,   samples ? samples[1] : 0};
    return seen[int(which)];
}
