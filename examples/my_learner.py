"""A learner of one term: start from a true point, and drop each literal that a counterexample breaks."""

import nporacle as npo


def learn(context, outputs, parameters):
    literals = None  # until a true point is seen, the hypothesis is false
    while True:
        guess = npo.Circuit(context.teacher.inputs)
        guess.add_output(0 if literals is None else guess.all_(sorted(literals)))
        answer = context.teacher.equivalence(guess, outputs)
        if isinstance(answer, npo.Accepted):
            yield npo.Learned.accepted(outputs, guess, answer, bounds={"equivalence": context.teacher.inputs + 2})
            return
        if not answer.labels[0]:
            yield npo.Learned(outputs, npo.Status.NO_CONCEPT)
            return
        holding = {x if bit else guess.not_(x) for x, bit in zip(guess.inputs, answer.point, strict=True)}
        literals = holding if literals is None else literals & holding


LEARNER = npo.Learner(npo.by_group(learn), needs={"equivalence"}, name="one-term")
