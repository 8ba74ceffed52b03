"""pycuda.driver's objects as Python values, and calls that are easy to get slightly wrong."""

import copy
import ctypes
import gc
import pickle
import weakref

import numpy as np
import pycuda.driver as cuda
from driver_support import ask_driver
from pycuda import compiler


def case_enumerations():
    questions = """
        [str(L(99)), repr(L(99)), f'{L(99)}', f'{L(99):3}', '%s' % L(99), '%d' % L(99)]; L(99).name; L(0).name
        [str(L(0)), repr(L(0))]; v := L.MALLOC_HEAP_SIZE; [str(v), repr(v), f'{v}', f'{v:3}', v.name]; v.value
        L(2) is v; [type(v | v).__name__, type(v + 0).__name__, hash(v)]; L('2'); L(2.5); L(); L(2**70); list(L)
        L['STACK_SIZE']; sorted(L.names); sorted(map(int, L.values)); repr(copy.copy(v))
        repr(pickle.loads(pickle.dumps(v))); setattr(v, 'name', 'x'); str(device.compute_mode)
        repr(C.get_cache_config()); repr(cuda.ctx_flags.SCHED_AUTO); repr(cuda.event_flags.DEFAULT)
        repr(cuda.host_alloc_flags.PORTABLE); repr(cuda.mem_attach_flags.GLOBAL); str(cuda.Memcpy2D().src_memory_type)
        str(cuda.ArrayDescriptor().format); type(v).__module__
    """
    return ask_driver(questions, L=cuda.limit, copy=copy, pickle=pickle)


def case_copying_and_comparing():
    questions = """
        copy.copy(device); copy.copy(context); copy.copy(s); copy.copy(cuda.Event()); copy.copy(m); copy.copy(module)
        copy.copy(store); copy.copy(cuda.Memcpy2D()); copy.deepcopy(cuda.ArrayDescriptor()); pickle.dumps(device)
        pickle.dumps(context); pickle.dumps(s); pickle.dumps(store); pickle.dumps(cuda.Event()); pickle.dumps(module)
        pickle.dumps(cuda.Memcpy3D()); pickle.dumps(cuda.TextureReference()); copy.copy(cuda.In(np.ones(1)))
        hash(device) == hash(cuda.Device(0)); device == 0; device < device; context == 0; context == None; bool(m)
        hash(context) == hash(C.get_current()); C.get_current() is context; s == s; hash(m) == hash(int(m))
        '%x' % m == ''; cuda.Context(); cuda.Function(); cuda.Module(); cuda.DeviceAllocation(); cuda.Device()
        cuda.Device(number=0); setattr(s, 'handle', 1); setattr(m, 'note', 1); setattr(context, 'note', 1)
        C.get_current().note; m.size; setattr(device, 'warp_size', 1); int(s); int(context); s.ptr; cuda.Event().handle
        store.handle; module.handle; device.WARP_SIZE; device.Warp_Size; store.NUM_REGS > 0; hasattr(store, 'junk')
        device.uuid; store.name; weakref.ref(m)() is m; weakref.ref(s)() is s; issubclass(cuda.MemoryError, MemoryError)
        s.__enter__; issubclass(cuda.RuntimeError, RuntimeError); issubclass(cuda.CompileError, cuda.Error)
        cuda.ArgumentError
    """
    return ask_driver(questions, copy=copy, pickle=pickle, weakref=weakref)


