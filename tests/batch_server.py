"""A stand-in for the Batch API. It bills what it answers, and can be made to fail at each step."""

import json
from collections import Counter

from aiohttp import web

from tests.scripted import Call, Server, completion, error, faithful


class BatchServer(Server):
    def __init__(self):
        steps = {
            "upload": (web.post, "/v1/files"),
            "list_files": (web.get, "/v1/files"),
            "download": (web.get, "/v1/files/{id}/content"),
            "delete": (web.delete, "/v1/files/{id}"),
            "create": (web.post, "/v1/batches"),
            "list": (web.get, "/v1/batches"),
            "poll": (web.get, "/v1/batches/{id}"),
        }
        super().__init__(routes=[route(path, self._step(name)) for name, (route, path) in steps.items()])
        self.files, self.batches, self.billed = {}, {}, Counter()
        self.is_ready, self.queue_limit, self.next_id = True, None, 0
        # Given a line's number and its batch's, an HTTP status, or None if the batch expires first.
        self.fate = lambda line, batch: 200
        # Called once a step has taken effect. What it returns replaces the reply.
        self.after = lambda step: None

    def _step(self, name):
        async def handle(request):
            answer = await getattr(self, f"_{name}")(request)
            answer = answer if isinstance(answer, web.Response) else web.json_response(answer)
            replacement = self.after(name)
            return answer if replacement is None else replacement

        return handle

    def _file(self, name, text):
        self.next_id += 1
        self.files[f"file-{self.next_id}"] = name, text
        return f"file-{self.next_id}"

    async def _upload(self, request):
        form = await request.post()
        assert form["purpose"] == "batch"
        with form["file"].file as file:
            return {"id": self._file(form["file"].filename, file.read().decode())}

    async def _list_files(self, request):
        return {"data": [{"id": key, "filename": name} for key, (name, _) in self.files.items()]}

    async def _download(self, request):
        found = self.files.get(request.match_info["id"])
        return web.Response(text=found[1]) if found else error(404)

    async def _delete(self, request):
        return {"deleted": True} if self.files.pop(request.match_info["id"], None) else error(404)

    async def _create(self, request):
        body = await request.json()
        lines = [json.loads(line) for line in self.files[body["input_file_id"]][1].splitlines()]
        tokens = sum(Call(line["body"], {}).tokens for line in lines)
        batch = {
            **body,
            "id": f"batch-{len(self.batches)}",
            "status": "in_progress",
            "lines": lines,
            "tokens": tokens,
        }
        self.batches[batch["id"]] = batch
        queued = sum(each["tokens"] for each in self.batches.values() if each["status"] == "in_progress")
        if self.queue_limit and queued > self.queue_limit:
            batch |= {"status": "failed", "errors": {"data": [{"code": "token_limit_exceeded"}]}}
        return {"id": batch["id"], "status": "validating"}

    async def _list(self, request):
        """Oldest first and one a page, so that the one sought is never on the first."""
        ids = list(self.batches)
        rest = ids[ids.index(request.query["after"]) + 1 :] if "after" in request.query else ids
        return {"data": [self.batches[each] for each in rest[:1]], "has_more": len(rest) > 1}

    async def _poll(self, request):
        batch = self.batches[request.match_info["id"]]
        if batch["status"] == "in_progress" and self.is_ready:
            self._finish(batch)
        return batch

    def _finish(self, batch):
        batch["status"], results = "completed", {"output_file_id": [], "error_file_id": []}
        for number, line in enumerate(batch["lines"]):
            status, call = self.fate(number, list(self.batches).index(batch["id"])), Call(line["body"], {})
            body = (
                completion(call, faithful(call))
                if status == 200
                else {"error": {"message": "It went wrong."}}
            )
            result = {
                "custom_id": line["custom_id"],
                "response": {"status_code": status, "body": body},
                "error": None,
            }
            if status is None:
                batch["status"] = "expired"
                result |= {"response": None, "error": {"code": "batch_expired"}}
            self.billed[call.prompt] += status == 200
            results["output_file_id" if status == 200 else "error_file_id"].append(json.dumps(result))
        batch |= {
            name: self._file(name, "\n".join(lines[::-1])) if lines else None
            for name, lines in results.items()
        }
