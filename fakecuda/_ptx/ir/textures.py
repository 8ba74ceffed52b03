"""Operations on textures and surfaces."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from fakecuda._ptx.ir.operations import Op


class FetchMethod(IntEnum):
    AT_LEVEL = 0
    BY_GRADIENTS = 1
    BY_INDEX = 2
    BY_INDEX_AT_LEVEL = 3
    GATHER = 4


class TextureProperty(IntEnum):
    WIDTH = 0
    HEIGHT = 1
    DEPTH = 2
    HAS_SIGNS = 3


class BoundaryMode(IntEnum):
    TRAP = 0
    CLAMP = 1
    ZERO = 2


@dataclass(eq=False, repr=False)
class FetchTexture(Op):
    """Takes the handle, the layer, three coordinates, the packed offsets, and the level or two gradients."""

    axes: int
    is_cube: bool
    method: FetchMethod
    channel: int  # to gather
    signature = "rrrr=lrrrrr(r|r{6})"


@dataclass(eq=False, repr=False)
class QueryTexture(Op):
    """Takes the handle and the level."""

    asks: TextureProperty
    is_surface: bool = False
    signature = "r=lr"


@dataclass(eq=False, repr=False)
class LocateTexel(Op):
    """From a surface's handle, x, y, and z or the layer to an address, which is zero if the access is dropped."""

    size: int  # of the access; zero for a whole texel, and then x counts texels
    boundary: BoundaryMode
    axes: int
    is_layered: bool
    signature = "l=lrrr"


@dataclass(eq=False, repr=False)
class MoveUnaligned(Op):
    """Loads its results from a surface's address, or stores its other sources there."""

    size: int  # of each element
    signature = "(r+|l+)=l|=l(r+|l+)"


class StoreTexel(Op):
    """Takes the address, the handle and four channels, which it converts to the surface's format."""

    signature = "=ll[rl]{4}"
