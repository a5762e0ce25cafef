"""RDMA ports on a made-up sysfs: what is read, which are named, and the machines that must pass."""

import contextlib
import os
import shutil
import struct
import unittest

import harness
from documents import complaints, files_of, page_of
from harness import FAIL, INCOMPLETE, PASS
from machines import (ANY_SPEED, Machine, codes, needs_kernels, only_finding, pci, tiny,
                      verdicts, wait_until)
from sysfs import DOWN, ETHERNET, HALF_RATE, Sysfs, write

USED = {"counters/port_rcv_packets": 123456}
# One GPU is enough, since the ports are the machine's.
CHECK = ("check", "--device", 0, "--dtype", "fp32", "--duration", 0.1, "--size", 8, "--mem",
         "64KiB", *ANY_SPEED, "--json", "-")


def node(gpus=8, **layout):
    machine = Machine(*[tiny()] * gpus)
    return machine, Sysfs(machine, gpus, **layout)


def named(run, *severities):
    return [(each["severity"], each["code"], each.get("adapter"))
            for each in run.document["findings"]
            if "nic" in each["code"] and each["severity"] in (severities or [each["severity"]])]


def check(machine, *arguments):
    return machine.run(*CHECK, *arguments)


def add_storage(sysfs, *ports):
    """Dual-port cards of the same chip, as in a DGX H100."""
    for index, port in enumerate(ports):
        sysfs.adapter(f"mlx5_{20 + index}", port, board="MT_0000000834",
                      address=f"0000:{0x70 + index // 2:02x}:00.{index % 2}")


@needs_kernels
class WhatIsRead(unittest.TestCase):
    def test_each_port_is_in_the_json_the_summary_and_the_page(self):
        machine, sysfs = node(2)
        sysfs.adapter("mlx5_10", {"counters/link_downed": 3, "counters/symbol_error": 5,
                                  "counters/port_rcv_errors": 2}, switch=0)
        sysfs.adapter("mlx5_2", switch=1)
        sysfs.adapter("<b>\x1b", {**DOWN, "counters/link_downed": "N/A (no PMA)"}, board="other")
        document = machine.info().expect(PASS).document
        self.assertEqual(complaints(document), [])
        odd, second, first = document["nics"]
        self.assertEqual(first, {
            "adapter": "mlx5_10", "port": 1, "role": "network", "state": "ACTIVE",
            "physical_state": "LinkUp", "link_layer": "InfiniBand", "gbit_per_s": 400, "lanes": 4,
            "model": "15b3:1021 MT_0000000838", "firmware": "28.39.1002", "pci": "0000:40:00.0",
            "link": {"generation": 5, "lanes": 16, "max_generation": 5, "max_lanes": 16},
            "nearest_gpu": "0", "during_run": dict.fromkeys(first["counters"]),
            "counters": {"link_downs": 3, "link_recoveries": 0, "link_errors": 7,
                         "retransmissions": 0, "packets_received": 0}})
        self.assertEqual(second["nearest_gpu"], "1")
        self.assertEqual((odd["gbit_per_s"], odd["counters"]["link_downs"]), (None, None))
        summary = machine.run("info").out
        self.assertNotIn("\x1b", summary)
        for text in (summary, page_of(document).text):
            self.assertRegex(text, r"mlx5_10 +ACTIVE +InfiniBand +400 4X +5 x16 +0 +28.39.1002")
        self.assertNotIn("<b>\x1b", page_of(document).source)
        self.assertIn("RDMA ports: 1 DOWN, 2 at 400 Gb/s\n",
                      machine.run(*CHECK[:-2]).expect(PASS).out)

    def test_ports_behind_one_switch_spread_over_its_gpus(self):
        machine, sysfs = node(4, gpus_per_switch=2)
        for index, switch in enumerate((1, 1, 0, 0)):
            sysfs.adapter(f"mlx5_{index}", switch=switch)
        ports = machine.info("--device", "0,1,2").document["nics"]
        self.assertEqual([port["nearest_gpu"] for port in ports], ["2", pci(3), "0", "1"])

    def test_a_machine_without_adapters_says_nothing(self):
        machine = Machine(tiny())
        run = check(machine).expect(PASS)
        self.assertEqual((run.document["nics"], named(run)), ([], []))
        self.assertNotIn("RDMA", machine.run("info").out)
        self.assertEqual(codes(machine.info("--expect-nics", 1).expect(FAIL)), ["too-few-nics"])


