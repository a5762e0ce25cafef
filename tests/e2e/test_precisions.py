"""Several precisions in one run."""

import signal
import unittest

import harness
from harness import ERROR, FAIL, INCOMPLETE, PASS, USAGE
from machines import BRIEF, CPU, DTYPES, ENDLESS, SMALL, Machine
from machines import await_progress, codes, needs_kernels, only_finding


def rows(run):
    return [(row["params"]["dtype"], row["verdict"]) for row in run.document["results"]]


class OnTheCpu(unittest.TestCase):
    def burn(self, *arguments):
        return Machine().burn(*CPU, *BRIEF, *arguments)

    def test_a_list_runs_in_the_order_given(self):
        for words in (["FP64, float32"], ["fp64", "--dtype", "fp32"], ["double,fp32,fp64"]):
            with self.subTest(words):
                run = self.burn("--dtype", *words).expect(PASS)
                self.assertEqual(rows(run), [("fp64", "PASS"), ("fp32", "PASS")])
                for row in run.document["results"]:
                    self.assertEqual(row["metrics"]["products_verified"], 40)
                self.assertEqual(run.err.count("products verified"), 2)

    def test_all_skips_what_the_device_lacks(self):
        run = self.burn("--dtype", "ALL").expect(PASS)
        self.assertEqual(rows(run), [("fp32", "PASS"), ("fp64", "PASS")])
        self.assertIn("bf16", only_finding(run, "dtype-skipped")["message"])

    def test_one_that_is_named_and_lacking_stops_the_whole_list(self):
        run = self.burn("--dtype", "fp32,fp8").expect(ERROR)
        self.assertEqual((codes(run), rows(run)), (["unsupported-dtype"], []))

    def test_a_wrong_entry_is_named(self):
        self.assertIn("'fp33'", self.burn("--dtype", "fp32,fp33").expect(USAGE).err)

    def test_a_fault_is_injected_into_each(self):
        run = self.burn("--dtype", "all", "--inject", "nan").expect(FAIL)
        self.assertEqual([each["dtype"] for each in run.findings("wrong-result")], ["fp32", "fp64"])

    def test_a_device_that_lost_its_worker_gets_no_other(self):
        run = self.burn("--dtype", "all", "--inject", "crash").expect(ERROR)
        self.assertEqual(rows(run), [("fp32", "ERROR"), ("fp64", "INCOMPLETE")])

    def test_only_check_divides_its_time(self):
        for command, seconds in (("check", 4.225), ("burn", 60)):
            run = harness.run_json(command, *CPU, *SMALL, "--dtype", "all", "--inject", "crash")
            self.assertEqual(run.document["results"][1]["params"]["duration_s"], seconds)

    def test_an_interruption_leaves_the_later_ones_untested(self):
        with Machine().burning(*CPU, *ENDLESS, "--dtype", "all") as run:
            await_progress(run, "verified")
            run.process.send_signal(signal.SIGINT)
            run.finish().expect(INCOMPLETE)
        products = [row["metrics"]["products"] for row in run.document["results"]]
        self.assertTrue(products[0] > 0 and products[1] == 0, products)


@needs_kernels
class OnGpus(unittest.TestCase):
    def test_all_skips_what_the_card_lacks(self):
        run = Machine({"capability": 80}).burn(*SMALL, "--iterations", 3, "--dtype", "all")
        expected = [(each, "PASS") for each in DTYPES if each != "fp8"]
        self.assertEqual(rows(run.expect(PASS)), expected)
        self.assertRegex(only_finding(run, "dtype-skipped")["message"], r": fp8\.$")

    def test_tc_is_tf32_or_else_the_hottest(self):
        machine = Machine({}, {"capability": 75, "name": "Tesla T4"})
        run = machine.burn(*BRIEF, "--dtype", "TC").expect(PASS)
        self.assertEqual(rows(run), [("tf32", "PASS"), ("fp16", "PASS")])

    def test_a_card_can_be_broken_in_one_precision(self):
        machine = Machine({"drop": {"mma_fp64": {}}})
        run = machine.burn(*BRIEF, "--dtype", "fp32,fp64,bf16").expect(FAIL)
        self.assertEqual(rows(run), [("fp32", "PASS"), ("fp64", "FAIL"), ("bf16", "PASS")])
        self.assertEqual(only_finding(run, "dropped-work")["dtype"], "fp64")
        self.assertEqual(len(run.document["telemetry"]), 1)

    def test_serial_finishes_a_device_before_it_starts_the_next(self):
        machine = Machine({}, {})
        machine.burn(*BRIEF, "--dtype", "fp32,fp64", "--serial").expect(PASS)
        self.assertEqual([gpu for _, gpu in machine.calls("cuStreamCreate")], [0, 0, 1, 1])
