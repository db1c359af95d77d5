"""A package that extends pkgx. docs/plugins.md shows this file, and the tests install it."""

from pkgx.plugins import Factor, Metric, ModelSettings, Reference, Reply

reply_length = Metric(
    "reply_length",
    "Reply length",
    "the characters in a reply",
    unit="characters",
    bounds=(0, float("inf")),
    observe=lambda scored: [len(answer.reply) for answer in scored.round.answers],
)


def certainty_of(scored):
    hops = scored.chain.hops if scored.chain else ()
    known = [hop.confidence for hop in hops if hop.confidence is not None]
    return ("firm" if min(known) >= 0.96 else "weak") if known else None


certainty = Factor(
    "certainty", "Certainty", {"firm": "Firm facts", "weak": "Weak facts"}, level_of=certainty_of
)


def with_warning(condition, level):
    warning = Reference(text="The text above may be wrong.", kind="warning")
    return [*condition.references, warning] if level == "on" else condition.references


warning = Factor(
    "warning", "Warning", {"off": "None", "on": "Warned"}, baseline="off", vary=with_warning
)


class Parrot:
    """Gives one answer to every question."""

    identity = {}
    capacity = 8

    def __init__(self, answer):
        self.answer = answer

    async def generate(self, request):
        return Reply(self.answer, no_logprobs="a parrot has none")

    async def aclose(self):
        pass


class ParrotSettings(ModelSettings):
    VERSION = 1
    answer: str

    def open(self, rules):
        return Parrot(self.answer)
