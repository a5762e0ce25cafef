"""What only a real GPU can show. These tests use the first visible one, and fail without one."""

import functools
import shutil
import signal
import statistics
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import ERROR, FAIL, INCOMPLETE, PASS, Run, run_json


@functools.lru_cache
def gpu():
    return run_json("info", "--device", 0).expect(PASS).document["devices"][0]


def own_engines():
    return ["tuned"] * (gpu()["compute_capability"] == "9.0") + ["portable"]


@functools.lru_cache
def engines():
    """With cuBLAS, if the machine has it."""
    trial = burn("--engine", "cublas", "--size", 1, "--iterations", 1)
    return own_engines() + ["cublas"] * (not trial.findings("no-cublas"))


def in_every_precision(engine, size, *arguments):
    """Enough products for a vote, and for every SM to get a tile."""
    count = 30 if size > 2000 else 300 if size >= 1000 else 1500
    return ("--dtype=all", "--engine", engine, "--size", size, "--iterations", count, *arguments)


def burn(*arguments):
    return run_json("burn", "--device", 0, *arguments)


def burn_all(cases):
    """Runs several at a time, which also makes the GPU switch between them in mid-kernel."""
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda arguments: burn(*arguments), cases))


def start_long_burn():
    run = Run("burn", "--device", 0, "--duration", "10m", "--json", "-")
    assert any("verified" in line for line in run.process.stderr), "it never reported progress"
    return run


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Results(unittest.TestCase):
    def rows_of(self, run, status):
        rows = run.expect(status).document["results"]
        self.assertLessEqual({"fp32", "fp64"}, {row["params"]["dtype"] for row in rows})
        return rows

    def test_every_kernel_passes_at_awkward_sizes(self):
        sizes = (1, 100, 1000, 1185, 2049)
        for run in burn_all(in_every_precision(each, size) for each in engines() for size in sizes):
            with self.subTest(run.process.args):
                for row in self.rows_of(run, PASS):
                    metrics, params = row["metrics"], row["params"]
                    self.assertEqual(metrics["products_verified"], params["iterations"])
                    # The smaller have too few tiles to be sure.
                    if params["size"] >= 1000 and params["engine"] != "cublas":
                        self.assertEqual(metrics["units_verified"], gpu()["units"])

    def test_each_data_fault_is_caught_in_each_precision(self):
        unit = gpu()["units"] // 7
        cases = [
            (engine, size, kind)
            for engine in engines()
            for size in ((2049,) if engine == "cublas" else (1, 100, 2049))
            for kind in ("flip", "nan", "stale", "constant")
        ]
        runs = burn_all(
            in_every_precision(engine, size, "--inject", f"{kind},unit={unit}")
            for engine, size, kind in cases
        )
        for (engine, _, kind), run in zip(cases, runs):
            with self.subTest(run.process.args):
                is_hidden = engine == "cublas" and kind != "stale"
                named = [] if is_hidden or kind == "constant" else [unit]
                for row in self.rows_of(run, FAIL):
                    self.assertEqual((row["verdict"], row["faulty_units"]), ("FAIL", named), row)
                    self.assertTrue(kind == "constant" or row["metrics"]["wrong_tiles"] == 1, row)

    def test_faults_in_a_voted_round_of_the_default_burn_name_their_sm(self):
        unit = gpu()["units"] - 1
        for run in burn_all(
            ("--duration", 1, "--inject", f"{kind},unit={unit},after=0.1")
            for kind in ("flip", "nan", "stale")
        ):
            with self.subTest(run.process.args):
                self.assertEqual(run.expect(FAIL).row["faulty_units"], [unit])
                self.assertEqual(run.metrics["wrong_tiles"], 1)

    def test_exact_rounds_of_a_large_size_raise_no_alarm(self):
        for run in burn_all(
            ("--dtype=all", "--engine", each, "--size", 16384, "--iterations", 1, "--timeout", 60)
            for each in engines()
        ):
            with self.subTest(run.process.args):
                self.rows_of(run, PASS)

    def test_a_hung_or_dead_worker_is_reported(self):
        hung, dead = burn_all(("--inject", kind, "--timeout", 4) for kind in ("hang", "crash"))
        self.assertTrue(hung.expect(FAIL).findings("hung"))
        self.assertTrue(dead.expect(ERROR).findings("worker-died"))


