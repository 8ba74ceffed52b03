from pathlib import Path

import pytest
from support.recorded_calls import Recording

DESTROYED = {"g.svInterleavedBatch": "d du dw"}
KNOWN = {
    "a GPU gives junk and no error, and we refuse": [
        "(SpM[VM] D form=Coo|coo2csr D) pattern=shuffled",
        "SDDMM C opB?=2",
        "SpGEMM (D alg=[45]|not computed D)",
        "csrgeam2 . bases=.*",
    ],
    "what follows a zero or missing pivot is other junk": [
        "SpSM D flaw=0|csrilu02 C flaw=0|csri(lu|c)02 .* pattern=hollow"
    ],
    "another of the repeated elements is kept": ["SparseToDense D form=Coo pattern=(repeated|shuffled)"],
    "a call that gives the host a result cannot be captured": ["(DenseToSparse analysed|SpVV) D captured=1"],
    "a bad argument is refused with another status": [
        "(SpMV|coosortByColumn) D with Ap=0|SpMM D with work=0",
        "(coo2csr|csr2coo|coosortBy.*) D with h=0",
        r"(SparseToDense|Gather|Scatter|Csr2cscEx2) S types=\(10, 10, 10\)",
        "gpsvInterleavedBatch D with count=.*",
    ],
    "a bad argument is refused, and a GPU ignores it": ["gpsvInterleavedBatch D with work=0"],
}
RECORDING = Recording(Path(__file__).with_name("sparse_cases.py"), DESTROYED, {}, KNOWN)


@pytest.mark.parametrize("cases", RECORDING.parameters())
def test_answers_are_an_h100s(cases):
    RECORDING.check(cases)