@needs_kernels
class HealthyMachines(unittest.TestCase):
    def assert_healthy(self, machine, active):
        self.assertEqual(named(check(machine, "--strict").expect(PASS), "warning", "fail"), [])
        run = machine.info("--expect-nics", active).expect(PASS)
        self.assertEqual(named(run, "warning", "fail"), [])
        return run.document["nics"]

    def test_a_dgx_with_unused_and_slower_storage_ports(self):
        for storage in (({}, ETHERNET, DOWN, {**ETHERNET, **DOWN}), ({}, {}, HALF_RATE, DOWN)):
            machine, sysfs = node()
            add_storage(sysfs.rails(8), *storage)
            self.assert_healthy(machine, 8)

    def test_storage_adapters_of_the_same_model_as_the_rails(self):
        for rails, per_switch in ((8, 1), (4, 2)):
            machine, sysfs = node(gpus_per_switch=per_switch)
            sysfs.rails(rails).adapter("mlx5_8", DOWN, switch=0)
            sysfs.adapter("mlx5_9", HALF_RATE)
            self.assert_healthy(machine, rails)

    def test_half_of_the_adapters_or_of_their_ports_have_no_cable(self):
        machine, sysfs = node()
        sysfs.rails(8, **{f"mlx5_{n}": {"port": DOWN} for n in (1, 3, 5, 7)})
        self.assert_healthy(machine, 4)
        machine, sysfs = node(4)
        for n in range(4):
            sysfs.adapter(f"first{n}", switch=n, address=f"0000:5{n}:00.0")
            sysfs.adapter(f"second{n}", DOWN if n else {}, switch=n, address=f"0000:5{n}:00.1")
        self.assert_healthy(machine, 4)

    def test_the_bridges_of_an_hgx_b200_are_no_network(self):
        machine, sysfs = node()
        sysfs.rails(8)
        for n in range(4):
            sysfs.adapter(f"mlx5_{10 + n}", {**(DOWN if n == 3 else {}), **USED},
                          address=f"0000:05:00.{n}", pcie=(3, 2))
        sysfs.adapter("smi0", DOWN, address="0000:05:00.4")
        ports = self.assert_healthy(machine, 8)
        self.assertEqual([port["role"] for port in ports], ["network"] * 8 + ["nvswitch"] * 4)
        machine.info("--expect-nics", 9).expect(FAIL)

    def test_virtual_functions_bonds_and_efa(self):
        machine, sysfs = node(4)
        sysfs.rails(4)
        for n in range(1, 5):
            sysfs.adapter(f"mlx5_{10 + n}", DOWN, switch=0, address=f"0000:40:00.{n}",
                          parent="0000:40:00.0")
        for n in range(4):
            sysfs.adapter(f"mlx5_bond_{n}", {**ETHERNET, **HALF_RATE}, switch=n)
            sysfs.adapter(f"rdmap{n}s0", {"link_layer": "Unknown", "rate": "100 Gb/sec (4X EDR)",
                                          "counters/link_downed": None},
                          chip=("0x1d0f", "0xefa1"), board=None, pcie=(3, 255))
        sysfs.adapter("mlx5_30", ETHERNET)
        ports = self.assert_healthy(machine, 13)
        self.assertEqual(len(ports), 13)
        self.assertEqual([ports[-1][key] for key in ("model", "link_layer")], ["1d0f:efa1", None])


