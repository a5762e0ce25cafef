"""The main job: its steps, its screen, and its judgement of speed."""

import json
import unittest

import harness
from harness import ERROR, FAIL, INCOMPLETE, PASS, USAGE
from machines import (
    CPU, MIB, Machine, codes, meminfo, needs_kernels, new_folder, only_finding, verdicts
)
from timeouts import ample_seconds

GPU = {"memory_mib": 1, "sms": 1}
LITTLE_MEMORY = meminfo(8 * MIB, 2 * MIB)
BRIEF = ("--size", 64, "--duration", 0.1)
# On a loaded host, the delays of slow() add up to more than the usual limit.
PATIENT = ("--timeout", "10m")
# Long enough to be judged. The launches' own time dwarfs that of the host.
TIMED_BURN = ("--size", 8, "--duration", 0.5, *PATIENT)
TIMED = (*TIMED_BURN, "--mem", "1KiB")
PRODUCT_KERNELS = ("hopper_bf16", "hopper_bf16_paired", "simt_fp32", "mma_bf16")
USUAL = {**GPU, "launch_seconds": 0.002}


def slow():
    """Only its products are slow, so that the other steps do not take long. A loaded host slows the
    other GPUs too, so the delay grows with the load."""
    seconds = 0.1 * ample_seconds(gpus=4)
    return {**USUAL, "slow": {kernel: {"seconds": seconds} for kernel in PRODUCT_KERNELS}}


def check(machine, *words):
    return harness.run_json(*words, env=machine.env)


def rows(run, test):
    return [row for row in run.document["results"] if row["test"] == test]


def speed_findings(run):
    return [(each["device"], each["severity"], each["code"])
            for each in run.document["findings"] if each["code"].startswith("slower")]


@needs_kernels
class Agenda(unittest.TestCase):
    def plan(self, *words, **gpu):
        """The context fails, since only the plan matters here."""
        run = check(Machine(gpu, fail={"cuCtxCreate_v2": {}}), *words)
        return [row["params"] for row in run.document["results"]]

    def burns(self, *words, **gpu):
        return [each["dtype"] + "~" * bool(each["pulse_on_s"])
                for each in self.plan(*words, **gpu) if "dtype" in each]

    def test_each_gpu_burns_all_that_it_has_and_steps_its_load(self):
        self.assertEqual(self.burns(), "bf16 bf16~ fp32 fp64 fp8 int8 tf32 fp16 fp64".split())
        self.assertEqual(self.plan()[8]["kernel"], "simt")
        self.assertEqual(self.burns(capability=75, name="Tesla T4"),
                         "fp16 fp16~ fp32 fp64 int8".split())

    def test_a_short_check_keeps_what_matters_most(self):
        self.assertEqual(self.burns("--quick"), "bf16 bf16~ fp32".split())
        self.assertEqual(len(self.plan("--quick")[4]["patterns"]), 3)
        self.assertEqual(self.plan("--quick")[3]["kinds"], self.plan()[9]["kinds"])
        self.assertEqual(self.burns("--duration", 1), ["bf16"])
        self.assertEqual(self.burns("--duration", 1, "--dtype", "fp8,int8"), ["fp8", "int8"])

    def test_the_steps_add_up_to_the_time(self):
        for words, seconds in (((), 43), (("--duration", "8h"), 8 * 3600)):
            times = [each.get("duration_s") or 0 for each in self.plan(*words)]
            self.assertAlmostEqual(sum(times), seconds, 3)
            self.assertGreater(times[9], 0.3 * seconds)
        self.assertEqual(times[10], 0.8 * 3600)

    def test_smtest_takes_nothing_from_the_burns_of_a_short_check(self):
        burn, smtest = self.plan("--duration", 1.3)[:2]
        self.assertEqual((burn["duration_s"], smtest["duration_s"]), (1.3, 0.7))

    def test_quick_has_no_duration(self):
        self.assertIn("--quick", Machine().run("--quick", "--duration", 5).expect(USAGE).err)


