"""The decoding rules as their formulas read, for one token, in float64, and with scipy's help."""

import numpy as np
import torch
from scipy.spatial.distance import jensenshannon
from scipy.special import log_softmax, softmax
from scipy.stats import entropy


def by_hand(mix, with_references, without):
    scores = _RULES[mix.rule](with_references.numpy(), without.numpy(), **dict(mix.options))
    return torch.tensor(scores)


def _cad(c, p, alpha=1):
    return (1 + alpha) * log_softmax(c) - alpha * log_softmax(p)


def _adacad(c, p):
    return _cad(c, p, jensenshannon(softmax(c), softmax(p)) ** 2)


def _coiecd(c, p, alpha=1):
    c, p, chances = log_softmax(c), log_softmax(p), softmax(c)
    likely = np.flatnonzero(chances > chances.max() / 4)
    unlikely = np.flatnonzero(chances < chances.min() * 4)
    base = p.copy()
    base[unlikely] = c[unlikely]
    if len(likely) > 1:
        base[likely] = c[likely]
    return base + alpha * (c - p)


def _ck_plug(c, p, alpha=1, ratio=2):
    kept = sorted(_near_top(c) | _near_top(p))
    scores = np.full(len(c), -np.inf)
    if entropy(softmax(p[kept])) < ratio * entropy(softmax(c[kept])):
        scores[kept] = alpha * p[kept] + (1 - alpha) * (c[kept] - p[kept])
    else:
        scores[kept] = c[kept]
    return scores


def _near_top(logits):
    chances = softmax(logits)
    return {*np.argsort(-logits)[:10], *np.flatnonzero(chances >= chances.max() / 100)}


_RULES = {"cad": _cad, "adacad": _adacad, "coiecd": _coiecd, "ck-plug": _ck_plug}
