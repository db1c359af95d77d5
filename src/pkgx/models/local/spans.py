"""Which characters of a reply each token helps to spell."""

from collections.abc import Callable, Sequence


def spell(
    ids: Sequence[int], decode: Callable[[Sequence[int]], str], skip: int = 0
) -> tuple[str, list[tuple[int, int]]]:
    """The text, and the span in it of each token after the first `skip`.

    A token alone may decode to something else than in place (half a character, a lost space), so
    this compares ever longer prefixes with the whole.
    """
    text = decode(ids)
    spans = []
    # The characters that the tokens so far spell in full.
    settled = _shared_length(decode(ids[:skip]), text) if skip else 0
    for count in range(skip + 1, len(ids) + 1):
        so_far = decode(ids[:count])
        start, settled = settled, max(settled, _shared_length(so_far, text))
        if not text.startswith(so_far):  # it stops inside a character, which it shares
            spans.append((start, min(settled + 1, len(text))))
        elif start == settled and so_far.endswith("\ufffd"):  # more bytes of a broken character
            spans.append((start - 1, settled))
        else:
            spans.append((start, settled))
    return text, spans


def _shared_length(first: str, second: str) -> int:
    if second.startswith(first):
        return len(first)
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
