"""The driver can take seconds to start, so no step but the first may wait for that."""

import os
import signal
import unittest

from harness import ERROR, FAIL, INCOMPLETE, PASS
from machines import (
    ANY_SPEED, TINY_CHECK, Machine, needs_kernels, samples_so_far, tiny, verdicts, wait_until
)
from sysfs import Sysfs

SURVEY = PEER_COPIES = 1
ALL_PRECISIONS = ("--dtype", "bf16,fp16,fp32", "--size", 8, "--iterations", 4)


def processes(machine, call, gpu=None):
    return {pid for pid, each in machine.calls(call) if gpu in (None, each)}


def with_contexts(machine):
    return processes(machine, "cuCtxCreate_v2") | processes(machine, "cuDevicePrimaryCtxRetain")


def node(gpus, **scenario):
    """It has NCCL, and an RDMA port for each GPU."""
    machine = Machine(*[tiny()] * gpus, nccl={}, env={"NCCL_IB_DISABLE": "0"}, **scenario)
    Sysfs(machine, gpus).rails(gpus)
    return machine


def starts_of_a_node(gpus):
    """Each GPU has its worker, two ranks for its port, and a rank for the all-reduce."""
    return SURVEY + PEER_COPIES + 4 * gpus


@needs_kernels
class OneWorker(unittest.TestCase):
    def test_a_gpu_keeps_its_worker_through_all_of_its_steps(self):
        machine = node(2)
        machine.check().expect(PASS)
        self.assertEqual(len(machine.calls("cuInit")), starts_of_a_node(2))
        self.assertEqual(len(processes(machine, "cuCtxCreate_v2", gpu=1)), 1 + PEER_COPIES)

    def test_a_worker_is_replaced_after_its_context_failed_and_not_after_a_wrong_result(self):
        machine = Machine({"sms": 1, "bad_sm": 0}, {"sms": 1, "fail": {"cuMemAlloc_v2": {}}})
        run = machine.burn(*ALL_PRECISIONS).expect(FAIL)
        self.assertEqual(verdicts(run), ["FAIL", "ERROR"])
        self.assertEqual([len(processes(machine, "cuCtxCreate_v2", gpu)) for gpu in (0, 1)], [1, 3])

    def test_each_step_gives_its_memory_back(self):
        machine = Machine({"sms": 1})
        run = machine.burn(*ALL_PRECISIONS).expect(PASS)
        self.assertEqual(len({row["metrics"]["bytes_free"] for row in run.document["results"]}), 1)

    def test_it_waits_while_freed_memory_slows_copies_but_not_for_ever(self):
        def copies(scrub_copies):
            machine = Machine({"sms": 1, "memory_mib": 4096, "link_gb_per_s": 5,
                               "scrub_copies": scrub_copies})
            machine.burn("--dtype", "fp32,fp64", "--size", 8, "--iterations", 4,
                         "--mem", "2GiB").expect(PASS)
            return len(machine.calls("cuMemcpyAsync"))

        # A slow copy takes 13 ms, and the wait for 2 GiB is at most 43 ms.
        at_once = copies(0)
        self.assertEqual([copies(slow) - at_once for slow in (2, 1000)], [2, 3])

    def test_while_it_waits_with_its_context_it_is_no_other_tenant(self):
        steps_before_the_copies = 3
        for sensors in ({}, {"own_pid": 1}):
            machine = Machine(tiny(**sensors), tiny({"hang": {"cuCtxCreate_v2": {}}}))
            path = machine.folder / "sensors.csv"
            with machine.running("check", "--instant", "--size", 8, "--timeout", "10m",
                                 "--interval", 0.02, "--csv", path):
                wait_until(
                    lambda: len(machine.calls("cuStreamDestroy_v2")) == steps_before_the_copies)
                self.assert_no_tenant_for_a_while(path)

    def test_it_is_no_other_tenant_in_readings_from_before_it_left(self):
        for sensors in ({}, {"own_pid": 1}):
            machine = Machine(tiny(**sensors), tiny({"hang": {"cuCtxCreate_v2": {}}}))
            path = machine.folder / "sensors.csv"
            with machine.running("burn", "--size", 8, "--iterations", 4, "--timeout", "10m",
                                 "--interval", 0.02, "--csv", path):
                wait_until(lambda: machine.calls("cuCtxDestroy_v2"))
                self.assert_no_tenant_for_a_while(path)

    def assert_no_tenant_for_a_while(self, path):
        def tenants():
            return [row["other_processes"] for row in samples_so_far(path, "0")]

        so_far = len(tenants())
        wait_until(lambda: len(tenants()) > so_far + 10)
        self.assertEqual(set(tenants()) - {""}, {"0"})

    def test_it_keeps_its_context_until_another_worker_needs_the_gpu(self):
        machine = Machine(tiny(), tiny())
        machine.check().expect(PASS)
        for call in ("cuCtxCreate_v2", "cuCtxDestroy_v2"):
            contexts = [pid for pid, gpu in machine.calls(call) if gpu == 1]
            self.assertEqual((len(contexts), len(set(contexts))), (1 + PEER_COPIES,) * 2)
        self.assertEqual(machine.calls("cuCtxCreate_v2")[-1][0],
                         machine.calls("cuCtxDestroy_v2")[-1][0])


