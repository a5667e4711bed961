// Thrust's algorithms as device code calls them, in one thread. The toolkit's headers cannot be
// read without the host's half, so these call the standard algorithm that does the same.
#ifndef GPUPLUG_STD_DETAIL_THRUST_H
#define GPUPLUG_STD_DETAIL_THRUST_H

#include <algorithm>
#include <numeric>
#include <thrust/detail/seq.h>
#include <thrust/functional.h>

namespace thrust {

// The toolkit's own `seq` is used, since from CUDA 13.2 on CUB's headers declare it too.
using gpuplug_one_thread = detail::seq_t;
[[maybe_unused]] static constexpr __device__ gpuplug_one_thread device;

using ::cuda::std::max, ::cuda::std::min, ::cuda::std::swap;

#define GPUPLUG_SEQUENTIAL(name)                                                                   \
    template <class... Argument>                                                                   \
    __device__ auto name(gpuplug_one_thread, Argument... a) {                                      \
        return ::std::name(a...);                                                                  \
    }
GPUPLUG_SEQUENTIAL(all_of)
GPUPLUG_SEQUENTIAL(any_of)
GPUPLUG_SEQUENTIAL(binary_search)
GPUPLUG_SEQUENTIAL(copy)
GPUPLUG_SEQUENTIAL(copy_if)
GPUPLUG_SEQUENTIAL(copy_n)
GPUPLUG_SEQUENTIAL(count)
GPUPLUG_SEQUENTIAL(count_if)
GPUPLUG_SEQUENTIAL(equal)
GPUPLUG_SEQUENTIAL(fill)
GPUPLUG_SEQUENTIAL(fill_n)
GPUPLUG_SEQUENTIAL(find)
GPUPLUG_SEQUENTIAL(find_if)
GPUPLUG_SEQUENTIAL(inner_product)
GPUPLUG_SEQUENTIAL(is_sorted)
GPUPLUG_SEQUENTIAL(lower_bound)
GPUPLUG_SEQUENTIAL(max_element)
GPUPLUG_SEQUENTIAL(min_element)
GPUPLUG_SEQUENTIAL(none_of)
GPUPLUG_SEQUENTIAL(reduce)
GPUPLUG_SEQUENTIAL(reverse)
GPUPLUG_SEQUENTIAL(sort)
GPUPLUG_SEQUENTIAL(swap_ranges)
GPUPLUG_SEQUENTIAL(transform)
GPUPLUG_SEQUENTIAL(unique)
GPUPLUG_SEQUENTIAL(upper_bound)
#undef GPUPLUG_SEQUENTIAL

template <class Iterator, class Function>
__device__ Iterator for_each(gpuplug_one_thread, Iterator first, Iterator last, Function function) {
    ::std::for_each(first, last, function);
    return last;
}

template <class Iterator, class Transform, class Type, class Reduce>
__device__ Type transform_reduce(gpuplug_one_thread, Iterator first, Iterator last,
                                 Transform transform, Type start, Reduce reduce) {
    return ::std::transform_reduce(first, last, start, reduce, transform);
}

} // namespace thrust

#endif
