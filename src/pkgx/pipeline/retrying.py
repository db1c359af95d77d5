"""Whether a finished stage's errors can be tried again without touching its other records.

A retry runs the whole stage, and counts on the cache to answer every call that went well. With
another cache or another model, it would replace all the results instead.
"""

from pkgx.core.ids import digest
from pkgx.pipeline.changes import changes
from pkgx.pipeline.session import Session
from pkgx.store.manifest import Finished


def allow(session: Session, made: Finished) -> None:
    """Note in the cache that it holds the replies behind this artifact."""
    session.cache.put(_key(made), True)


def obstacle(session: Session, made: Finished) -> str | None:
    if not (session.cache_path.exists() and session.cache.get(_key(made), bool)):
        return "the reply cache is not the one that it was made with"
    for role, then in made.models.items():
        now = session.identity(role)
        differing = session.folder.manifest.differing(then, now)
        if changed := changes(then, {key: now.get(key) for key in differing}):
            return f"the {role}'s {'; '.join(changed)}"
    return None


def _key(made: Finished) -> str:
    return digest("artifact", made.content_digest, made.models, length=32)
