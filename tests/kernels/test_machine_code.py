"""The compiler kept the instructions that the kernels mean to run, in the code for sm_90."""

import collections
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import BUILD

ROOT = Path(__file__).parents[2]
PATH = f"{ROOT / '.toolchain/disassembler/bin'}:{os.environ['PATH']}"
ROW = re.compile(r'^(?:EXACT|VOTED)\((\w+),[^,]*,\s+\d+,\s+\w+,\s+\w+,\s+(\w+),\s+"([^"]*)"', re.M)
# A step has at least 21, 15 or 5 results. One machine instruction can give two of them.
MIN_COUNT = {"FAST": 10, "MEDIUM": 7, "SLOW": 3}


def dump(option, images="smtest_*", chip="sm_90"):
    return "".join(
        subprocess.run(["cuobjdump", option, "-arch", chip, image], env={"PATH": PATH},
                       capture_output=True, text=True, check=True).stdout
        for image in BUILD.glob(f"kernels/{images}.fatbin"))


def opcodes_of_kernels(prefix, listing):
    kernels = {
        code.split()[0]: collections.Counter(re.findall(r"\*/ +(?:@\S+ )?([A-Z][\w.]*)", code))
        for code in listing.split(f"Function : {prefix}")[1:]}
    if not kernels:
        raise unittest.SkipTest("this build has no machine code for sm_90")
    return kernels


def count(opcodes, start):
    return sum(number for opcode, number in opcodes.items() if opcode.startswith(start))


needs_cuobjdump = unittest.skipUnless(shutil.which("cuobjdump", path=PATH), "cuobjdump is missing")


@needs_cuobjdump
class Burn(unittest.TestCase):
    def test_nothing_holds_up_hoppers_tensor_cores(self):
        kernels = opcodes_of_kernels("hopper_", dump("-sass", "gemm_hopper", "sm_90a"))
        for name, opcodes in kernels.items():
            # Where ptxas cannot keep products in flight, it waits after each, and only says so.
            self.assertEqual(count(opcodes, "WARPGROUP.DEPBAR"), 3, name)
            self.assertLess(count(opcodes, "IMAD.WIDE"), 16, name)


@needs_cuobjdump
class Smtest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.kernels = opcodes_of_kernels("smtest_", dump("-sass"))
        cls.rows = [row for table in ROOT.glob("src/workloads/smtest/kinds/*.def")
                    if table.stem not in ("all", "volta") for row in ROW.findall(table.read_text())]

    def test_each_dense_loop_is_full_of_its_instruction(self):
        others = {"any_kind", "fill", "registers", "shared_memory", "l1"}
        self.assertEqual({name for name, _, _ in self.rows}, set(self.kernels) - others)
        for name, pace, opcode in self.rows:
            found = count(self.kernels[name], opcode)
            # A long sequence, such as a division, is a function that the loop calls.
            calls = count(self.kernels[name], "CALL") if found else 0
            self.assertGreaterEqual(max(found, calls), MIN_COUNT[pace], f"{opcode} in {name}")

    def test_the_mix_has_them_all(self):
        families = {opcode.split(".")[0] for _, _, opcode in self.rows}
        # These come only from code that the compiler knows to be uniform, or can unroll.
        missing = {each for each in families if not count(self.kernels["any_kind"], each)}
        self.assertLessEqual(missing, {"ULOP3", "ULDC", "R2P"})

    def test_the_patterns_fill_the_register_file_and_are_not_spilt(self):
        registers, stack = re.search(r"smtest_registers:\s+REG:(\d+) STACK:(\d+)",
                                     dump("-res-usage")).groups()
        # Registers are handed out in eights.
        self.assertEqual((-(-int(registers) // 8) * 8 * 512, int(stack)), (65536, 0))
        self.assertGreaterEqual(count(self.kernels["registers"], "LOP3"), 112)
