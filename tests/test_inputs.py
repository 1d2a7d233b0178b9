import gzip
import io
import json
import os
import tarfile
import warnings
import zipfile
from pathlib import Path

import pytest

from jobs.inputs import list_entries
from jobs.settings import Job
from tests.conftest import write

TEXT = "The café's pumps failed twice in March."


def found(*inputs, **settings):
    """Each entry's name, with its text or its problem."""
    job = Job.of({"inputs": [os.path.abspath(each) for each in inputs], **settings})
    return [(each.name, each.problem or each.load().decode()) for each in list_entries(job)]


def documents(*inputs, **settings):
    return {name: text for name, text in found(*inputs, **settings) if isinstance(text, str)}


def problems(*inputs, **settings):
    return {name: str(text) for name, text in found(*inputs, **settings) if not isinstance(text, str)}


def zipped(*members):
    with (
        warnings.catch_warnings(action="ignore"),
        zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, content in members:
            archive.writestr(name, content)
    return data.getvalue()


def tarred(*names, mode="w"):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=mode) as archive:
        for name in names:
            info = tarfile.TarInfo(name)
            info.size = len(TEXT.encode())
            archive.addfile(info, io.BytesIO(TEXT.encode()))
    return data.getvalue()


def test_folders_globs_and_patterns():
    for name in ("a.TXT", "b.md", "q3 [old]/c.txt", "drafts/d.txt"):
        write(f"in/{name}", TEXT)
    assert list(documents("in")) == ["a.TXT", "b.md", "drafts/d.txt", "q3 [old]/c.txt"]
    assert list(documents("in/*/*.txt")) == ["drafts/d.txt", "q3 [old]/c.txt"]
    assert list(documents("in/q3 [old]/*.txt")) == ["c.txt"]
    assert list(documents("in", include="*.txt", exclude="drafts")) == ["a.TXT", "q3 [old]/c.txt"]
    assert not problems("in", include="*.txt", exclude="drafts")


def test_clutter_is_named_and_does_no_harm():
    for name in ("a.txt", ".env", ".git/config.txt", "~$a.docx", "keys.json", "out/a.txt.txt"):
        write(f"in/{name}", TEXT)
    write("outside.txt", TEXT)
    os.symlink(".", "in/loop")
    os.symlink("..", "in/up")
    os.symlink("self", "in/self")
    os.symlink("nowhere", "in/broken.txt")
    os.mkfifo("in/pipe.txt")
    assert list(documents("in", out="in/out")) == ["a.txt"]
    assert set(problems("in", out="in/out")) == {
        ".env",
        ".git",
        "~$a.docx",
        "keys.json",
        "self",
        "broken.txt",
        "pipe.txt",
    }


def test_archives_nest_and_hold_records():
    lines = gzip.compress(json.dumps({"id": 7, "text": TEXT}).encode())
    inner = tarred("./b.txt", mode="w:gz")
    write(
        "d.ZIP", zipped(("a.txt.gz", gzip.compress(TEXT.encode())), ("in.tgz", inner), ("r.jsonl.gz", lines))
    )
    assert found("d.ZIP") == [
        (f"d.ZIP/{name}", TEXT) for name in ("a.txt.gz", "in.tgz/b.txt", "r.jsonl.gz/7")
    ]


def test_limits_on_archives(monkeypatch):
    data = zipped(("a.txt", TEXT))
    for _ in range(3):
        data = zipped(("a.zip", data))
    assert "nested over 3 deep" in str(problems(write("deep.zip", data)))
    monkeypatch.setattr("jobs.inputs.archives._LEAST_ALLOWANCE_BYTES", 0)
    assert "unpacks to over" in str(problems(write("bomb.zip", zipped(("a.txt", "a" * 10**6)))))
    monkeypatch.setattr("summarizer.readers.MAX_FILE_BYTES", 100)
    with pytest.raises(Exception, match="over the limit"):
        found(write("big.txt.gz", gzip.compress(b"a" * 5000)))


@pytest.mark.parametrize("length", [1024, 1100])
def test_a_cut_tar_gives_what_it_has_and_says_so(length):
    write("cut.tar", tarred("a.txt", "b.txt")[:length] if length > 1024 else tarred("a.txt")[:length])
    assert "cut.tar/a.txt" in documents("cut.tar")
    assert "cut short" in problems("cut.tar")["cut.tar"]


