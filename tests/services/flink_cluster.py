"""A JobManager and two TaskManagers of the Flink in $FLINK_HOME, on loopback."""
import json
import os
import subprocess
import urllib.request

from harness import wait_until
from services import free_port


class FlinkCluster:
    def __init__(self, folder):
        self.folder, self.address, self.processes = folder, f"127.0.0.1:{free_port()}", []
        settings = {name: "127.0.0.1" for name in ("jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host", "rest.address", "rest.bind-address")}
        settings |= {"rest.port": self.address.partition(":")[2], "jobmanager.rpc.port": free_port(), "io.tmp.dirs": folder, "web.tmpdir": folder,
                     "execution.checkpointing.dir": f"file://{folder}/checkpoints", "taskmanager.numberOfTaskSlots": 1, "taskmanager.cpu.cores": 1,
                     "heartbeat.interval": 1000, "web.refresh-interval": 200}
        settings |= {f"taskmanager.memory.{part}": size for part, size in {
            "task.heap.size": "384m", "task.off-heap.size": "0m", "managed.size": "256m", "network.min": "256m", "network.max": "256m", "framework.heap.size": "128m",
            "framework.off-heap.size": "128m", "jvm-metaspace.size": "256m", "jvm-overhead.min": "192m", "jvm-overhead.max": "192m"}.items()}
        (folder / "config.yaml").write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))

    def start(self, role):
        with open(self.folder / "log", "a") as log:
            self.processes.append(subprocess.Popen(
                ["java", "-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
                 "-cp", os.environ["FLINK_HOME"] + "/lib/*", "org.apache.flink.runtime." + role, "--configDir", self.folder], stdout=log, stderr=log))

    def add_task_manager(self):
        self.start("taskexecutor.TaskManagerRunner")

    def kill_task_manager(self):
        process = self.processes.pop()
        process.kill()
        process.wait()

    def ask(self, path, method="GET"):
        try:
            with urllib.request.urlopen(urllib.request.Request(f"http://{self.address}{path}", method=method)) as reply:
                return json.load(reply)
        except OSError:
            return {}

    def cancel_jobs(self):
        for job in self.ask("/jobs")["jobs"]:
            self.ask(f"/jobs/{job['id']}?mode=cancel", "PATCH")
        wait_until(lambda: self.ask("/overview")["jobs-running"] == 0)

    def __enter__(self):
        self.start("entrypoint.StandaloneSessionClusterEntrypoint")
        self.add_task_manager()
        self.add_task_manager()
        try:
            wait_until(lambda: self.ask("/overview").get("taskmanagers") == 2)
        except AssertionError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()