@needs_kernels
class BadPorts(unittest.TestCase):
    def test_a_bad_rail_fails_the_machine_and_no_gpu(self):
        init = {"state": "2: INIT", "rate": "400 Gb/sec (4X NDR)"}
        for odd, code in (({"port": DOWN}, "nic-down"), ({"port": init}, "nic-down"),
                          ({"port": HALF_RATE}, "nic-slow"), ({"pcie": (5, 8)}, "nic-slow")):
            with self.subTest(odd=odd):
                machine, sysfs = node()
                sysfs.rails(8, mlx5_0=odd).adapter("mlx5_8")
                add_storage(sysfs, {}, {})
                run = check(machine).expect(FAIL)
                self.assertEqual((verdicts(run), named(run)),
                                 (["PASS"], [("fail", code, "mlx5_0")]))
                self.assertIsNone(only_finding(run, code)["device"])
                self.assertEqual(complaints(run.document), [])
                self.assertEqual(named(machine.info().expect(PASS)), [("warning", code, "mlx5_0")])
        check(machine, "--allow", code).expect(PASS)
        fleet = harness.run_json("compare", *files_of(run.document)).expect(FAIL)
        self.assertEqual(verdicts(fleet), ["PASS"])

    def test_expect_nics_decides_what_is_unused(self):
        machine, sysfs = node()
        add_storage(sysfs.rails(8, **{f"mlx5_{n}": {"port": DOWN} for n in range(4)}), *[{}] * 4)
        self.assertEqual(named(machine.info("--expect-nics", 8).expect(FAIL)),
                         [("fail", "nic-down", f"mlx5_{n}") for n in range(4)])
        machine, sysfs = node()
        sysfs.rails(8, mlx5_3={"port": DOWN})
        check(machine, "--expect-nics", 7).expect(PASS)

    def test_weaker_evidence_is_a_warning(self):
        slow_half = {f"mlx5_{n}": {"port": HALF_RATE} for n in (0, 1)}
        for count, odd, code in ((2, {"mlx5_0": {"port": {**DOWN, **USED}}}, "nic-down"),
                                 (1, {"mlx5_0": {"port": {**DOWN, **USED}}}, "nic-down"),
                                 (1, {"mlx5_0": {"pcie": (3, 16)}}, "nic-slow"),
                                 (4, {"mlx5_0": {"pcie": (5, 8), "slot": (5, 8)}}, "nic-slow"),
                                 (4, slow_half, "nic-slow")):
            with self.subTest(count=count, odd=odd):
                machine, sysfs = node(count)
                sysfs.rails(count, **odd)
                self.assertEqual(named(check(machine).expect(PASS)),
                                 [("warning", code, name) for name in odd])
        check(machine, "--strict").expect(FAIL)

    def test_a_narrow_link_that_carries_the_rate_is_no_fault(self):
        machine, sysfs = node(4)
        sysfs.rails(4, **{f"mlx5_{n}": {"port": ETHERNET, "pcie": (5, 16 if n else 8)}
                          for n in range(4)})
        self.assertEqual(named(machine.info()), [])

    def test_an_adapter_that_has_left_the_bus(self):
        machine, sysfs = node()
        add_storage(sysfs.rails(7), {}, {})
        self.assertEqual(named(machine.info()), [("warning", "too-few-nics", None)])
        machine.info("--expect-nics", 8).expect(FAIL)
        self.assertEqual(named(machine.info("--expect-nics", 7).expect(PASS)), [])


