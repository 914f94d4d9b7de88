"""The rows that a release's archive is written with, and those that a test then goes on to send."""
import json
import tarfile
from pathlib import Path

RELEASES = Path(__file__).resolve().parent
BEFORE_CHECKPOINT, AFTER_CHECKPOINT, AFTER_UPGRADE = range(0, 150), range(150, 200), range(200, 400)


def send(server, numbers, streams=("s",)):
    """Sends ten rows a request. Some are repeats, some are late and some are bad."""
    rows = [{"id": i - (30 if i % 17 == 0 else 0), "k": "abc"[i * i % 7 % 3], "v": "bad" if i % 41 == 0 else i * 7 % 11,
             "cost": i / 4, "rounded": i / 4, "ts": 1_700_000_000 + i - (100 if i % 29 == 0 else i % 4)} for i in numbers]
    for first in range(0, len(rows), 10):
        for stream in streams:
            reply = server.post(f"/v1/streams/{stream}", "\n".join(map(json.dumps, rows[first:first + 10])))
            assert "accepted" in reply, reply


def in_order(found):
    return {name: sorted(json.dumps(row, sort_keys=True) for row in rows) for name, rows in found.items()}


def pack(folder, archive):
    """Leaves out the killed server's working copy of its state, which the next start would throw away."""
    def anonymous(member):
        member.uname = member.gname = ""
        return None if "/working-" in member.name else member

    with tarfile.open(archive, "w:xz") as files:
        files.add(folder, ".", filter=anonymous)


def unpack(archive, folder):
    with tarfile.open(archive) as files:
        files.extractall(folder)
    return folder


def unpack_each(pattern, parent):
    """Yields the folder of each release whose archive matches, and the rows that the release went on to give."""
    archives = sorted(RELEASES.glob(pattern))
    assert len(archives) > 0, f"no archive matches {pattern}"
    for archive in archives:
        folder = unpack(archive, parent / archive.name)
        expected = json.loads((folder / "expected.json").read_text())
        assert [name for name, rows in expected.items() if not rows] == [], "some of the expected results have no rows"
        yield folder, expected
