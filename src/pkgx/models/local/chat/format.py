"""Messages to tokens and tokens to a reply, in the format that the checkpoint was trained on."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, lru_cache

from jinja2 import TemplateError

from pkgx.core.errors import InputError
from pkgx.core.reasoning import CLOSING, OPENING, after_reasoning, is_reasoning
from pkgx.core.records import Message, Token
from pkgx.models.local.chat.templates import Template, choose_format, has_chatml_tokens
from pkgx.models.local.chat.token_cache import quick_decoder, quick_encoder
from pkgx.models.local.checkpoint.source import Source
from pkgx.models.local.engine.jobs import Reasoning
from pkgx.models.protocol import CallError, Reply, Unsupported, first_line
from pkgx.models.thinking import template_switches

_SAMPLE = (Message("system", "Be brief"), Message("user", "Say hello"))
_LONGEST_MARK = 24  # tokens, of a mark that opens or closes reasoning
_PROMPTS = 2048  # kept whole: repeats, controls and scores ask for the same ones again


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


class Chat:
    def __init__(
        self,
        source: Source,
        prompt_format: str,
        thinking: bool | None = None,
        reasoning_room: int = 0,
    ) -> None:
        self._tokenizer = tokenizer = source.tokenizer
        self.format = choose_format(source, prompt_format)
        self._room, self._decode = reasoning_room, quick_decoder(tokenizer)
        # A checkpoint's own template writes its BOS. Ours add one where the tokenizer would.
        adds_bos = tokenizer.encode("a")[:1] == [tokenizer.bos_token_id]
        self._bos = [tokenizer.bos_token_id] if adds_bos else []
        self._opening = self._bos if self.format != "template" else []
        # A tokenizer is not safe to share between threads.
        self._engines_tokenizer = deepcopy(tokenizer) if self._room else tokenizer
        try:
            template = _checked_template(source, self.format, thinking)
            switched = None if thinking is None else _with_thinking(template, thinking)
            self.has_thinking_switch = switched is not None
            self._template_ids = lru_cache(_PROMPTS)(quick_encoder(switched or template))
            self._opens_reasoning = is_reasoning(_cue(self._decode(self.prompt(_SAMPLE))))
            is_plain = self.format == "plain"
            ends, self.blanks = self._line_ends() if is_plain else (self._turn_ends(), frozenset())
            self.stops = frozenset(source.end_tokens() | ends)
        except (CallError, TemplateError) as error:
            cause = error if isinstance(error, CallError) else _rejection(error)
            raise InputError(f"{source.name}: {cause}. Set `prompt_format`") from error
        self._can_score = self._next_turn(_SAMPLE, "Hello") is not None

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """The tokens after which the assistant's turn begins."""
        return self._encode(messages, add_generation_prompt=True)

    def turn(self, messages: Sequence[Message], text: str) -> list[int]:
        """The tokens with which the assistant would say `text` next, and end its turn."""
        if not self._can_score:
            raise Unsupported("the chat template does not write a past turn as it opens a new one")
        if (turn := self._next_turn(messages, text)) is None:
            raise CallError("the continuation to score merges with the prompt's last token")
        return turn

    def ready_prompt(self, message: Message) -> list[int]:
        """The tokens of a text as it stands."""
        return (self._bos if message.role == "text" else []) + self._bare(message.content)

    def continuation(self, message: Message, text: str) -> list[int]:
        """The tokens of `text` as they follow that prompt. Alone, it may gain a leading space."""
        prompt, whole = self._bare(message.content), self._bare(message.content + text)
        return whole[len(prompt) :] if whole[: len(prompt)] == prompt else self._bare(text)

    def token_text(self, token: int) -> str:
        return self._decode([token])

    def _bare(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def reasoning(self) -> Reasoning:
        """The state in which a reply starts."""
        if not self._room:
            return Reasoning()
        return Reasoning(self._room, self._goes_on_reasoning, self._opens_reasoning)

    def reply(
        self, ids: list[int], logprobs: list[float], reasoned: int = 0
    ) -> tuple[str, tuple[Token, ...]]:
        """The text of generated tokens, and where those of the answer are in it.

        The first `reasoned` of them are known to be reasoning.
        """
        if self.format != "plain":
            skip = max(reasoned - 1, 0)  # the token that closes the reasoning may open the answer
            text, spans = spell(ids[:-1] if ids[-1] in self.stops else ids, self._decode, skip)
            # Without the mark that the prompt holds, unfinished reasoning would read as an answer.
            mark = OPENING if self._opens_reasoning else ""
            answer = after_reasoning(mark + text)
            return mark + text, tuple(
                Token(len(mark) + start, len(mark) + end, logprob)
                for (start, end), logprob in zip(spans, logprobs[skip:], strict=False)
                if not answer or len(mark) + end > answer
            )

        # The space after "Assistant:" and the newline can share a token with the answer.
        ended = ids[-1] in self.stops and "\n" not in self._decode(ids[-1:])
        text, spans = spell(ids[:-1] if ended else ids, self._decode)
        tokens = (Token(*span, logprob) for span, logprob in zip(spans, logprobs, strict=False))
        line = first_line(Reply(text, tokens=tuple(tokens)))
        return line.text, line.tokens

    def _goes_on_reasoning(self, ids: Sequence[int], before: bool) -> bool:
        tail = str(self._engines_tokenizer.decode(ids[-_LONGEST_MARK:]))
        # Some marks count only at the start of a reply.
        return is_reasoning(f"…{tail}" if len(ids) > _LONGEST_MARK else tail, before)

    def _next_turn(self, messages: Sequence[Message], text: str) -> list[int] | None:
        prompt = self.prompt(messages)
        whole = self._encode([*messages, Message("assistant", text)], add_generation_prompt=False)
        ends = [at for at in range(len(prompt), len(whole)) if whole[at] in self.stops]
        if whole[: len(prompt)] != prompt or not ends:
            return None
        # In plain text the turn may hold newlines of its own, and nothing follows the last.
        return whole[len(prompt) : (ends[-1] if self.format == "plain" else ends[0]) + 1]

    def _encode(self, messages: Sequence[Message], add_generation_prompt: bool) -> list[int]:
        try:
            return self._opening + self._template_ids(tuple(messages), add_generation_prompt)
        except TemplateError as error:
            raise _rejection(error) from error
        except UnicodeEncodeError as error:
            raise CallError("a message is not valid Unicode") from error

    def _line_ends(self) -> tuple[set[int], frozenset[int]]:
        """The tokens that end a line of plain text, and those that may come before its start."""
        texts = self._tokenizer.decode([[token] for token in range(len(self._tokenizer))])
        blanks = frozenset(token for token, text in enumerate(texts) if not text.strip())
        return {token for token, text in enumerate(texts) if "\n" in text}, blanks

    def _turn_ends(self) -> set[int]:
        """What ends a turn in this format. A checkpoint's files often name only the end of text."""
        whole = self._encode([*_SAMPLE, Message("assistant", "Hello")], add_generation_prompt=False)
        added = self._tokenizer.added_tokens_decoder
        for at, token in enumerate(whole):
            control = token in added and not added[token].content.isspace()
            if control and self._decode(whole[:at]).rstrip().endswith("Hello"):
                return {token}
        return set()


class EncoderDecoderChat(Chat):
    """The prompt is the encoder's whole input, and the reply starts afresh in the decoder."""

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        return super().prompt(messages) + self._closing

    def ready_prompt(self, message: Message) -> list[int]:
        raise InputError(
            "an encoder-decoder cannot go on with a text, as the protocol `continuation` asks: "
            "name a causal language model"
        )

    def reply(
        self, ids: list[int], logprobs: list[float], reasoned: int = 0
    ) -> tuple[str, tuple[Token, ...]]:
        """T5 spells "ebony" as "▁", "e", "bon", "y". The first has no text, but it is a choice."""
        if self._tokenizer.unk_token_id in set(ids) - self.stops:  # "Reykjav<unk>k" is no new city
            raise CallError("the reply has a character that the vocabulary lacks")
        if len(ids) > 1 and not self._decode(ids[:1]):
            logprobs = [0, logprobs[0] + logprobs[1], *logprobs[2:]]
        return super().reply(ids, logprobs, reasoned)

    @cached_property
    def _closing(self) -> list[int]:
        """What the tokenizer ends an input with. A checkpoint's own template writes its own."""
        end = [self._tokenizer.eos_token_id]
        return end if self.format != "template" and self._tokenizer.encode("a")[-1:] == end else []

    @cached_property
    def _end_of_reply(self) -> int:
        ends = self._turn_ends() if self.format != "plain" else ()
        return int(next(iter(ends), self._tokenizer.eos_token_id))

    def _next_turn(self, messages: Sequence[Message], text: str) -> list[int]:
        ids = self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        if self._tokenizer.unk_token_id in ids:  # T5 has no "ł", and would score any such letter
            raise CallError("the answer to score has a character that the vocabulary lacks")
        return [*ids, self._end_of_reply]


def _checked_template(source: Source, prompt_format: str, thinking: bool | None) -> Template:
    template = Template.of(source.tokenizer, prompt_format, _switches(thinking))
    if fault := template.fault():
        chatml = (
            "Set `prompt_format: chatml` if the model was trained on ChatML, as MPT-7B-chat was"
        )
        plain = "Mend the template, or set `prompt_format: plain`"
        remedy = chatml if has_chatml_tokens(source) else plain
        raise InputError(f"{source.name} has a broken chat template: it {fault}. {remedy}")
    return template


def _with_thinking(template: Template, thinking: bool) -> Template | None:
    """A template whose prompts ask for reasoning, or for none. None if there is no way to."""
    decode = quick_decoder(template.tokenizer)
    on, off = (
        decode(replace(template, switches=_switches(state)).encode(_SAMPLE, True))
        for state in (True, False)
    )
    if off.rstrip().endswith(OPENING):  # R1's templates open it, whatever they are told
        return template if thinking else template.ending_prompts_with(f"\n{CLOSING}\n\n")
    if thinking and off.rstrip().endswith(CLOSING) and not is_reasoning(_cue(on)):
        # Left to choose, a model copies the worked examples, which show no reasoning.
        return template.ending_prompts_with(f"{OPENING}\n")
    return template if on != off else None


def _rejection(error: TemplateError) -> CallError:
    return CallError(f"the chat template rejects the messages: {error}")


def _cue(sample_prompt: str) -> str:
    """What follows the last message. Instructions before it may mention the marks of reasoning."""
    return sample_prompt.rpartition(_SAMPLE[-1].content)[2]


def _switches(thinking: bool | None) -> dict[str, bool]:
    """Where `thinking` is unset, a reply has room for an entity, not for reasoning."""
    return {"enable_thinking": False} if thinking is None else template_switches(thinking)
