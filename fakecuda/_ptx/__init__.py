"""PTX: text, to an intermediate form, through passes, to the records that the executor runs."""

from fakecuda._ptx.errors import PtxError, UnsupportedPtxError
from fakecuda._ptx.fingerprint import decoder_fingerprint, decoder_is_unchanged
from fakecuda._ptx.linking import link, undefined_names
from fakecuda._ptx.module import Module, parse
from fakecuda._ptx.syntax import Function, Site, SourceLine, Variable

__all__ = [
    "Function",
    "Module",
    "PtxError",
    "Site",
    "SourceLine",
    "UnsupportedPtxError",
    "Variable",
    "decoder_fingerprint",
    "decoder_is_unchanged",
    "link",
    "parse",
    "undefined_names",
]
