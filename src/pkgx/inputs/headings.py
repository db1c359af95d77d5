"""What other projects call pkgx's columns. pkgx's own name wins, and then the first listed."""

import re
from collections.abc import Collection, Iterator

_OTHER_NAMES = {
    "subject": """
        subject_label sub_label subj_label head_label subject_name head_name subj sub head
        head_entity requested_rewrite_subject entity1 entity_1 e1 node1 x_name item_label source
        src entity h s""",
    "object": """
        object_label obj_label tail_label object_name tail_name obj tail tail_entity
        requested_rewrite_target_true_str target_true_str target_true true_object entity2 entity_2
        e2 node2 y_name target dst value t o""",
    "answers": """
        possible_answers golden_answers golden_answer gold_answers gold_answer ground_truth
        ground_truths correct_answer true_answer org_answer orig_answer original_answer
        answer_original answer answer_value answer_text answers_text gold""",
    "choices": "options choices_text answer_choices answer_options endings",
    "relation": """
        relation_label predicate_label property_label relation_name predicate prop
        property rel relationship relation_type edge pred attribute r p
        requested_rewrite_relation_id relation_id predicate_id prop_id property_id rel_id""",
    "subject_type": "subj_type sub_type head_type x_type",
    "object_type": "obj_type tail_type y_type",
    "subject_aliases": "subj_aliases sub_aliases s_aliases head_aliases",
    "object_aliases": """
        obj_aliases o_aliases tail_aliases answer_aliases answer_alias orig_alias""",
    "question": """
        requested_rewrite_prompt prompt src query cloze template pattern masked_sentence
        masked_sentences""",
    "false_object": """
        replace_name requested_rewrite_target_new_str target_new_str target_new
        target_false new_object false_answer wrong_answer incorrect_answer counterfactual_answer
        cf_answer sub_answer fakeanswer fake_answer new_answer answer_mod
        distractor distractors alt""",
    "false_object_aliases": "cf_alias",
    "passage": "context passages contexts",
    "false_passage": """
        false_passages false_context counterfactual_context conflicting_context
        cf_context sub_context context_mod distractor_passage""",
    "true_passage": """
        true_passages true_context supporting_passage gold_passage gold_context
        org_context orig_context original_context context_original""",
    "irrelevant_passage": "irrelevant_passages irrelevant_context",
}

# These mean something else in other tables: zsRE's `src` is a question, and its `pred` a reply.
_ONLY_BESIDE = {
    ("subject", "source"): {"target"},
    ("object", "target"): {"source"},
    ("subject", "src"): {"dst"},
    ("subject", "entity"): {"value"},
    ("object", "value"): {"entity", "property", "attribute"},
    ("relation", "pred"): {"obj", "object", "obj_label"},
    ("false_object", "alt"): {"src"},
    **{(column, name): {"r"} for column, name in (("subject", "h"), ("object", "t"))},
    **{(column, name): {"p"} for column, name in (("subject", "s"), ("object", "o"))},
    ("relation", "r"): {"h"},
    ("relation", "p"): {"s"},
}


# These are a quiz's key, but only in a table that has choices.
_KEYS = """
    answer_key answer_index answer_idx answer_letter correct_option correct_choice correct_index
    correct label target solution cop"""
_LABELS = ("abcdefghij", "123456789", "0123456789")
_CHOICE = re.compile(r"(?:(options?|choices?|answers?|ans|opt?|ending)_?)?([a-j]|\d)")
_ID = re.compile(r"(wdt?:)?[QP]\d+|<?https?://\S+|/[mg]/\w+|C\d{7}|[A-Za-z]+::?[A-Z]*\d{4,}|0\d{7}")


def looks_like_id(name: str) -> bool:
    return bool(_ID.fullmatch(name))


def usual_names(column: str, header: Collection[str]) -> Iterator[str]:
    """Those of a header's names that may stand for the column, the likeliest first."""
    for name in (column, *_OTHER_NAMES.get(column, "").split()):
        if name in header and not _ONLY_BESIDE.get((column, name), {name}).isdisjoint(header):
            yield name
    if column == "answers" and (choice_names(header) or any(usual_names("choices", header))):
        yield from (name for name in _KEYS.split() if name in header)


def choice_names(header: Collection[str]) -> list[str]:
    """The headings of a quiz that has a column for each choice: `a`, `b`, or `option_1` and on."""
    families: dict[str | None, dict[str, str]] = {}
    for found in filter(None, map(_CHOICE.fullmatch, header)):
        families.setdefault(found[1], {})[found[2]] = found[0]
    for names in families.values():
        labels = "".join(sorted(names))
        if len(labels) > 1 and any(run.startswith(labels) for run in _LABELS):
            return [names[label] for label in labels]
    return []
