"""Tables of choices in, labelled predictions and weights out."""

from revealedlp.data.choices import ChoiceData
from revealedlp.data.long import choices_from_long
from revealedlp.data.wide import choices_from_wide

__all__ = ["ChoiceData", "choices_from_long", "choices_from_wide"]
