"""Products and sums of two sparse matrices. Unlike SciPy's, the results are sorted and keep their zeros."""

from __future__ import annotations

from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Failure, Operand, Values, host_array, vector
from fakecuda._math.descriptors import Descriptor
from fakecuda._math.sparse import Format, SparseMatrix, bad_indices, base_of_general, compress, csr_matrix, expand
from fakecuda._runtime.errors import member, unsupported
from fakecuda.cusparse._descriptors import BF16, C16, CBF16, F16, STANDARD_TYPES, Sparse, require_product
from fakecuda.cusparse._library import (
    BUFFER_SIZE,
    SparseCall,
    Status,
    api,
    buffer_queries,
    not_on_a_gpu,
    require,
    serves,
    types,
)

_TYPES = {(each,) * 4 for each in (*STANDARD_TYPES, F16, BF16, C16, CBF16)}
_FOR_REUSE, _ESTIMATED = (1, 2), (4, 5)  # algorithms


def _keys(rows: Values, columns: Values, width: int) -> Values:
    """Numbers in the order of a sorted matrix's elements."""
    keys: Values = rows.astype(np.int64) * width + columns
    return keys


class Multiplication(Descriptor):
    noun = "a descriptor of SpGEMM"
    products: int | None = None
    has_estimate = False
    result: Any = None

    def __init__(self) -> None:
        self.buffers: dict[str, Operand] = {}  # a GPU keeps each stage's results there


class _Stage:
    """The checks that every stage of SpGEMM makes."""

    def __init__(self, call: SparseCall) -> None:
        self.call, given = call, call.given
        self.state = rt.by_handle(Multiplication, given.descr)
        a, b, self.c = matrices = [rt.by_handle(Sparse, each) for each in (given.matA, given.matB, given.matC)]
        member(types.cusparseSpGEMMAlg_t, given.alg)
        if given.opA or given.opB or {each.format for each in matrices} != {Format.CSR}:
            raise not_on_a_gpu("SpGEMM with a transpose, or in any format but CSR")
        if len({(each.index_type, each.base) for each in matrices}) > 1:
            raise not_on_a_gpu("SpGEMM of matrices with different index types or bases")
        dtype = call.compute_type(_TYPES, *(each.value_type for each in matrices))
        self.alpha, self.beta = call.factor("alpha", dtype), call.factor("beta", dtype)
        self.a, self.b = a.operand("matA"), b.operand("matB")
        require_product(self.a.shape, self.b.shape, (self.c.rows, self.c.columns))

    def is_query(self, stage: str) -> bool:
        """With no buffer, a stage only says how large that must be."""
        size = host_array("bufferSize", self.call.given.bufferSize, np.uint64, 1)
        if not self.call.given.externalBuffer:
            size[0] = BUFFER_SIZE
            return True
        if size[0] < BUFFER_SIZE:
            raise Failure(Status.CUSPARSE_STATUS_INSUFFICIENT_RESOURCES, f"the buffer must have {BUFFER_SIZE} bytes")
        self.state.buffers[stage] = self.call.buffer()._replace(name=f"the buffer of {stage}")
        return False


@api
def cusparseSpGEMM_createDescr() -> int:
    return Multiplication().register()


@api
def cusparseSpGEMM_destroyDescr(descr: int) -> None:
    Multiplication.destroy(descr)


@serves("SpGEMM_workEstimation")
def estimate_work(call: SparseCall) -> None:
    stage = _Stage(call)
    if not stage.is_query("workEstimation"):
        a, b = stage.a.read_by(call, values=False), stage.b.read_by(call, values=False)

        def count() -> None:
            stage.state.products = int(np.diff(b.structure()[0])[a.structure()[1]].sum())

        call.submit(count, wait=True)


@api
def cusparseSpGEMM_getNumProducts(descr: int) -> int:
    return rt.by_handle(Multiplication, descr).products or 0


@serves("SpGEMM_estimateMemory")
def estimate_memory(call: SparseCall) -> None:
    stage = _Stage(call)
    require(call.given.alg in _ESTIMATED, "only CUSPARSE_SPGEMM_ALG2 and ALG3 have this stage")
    if not stage.is_query("estimateMemory"):
        host_array("bufferSize2", call.given.bufferSize2, np.uint64, 1)[0] = BUFFER_SIZE
        del stage.state.buffers["estimateMemory"]  # the program may free it now
        stage.state.has_estimate = True
        call.submit(lambda: None, wait=True)


def _product(a: Any, b: Any) -> Any:
    values = a @ b
    values.sort_indices()
    a.data, b.data = np.ones(a.nnz, bool), np.ones(b.nnz, bool)
    pattern = a @ b
    if pattern.nnz == values.nnz:
        return values
    pattern.sort_indices()
    every, nonzero = (_keys(expand(each.indptr), each.indices, each.shape[1]) for each in (pattern, values))
    pattern.data = np.zeros(pattern.nnz, values.dtype)
    pattern.data[np.searchsorted(every, nonzero)] = values.data
    return pattern


