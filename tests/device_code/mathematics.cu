#include "kernel.cuh"

template <class T> __device__ void elementary(Output put, T a, T b) {
    put(sin(a), cos(a * 1000), tan(a), sinpi(a), cospi(a), atan(a), atan2(a, b), sinh(a), cosh(a), tanh(a));
    put(atanh(a / 8), exp(a * 12), exp2(a), exp10(a), expm1(a), log(b), log2(b), log10(b), log1p(a), pow(b, a));
    put(cbrt(a), rcbrt(a), sqrt(b), hypot(a, b), fmod(a, b), remainder(a, b));
}

template <class T> __device__ void special(Output put, T a) {
    put(erf(a), erfc(a), erfcx(a), normcdf(a), lgamma(a), tgamma(a * 4));
}

KERNEL(elementary_floats) { elementary<float>(put, real(x), fabsf(real(y))); }
KERNEL(special_floats) { special<float>(put, real(x)); }
KERNEL(elementary_doubles) { elementary<double>(put, real(x) / 1.01, fabs(real(y) / 1.01)); }
KERNEL(special_doubles) { special<double>(put, real(x) / 1.01); }

KERNEL(floats_with_roots) {
    float a = real(x) / 8.01f, b = fabsf(real(y) * 5.01f);
    put(asinf(a), acosf(a), asinhf(b), acoshf(b), rsqrtf(b), rhypotf(a, b), norm3df(a, b, 2), erfinvf(a));
    put(normcdfinvf(a), j0f(b), j1f(b), jnf(3, b), y0f(b), y1f(b), ynf(3, b), cyl_bessel_i0f(b), cyl_bessel_i1f(b));
}

KERNEL(doubles_with_roots) {
    double a = real(x) / 8.01, b = fabs(real(y) * 5.01);
    put(asin(a), acos(a), asinh(b), acosh(b), rsqrt(b), rhypot(a, b), norm3d(a, b, 2), erfinv(a), normcdfinv(a));
    put(j0(b), j1(b), jn(3, b), y0(b), y1(b), yn(3, b), cyl_bessel_i0(b), cyl_bessel_i1(b));
}

KERNEL(fast_intrinsics) {
    float a = real(x), b = fabsf(real(y)), tiny = a * 1e-6f;
    put(__sinf(a), __cosf(a * 1000), __tanf(a), __sinf(tiny), __expf(a), __exp10f(a), __powf(b, a), __fdividef(a, b));
    put(__logf(b), __log2f(1 + tiny), __log10f(b), __fdividef(a, b) + a, __expf(a) * b + a);
}
