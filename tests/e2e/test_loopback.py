"""The traffic that `check` sends through each RDMA port."""

import unittest

from documents import complaints, page_of
from fleets import compare
from harness import FAIL, PASS
from machines import (
    TINY_CHECK, Machine, needs_kernels, only_finding, samples_so_far, tiny, verdicts, wait_until
)
from nodes import fault
from sysfs import DOWN, Sysfs


def machine(*faults, gpus=1, nccl=True, gpu=None, **scenario):
    """Each GPU has one port that is up, and the first also an unused one."""
    made = Machine(*[tiny(gpu)] * gpus, nccl={"faults": faults} if nccl else None,
                   env={"NCCL_IB_DISABLE": "0"}, **scenario)
    made.sysfs = Sysfs(made, gpus).rails(gpus)
    made.sysfs.adapter("mlx5_9", DOWN, switch=0, board="other")
    return made


def ports(run):
    return [(row["params"]["gpu"], row["params"]["rail"], row["verdict"])
            for row in run.document["results"] if row["test"] == "loopback-port"]


@needs_kernels
class Loopback(unittest.TestCase):
    def test_each_active_port_is_verified_by_its_nearest_gpu(self):
        good = machine(gpus=2)
        good.sysfs.adapter("mlx5_2", switch=1)
        run = good.check().expect(PASS)
        self.assertEqual(ports(run), [("0", "mlx5_0:1", "PASS"), ("1", "mlx5_1:1", "PASS"),
                                      ("1", "mlx5_2:1", "PASS")])
        self.assertEqual((run.findings("loopback-skipped"), complaints(run.document)), ([], []))
        self.assertIn("3 RDMA ports", page_of(run.document).text)

    def test_a_corrupting_adapter_is_pulled_and_its_gpu_is_not(self):
        run = machine(fault("corrupt", "mlx5_0")).check().expect(FAIL)
        self.assertEqual(only_finding(run, "corrupt-rail")["adapter"], "mlx5_0")
        self.assertEqual(verdicts(run), ["PASS"])
        fleet = compare(run.document).expect(FAIL).document
        self.assertEqual((fleet["pull"], fleet["pull_network"][0]["adapter"]), ([], "mlx5_0"))

    def test_wrong_data_without_the_adapter_too_does_not_name_it(self):
        run = machine(fault("corrupt")).check().expect(FAIL)
        self.assertNotIn("adapter", only_finding(run, "corrupt-collective"))
        self.assertEqual((run.findings("corrupt-rail"), verdicts(run)), ([], ["INCOMPLETE"]))

    def test_a_port_that_nccl_cannot_use_is_neither_verified_nor_failed(self):
        for made in (machine(fail={"ncclCommInitRank": {"status": 5}}), machine(fault("hang"))):
            run = made.check("--timeout", 3).expect(PASS)
            warning = only_finding(run, "loopback-skipped")
            self.assertEqual((warning["severity"], warning["adapter"]), ("warning", "mlx5_0"))
            self.assertEqual(ports(run), [])

    def test_without_nccl_a_note_says_so(self):
        run = machine(nccl=False).check().expect(PASS)
        self.assertEqual(only_finding(run, "loopback-skipped")["severity"], "note")

    def test_its_ranks_are_not_taken_for_other_programs(self):
        run = machine(gpu={"sensors": {"other_processes": 2}}).check()
        seen = {row["test"]: row["metrics"].get("other_processes_max")
                for row in run.document["results"]}
        self.assertEqual((seen["loopback"], seen["memtest"]), (0, 2))

    def test_its_ranks_are_no_other_programs_in_readings_from_before_they_left(self):
        # The first GPU waits while the second one's ranks hang. The energy is read with the list
        # of processes and rises each time, so samples that repeat a list have the same energy.
        sensors = {"other_processes": 2, "energy_j": list(range(1, 60))}
        made = machine(fault("hang", "mlx5_1"), gpus=2, gpu={"sensors": sensors})
        path = made.folder / "sensors.csv"

        def readings_and_counts():
            return [(row["energy_j"], row["other_processes"]) for row in samples_so_far(path, "0")]

        def is_after_the_ranks():
            seen = [count for _, count in readings_and_counts()]
            return "0" in seen and seen[-1] != "0"

        with made.running(*TINY_CHECK, "--timeout", "10m", "--interval", 0.02, "--csv", path):
            wait_until(is_after_the_ranks)
        # A list that held only the ranks must still count 0 in the last sample that repeats it.
        samples = readings_and_counts()
        last_count_of = dict(samples)
        self.assertEqual({last_count_of[reading] for reading, count in samples if count == "0"},
                         {"0"})
