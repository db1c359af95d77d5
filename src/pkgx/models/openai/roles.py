"""Whether a server shows its model the text of a role. A chat template may drop it unannounced.

No answer to a question can tell, since a model may ignore a passage. So different notes are sent
in the role. If the model is shown them, its prompts differ in length, and its stories in wording.
"""

from collections.abc import Awaitable, Callable
from typing import Literal

from pkgx.core.errors import InputError, RunError
from pkgx.core.records import Message
from pkgx.core.terminal import log
from pkgx.models.backend import Role
from pkgx.models.protocol import CallError, Reply, Request

Ask = Callable[[Request], Awaitable[Reply]]
Finding = Literal["shown", "dropped", "unknown"]

_NOTES = {  # each under a name that a model could know from nowhere else
    "Zorvik": "The hero is Zorvik.",
    "Quilba": "The hero is Quilba, an old sailor who keeps bees on an island of red glass.",
    "Maxtrel": "Write in French. The hero is Maxtrel, a young robot. It has lost its violin in a "
    "desert, and must cross seven frozen rivers by night to ask a sleeping queen for help.",
}
_TASK = "Name the hero of the note that you were given, and tell a story about that hero."
_STORY_TOKENS = 48


async def check_role(role: Role, ask: Ask, model: str) -> None:
    try:
        finding = await _what_becomes_of(role, ask)
    except CallError as error:
        if error.transient:
            raise RunError(
                f"{model}: a first call with a {role} message failed: {error}. Check the server "
                "and that its chat template has this role, then run this again"
            ) from None
        finding = "unknown"  # if it refuses the role, the rounds fail with its reason
    if finding == "dropped":
        raise InputError(
            f"{model}: the server drops {role} messages, so the model would never see a context "
            f"with `place: {role}`. Choose another place, or serve the model with a chat template "
            "that has this role."
        )
    if finding == "unknown":
        log.warning("%s: pkgx cannot tell whether the server shows it %s messages", model, role)


async def _what_becomes_of(role: Role, ask: Ask) -> Finding:
    replies: list[Reply] = []
    for name, note in _NOTES.items():
        replies.append(await ask(_story_of(note, role)))
        if name in replies[-1].text or _lengths_differ(replies):
            return "shown"
    # Likeness counts only where the same notes in the user's turn make a difference.
    controls = [await ask(_story_of(note, "user")) for note in _NOTES.values()]
    if _lengths_differ(controls):
        return "dropped"
    if len({reply.text for reply in replies}) == 1:
        return "dropped" if len({reply.text for reply in controls}) > 1 else "unknown"
    again = [await ask(_story_of(note, role)) for note in _NOTES.values()]
    is_repeatable = [reply.text for reply in again] == [reply.text for reply in replies]
    return "shown" if is_repeatable else "unknown"


def _story_of(note: str, role: Role | Literal["user"]) -> Request:
    task = Message("user", _TASK)
    messages = {
        "system": (Message("system", note), task),
        "tool": (task, Message("tool_call", "note"), Message("tool", note)),
        "user": (Message("user", f"{note}\n{_TASK}"),),
    }
    return Request(messages[role], temperature=0, max_tokens=_STORY_TOKENS, seed=0)


def _lengths_differ(replies: list[Reply]) -> bool:
    """A server that reports no usage gives 0."""
    return len({reply.prompt_tokens for reply in replies} - {0}) > 1
