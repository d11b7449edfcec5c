"""Review the simulated shearer, and leave a folder in which to try the other commands."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from lumpsplit.data.io.paths import expanded
from lumpsplit.data.io.writing import write_table
from lumpsplit.demo.shearer import simulate_shift
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.workflow.review import Review, load
from lumpsplit.workflow.start import review
from lumpsplit.workflow.storage.folder import RECORD, check_vacant

NEXT_SHIFT = "next_shift.csv"


def engineers_rulebook() -> Rulebook:
    """Its "cutting" hides two states, and its "moving west" and "moving east" are one."""
    return Rulebook.parse(files(__package__).joinpath("shearer.rules").read_text("utf-8"))


def review_shift(seed: int = 0) -> Review:
    # Through a file, whose name is the review's title and so says that the data is simulated.
    with TemporaryDirectory() as scratch:
        shift = Path(scratch, "simulated_shearer.csv")
        write_table(simulate_shift(seed).readings, shift)
        return review(shift, rules=engineers_rulebook())


def save_demo(path: str) -> Review:
    """Save the review and a fresh shift. Decisions taken in an earlier demo there are kept."""
    folder = expanded(path)
    check_vacant(folder)
    demo = review_shift()
    if (folder / RECORD).exists() and (earlier := load(folder)).data.equals(demo.data):
        demo = earlier
    demo.save(path)
    write_table(simulate_shift(seed=1).readings, folder / NEXT_SHIFT)
    return demo
