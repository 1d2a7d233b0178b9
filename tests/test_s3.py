import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from s3fs import S3FileSystem

from tests.conftest import free_port, is_listening, needs, wait_until, write
from tests.files import zipped

OUT = ["--out", "s3://results/daily", "--state", "state"]


@pytest.fixture
def s3(monkeypatch):
    """Serves ./buckets, and counts the calls that reach it by kind and bucket."""
    rclone, port, calls = needs(shutil.which("rclone"), "rclone"), free_port(), Counter()
    variables = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    real_call = S3FileSystem._call_s3

    async def counted(self, method, *arguments, **options):
        calls[method, options.get("Bucket")] += 1
        return await real_call(self, method, *arguments, **options)

    monkeypatch.setattr(S3FileSystem, "_call_s3", counted)
    S3FileSystem.clear_instance_cache()
    for bucket in ("reports", "results"):
        Path("buckets", bucket).mkdir(parents=True)
    flags = [
        "--addr",
        f"127.0.0.1:{port}",
        "--auth-key",
        "dummy,dummy-secret",
        "--dir-cache-time",
        "1s",
        "-q",
    ]
    with subprocess.Popen([rclone, "serve", "s3", "buckets", *flags]) as server:
        wait_until(lambda: is_listening(port))
        yield calls
        server.kill()


def test_a_thousand_objects_from_s3_to_s3_and_a_second_run_downloads_none(s3, run, cli):
    for number in range(1010):
        write(f"buckets/reports/q3/{number}.txt", f"Sales at site {number} fell.")
    write("buckets/reports/q3/more.zip", zipped({"a.txt": "Costs rose."}))
    write("buckets/reports/q3/more.jsonl", '{"id": "b", "text": "Staff left."}')
    write("buckets/reports/q30/other.txt", "Not this one.")
    first = run("s3://reports/q3", *OUT, "--workers", 2)
    assert Counter(first.statuses.values()) == {"done": 1012}
    assert first.documents["7.txt"]["result"] == "s3://results/daily/7.txt.json"
    result = json.loads(Path("buckets/results/daily/7.txt.json").read_bytes())
    assert result["documents"][0]["source"] == "s3://reports/q3/7.txt"
    assert s3["get_object", "reports"] == 1012
    s3.clear()
    assert Counter(run("s3://reports/q3", *OUT).statuses.values()) == {"unchanged": 1012}
    assert not any(method == "get_object" for method, _ in s3)
    assert "1,012 unchanged" in cli("status", *OUT).out
    assert not Path("buckets/results/daily/.summarizer").exists()


def test_changes_globs_digests_and_an_output_inside_the_input(s3, run, cli):
    files, out = S3FileSystem(), ["--out", "s3://reports/out", "--state", "state"]
    files.pipe({"reports/a.txt": b"Sales fell.", "reports/b [1].md": b"Costs rose."})
    assert (
        run("s3://reports", *out, "--digest", "all")
        .lines[-1]["digest"]
        .startswith("s3://reports/out/digests/")
    )
    files.pipe("reports/a.txt", b"Sales rose.")
    files.rm_file("reports/out/b [1].md.html")
    assert run("s3://reports", *out).statuses == {"a.txt": "done", "b [1].md": "done"}
    assert run("s3://reports/*.md", *out).statuses == {"b [1].md": "unchanged"}
    assert "Sales rose." in cli("run", "s3://reports/a.txt", *out).out
    files.pipe("reports/a.txt", bytes(range(256)))
    assert run("s3://reports", *out).code == 3
    assert not Path("buckets/reports/out/a.txt.json").exists()
    assert run("s3://reports/out", *out).code == 2


def test_what_cannot_be_reached_is_named(s3, run, monkeypatch):
    assert run("s3://reports/nothing", *OUT).code == 1
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    S3FileSystem.clear_instance_cache()
    assert "cannot be read" in run("s3://reports").err
    ran = run(write("a.txt", "Sales fell."), *OUT)
    assert ran.code == 1
    assert "cannot use s3://results/daily" in ran.err
