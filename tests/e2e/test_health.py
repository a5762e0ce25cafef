"""Each health rule fires on the card that deserves it, and spares the one that comes close."""

import re
import unittest
from pathlib import Path

from harness import ERROR, FAIL, INCOMPLETE, PASS, USAGE
from machines import (
    BRIEF, CPU, ENDLESS, SMALL, Machine, codes, codes_by_device, needs_kernels, only_finding,
    reading, verdicts
)
from timeouts import short_timeout

IDLE, POWER_CAP, HARDWARE, SOFT_HEAT, HARD_HEAT, BRAKE = 0x1, 0x4, 0x8, 0x20, 0x40, 0x80
CLOCK_SETTING = 0x2
NO_POWER, LOST, NEEDS_RESET, UNKNOWN = 8, 15, 16, 999
# Long enough for a second of slowdown, and for two readings of the slow sensors.
BURN = (*SMALL, "--duration", 2.5)
# Dozens of GPUs share two cores, which set their pace.
PATIENT = ("--max-sensor-gap", "5m", "--timeout", "5m")


def failing(call, status):
    return {**reading(), "fail": {call: {"status": status, "after": 2}}}


def laptop(**sensors):
    sensors = {"temperature_c": 74, "slowdown_c": 97, **sensors}
    return {**reading(**sensors), "name": "NVIDIA GeForce RTX 4060 Laptop GPU"}


