// Each `immutable_` variable counts as const, and none of the others does.
struct Plain {
    int i;
    float f[2];
};
class Counting {
    mutable int calls = 0;
};
struct Outer : Plain {
    Counting inner[2];
};
template <class T>
struct Holder {
    T held;
};
typedef const float Row[2];
enum Mode : short { FAST };

extern __device__ const int immutable_int = 1;
extern __constant__ Row immutable_rows[3] = {{1, 2}};
extern __device__ float *const immutable_pointer = nullptr;
extern __device__ const Plain immutable_struct = {};
extern __device__ const Mode immutable_enum = FAST;
extern __device__ const float *const __restrict__ immutable_restricted = nullptr;
extern __device__ float *const volatile immutable_volatile = nullptr;
extern __device__ int Plain::*const immutable_member = &Plain::i;
extern __device__ const Holder<float *> immutable_holder = {};
__device__ const int Plain::*member;
__device__ const Holder<int> *__restrict__ to_holder;
__device__ float *const *volatile to_pointer;
__device__ const float *__restrict__ restricted;
__device__ const float *volatile changing;
extern __device__ const Counting counting = {};
extern __device__ const Outer outer = {};
__managed__ long long managed[3][4];
__device__ Mode mode;
__device__ float3 vector;
static __device__ int file_static;
namespace {
__device__ Plain anonymous;
}

__device__ float use(int i) {
    static const float table[2] = {1, 2};
    static int count;
    return table[i] + count++ + file_static++ + anonymous.i++;
}
