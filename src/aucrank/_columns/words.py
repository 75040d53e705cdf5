"""The words of a text that a reason may name."""

import polars as pl

from aucrank._columns.ngrams import LONGEST

_LETTERS = r"[\p{L}\p{M}\p{N}--\p{Han}]+"
# Chinese and Japanese have no spaces, but each of their ideographs means something.
_WORD = rf"\p{{Han}}|{_LETTERS}(?:['-]{_LETTERS})*"
# Bare numbers, and the likes of 5g or 2x, have no two letters in a row.
_MEANINGFUL = r"\p{Han}|[\p{L}\p{M}]{2}"
# English, then the commonest of Spanish, Portuguese, Italian, French, German and Dutch that are no English words.
_STOP_WORDS = """
about above across after again against all almost along already also although always am among an and another any are
aren't around as at be because been before being below between both but by can can't cannot could couldn't did didn't do
does doesn't doing don't done down during each eg either else etc even ever every few for from further had has hasn't
have haven't having he he's her here hers herself him himself his how however i'd i'll i'm i've ie if in into is isn't
it it's its itself just least less let's many may me might more most much must my myself neither no nor not now of off
often on once one only onto or other others our ours ourselves out over own per rather same several shall she she's
should since so some still such than that that's the their theirs them themselves then there there's therefore these
they they're this those though three through thus to too toward towards two under until up upon ur us versus very via vs
was wasn't we we'll we're we've were weren't what when where whereas whether which while who whom whose why will with
within without won't would wouldn't yet you you'll you're you've your yours yourself
al como con de del el en es esta este la las lo los mi más para pero por que se su sus un una
ao com da das dos em mais na nas nos não os ou um uma
che dei della di gli il le nel non più sono
au aux avec ce ces cette dans des du elle est et je les mais ne nous pas pour qui sont sur une vous
auch auf aus bei dem den der ein eine einen einer für ich im ist mit nach nicht oder sich sie sind und von wir zu zum
aan als bij dat een het ik maar niet ook op te voor zijn
""".split()  # noqa: SIM905


def words_of(keys: pl.Series) -> pl.Series:
    """A list of distinct words for each text, without stop words and bare numbers."""
    word = pl.element()
    words = keys.str.slice(0, LONGEST).str.extract_all(_WORD).list.unique()
    return words.list.eval(word.filter(word.str.contains(_MEANINGFUL) & ~word.is_in(_STOP_WORDS)))
