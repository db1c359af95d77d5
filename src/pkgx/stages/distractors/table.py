"""The `table` writer: the false objects and passages that a user's table gives."""

from pkgx.core import templates
from pkgx.core.records import TABLE
from pkgx.stages.distractors.drafts import Draft, check_new_entity, stated
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.targets import Target


class TableWriter:
    """Only for a target that has an `own_object` or an `own_passage`."""

    name = TABLE

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge

    async def draft(self, target: Target) -> Draft:
        """The user vouches for its type and falsehood, but answers must be told apart."""
        assert target.own_object is not None
        check_new_entity(target, target.own_object, self._knowledge)
        return stated(target, None, target.own_object, None)

    async def paragraph(self, target: Target, draft: Draft) -> str:
        assert target.own_passage is not None
        return templates.fill(target.own_passage, object=(draft.object or target.hop.object).name)
