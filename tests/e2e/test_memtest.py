"""The memory test finds bad cells, says where they are, and owns up to what it left out."""

import signal
import unittest

import harness
from harness import ERROR, FAIL, INCOMPLETE, PASS, USAGE
from machines import (
    CPU, GIB, KIB, MIB, Machine, await_progress, codes, meminfo, needs_kernels, only_finding,
    verdicts
)

PATTERNS = ["own-address", "random", "block-move", "moving-inversions", "walking-bits", "modulo-20"]
# The stand-in's kernels are slow. Its cache is a twentieth of its memory.
GPU = {"memory_mib": 1, "sms": 1}
LITTLE = ("--mem", "96KiB")


def memtest(machine, *arguments):
    return harness.run_json("memtest", *arguments, env=machine.env)


class OnTheCpu(unittest.TestCase):
    def test_a_pass_runs_every_pattern_over_what_was_asked_for(self):
        run = memtest(Machine(), *CPU, "--mem", "1MiB").expect(PASS)
        self.assertEqual((run.row["test"], run.row["params"]["patterns"]), ("memtest", PATTERNS))
        self.assertEqual(
            [run.metrics[key] for key in ("bytes_tested", "errors", "passes", "patterns_done")],
            [MIB, 0, 1, 6],
        )
        self.assertAlmostEqual(run.metrics["coverage_percent"], 100 * MIB / (4 * GIB), places=2)
        self.assertGreater(run.metrics["gb_per_s"], 0)

    def test_it_ends_by_passes_or_by_time_but_not_by_both(self):
        machine = Machine()
        self.assertEqual(memtest(machine, *CPU, *LITTLE, "--passes", 3).metrics["passes"], 3)
        timed = memtest(machine, *CPU, *LITTLE, "--duration", 0.3).expect(PASS)
        self.assertGreaterEqual(timed.metrics["seconds"], 0.3)
        machine.run("memtest", "--passes", 1, "--duration", 1).expect(USAGE)

    def test_the_default_leaves_the_host_room_to_live(self):
        run = memtest(Machine(files=meminfo(64 * MIB, 8 * MIB)), *CPU).expect(PASS)
        self.assertTrue(6 * MIB <= run.metrics["bytes_tested"] <= 7 * MIB, run.metrics)

    def test_time_that_ends_before_one_pattern_is_incomplete(self):
        run = memtest(Machine(), *CPU, "--mem", "64MiB", "--duration", "1ms").expect(INCOMPLETE)
        self.assertEqual(codes(run), ["memory-not-covered"])

    def test_an_interrupted_test_is_incomplete_and_keeps_its_count(self):
        words = ("memtest", *CPU, "--mem", "1MiB", "--duration", "10m", "--json", "-")
        with Machine().running(*words) as run:
            await_progress(run, "GB/s")
            run.process.send_signal(signal.SIGINT)
            run.finish().expect(INCOMPLETE)
        self.assertEqual((codes(run), run.metrics["bytes_tested"]), (["interrupted"], MIB))

    def test_more_than_there_is_is_refused(self):
        run = memtest(Machine(), *CPU, "--mem", "1TiB").expect(ERROR)
        self.assertEqual((codes(run), run.document["results"]), (["out-of-memory"], []))


class InjectedFaults(unittest.TestCase):
    def check_each_kind(self, machine, *device):
        for kind, errors in (("flip", 1), ("nan", 1), ("stale", None), ("constant", None)):
            with self.subTest(kind):
                run = memtest(machine, *device, *LITTLE, "--inject", kind).expect(FAIL)
                self.assertEqual(codes(run), ["memory-error", "injected"])
                self.assertLess(run.row["first_errors"][0]["offset"], 16)
                self.assertEqual(run.metrics["errors"], errors or max(run.metrics["errors"], 1))

    def test_on_the_cpu(self):
        self.check_each_kind(Machine(), *CPU)

    @needs_kernels
    def test_on_a_gpu(self):
        self.check_each_kind(Machine(GPU))

    def test_a_hang_and_a_crash(self):
        words = (*CPU, *LITTLE, "--timeout", 1, "--inject")
        self.assertIn("hung", codes(memtest(Machine(), *words, "hang").expect(FAIL)))
        self.assertIn("worker-died", codes(memtest(Machine(), *words, "crash").expect(ERROR)))


