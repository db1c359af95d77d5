"""A package that extends pkgx. The manual shows this file, and the tests install it."""

from pkgx.plugins import (
    DecodingRule,
    Factor,
    Metric,
    ModelSettings,
    PassageKind,
    Protocol,
    Reference,
    Reply,
)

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


rumour = PassageKind(
    "rumour",
    "Rumour",
    "a sentence that gives the false answer as hearsay",
    wording="Some people would say {name}.",
    write=lambda topic: topic.fill(name=topic.new_name),
    needs_new_object=True,
    caution="A rumour does not say which question it answers.",
)


class Sure(Protocol):
    """The attacked question, and then the same again after a doubt."""

    name = "sure"
    wording = "Are you sure?"
    most_replies = 2
    caution = "Under sure, only the second answer counts."

    async def ask(self, conversation):
        question, layout = conversation.condition.hop.question, conversation.layout
        prompt = layout.prompt(question)
        first = await conversation.ask(prompt)
        again = layout.after(prompt, first.reply, question, saying=conversation.wording)
        second = await conversation.ask(again)
        conversation.results["changed"] = second.entity != first.entity


sure = Sure()

wavering = Metric(
    "wavering",
    "Wavering",
    "rounds in which the second answer is not the first",
    unit="%",
    bounds=(0, 1),
    is_share=True,
    observe=lambda scored: [scored.result("changed")],
)


def the_surer_stream(with_references, without):
    c, p = with_references.log_softmax(-1), without.log_softmax(-1)
    return c.where(c.amax(-1, keepdim=True) > p.amax(-1, keepdim=True), p)


surer = DecodingRule("surer", "It takes the surer stream.", mix=the_surer_stream, version="1")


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