@needs_kernels
class DuringTheRun(unittest.TestCase):
    def setUp(self):
        self.machine = Machine(tiny())
        self.sysfs = Sysfs(self.machine)

    @contextlib.contextmanager
    def between_readings(self):
        """The first reading waits at the last port, whose firmware's version is a pipe."""
        self.sysfs.adapter("zz", board="other")
        pipe = self.sysfs.adapters["zz"] / "fw_ver"
        pipe.unlink()
        os.mkfifo(pipe)
        with self.machine.running(*CHECK, "--max-sensor-gap", "60s") as self.result:
            ends = []

            def has_reader():
                with contextlib.suppress(OSError):
                    ends.append(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))
                return ends
            wait_until(has_reader)
            yield
            pipe.unlink()
            os.close(ends[0])
            self.result.finish()

    def test_flaps_and_errors_name_their_ports(self):
        changes = [({"counters/link_downed": 8}, "fail", "nic-flapped"),
                   (DOWN, "fail", "nic-flapped"),
                   ({"counters/symbol_error": 60000}, "fail", "nic-errors"),
                   ({"counters/port_rcv_errors": 50}, "warning", "nic-errors"),
                   ({"counters/link_error_recovery": 1}, "warning", "nic-errors"),
                   ({"counters/symbol_error": 1}, "note", "nic-errors")]
        for index in range(len(changes)):
            self.sysfs.adapter(f"mlx5_{index}", {"counters/link_downed": 7})
        self.sysfs.adapter("gone")
        self.sysfs.adapter("roce", ETHERNET)
        interface = self.sysfs.adapters["roce"] / "device/net/eth0"
        write(interface, {"carrier_down_count": 1})
        with self.between_readings():
            for index, (files, _, _) in enumerate(changes):
                self.sysfs.change(f"mlx5_{index}", files)
            shutil.rmtree(self.sysfs.adapters["gone"])
            write(interface, {"carrier_down_count": 3})
        run = self.result.expect(FAIL)
        self.assertCountEqual(named(run), [
            ("fail", "nic-flapped", "gone"), ("fail", "nic-flapped", "roce"),
            *((*each[1:], f"mlx5_{index}") for index, each in enumerate(changes))])
        self.assertEqual(verdicts(run), ["PASS"])
        self.assertEqual(run.document["nics"][-2]["during_run"]["link_downs"], 2)

    def test_old_errors_cleared_counters_congestion_and_a_new_link_are_no_fault(self):
        old = {"counters/link_downed": 9, "counters/symbol_error": 65535}
        for name, port in (("old", old), ("cleared", old), ("busy", {}), ("new", DOWN)):
            self.sysfs.adapter(name, port)
        with self.between_readings():
            self.sysfs.change("cleared", dict.fromkeys(old, 0))
            self.sysfs.change("busy", {"hw_counters/local_ack_timeout_err": 5000})
            self.sysfs.change("new", {"state": "4: ACTIVE", "rate": "400 Gb/sec (4X NDR)",
                                      "counters/symbol_error": 900})
        self.assertEqual(named(self.result.expect(PASS)), [])

    def test_a_port_that_hangs_or_fails_to_answer_is_named(self):
        self.sysfs.rails(3, mlx5_0={"port": {"state": None}}, mlx5_2={"port": {"state": None}})
        os.mkfifo(self.sysfs.adapters["mlx5_2"] / "ports/1/state")
        run = self.machine.run(*CHECK, "--max-sensor-gap", "2s").expect(INCOMPLETE)
        self.assertEqual(named(run), [("warning", "nic-unread", f"mlx5_{n}") for n in (0, 2)])
        self.assertEqual(verdicts(run), ["PASS"])
        self.assertEqual(complaints(run.document), [])


@needs_kernels
class PeerRoutes(unittest.TestCase):
    def info(self, control, iommu, gpus=2, readable=4096):
        """The capability of ACS follows another, on each port of the root and of the switch."""
        machine, sysfs = node(gpus, gpus_per_switch=2)
        for address, folder in sysfs.devices.items():
            bits = 0x1d if address.startswith("0001") else control
            config = bytearray(4096)
            struct.pack_into("<I", config, 0x100, 0x0001 | 0x148 << 20)
            struct.pack_into("<IHH", config, 0x148, 0x000d, 0x5f, bits)
            (folder / "config").write_bytes(config[:readable])
            write(folder, {"iommu_group/type": iommu})
        run = machine.info().expect(PASS)
        return codes(run), run.document["host"]["acs_redirects"]

    def test_acs_and_the_iommu_are_reported(self):
        self.assertEqual(self.info(0x1d, "identity"), (["acs-redirects"], True))
        self.assertEqual(self.info(0x01, "DMA-FQ"), (["iommu-translates"], False))

    def test_nothing_is_said_without_root_or_without_a_peer(self):
        self.assertEqual(self.info(0x1d, "identity", readable=64), ([], None))
        self.assertEqual(self.info(0x1d, "DMA", gpus=1), ([], None))


if __name__ == "__main__":
    unittest.main()
