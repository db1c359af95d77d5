"""Prompts tokenised piece by piece have the tokens that transformers gives them whole."""

import random

import pytest
from tiny_models import CHATML, WORDS
from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers, trainers
from transformers import TokenizersBackend

from pkgx.core.records import Message
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.chat import token_cache
from pkgx.models.local.chat.format import Chat
from pkgx.models.local.chat.templates import CONVERSATION, Template
from pkgx.models.local.checkpoint.load import Checkpoint

TEMPLATES = [
    CHATML,
    "{% for m in messages %}<|im_start|>{{ m.content }}<|im_end|>{{ loop.last }}{% endfor %}",
    "the {% for m in messages %}{{ m['content'] | trim }} <|im_end|> END{% endfor %} <|im_start|>",
]
# Tokens that hide a control token's start, or look at the text around them.
NEIGHBOURS = ["a<|im", "<|im_end|> ", "|><|", "<|im", "of", "  ", "\n", "END", " <|im_start|>"]
ORDINARY = [*WORDS, " ", " ", "  ", "\n", "\t", "a", "é", "東", "▁", "<|", "|>", "im_end", "<"]
CONTROLS = ["<|im_end|>", "<|im_start|>", "\U000f0000", "\U000f0001", "END"]


def make_tokenizer(style, added):
    core = Tokenizer(models.BPE(unk_token="<unk>"))
    if style == "bytes":
        core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    elif style == "spaced bytes":
        core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    elif style == "legacy":
        steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        core.normalizer = normalizers.Sequence(steps)
    else:
        core.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=style, split=False)
    trainer = trainers.BpeTrainer(vocab_size=150, special_tokens=["<unk>"], show_progress=False)
    core.train_from_iterator([" ".join(WORDS), "".join(ORDINARY), "<|im_start|>  \n\n"], trainer)
    core.add_tokens(added)
    return TokenizersBackend(tokenizer_object=core)


def random_token(rng, text, special):
    flags = ("lstrip", "rstrip", "single_word", "normalized")
    # The tokenizers library panics on a token of spaces that strips spaces.
    odds = 0 if text.isspace() else 0.2
    return AddedToken(text, special=special, **{flag: rng.random() < odds for flag in flags})


def whole(tokenizer, source, messages, asks):
    return tokenizer.apply_chat_template(
        [message._asdict() for message in messages],
        chat_template=source,
        add_generation_prompt=asks,
        sanitize_control_tokens=True,
        return_dict=False,
    )


def control_tokens():
    return [AddedToken(text, special=True, normalized=False) for text in CONTROLS[:2]]


@pytest.mark.parametrize("style", ["bytes", "spaced bytes", "first", "always", "legacy"])
def test_random_prompts_have_the_tokens_that_transformers_gives(style):
    rng = random.Random(style)
    for _ in range(40):
        added = [random_token(rng, text, special=True) for text in CONTROLS[:2]]
        added += [random_token(rng, text, False) for text in rng.sample(NEIGHBOURS, 2)]
        tokenizer, source = make_tokenizer(style, added), rng.choice(TEMPLATES)
        # Not through `quick_encoder`, whose own check would hide a wrong cut.
        encode = token_cache._PieceEncoder(Template(tokenizer, source, {})).encode
        for _ in range(12):
            parts = ORDINARY + CONTROLS * (rng.random() < 0.2)
            texts = ["".join(rng.choices(parts, k=rng.randint(0, 4))) for _ in range(3)]
            messages, asks = [Message("user", text) for text in texts], rng.random() < 0.5
            assert encode(messages, asks) == whole(tokenizer, source, messages, asks), messages


def test_only_the_new_turn_of_a_prompt_is_tokenised(monkeypatch):
    seen, tokenise = [], token_cache._PieceEncoder._tokenise

    def watched(self, token, text):
        seen.append(token + text)
        return tokenise(self, token, text)

    monkeypatch.setattr(token_cache._PieceEncoder, "_tokenise", watched)
    encode = token_cache.quick_encoder(
        Template(make_tokenizer("bytes", control_tokens()), CHATML, {})
    )
    seen.clear()
    encode([*CONVERSATION[:-1], Message("user", "what river")], True)
    assert seen == ["<|im_start|>user\nwhat river"]


def test_options_that_another_call_left_on_the_tokenizer_change_no_prompt():
    tokenizer, messages = make_tokenizer("bytes", control_tokens()), [Message("user", "the Nile")]
    encode = token_cache.quick_encoder(Template(tokenizer, CHATML, {}))
    tokenizer("what is it", truncation=True, max_length=1, split_special_tokens=True)
    assert encode(messages, True) == whole(tokenizer, CHATML, messages, True)


def test_pieces_that_differ_from_the_whole_are_not_used(monkeypatch):
    monkeypatch.setattr(token_cache._PieceEncoder, "_tokenise", lambda *_: [0])
    tokenizer = make_tokenizer("bytes", control_tokens())
    encode = token_cache.quick_encoder(Template(tokenizer, CHATML, {}))
    assert encode(CONVERSATION, True) == whole(tokenizer, CHATML, CONVERSATION, True)


def test_a_tokenizer_class_with_ways_of_its_own_is_asked_itself():
    class Renaming(TokenizersBackend):
        def encode(self, text, **options):
            return super().encode(text.replace("Egypt", "France"), **options)

        def _decode(self, *_, **__):
            return "its own"

    tokenizer = Renaming(tokenizer_object=make_tokenizer("bytes", []).backend_tokenizer)
    encode = token_cache.quick_encoder(Template(tokenizer, CHATML, {}))
    assert encode([Message("user", "Egypt")], True) == encode([Message("user", "France")], True)
    assert token_cache.quick_decoder(tokenizer)([5]) == "its own"


def test_changing_a_prompt_leaves_the_next_one_as_it_was(checkpoint):
    chat = Chat(Checkpoint(LocalBackend(name=f"hf/{checkpoint()}")), "auto")
    first = chat.prompt(CONVERSATION)
    kept = list(first)
    first.clear()
    assert chat.prompt(CONVERSATION) == kept
