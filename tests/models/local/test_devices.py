"""The fast engine off the CPU, with no GPU: on fake tensors, which have shapes and no values."""

import pytest
import torch
import transformers
from tiny_models import save_encoder_decoder
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from pkgx.design.decoders import Mix
from pkgx.models.local.engine.encoder_decoder import EncoderDecoderEngine
from pkgx.models.local.engine.jobs import Decoding, Job
from pkgx.models.local.engine.packed import PackedEngine
from pkgx.models.local.engine.precision import keep_logits_in_float32
from pkgx.models.mixers import mixer_for

aten = torch.ops.aten
DENSE = ["llama", "mpt", "gpt2", "gemma2", "granite", "olmo3", "qwen3-half-sliding"]


class LikeCuda(TorchDispatchMode):
    """Holds the `meta` device to CUDA's rules, and counts the times that the host would wait.

    An operation whose shape depends on values, such as `nonzero`, fails on `meta` by itself.
    """

    waits = 0

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        options = options or {}
        tensors = [one for one in tree_leaves((arguments, options)) if torch.is_tensor(one)]
        if operation is aten._local_scalar_dense.default and tensors[0].is_meta:
            self.waits += 1
            return 0
        if operation is aten._to_copy.default:
            source, target = tensors[0].device, options.get("device") or tensors[0].device
            if (source.type, target.type) == ("meta", "cpu"):
                self.waits += 1
                return torch.zeros(tensors[0].shape, dtype=tensors[0].dtype)
            self.waits += source != target and not options.get("non_blocking")
        assert len({one.device for one in tensors if one.dim()}) <= 1, f"{operation} mixes devices"
        return operation(*arguments, **options)


def jobs_of_every_kind(copies):
    for n in range(copies):
        prompt = [*range(40), *[50 + n] * (1 + n % 30)]
        yield Job([[*prompt]], 3)
        yield Job([[*prompt]], 3, forced=[1, 2, 3])
        yield Job([[*prompt]], 3, decoding=Decoding(0.3), seed=n)
        mix = Mix(("cad", "adacad", "coiecd", "ck-plug")[n % 4])
        decoding = Decoding(1.0, 0.8, True, mix)
        yield Job([[*prompt], prompt[5:]], 3, decoding=decoding, mixer=mixer_for(mix), seed=n)


def on_meta(loader, folder):
    config = transformers.AutoConfig.from_pretrained(folder)
    with torch.device("meta"):
        network = loader.from_config(config, dtype=torch.bfloat16).eval()
    keep_logits_in_float32(network)
    return network


@pytest.mark.parametrize("family", [*DENSE, "qwen3.5", "lfm2", "nemotron-h"])
@pytest.mark.parametrize("copies", [1, 60])
def test_a_step_stays_on_its_device_and_waits_once_however_many_jobs(checkpoint, family, copies):
    network = on_meta(transformers.AutoModelForCausalLM, checkpoint(family))
    engine, jobs = PackedEngine(network), list(jobs_of_every_kind(copies))
    with torch.no_grad(), LikeCuda() as device:
        engine.step([Job([[1, 2]], 1)], 8192, lambda: None)  # as the trial does, to size the cache
        engine.reserve(10**8)
        device.waits, waits_when_queued = 0, []
        while unfinished := [job for job in jobs if not job.has_ended]:
            engine.step(unfinished, 8192, meanwhile=lambda: waits_when_queued.append(device.waits))
    assert {len(job.tokens) for job in jobs} == {3}
    # Before a hybrid's first layer, transformers looks whether the mask hides anything.
    expected = ([0, 1, 2], 3) if family in DENSE else ([1, 3, 5], 6)
    assert (waits_when_queued, device.waits) == expected


def test_an_encoder_decoder_stays_on_its_device_and_waits_no_more_for_more_jobs(tmp_path):
    network = on_meta(transformers.AutoModelForSeq2SeqLM, save_encoder_decoder(tmp_path, "t5"))
    waits = []
    for copies in (2, 30):
        jobs = [*jobs_of_every_kind(copies), Job([[1, 2]], 1)]
        with torch.no_grad(), LikeCuda() as device:
            EncoderDecoderEngine(network, 10**6).step(jobs, 10**5, lambda: None)
        assert all(job.has_ended for job in jobs)
        waits.append(device.waits)
    assert waits[0] == waits[1]


def test_the_fake_device_notices_a_wait_and_a_wrong_device():
    with LikeCuda() as device:
        fake = torch.ones(3).to("meta")
        fake.tolist(), fake[0].item()
        assert device.waits == 3
        with pytest.raises(AssertionError, match="mixes devices"):
            fake.index_select(0, torch.tensor([0]))
