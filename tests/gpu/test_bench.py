"""The benchmarks' kernels agree with the reference on a real GPU, with its own rounding."""

import unittest

from harness import FAIL, PASS, run_json

BRIEF = ("--device", 0, "--samples", 2, "--bytes", "1MiB")


def timed(run):
    return [row for row in run.document["results"] if row["test"] == "bench"]


class Bench(unittest.TestCase):
    def test_every_kernel_is_right_in_every_form(self):
        for layout, item in (("realistic", 1024), ("dense", 1000), ("realistic", 7)):
            with self.subTest(layout=layout, item=item):
                run = run_json("bench", *BRIEF, "--dtype", "all", "--dimensions", "all",
                               "--layout", layout, "--work-item-size", item,
                               "--min-particle-number", 100_003).expect(PASS)
                self.assertEqual(len(timed(run)), 5 * 3 * 2 * 2)
                for row in timed(run):
                    limit = 1e-5 if row["params"]["dtype"] == "fp32" else 2e-14
                    self.assertLess(row["metrics"]["max_error"], limit, row["params"])

    def test_data_that_fit_in_the_cache_are_slower_once_it_is_emptied(self):
        count = ("--min-particle-number", 2**17, "--max-particle-number", 2**17)
        hot, cold = (
            timed(run_json("bench", "--device", 0, "--enable-kernel", "drift", "--variant", "cuda",
                           *count, "--cache", state).expect(PASS))[0]["metrics"]
            for state in ("hot", "cold")
        )
        self.assertTrue(hot["fits_in_cache"])
        self.assertGreater(cold["median_s"], hot["median_s"])

    def test_a_flipped_bit_costs_that_variant_its_timing(self):
        run = run_json("bench", *BRIEF, "--enable-kernel", "force", "--min-particle-number", 5000,
                       "--max-particle-number", 5000, "--inject", "flip").expect(FAIL)
        self.assertEqual(
            [(row["verdict"], row["metrics"]["median_s"] is None) for row in timed(run)],
            [("FAIL", True), ("PASS", False)],
        )
