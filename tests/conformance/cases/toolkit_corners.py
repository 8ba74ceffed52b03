"""Corners of elementwise, reduction, curandom and tools."""

import numpy as np
import pycuda.autoinit
from array_support import evaluate, ramp
from pycuda import characterize, curandom, elementwise, reduction, tools


def case_elementwise_sources():
    questions = r"""
        run('x[i] = n'); run('x[i] = tid + cta_start + total_threads'); run('x[i] = sizeof(i)'); run('x[i] = -1 < i')
        run('if (i) continue\x3b x[i] = 9'); run('x[i] = 1 // note'); run('int n = 2\x3b x[i] = n'); run('')
        run('x[i] = t', loop_prep='int t = 7'); run('x[i] = 1', after_loop='if (!tid) x[0] = i'); run('x[i] = 5 % 3')
        run('x[i] = 1', name='a b'); run('x[i] = 1', junk=1); run('x[i] = n', range=slice(0, 4, 1))
        run('x[i] = step', range=slice(0, 4, 2)); run('here: x[i] = 1'); run('here: x[i] = 1', slice=slice(2))
        E('int *x, int n', 'x[i] = n')(x, 1); E('int *i', 'i[0] = 1')(x); E('int *x, int tid', 'x[i] = tid')(x, 1)
        E('int *x,', 'x[i] = 1')(x); E('int x[]', 'x[i] = 1')(x); E('int **x', '')(x); E('int a', '')(1); E('', '')()
        E('int *__restrict__ x', 'x[i] = 2')(x); E('const int *x', 'x[i] = 3')(x); x; E('void *x', '')(x)
        E('int *x, half h', '')(x, 1); E('int *x, size_t k', 'x[i] = k')(x, 3); E('int *x, bool k', 'x[i] = k')(x, 3); x
        listed := [t.VectorArg('i4', 'x')]; k := E(listed, 'x[i] = 4'); k(x); len(listed); k(x, slice=slice(2))
        E(listed, 'x[i] = 5')(x); E((t.VectorArg('i4', 'x'),), 'x[i] = 6')(x); x
    """

    def run(operation, **options):
        call = {key: options.pop(key) for key in ("range", "slice") if key in options}
        elementwise.ElementwiseKernel("int *x", operation, **options)(x := ramp(4), **call)
        return x

    return evaluate(questions, run=run, E=elementwise.ElementwiseKernel, x=ramp(4), t=tools)


def case_elementwise_calls():
    questions = """
        k(x); k(x, 1, 2); k(x, 1, 2, 3); k(); k(1, x); k(x, 1.5); k(x, 2**31); k(x, np.int64(2)); k(x, None); k(x, x)
        k(x.gpudata, 1); k(np.ones(4, 'i4'), 1); k(x[::2], 1); k(x[0], 1); k(g.empty(0, 'i4'), 1); k(x, a=1); x
        k(x, 1, range=range(1, 3)); x; k(x, 1, range=slice(1, 3)); k(x, 1, range=slice(3)); k(x, 1, range=(1, 3))
        k(x, 1, range=slice(3, 0, -1)); x; k(x, 1, range=slice(0, 3, 0)); k(x, 1, range=slice(2, 2, 1)); x
        k(x, 1, slice=slice(None, None, -2)); x; k(x, 1, slice=slice(9, 99)); k(x, 1, slice=2); k(x, 1, stream=0)
        k(x, 1, range=slice(0.0, 2.0, 1.0)); k(x, 1, range=slice(*np.arange(3)[[0, 2, 1]])); x; k(x, 1, allocator=None)
        big := ramp(300); k(big, 1, slice=slice(None, None, -1)); big; k.get_texref('t'); sorted(k.gen_kwargs)
        other := cuda.Context.get_device().make_context(); k(ramp(4), 1); other.pop(); k(x, 1)
    """
    return evaluate(questions, k=elementwise.ElementwiseKernel("int *x, int a", "x[i] += a"), x=ramp(4), ramp=ramp)


def case_reduction_sources():
    questions = r"""
        R('i4', 0, 'a + b', arguments='int *in')(x); R('i4', '0', 'a + b'); R('i4', '0', 'a + b', 'n', 'int *x')(x)
        over('tid'); over('s'); over('acc + 1'); over('seq_count'); over('BLOCK_SIZE'); over('sizeof(i)')
        over('x[i] // note'); over('x[i] +\n 1'); over('x[i]\x3b'); over('(out_type)1.5'); over('x[i] % 2')
        over('x[i]', 'a +\n b'); over('x[i]', 'a - b'); over('x[i]', 'a * 31 + b'); over('x[i]', neutral='1')
        with_argument('tid'); with_argument('s'); with_argument('acc'); with_argument('out'); with_argument('n')
        with_argument('a'); with_argument('sdata'); with_argument('smem'); with_argument('i'); with_argument('gap')
    """
    x = ramp(3000)

    def over(element, join="a + b", neutral="0"):
        return reduction.ReductionKernel(np.int32, neutral, join, element, "int *x")(x)

    def with_argument(name):
        return reduction.ReductionKernel(np.int32, "0", "a + b", f"x[i] * {name}", f"int *x, int {name}")(x[:9], 2)

    return evaluate(questions, R=reduction.ReductionKernel, x=x, over=over, with_argument=with_argument)


