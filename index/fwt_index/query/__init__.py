"""The query language and its execution.

Other packages import only the names in `__init__.pyi`, each of which is loaded on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
