"""Pretend machines, so that a test sees the same GPUs and system files on any host."""

import contextlib
import csv
import json
import os
import select
import sys
import tempfile
import time
import unittest
from pathlib import Path

import harness

KIB, MIB, GIB = 2**10, 2**20, 2**30
PATIENCE = 60 * harness.SLOWDOWN
LIBRARIES = ("libcuda.so.1", "libnvidia-ml.so.1", "libcublasLt.so.12", "libcublasLt.so.13",
             "libnccl.so.2")
ONLY_LOOPBACK = {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1", "NCCL_RAS_ENABLE": "0"}
DTYPES = ("bf16", "fp16", "tf32", "fp8", "int8", "fp32", "fp64")

for name in list(os.environ):
    if name.startswith(("CUDA_", "OMP_", "GOMP_", "NO_COLOR", "GPUKILN_CPU_")):
        del os.environ[name]
# A sanitizer's usual exit status would pass for FAIL.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"
KNOWN_LEAKS = Path(__file__).with_name("known-leaks")
os.environ["LSAN_OPTIONS"] = f"suppressions='{KNOWN_LEAKS}':print_suppressions=0"

# At most two cores, so that a test means the same on a large host.
CORES = sorted(os.sched_getaffinity(0))[:2]
CPU = ("--device", "cpu", "--cpus", ",".join(map(str, CORES)))

# The stand-in's kernels run on the host, so its work is kept small.
SMALL = ("--size", 64)
# Ten batches, so that a fault can come after some work was verified.
BRIEF = (*SMALL, "--iterations", 40, "--batch-duration", "1ms")
ENDLESS = (*SMALL, "--duration", "10m", "--batch-duration", "20ms")

# The host sets the pace of the stand-in's GPUs, so their speeds are not compared.
ANY_SPEED = ("--tolerance", "100%")
# A whole check, on GPUs that are as small as can be.
TINY_CHECK = ("check", "--duration", 0.5, "--size", 8, "--mem", "64KiB")

# A healthy card that has them all, by their keys in a script and in the telemetry alike.
EVERY_SENSOR = {
    "temperature_c": 66, "memory_temperature_c": 77, "power_w": 612.5, "power_limit_w": 700,
    "energy_j": 123456789.5, "sm_clock_mhz": 1755, "clock_reasons": 4, "utilization_percent": 99,
    "sm_activity_percent": 97.5, "tensor_activity_percent": 88.5, "memory_used_bytes": 5 * GIB,
    "fan_percent": 55, "ecc_corrected": 7, "ecc_uncorrected": 0, "remapped_rows": 3,
    "remap_pending": 0, "remap_failed": 0, "pcie_generation": 4, "pcie_lanes": 16,
    "pcie_replays": 11, "nvlink_errors": 13, "other_processes": 0,
}

needs_kernels = unittest.skipIf(
    "CPU-only" in harness.run("--version").out, "this build has no GPU kernels"
)
needs_two_cores = unittest.skipIf(len(CORES) < 2, "this process may use only one core")
# Bytes 18 and 19 of an ELF header (e_machine) name the processor.
_is_emulated = Path(sys.executable).read_bytes()[18:20] != harness.PROGRAM.read_bytes()[18:20]
needs_native_standin = unittest.skipIf(_is_emulated, "the host's programs cannot load the stand-in")
needs_subreaper = unittest.skipIf(_is_emulated, "qemu-user refuses PR_SET_CHILD_SUBREAPER")

_scratch = tempfile.TemporaryDirectory(prefix="gpukiln-test-")


def new_folder():
    return Path(tempfile.mkdtemp(dir=_scratch.name))


def uuid(index):
    return f"GPU-{index:08x}-aaaa-bbbb-cccc-dddddddddddd"


def mig_uuid(index):
    return f"MIG-{index:08x}-eeee-bbbb-cccc-dddddddddddd"


def pci(index):
    return f"0000:{0x10 + index:02x}:00.0"


def meminfo(total, available):
    return {"proc/meminfo": f"MemTotal: {total // KIB} kB\nMemAvailable: {available // KIB} kB\n"}


class Machine:
    """Stand-in GPUs, and `files` in place of /proc and /sys. ../standin/README.md has the keys of
    a GPU and of the scenario. `cuda`, `nvml` and `cublas` name stand-ins, or are None for none.
    `nccl` is the scenario of that stand-in, or None."""

    def __init__(
        self, *gpus, cuda="cuda", nvml="nvml", cublas=None, nccl=None, files=None, env=None,
        **scenario
    ):
        self.folder = new_folder()
        self.log = self.folder / "calls"
        self.log.touch()
        for path, text in {**meminfo(4 * GIB, 2 * GIB), **(files or {})}.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)
        # An empty file ends the loader's search, which would otherwise find a real driver.
        for library in LIBRARIES:
            (self.folder / library).touch()
        names = (cuda, nvml, cublas, nccl is not None and "nccl")
        libraries = [harness.BUILD / "standin" / each for each in names if each]
        self.env = {
            "LD_LIBRARY_PATH": ":".join(map(str, [*libraries, self.folder])),
            "GPUKILN_SYSROOT": str(self.folder),
            "STANDIN": json.dumps({"gpus": gpus, "log": str(self.log), **scenario}),
            **({} if nccl is None else {
                "STANDIN_NCCL": json.dumps(nccl), "TMPDIR": str(self.folder), **ONLY_LOOPBACK}),
            **(env or {}),
        }

    def run(self, *arguments, **options):
        return harness.run(*arguments, env=self.env, **options)

    def burn(self, *arguments, **options):
        return harness.run_json("burn", *ANY_SPEED, *arguments, env=self.env, **options)

    def check(self, *arguments):
        return harness.run_json(*TINY_CHECK, *ANY_SPEED, *arguments, env=self.env)

    def monitor(self, *arguments, **options):
        return harness.run("monitor", "--json", "-", *arguments, env=self.env, **options)

    def info(self, *arguments):
        return harness.run_json("info", *arguments, env=self.env)

    @contextlib.contextmanager
    def running(self, *arguments, **options):
        """A run that is killed if the test leaves it behind."""
        run = harness.Run(*arguments, env=self.env, **options)
        with run.process:
            try:
                yield run
            finally:
                run.process.kill()

    def burning(self, *arguments, **options):
        return self.running("burn", *ANY_SPEED, *arguments, "--json", "-", **options)

    def calls(self, name):
        """The process and the GPU of each call so far to this function or kernel, in order."""
        lines = (line.split() for line in self.log.read_text().splitlines())
        return [(int(words[0]), int(words[1])) for words in lines if words[2:] == [name]]

    def await_verified_work(self, gpu=0):
        """With two batches in flight, the first has been judged before the third ends."""
        wait_until(lambda: sum(each == gpu for _, each in self.calls("cuEventElapsedTime")) >= 3)