def case_reduction_calls():
    questions = """
        k(x); k(x, 1, 2); k(1, x); k(x, 1.5); k(x, 1, junk=1); k(x[::2], 1); k(x[1], 2); k(g.empty(0, 'i4'), 1)
        k(x, 1, out=ramp(2)); k(x, 1, out=ramp(1, dtype='f4')); k(x, 1, out=np.zeros(1, 'i4')); k(x, 1, stream=0)
        k(long, 1, out=ramp(1)); k(x, 1, range=slice(2)); k(long, 1, allocator=noting); sizes; sizes.clear()
        g.sum(long, allocator=noting); g.any(long, allocator=noting); sizes; k.block_size; k.stage2_arg_types
        r.get_sum_kernel(None, np.int32)(x); r.get_sum_kernel(np.dtype('i8'), x.dtype)(x)
        r.get_minmax_kernel('x', x.dtype); r.get_minmax_neutral('max', np.dtype('i8'))
        r.get_minmax_neutral('min', np.dtype('?')); r.get_dot_kernel(np.dtype('i4'))(x, x)
        r.get_dot_kernel(x.dtype, x.dtype)(x, x)
    """
    sizes, pool = [], tools.DeviceMemoryPool()
    return evaluate(
        questions,
        k=reduction.ReductionKernel(np.int32, "0", "a + b", "x[i] * f", "int *x, int f"),
        **{"r": reduction, "x": ramp(9), "long": ramp(5000), "ramp": ramp, "sizes": sizes},
        noting=lambda size: sizes.append(size) or pool.allocate(size),
    )


def case_random_numbers():
    questions = """
        np.random.seed(1); c.rand(3); c.rand(()); c.rand(0).shape; c.rand(3, 'f4'); c.rand(3, np.dtype('f8'))
        c.rand(-1); c.rand(3, np.int64); c.rand(3, float); c.rand([2, 2], np.uint32); c.rand(2, stream=0); c.rand(2.0)
        X := c.XORWOWRandomNumberGenerator; r := X(lambda n: g.zeros(n, 'i4')); r.gen_uniform(3, 'f4')
        r.gen_uniform(3, 'i8'); r.gen_uniform(3, 'c8'); r.gen_uniform(3, 'u1'); r.gen_uniform(0, 'f4').shape
        r.gen_uniform((), 'u4'); r.gen_normal(3, 'i4'); r.gen_poisson(3, 'i4', 2); r.gen_poisson(3, 'u4', 2)
        r.gen_poisson(3, 'u4', 0); r.gen_poisson(3, 'f4', 2); r.gen_log_normal(3, 'f4', 0, 0)
        r.fill_uniform(np.ones(3)); x := g.zeros(6, 'u4'); r.fill_uniform(x[::2]); x; r.call_skip_ahead(3)
        r.gen_uniform(2, 'u4'); r.call_skip_ahead(2**33); r.gen_uniform(2, 'u4'); r.call_skip_ahead(-1)
        r.call_skip_ahead(1.5); r.gen_uniform(2, 'u4', 0); [r.block_count, r.generators_per_block]; r.state
        sorted(r.generators); X(lambda n: g.zeros(n, 'u4')); X(lambda n: np.zeros(n, 'i4'))
        X(lambda n: g.zeros(1, 'i4')); X(1); X(lambda n: g.zeros(n, 'i4'), 5).gen_uniform(2, 'u4')
        X(lambda n: g.zeros(n, 'i4'), -1); X(seed=1); c.seed_getter_unique(3).dtype.name; c.seed_getter_uniform(3).shape
        c.generate_direction_vectors(2).shape; c.generate_direction_vectors(20001)[20000]
        c.generate_scramble_constants32(2); c.get_curand_version(); c.generate_direction_vectors(1, 101)
        c.generate_direction_vectors(0).shape; cuda.Context.synchronize(); r.fill_normal(g.zeros(5, 'f4')[1:])
        cuda.Context.synchronize()
    """
    return evaluate(questions, c=curandom)


