"""Corners of gpuarray and cumath: the bits of NaNs, empty and odd operands, and what PyCUDA gets wrong."""

import copy
import operator
import pickle

import numpy as np
import pycuda.autoinit
from array_support import evaluate, ramp, sample
from pycuda import cumath, gpuarray
from questions import for_each

# Quiet and signalling NaNs of both signs with payloads, infinities, zeros, a denormal and 1.5.
SPECIAL_BITS = {
    "f4": [0x7FC00001, 0xFFC12345, 0x7F800002, 0xFF854321, 0x7F800000, 0xFF800000, 0, 1 << 31, 1, 0x3FC00000],
    "f8": [
        *(top << 48 | low << 32 | 5 for top, low in ((0x7FF8, 1), (0xFFF9, 2), (0x7FF0, 3), (0xFFF1, 4))),
        *(top << 48 for top in (0x7FF0, 0xFFF0, 0, 0x8000)),
        *(1, 0x3FF8 << 48),
    ],
}


def _bits(array):
    return array.get().reshape(-1).view(f"u{min(array.dtype.itemsize, 8)}")


def _special_pairs(dtype):
    values = np.array(SPECIAL_BITS[dtype], f"u{dtype[1]}").view(dtype)
    return {"x": gpuarray.to_gpu(values.repeat(values.size)), "y": gpuarray.to_gpu(np.tile(values, values.size))}


def case_bits_of_nans():
    questions = """
        x + y; x - y; x * y; x / y; -x; abs(x); x * 2; x + 1; 2 / x; x * np.nan; g.minimum(x, y); g.maximum(x, y)
        g.maximum(x, 0); m.sqrt(x); m.floor(x); m.ceil(x); m.fabs(x); x.astype('f8' if x.dtype == 'f4' else 'f4')
        g.sum(y[:10]); g.sum(y[1:2]); g.sum(y[4:6]); g.dot(x[10:11], y[2:3]); g.max(y[:4]); g.where(x, x, y); x ** 2
    """
    return for_each(SPECIAL_BITS, lambda dtype: evaluate(questions, _bits, m=cumath, **_special_pairs(dtype)))


def case_bits_of_powers_and_moduli():
    def answers(dtype):
        x, z = abs(sample(0, dtype, 200)), sample(1, np.result_type(dtype, "c8"), 200)
        return evaluate("x ** 2; x ** 3; x ** 0.5; x ** -1; 3 ** x; x ** x; abs(z)", _bits, x=x, z=z)

    return for_each(SPECIAL_BITS, answers)


def _names():
    return {"m": cumath, "o": operator, "ramp": ramp, "x": ramp(6, dtype="f4"), "i": ramp(6), "e": ramp(0, dtype="f4")}


def case_empty_arrays():
    questions = """
        e + e; e * 2; e + 0; -e; abs(e); e > 0; e.fill(1); e.copy(); e.astype('i4'); e.reverse(); e.gpudata; e.ptr
        g.sum(e); g.max(e); g.any(e); g.dot(e, e); m.sqrt(e); e[:]; e.reshape(0, 3); e.reshape(-1, 0); e.T; e.view('i4')
        e.squeeze().shape; g.zeros((0, 3), 'f4'); g.zeros_like(e); g.arange(0, dtype='f4'); g.arange(5, 2, dtype='f4')
        g.concatenate([e, x]); g.concatenate([x, e]); x[3:3].shape; x[3:3].get(); x[3:3] + 1; x[6:].fill(0); bool(e)
        o.setitem(x, slice(2, 2), 1); g.sum(x[3:3]); g.empty(-1, 'f4'); g.empty((-1, -1), 'f4').size; len(e); list(e)
        g.to_gpu(np.zeros((2, 0))).strides; e.set(np.zeros(0, 'f4')); g.where(e, e, e); g.maximum(e, 0); repr(e)
    """
    return evaluate(questions, **_names())