@needs_kernels
class Verdicts(unittest.TestCase):
    def test_with_no_command_it_burns_and_tests_memory_and_links(self):
        run = check(Machine(GPU, GPU), *BRIEF).expect(PASS)
        self.assertEqual(run.document["command"], "check")
        for test in ("burn", "memtest"):
            self.assertEqual([row["device"] for row in rows(run, test)], ["0", "1"])
        self.assertEqual({row["params"]["direction"] for row in rows(run, "bandwidth")},
                         {"h2d", "d2h", "bidir", "d2d", "p2p"})

    def test_the_screen_shows_which_step_of_which_gpu_failed(self):
        machine = Machine(GPU, {**GPU, "corrupts": "d2h"}, {**GPU, "name": "Other"})
        text = machine.run(*BRIEF).expect(FAIL).out
        self.assertRegex(text, r"2 x Stand-in H100\n +peak expect +0 +1\nbf16 +TF/s +\S+ +\S+\n")
        self.assertRegex(text, r"\nto host +GB/s +\S+ +FAIL\n")
        self.assertRegex(text, r"\nverdict +PASS +FAIL\nPASS covers .* 6 patterns over 8\d% of")
        self.assertRegex(text, r"(?s)\nDevice 1: .*GPU-00000001.*\nDevice 2: Other")
        self.assertRegex(text, r"\nfail: device 1: Wrong data .*And 1 more like it.*\n  Try the"
                               r" card in another slot")

    def test_a_gpu_that_drops_out_casts_no_doubt_on_the_others(self):
        machine = Machine(GPU, GPU, {**GPU, "fail": {"cuCtxCreate_v2": {}}})
        text = machine.run(*BRIEF).expect(ERROR).out
        self.assertRegex(text, r"\ncopies +GB/s +ERROR\n")
        self.assertRegex(text, r"\nnote: GPUs 0-2: No peer copies .* GPU 2, .* own tests\.\n")

    def test_advice_names_no_option_that_a_check_lacks(self):
        run = check(Machine({**GPU, "most_pinned_bytes": 20000}), *BRIEF).expect(INCOMPLETE)
        advice = [each["advice"] for each in run.findings("host-memory-refused")]
        self.assertEqual(advice[:1], ["Free some of the host's memory."])
        self.assertEqual([each for each in advice if "--" in each], [])

    def test_a_missing_card_fails_and_a_hidden_one_is_an_error(self):
        for second, status in (([], FAIL), ([GPU], ERROR)):
            machine = Machine(GPU, *second, env={"CUDA_VISIBLE_DEVICES": "0"})
            run = check(machine, *BRIEF, "--expect-gpus", 2).expect(status)
            self.assertIn("2 GPUs were expected", only_finding(run, "too-few-gpus")["message"])
            self.assertEqual(verdicts(run), ["PASS"])
        check(Machine(GPU), *BRIEF, "--expect-gpus", 1).expect(PASS)

    def test_the_cpu_does_not_stand_in_for_gpus_that_are_expected(self):
        machine = Machine(cuda=None, nvml=None, files=LITTLE_MEMORY)
        run = check(machine, *BRIEF, "--mem=1KiB", "--device=auto", "--expect-gpus=1")
        self.assertIn("too-few-gpus", codes(run.expect(ERROR)))


