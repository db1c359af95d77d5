"""A run folder may be anybody's, so reading one must not act on its config's say-so."""

from collections.abc import Collection

from pkgx.config.settings import ROLES, Config


def what_run_would_do(config: Config, roles: Collection[str] = ROLES) -> str | None:
    """A sentence on what asking these models takes on trust, if anything."""
    models = filter(None, map(config.model_as, roles))
    risks = dict.fromkeys(risk for settings in models for risk in settings.risks())
    return f"With this config, `pkgx run` would {', and '.join(risks)}." if risks else None
