"""Turns CUDA C++ into PTX with NVRTC, and PTX's line information back into the user's own lines."""

from fakecuda._compile.cache import Cache
from fakecuda._compile.compiling import compile_source, preprocess
from fakecuda._compile.dialect import INCLUDE_FOLDER
from fakecuda._compile.errors import CompileFailure, ImageError, MachineCodeError
from fakecuda._compile.images.image import Image, KernelResources
from fakecuda._compile.images.loading import as_cubin, image_at, read_images
from fakecuda._compile.locations.callers import SourceLocation, caller_location
from fakecuda._compile.locations.source_map import SourceMap
from fakecuda._compile.wheels import compiler_version, version_banner, wheel_file, wheel_folders

__all__ = [
    "INCLUDE_FOLDER",
    "Cache",
    "CompileFailure",
    "Image",
    "ImageError",
    "KernelResources",
    "MachineCodeError",
    "SourceLocation",
    "SourceMap",
    "as_cubin",
    "caller_location",
    "compile_source",
    "compiler_version",
    "image_at",
    "preprocess",
    "read_images",
    "version_banner",
    "wheel_file",
    "wheel_folders",
]