# A code, its severity, words of its message, and the card. Quick sensors are read for each sample.
# Slow ones are read at the start, as the load begins, each second, and at the end.
FIRING = [
    ("gpu-lost", "fail", "off the bus", failing("nvmlDeviceGetClockInfo", LOST)),
    ("reset-required", "fail", "needs a reset", failing("nvmlDeviceGetClockInfo", NEEDS_RESET)),
    ("reset-required", "fail", "action: reset", reading(recovery_action=1)),
    ("reset-required", "fail", "action: reboot", reading(recovery_action=[0, 2])),
    ("reset-required", "fail", "drain and reset", reading(recovery_action=4)),
    ("reset-required", "warning", "IMEX", reading(recovery_action=5)),
    ("power-cable", "fail", "cables", failing("nvmlDeviceGetClockInfo", NO_POWER)),
    ("hardware-xid", "fail", "), Xid 119", reading(xid=[0, 48, 119, 0])),
    ("hardware-xid", "fail", "Xid 119", reading(xid=[0, 119, 0], event_types=8)),
    ("hardware-xid", "fail", "Xid 109", reading(xid=[0, 109, 0])),
    ("hardware-xid", "fail", "Xid 94", reading(xid=[0, 94, 0])),
    ("hardware-xid", "fail", "Xid 154", reading(xid=[0, 154, 0], recovery_action=None)),
    ("hardware-xid", "fail", "NVLink", reading(xid=[0, 145, 0], recovery_action=None)),
    ("earlier-ecc-errors", "fail", "already had 2", reading(ecc_uncorrected=2)),
    ("ecc-corrected", "fail", "The limit is 20000000", reading(ecc_corrected=[0, 10**9])),
    ("remapped-rows", "fail", "400 of them in this run", reading(remapped_rows=[0, 400])),
    ("remapped-rows", "fail", "The limit is 511.", reading(remapped_rows=512)),
    ("remapped-rows", "note", "12 bad rows", reading(remapped_rows=12)),
    ("no-spare-rows", "fail", "1 bank ", reading(banks_without_spares=1)),
    ("retired-pages", "fail", "63 pages", reading(retired_pages=63)),
    ("sram-threshold", "fail", "SRAM", reading(sram_threshold_exceeded=1)),
    ("unrepairable-memory", "fail", "cannot repair", reading(unrepairable_memory=1)),
    ("repair-pending", "fail", "spare", reading(channel_repair_pending=1)),
    ("repair-pending", "fail", "spare", reading(tpc_repair_pending=[0, 1])),
    ("inforom-corrupt", "fail", "infoROM", reading(inforom_corrupt=1)),
    ("ecc-off", "warning", "ships with it on", reading(ecc_enabled=0)),
    ("memory-too-hot", "fail", "125 C, and its limit is 95", reading(memory_temperature_c=125)),
    ("low-clock", "fail", "210 MHz of 1980", reading(sm_clock_mhz=210, power_w=90)),
    ("low-clock", "fail", "5000 W", reading(sm_clock_mhz=210, power_w=5000)),
    ("low-clock", "fail", "300 MHz",
     reading(sm_clock_mhz=300, power_w=200, clock_reasons=CLOCK_SETTING)),
    ("thermal-slowdown", "warning", "74 C", laptop(clock_reasons=SOFT_HEAT)),
    ("thermal-slowdown", "warning", "74 C",
     laptop(clock_reasons=SOFT_HEAT, sm_clock_mhz=700, power_w=300)),
    ("thermal-slowdown", "fail", "74 C", laptop(clock_reasons=HARDWARE | HARD_HEAT)),
    ("pcie-replays", "fail", "81 packets", reading(pcie_replays=[0, 81])),
    ("pcie-replays", "warning", "500 packets", laptop(pcie_replays=[0, 500])),
    ("nvlink-errors", "fail", "1000000000 errors", reading(nvlink_errors=[0, 10**9])),
    ("nvlink-recovery", "fail", "1 time.", reading(nvlinks=2, nvlink_recoveries=[3, 4])),
    ("fabric-fault", "fail", "not joined", reading(fabric_state=2)),
    ("fabric-fault", "fail", "failed", reading(fabric_state=3, fabric_status=UNKNOWN)),
    ("fabric-fault", "fail", "degraded", reading(fabric_state=3, fabric_health=0xA9)),
    ("sensors-unsupported", "note", "watched: ECC errors, Xid events.",
     reading(ecc_uncorrected=None, xid=None)),
    ("sensors-unsupported", "note", "watched: temperature.", reading(temperature_c=None)),
    ("ecc-uncorrectable", "fail", "1 new memory error ", reading(ecc_uncorrected=[0, 1])),
    ("remap-failed", "fail", "could not be replaced", reading(remap_failed=1)),
    ("thermal-slowdown", "fail", "Heat slowed", reading(clock_reasons=SOFT_HEAT)),
    ("thermal-slowdown", "fail", "Heat", reading(clock_reasons=POWER_CAP | HARDWARE | HARD_HEAT)),
    ("hardware-slowdown", "fail", "protection", reading(clock_reasons=HARDWARE)),
    ("hardware-slowdown", "fail", "protection", reading(clock_reasons=HARDWARE | BRAKE)),
    ("ecc-corrected", "warning", "corrected 5 new", reading(ecc_corrected=[100, 105])),
    ("remap-pending", "fail", "waiting", reading(remap_pending=[0, 1])),
    ("remap-pending", "fail", "waiting", reading(remap_pending=1, remapped_rows=None)),
    ("unclear-xid", "warning", "Xid 999 2 times", reading(xid=[[999, 2], 0])),
    ("unclear-xid", "warning", "Xid 94", reading(xid=[0, 137, 94, 0])),
    ("narrow-link", "warning", "x4, not x16", reading(pcie_lanes=4)),
    ("power-limit-lowered", "warning", "500 W", reading(power_limit_w=500)),
    ("sensor-frozen", "warning", "stayed at 27 C", reading(temperature_c=27, power_w=[80, 280])),
    ("other-tenant", "warning", "2 other processes used the card: pid 5000001, 5000002.",
     reading(other_processes=2)),
    ("other-tenant", "warning", "1 other process used the card.",
     reading(other_processes=1, own_pid=1)),
    ("program-xid", "note", "Xid 13", reading(xid=[0, 13, 0])),
    ("link-errors", "note", "2 new replays. NVLink had 1 new error.",
     reading(pcie_replays=[1, 3], nvlink_errors=[9, 10])),
]
# The code that must not fire, and why not. These cards get no finding at all.
SPARED = [
    ("gpu-lost", "a call fails for another reason", failing("nvmlDeviceGetClockInfo", UNKNOWN)),
    ("reset-required power-cable", "old drivers cannot say", reading(recovery_action=None)),
    ("hardware-xid unclear-xid program-xid earlier-xids", "a card with only the first events",
     reading(event_types=0x1f)),
    ("ecc-uncorrectable earlier-ecc-errors", "it was reset after its errors",
     reading(lifetime_ecc_uncorrected=4)),
    ("ecc-corrected", "as many as are allowed", reading(ecc_corrected=20000000)),
    ("ecc-off", "it ships with ECC off", reading(ecc_enabled=0, ecc_default=0)),
    ("no-spare-rows retired-pages", "some are left", reading(retired_pages=62)),
    ("sram-threshold unrepairable-memory repair-pending inforom-corrupt sensors-unsupported",
     "a card that has none of these",
     reading(sram_threshold_exceeded=None, unrepairable_memory=None, inforom_corrupt=None,
             channel_repair_pending=None, banks_without_spares=None)),
    ("memory-too-hot", "just below its limit", reading(memory_temperature_c=94)),
    ("memory-too-hot", "a memory that takes more heat",
     reading(memory_temperature_c=104, memory_limit_c=110)),
    ("low-clock", "a T4 at its power limit",
     {**reading(sm_clock_mhz=525), "power_w": 70, "power_limit_w": 70, "clock_mhz": 1590}),
    ("low-clock", "an idle card", reading(sm_clock_mhz=210, power_w=90, utilization_percent=5)),
    ("low-clock", "an application clock",
     reading(sm_clock_mhz=730, power_w=200, clock_reasons=CLOCK_SETTING)),
    ("fabric-fault", "a healthy fabric", reading(fabric_state=3, fabric_health=0x1AA)),
    ("fabric-fault", "it joined late", reading(fabric_state=[2, 3])),
    ("ecc-corrected", "old errors, then a reset", reading(ecc_corrected=[[5000, 2], 0])),
    ("ecc-corrected", "old errors, after a gap", reading(ecc_corrected=[None, 5000])),
    ("remap-failed remap-pending remapped-rows", "it retires pages instead",
     reading(remapped_rows=None, remap_pending=0)),
    ("thermal-slowdown hardware-slowdown brief-slowdown", "the power cap",
     reading(clock_reasons=POWER_CAP)),
    ("thermal-slowdown", "a flag that is set at rest", reading(clock_reasons=IDLE | SOFT_HEAT)),
    ("narrow-link", "it idled before the load", reading(pcie_lanes=[1, 16])),
    ("narrow-link slow-link", "the generation idles", reading(pcie_generation=1)),
    ("narrow-link", "the slot is x8", reading(pcie_lanes=8, max_lanes=8)),
    ("narrow-link", "the card is at rest", reading(pcie_lanes=1, utilization_percent=0)),
    ("link-errors pcie-replays nvlink-errors nvlink-recovery nvlinks-down no-peer-access",
     "old errors", reading(pcie_replays=900, nvlink_errors=9000, nvlink_recoveries=2)),
    ("power-limit-lowered", "it was raised", reading(power_limit_w=750)),
    ("sensor-frozen", "it follows the power",
     reading(temperature_c=[27, 40], power_w=[80, 280])),
    ("other-tenant", "our own worker has another id in a container", reading(own_pid=1)),
    ("other-tenant", "processes are hidden", reading(own_pid=None)),
    ("memory-left-behind", "only an instant check expects an idle card",
     reading(memory_used_bytes=2**35)),
    ("other-tenant", "one came and went", reading(other_processes=[0, 1, 0])),
    ("too-hot", "one wild reading", reading(temperature_c=[[60, 5], 511, 60])),
    ("too-hot", "just below the limit", reading(temperature_c=88)),
    ("too-hot", "the card's limit is a margin", reading(temperature_c=88, slowdown_c=2)),
    ("sensor-gap sensors-unavailable no-thermometer parent-sensors", "a sound card", reading()),
]
FIRED_ELSEWHERE = {"slow-link", "too-hot", "sensor-gap", "no-thermometer", "sensors-unavailable",
                   "parent-sensors", "earlier-xids", "nvlinks-down", "no-peer-access",
                   "brief-slowdown", "memory-left-behind"}


