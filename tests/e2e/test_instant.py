"""`check --instant`, which runs between two jobs."""

import unittest

import harness
from harness import FAIL, INCOMPLETE, PASS, USAGE
from machines import (
    ANY_SPEED, CORES, GIB, MIB, Machine, codes, meminfo, needs_kernels, only_finding, tiny, verdicts
)

INSTANT = ("check", "--instant", "--size", 8, *ANY_SPEED)
POWER_BRAKE = 0x80


def instant(machine, *words):
    return harness.run_json(*INSTANT, *words, env=machine.env)


def rows(run, test):
    return [row for row in run.document["results"] if row["test"] == test]


def burn_times(run, device):
    return sorted(row["params"]["duration_s"] for row in rows(run, "burn")
                  if row["device"] == device)


@needs_kernels
class Coverage(unittest.TestCase):
    def test_it_runs_each_test_once_and_nothing_between_gpus(self):
        run = instant(Machine(tiny({"sms": 2}), tiny({"sms": 2}), nccl={})).expect(PASS)
        self.assertEqual(codes(run), [])
        self.assertEqual([row["test"] for row in run.document["results"]
                          if row["device"] == "0" and row["test"] != "bandwidth"],
                         ["burn", "smtest", "memtest", "transfers"])
        self.assertEqual({row["params"]["direction"] for row in rows(run, "bandwidth")},
                         {"h2d", "d2h"})
        for row in rows(run, "burn") + rows(run, "smtest"):
            self.assertEqual(row["metrics"]["units_verified"], 2)

    def test_its_pass_says_what_it_covered(self):
        text = " ".join(Machine(tiny(), tiny()).run(*INSTANT).expect(PASS).out.split())
        self.assertRegex(text, r"PASS covers GPUs 0.1: every product, \d+ kinds of instruction, 3 "
                               r"patterns over \d+% of the memory, every copy, and 0 of 2 paths")
        self.assertRegex(text, r"Full load lasted [\d.]+ s, which shows no fault that needs heat")

    def test_a_wrong_sm_word_or_copy_fails_its_gpu(self):
        machine = Machine(tiny(), tiny({"bad_sm": 0}), tiny({"stuck_bit": 77}),
                          tiny({"corrupts": "h2d", "corrupts_every": 23}),
                          tiny({"sms": 3, "instructions": {"kind": "special", "sm": 1}}))
        self.assertEqual(verdicts(instant(machine).expect(FAIL)), ["PASS"] + ["FAIL"] * 4)

    def test_the_standing_state_and_the_count_of_gpus_are_judged(self):
        run = instant(Machine(tiny(remap_failed=1)), "--expect-gpus", 2).expect(FAIL)
        self.assertLessEqual({"remap-failed", "too-few-gpus"}, set(codes(run)))


@needs_kernels
class SlowedCards(unittest.TestCase):
    def test_a_card_that_is_slowed_burns_until_the_rules_can_fail_it(self):
        machine = Machine(tiny(sm_clock_mhz=210, power_w=90, clock_reasons=0),
                          tiny(clock_reasons=POWER_BRAKE), tiny(sm_clock_mhz=900))
        run = instant(machine).expect(FAIL)
        self.assertEqual([(each["device"], each["code"]) for each in run.document["findings"]],
                         [("0", "low-clock"), ("1", "hardware-slowdown")])
        self.assertEqual([burn_times(run, device) for device in "012"], [[0.4, 3], [0.4, 3], [0.8]])

    def test_a_dip_that_is_over_gets_the_long_burn_and_still_meets_its_baseline(self):
        machine = Machine(tiny())
        baseline = machine.folder / "good.json"
        machine.run(*INSTANT, "--json", baseline).expect(PASS)
        run = instant(Machine(tiny(clock_reasons=[[POWER_BRAKE, 3], 4])), "--baseline", baseline)
        self.assertEqual(burn_times(run.expect(PASS), "0"), [0.4, 3])
        self.assertIn("brief-slowdown", codes(run))


