// What the dispatcher holds of its plugins.
struct Shape {
    __device__ virtual float area(float scale) const = 0;
    __device__ virtual ~Shape() {}
};

extern __device__ Shape *shape;
extern __device__ float (*stored)(float);
extern __device__ int destroyed;
