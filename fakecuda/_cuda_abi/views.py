"""The struct of a texture's resource view."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import Struct
from fakecuda._runtime.textures.objects import Texture
from fakecuda._runtime.textures.views import ViewDescription


def read_view(view: Struct | None) -> ViewDescription | None:
    if view is None:
        return None
    levels, layers = (view.firstMipmapLevel, view.lastMipmapLevel), (view.firstLayer, view.lastLayer)
    return ViewDescription(view.format, (view.width, view.height, view.depth), levels, layers)


def describe_view(texture: Texture, struct_class: Any) -> Any:
    asked = texture.view_description or ViewDescription()
    view = struct_class(format=asked.format)
    view.width, view.height, view.depth = asked.extent
    (view.firstMipmapLevel, view.lastMipmapLevel), (view.firstLayer, view.lastLayer) = asked.levels, asked.layers
    return view