@needs_kernels
class OnGpus(unittest.TestCase):
    def test_a_region_larger_than_the_cache_is_prefetched_only_within_its_bounds(self):
        run = memtest(Machine({"memory_mib": 6, "sms": 1}), "--mem", "332KiB").expect(PASS)
        self.assertEqual(run.metrics["bytes_tested"], 332 * KIB)

    def test_a_stuck_bit_is_named_and_the_other_gpu_passes(self):
        byte, bit = 40_003, 5
        machine = Machine({"memory_mib": 1}, {"memory_mib": 1, "stuck_bit": 8 * byte + bit})
        run = memtest(machine, "--mem", "300KiB").expect(FAIL)
        self.assertEqual(verdicts(run), ["PASS", "FAIL"])
        row = run.document["results"][1]
        position = byte % 8 * 8 + bit
        first = row["first_errors"][0]
        self.assertEqual(first["offset"], byte // 8 * 8)
        self.assertEqual(int(first["expected"], 16) ^ int(first["actual"], 16), 1 << position)
        self.assertEqual(
            {place: count for place, count in enumerate(row["bad_bits"]) if count},
            {position: row["metrics"]["errors"]},
        )

    def test_an_sm_that_misreads_is_named_and_a_bad_cell_names_none(self):
        for fault, units in (({"misreading_sm": 2}, [2]), ({"stuck_bit": 8 * 40_003}, [])):
            with self.subTest(fault):
                run = memtest(Machine({"memory_mib": 1, **fault}), "--mem", "300KiB").expect(FAIL)
                self.assertEqual(run.row["faulty_units"], units)
                self.assertEqual("SM 2 misreads" in only_finding(run, "memory-error")["message"],
                                 bool(units))

    def test_the_summary_shows_the_places_and_the_bits(self):
        machine = Machine({"memory_mib": 1, "stuck_bit": 8 * 40_003 + 5})
        text = machine.run("memtest", "--mem", "300KiB").expect(FAIL).out
        self.assertRegex(text, r"0x0+9c40 0x0+9c40 0x0+20009c40 own-address")
        self.assertRegex(text, r"bit 29 +\d+ #{40}")

    def test_two_addresses_of_one_cell_fail_the_first_pattern(self):
        machine = Machine({"memory_mib": 1, "aliased_byte": 64 * KIB})
        run = memtest(machine, "--mem", "300KiB").expect(FAIL)
        self.assertEqual(run.row["first_errors"][0]["pattern"], "own-address")

    def test_memory_that_others_hold_is_not_passed(self):
        for amount in ((), ("--mem", "4MiB")):
            with self.subTest(amount):
                machine = Machine({"memory_mib": 10, "free_mib": 1})
                run = memtest(machine, *amount).expect(INCOMPLETE)
                self.assertEqual(codes(run), ["memory-not-covered"])
                self.assertTrue(0 < run.metrics["coverage_percent"] < 10, run.metrics)

    def test_an_integrated_gpu_takes_a_modest_part_of_the_hosts_memory(self):
        machine = Machine({**GPU, "integrated": True}, files=meminfo(GIB, 512 * KIB))
        self.assertEqual(memtest(machine).expect(PASS).metrics["bytes_tested"], 128 * KIB)

    def test_an_allocation_that_fails_is_no_pass(self):
        machine = Machine({"fail": {"cuMemAlloc_v2": {"status": 2, "after": 2}}})
        self.assertEqual(codes(memtest(machine, *LITTLE).expect(ERROR)), ["out-of-memory"])

    def test_a_sweep_that_does_nothing_is_found(self):
        for after in (0, 9):
            with self.subTest(after):
                machine = Machine({**GPU, "drop": {"sweep_memory": {"after": after}}})
                run = memtest(machine, *LITTLE)
                self.assertIn("dropped-work", codes(run.expect(FAIL)))

    def test_a_checker_that_misses_the_planted_fault_fails(self):
        run = memtest(Machine({**GPU, "drop": {"inject_fault": {}}}), *LITTLE).expect(FAIL)
        self.assertEqual(codes(run), ["checker-dead"])

    def test_memory_that_was_never_read_has_no_count_of_wrong_words(self):
        machine = Machine({**GPU, "drop": {"inject_fault": {}}})
        text = machine.run("memtest", *LITTLE).expect(FAIL).out
        self.assertIn("memtest  FAIL  no pattern was verified\n", text)

    def test_a_sweep_that_never_ends_is_a_hang_in_a_named_pattern(self):
        run = memtest(Machine({**GPU, "stall": 9}), *LITTLE, "--timeout", 1).expect(FAIL)
        self.assertIn("own-address", only_finding(run, "hung")["message"])