@needs_kernels
class LaterWorkers(unittest.TestCase):
    def test_they_start_during_the_first_step_and_leave_the_gpus_alone(self):
        machine = node(3, hang={"cuCtxDestroy_v2": {}})
        with machine.running(*TINY_CHECK, "--timeout", "10m"):
            wait_until(lambda: len(machine.calls("cuInit")) == starts_of_a_node(3))
            wait_until(lambda: len(machine.calls("cuCtxDestroy_v2")) == 3)
            self.assertEqual(with_contexts(machine), processes(machine, "cuCtxDestroy_v2"))

    def test_they_do_not_compete_with_the_first_workers_for_the_driver(self):
        machine = node(2, hang={"cuCtxCreate_v2": {}})
        machine.check("--timeout", 2).expect(ERROR)
        self.assertLessEqual(len(machine.calls("cuInit")), SURVEY + 2)

    def test_they_do_not_start_long_before_their_steps(self):
        machine = node(2)
        with machine.running("check", "--duration", "10m", "--size", 8):
            for gpu in (0, 1):
                machine.await_verified_work(gpu)
            self.assertEqual(len(machine.calls("cuInit")), SURVEY + 2)

    def test_they_go_on_without_a_gpu_that_has_dropped_out(self):
        machine = Machine(tiny({"fail": {"cuMemAlloc_v2": {}}}), tiny(), tiny(), nccl={})
        run = machine.check().expect(ERROR)
        self.assertEqual(verdicts(run), ["ERROR", "PASS", "PASS"])
        self.assertEqual([row["device"] for row in run.document["results"]
                          if row["test"] == "fabric" and row["verdict"] == "PASS"], ["1", "2"])

    def test_none_starts_after_a_stop_while_the_gpus_end_one_by_one(self):
        machine = Machine(*[tiny({"slow": {"cuCtxDestroy_v2": {"seconds": 0.2 * gpu}}})
                            for gpu in range(4)], nccl={})
        starts = SURVEY + PEER_COPIES + 2 * 4
        with machine.running("check", "--duration", 14, "--dtype", "bf16", "--size", 8) as run:
            wait_until(lambda: len(machine.calls("cuInit")) == starts)
            run.process.send_signal(signal.SIGINT)
            run.finish().expect(INCOMPLETE)
        self.assertEqual(len(machine.calls("cuInit")), starts)

    def test_one_that_dies_while_it_waits_is_replaced(self):
        machine = Machine(tiny(), tiny())
        words = ("check", "--duration", 2, "--size", 8, "--mem", "64KiB", *ANY_SPEED)
        with machine.running(*words) as run:
            wait_until(lambda: len(machine.calls("cuInit")) == SURVEY + PEER_COPIES + 2
                       and len(with_contexts(machine)) >= 2)
            run.process.send_signal(signal.SIGSTOP)
            (survey, _), *_ = machine.calls("cuInit")
            waiting = processes(machine, "cuInit") - with_contexts(machine) - {survey}
            if machine.calls("cuMemcpyAsync"):
                self.skipTest("the host is so busy that the worker's step may have begun")
            os.kill(waiting.pop(), signal.SIGKILL)
            run.process.send_signal(signal.SIGCONT)
            run.finish().expect(PASS)
        self.assertEqual(len(machine.calls("cuInit")), SURVEY + 2 * PEER_COPIES + 2)
