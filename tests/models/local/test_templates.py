"""A chat template is tried on several turns when the model opens."""

import pytest
from tiny_models import CHATML, CUE, TURN, each

from pkgx.core.errors import InputError
from pkgx.core.records import Message
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.chat.format import Chat
from pkgx.models.local.checkpoint.load import Checkpoint

MESSAGES = [
    Message("system", "S"),
    Message("user", "Q"),
    Message("assistant", "A"),
    Message("user", "R"),
]


def by_role(user, assistant, system=""):
    return (
        f"{{% if m.role == 'user' %}}{user}{{% elif m.role == 'assistant' %}}{assistant}"
        f"{{% else %}}{system}{{% endif %}}"
    )


BROKEN = {
    "cue after every message": (each(TURN + CUE), "opens a reply between"),
    "cue after every question": (each(TURN + by_role(CUE, "")), "opens a reply between"),
    "cue though not asked": (each(TURN + "<|im_start|>assistant\n"), "opens a reply between"),
    "last turns only": (each(TURN, "messages[-2:]") + CUE, "drops one of the"),
    "no answers": (each(by_role(TURN, "", TURN)) + CUE, "drops one of the assistant turns"),
    "last turn twice": (each(TURN, "messages + messages[-1:]") + CUE, "repeats one of the user"),
    "backwards": (each(TURN, "messages | reverse") + CUE, "changes the order"),
}
TEXT = "{{ m.content }}"
GOOD = {
    "qwen3": (
        each(
            "<|im_start|>{{ m.role }}\n"
            "{% if m.role == 'assistant' and loop.last %}<think></think>{% endif %}"
            "{{ m.content.split('</think>')[-1] }}<|im_end|>"
        )
        + "{% if add_generation_prompt %}<|im_start|>assistant\n<think></think>{% endif %}",
        "<|im_start|>system\nS<|im_end|><|im_start|>user\nQ<|im_end|><|im_start|>assistant\nA"
        "<|im_end|><|im_start|>user\nR<|im_end|><|im_start|>assistant\n<think></think>",
    ),
    "r1": (
        each(by_role(f"<User>{TEXT}", f"<Assistant>{TEXT}<|im_end|>", TEXT))
        + "{% if add_generation_prompt %}<Assistant><think>{% endif %}",
        "S<User>Q<Assistant>A<|im_end|><User>R<Assistant><think>",
    ),
    "llama 3, which always asks for a reply": (
        each("<h>{{ m.role }}</h>{{ m.content | trim }}<|im_end|>") + "<h>assistant</h>",
        "<h>system</h>S<|im_end|><h>user</h>Q<|im_end|><h>assistant</h>A<|im_end|>"
        "<h>user</h>R<|im_end|><h>assistant</h>",
    ),
    "gemma": (
        each(by_role(f"<user>{TEXT}", f"<model>{TEXT}", "{{ raise_exception('no system') }}"))
        + "{% if add_generation_prompt %}<model>{% endif %}",
        "<user>S\n\nQ<model>A<user>R<model>",
    ),
    "mistral": (
        each(
            by_role(
                "[INST]{% if loop.last and messages[0].role == 'system' %}"
                "{{ messages[0].content }} {% endif %}{{ m.content }}[/INST]",
                f"{TEXT}<|im_end|>",
            )
        ),
        "[INST]Q[/INST]A<|im_end|>[INST]S R[/INST]",
    ),
    "phi 3, which ends the text when it asks for no reply": (
        each("<{{ m.role }}>{{ m.content }}<|im_end|>")
        + "{% if add_generation_prompt %}<assistant>{% else %}<|endoftext|>{% endif %}",
        "<system>S<|im_end|><user>Q<|im_end|><assistant>A<|im_end|><user>R<|im_end|><assistant>",
    ),
    "llava, which reads only lists of parts": (
        each(
            "{{ m.role }}: {% for part in m.content | selectattr('type', 'equalto', 'text') %}"
            "{{ part.text }} {% endfor %}"
        )
        + "{% if add_generation_prompt %}assistant:{% endif %}",
        "system: S user: Q assistant: A user: R assistant:",
    ),
}


@pytest.fixture
def prompt_with(checkpoint):
    def prompt_with(template, prompt_format="auto"):
        opened = Checkpoint(LocalBackend(name=f"hf/{checkpoint('mpt')}"))
        opened.tokenizer.chat_template = template
        return opened.tokenizer.decode(Chat(opened, prompt_format).prompt(MESSAGES))

    return prompt_with


@pytest.mark.parametrize(("template", "fault"), BROKEN.values(), ids=BROKEN)
def test_a_broken_template_is_refused_with_its_fault_and_the_remedy(prompt_with, template, fault):
    with pytest.raises(InputError, match=f"{fault}.*`prompt_format: chatml`"):
        prompt_with(template)


def test_chatml_takes_the_place_of_a_broken_template(prompt_with):
    turns = "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in MESSAGES)
    assert prompt_with(each(TURN + CUE), "chatml") == f"{turns}<|im_start|>assistant\n"


def test_a_template_that_takes_only_one_question_is_refused(prompt_with):
    template = "{% if messages | length > 3 %}{{ raise_exception('one only') }}{% endif %}" + CHATML
    with pytest.raises(InputError, match=r"one only.*prompt_format"):
        prompt_with(template)


@pytest.mark.parametrize(("template", "prompt"), GOOD.values(), ids=GOOD)
def test_the_ways_of_good_templates_are_not_taken_for_faults(prompt_with, template, prompt):
    assert prompt_with(template) == prompt
