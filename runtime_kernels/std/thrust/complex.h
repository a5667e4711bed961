// The toolkit's header, with what it expects to have been included. NVRTC refuses its one __host__
// member.
#ifndef GPUPLUG_STD_THRUST_COMPLEX_H
#define GPUPLUG_STD_THRUST_COMPLEX_H

#include <algorithm>
#include <iosfwd>
#include <limits>

#undef __host__
#define __host__ __device__
#include <cccl/thrust/complex.h>
#undef __host__
#define __host__ __location__(host)

#endif
