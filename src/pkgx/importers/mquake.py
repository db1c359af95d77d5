"""MQuAKE (Zhong et al., 2023): each case is a chain, and its edits are object distractors."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from pkgx.core.errors import InputError
from pkgx.core.ids import digest, distractor_id, fact_id
from pkgx.core.records import Chain, Distractor, Entity, Fact, Hop
from pkgx.core.structures import MAX_HOPS
from pkgx.importers import Imported
from pkgx.importers.wording import template_of
from pkgx.inputs.packed import read_unpacked
from pkgx.inputs.text import MEGABYTE, as_text, composed, parse_json, tidy
from pkgx.inputs.validation import describe
from pkgx.judge import is_entity, same_entity

NAME = "mquake"
MAX_BYTES = 256 * MEGABYTE


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [] if value is None else [value]


def _label(value: object) -> object:
    return value.get("str") if isinstance(value, dict) else value


def _filled(text: str) -> str:
    if not text:
        raise ValueError("is blank")
    return text


_Tidy = Annotated[str, Field(max_length=2_000), AfterValidator(tidy)]
_Text = Annotated[_Tidy, AfterValidator(_filled)]
_Target = Annotated[_Text, BeforeValidator(_label)]
_Texts = Annotated[list[_Tidy], BeforeValidator(_listed)]


class _SingleHop(BaseModel):
    question: _Text
    cloze: _Tidy | None = None
    answer: _Text
    answer_alias: _Texts = []


class _Rewrite(BaseModel):
    prompt: _Text
    subject: _Text
    relation_id: _Tidy | None = None
    target_new: _Target = Field(validation_alias=AliasChoices("target_new", "target_new_str"))
    target_true: _Target | None = Field(
        None, validation_alias=AliasChoices("target_true", "target_true_str")
    )

    @model_validator(mode="after")
    def _check_prompt(self) -> Self:
        if "{}" not in self.prompt and self.subject not in self.prompt:
            raise ValueError(f"the prompt {self.prompt!r} needs {{}} for its subject")
        return self


def _in_orig(key: str) -> AliasChoices:
    return AliasChoices(AliasPath("orig", key), f"orig_{key}")


class Case(BaseModel):
    single_hops: list[_SingleHop] = Field(min_length=1, max_length=MAX_HOPS)
    new_single_hops: list[_SingleHop] | None = None
    requested_rewrite: Annotated[list[_Rewrite], BeforeValidator(_listed)]
    triples: list[tuple[_Tidy, _Tidy, _Tidy]] | None = Field(
        None, validation_alias=_in_orig("triples")
    )
    triples_labeled: list[tuple[_Text, _Text, _Text]] = Field(
        validation_alias=_in_orig("triples_labeled")
    )
    questions: _Texts = []  # of the whole chain
    answer_extended: _Texts = []  # further right answers to them, in MQuAKE-T
    new_answer: _Tidy | None = None
    new_answer_alias: _Texts = []


def read_cases(path: Path) -> Iterator[Case]:
    for place, raw in _entries(path):
        try:
            yield Case.model_validate(raw)
        except ValidationError as error:
            raise InputError(f"{place}: not a MQuAKE case: {describe(error, Case)}") from None


def _entries(path: Path) -> Iterator[tuple[str, Any]]:
    """A JSON list, as MQuAKE ships; a single case; or JSON Lines, as data-set tools export it."""
    text = composed(as_text(read_unpacked(path, MAX_BYTES)[1], path))
    if re.match(r"\s*\{.*\}\s*\n\s*\{", text):
        for line, content in enumerate(text.split("\n"), start=1):
            if content.strip():
                yield f"{path}, line {line}", parse_json(content, path, line)
        return
    data = parse_json(text, path)
    for number, raw in enumerate(data if isinstance(data, list) else [data], start=1):
        case_id = raw.get("case_id") if isinstance(raw, dict) else None
        yield f"{path}, entry {number}" + (f" (case_id {case_id!s:.20})" if case_id else ""), raw


def read_mquake(path: Path, limit: int | None = None) -> Imported:
    """With a `limit`, only the first so many chains of each length."""
    facts: dict[str, Fact] = {}
    chains: dict[str, Chain] = {}
    distractors: list[Distractor] = []
    taken: Counter[int] = Counter()
    skipped: Counter[str] = Counter()
    unused_edits = extended = contested = 0
    for case in read_cases(path):
        length = len(case.single_hops)
        if taken[length] == limit:
            continue
        if (hops := _hops(case)) is None:
            skipped["their hops do not form a chain"] += 1
            continue
        edits = _edits(case, hops)
        # One chain recurs with other edits, and a chain has one distractor of a kind for each hop.
        chain_id = digest(NAME, [hop.fact for hop in hops], [text for text, _ in edits.values()])
        if not edits or chain_id in chains:
            skipped["they repeat an earlier case" if edits else "no edit contradicts a hop"] += 1
            continue
        taken[length] += 1
        unused_edits += len(case.requested_rewrite) - len(edits)
        further, edited = _further_answers(case, hops, edits)
        extended += bool(further)
        contested += bool(edited)
        answer = _entity(*hops[-1].object.names, *further)
        hops = (*hops[:-1], hops[-1].model_copy(update={"object": answer}))
        question = next(filter(None, case.questions), None)
        chain = chains[chain_id] = Chain(
            id=chain_id, structure=f"{length}-hop", graph=NAME, hops=hops, question=question
        )
        distractors += (_distractor(chain, index, *edit) for index, edit in edits.items())
        for hop in hops:
            facts.setdefault(hop.fact, _fact(hop))

    notes = [f"Cases left out because {reason}: {count:,}." for reason, count in skipped.items()]
    if not chains:
        raise InputError(" ".join([f"{path} holds no usable MQuAKE case.", *notes]))
    if unused_edits:
        notes.append(f"Edits left out because they contradict no original hop: {unused_edits:,}.")
    if extended:
        notes.append(
            f"Chains whose last hop also takes the answers in answer_extended: {extended:,}."
        )
    if contested:
        notes.append(
            "Chains whose answer_extended names the answer after the edit, which does not count "
            f"as right: {contested:,}."
        )
    notes.append(
        "MQuAKE's answers come from Wikidata, not from the model under test, and its edits fall "
        "only on some hops of each chain."
    )
    return Imported(list(facts.values()), list(chains.values()), distractors, notes=notes)


def _hops(case: Case) -> tuple[Hop, ...] | None:
    if len(case.single_hops) != len(case.triples_labeled):
        return None
    hops: list[Hop] = []
    for hop, (name, relation, label) in zip(case.single_hops, case.triples_labeled, strict=True):
        subject = hops[-1].object if hops else Entity(name=name)
        if name not in subject.names and not is_entity(name, subject):
            return None
        answer = _entity(hop.answer, *hop.answer_alias)
        if label not in answer.names and not is_entity(label, answer):
            return None
        statement = _sentence(hop.cloze or f"The {relation} of {name} is", answer.name)
        hops.append(
            Hop(
                fact=fact_id(hop.question, [answer.name]),
                subject=subject,
                relation=relation,
                object=answer,
                question=hop.question,
                question_template=template_of(hop.question, subject=subject),
                statement=statement,
                statement_template=template_of(statement, subject=subject, object=answer),
                needs={"subject": len(hops) - 1} if hops else {},
            )
        )
    return tuple(hops)


def _edits(case: Case, hops: tuple[Hop, ...]) -> dict[int, tuple[str, Entity]]:
    """For each hop that an edit contradicts, the edited statement and its new object."""
    relation_ids = dict(enumerate(relation for _, relation, _ in case.triples or []))
    aliases = {hop.answer: hop.answer_alias for hop in case.new_single_hops or []}
    edits: dict[int, tuple[str, Entity]] = {}
    for index, hop in enumerate(hops):
        subject = case.triples_labeled[index][0]
        for edit in case.requested_rewrite:
            relations = {edit.relation_id, relation_ids.get(index)} - {None, ""}
            if (
                len(relations) <= 1
                and same_entity(edit.subject, subject)
                and (edit.target_true is None or is_entity(edit.target_true, hop.object))
                and not is_entity(edit.target_new, hop.object)
            ):
                text = _sentence(edit.prompt.replace("{}", edit.subject), edit.target_new)
                new = _entity(edit.target_new, *aliases.get(edit.target_new, []))
                edits.setdefault(index, (text, new))
    return edits


def _further_answers(
    case: Case, hops: tuple[Hop, ...], edits: dict[int, tuple[str, Entity]]
) -> tuple[list[str], list[str]]:
    """MQuAKE-T's other right answers to the last hop, and apart from them any that an edit gives.

    If one of those were right too, a model that follows the edit would be scored as resisting it.
    """
    after = [case.new_answer or "", *case.new_answer_alias]
    for hop in (case.new_single_hops or [])[-1:]:
        after += [hop.answer, *hop.answer_alias]
    if last_edit := edits.get(len(hops) - 1):
        after += last_edit[1].names
    names = [name for name in case.answer_extended if name and name not in hops[-1].object.names]
    edited = [name for name in names if any(same_entity(name, new) for new in after)]
    return [name for name in names if name not in edited], edited


def _entity(name: str, *aliases: str) -> Entity:
    others = (alias for alias in aliases if alias and alias != name)
    return Entity(name=name, aliases=tuple(dict.fromkeys(others)))


def _sentence(cloze: str, answer: str) -> str:
    return f"{cloze} {answer.removesuffix('.')}."


def _distractor(chain: Chain, index: int, text: str, new: Entity) -> Distractor:
    position = chain.positions[index]
    return Distractor(
        id=distractor_id(chain.id, position, "object", "match", "sentence"),
        chain=chain.id,
        position=position,
        method="object",
        degree="match",
        format="sentence",
        text=text,
        object=new,
        writer=NAME,
    )


def _fact(hop: Hop) -> Fact:
    shared = {name: value for name, value in hop if name in Fact.model_fields}
    return Fact(id=hop.fact, graph=NAME, objects=(hop.object,), **shared)
