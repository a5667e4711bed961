#include <boost/math/constants/constants.hpp>
__device__ float apply(float x) { return x + floorf(x * boost::math::constants::pi<float>()); }