class Modes(unittest.TestCase):
    def test_results_are_kept_in_most_of_the_memory(self):
        metrics = burn("--mem", "90%").expect(PASS).metrics
        self.assertGreater(metrics["bytes_tested"], 0.5 * gpu()["memory_bytes"])
        self.assertEqual(metrics["products_verified"], metrics["products"])

    def test_an_enforced_duration_ends_within_one_product(self):
        metrics = burn("--enforced-duration", 1.5).expect(PASS).metrics
        product = metrics["seconds"] / metrics["products"]
        self.assertAlmostEqual(metrics["seconds"], 1.5, delta=product)

    def test_a_duty_cycle_shows_in_the_utilisation(self):
        metrics = burn("--load", "40%", "--duration", 6).expect(PASS).metrics
        self.assertAlmostEqual(metrics["utilization_mean_percent"], 40, delta=5)
        print({key: metrics[key] for key in ("utilization_mean_percent", "power_mean_w")})
        # Samples that kept step with the cycle would see only its work, or only its rests.
        self.assertTrue(0.3 < metrics["power_mean_w"] / metrics["power_limit_w"] < 0.8, metrics)

    def test_short_pulses_keep_their_shape(self):
        metrics = burn("--pulse", "10ms:10ms", "--duration", 2).expect(PASS).metrics
        self.assertAlmostEqual(metrics["busy_percent"], 50, delta=8)
        self.assertGreater(metrics["batches"], 90)

    def test_a_ramp_rises(self):
        run = burn("--ramp", "--duration", 4).expect(PASS)
        self.assertAlmostEqual(run.metrics["busy_percent"], 55, delta=8)
        power = [each for each in run.document["telemetry"][0]["power_w"] if each]
        self.assertLess(statistics.mean(power[5:15]), statistics.mean(power[-12:-2]))

    def test_an_approximate_duration_comes_close(self):
        metrics = burn("--approx-duration", 2).expect(PASS).metrics
        self.assertAlmostEqual(metrics["seconds"], 2, delta=0.3)

    def test_it_stands_in_for_gpu_burn(self):
        run = Run("gpu-burn", "-i", 0, "-tc", "-m", 4096, 1).finish().expect(PASS)
        self.assertRegex(run.out, r"(?s)using FLOATS.*Tested 1 GPUs:\s+GPU 0: OK")

    def test_a_size_that_cannot_fit_is_refused(self):
        run = burn("--size", 250_000).expect(ERROR)
        self.assertTrue(run.findings("out-of-memory"))
        self.assertEqual(run.document["results"], [])


class Endings(unittest.TestCase):
    def test_an_interrupted_burn_reports_with_its_sensors(self):
        run = start_long_burn()
        run.process.send_signal(signal.SIGINT)
        metrics = run.finish(timeout=2).expect(INCOMPLETE).metrics
        self.assertGreater(metrics["products_verified"], 0)
        for key in ("temperature_max_c", "power_mean_w", "sm_clock_mean_mhz"):
            self.assertGreater(metrics[key], 0, key)

    def test_a_killed_burn_leaves_no_worker(self):
        run = start_long_burn()
        workers = run.workers()
        self.assertTrue(workers)
        run.process.kill()
        run.finish()
        deadline = time.monotonic() + 10
        while any(map(is_running, workers)) and time.monotonic() < deadline:
            time.sleep(0.02)
        self.assertEqual([pid for pid in workers if is_running(pid)], [])


class Info(unittest.TestCase):
    @unittest.skipUnless(shutil.which("nvidia-smi"), "there is no nvidia-smi to compare with")
    def test_it_agrees_with_nvidia_smi(self):
        card = gpu()["mig_parent"] or gpu()["uuid"]
        query = "--query-gpu=pci.bus_id,compute_cap,clocks.max.memory,pcie.link.width.max"
        answer = subprocess.check_output(
            ["nvidia-smi", "-i", card, query, "--format=csv,noheader,nounits"], text=True
        )
        pci, capability, memory_clock, lanes = answer.strip().split(", ")
        self.assertTrue(pci.lower().endswith(gpu()["pci"]), pci)
        self.assertEqual(gpu()["compute_capability"], capability)
        self.assertEqual(gpu()["memory_clock_mhz"], int(memory_clock))
        self.assertEqual(gpu()["link"]["max_lanes"], int(lanes))
