from toy._api import library

__getattr__ = library.attribute
