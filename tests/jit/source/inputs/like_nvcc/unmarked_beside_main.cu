// nvcc refuses the functions without __device__, and NVRTC refuses main().
#include "unmarked_beside_main.h"
#include <array>
#include <iostream>
const float table[2] = {1, 2};
float gain = 3;
template <class T> T same(T x) { return x; }
float apply(float x) {
    const Value a(x);
    const std::array<float, 2> row{1, 2};
    return (a + a).twice() + table[int(x) & 1] + gain + same(x) + row[1];
}
int main() { std::cout << apply(2) << std::endl; }