def case_keywords():
    questions = """
        cuda.mem_alloc(bytes=4); cuda.mem_alloc(size=4); cuda.memcpy_htod(dest=m, src=h)
        cuda.memcpy_dtoh(dest=h, src=m); cuda.memcpy_dtod(dest=m, src=m, size=0)
        cuda.memcpy_htod_async(dest=m, src=h, stream=s); cuda.init(flags=0); cuda.memset_d8(dest=m, data=0, size=4)
        cuda.memset_d8(dest=m, data=0, count=4); cuda.memset_d8(m, 0, 4, s)
        cuda.memset_d32_async(dest=m, data=0, size=1, stream=s); cuda.mem_alloc_pitch(width=4, height=1, access_size=4)
        cuda.memset_d2d8(dest=m, pitch=4, data=0, width=4, height=1); cuda.mem_get_address_range(devptr=m)[1]
        cuda.pagelocked_empty(shape=1, dtype='i4', order='C', mem_flags=0).shape; cuda.to_device(bf_obj=h)
        cuda.aligned_empty(shape=1, dtype='i4', alignment=64).shape; cuda.module_from_buffer(buffer=PTX)
        cuda.module_from_file(filename='missing'); module.get_function(name='store')
        module.get_global(name='counter')[1]; module.get_texref(name='t')
        device.get_attribute(attr=cuda.device_attribute.WARP_SIZE); e := cuda.Event().record()
        device.can_access_peer(dev=device); s.wait_for_event(event=e); e.synchronize().time_since(event=e)
        e.time_till(event=e); C.get_limit(limit=cuda.limit.STACK_SIZE)
        C.set_limit(limit=cuda.limit.STACK_SIZE, value=1024); C.set_cache_config(cc=cuda.func_cache.PREFER_NONE)
        store.set_cache_config(fc=cuda.func_cache.PREFER_NONE)
        C.set_shared_config(sc=cuda.shared_config.DEFAULT_BANK_SIZE); m.as_buffer(size=4, offset=0)
        store.get_attribute(attr=cuda.function_attribute.SHARED_SIZE_BYTES); store.prepare(arg_types='Pi')
        store.set_attribute(attr=cuda.function_attribute.PREFERRED_SHARED_MEMORY_CARVEOUT, value=1)
        nothing.prepare('').prepared_call(grid=(1,), block=one); nothing.prepared_call((1,), one, shared=0)
        nothing.prepared_async_call((1,), one, stream=s); nothing.prepared_call((1,), one, stream=s)
        c := cuda.Memcpy2D(); c.set_src_host(buffer=h); c.set_src_device(devptr=m); c(aligned=True); c(stream=s); c()
        cuda.Memcpy3D()(stream=s); cuda.Memcpy3D()(None); cuda.In(ary=h)
        cuda.Linker().add_data(data=PTX, input_type=cuda.jit_input_type.PTX, name='a')
    """
    return ask_driver(questions, h=np.zeros(1, "i4"))


