"""Attention in float32, a block of queries at a time, so that memory grows with a sequence's length as on a GPU."""

from __future__ import annotations

import math
from collections.abc import Iterator

import torch
from torch import Tensor

_MOST_SCORES = 1 << 22  # at a time


class Attention:
    """Tensors are (batch, head, position, feature). A query sees the keys from `before` to `after` its own position."""

    def __init__(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None, p: float, seed: int) -> None:
        self.group = query.shape[1] // key.shape[1]
        self.query = query.float()
        self.key, self.value = (each.float().repeat_interleave(self.group, 1) for each in (key, value))
        self.scale = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
        self.p, self.seed = p, seed
        self.bias: Tensor | None = None
        self.before: int | None = None
        self.after: int | None = None
        self.aligns_ends = False  # the last query has the last key's position, rather than the first the first's

    def _blocks(self) -> Iterator[tuple[slice, Tensor, Tensor | float]]:
        """Some rows, their scores, and the factor by which dropout changes each weight."""
        (batch, heads, queries, _), keys = self.query.shape, self.key.shape[2]
        generator = torch.Generator().manual_seed(self.seed)
        step = max(1, _MOST_SCORES // max(1, batch * heads * keys))
        for rows in (slice(start, min(start + step, queries)) for start in range(0, queries, step)):
            scores = (self.query[:, :, rows] @ self.key.mT).mul_(self.scale)
            if self.bias is not None:
                scores += self.bias.expand(batch, heads, queries, keys)[:, :, rows]
            positions = torch.arange(rows.start, rows.stop)[:, None] + (keys - queries) * self.aligns_ends
            if self.after is not None:
                scores.masked_fill_(torch.arange(keys) > positions + self.after, -math.inf)
            if self.before is not None:
                scores.masked_fill_(torch.arange(keys) < positions - self.before, -math.inf)
            kept = torch.empty_like(scores).bernoulli_(1 - self.p, generator=generator) if self.p else 1.0
            yield rows, scores, kept / (1 - self.p) if self.p < 1 else kept

    def forward(self) -> tuple[Tensor, Tensor]:
        """The output, and the log of each row's sum of exponentials. A row that sees no key gives zeros."""
        output = self.query.new_empty(*self.query.shape[:3], self.value.shape[3])
        totals = self.query.new_empty(self.query.shape[:3])
        for rows, scores, dropout in self._blocks():
            totals[:, :, rows] = total = scores.logsumexp(-1)
            output[:, :, rows] = _weights(scores, total).mul_(dropout) @ self.value
        return output, totals

    def backward(self, gradient: Tensor, wants_bias: bool = False) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
        gradient = gradient.float()
        for_query, for_key, for_value = map(torch.zeros_like, (self.query, self.key, self.value))
        for_bias = self.query.new_empty(*self.query.shape[:3], self.key.shape[2]) if wants_bias else None
        for rows, scores, dropout in self._blocks():
            weights = _weights(scores, scores.logsumexp(-1))
            for_value += (weights * dropout).mT @ gradient[:, :, rows]
            for_scores = (gradient[:, :, rows] @ self.value.mT).mul_(dropout).mul_(weights)
            for_scores -= weights * for_scores.sum(-1, keepdim=True)
            if for_bias is not None:
                for_bias[:, :, rows] = for_scores
            for_query[:, :, rows] = for_scores @ self.key * self.scale
            for_key += for_scores.mT @ self.query[:, :, rows] * self.scale
        for_key, for_value = (each.unflatten(1, (-1, self.group)).sum(2) for each in (for_key, for_value))
        return for_query, for_key, for_value, for_bias


def _weights(scores: Tensor, total: Tensor) -> Tensor:
    return scores.sub_(total.masked_fill(total == -math.inf, 0)[..., None]).exp_()