def case_odd_operands():
    questions = """
        x + np.ones(6, 'f4'); np.ones(6, 'f4') * x; np.ones(6, 'f4') - x; np.ones(1, 'f4') * x; x * np.array(2, 'f4')
        o.imul(x.copy(), np.array(2, 'f4')); o.iadd(x.copy(), np.ones(6, 'f4')); x + 'a'; x + None; x == None; x + [1]
        x == 'a'; x + True; x > True; x * np.bool_(1); x / 0; x / 0.0; x / np.float32(0); x // 2; x % 2; i & i; ~i
        i * 2**31; i + 2**40; i * 1.5; o.imul(i.copy(), 1.5); o.iadd(i.copy(), 0.5); o.itruediv(i.copy(), 2); x @ x
        x.copy().fill('1'); x.copy().fill(None); x.copy().fill(1j); i.copy().fill(1.5); i.copy().fill(2**31)
        x.copy().fill(1e40); x.copy().fill(x[1]); i.copy().fill(np.float32(2)); x.copy().fill(np.ones(1, 'f4'))
        x * np.float16(2); x.astype('f2'); ramp(4, dtype='f2') + 1; ramp(4, dtype='f2').copy(); g.zeros(2, 'f2')
        x.astype(None); x.astype(float); x.astype('>f4'); ramp(4, dtype='>f4') + 1; g.zeros(2, 'M8[s]'); x.astype('g')
        float(x[1]); int(i[1]); [1, 2][i[1]]; 2 in x; sum(x); np.float32(2) * x; np.float32(2) > x; np.sum(x)
        x ** np.ones(6, 'f4'); x ** x[1]; x[1] < x; x < x[1]; o.iadd(x[1].copy(), x); pow(x, 2, 3); round(x)
        x.mul_add(2, x, 3, add_timer=print); x.mul_add(2, 1, 3); g.maximum(1, 2); g.maximum(x, np.ones(6, 'f4'))
        g.minimum(x, ramp(6, dtype='f8')); g.maximum(x, i); g.dot(x, 2); g.sum([1]); g.sum(np.ones(3)); g.max(x > 1)
    """
    return evaluate(questions, **_names())


def case_outputs_and_streams():
    questions = """
        s := cuda.Stream(); x.copy().fill(1, 0); x.copy().fill(1, s.handle); g.sum(x, stream=1); x.reverse(s)
        g.arange(4, dtype='f4', stream=s); m.sqrt(x, s); m.sqrt(x, out=None); m.sqrt(x, junk=1); m.sqrt(x, out=i)
        m.sqrt(i); m.fabs(i); m.floor(ramp(4, dtype='c8')); m.exp(2.0); m.sqrt(np.ones(2)); m.sqrt(x[::2]); m.sin(x[1])
        m.fmod(x, x[::2]); m.ldexp(x, 2); g.maximum(x, 2, out=i.copy()); g.where(i, x, x, out=i.copy())
        g.where(i, 1, 2); g.where(i, x, x[0]); g.if_positive(i[::2], x[::2], x[::2]); g.maximum(x[::2], 1)
        abs(x[::2]).shape; g.logical_not(x[::2]); g.logical_and(x, x, out=x); g.dot(x, ramp(9, dtype='f4'))
        g.sum(x, 'f8'); g.sum(x, int); g.subset_sum(i, x, 'f8'); g.subset_max(x, x); g.subset_dot(i, x, i)
        g.subset_sum(i[::2], x); g.min(x, None, None); x.get(np.zeros(6, 'f4')[::-1]); x.get(np.zeros(12, 'f4')[::2])
        x.get(np.frombuffer(bytes(24), 'f4')); x.get(x.copy()); x.get(**{'async': True})
        x.get(async_=None, **{'async': True}); x.copy().set([1] * 6); x.copy().set(np.float32(1))
        x[0].copy().set(np.float32(1)); g.to_gpu(np.float32(1)); g.to_gpu([1]); g.to_gpu(x)
        g.to_gpu(np.arange(4)[::-1]); g.to_gpu(np.broadcast_to(np.int32(1), (2, 3))).strides; x[::-1].get()
        x[::-1].shape; g.to_gpu(np.ma.array([1, 2], mask=[0, 1])); g.to_gpu(np.array(['ab'])).dtype.str
        cuda.Context.synchronize()
    """
    return evaluate(questions, **_names())


def case_gathers_and_scatters():
    questions = """
        g.take(x, i); g.multi_take([x], i); g.multi_take([x], i, [x.copy()]); g.multi_take([], i)
        g.multi_take_put([x], i, i, (6,)); g.multi_put([x], i, (6,))[0].get(); g.multi_put([x], i)
        g.multi_put([x], x, 6); g.multi_put([x, i], i, 6); g.multi_put([x], i, out=[i])
        g.multi_put([x], i.reshape(2, 3), 6); len(g.multi_put([x] * 11, i, 6)); g.concatenate([]); g.concatenate([x, i])
        g.concatenate([x, x], -1); g.concatenate([x[0], x[1]]); g.concatenate(iter([x, x])); g.concatenate([x, x], 1)
        g.stack([]); g.stack([x, i]); g.stack([x[0], x[1]]); g.stack([x, x], -1); g.stack([x, x], -2)
        g.stack([ramp(2, 3)] * 2, 1); g.stack(x)
    """
    return evaluate(questions, **_names())


