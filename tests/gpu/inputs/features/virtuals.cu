struct Shape {
    __device__ virtual float area(float side) const = 0;
};

struct Square : Shape {
    __device__ float area(float side) const override { return side * side; }
};

struct Triangle : Shape {
    __device__ float area(float side) const override { return side * side / 2; }
};

__device__ float virtuals(float x) {
    const Square square;
    const Triangle triangle;
    const Shape *volatile shape = &square;
    if (int(x) % 2)
        shape = &triangle;
    return shape->area(x);
}