def case_launch_arguments():
    questions = """
        nothing(block=[1, 1, 1]); nothing(block=one, grid=[1, 1]); nothing(block=one, grid=1)
        nothing(block=one, grid=()); nothing(block=1); nothing(block=(1, 1, 1, 1))
        nothing(block=one, grid=(1, 1, 1, 1)); nothing(block=np.ones(3, int)); nothing(block=one, grid=(0, 1))
        nothing(block=one, grid=(1, 65536)); nothing(block=one, grid=(2**31, 1)); nothing(block=one, grid=(-1, 1))
        nothing(block=one, grid=(1.0, 1)); nothing(block=one, stream=s.handle); nothing(block=one, shared=49153)
        nothing(block=one, shared=None); nothing(block=one, shared=True); nothing(block=one, texrefs=[1])
        nothing.param_set_texref(None); nothing.prepared_call((1,), one); nothing.prepare([])
        nothing.prepared_call((1,), [1, 1, 1]); nothing.prepared_call([1], one)
        nothing.prepared_timed_call((1,), (1,))() >= 0; nothing.prepared_timed_call((1,), (2000, 1, 1))
        nothing.prepared_timed_call((1,), [1, 1, 1]); nothing.prepare(None)
        nothing.prepare('', [1]).prepared_call((1,), one); nothing.prepare('').prepared_async_call((1,), one)
        nothing.prepared_call((1,), one); nothing.prepared_call((1,), (1.0, 1, 1)); nothing.prepared_call((1,), one, 1)
        store(int(m), np.int32(1), block=one); store(None, np.int32(1), block=one); store(m, np.bool_(1), block=one)
        store(m, b'abcd', block=one); store(m, ctypes.c_int(1), block=one); store(m, [1], block=one)
        store(cuda.In([1]), np.int32(1), block=one); store(cuda.In(np.int32(1)), np.int32(1), block=one)
        store(cuda.Out(np.int32(1)), np.int32(1), block=one); store(cuda.In(np.ones(0)), np.int32(1), block=one)
        store(cuda.In(np.ones(4)[::2]), np.int32(1), block=one); store(cuda.Out(b'abcd'), np.int32(1), block=one)
        store(cuda.InOut(memoryview(bytearray(4))), np.int32(1), block=one); store(Holder(), np.int32(3), block=one)
        store.prepare('Pi'); store.prepared_call((1,), one, Holder(), 4); read(m); store.prepared_call((1,), one, m)
        store.prepared_call((1,), one, m, 1.0); store.prepared_call((1,), one, m, '1')
        store.prepared_call((1,), one, 'a', 1); store.prepared_call((1,), one, np.ones(1), 1)
        store.prepare('Pf').prepared_call((1,), one, m, 1e40); read(m)
        store.prepare('PI').prepared_call((1,), one, m, -1); store.prepare('P4s').prepared_call((1,), one, m, b'ab')
        read(m); store.prepare('P2h').prepared_call((1,), one, m, 1, 2); read(m)
        store.prepare('P i').prepared_call((1,), one, m, 5); store.prepare('P').prepared_call((1,), one, m)
        C.synchronize()
    """
    memory = cuda.mem_alloc(4)

    class Holder(cuda.PointerHolderBase):
        def get_pointer(self):
            return int(memory)

    return ask_driver(questions, Holder=Holder, ctypes=ctypes)


def case_attached_context():
    return ask_driver("""
        attached := C.attach(); attached == context; attached.handle == context.handle; C.get_current() is attached
        hash(attached) == hash(context); nothing(block=one); attached.detach(); C.get_current() is context; read(m)
        attached.detach(); C.attach(1); nothing(block=one); C.synchronize()
    """)


def case_primary_context_given_up():
    """PyCUDA makes a context current to detach it, and the driver does not pop a primary one."""
    return ask_driver("""
        held := device.retain_primary_context(); extra := device.retain_primary_context(); hash(extra) == hash(held)
        extra.detach(); C.get_current() == context; nothing(block=one); read(m); cuda.mem_alloc(4); C.synchronize()
        context.push(); C.pop(); nothing(block=one); device.retain_primary_context() == held; nothing(block=one)
        context.push(); C.pop(); nothing(block=one); held.detach(); nothing(block=one); cuda.mem_alloc(4)
        C.synchronize(); context.push(); C.pop(); nothing(block=one); held.push()
    """)


def case_lifetimes():
    questions = """
        function := cuda.module_from_buffer(PTX).get_function('nothing'); gc.collect() < 0; function(block=one)
        read(cuda.module_from_buffer(PTX).get_global('counter')[0]); read(int(cuda.to_device(bytes(1 << 22))))
        other := device.make_context(); stream := cuda.Stream(); event := cuda.Event()
        memory := cuda.mem_alloc(1 << 22); C.pop(); in_thread(memory.free); read(memory).shape; other.detach()
        other.handle > 0; other == context; C.get_current() == context; m.free(); m.free(); int(m) > 0; C.synchronize()
    """
    return ask_driver(questions, gc=gc)


