"""The requests that need no Dash: files in and out, and each tab's pulse."""

from io import BytesIO
from typing import Any

from flask import Blueprint, abort, request, send_file

from lumpsplit.app.bench import Bench
from lumpsplit.errors import LumpsplitError


def routes(bench: Bench) -> Blueprint:
    blueprint = Blueprint("workbench", __name__)

    @blueprint.post("/upload")
    def upload() -> Any:
        return {"key": bench.store.receive(request.args["name"], request.stream)}

    @blueprint.get("/download/<key>")
    def download(key: str) -> Any:
        if key not in bench.downloads:
            abort(404)
        name, content = bench.downloads.pop(key)
        response = send_file(BytesIO(content), as_attachment=True, download_name=name)
        response.headers["Cache-Control"] = "no-store"
        return response

    @blueprint.get("/pulse")
    def pulse() -> Any:
        """What the tab is waiting for or, if nothing, whether it is out of date."""
        jobs = bench.jobs_of(request.args["tab"])
        doing = (f"{job.doing}…" + f" {job.seconds:.0f} s" * (job.seconds > 1) for job in jobs)
        review, revision = request.args.get("review"), request.args.get("revision")
        stale = review and revision and not jobs and not bench.store.shared(review).is_at(revision)
        return {"doing": next(doing, None), "stale": bool(stale), "working": bool(jobs)}

    @blueprint.post("/cancel")
    def cancel() -> Any:
        for job in bench.jobs_of(request.args["tab"]):
            job.cancel()
        return {}

    @blueprint.errorhandler(LumpsplitError)
    def refuse(error: LumpsplitError) -> Any:
        return {"error": str(error)}, 400

    return blueprint
