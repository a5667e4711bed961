#include "check.h"
#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <complex>
#include <functional>
#include <iterator>
#include <limits>
#include <new>
#include <numeric>
#include <optional>
#include <ratio>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

__device__ std::atomic<int> counter;

__device__ float algorithms(float x) {
    std::array<float, 5> a{5, x, 9, -1, 3}, b{};
    CHECK(std::max(x, 3.0f) == 3 && std::min({x, 1.0f, 4.0f}) == 1 && std::clamp(x, 0.f, 1.f) == 1);
    CHECK(*std::max_element(a.begin(), a.end()) == 9 && std::size(a) == 5);
    CHECK(std::accumulate(std::begin(a), std::end(a), 1.0f, std::multiplies<>{}) == -270);
    std::move(a.begin(), a.end(), b.begin());
    std::nth_element(b.begin(), b.begin() + 2, b.end());
    CHECK(b[2] == 3);
    std::sort(a.begin(), a.end(), std::greater<>{});
    CHECK(a == std::array<float, 5>{9, 5, 3, 2, -1} && std::gcd(int(x) * 6, 18) == 6);
    return x;
}

__device__ float vocabulary(float x) {
    auto [first, second] = std::make_pair(x, 7);
    auto both = std::make_tuple(first, second);
    static_assert(std::tuple_size_v<decltype(both)> == 2 && std::milli::den == 1000);
    static_assert(
        std::is_same_v<std::tuple_element_t<1, decltype(both)>, std::decay_t<const int &>>);
    CHECK(std::apply(std::plus<>{}, both) == 9 && std::exchange(std::get<1>(both), 1) == 7);
    float other = 4;
    std::swap(first, other);
    CHECK(first == 4 && std::move(other) == 2);

    const std::optional<float> some = x, none = std::nullopt;
    const std::variant<int, float> either = x;
    CHECK(some.value_or(0) + none.value_or(3) == 5 && *std::get_if<float>(&either) == 2);
    CHECK(std::bitset<8>(unsigned(x) + 5).count() == 3);
    CHECK(std::numeric_limits<float>::lowest() * x == -std::numeric_limits<float>::infinity());
    CHECK(*std::launder(new (&other) int(x)) == 2);
    const int before = counter.fetch_add(1, std::memory_order_relaxed);
    CHECK(counter.load() > before);
    return x;
}

__device__ float complex_numbers(float x) {
    using namespace std::complex_literals;
    const std::complex<float> z(x + 1, 4);
    CHECK(z * std::conj(z) == 25.0f && std::norm(z) == 25 && z - 4.0if == 3.0f);
    CHECK_NEAR(std::abs(z), 5);
    CHECK_NEAR(std::sqrt(z).real(), 2);
    CHECK_NEAR(std::pow(z, 2).imag(), 24);
    return x;
}

// With everything in sight, no name may have become ambiguous.
using namespace std;

__device__ float unqualified(float x) {
    CHECK(sqrt(x * 8) == 4 && sqrt(16) == 4 && abs(-x) == 2 && !isnan(x) && !isnan(1));
    CHECK(max(x, 1.0f) == 2 && min(1, int(x)) == 1 && move(x) == 2);
    CHECK_NEAR(pow(x, 3), 8);
    CHECK_NEAR(abs(complex<double>(3, 2 * x)), 5);
    CHECK_NEAR(exp(complex<float>(0, x)).real(), cos(x));
    return x;
}

__device__ float apply(float x) {
    return min({algorithms(x), vocabulary(x), complex_numbers(x), unqualified(x)});
}
