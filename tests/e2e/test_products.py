"""Sound devices pass at every size, in every precision and with every kernel."""

import unittest

from harness import ERROR, PASS
from machines import BRIEF, CORES, CPU, DTYPES, SMALL, Machine
from machines import codes, needs_kernels, only_finding, verdicts

# One round that the host checks, and one that the units vote on.
BOTH_ROUNDS = ("--iterations", 7, "--batch-duration", "10s")


class ProductTest(unittest.TestCase):
    def assert_verified(self, run, **params):
        run.expect(PASS)
        self.assertEqual({key: run.row["params"][key] for key in params}, params)
        self.assertEqual(run.metrics["products_verified"], run.metrics["products"])
        self.assertGreater(run.metrics["products_exact"], 0)
        self.assertGreater(run.metrics["canaries_caught"], 0)
        self.assertEqual((run.metrics["wrong_tiles"], run.row["faulty_units"]), (0, []))


class OnTheCpu(ProductTest):
    def test_odd_sizes_in_each_precision_at_each_vector_level(self):
        for vectors in ("baseline", "avx2", "avx512"):
            machine = Machine(env={"GPUKILN_CPU_VECTORS": vectors})
            for dtype in ("fp32", "fp64"):
                for size in (1, 7, 100, 128, 257, 300):
                    with self.subTest(vectors=vectors, dtype=dtype, size=size):
                        run = machine.burn(*CPU, *BOTH_ROUNDS, "--size", size, "--dtype", dtype)
                        self.assert_verified(run, size=size, dtype=dtype, engine="openmp")

    def test_the_vector_level_can_be_lowered_but_not_raised(self):
        levels = ["baseline", "avx2", "avx512"]
        best = Machine().info(*CPU).document["devices"][0]["vectors"]
        for wanted in levels:
            with self.subTest(wanted):
                run = Machine(env={"GPUKILN_CPU_VECTORS": wanted}).info(*CPU)
                self.assertEqual(
                    run.document["devices"][0]["vectors"], min(wanted, best, key=levels.index)
                )

    def test_the_defaults_reach_every_core(self):
        run = Machine().burn(*CPU, "--iterations", 1)
        self.assert_verified(run, dtype="fp32")
        self.assertEqual(run.metrics["units_verified"], len(CORES))

    def test_the_rate_counts_verified_products(self):
        metrics = Machine().burn(*CPU, "--size", 100, "--duration", "0.1s").expect(PASS).metrics
        left_out = metrics["products_full_range"] + metrics["products_sparse"]
        operations = 2 * 100**3 * (metrics["products_verified"] - left_out)
        done = metrics["tflops"] * 1e12 * metrics["rated_seconds"]
        self.assertAlmostEqual(done / operations, 1, 3)

    def test_a_missing_precision_is_not_replaced(self):
        run = Machine().burn(*CPU, "--dtype", "bf16").expect(ERROR)
        self.assertIn("fp32, fp64", only_finding(run, "unsupported-dtype")["message"])


@needs_kernels
class OnGpus(ProductTest):
    def assert_all_verified(self, machine, dtypes, sizes, engine):
        for size in sizes:
            with self.subTest(size=size):
                run = machine.burn(*BOTH_ROUNDS, "--size", size, "--dtype=all", "--engine", engine)
                rows = run.expect(PASS).document["results"]
                self.assertEqual([row["params"]["dtype"] for row in rows], list(dtypes))
                for row in rows:
                    self.assertEqual(row["params"]["engine"], engine)
                    self.assertEqual(row["metrics"]["products_verified"], 7)
                    self.assertEqual(row["metrics"]["products_exact"], 3)

    def test_odd_sizes_in_each_precision_with_each_engine(self):
        for engine in ("tuned", "portable", "cublas"):
            self.assert_all_verified(Machine({}, cublas="cublas"), DTYPES, (1, 100, 257), engine)

    def test_odd_sizes_on_turing_which_has_no_asynchronous_copies(self):
        machine = Machine({"capability": 75, "name": "Tesla T4"})
        self.assert_all_verified(machine, ("fp16", "int8", "fp32", "fp64"), (1, 257), "portable")

    def test_hopper_pairs_sms_only_where_none_is_left_out(self):
        for gpu, paired in (({}, True), ({"sms": 7}, False), ({"clusters": False}, False)):
            with self.subTest(gpu):
                machine = Machine(gpu)
                run = machine.burn(*BOTH_ROUNDS, "--size", 256)
                self.assert_verified(run, dtype="bf16")
                self.assertEqual(bool(machine.calls("hopper_bf16_paired")), paired)
                self.assertEqual(run.metrics["units_verified"], gpu.get("sms", 6))

    def test_hopper_leaves_out_padding_of_any_width_and_pads_large_sizes_to_pairs(self):
        for size in (160, 321, 1025):
            with self.subTest(size=size):
                machine = Machine({})
                run = machine.burn("--iterations", 1 if size > 1000 else 7, "--size", size)
                self.assert_verified(run)
                self.assertEqual(bool(machine.calls("hopper_bf16_paired")), size != 321)

    def test_any_number_of_sms_is_covered(self):
        for sms in (1, 2, 3, 4, 12):
            with self.subTest(sms=sms):
                run = Machine({"sms": sms}).burn(*BRIEF)
                self.assert_verified(run)
                self.assertEqual((run.metrics["units_verified"], codes(run)), (sms, []))

    def test_each_gpu_gets_its_hottest_precision_even_if_it_is_unknown(self):
        gpus = [{"capability": each} for each in (90, 89, 150)]
        gpus += [{"capability": 75, "name": f"GeForce {each}"} for each in ("RTX 2080", "GTX 1660")]
        run = Machine(*gpus).burn(*SMALL, *BOTH_ROUNDS).expect(PASS)
        dtypes = [row["params"]["dtype"] for row in run.document["results"]]
        self.assertEqual(dtypes, ["bf16", "bf16", "bf16", "fp16", "fp32"])

    def test_a_missing_precision_is_refused_before_any_load(self):
        for capability, dtype in ((86, "fp8"), (75, "bf16")):
            with self.subTest(dtype):
                machine = Machine({}, {"capability": capability})
                run = machine.burn(*BRIEF, "--dtype", dtype).expect(ERROR)
                self.assertIn(dtype, only_finding(run, "unsupported-dtype")["message"])
                self.assertEqual(machine.calls("cuCtxCreate_v2"), [])

    def test_a_gpu_that_is_too_old_is_an_error(self):
        run = Machine({"capability": 37}).burn(*BRIEF).expect(ERROR)
        self.assertRegex(only_finding(run, "unsupported-gpu")["message"], r"3\.7.*5\.0")

    def test_an_old_display_card_does_not_block_the_other_gpus(self):
        run = Machine({"capability": 37}, {}).burn(*BRIEF).expect(ERROR)
        self.assertEqual(verdicts(run), ["ERROR", "PASS"])

    def test_a_slow_gpu_gets_a_smaller_default_size(self):
        # The context fails, since only the plan matters here.
        gpus = [{"sms": sms, "capability": 87, "memory_mib": 8192} for sms in (132, 4)]
        run = Machine(*gpus, fail={"cuCtxCreate_v2": {}}).burn().expect(ERROR)
        fast, slow = (row["params"]["size"] for row in run.document["results"])
        self.assertEqual(fast, 8192)
        self.assertLess(slow, fast)