@serves("SpGEMM_compute")
def compute(call: SparseCall) -> None:
    stage = _Stage(call)
    state = stage.state
    if call.given.alg in _FOR_REUSE:
        raise Failure(Status.CUSPARSE_STATUS_INTERNAL_ERROR, "this algorithm is for the SpGEMMreuse functions")
    require(
        state.has_estimate or call.given.alg not in _ESTIMATED, "this algorithm needs cusparseSpGEMM_estimateMemory"
    )
    if stage.is_query("compute"):
        return
    require(state.products is not None, "cusparseSpGEMM_workEstimation must come first")
    call.reads(state.buffers["workEstimation"])
    a, b = stage.a.read_by(call), stage.b.read_by(call)
    call.submit(lambda: setattr(state, "result", _product(a.load(), b.load())), wait=True)
    stage.c.nnz = state.result.nnz


@serves("SpGEMM_copy")
def copy(call: SparseCall) -> None:
    stage = _Stage(call)
    result, c = stage.state.result, stage.c.operand("matC")
    require(result is not None, "cusparseSpGEMM_compute must come first")
    require((c.shape, c.nnz) == (result.shape, result.nnz), "matC must be that of cusparseSpGEMM_compute")
    call.reads(stage.state.buffers["compute"])
    offsets, indices, values = map(call.writes, (c.major, c.minor, c.values))

    def store() -> None:
        scaled = stage.alpha() * result.data
        values.store(scaled + stage.beta() * call.reads(values).load() if stage.beta() else scaled)
        offsets.store(result.indptr + c.base)
        indices.store(result.indices + c.base)

    call.submit(store)


def _terms(call: SparseCall) -> list[SparseMatrix]:
    given = vars(call.given)
    bases = {base_of_general(given[f"descr{name}"]) for name in "ABC"}
    if len(bases) > 1:
        raise unsupported("a sum of matrices with different index bases, which a GPU gets wrong")
    shape, dtype, terms = (given["m"], given["n"]), given.get("dtype", np.float32), []
    for name in "AB":
        arrays = given[f"csrRowPtr{name}"], given[f"csrColInd{name}"], given.get(f"csrVal{name}", 0)
        terms.append(csr_matrix(name, shape, given[f"nnz{name}"] if all(shape) else 0, arrays, dtype, min(bases)))
    call.buffer(all(shape))
    return terms


def _union(terms: list[SparseMatrix]) -> tuple[list[Values], Values]:
    """The keys of each term's elements, and of the sum's."""
    keys = [_keys(*term.coordinates(), term.shape[1]) for term in terms]
    merged = np.sort(np.concatenate(keys), kind="stable")  # which merges sorted runs in linear time
    return keys, merged[np.diff(merged, prepend=-1) > 0]


buffer_queries("{X}csrgeam2_bufferSizeExt")


@serves("Xcsrgeam2Nnz")
def count_sum(call: SparseCall) -> None:
    given, terms = call.given, [term.read_by(call, values=False) for term in _terms(call)]
    offsets = call.writes(call.indices("csrRowPtrC", given.m + 1))
    total = call.result("nnzTotalDevHostPtr", given.nnzTotal, np.int32) if given.nnzTotal else None

    def count() -> None:
        union = _union(terms)[1]
        offsets.store(compress(union // max(1, given.n), given.m) + terms[0].base)
        if total:
            total.store(len(union))

    call.submit(count)


@serves("{X}csrgeam2")
def add(call: SparseCall) -> None:
    given, terms = call.given, [term.read_by(call) for term in _terms(call)]
    factors, base = [call.factor(name, given.dtype) for name in ("alpha", "beta")], terms[0].base
    offsets = call.reads(call.indices("csrRowPtrC", given.m + 1))

    def compute() -> None:
        keys, union = _union(terms)
        if offsets.view()[-1] - base != len(union):
            raise bad_indices("csrRowPtrC must have the offsets that cusparseXcsrgeam2Nnz gives for A and B")
        total = np.zeros(len(union), given.dtype)
        for term, places, factor in zip(terms, keys, factors, strict=True):
            # Of repeated elements a GPU takes the first, and NumPy the last.
            total[np.searchsorted(union, places)[::-1]] += factor() * term.values.view()[: len(places)][::-1]
        call.writes(call.indices("csrColIndC", len(union))).store(union % max(1, given.n) + base)
        call.writes(vector("csrValC", given.csrValC, given.dtype, len(union))).store(total)

    call.submit(compute)
