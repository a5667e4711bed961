// Version 2 moves the parameters, changes a type and a default, and adds one.
#if VERSION == 2
struct Line {
    float bend = 100;
    double offset = 7;
    float slope = 3;
};
PLUGIN_PARAMETERS(Line, bend, offset, slope);

__device__ float line(const Line &p, float x) {
    return p.bend + p.slope * x + float(p.offset);
}
#else
struct Line {
    float slope = 2;
    int offset = 1;
};
PLUGIN_PARAMETERS(Line, slope, offset);

__device__ float line(const Line &p, float x) {
    return p.slope * x + p.offset;
}
#endif
