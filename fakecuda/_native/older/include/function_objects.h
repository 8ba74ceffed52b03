// The function objects that Thrust and CUB had until CUDA 12.
#pragma once

#include <cuda/functional>
#include <cuda/std/functional>

namespace thrust {

template <class Argument, class Result> struct unary_function {
    using argument_type = Argument;
    using result_type = Result;
};

template <class First, class Second, class Result> struct binary_function {
    using first_argument_type = First;
    using second_argument_type = Second;
    using result_type = Result;
};

template <class T = void> struct identity : unary_function<T, T> {
    __host__ __device__ constexpr T operator()(const T &value) const { return value; }
};
template <> struct identity<void> : ::cuda::std::identity {};

}  // namespace thrust

namespace cub {
using Sum = ::cuda::std::plus<>;
using Min = ::cuda::minimum<>;
using Max = ::cuda::maximum<>;
}  // namespace cub