def case_images_for_other_cards():
    questions = """
        load('sm_75'); load('sm_80'); load('sm_89'); load('sm_90'); load('sm_90a'); load('sm_100'); load('sm_70')
        load('sm_80', 'ptx'); load('sm_80', 'fatbin'); load('sm_100', 'ptx'); load('sm_100', 'fatbin')
        link('sm_80'); link('sm_90'); from_file('sm_80'); from_file('sm_90'); c.compile(K)[:4] == b'\\x7fELF'
    """
    source = "__global__ void k() {}"

    def link(arch):
        linker = cuda.Linker()
        linker.add_data(compiler.compile(source, arch=arch, options=["-rdc=true"]), cuda.jit_input_type.CUBIN)
        return linker.link_module()

    def from_file(arch):
        with open("k.cubin", "wb") as file:
            file.write(compiler.compile(source, arch=arch))
        return cuda.module_from_file("k.cubin")

    def load(arch, target="cubin"):
        return cuda.module_from_buffer(compiler.compile(source, arch=arch, target=target))

    return ask_driver(questions, load=load, link=link, from_file=from_file, c=compiler, K=source)


def case_registered_memory():
    return ask_driver("""
        a := cuda.aligned_zeros(2048, 'i4'); cuda.register_host_memory(a).shape; cuda.register_host_memory(a).shape
    """)


def case_pointers_as_buffers():
    return ask_driver("""
        len(m.as_buffer(8)); m.as_buffer(8).format; m.as_buffer(8).readonly; m.as_buffer(-1); m.as_buffer(np.int32(4))
        m + 4; m == int(m); int(m) % 256; [0, 1][bool(m)]; np.intp(m) == int(m); np.uint64(m) == int(m); len(m)
        cuda.memcpy_htod(np.intp(m), b'abcd'); cuda.memcpy_htod(float(int(m)), b'abcd'); cuda.memcpy_htod(m, 'abcd')
        cuda.memcpy_htod(m, [1]); cuda.memcpy_htod(m, 1); cuda.memcpy_htod(m, np.int32(1)); cuda.memcpy_dtod(m, m, 0)
        cuda.memcpy_htod(m, m); cuda.memcpy_dtoh(m, m); cuda.memcpy_dtod(m, np.ones(1), 4); cuda.memset_d32(m, 1.0, 1)
        cuda.memset_d32(m, -1, 1); cuda.memset_d8(m, 256, 1); cuda.memset_d32(m, np.uint32(1), 1); cuda.mem_alloc(True)
        cuda.memcpy_htod_async(m, b'abcd', s.handle); cuda.Event().record(0); s.wait_for_event(None); cuda.Stream(None)
        cuda.pagelocked_empty(2, 'i4', 'X').shape; cuda.pagelocked_empty((2, 3), 'i4', 'f').strides
        cuda.pagelocked_empty((2, 3), 'i4', None).strides; cuda.pagelocked_empty(2, object).shape; C.synchronize()
    """)


def case_contexts_that_nobody_holds():
    """A context ends with its last Python object, unless a stack or something made in it holds it."""
    questions = """
        device.make_context().pop(); C.get_current() == context; nothing(block=one); other := device.make_context()
        address := int(kept := cuda.mem_alloc(4)) > 0; C.pop(); other := None; read(kept).shape; kept.free()
        device.retain_primary_context().push(); handle := C.get_current().handle > 0; inner := cuda.mem_alloc(4)
        C.pop(); nothing(block=one); inner.free(); nothing(block=one); context.push(); C.pop(); nothing(block=one)
        C.get_current().detach(); C.get_current(); context.detach(); context.push(); C.get_current()
    """
    return ask_driver(questions)


def case_objects_of_another_context():
    questions = """
        e := cuda.Event().record(); other := device.make_context(); own := cuda.Stream(); f := cuda.Event()
        e.record(); e.record(own); f.record(s); own.wait_for_event(e); e.synchronize(); f.record().synchronize()
        f.time_since(e); s.synchronize(); s.is_done(); nothing(block=one); module.get_function('store')
        module.get_global('counter')[1]; store.num_regs > 0; read(m); cuda.memset_d32(m, 0, 1)
        cuda.memcpy_htod(m, b'a')
        cuda.memset_d32_async(m, 0, 1, s); cuda.memcpy_htod_async(m, b'a', s); C.pop(); nothing(block=one, stream=own)
        C.synchronize(); other.detach(); nothing(block=one)
    """
    return ask_driver(questions)