def burn_cases(cases, *arguments):
    machine = Machine(*({**case[-1], "memory_mib": 1} for case in cases))
    return machine.burn(*BURN, "--max-frozen", 1, *PATIENT, *arguments)


@needs_kernels
class Rules(unittest.TestCase):
    def test_each_rule_fires_with_its_explanation_and_advice(self):
        run = burn_cases(FIRING).expect(FAIL)
        self.assertEqual(codes_by_device(run), [[case[0]] for case in FIRING])
        findings = {each["device"]: each for each in run.document["findings"]}
        for (code, severity, words, _), row in zip(FIRING, run.document["results"]):
            with self.subTest(code):
                finding = findings[row["device"]]
                self.assertEqual(finding["severity"], severity)
                self.assertIn(words, finding["message"])
                self.assertIn(finding["advice"] or "", " ".join(run.err.split()))
                self.assertTrue(finding["advice"] or severity == "note")
                self.assertEqual(row["verdict"] == "FAIL", severity == "fail")

    def test_each_rule_spares_a_healthy_card_even_when_strict(self):
        run = burn_cases(SPARED, "--strict")
        found = {case[1]: each for case, each in zip(SPARED, codes_by_device(run)) if each}
        self.assertEqual(found, {})
        run.expect(PASS)

    def test_no_rule_goes_untested_or_undocumented(self):
        root = Path(__file__).parents[2]
        rules = "".join(path.read_text() for path in root.glob("src/telemetry/rules_*.c"))
        names = re.findall(r"\{FINDING_(\w+), [a-z_]+\}", rules)
        table = {name.lower().replace("_", "-") for name in names}
        self.assertEqual({case[0] for case in FIRING} | FIRED_ELSEWHERE, table)
        self.assertEqual({code for case in SPARED for code in case[0].split()}, table)
        manual = (root / "docs/sensors.md").read_text()
        self.assertEqual([code for code in table if f"`{code}`" not in manual], [])

    def test_strict_fails_on_warnings_and_not_on_notes(self):
        cases = [case for case in FIRING if case[1] != "fail"]
        run = burn_cases(cases, "--strict").expect(FAIL)
        self.assertEqual(verdicts(run), ["PASS" if case[1] == "note" else "FAIL" for case in cases])

    def test_limits_can_be_raised(self):
        limits = {
            "ecc-corrected": ("--max-corrected", 10**9),
            "narrow-link": ("--min-lanes", "x4"),
            "power-limit-lowered": ("--min-power-limit", "70%"),
            "sensor-frozen": ("--max-frozen", "1m"),
            "other-tenant": ("--max-tenants", 2),
            "thermal-slowdown": ("--max-slowdown", "100%"),
            "hardware-slowdown": (),
            "remapped-rows": ("--max-remapped", 512, "--max-new-remapped", 400),
            "retired-pages": ("--max-retired-pages", 63),
            "memory-too-hot": ("--max-memory-temp", "off"),
            "low-clock": ("--min-clock", "10%"),
            "pcie-replays": ("--max-pcie-replays", 500),
            "nvlink-errors": ("--max-nvlink-errors", 10**9),
            "nvlink-recovery": ("--max-nvlink-recoveries", 1),
        }
        cases = [case for case in FIRING if case[0] in limits]
        run = burn_cases(cases, "--strict", *sum(limits.values(), ())).expect(PASS)
        self.assertEqual(set(codes(run)), {"brief-slowdown", "remapped-rows", "link-errors"})
        notes = [each for each in run.document["findings"] if each["code"] == "brief-slowdown"]
        self.assertEqual({each["severity"] for each in notes}, {"note"})
        self.assertTrue(any("Heat slowed" in each["message"] for each in notes))

    def test_an_allowed_finding_is_a_warning_that_costs_no_verdict(self):
        machine = Machine(reading(remap_pending=1, ecc_enabled=0), reading(remap_failed=1))
        run = machine.burn(*BRIEF, "--strict", "--allow", " Remap-Pending, ecc-off,").expect(FAIL)
        self.assertEqual(verdicts(run), ["PASS", "FAIL"])
        self.assertEqual(only_finding(run, "remap-pending")["severity"], "warning")
        for code in ("remap", "wrong-result"):
            run = machine.run("burn", "--allow", code).expect(USAGE)
            self.assertIn(f"'{code}' is not", run.err)

    def test_each_finding_on_heat_says_what_the_temperatures_point_to(self):
        pairs = {"airflow": (85, 70), "contact with the memory": (60, 92), "hot spot": (60, 65)}
        cases = [[reading(clock_reasons=SOFT_HEAT, temperature_c=core, memory_temperature_c=memory)]
                 for core, memory in pairs.values()]
        run = burn_cases(cases).expect(FAIL)
        for (words, (core, memory)), finding in zip(pairs.items(), run.document["findings"]):
            self.assertRegex(finding["message"],
                             f"core reached {core} C.*memory reached {memory} C")
            self.assertIn(words, finding["advice"])

    def test_a_fatal_xid_is_not_blamed_on_the_program_that_it_ended(self):
        run = Machine(reading(xid=[[0, 2], 149, 45, 0])).burn(*BRIEF).expect(FAIL)
        self.assertIn("NVLink", only_finding(run, "hardware-xid")["message"])
        self.assertNotIn("bug", run.err)

    def test_limits_can_be_lowered(self):
        gpus = [reading(clock_reasons=[[POWER_CAP, 2], [SOFT_HEAT, 3], POWER_CAP]),
                reading(pcie_lanes=8, max_lanes=8)]
        run = Machine(*gpus).burn(*BURN, "--max-slowdown", "0", "--min-lanes", 16).expect(FAIL)
        self.assertEqual(codes_by_device(run), [["thermal-slowdown"], ["narrow-link"]])

    def test_an_error_in_the_last_moment_of_a_short_burn_is_caught(self):
        run = Machine(reading(ecc_uncorrected=[[0, 2], 1])).burn(*BRIEF).expect(FAIL)
        self.assertEqual(codes(run), ["ecc-uncorrectable"])

    def test_an_xid_is_reported_though_the_worker_hangs_in_the_driver(self):
        gpu = {**reading(xid=[[0, 2], 79, 0]), "hang": {"cuLaunchKernel": {}}}
        run = Machine(gpu).burn(*ENDLESS, *short_timeout(1)).expect(FAIL)
        self.assertEqual(codes(run), ["hung", "gpu-lost", "hardware-xid"])

    def test_a_card_that_is_lost_during_set_up_fails(self):
        rules = {"cuCtxCreate_v2": {}, "nvmlDeviceGetHandleByUUID": {"status": LOST}}
        run = Machine({"fail": rules}, {"fail": {"cuCtxCreate_v2": {}}}).burn(*BRIEF).expect(FAIL)
        self.assertEqual(verdicts(run), ["FAIL", "ERROR"])

    def test_what_holds_for_every_precision_is_said_once(self):
        run = Machine(reading(remap_failed=1)).burn(*BRIEF, "--dtype", "fp32,fp64").expect(FAIL)
        self.assertEqual(codes(run), ["remap-failed"])
        self.assertEqual([row["verdict"] for row in run.document["results"]], ["FAIL"] * 2)

    def test_the_other_slices_of_a_card_are_no_tenants(self):
        machine = Machine({**reading(other_processes=3), "mig": "slice"})
        run = machine.burn(*BRIEF, "--strict", "--device", 0)
        self.assertEqual(codes(run.expect(PASS)),
                         ["mig-partial", "sensors-unsupported", "parent-sensors"])

    def test_a_monitor_judges_too_but_expects_other_programs(self):
        gpus = [reading(ecc_uncorrected=[0, 1]), reading(other_processes=2, temperature_c=88),
                reading(temperature_c=104)]
        run = Machine(*gpus).monitor("--duration", 0.3, "--strict").expect(FAIL)
        self.assertEqual(codes_by_device(run), [["ecc-uncorrectable"], [], ["too-hot"]])


