// Pointers that device code stores, for a dispatcher and a plugin to include, each in a namespace
// of its own. probe(-kind) stores one; probe(kind) uses it, and gives 100 * VERSION + kind.
#ifndef VERSION
#define VERSION 1
#endif

struct Shape {
    __device__ virtual int area() const = 0;
};

struct Square : Shape {
    int side = HELD_OBJECT;
    __device__ int area() const override { return 100 * VERSION + side; }
};

struct Labelled {
    int label = -1;
    __device__ virtual int text() const { return label; }
};

struct Tile : Labelled, Shape {
    int side = HELD_SECOND_BASE;
    __device__ int area() const override { return 100 * VERSION + side; }
};

struct Wide : virtual Shape {
    int width = 3;
};

struct Tall : virtual Shape {
    int height = HELD_VIRTUAL_BASE - 3;
};

struct Diamond : Wide, Tall {
    __device__ int area() const override { return 100 * VERSION + width + height; }
};

struct Dial {
    int base = 100 * VERSION;
    __device__ int plain() const { return base + HELD_MEMBER; }
    __device__ virtual int turned() const { return base + HELD_VIRTUAL_MEMBER; }
};

__device__ int function() {
    return 100 * VERSION + HELD_FUNCTION;
}

__device__ int numbers[3];

__device__ int *data;
__device__ const char *literal, *other_literal;
__device__ int (*pointer)();
__device__ int (Dial::*member)() const;
__device__ const Shape *shape;
PLUGIN_KEEP(data);
PLUGIN_KEEP(literal);
PLUGIN_KEEP(pointer);
PLUGIN_KEEP(member);
PLUGIN_KEEP(shape);

__device__ void store(int kind) {
#if VERSION > 1 // the compiler numbers its literals
    other_literal = "one that comes first";
#endif
    if (kind == HELD_DATA)
        data = &numbers[2];
    else if (kind == HELD_LITERAL)
        literal = "0123456789";
    else if (kind == HELD_FUNCTION)
        pointer = function;
    else if (kind == HELD_MEMBER)
        member = &Dial::plain;
    else if (kind == HELD_VIRTUAL_MEMBER)
        member = &Dial::turned;
    else if (kind == HELD_OBJECT)
        shape = new Square;
    else if (kind == HELD_SECOND_BASE)
        shape = new Tile;
    else
        shape = new Diamond;
}

__device__ int use(int kind) {
    if (kind == HELD_DATA) {
        numbers[2] = 100 * VERSION + HELD_DATA;
        return *static_cast<volatile int *>(data);
    }
    if (kind == HELD_LITERAL)
        return 100 * VERSION + literal[kind] - '0';
    if (kind == HELD_FUNCTION)
        return pointer();
    if (kind == HELD_MEMBER || kind == HELD_VIRTUAL_MEMBER)
        return (Dial().*member)();
    return shape->area();
}

__device__ float probe(float kind) {
    if (kind > 0)
        return use(int(kind));
    store(int(-kind));
    return 0;
}
