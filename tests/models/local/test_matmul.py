"""A CPU uses only one kind of packed layer, so both are tested here."""

import random

import pytest
import torch

from pkgx.models.local.engine.linear import MklLinear, OneDnnLinear, can_pack


@pytest.mark.skipif(not can_pack(torch.nn.Linear(1, 1)), reason="not an x86 CPU")
@pytest.mark.parametrize("kind", [MklLinear, OneDnnLinear])
@pytest.mark.parametrize("seed", range(8))
@torch.inference_mode()
def test_a_packed_layer_gives_the_same_product_for_any_rows_and_threads(kind, seed):
    rng = random.Random(seed)
    torch.manual_seed(seed)
    layer = torch.nn.Linear(rng.randint(1, 900), rng.randint(1, 900), bias=bool(seed % 2))
    packed = kind(layer)
    torch.set_num_threads(rng.randint(1, 3))
    for rows in (0, 1, 2, 128, rng.randint(3, 127), rng.randint(129, 1500)):
        inputs = torch.randn(1, layer.in_features, rows).mT
        torch.testing.assert_close(packed(inputs), layer(inputs))
    assert torch.equal(packed.weight, layer.weight)
