"""One link: the real linker's, and beside it the PTX of the same inputs."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence

from fakecuda._compile import Image, MachineCodeError, as_cubin, read_images, text
from fakecuda._compile.compilers.in_process import nvjitlink
from fakecuda._compile.images import cubin, elf, fatbin, image
from fakecuda._compile.images.loading import ARCHIVE_MAGIC, IMAGE_SECTION, LTO_IR_MAGIC
from fakecuda._nvjitlink import inputs, lto
from fakecuda._nvjitlink.inputs import Kind
from fakecuda._runtime import CudaError, invalid_value

_FUNCTION = r"\s+\.func\s+(?:\([^()]*\)\s*)?([\w$]+)"
_OVERRIDABLE, _STRONG = re.compile(r"\.(?:extern|weak)" + _FUNCTION), re.compile(r"\.visible" + _FUNCTION)
_NO_CODE = ".version 9.0\n.target sm_75\n.address_size 64\n"


class Link:
    def __init__(self, handle: int, options: Sequence[bytes]) -> None:
        self.cubin = b""
        self._handle, self._options = handle, options
        self._refusals = ""
        self._images: list[Image] = []
        self._members: list[Image] = []  # of archives, which count only if the linker takes them
        self._lto_inputs: list[tuple[Kind, bytes]] = []
        words = map(text.decode, options)
        self._ptxas_options = tuple(
            "-O0" if word == "-g" else word.removeprefix("-Xptxas=")
            for word in words
            if re.match("-O|-g$|-Xptxas", word)
        )

    @property
    def error_log(self) -> bytes:
        """Empty if the real linker's is all there is."""
        if not self._refusals:
            return b""
        real = nvjitlink.output("nvJitLinkGetErrorLog", self._handle).rstrip(b"\0")
        return real + text.encode(self._refusals) + b"\0"

    def refusal(self, reason: str) -> CudaError:
        self._refusals += f"ERROR: fakecuda: {reason}\n"
        return invalid_value(reason)

    def add(self, kind: int, data: bytes, name: bytes | None) -> int:
        if _has_no_machine_code(data):
            images = read_images(data)
            self._images += images
            return max(self._pass_on(Kind.PTX, text.encode(each.ptx) + b"\0", name) for each in images)
        status = self._pass_on(kind, data, name)
        if not status and kind != Kind.INDEX:  # which has no code
            self._gather(data)
        return status

    def _pass_on(self, kind: int, data: bytes, name: bytes | None) -> int:
        return nvjitlink.call("nvJitLinkAddData", self._handle, kind, data, len(data), name)

    def _gather(self, data: bytes) -> None:
        if data.startswith(LTO_IR_MAGIC):
            self._lto_inputs.append((Kind.LTO_IR, data))
        elif data.startswith(ARCHIVE_MAGIC):
            for container in inputs.archive_containers(data):
                with contextlib.suppress(MachineCodeError):  # `complete` refuses it if it is needed
                    self._members += self._images_in(container)
        elif data.startswith(elf.MAGIC) and not elf.is_for_gpu(data):
            for container in inputs.object_containers(data):
                self._images += self._images_in(container)
        else:
            self._images += self._images_in(data)

    def _images_in(self, data: bytes) -> list[Image]:
        if data.startswith(fatbin.MAGIC) and b"-lto" in self._options and fatbin.has_lto_ir(data):
            self._lto_inputs.append((Kind.FATBIN, data))
            return []
        return list(map(self._with_options, read_images(data)))

    def _with_options(self, unit: Image) -> Image:
        """They do nothing to code that is assembled already."""
        is_assembled = unit.kernels or unit.frames or unit.architecture
        return unit if is_assembled else unit._replace(ptxas_options=(*unit.ptxas_options, *self._ptxas_options))

    def complete(self) -> int:
        if self._refusals:
            raise invalid_value("an input was refused")
        status = nvjitlink.call("nvJitLinkComplete", self._handle)
        if status or not (machine_code := nvjitlink.output("nvJitLinkGetLinkedCubin", self._handle)):
            return status
        linked = cubin.linked_names(machine_code)
        units = self._images + [each for each in self._members if linked & cubin.defined_names(each.ptx)]
        if self._lto_inputs:
            called = {name for unit in units for name in _OVERRIDABLE.findall(unit.ptx)}
            elsewhere = {name for unit in units for name in _STRONG.findall(unit.ptx)}
            kept = sorted(called & linked - elsewhere)
            units.append(self._with_options(lto.optimise(self._lto_inputs, self._options, kept)))
        cubin.check_whole(machine_code, units)
        self.cubin = as_cubin(cubin.as_assembled(units or [Image(_NO_CODE)], machine_code), machine_code)
        return status


def _has_no_machine_code(data: bytes) -> bool:
    """For what fakecuda made where a program asked for a cubin, other than through NVRTC and nvJitLink."""
    if data.startswith(image.MAGIC):
        return True
    return elf.read_sections(data, (IMAGE_SECTION, ".symtab")).keys() == {IMAGE_SECTION}
