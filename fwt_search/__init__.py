"""Embedded photo search with real exclusion. Each name in `__init__.pyi` is imported on first use."""

import lazy_loader

_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("fwt-search")
    return _public(name)
