struct Shape {
    __device__ virtual float area() const = 0;
};

struct Strip : Shape {
    float width;
    __device__ explicit Strip(float w) : width(w) {}
    __device__ float area() const override { return width * 49; }
    __device__ static float apply(float x) { return static_cast<const Shape &>(Strip(x)).area(); }
};