def case_pools():
    questions = """
        p := t.DeviceMemoryPool(); p.allocate(0); p.allocate(-1); p.allocate(np.int64(4)); p.allocate(4.0); p(4)
        p.allocate(size=4); p.allocate(2**50); a := p.allocate(100); len(a); a.size; a.as_buffer(4); a.free(); a.free()
        int(a) > 0; int(p.allocate(100)) == int(a); [p.held_blocks, p.active_blocks, p.managed_bytes, p.active_bytes]
        [p.bin_number(n) for n in (0, 1, 2, 3, 31, 32, 33, 1000, 2**40)]; [p.alloc_size(n) for n in (0, 1, 16, 77, 500)]
        p.bin_number(-1); p.bin_number(np.int64(4)); setattr(p, 'held_blocks', 0); p.set_trace(False)
        bool(p.allocate(1)); p.free_held(); [p.held_blocks, p.managed_bytes]; p.stop_holding(); p.allocate(4).free()
        p.held_blocks; t.DeviceMemoryPool(4); t.DeviceMemoryPool(leading_bits_in_bin_id=2)
        h := t.PageLockedMemoryPool(); h.allocate(4, 'f4').shape; h.allocate((4,), 'f4').base
        h.allocate((), 'f4').shape; h.allocate((0,), 'f4').shape; h.allocate([2, 3], 'f4', 'F').strides
        h.allocate((2, 3), 'f4', 'X').strides; h.allocate((np.int64(2),), 'f4').shape; h.allocate((-1,), 'f4')
        h.allocate((2,), None).dtype.name; h.allocate(shape=(2,), dtype='i1').shape; len(h.allocate((3,), 'f4').base)
        h.allocate((3,), 'f4').base.get_device_pointer(); h.held_blocks; t.PageLockedMemoryPool(None)
        t.PageLockedMemoryPool(2); t.PageLockedMemoryPool(cuda.PageLockedAllocator(2))
        t.PageLockedMemoryPool(t.PageLockedAllocator(2)); t.bitlog2(0); t.bitlog2(2**40 + 1); t.bitlog2(-1)
    """
    return evaluate(questions, t=tools)


def case_tools():
    questions = """
        [t.dtype_to_ctype(d) for d in '?bBhHiIlLqQfdFD']; t.dtype_to_ctype('f2'); t.dtype_to_ctype(None)
        t.dtype_to_ctype('>f4'); t.dtype_to_ctype([('a', 'i4')]); t.dtype_to_ctype(float); t.dtype_to_ctype('f4', True)
        t.dtype_to_ctype(np.dtype('f8'), True); t.dtype_to_ctype(np.complex64, True); t.dtype_to_ctype(np.int8, True)
        parse('unsigned a'); parse('long long *a'); parse('unsigned long long int a'); parse('char a'); parse('int')
        parse('float * const a'); parse('volatile float*a'); parse('uint32_t a'); parse('int &a'); parse('int a[3]')
        parse('float4 *a'); parse('pycuda::complex<float> a'); parse('signed a'); parse('ptrdiff_t a'); parse('uchar a')
        parse('int constant'); parse('float *volatile_x'); parse('short  int  a '); parse('struct s *a')
        parse('float2 a'); t.get_or_register_dtype('nothing'); t.get_or_register_dtype('float', 'i4')
        t.register_dtype('f4', 'real'); t.get_or_register_dtype(['p', 'q'], [('p', 'i2')]).itemsize
        t.get_or_register_dtype('q').names; d := t.DeviceData(); d.align(65); d.align(1, 2); d.align_dtype(3, 8)
        d.coalesce(17); d.align_words(16); d.make_valid_tex_channel_count(0); d.make_valid_tex_channel_count(3); vars(d)
        t.OccupancyRecord(d, 0); vars(t.OccupancyRecord(d, 100, 1000, 30)); t.OccupancyRecord(d, 1025)
        t.OccupancyRecord(d, 1024, 0, 65); f := t.context_dependent_memoize(lambda *a, **k: []); f(1) is f(1)
        f(1) is f(1.0); f(a=1) is f(a=1); f([]); kept := f(1); t.clear_context_caches(); f(1) is kept
        cuda.Context.pop(); f(1); context.push(); c.sizeof('long double'); c.sizeof('junk')
        c.sizeof('pycuda::complex<double>'); c.sizeof('float3'); c.sizeof('s', 'typedef char s[5]\\x3b')
        t.get_default_device(5); t.make_default_context(lambda device: 7)
    """

    def parse(declaration):
        argument = tools.parse_c_arg(declaration)
        return [type(argument).__name__, argument.name, str(argument.dtype), argument.struct_char]

    return evaluate(questions, t=tools, c=characterize, parse=parse, context=pycuda.autoinit.context)
