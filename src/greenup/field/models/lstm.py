"""The paper's plain recurrent rival."""

from functools import partial

from greenup.field.models import sequence

_DESIGN = sequence.Design(sequence.recurrent, sequence.direct)
fit, predict = partial(sequence.fit, _DESIGN), partial(sequence.predict, _DESIGN)
