"""The tokens that `Template.encode` gives, from tokenising only the turns that are new.

A tokenizer first splits its input at added tokens, such as `<|im_start|>`, and then tokenises each
stretch alone. So a prompt can be cut before those tokens, and each piece's ids remembered.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jinja2.runtime import LoopContext
from transformers import TokenizersBackend
from transformers.utils import chat_template_utils

from pkgx.core.records import Message
from pkgx.models.local.chat.templates import CONVERSATION, Template

Encode = Callable[[Sequence[Message], bool], list[int]]

_PIECES = 8192  # about a turn each: those of every round under way on a GPU
_ENCODING = ("apply_chat_template", "__call__", "encode", "_encode_plus")
_PRIVATE_USE = "[\U000f0000-\U0010ffff]"  # with which transformers marks a message's control tokens


def quick_encoder(template: Template) -> Encode:
    """`template.encode`, or a quicker equal of it where the tokenizer allows one."""
    tokenizer = template.tokenizer
    if _is_stock(tokenizer, _ENCODING) and not tokenizer.split_special_tokens:
        samples = [(CONVERSATION, True), (CONVERSATION[:-1], False)]
        with suppress(Exception):  # it leans on transformers' internals, which may change
            encode = _PieceEncoder(template).encode
            if all(encode(*sample) == template.encode(*sample) for sample in samples):
                return encode
    return template.encode


def quick_decoder(tokenizer: Any) -> Callable[[Sequence[int]], str]:
    """Tokens to text. transformers' checks of the argument take longer than decoding a reply."""
    if _is_stock(tokenizer, ("decode", "_decode")):
        decode = tokenizer.backend_tokenizer.decode
        return lambda ids: decode(ids, skip_special_tokens=False)
    return lambda ids: str(tokenizer.decode(ids, clean_up_tokenization_spaces=False))


class _PieceEncoder:
    def __init__(self, template: Template) -> None:
        self._template, tokenizer = template, template.tokenizer
        self._backend = tokenizer.backend_tokenizer
        self._render = _renderer(template)
        self._entry = lru_cache(_PIECES)(self._entry_if_ordinary)
        self._ids = lru_cache(_PIECES)(self._tokenise)

        added = self._backend.get_added_tokens_decoder().values()
        listed = tokenizer.chat_control_tokens or ()
        controls = [
            token.content for token in added if token.special or not token.content.isspace()
        ]
        self._control = re.compile(f"{_any_of([*controls, *listed])}|{_PRIVATE_USE}")
        # A model may reserve thousands of tokens. Only those that the template writes are of use.
        written = self._render(list(map(template.entry, template.turns(CONVERSATION))), True)
        cuts = [
            token for token in added if token.content in written and _always_splits(token, added)
        ]
        self._cut = re.compile(f"({_any_of(token.content for token in cuts)})")

    def encode(self, messages: Sequence[Message], add_generation_prompt: bool) -> list[int]:
        entries = list(map(self._entry, self._template.turns(messages)))
        if not entries or None in entries:
            return self._template.encode(messages, add_generation_prompt)
        opening, *rest = self._cut.split(self._render(entries, add_generation_prompt))
        ids = list(self._ids("", opening))
        for piece in map(self._ids, rest[::2], rest[1::2]):
            ids += piece
        return ids

    def _entry_if_ordinary(self, message: Message) -> dict[str, Any] | None:
        """None if it may hold a control token, which only transformers' own path keeps as text."""
        return None if any(map(self._control.search, message)) else self._template.entry(message)

    def _tokenise(self, token: str, text: str) -> list[int]:
        backend = self._backend
        # transformers sets these for each of its calls, and leaves them set.
        backend.no_padding()
        backend.no_truncation()
        backend.encode_special_tokens = False
        # The token stays with its text: it may strip spaces, and only the start of an input gains
        # SentencePiece's leading space.
        ids: list[int] = backend.encode(token + text, add_special_tokens=False).ids
        return ids


def _always_splits(token: Any, added: Collection[Any]) -> bool:
    """Whether the text on either side of the token's start tokenises as it would alone."""
    text = token.content
    # A neighbour may strip a space from it, or count as a word only if no letter follows.
    if token.normalized or token.lstrip or token.single_word or re.match(r"[\w\s]", text):
        return False
    return not any(
        (other.content.startswith(text, at) or text.startswith(other.content[at:]))
        for other in added
        for at, character in enumerate(other.content)
        if character == text[0] and (at or len(other.content) > len(text))
    )


def _renderer(template: Template) -> Callable[[Sequence[Any], bool], str]:
    """Renders in transformers' sandbox, without its slow vetting of the few harmless attributes
    that a template reads for every message."""
    sandbox = chat_template_utils._compile_jinja_template(template.source).environment
    environment = sandbox.overlay()

    def attribute(of: Any, name: str) -> Any:
        if type(of) is dict and name in ("role", "content") and name in of:
            return of[name]
        if type(of) is LoopContext and name in ("first", "last", "index", "index0"):
            return getattr(of, name)
        return sandbox.getattr(of, name)

    environment.getattr = attribute
    compiled = environment.from_string(template.source)
    compiled.globals = dict(compiled.globals)  # a ChainMap, which each render would copy slowly
    fixed = {"tools": None, "documents": None} | template.tokenizer.special_tokens_map
    fixed |= template.switches
    return lambda entries, asks: compiled.render(
        fixed, messages=entries, add_generation_prompt=asks
    )


def _is_stock(tokenizer: Any, methods: Iterable[str]) -> bool:
    """Whether it is a fast tokenizer whose class leaves these methods as they are."""
    return isinstance(tokenizer, TokenizersBackend) and all(
        getattr(type(tokenizer), name, None) is getattr(TokenizersBackend, name, None)
        for name in methods
    )


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, texts)) or "(?!)"
