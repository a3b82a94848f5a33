"""Values that are written as words, like the answers of a survey: telling them, and saying how to read them."""

import re
from collections.abc import Sequence

from ..advice import setting
from .options import Format

MOST_WORDS = 21
"""More distinct texts than this are no scale."""

_LEANINGS = {
    word: leaning
    for leaning, words in {
        -3: "terrible awful hate",
        -2: "never none",
        -1: "disagree dissatisfied unsatisfied unlikely unimportant dislike poor bad rarely seldom low mild not",
        0: "neutral neither undecided fair average ok okay medium moderate sometimes",
        1: "agree satisfied likely important like good often high severe",
        2: "always",
        3: "excellent love",
    }.items()
    for word in words.split()
}
_STRENGTHS = {"slightly": 0.4, "somewhat": 0.5, "very": 2, "strongly": 2, "completely": 2.5, "extremely": 2.5}
_DIGIT = re.compile(r"(?<!#DIV/)\d")
"""Text with a digit may be a value that is oddly written, and is not to be dropped on our advice."""
_NO_ANSWER = re.compile(r"(?i)don.?t know|no (answer|opinion|response)|not (applicable|sure|to)|refused|^\W+$")


def leaning(text: str) -> float | None:
    """Where an answer stands on one of the usual scales in English. It serves advice alone, and is never fitted."""
    words = re.findall(r"\w+", text.lower())
    found = [_LEANINGS[word] for word in words if word in _LEANINGS]
    if not found or _NO_ANSWER.search(text):
        return None
    return found[0] * next((_STRENGTHS[word] for word in words if word in _STRENGTHS), 1)


def shared_answers(columns: Sequence[set[str]], numeric: int) -> set[str]:
    """The few words that a matrix's `columns` of text share, if those outnumber its `numeric` ones. Otherwise none."""
    few = [words for words in columns if len(words) <= MOST_WORDS]
    sharing = [words for words in few if sum(2 * len(words & other) > len(words) for other in few) > 1]
    answers = set().union(*sharing)
    enough = 2 if all(leaning(word) is not None for word in answers) else 3
    return answers if len(sharing) >= max(enough, numeric + 1) and len(answers) <= MOST_WORDS else set()


def remedy(texts: list[str], share: float, options: Format) -> str:
    """How to read a file in which these distinct `texts`, which fill this `share` of the cells, are no values."""
    for mark, pattern in (("point", r"[+-]?\d{1,3}(,\d{3})+(\.\d*)?"), ("comma", r"[+-]?\d{1,3}(\.\d{3})+(,\d*)?")):
        if options.decimal is None and re.fullmatch(pattern, texts[0]):
            return f"If it has separators of thousands, set dataset.decimal={mark}"
    if len(texts) > MOST_WORDS:
        return "Correct it, or if its column holds no values, see dataset.value and dataset.ignore"
    blanks = [text for text in texts if _NO_ANSWER.search(text)]
    scale = [text for text in texts if text not in blanks]
    if len(scale) > 1 and share > 1 / 3 and not options.words:
        missing = f" {options.adding('missing', *blanks)}" if blanks else ""
        return f"To read words as numbers, set {_words_setting(scale)}{missing} (lowest first; check that order)"
    if options.words and (len(scale) > 1 or any(leaning(text) is not None for text in scale)):
        return f"Add {', '.join(map(repr, scale))} to dataset.words, or to dataset.missing if that stands for no value"
    if _DIGIT.search(texts[0]):
        return "Correct it, or see dataset.decimal, dataset.words and dataset.missing"
    missing = options.adding("missing", *(text for text in texts if not _DIGIT.search(text)))
    return f"If it stands for no value, set {missing}; to give it a number, see dataset.words"


def _words_setting(texts: list[str]) -> str:
    numbers = [re.findall(r"-?\d+(?:\.\d+)?", text) for text in texts]
    if all(len(found) == 1 for found in numbers):  # like "4 stars"
        pairs = sorted((float(found[0]), text) for found, text in zip(numbers, texts, strict=True))
        return setting("dataset.words", [pair[::-1] for pair in pairs])
    return setting("dataset.words", sorted(texts, key=lambda text: (leaning(text) or 0, text)))