@needs_kernels
class Speed(unittest.TestCase):
    def test_a_slow_gpu_fails_beside_its_like_whatever_the_model(self):
        unknown = {"capability": 150, "name": "Future"}
        machine = Machine(USUAL, {**slow(), "sensors": {"power_limit_w": 699.5}},
                          {**USUAL, **unknown}, {**slow(), **unknown})
        run = check(machine, *TIMED).expect(FAIL)
        self.assertEqual(speed_findings(run),
                         [(gpu, "fail", "slower-than-neighbours") for gpu in "13"])
        self.assertEqual(verdicts(run), ["PASS", "FAIL", "PASS", "FAIL"])

    def test_it_does_not_beside_another_model_or_if_the_owner_allows_it(self):
        for other, words in (({**slow(), "name": "Other"}, ()), (slow(), ("--tolerance", "100%"))):
            run = check(Machine(USUAL, other), *TIMED, *words).expect(PASS)
            self.assertEqual(speed_findings(run), [])

    def test_one_that_another_program_used_is_not_cleared(self):
        machine = Machine(USUAL, {**slow(), "sensors": {"other_processes": 1}})
        run = check(machine, *TIMED).expect(INCOMPLETE)
        self.assertEqual(only_finding(run, "slow-while-shared")["device"], "1")

    def test_a_burn_warns_of_it(self):
        machine = Machine(*({**gpu, "memory_mib": 1024} for gpu in (USUAL, slow())))
        run = harness.run_json("burn", *TIMED_BURN, env=machine.env).expect(PASS)
        self.assertEqual(speed_findings(run), [("1", "warning", "slower-than-neighbours")])
        run = machine.run("gpu_burn", "--size", 8, "--mem", "256KiB", *PATIENT, 1).expect(PASS)
        self.assertIn("slower than", run.err)

    def test_a_lone_link_is_held_against_its_slot(self):
        # With less memory, the copies would be too small to be judged.
        words = ("--size", 8, "--duration", 0.05, "--mem", "1KiB")
        for rate, status, found in ((12, FAIL, ["below-floor"]), (27, PASS, ["below-floor"]),
                                    (55, PASS, [])):
            gpu = {**GPU, "memory_mib": 160, "link_gb_per_s": rate}
            run = check(Machine(gpu), *words).expect(status)
            self.assertEqual([code for code in codes(run) if code == "below-floor"], found)

    def test_a_slow_link_fails_beside_its_like(self):
        gpus = [{**GPU, "memory_mib": 160, "link_gb_per_s": rate, "peers": False}
                for rate in (30, 55)]
        run = check(Machine(*gpus), "--size", 8, "--duration", 0.05, "--mem", "1KiB")
        self.assertEqual(verdicts(run.expect(FAIL)), ["FAIL", "PASS"])

    def test_a_saved_run_is_a_yardstick_for_its_like_alone(self):
        saved = new_folder() / "good.json"
        Machine(USUAL).run(*TIMED, "--json", saved).expect(PASS)
        saved.write_text("\ufeff" + json.dumps(json.loads(saved.read_text()), sort_keys=True))
        run = check(Machine(slow(), {**USUAL, "name": "Other"}), *TIMED, "--baseline", saved)
        self.assertEqual([each[::2] for each in speed_findings(run)],
                         [("0", "slower-than-baseline")])
        self.assertEqual((only_finding(run, "baseline-unmatched")["device"], verdicts(run)[1]),
                         ("1", "INCOMPLETE"))


class Baselines(unittest.TestCase):
    def test_only_a_good_run_will_do(self):
        folder = new_folder()
        words = (*CPU, "--size=64", "--duration=0.05")
        Machine().run("burn", *words, "--inject=nan", "--json", folder / "failed").expect(FAIL)
        Machine().run("info", *CPU, "--json", folder / "idle").expect(PASS)
        (folder / "cut").write_text((folder / "failed").read_text()[:200])
        for name, cause in (("failed", "FAIL"), ("idle", "judges no speed"), ("cut", "truncated"),
                            ("absent", "No such file")):
            with self.subTest(name):
                run = Machine().run(*words, "--baseline", folder / name).expect(USAGE)
                self.assertRegex(run.err, f"--baseline: .*{cause}")

    def test_no_output_replaces_the_baseline(self):
        good = new_folder() / "good.json"
        good.write_text("kept")
        for option in ("--json", "--html", "--junit", "--csv", "--prometheus"):
            run = Machine().run(*BRIEF, "--baseline", good, option, f"{good.parent}/./good.json")
            self.assertIn("would replace the baseline", run.expect(USAGE).err)
        self.assertEqual(good.read_text(), "kept")

    def test_a_check_that_is_too_short_to_compare_is_incomplete(self):
        saved = new_folder() / "good.json"
        words = (*CPU, *BRIEF, "--mem=1KiB")
        Machine().run("burn", *CPU, *BRIEF, "--json", saved).expect(PASS)
        run = check(Machine(files=LITTLE_MEMORY), *words, "--baseline", saved).expect(INCOMPLETE)
        self.assertEqual(codes(run), ["baseline-unmatched"])
