import email
import email.policy
import shutil
import time
from pathlib import Path

import pytest
from aiohttp import web
from aiosmtpd.controller import Controller

from tests.conftest import free_port, start, write
from tests.scripted import Server


@pytest.fixture
def hook():
    """A webhook. `status` is what it answers, and `messages` what it accepted."""

    async def receive(request):
        if hook.status == 200:
            hook.messages.append((await request.json())["message"])
        return web.Response(status=hook.status)

    with Server(routes=[web.post("/v1/s3cret", receive)]) as hook:
        hook.status, hook.messages, hook.address = 200, [], f"{hook.url.replace('http', 'json')}/s3cret"
        yield hook


@pytest.fixture
def inbox():
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    port = free_port()
    controller = Controller(inbox := Inbox(), "127.0.0.1", port, server_hostname="localhost")
    inbox.address = f"mailto://127.0.0.1:{port}?from=job@example.com&to=team@example.com"
    controller.start()
    yield inbox
    controller.stop()


def test_mail_and_webhook_get_the_digest_and_a_failed_message_is_sent_next_time(run, cli, hook, inbox):
    write(".env", f"SUMMARIZER_NOTIFY={hook.address}, {inbox.address}")
    write("in/a.txt", "Sales fell <!channel> in <b>May</b> at the depot.")
    write("in/bad.pdf", b"%PDF-1.7")
    hook.status = 500
    first = run("in", "--digest", "new")
    assert "could not send a message to address 1" in first.err
    assert "1 message" in cli("status").out
    (mail,) = inbox
    assert mail["Subject"] == "summarizer: 1 done, 1 failed"
    assert "<b>May" not in mail.get_body(["html", "plain"]).get_content()
    hook.status = 200
    for _ in range(2):
        run("in", "--digest", "new")
    (message,) = hook.messages
    assert len(inbox) == 1
    assert all(
        part in message
        for part in ("at the depot. [1]", "[1] a.txt, line 1", "bad.pdf: it is damaged", "Cost")
    )
    assert "<!channel>" not in message
    written = b"".join(path.read_bytes() for path in Path("summaries").rglob("*") if path.is_file())
    assert "s3cret" not in first.out + first.err + written.decode("latin-1")


def test_an_input_that_is_missing_or_has_become_empty_is_bad_news(run, hook):
    write("in/a.txt", "Sales fell.")
    run("in")
    Path("in/a.txt").rename("in/.keep")
    assert run("in", "--notify", hook.address).code == 1
    shutil.rmtree("in")
    assert run("in", "--notify", hook.address).code == 1
    assert ["holds or matches no files" in hook.messages[0], "no such file" in hook.messages[1]] == [
        True,
        True,
    ]
    assert Path("summaries/a.txt.json").exists()


def test_a_wrong_address_is_not_repeated(run):
    ran = run(write("a.txt", "Sales fell."), "--notify", "nosuch://s3cret")
    assert ran.code == 2
    assert "s3cret" not in ran.err


def test_a_file_that_changes_while_it_is_read_waits(run, monkeypatch):
    def read_while_written(stream):
        write("a.txt", "Sales fell, and then they rose.")
        return [stream.read()]

    with monkeypatch.context() as patch:
        patch.setattr("jobs.inputs.entry._blocks", read_while_written)
        ran = run(write("a.txt", "Sales fell"))
    assert (ran.code, ran.statuses) == (4, {"a.txt": "pending"})
    assert run("a.txt").code == 0


def test_a_real_scheduler_delivers_a_digest_of_only_the_new_file(run, cli, hook):
    write("config.yaml", 'inputs: in\nschedule: "* * * * *"\ndigest: new\n')
    write("in/old.txt", "Sales fell in May.")
    run()
    write("in/new.txt", "Costs rose in June.")
    with start("schedule", "--notify", hook.address) as scheduler:
        give_up_at = time.monotonic() + 150
        while not hook.messages and scheduler.poll() is None and time.monotonic() < give_up_at:
            time.sleep(0.2)
        second = cli("schedule").code if hook.messages else None
        scheduler.terminate()
        scheduler.communicate(timeout=60)
    assert (scheduler.returncode, second) == (0, 5)
    assert "Costs rose in June." in hook.messages[0]
    assert "Sales" not in hook.messages[0]
