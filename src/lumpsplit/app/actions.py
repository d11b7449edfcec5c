"""How a screen says what its controls do. `wiring` turns each action into a Dash callback."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from dash import Input, State

from lumpsplit.app.bench import Redraw
from lumpsplit.app.parts import Updates

Handler = Callable[..., Updates | Redraw]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True)
class Action:
    handler: Handler
    inputs: list[Input]
    states: list[State]
    changes: bool


ACTIONS: list[Action] = []


def action(*wiring: Input | State, changes: bool = False) -> Callable[[H], H]:
    """The handler takes a `Visit` and then the values of the `wiring`, less counts of clicks.

    While one that `changes` something runs, the page takes no other click.
    """

    def declare(handler: H) -> H:
        inputs = [each for each in wiring if isinstance(each, Input)]
        states = [each for each in wiring if isinstance(each, State)]
        ACTIONS.append(Action(handler, inputs, states, changes))
        return handler

    return declare


def clicked(id: Any) -> Input:
    return Input(id, "n_clicks", allow_optional=True)