@needs_kernels
class Speed(unittest.TestCase):
    def test_a_rate_that_is_not_a_measured_one_is_judged_as_in_any_check(self):
        for capability in (80, 90):
            machine = Machine(*[tiny({"capability": capability})] * 2)
            run = instant(machine).expect(PASS)
            self.assertEqual([burn_times(run, device) for device in "01"], [[0.8], [0.8]])

    def test_a_slow_pass_over_the_memory_is_repeated_before_it_is_judged(self):
        with_low_peak = tiny({"memory_clock_mhz": 1, "bus_bits": 1})
        run = instant(Machine(tiny(), with_low_peak)).expect(PASS)
        slow, fast = (row["metrics"] for row in rows(run, "memtest"))
        self.assertGreaterEqual(slow["seconds"], 0.8)
        self.assertEqual(slow["percent_done"], 100)
        self.assertEqual(fast["passes"], 1)

    def test_the_memory_test_says_how_long_the_host_left_the_gpu_idle(self):
        machine = Machine(tiny({"slow": {"cuMemcpyDtoHAsync_v2": {"seconds": 0.02}}}))
        run = harness.run_json("memtest", "--mem", "64KiB", env=machine.env)
        metrics = run.expect(PASS).metrics
        self.assertGreater(metrics["busy_percent"], 0)
        self.assertGreater(metrics["seconds"] * (1 - metrics["busy_percent"] / 100), 0.2)


@needs_kernels
class LeftBehind(unittest.TestCase):
    def test_a_process_or_memory_that_stays_is_incomplete(self):
        machine = Machine(tiny(other_processes=1), tiny(memory_used_bytes=40 * GIB), tiny())
        run = instant(machine).expect(INCOMPLETE)
        self.assertEqual(verdicts(run), ["INCOMPLETE", "INCOMPLETE", "PASS"])
        self.assertIn("the last one left", only_finding(run, "other-tenant")["advice"])
        self.assertIn("40.0 GiB", only_finding(run, "memory-left-behind")["message"])
        self.assertEqual(codes(instant(machine, "--max-tenants", 1).expect(PASS)), [])
        self.assertNotIn("memory-left-behind", codes(machine.check().expect(PASS)))

    def test_what_goes_away_or_belongs_there_passes(self):
        used = 40 * GIB
        machine = Machine(tiny(other_processes=[[1, 4], 0], memory_used_bytes=[[used, 4], 0]),
                          tiny(memory_used_bytes=600 * MIB),
                          tiny({"numa_node": 1}, memory_used_bytes=used),
                          tiny({"drives_display": 1}, memory_used_bytes=2 * GIB))
        self.assertNotIn("memory-left-behind", codes(instant(machine).expect(PASS)))

    def test_windows_has_its_own_use_for_the_memory(self):
        machine = Machine(tiny(memory_used_bytes=2 * GIB), files={"dev/dxg": ""})
        self.assertEqual(codes(instant(machine).expect(PASS)), [])

    def test_the_other_slices_of_a_card_may_be_busy(self):
        machine = Machine(tiny({"mig": "slice", "slice_parts": 7}, other_processes=2,
                               memory_used_bytes=40 * GIB))
        self.assertEqual(verdicts(instant(machine).expect(PASS)), ["PASS"])


class Anywhere(unittest.TestCase):
    def test_it_runs_on_the_cpu(self):
        machine = Machine(files=meminfo(8 * MIB, 2 * MIB))
        run = instant(machine, "--device", "cpu", "--cpus", CORES[0]).expect(PASS)
        self.assertEqual(len(rows(run, "smtest")), 1)

    def test_only_one_option_says_how_long(self):
        for other in ("--quick", "--duration=5"):
            self.assertIn(f"--instant and {other.split('=')[0]} both",
                          Machine().run("--instant", other).expect(USAGE).err)
