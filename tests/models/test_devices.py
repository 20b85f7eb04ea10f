"""The choice of device and precision. There is no GPU here: PyTorch is told what to find."""

import threading

import pytest

torch = pytest.importorskip("torch", reason="needs the embedded extra")

from juryroom import JuryroomError  # noqa: E402
from juryroom.models import specs  # noqa: E402
from juryroom.models.client import Client, Halt  # noqa: E402
from juryroom.models.embedded import devices, engines  # noqa: E402

CPU, CUDA, MPS, META = map(torch.device, ("cpu", "cuda", "mps", "meta"))


@pytest.fixture
def hardware(monkeypatch):
    def fit(cards=0, mps=False, wanted=None, build="12.8"):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: cards > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setattr(torch.version, "cuda", build)
        monkeypatch.delenv("JURYROOM_DEVICE", raising=False)
        if wanted is not None:
            monkeypatch.setenv("JURYROOM_DEVICE", wanted)

    return fit


@pytest.mark.parametrize(
    ("machine", "chosen"),
    [
        ({}, "cpu"),
        ({"cards": 1}, "cuda"),
        ({"mps": True}, "mps"),
        ({"cards": 1, "mps": True}, "cuda"),
        ({"cards": 1, "wanted": ""}, "cuda"),
        ({"cards": 1, "wanted": " CPU "}, "cpu"),
        ({"cards": 2, "wanted": "cuda:1"}, "cuda:1"),
    ],
)
def test_a_gpu_is_chosen_unless_the_variable_names_another_device(hardware, machine, chosen):
    hardware(**machine)
    assert devices.choose() == torch.device(chosen)


@pytest.mark.parametrize(
    ("machine", "message"),
    [
        ({"wanted": "gpu", "build": None}, r'"gpu", and PyTorch finds no such device\. Unset it or choose from cpu,'),
        ({"wanted": "cuda", "build": None}, "This build of PyTorch has no CUDA"),
        ({"wanted": "cuda:1", "cards": 1}, r"no such device\. Unset it or choose from cuda, cuda:0.* cpu,"),
    ],
)
def test_a_device_that_is_not_there_is_refused_with_those_that_are(hardware, machine, message):
    hardware(**machine)
    with pytest.raises(JuryroomError, match=f"JURYROOM_DEVICE is .*{message}"):
        devices.choose()


@pytest.mark.parametrize("device", [CPU, CUDA, MPS], ids=str)
@pytest.mark.parametrize("native", [True, False])
def test_only_a_chat_model_gets_bfloat16_and_only_where_it_is_native(monkeypatch, device, native):
    # The other kinds of device say the opposite, so that asking the wrong one shows.
    has = {kind: native == (kind == device) for kind in (CPU, CUDA, MPS)}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True, "avx512_bf16": has[CPU]})
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (8, 0) if has[CUDA] else (7, 5))
    monkeypatch.setattr(torch.backends.mps, "is_macos_or_newer", lambda *_: has[MPS])
    assert devices.precision(device, "chat") == (torch.bfloat16 if native else torch.float32)
    assert devices.precision(device, "nli") == devices.precision(device, "seq2seq") == torch.float32


@pytest.mark.parametrize(
    ("device", "error", "message"),
    [
        (CUDA, torch.OutOfMemoryError("Tried to allocate 2 GiB"), r"GPU \(cuda\) ran out of memory.*DEVICE=cpu"),
        (MPS, RuntimeError("MPS backend out of memory"), r"GPU \(mps\) ran out of memory.*DEVICE=cpu"),
        (CUDA, RuntimeError("no kernel image.\nDetails"), r"run the model: no kernel image\. To use the CPU"),
        (CPU, RuntimeError("DefaultCPUAllocator: can't allocate memory"), r"This computer ran out.*smaller model\.$"),
        (CPU, MemoryError(), "This computer ran out of memory"),
    ],
)
def test_a_failing_device_is_explained(device, error, message):
    with pytest.raises(JuryroomError, match=message), devices.explained(device):
        raise error


def test_another_error_on_the_cpu_is_not_blamed_on_the_device():
    with pytest.raises(RuntimeError, match="shapes differ"), devices.explained(CPU):
        raise RuntimeError("shapes differ")


@pytest.mark.parametrize("name", ["embedded/smollm2-135m", "embedded/google/flan-t5-small", "embedded/nli"])
def test_the_model_and_its_inputs_go_to_the_device_and_its_failure_halts_the_run(small_models, monkeypatch, name):
    """PyTorch's `meta` device stands in for a GPU. It holds no numbers, so the model itself cannot run there."""
    seen = set()

    def full(model, **inputs):
        tensors = [*model.parameters(), inputs["input_ids"], inputs["attention_mask"]]
        seen.update(tensor.device for tensor in tensors)
        raise torch.OutOfMemoryError

    monkeypatch.setattr(devices, "choose", lambda: META)
    monkeypatch.setattr("transformers.GenerationMixin.generate", full)
    monkeypatch.setattr("transformers.RobertaForSequenceClassification.forward", full)
    client = Client(specs.parse(str(small_models[name]), "agent"), "agent", threading.Event())
    with pytest.raises(Halt, match=r"The GPU \(meta\) ran out of memory"):
        client.entailment("One.", "Two.") if name == "embedded/nli" else client.answer("Why?")
    assert seen == {META}


def test_a_forced_label_is_put_on_the_device_of_the_scores():
    steering = engines._LabelFirst(labels=[1, 2], then=[3])
    steering.read(torch.nn.Linear(4, 5, device=META), (torch.empty(2, 1, 4, device=META),))
    steps = [steering(None, torch.empty(2, 5, device=META)) for _ in range(2)]
    assert {tensor.device for tensor in [steering.shares, *steps]} == {META}
