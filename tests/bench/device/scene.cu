// Virtual calls, and a loop over a __device__ array: dispatcher code, and also compiled ahead of
// time.

struct Ray {
    float x, y, z; // its direction from the origin, of length 1
};

constexpr float far = 100;

struct Solid {
    float x, y, z, size;
    __device__ virtual float distance(const Ray &ray) const = 0;
};

struct Ball : Solid {
    __device__ float distance(const Ray &ray) const override {
        const float along = ray.x * x + ray.y * y + ray.z * z;
        const float inside = along * along - (x * x + y * y + z * z) + size * size;
        return inside > 0 ? along - sqrtf(inside) : far;
    }
};

struct Disc : Solid {
    __device__ float distance(const Ray &ray) const override {
        const float t = z / ray.z, dx = t * ray.x - x, dy = t * ray.y - y;
        return dx * dx + dy * dy < size * size ? t : far;
    }
};

struct Cube : Solid {
    __device__ float distance(const Ray &ray) const override {
        const float centre[] = {x, y, z}, direction[] = {ray.x, ray.y, ray.z};
        float enter = 0, leave = far;
        for (int axis = 0; axis < 3; axis++) {
            const float a = (centre[axis] - size) / direction[axis];
            const float b = (centre[axis] + size) / direction[axis];
            enter = fmaxf(enter, fminf(a, b));
            leave = fminf(leave, fmaxf(a, b));
        }
        return enter < leave ? enter : far;
    }
};

constexpr int solid_count = 192, weight_count = 1024, passes = 2048;
__device__ const Solid *solids[solid_count];
__device__ float weights[weight_count];

// For one thread.
__global__ void build_scene() {
    for (int i = 0; i < solid_count; i++) {
        Solid *solid = i % 3 == 0   ? static_cast<Solid *>(new Ball)
                       : i % 3 == 1 ? static_cast<Solid *>(new Disc)
                                    : new Cube;
        solid->x = i % 16 - 7.5f;
        solid->y = i / 16 - 5.5f;
        solid->z = 10 + i % 5;
        solid->size = 0.4f;
        solids[i] = solid;
    }
    for (int i = 0; i < weight_count; i++)
        weights[i] = i % 17 * 0.125f;
}

__global__ void trace(const float *input, float *depth) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const float x = (input[i] - 1) / 8, y = (input[i ^ 1] - 1) / 8;
    const float scale = rsqrtf(x * x + y * y + 1);
    const Ray ray{x * scale, y * scale, scale};
    float nearest = far;
    for (const Solid *solid : solids)
        nearest = fminf(nearest, solid->distance(ray));
    depth[i] = nearest;
}

__global__ void weigh(const float *input, float *output) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = input[i];
    for (int pass = 0; pass < passes; pass++)
        x = 0.99f * x + weights[(i + pass) % weight_count];
    output[i] = x;
}
