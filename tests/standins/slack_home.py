"""A person's Home tab in Slack, as it reads on screen."""

from dataclasses import dataclass, field

from . import slack_content as content
from .chat import Post


@dataclass
class Home(Post):
    # (a section's text, {label: value} of the buttons from there to the next section)
    rows: list = field(default_factory=list)
    # The same with whole buttons, led by a row for those above the first section.
    _actions: list = field(default_factory=list, repr=False)

    def show(self, view):
        content.show(self, {"text": "", "blocks": view["blocks"]})
        self.raw, self._actions = view, [("", {})]
        for index, block in enumerate(view["blocks"]):
            if block["type"] == "section":
                self._actions.append((content.unescape("\n".join(content.texts_in(block))), {}))
            buttons = self._actions[-1][1]
            for label, action in content.buttons_in(block, index).items():
                buttons.setdefault(label, action)
        self.rows = [
            (text, {label: action.get("value") for label, action in buttons.items()})
            for text, buttons in self._actions[1:]
        ]

    def action(self, label, beside=None):
        """The first button with this label, in a row whose text contains `beside`."""
        for text, buttons in self._actions:
            if label in buttons and (beside or "") in text:
                return buttons[label]
        raise LookupError(f"No {label!r} button beside {beside!r}. Rows: {self.rows}")
