"""Steps into the calls of CuPy's that pass through neither a capsule nor a Python name."""

from cpython.object cimport PyObject, PyTypeObject

ctypedef object (*call_slot)(object, object, PyObject *)

# The C++ functions of cupy_distributions.cu, which CuPy calls through the dynamic linker. Once this module is loaded
# with RTLD_GLOBAL, it gets ours. The letters are their parameters as C++ mangles them, and all are integers.
cdef extern from *:
    """
    #define LAUNCH_FUNCTIONS(X) \
        X(21init_curand_generator, ilmll, 5) X(3raw, illlll, 6) X(14random_uniform, illlll, 6) \
        X(20random_uniform_float, illlll, 6) X(11exponential, illlll, 6) X(15standard_normal, illlll, 6) \
        X(21standard_normal_float, illlll, 6) X(9geometric, illllll, 7) X(9logseries, illllll, 7) \
        X(7poisson, illllll, 7) X(14standard_gamma, illllll, 7) X(4beta, illlllll, 8) \
        X(11interval_32, illllljj, 8) X(11interval_32, illlllii, 8) X(11interval_64, illlllmm, 8) \
        X(11interval_64, illlllll, 8) X(14hypergeometric, illllllll, 9) X(8binomial, illllllll, 9)
    #define PARAMETERS_5 int generator, long a, long b, long c, long d
    #define PARAMETERS_6 PARAMETERS_5, long e
    #define PARAMETERS_7 PARAMETERS_6, long f
    #define PARAMETERS_8 PARAMETERS_7, long g
    #define PARAMETERS_9 PARAMETERS_8, long h
    #define ARGUMENTS_5 generator, a, b, c, d
    #define ARGUMENTS_6 ARGUMENTS_5, e
    #define ARGUMENTS_7 ARGUMENTS_6, f
    #define ARGUMENTS_8 ARGUMENTS_7, g
    #define ARGUMENTS_9 ARGUMENTS_8, h

    static void (*forward)(const char *, long *, int);
    #define DEFINE(name, letters, count) \
        __attribute__((visibility("default"))) void _Z##name##letters(PARAMETERS_##count) { \
            forward(#name, (long[]){ARGUMENTS_##count}, count); \
        }
    LAUNCH_FUNCTIONS(DEFINE)
    #define SPELL(name, letters, count) " _Z" #name #letters
    static const char *symbols = LAUNCH_FUNCTIONS(SPELL);
    """
    void (*forward)(const char *, long *, int) noexcept nogil
    const char *symbols

cdef object launcher = None
cdef object first_function = None
cdef call_slot own_call = NULL


cdef void call_launcher(const char *name, long *arguments, int count) noexcept with gil:
    launcher(name.decode().lstrip("0123456789"), tuple([arguments[index] for index in range(count)]))


def set_launcher(function):
    """It gets the name and the arguments of each call, and cannot raise."""
    global launcher, forward
    launcher, forward = function, call_launcher


def launch_functions():
    """By their mangled names."""
    return symbols.decode().split()


cdef call_both(instance, arguments, PyObject *options):
    first_function(instance, *arguments, **(<dict>options if options else {}))
    return own_call(instance, arguments, options)


def call_first(type kind, function):
    """Whenever an instance is called, `function` gets the same arguments first. It serves one compiled class."""
    global first_function, own_call
    cdef call_slot *slot = <call_slot *>&(<PyTypeObject *>kind).tp_call
    if own_call == NULL:
        own_call, slot[0] = slot[0], call_both
    first_function = function
