from pathlib import Path

import pytest
from support.recorded_calls import Recording

DESTROYED = {
    "X?gesvd|Xgeev|gels|X?sy(ev|gv)": "A",
    "(Xgesvdp|gesvdj|gesvda).* jobz=0": "U V norms",
    "Xgesvdp": "U V",
    "orgtr": "A",
    "X?sy..dx": "W",
    ".* flaw=(nan|inf)": "S U V W",
    "Xtrtri . flaw=singular": "A",
    "csrlsv.* flaw": "x",
}
UP_TO_PHASE = {"Xgesvdp|gesvdj|gesvda": "U V", "X?sy(ev|gv)": "A"}
KNOWN = {
    "what is left after a failure, or from a NaN, is other junk": [
        "X?potrf D flaw=(indefinite|singular|nan)",
        "sygv(d|j|dx) . flaw=indefinite",
        "(X?getrf|geqrf|gesvd|Xgeev) D flaw=nan",
        "(gesvd|X?syevd|XsyevBatched|Xgeev) D flaw=inf",
        "csrlsvchol . (reorder=1|flaw=indefinite)",
        "XsyevBatched D jobz=0 n=130",
    ],
    "a null space has another basis": ["gesvdj(Batched)? D flaw=singular"],
    "info is set to 0 for an empty problem, where a GPU leaves some unwritten": [
        "(potrfBatched|potri|sytrf|XsyevBatched|syevjBatched) D with n=0",
        "(X?getrs|gesv|gels) D with n(rhs)?=0",
        "gesvdj(Batched)? D with (m|n|batch)=0",
        "gesvda D with (k|batch)=0",
        "Xgesvd D with m=0",
    ],
    "a bad argument is refused with another status or info": [
        "(Xtrtri|Xsytrs|gesvda) D with h=0",
        "(lauum|Xgesvdp) D with [mn]=-1",
        "(gesvdj|syevj) D with work=0",
        "Xtrtri D with T=2|syevj D with info=0|syevjBatched D with batch=-1|Xgeev D with n=0",
        "versions D",
    ],
    "a bad argument is refused, and a GPU ignores it": [
        "(Xpotrf|Xgetrf) D with C=0|X?getrf D with lda=3|geqrf D with work=0"
    ],
    "it is not implemented": ["sytri D", "(sytrf|Xsytrs) D with ipiv=0", "(gesvdj|syevj) options D .*most=[13].*"],
    "the number of sweeps or steps is an estimate": ["syevj options D n=30", "gels C m=4 flaw=solvable"],
}
RECORDING = Recording(Path(__file__).with_name("solver_cases.py"), DESTROYED, UP_TO_PHASE, KNOWN)


@pytest.mark.parametrize("cases", RECORDING.parameters())
def test_answers_are_an_h100s(cases):
    RECORDING.check(cases)
