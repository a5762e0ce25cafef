"""--html and --junit on a run, and the names of all outputs."""

import os
import socket
import unittest

from documents import SAVED, Page, files_of, junit_cases, saved
from harness import ERROR, FAIL, INCOMPLETE, PASS, USAGE
from machines import CPU, ENDLESS, SMALL, Machine, new_folder, wait_until

BURN = ("burn", *CPU, *SMALL, "--iterations", 2)
RANKS = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID", "JOB_COMPLETION_INDEX")
NO_RANK = dict.fromkeys(RANKS, "")


class OnARun(unittest.TestCase):
    def test_standard_output_carries_nothing_else(self):
        run = Machine().run(*BURN, "--html", "-").expect(PASS)
        self.assertRegex(run.out, r"(?s)\A<!DOCTYPE html>.*</html>\n\Z")
        self.assertIn("Verdict: PASS", run.err)

    def test_a_bad_path_is_refused_before_any_load(self):
        folder = new_folder()
        for words, hint in (
            (("--html", folder / "absent/page"), "--html: cannot write"),
            (("--junit", folder), "--junit: cannot write"),
            (("--json", folder / "one", "--html", folder / "one"), "Give each its own file"),
        ):
            machine = Machine({})
            self.assertIn(hint, machine.run("burn", *words).expect(USAGE).err)
            self.assertEqual((machine.calls("cuInit"), os.listdir(folder)), ([], []))

    def test_a_killed_run_leaves_no_earlier_pass(self):
        page, xml = new_folder() / "page", new_folder() / "xml"
        files = ("--html", page, "--junit", xml)
        Machine().run(*BURN, *files).expect(PASS)
        with Machine().running("burn", *CPU, *ENDLESS, *files):
            wait_until(lambda: "unfinished" in xml.read_text())
        self.assertEqual(Page(page.read_text()).verdict, "INCOMPLETE")
        self.assertEqual({each.tag for each in junit_cases(xml.read_text()).values()}, {"error"})

    def test_a_write_that_fails_shows_in_the_other_files(self):
        page = new_folder() / "page"
        Machine().run(*BURN, "--html", page, "--junit", "/dev/full").expect(ERROR)
        self.assertEqual(Page(page.read_text()).verdict, "ERROR")
        self.assertIn("--junit: cannot write /dev/full", page.read_text())


class JUnit(unittest.TestCase):
    def cases(self, status, *documents):
        run = Machine().run("report", *files_of(*documents), "--junit", "-").expect(status)
        return junit_cases(run.out)

    def test_each_step_of_a_check_gets_its_own_cause(self):
        document = saved("check")
        causes = {"burn": "wrong-result", "memtest": "memory-error",
                  "transfers": "corrupt-transfer"}
        document["findings"] = [
            {"severity": "fail", "device": "0", "code": code, "message": test}
            for test, code in causes.items()]
        document["findings"][0]["dtype"] = "bf16"
        for judged in (document, document["devices"][0], *document["results"]):
            judged["verdict"] = "FAIL"
        messages = {name: case.get("message") for (group, name), case
                    in self.cases(FAIL, document).items() if group.endswith("device-0")}
        self.assertEqual(messages["verdict"], "burn")
        self.assertEqual({(name.split()[0], message) for name, message in messages.items()
                          if name.split()[0] in causes}, set(zip(causes, causes)))

    def test_the_failure_names_the_card_and_the_cause(self):
        document = saved("burn")
        document["host"]["name"] = "node1.example"
        cases = self.cases(FAIL, document)
        job = "gpukiln.burn.node1_example"
        self.assertEqual({name: case.tag for name, case in cases.items()}, {
            (job, "verdict"): "failure",
            (f"{job}.device-0", "verdict"): "system-out",
            (f"{job}.device-0", "burn bf16"): "system-out",
            (f"{job}.device-0", "burn fp32"): "system-out",
            (f"{job}.device-1", "verdict"): "failure",
            (f"{job}.device-1", "burn bf16"): "failure",
            (f"{job}.device-1", "burn fp32"): "failure",
        })
        for dtype in ("bf16", "fp32"):
            first = next(each for each in document["findings"] if each["dtype"] == dtype)
            self.assertEqual(cases[f"{job}.device-1", f"burn {dtype}"].get("message"),
                             first["message"])
        for words in (document["devices"][1]["uuid"], document["findings"][0]["advice"]):
            self.assertIn(words, cases[f"{job}.device-1", "verdict"].text)

    def test_incomplete_is_not_a_skip(self):
        cases = self.cases(INCOMPLETE, {**saved("share"), "verdict": "INCOMPLETE"})
        self.assertEqual([each.get("type") for each in cases.values() if each.tag == "error"],
                         ["INCOMPLETE"])

    def test_the_same_run_twice_keeps_its_cases_apart(self):
        self.assertEqual(len(self.cases(FAIL, saved("burn"), saved("burn"))), 14)


class Names(unittest.TestCase):
    def written(self, *words, **ranks):
        folder = new_folder()
        Machine(env={**NO_RANK, **ranks}).run(*words, cwd=folder).expect(PASS)
        return sorted(os.listdir(folder))

    def test_every_output_takes_the_host_and_the_rank(self):
        for command, options in (
            (BURN, ["csv", "html", "json", "junit", "prometheus"]),
            (("report", SAVED / "0.1.0/check.json"), ["html", "json", "junit"]),
            (("compare", SAVED / "0.1.0/check.json"), ["csv", "html", "json", "junit"]),
        ):
            with self.subTest(command[0]):
                words = [f"--{each}=%h-%r.{each}" for each in options]
                self.assertEqual(self.written(*command, *words, SLURM_PROCID="17"),
                                 [f"{socket.gethostname()}-17.{each}" for each in options])

    def test_the_innermost_launcher_gives_the_rank(self):
        for first in range(len(RANKS) + 1):
            ranks = {name: str(10 + index) for index, name in enumerate(RANKS) if index >= first}
            self.assertEqual(self.written("info", *CPU, "--json", "%r", **ranks),
                             [str(10 + first) if ranks else "0"])

    def test_a_per_cent_sign(self):
        self.assertEqual(self.written("info", *CPU, "--json", "%%h 50%.%2F%"), ["%h 50%.%2F%"])

    def test_what_would_send_a_fleet_to_one_file_is_refused(self):
        for name, rank, hint in (
            ("%N.json", "1", "but not %N"),
            ("%03r.json", "1", "takes no width"),
            ("%r.json", "../x", "PMI_RANK is '../x'"),
            ("%r" * 2000, "100", "longer than"),
        ):
            machine = Machine(env={**NO_RANK, "PMI_RANK": rank})
            self.assertIn(hint, machine.run("info", "--json", name).expect(USAGE).err)
