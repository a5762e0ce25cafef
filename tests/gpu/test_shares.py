"""Shares of a real GPU: green contexts, the pace, a program's own launches, and MPS."""

import json
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, FAIL, PASS, PROGRAM, run, run_json

EXAMPLE = BUILD / "examples" / "kernels_on_shares"


def share(*arguments):
    return run_json("share", "--device", 0, "--duration", "50ms", *arguments)


class Shares(unittest.TestCase):
    def test_eight_shares_are_exact_and_independent(self):
        *shares, total = share("--parts", 8).expect(PASS).document["results"]
        sms = [sm for each in shares for sm in each["observed_units"]]
        self.assertEqual((len(sms), len(set(sms))), (total["metrics"]["units_granted"],) * 2)
        self.assertLess(total["metrics"]["slowdown"], 1.1)

    def test_the_pace_divides_the_bandwidth(self):
        paced = share("--parts", 3, "--workload", "vector-add", "--pace").expect(PASS)
        total = paced.document["results"][-1]["metrics"]
        self.assertLess(total["slowdown"], 1.1)
        self.assertTrue(80 < total["percent_of_whole"] < 100, total)

    def test_a_burn_names_an_sm_of_the_share_with_the_fault(self):
        arguments = ("--size", 2048, "--iterations", 30, "--inject", "flip,device=1")
        burn = run_json("burn", "--device", "0@50%,0@25%", *arguments).expect(FAIL)
        rows = burn.document["results"]
        self.assertEqual([len(row["faulty_units"]) for row in rows], [0, 1])
        self.assertEqual(rows[0]["verdict"], "PASS")

    def test_a_share_tests_memory_and_times_kernels(self):
        memtest = run_json("memtest", "--device", "0@25%", "--mem", "1GiB").expect(PASS)
        self.assertEqual(memtest.metrics["bytes_tested"], 2**30)
        rates = [
            row["metrics"]["tflops"]
            for device in ("0@25%", "0@50%")
            for row in run_json("bench", "--device", device, "--enable-kernel", "fma",
                                "--dtype", "fp32").expect(PASS).document["results"]
            if row["params"].get("kernel") == "fma"
        ]
        self.assertAlmostEqual(rates[1] / rates[0], 2, delta=0.4)

    @unittest.skipUnless(EXAMPLE.exists(), "the examples were not built")
    def test_a_programs_own_launches_stay_in_their_share(self):
        out = run(4, program=EXAMPLE).expect(PASS).out
        counts = [set(each) for each in re.findall(r"(\d+) SMs granted, (\d+) .*, (\d+) by", out)]
        self.assertEqual([len(each) for each in counts], [1] * 4, out)
        self.assertIn(f"\n{4 * int(counts[0].pop())} SMs in all", out)

    @unittest.skipUnless(shutil.which("nvidia-cuda-mps-control"), "there is no MPS")
    def test_under_mps_each_copy_sees_its_part(self):
        with tempfile.TemporaryDirectory() as folder:
            script = f'"$0" share --parts 1 --duration 5ms --json {folder}/$GPUKILN_PART'
            arguments = ("--device", 0, "--parts", 2, "--", "sh", "-c", script, PROGRAM)
            outer = run("share", "--json", "-", *arguments, env={"TMPDIR": folder})
            whole = outer.document["results"][0]["params"]["parent_units"]
            self.assertEqual(outer.findings("mps-unused"), [])
            self.assertEqual(sorted(each.name for each in Path(folder).iterdir()), ["0", "1"])
            for each in Path(folder).iterdir():
                granted = json.loads(each.read_text())["results"][0]["metrics"]["units_granted"]
                self.assertAlmostEqual(granted, whole / 2, delta=2)