def test_bad_lines_fail_alone():
    lines = [
        '{"ID": "a", "Text": "One."}',
        "",
        "{oops",
        "[1]",
        '{"body": "Two."}',
        '{"text": 5}',
        '{"text": "Six."}',
    ]
    write("r.jsonl", "\r\n".join(lines).encode("utf-16"))
    assert documents("r.jsonl") == {"r.jsonl/a": "One.", "r.jsonl/6": "Six."}
    assert len(problems("r.jsonl")) == 4
    assert "line 5 has no field 'text' (it has body)" in str(problems("r.jsonl").values())
    assert documents("r.jsonl", text_field="body") == {"r.jsonl/4": "Two."}


def test_utf8_that_shows_only_late_in_a_file():
    write(
        "r.jsonl",
        json.dumps({"text": "a " * 600_000}) + "\n" + json.dumps({"text": TEXT}, ensure_ascii=False),
    )
    assert documents("r.jsonl")["r.jsonl/2"] == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('id,text\n7,"{}"\n', "utf-8"),
        ('sep=;\r\n" ID ";Text;\r\n;;\r\n7;{};\r\n', "utf-8-sig"),
        ("Export of May, all text\n\ntext\tid\n{}\t7\n\n", "utf-16"),
        ('id, text\r7, "{}"', "cp1252"),
    ],
)
def test_csv_as_people_save_it(text, encoding):
    assert found(write("r.csv", text.format(TEXT).encode(encoding))) == [("r.csv/7", TEXT)]


def test_csv_mistakes_are_named():
    assert "set text_field" in str(problems(write("r.csv", "id,body\n1,One.\n")))
    assert "more cells" in str(problems(write("r.csv", "id,text\n1,One, two.\n")))
    assert "lines 2-3" in str(problems(write("r.csv", 'id,text\n1,"One.\n2,Two.\n')))


def test_untrusted_names_get_results_of_their_own_inside_out(run):
    names = [
        "a.txt",
        "a.txt",
        "A.TXT",
        "../../up.txt",
        "/etc/x.txt",
        "n" * 400 + ".txt",
        "a.txt.json/b.txt",
        "con.txt",
    ]
    names += ["/".join(["deep" * 30] * 40) + "/c.txt", "D/e.txt", "d/e.txt"]
    write("in/d.zip", zipped(*((name, f"Member {n} failed in March.") for n, name in enumerate(names))))
    ids = ["x", "x", "X", "..", "../../y", "", "\x00\x1b", ".summarizer/lock"]
    write(
        "in/r.jsonl",
        "\n".join(json.dumps({"id": each, "text": f"Record {n}."}) for n, each in enumerate(ids)),
    )
    for name in ("index", "digests/a.txt", os.fsdecode(b"caf\xe9.txt")):
        write(f"in/{name}", f"File of {len(name)} letters.")
    before = set(Path().rglob("*"))
    ran = run("in", "--out", "deep/out")
    assert ran.code == 0
    assert len({name.casefold() for name in ran.documents}) == len(names) + len(ids) + 3
    assert len({ran.result(name)["sentences"][0]["text"] for name in ran.documents}) == len(ran.documents)
    assert all(path.is_relative_to("deep/out") for path in set(Path().rglob("*")) - before - {Path("deep")})
    assert run("in", "--out", "deep/out").statuses == dict.fromkeys(ran.documents, "unchanged")


def test_an_id_stays_with_its_source_across_runs(run):
    write("one/q/a.txt", "The first report.")
    write("two/q/a.txt", "The second report.")
    assert run("one", "one/q/a.txt").statuses == {"q/a.txt": "done"}
    (other,) = run("two").documents
    assert other.startswith("q/a.txt-")
    assert run("two/q/a.txt", "one/q").statuses == {other: "unchanged", "q/a.txt": "unchanged"}
    os.rename("one", "moved")
    assert list(run("moved").documents) == ["q/a.txt"]


def test_a_users_own_file_in_out_is_never_overwritten(run):
    notes = write("summaries/a.txt.md", "My notes.")
    assert run(write("a.txt", TEXT)).code == 0
    assert notes.read_text() == "My notes."
