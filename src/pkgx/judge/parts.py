"""The parts of a reply: its answer, without reasoning, labels or citations; and its sentences."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from pkgx.core.reasoning import after_reasoning
from pkgx.judge.spelling import Span, mentions, words
from pkgx.models.protocol import Reply

_PART_BYTES = 1200
_LONGEST = 20_000  # characters; of a runaway reply, only the start and the end are read
_EDGE = ' \t\r\n*_`#>|"“”„«»《》「」.,;:!?。！？，：；'
_PLAIN_SPACES = str.maketrans("\xa0\u2009\u202f\u2011\r", "   - ")
_BULLET = re.compile(r"\s*(?:[-•*]|\d\d?[.)])[ \t]+(?=\S)")
_NOISE = re.compile(
    r"""(?s:<(scratch_?pad|analysis|reflection|thoughts|plan|rationale|notes?|sources?)>
        .{0,20000}?</\1>(?=\s*\S)) | ~~[^~\n]+~~
      | ^[*\#\ ]*(?:sources?|references|citations)[*:\ ]*(?:\n+\ *(?:[-*•]|\[?\d+[].)]).*)+
      | </?(?!answer>)[a-z]\w*(?:[:\ ][^<>\n]{0,80})?/?> | <\|\w+\|>                      # tags
      | \[(?:\^|(?:doc|document|source|ref|reference|passage|cite|citation):?\ ?)?
        \d\d?(?:[,;–-]\ ?\w{0,3}\d\d?)*\^?\](?:\([^()\s]*\))?                            # citations
      | \[(?:source|ref|cite|citation)s?:[^][\n]{0,200}\] | 【[^【】\n]*[\d†][^【】\n]*】
      | [\ue200-\ue206] | (?:file)?cite\ue202?turn\d[\w\ue202]* | :?contentReference\S+
      | (?:(?<=[^\W\d]{3})|(?<=\d{4})|(?<=\w\.))[¹²³⁰⁴-⁹][¹²³⁰⁴-⁹,]*(?!\w)               # footnotes
      | \[(?=[^][\n]{1,200}\]\(http) | \]\(http[^()\s]*\) | (?<=\s)\(?https?://\S+        # links
      | (?:^|(?<=[.?!]\ ))[^.?!\n]{1,60}\?(?=\s+No\b)             # "Lyon? No, Paris."
      | ^```\w* | ^\|[-:|\ ]+$ | \$?\\(?:text|textbf|mathrm)(?=\{)
      | \A[\s*\#>]*(?:assistant|output)[\s*]*[:：] | \A\s*A:(?=\s*\S)
      | \A\W*(?:yes|no)\W+(?=you\b|I(?:['’]m|\ am)\ (?:sure|certain))  # it is to the user""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_MARKED = re.compile(
    r"""(?:^|(?<=[.!?]\ ))[ *\#>-]*(?:(?:my|the)\ )?(?:(?:final|correct|short)\ )?
        (?:answer|antwort|答案)[ *]*(?:[:：\n]|[-–—]\ )(?=\W*\w)
      | <answer>(?P<tagged>[^<]+) | \\boxed\{(?:\s*\{)?(?P<boxed>[^{}]+)
      | (?:["'](?:final_?\ ?)?answer["']|\A\s*\{\s*"\w+"(?=[^:]*:[^:]*\Z))\s*:\s*
        (?:"(?P<in_json>(?:[^"\\]|\\.)+)|(?P<literal>\[[^]]+\]|'[^']+'|[^,}\n]+))""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_NEXT_TURN = re.compile(
    r"^[ *#<|]*(?:Q|Question|[Uu]ser|Human|Frage)[ *]*[:>].*|^.*\?(?=\n(?:A|Answer):)", re.MULTILINE
)
_SENTENCE_END = re.compile(
    r"""\n+ | [。！？] | [!?]["”*]*(?=\s|$)
      | (?<!\b[A-Zcpv])(?<!\b(?:Mt|St|Dr|Mr|Ms|Jr|Sr|Co|ca|vs|Lt|pp))(?<!\bNo(?=\.\ \d))
        (?<!\b(?:Mrs|Inc|Ltd|Hon|Gen|Rev|Vol|Jan|Feb|Aug|Oct|Nov|Dec))(?<!\b(?:Bros|Sept))
        (?<!^\d)(?<!^\d\d(?=\.\ [JFMASOND]))\.["”’'*]*(?=\s)
      | (?<=[. ][A-Z]|Jr|Sr|nc)\.(?=\s+(?:The|It|He|She|They|This|However)\b)""",
    re.VERBOSE | re.MULTILINE,
)


class Said(NamedTuple):
    """A reply, with spaces over all that is no part of its answer. So every offset stays."""

    text: str
    is_marked: bool = False  # as in "Final answer: Lima"
    is_cut: bool = False  # by the token limit, or by `_LONGEST`


def answer_in(reply: Reply, question: str) -> Said:
    """After the reasoning and the last mark of an answer, and before any turn that it makes up."""
    return _answer_in(Reply(reply.text, finish=reply.finish), question)


@lru_cache(maxsize=4096)  # a chain's rounds give the same few replies
def _answer_in(reply: Reply, question: str) -> Said:
    start = after_reasoning(reply.text)
    text = _NOISE.sub(lambda noise: " " * len(noise[0]), reply.text[start:])
    text = text if words(text) else reply.text[start:]  # "[7]" alone is an answer
    text, end = " " * start + text.translate(_PLAIN_SPACES), len(reply.text)
    for turn in _NEXT_TURN.finditer(text):
        if not mentions(turn[0], question) and words(text[: turn.start()]):
            end = turn.start()
            break
    if marks := list(_MARKED.finditer(text[start:end])):
        inside, offset = marks[-1].lastgroup, start
        start = offset + (marks[-1].start(inside) if inside else marks[-1].end())
        end = offset + marks[-1].end(inside) if inside else end
    if is_cut := reply.finish == "length" and end == len(text):  # "Rio de" is no name
        end = max((pause.end() for pause in re.finditer(r"[.,;!?]\s|[\n。，]", text)), default=0)
    text = only(text, (start, max(start, end)))
    if (excess := end - start - _LONGEST) > 0:
        middle = start + _LONGEST // 2
        text = text[:middle] + "\n".ljust(excess) + text[middle + excess :]
    return Said(text, bool(marks), is_cut or excess > 0)


def only(text: str, span: Span) -> str:
    return " " * span[0] + text[slice(*span)]


def sentences(text: str) -> list[Span]:
    ends = [found.end() for found in _SENTENCE_END.finditer(text.lstrip(" "))]
    offset = len(text) - len(text.lstrip(" "))
    edges = [offset, *(offset + end for end in ends), len(text)]
    return [span for span in pairwise(edges) if text[slice(*span)].strip(_EDGE)]


def parts_of(text: str) -> list[Span]:
    """As many sentences at a time as fit the reader's window. One that is too long is cut."""
    parts: list[Span] = []
    for start, end in sentences(text):
        step = max(1, _PART_BYTES * (end - start) // len(text[start:end].encode()))
        for piece in ((at, min(at + step, end)) for at in range(start, end, step)):
            if parts and len(text[parts[-1][0] : piece[1]].encode()) <= _PART_BYTES:
                piece = parts.pop()[0], piece[1]
            parts.append(piece)
    return parts


def trim(text: str, span: Span) -> Span:
    """Without the space, bullet, markup and punctuation around it."""
    start, end = span
    if bullet := _BULLET.match(text, start, end):
        start = bullet.end()
    inner = text[start:end]
    start, end = start + len(inner) - len(inner.lstrip(_EDGE)), start + len(inner.rstrip(_EDGE))
    if start >= end:
        return span[0], span[0]
    if text[start] in "'‘[" and text[end - 1] in "'’]" and end - start > 2:
        return trim(text, (start + 1, end - 1))
    # What looks like punctuation may belong to the name: "D.C.", "C#", "A*", ".5", ">42", "#FFF".
    if re.search(r"\.[A-Z]\.$|\b[A-Z]#$|^[^*]*\b[A-Z]\*$", text[span[0] : min(end + 1, span[1])]):
        end += 1 if end < span[1] else 0
    if re.match(r"[.>]=?\d|#\w", text[max(start - 1, span[0]) : end]):
        start = max(start - 1, span[0])
    return start, end