def case_objects():
    questions = """
        copy.copy(x).ptr == x.ptr; copy.deepcopy(x); pickle.loads(pickle.dumps(ramp(2, 3).T)).strides; hash(x)
        x.reshape(); x.reshape(2, -1, -1); x.reshape(2.0, 3).shape; x.reshape(np.array([2, 3])); x.reshape(6, order='A')
        x.reshape(-2, -3).shape; x.reshape(4, -1); x.ravel('F'); x[0].view('i4'); x.view('S3').shape; x.view('c16')
        ramp(2, 3).transpose((0, 0)).shape; ramp(2, 3).transpose(1, 0); ramp(2, 3).transpose((-1, 0)); x.transpose([1])
        x[True]; x[1.0]; x[[1]]; x[i]; x[0, 0]; x[0][0]; x[0][...]; x[0][()]; x[None, ..., None].strides; x[::0]
        x[np.int8(1):np.uint64(3)]; x[..., ...]; x[0:1, 0:1]; o.setitem(x, 0, [1]); o.setitem(x, 0, np.array(0, 'f8'))
        x.flags.c_contiguous; x.flags['C']; x.flags.writeable; x.flatten(); x.sum(); x.item(); x.tolist(); x.data
        x.device; x.__array__; x.__dlpack__; x.nbytes; x.mem_size; x._grid; x._block; g.splay(10**7); g.splay(0)
        g.splay(-5); g.splay(2.5); g.empty(np.array(3), 'f4').shape; g.empty(2.0, 'f4'); g.empty((2.0,), 'f4').shape
        g.empty((2.5,), 'f4'); g.empty(None, 'f4'); g.empty(2); g.empty(2, 'f4', order='A'); g.empty(2**50, 'f4')
        g.empty(True, 'f4').shape; g.empty(iter([2, 3]), 'f4').shape; g.empty(2, 'f4', None); g.zeros_like(np.ones(2))
        g.empty_like(x, allocator=None); g.ones(2, g.vec.float2); g.vec.make_float2(1); g.vec.make_int2(1, 2).tolist()
        g.arange(); g.arange(stop=3); g.arange(0, 3, 0, dtype='f4'); g.arange(3, np.float32); g.arange(3, dtype='c8')
        g.arange(3, dtype='?'); g.arange(3, 0, -1, dtype='u4'); g.arange(0, 1, 0.25, dtype='i4')
        g.arange(300, dtype='u1'); cuda.Context.pop(); x[1:].shape; g.empty(0, 'f4').shape; x.get(); context.push()
    """
    return evaluate(questions, copy=copy, pickle=pickle, context=pycuda.autoinit.context, **_names())


def case_arrays_that_are_not_contiguous():
    questions = """
        v := ramp(4, 6, dtype='f4')[:, ::2]; w := ramp(4, 3, dtype='f4'); v + w; w + v; w * v; v * w; w / v; v * 2; -v
        w > v; v > 1; v ** 2; 2 ** v; abs(v); v.astype('i4'); v.copy(); v.fill(1); v.reverse(); g.sum(v); g.max(v)
        g.dot(w, v); v.T.shape; v.ravel(); v.reshape(12); v.view('i4').shape; v.real.shape; v.conj().shape; g.any(v)
        g.zeros_like(v).strides; g.empty_like(w.T).strides; g.ones_like(w.T, order='C').strides; (w.T + 1).strides
        (w.T * w.T).strides; w.T.astype('f8').strides; w.T.astype('f8'); w.T.copy().strides; (w.T > 1).strides
        m.sqrt(w.T).strides; g.maximum(w.T, 1).strides; g.where(w.T, w.T, w.T).strides; w.T + w.T.astype('f8')
        w.T * 1j; (w.T * 1j).real; abs(w.T * 1j); g.concatenate([w.T, w.T]); w.T.reverse(); m.modf(w.T)[1]
    """
    return evaluate(questions, **_names())