def reading(**sensors):
    """A GPU whose sensors follow these scripts, and whose burn leaves the host nearly idle.
    It has one SM, so that however few products a busy host allows, they reach them all."""
    return {"sensors": sensors, "launch_seconds": 0.005, "sms": 1}


def tiny(keys=None, **sensors):
    """A GPU for Machine.check()."""
    return {"memory_mib": 1, "sms": 1, "launch_seconds": 0.002, "sensors": sensors, **(keys or {})}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the awaited event never came"
        time.sleep(0.01)


def read_until(descriptor, text):
    """All that comes from the descriptor, up to the read that brings `text`."""
    deadline = time.monotonic() + PATIENCE
    seen = b""
    while text.encode() not in seen:
        ready = select.select([descriptor], [], [], max(0, deadline - time.monotonic()))[0]
        more = os.read(descriptor, 65536) if ready else b""
        assert more, f"{text!r} never came, only {seen!r}"
        seen += more
    return seen.decode(errors="replace")


def await_progress(run, text):
    return read_until(run.process.stderr.fileno(), text)


def verdicts(run):
    return [device["verdict"] for device in run.document["devices"]]


def ids(run):
    return [device["id"] for device in run.document["devices"]]


def samples_so_far(path, device):
    """A device's rows in a --csv file that may still grow. Its last line may be unfinished."""
    lines = path.read_text().splitlines()[:-1] if path.exists() else []
    return [row for row in csv.DictReader(lines) if row["device"] == device]


def codes(run):
    return [finding["code"] for finding in run.document["findings"]]


def codes_by_device(run):
    findings = run.document["findings"]
    return [[each["code"] for each in findings if each["device"] == id] for id in ids(run)]


def only_finding(run, code):
    found = run.findings(code)
    assert len(found) == 1, f"not exactly one {code}: {run.document['findings']}"
    return found[0]
