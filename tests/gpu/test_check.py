"""The main job on the first visible GPU."""

import unittest

from harness import PASS, run_json


class Check(unittest.TestCase):
    def test_a_quick_check_passes_and_holds_its_figures_against_the_peaks(self):
        run = run_json("check", "--quick", "--device", 0, "--expect-gpus", 1).expect(PASS)
        judged = [row for row in run.document["results"] if "expected" in row]
        self.assertEqual({row["test"] for row in judged}, {"burn", "memtest", "bandwidth"})
        self.assertFalse([row for row in judged if row["expected"]["is_slow"]])
        # The first of the copies follows the memory test, whose memory the driver then clears.
        engine, kernel = (row["metrics"]["gb_per_s"] for row in run.document["results"]
                          if row["params"].get("direction") == "h2d")
        self.assertGreater(engine, 0.75 * kernel)

    def test_an_instant_check_passes_with_no_finding_and_reaches_every_sm(self):
        run = run_json("check", "--instant", "--device", 0).expect(PASS)
        self.assertEqual(run.document["findings"], [])
        verified = {row["metrics"]["units_verified"] for row in run.document["results"]
                    if row["test"] in ("burn", "smtest")}
        self.assertEqual(verified, {run.document["devices"][0]["units"]})
