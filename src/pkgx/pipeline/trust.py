"""A run folder may be a stranger's, so reading it must not run the code or servers it names."""

from collections.abc import Collection

from pkgx.config.settings import ROLES, Config


def what_run_would_do(config: Config, roles: Collection[str] = ROLES) -> str | None:
    """A sentence on the risks of asking these models, or None if there are none."""
    models = filter(None, map(config.model_as, roles))
    risks = dict.fromkeys(risk for settings in models for risk in settings.risks())
    return f"With this config, `pkgx run` would {', and '.join(risks)}." if risks else None
