#ifndef MAP_H
#define MAP_H

struct Point {
    float x, y;
};

// How a self-organising map learns.
struct Method {
    float (*distance)(const Point &, const Point &);
    int (*radius)(int radius, int epoch);
    float (*rate)(float rate, int epoch);
};

#endif
