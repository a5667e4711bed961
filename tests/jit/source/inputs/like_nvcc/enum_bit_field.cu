enum Side { LEFT, RIGHT, UP, DOWN };
struct Packed { Side side : 2; };
__device__ float apply(float x) { Packed p; p.side = Side(int(x)); return x + p.side; }
