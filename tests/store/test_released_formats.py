"""A run folder of each format version, which every later release must open whole."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest
from helpers import ARTIFACTS, lines, ok, pkgx, write_lines

import pkgx as api
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished
from pkgx.store.releases import faults_of

FOLDERS = sorted((Path(__file__).parent / "released").iterdir())


@pytest.mark.parametrize("stored", FOLDERS, ids=lambda path: path.name)
def test_a_stored_run_opens_whole_and_is_scored_and_reported(stored, tmp_path):
    run = shutil.copytree(stored, tmp_path / "run")
    assert list(api.status(run).values())[:4] == ["done"] * 4
    for name in ARTIFACTS[:4]:
        assert list(api.load(run, name).id) == [
            one["id"] for one in lines(stored / f"{name}.jsonl")
        ]
    assert len(api.load(run, "scores")) == len(lines(stored / "scores.jsonl"))
    assert api.status(run)["score"] == "stale"  # another scorer made them
    ok("score", "--out", run)
    ok("report", "--out", run)
    ok("show", lines(run / "probes.jsonl")[0]["id"], "--out", run)
    rescored = lines(run / "scores.jsonl")
    assert all(cell in rescored for cell in lines(stored / "scores.jsonl"))


def add_to_config(line):
    return lambda run: (run / "config.yaml").write_text((run / "config.yaml").read_text() + line)


def name_a_plugin(run):
    config = (run / "config.yaml").read_text()
    (run / "config.yaml").write_text(config.replace("name: stub", "name: gone/model"))


DAMAGE = {
    "no inputs": lambda run: shutil.rmtree(run / "inputs"),
    "no config": lambda run: (run / "config.yaml").unlink(),
    "an unknown key": add_to_config("colour: red\n"),
    "a missing plug-in": name_a_plugin,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("stored", FOLDERS, ids=lambda path: path.name)
def test_records_open_without_the_config_its_files_or_its_plugins(stored, damage, tmp_path):
    run = shutil.copytree(stored, tmp_path / "run")
    DAMAGE[damage](run)
    for name in ARTIFACTS:
        assert len(api.load(run, name)) == len(lines(stored / f"{name}.jsonl"))
    rounds = lines(run / "probes.jsonl")
    assert len(api.load(run, "hops")) == sum(len(round["answers"]) for round in rounds)
    assert rounds[0]["answers"][0]["question"] in ok("show", rounds[0]["id"], "--out", run).out

    write_lines(run / "chains.jsonl", lines(run / "chains.jsonl")[:1])
    assert len(api.load(run, "chains")) == 1
    with pytest.raises(api.InputError, match=r"stale \(.*jsonl changed"):
        api.load(run, "scores")


@pytest.mark.parametrize(
    ("stage", "file", "reply"),
    [("probe", "probes", r'("reply":)"[^"]*"'), ("build-pkg", "graphs", r'("samples":\[)"[^"]*"')],
)
@pytest.mark.parametrize("stored", FOLDERS, ids=lambda path: path.name)
@pytest.mark.parametrize(("text", "fault"), [("", "an empty reply"), ("Lima<eos>", "an end token")])
def test_a_stage_that_misread_a_reply_gets_no_report(
    stored, stage, file, reply, text, fault, tmp_path
):
    run = shutil.copytree(stored, tmp_path / "run")
    path, manifest = run / f"{file}.jsonl", (run / "manifest.json").read_text()
    old = hashlib.sha256(path.read_bytes()).hexdigest()
    path.write_text(re.sub(reply, rf'\1"{text}"', path.read_text(), count=1))
    new = hashlib.sha256(path.read_bytes()).hexdigest()
    (run / "manifest.json").write_text(manifest.replace(old, new))
    refused = pkgx("report", "--out", run)
    assert refused.code == 2
    assert f"{stage} is stale: the pkgx that made it took {fault}" in refused.err
    assert len(api.load(run, file)) == len(lines(path))


def test_a_config_from_a_later_release_is_refused_but_its_records_open(run):
    config = (run / "config.yaml").read_text()
    (run / "config.yaml").write_text(config.replace("pkgx.config/3", "pkgx.config/4"))
    assert "from a newer pkgx" in pkgx("run", "--out", run).err
    assert len(api.load(run, "probes")) == len(lines(run / "probes.jsonl"))


def test_a_users_own_config_in_the_run_folder_gets_todays_defaults(tiny_config, tmp_path):
    shutil.copy(tiny_config, tmp_path / "config.yaml")
    ok("extract-chains", "--out", tmp_path)
    made = json.loads((tmp_path / "manifest.json").read_text())["stages"]["extract-chains"]
    assert made["fingerprint"]["chains.sampling"] == "spread"
    assert api.status(tmp_path)["extract-chains"] == "done"


def test_a_stored_run_that_the_wrong_language_judged_is_not_scored(tmp_path):
    run = shutil.copytree(FOLDERS[-1], tmp_path / "run")
    chains = lines(run / "chains.jsonl")
    for hop in (hop for chain in chains for hop in chain["hops"]):
        hop |= {"question": "Quelle est la capitale de ce pays ?", "question_template": None}
    old = hashlib.sha256((run / "chains.jsonl").read_bytes()).hexdigest()
    write_lines(run / "chains.jsonl", chains)
    new = hashlib.sha256((run / "chains.jsonl").read_bytes()).hexdigest()
    (run / "manifest.json").write_text((run / "manifest.json").read_text().replace(old, new))
    refused = pkgx("score", "--out", run)
    assert (refused.code, "`pkgx rejudge`" in refused.err) == (2, True)


AS_TOOL = {"references": [{"text": "A passage.", "kind": "distractor", "place": "tool"}]}
CUT_OFF = {"graph": "facts", "rejected": "cut off at graph.max_tokens"}


@pytest.mark.parametrize(
    ("stage", "file", "change", "fault"),
    [("build-pkg", "graphs", CUT_OFF, "cut off"), ("probe", "probes", AS_TOOL, "tool messages")],
)
def test_cut_off_facts_and_unchecked_roles_make_an_old_stage_stale(
    stage, file, change, fault, tmp_path
):
    record = lines(FOLDERS[-1] / f"{file}.jsonl")[0] | change
    write_lines(path := tmp_path / f"{file}.jsonl", [record])
    folder = RunFolder(tmp_path)
    for version, is_stale in (("0.1.0", True), ("0.2.0", False)):
        folder.manifest.stages[stage] = Finished(
            file_digest=hashlib.sha256(path.read_bytes()).hexdigest(),
            models={"subject": {"name": "openai/m", "dialect": "compatible"}},
            versions={"pkgx": version},
        )
        assert (fault in str(faults_of(stage, folder))) == is_stale
