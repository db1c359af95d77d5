"""A backend that is added to pkgx's own table is as safe as a plug-in's."""

from types import SimpleNamespace

from pkgx.models import registry
from pkgx.plugins import ModelSettings


class Parrot(ModelSettings):
    answer: str

    def open(self, rules):
        return SimpleNamespace(identity={})


def test_a_new_backends_name_settings_and_version_key_its_replies(monkeypatch):
    monkeypatch.setitem(registry._OWN, "parrot", Parrot)

    def keys(name="parrot/polly", answer="Rome"):
        settings = Parrot(name=name, answer=answer)
        identity = registry.identity_of(settings, settings.open(None))
        return str(identity), str(registry.fingerprint_of(settings))

    found = [keys(), keys(name="parrot/other"), keys(answer="Lima")]
    monkeypatch.setattr(Parrot, "VERSION", 2)
    identities, fingerprints = zip(*found, keys(), strict=True)
    assert len(set(identities)) == len(set(fingerprints)) == 4
