int main() { puts(R"x(})x"); return '}'; }
#include <cmath> // "
namespace a::b { extern "C" {
template <> struct S<1'0> final : B { public: S() : u{1} {} float u = 2, v[3]; };
} }
/* c */ # include "x.h" \
  more
typedef union { int i; } U;
__device__ float f(float x) { return x; }
PLUGIN_EXPORT(rule, f);
