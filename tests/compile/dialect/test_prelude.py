"""What is accepted and refused here is what nvcc 13.0 with g++ 12 accepts and refuses."""

import pytest
from support.compiling import compiled, holds, kernel, refusal

RELAXED = "--expt-relaxed-constexpr"
SAME = "template <class A, class B> constexpr bool same = false; template <class A> constexpr bool same<A, A> = true;\n"


@pytest.mark.parametrize(
    "condition",
    [
        "NAN != NAN && INFINITY > 1e38f && HUGE_VAL > 1e308 && M_PI > 3.1415 && M_PI < 3.1416",
        "INT_MAX == 2147483647 && LLONG_MIN < 0 && same<decltype(ULLONG_MAX), unsigned long long>",
        "offsetof(double2, y) == 8 && same<int64_t, long> && same<uint, unsigned> && sizeof(__int128) == 16",
        "same<decltype(pow(1.f, 2)), double> && same<decltype(std::pow(1.f, 2.f)), float>",
        "same<decltype(std::sqrt(1.f)), float> && same<decltype(std::abs(1)), int>",
    ],
)
def test_given_without_an_include(condition):
    assert holds(condition, SAME)


def test_the_helper_can_tell_a_false_condition():
    assert not holds("sizeof(int) == 8")


@pytest.mark.parametrize("name", ["uint64_t", "uint8_t", "FLT_MAX"])
def test_not_given_without_an_include(name):
    assert f'"{name}" is undefined' in refusal(kernel(f"*out = sizeof({name});"))


def test_macros_of_the_user_do_not_break_the_prelude():
    assert holds("N + TILE + Result + Type == 4", "", "-DN=1", "-DTILE=1", "-DResult=1", "-DType=1")


@pytest.mark.parametrize("call", ["sqrt(n)", "fmax(*out, 1.0)", "std::atan2(n, *out)", "fma(*out, n, *out)"])
def test_overloads_that_promote_need_the_flag(call):
    assert RELAXED in refusal(kernel(f"*out = {call};"))
    assert holds(f"sizeof({call}) == 8", "", RELAXED)


def test_c_headers_inside_extern_c():
    headers = (
        "stdio.h cstdio cstdint math.h float.h inttypes.h cuda.h cuda_runtime.h sm_60_atomic_functions.h cuComplex.h"
    )
    includes = "".join(f"#include <{name}>\n" for name in headers.split())
    condition = "FLT_EPSILON == 0x1p-23f && DBL_MIN == 0x1p-1022 && same<std::uint64_t, unsigned long>"
    assert holds(condition, f'{SAME}extern "C" {{\n{includes}}}')


def test_fixed_width_types_are_mangled_as_by_nvcc():
    assert "_Z1kPlm" in compiled("#include <stdint.h>\n__global__ void k(int64_t *, uint64_t) {}").kernels


@pytest.mark.parametrize("standard", ["c++03", "c++11", "c++20"])
def test_other_standards(standard):
    assert compiled(kernel("register int copy = n; *out = pow(*out, copy) + NAN;"), f"-std={standard}").log == ""


def test_the_source_sees_nvcc():
    assert holds("SEEN", "#ifdef __NVCC__\n#define SEEN true\n#endif")


def test_alloca():
    assert "alloca.u64" in compiled(kernel("int *list = (int *)alloca(n); list[n / 8] = 1; *out = list[0];")).ptx


def test_gnu_attributes_in_the_standard_spelling_decide_layout():
    before = "struct [[gnu::packed]] Tight { char a; int b; }; struct Wide { char a; [[gnu::aligned(8)]] char b; };"
    assert holds("sizeof(Tight) == 5 && sizeof(Wide) == 16", before)


@pytest.mark.parametrize(
    "condition",
    [
        "__GNUC__ >= 4 && defined(__x86_64__) && __WORDSIZE == 64 && !defined(__CUDACC_RTC__)",
        "BYTE_ORDER == LITTLE_ENDIAN && BYTE_ORDER != BIG_ENDIAN && __BYTE_ORDER != __BIG_ENDIAN",
    ],
)
def test_conditions_on_the_platform_take_nvccs_branch(condition):
    assert holds("TAKEN", f"#if {condition}\n#define TAKEN true\n#else\n#define TAKEN false\n#endif")


def test_a_branch_for_nvrtc_serves_where_the_other_fails():
    assert holds("TAKEN", "#ifdef __CUDACC_RTC__\n#define TAKEN true\n#else\n#include <bits/absent.h>\n#endif")


@pytest.mark.parametrize(
    ("before", "options", "is_checked"),
    [
        ("#include <assert.h>", [], True),
        ("#define NDEBUG\n#include <assert.h>", [], False),
        ("#include <cassert>", ["-DNDEBUG"], False),
        ("#undef NDEBUG\n#include <cassert>", ["-DNDEBUG"], True),
    ],
)
def test_assert_follows_ndebug_at_its_include(before, options, is_checked):
    assert ("__assertfail" in compiled(kernel("assert(n > 0);", before), *options).ptx) == is_checked


def test_a_kernel_with_c_linkage_cannot_have_a_name_of_the_c_library():
    assert "the C library" in refusal('extern "C" __global__ void div(float *out) {}')
    assert "_Z3divPf" in compiled("__global__ void div(float *out) {}").ptx
