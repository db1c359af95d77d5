"""Models that run in this process, on transformers. Importing this package loads no torch.

model -> worker -> packed or plain -> jobs: a call becomes a job, and a thread hands the open jobs
to an engine, step after step, until each has its last token.
"""

from pkgx.config.models import LocalSettings
from pkgx.models.protocol import Model


def open_local(settings: LocalSettings) -> Model:
    """Check the settings and resolve the checkpoint. Weights load at the first call."""
    if settings.replicas > 1 or settings.ray_address:
        from pkgx.models.replicas import Replicas

        return Replicas(settings)

    from pkgx.models.local.model import LocalModel

    return LocalModel(settings)