@needs_kernels
class CutOff(unittest.TestCase):
    def test_by_default_it_is_the_cards_own_limit_or_95(self):
        gpus = [reading(temperature_c=[[60, 4], 89]), reading(temperature_c=95, slowdown_c=None)]
        run = Machine(*gpus).burn(*ENDLESS, "--dtype", "fp32,fp64").expect(FAIL)
        self.assertEqual((verdicts(run), codes(run)), (["FAIL"] * 2, ["too-hot"] * 2))
        for finding, limit in zip(run.document["findings"], (89, 95)):
            self.assertIn(f"the limit is {limit} C", finding["message"])
        self.assertEqual(
            [row["metrics"]["products"] for row in run.document["results"][1::2]], [0, 0]
        )

    def test_a_card_past_its_own_limit_fails_whatever_lower_limit_was_given(self):
        gpu = reading(temperature_c=93, clock_reasons=HARDWARE | SOFT_HEAT | HARD_HEAT)
        run = Machine(gpu).burn(*ENDLESS, "--max-temp", 80).expect(FAIL)
        self.assertEqual(codes(run), ["too-hot"])
        self.assertNotIn("within --max-slowdown", run.err)
        Machine(reading(temperature_c=93)).burn(*BRIEF, "--max-temp", 94).expect(PASS)

    def test_it_stops_only_the_hot_card(self):
        machine = Machine(reading(temperature_c=70), reading(temperature_c=69))
        run = machine.burn(*SMALL, "--duration", 1.5, "--max-temp", 70).expect(INCOMPLETE)
        self.assertEqual((verdicts(run), codes(run)), (["INCOMPLETE", "PASS"], ["too-hot"]))
        hot, cool = (row["metrics"]["seconds"] for row in run.document["results"])
        self.assertLess(hot, cool)

    def test_it_is_typed_in_many_ways(self):
        for text in ("50C", "50 °c", " 122F "):
            with self.subTest(text):
                run = Machine(reading(temperature_c=50)).burn(*ENDLESS, "--max-temp", text)
                self.assertIn("limit is 50 C", only_finding(run, "too-hot")["message"])

    def test_it_can_be_turned_off(self):
        run = Machine(reading(temperature_c=99)).burn(
            *SMALL, "--duration", 0.5, "--max-temp", "Off"
        )
        self.assertEqual(codes(run.expect(PASS)), [])

    def test_a_limit_that_cannot_be_kept_is_said_and_is_never_a_fault(self):
        for strictness, status in (((), PASS), (("--strict",), INCOMPLETE)):
            run = Machine(reading(temperature_c=None)).burn(*BRIEF, "--max-temp", 80, *strictness)
            self.assertEqual(codes(run.expect(status)), ["no-thermometer", "sensors-unsupported"])

    def test_the_cpu_has_no_thermometer(self):
        run = Machine().burn(*CPU, *BRIEF, "--max-temp", 80).expect(PASS)
        self.assertEqual(codes(run), ["no-thermometer"])

    def test_a_failure_to_start_is_not_blamed_on_the_sensors(self):
        machine = Machine({"fail": {"cuCtxCreate_v2": {}}}, nvml=None)
        self.assertEqual(
            codes(machine.burn(*BRIEF, "--max-temp", 80).expect(ERROR)), ["device-fault"]
        )
