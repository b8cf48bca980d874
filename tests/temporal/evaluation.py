"""A panel model's mean, without the layout of a fitted table."""

import numpy as np


def expected(model, parents):
    terms = [term(values) for term, values in zip(model.terms, parents, strict=True)]
    if model.interactions:
        terms.append(model.interactions(terms, model.calendar, np.arange(len(model.level))))
    return sum(terms, model.level[:, None] + model.calendar)
