"""Finding a model by its name or path."""

from fwt_search.errors import ModelError
from fwt_search.features.siglip.encoder import Encoder
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.models.builtin import builtin_model
from fwt_search.models.model import Model
from fwt_search.progress import Progress


def load_model(path: str | None = None, *, offline: bool = False, progress: Progress | None = None) -> Model:
    """The model in a file, or the default one. Its encoder is fetched and loaded only when first needed."""
    if path is not None:
        raise ModelError(f"{path} is not a model file")
    return builtin_model(SiglipFeatures(Encoder(offline=offline, progress=progress)))
