"""balance on the first visible GPU, and on shares of it."""

import shutil
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, FAIL, PASS, run, run_json

SHARES = "0@66%,0@33%"
EXAMPLE = BUILD / "examples" / "feed_whichever_is_idle"
CHECKPOINT = Path(__file__).parents[1] / "e2e" / "checkpoints" / "fold-5.v1"


def balance(devices, *arguments):
    return run_json("balance", "--device", devices, *arguments)


def life(devices, *arguments):
    return balance(devices, "--workload", "life", *arguments)


def metrics(finished):
    return [row["metrics"] for row in finished.document["results"]]


def together(*calls):
    with ThreadPoolExecutor() as pool:
        return [future.result() for future in [pool.submit(*call) for call in calls]]


class Balance(unittest.TestCase):
    def test_the_larger_share_does_more_and_every_item_counts(self):
        large, small, cpu, job = metrics(
            balance(f"{SHARES},cpu@1", "--duration", "0.2s").expect(PASS)
        )
        self.assertTrue(large["items"] > small["items"] > cpu["items"] > 0)
        self.assertEqual(large["items"] + small["items"] + cpu["items"], job["items"])

    def test_the_large_table_is_the_one_that_the_cpu_gives(self):
        job = metrics(life("0", "--grid", 7).expect(PASS))[-1]
        self.assertEqual((job["set_bits"], job["symmetries_verified"]), (5199391518, True))
        self.assertTrue(job["known_answer_verified"])

    def test_both_methods_give_the_known_answers_even_if_a_share_is_faulty(self):
        with tempfile.TemporaryDirectory() as folder:
            folded, enumerated = Path(folder, "folded"), Path(folder, "enumerated")
            runs = together(
                (life, "0", "--grid", 5),
                (life, SHARES, "--inject", "flip", "--output", folded),
                (life, "0", "--method", "enumerate", "--output", enumerated),
            )
            for each, status in zip(runs, (PASS, FAIL, PASS)):
                self.assertTrue(metrics(each.expect(status))[-1]["known_answer_verified"])
            self.assertEqual(folded.read_bytes(), enumerated.read_bytes())

    def test_a_checkpoint_that_the_cpu_began_is_finished(self):
        with tempfile.TemporaryDirectory() as folder:
            checkpoint = shutil.copy(CHECKPOINT, folder)
            job = metrics(life("0", "--grid", 5, "--checkpoint", checkpoint).expect(PASS))[-1]
            self.assertTrue(job["items"] > 0 and job["items_resumed"] > 0, job)
            self.assertTrue(job["known_answer_verified"])

    @unittest.skipUnless(EXAMPLE.exists(), "the examples were not built")
    def test_a_programs_own_launches_run_in_the_streams(self):
        lists = ("0", f"{SHARES},cpu@1")
        for each in together(*[(lambda on: run(on, 10**6, program=EXAMPLE), on) for on in lists]):
            self.assertIn("1000000 numbers take 131434424 steps", each.expect(PASS).out)
