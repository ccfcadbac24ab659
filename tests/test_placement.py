"""Which GPUs a run takes, and which cores its threads keep to, on machines that hwloc is told to imagine."""

import os
import re
import unittest
from pathlib import Path

import harness
from decks import CAHN_HILLIARD

LARGE = "grid.cells=[8192, 4096]"  # enough for four GPUs


def describe_machine(packages, addresses):
    """hwloc's XML for packages of these CPUs, one to a core, each with a memory node and a GPU's address."""

    def bitmap(members):
        bits = sum(1 << member for member in members)
        return ",".join(
            f"{bits >> shift & 0xFFFFFFFF:#x}" for shift in range(max(members) // 32 * 32, -1, -32)
        )

    def sets(cpus, nodes):
        return " ".join(f'{p}cpuset="{bitmap(cpus)}" {p}nodeset="{bitmap(nodes)}"' for p in ("", "complete_"))

    text = '<?xml version="1.0" encoding="UTF-8"?>\n<topology version="2.0">'
    every = [cpu for cpus in packages for cpu in cpus]
    text += f'<object type="Machine" os_index="0" {sets(every, range(len(packages)))}>'
    for node, (cpus, address) in enumerate(zip(packages, addresses, strict=True)):
        text += f'<object type="Package" os_index="{node}" {sets(cpus, [node])}>'
        text += f'<object type="NUMANode" os_index="{node}" {sets(cpus, [node])}/>'
        for cpu in cpus:
            text += f'<object type="Core" os_index="{cpu}" {sets([cpu], [node])}>'
            text += f'<object type="PU" os_index="{cpu}" {sets([cpu], [node])}/></object>'
        text += f'<object type="PCIDev" pci_busid="{address}" pci_type="0302 [10de:2330] [0000:0000] a1"/>'
        text += "</object>"
    return text + "</object></topology>\n"


class Placement(harness.Case):
    def imagine(self, packages):
        """The emulator's GPU n is at the bus n + 1. The first is put by the second package."""
        path = self.home / "machine.xml"
        path.write_text(describe_machine(packages, ["0000:02:00.0", "0000:01:00.0"]))
        return {"HWLOC_XMLFILE": str(path), "HALOSTEP_EMULATOR_GPUS": "3"}

    def cpus_of(self, devices, env, **options):
        words = ["run", self.deck(CAHN_HILLIARD), "-o", "out", "--overwrite", "--devices", devices]
        result = harness.Result(self.home / "out", self.command(*words, env=env, **options))
        cpus = [worker["cpus"] for worker in result.report["workers"]]
        self.assertEqual(re.findall(r"on CPUs (\S+)", result.process.stdout), [c for c in cpus if c])
        return cpus

    @unittest.skipUnless(harness.BACKEND == "emulated", "needs several GPUs")
    def test_threads_keep_near_their_gpus(self):
        env = self.imagine([[0, 1, 2], [3, 4, 5]])
        self.assertEqual(
            self.cpus_of("0,1,2,0", env), ["3-5", "0-2", None, "3-5"], "GPU 2 is near no package"
        )
        self.assertEqual(self.cpus_of("0,0,0,0,1", env), [None] * 4 + ["0-2"], "four threads need four cores")
        self.assertEqual(self.cpus_of("0,1", env | {"OMP_PROC_BIND": "true"}), [None] * 2)
        self.assertEqual(
            self.cpus_of("0,1", self.imagine([[0], [1]])), [None] * 2, "none is pinned to one core"
        )

    @unittest.skipUnless(harness.BACKEND == "cpu", "about CPU workers")
    def test_slabs_that_fill_the_machine_keep_to_a_node(self):
        env = self.imagine([[0, 1], [2, 3]])
        self.assertEqual(self.cpus_of("cpu:4", env), ["0-1", "0-1", "2-3", "2-3"])
        self.assertEqual(self.cpus_of("cpu:3", env), [None] * 3)

    @unittest.skipUnless(len(os.sched_getaffinity(0)) > 4, "needs five cores")
    def test_threads_move_only_within_the_mask(self):
        cpus = sorted(os.sched_getaffinity(0))[:5]
        env = self.imagine([cpus[:3], cpus[3:]]) | {"HWLOC_THISSYSTEM": "1"}
        folder, more = self.home / "out", ["--set", "checkpoint.every=5", "--devices", "cpu:4"]
        process = self.start_long_run(
            self.deck(CAHN_HILLIARD),
            folder,
            *more,
            env=env,
            preexec_fn=lambda: os.sched_setaffinity(0, cpus[1:]),
        )
        threads = [int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir()]
        masks = sorted(sorted(os.sched_getaffinity(thread)) for thread in threads)
        self.assertEqual(masks, [cpus[1:3]] * 2 + [cpus[3:]] * 2)

    @unittest.skipUnless(harness.BACKEND == "emulated", "needs several GPUs")
    def test_a_default_takes_no_more_gpus_than_it_may_have_threads(self):
        for env, expected in [
            ({}, "4 workers on GPU 0,1,2,3 (Emulated GPU)\n"),
            ({"OMP_NUM_THREADS": "2"}, "on GPU 0,1 (Emulated GPU), since OMP_NUM_THREADS allows no more\n"),
            ({"OMP_THREAD_LIMIT": "1"}, "on GPU 0 (Emulated GPU), since OMP_THREAD_LIMIT allows no more\n"),
        ]:
            words = ["check", self.deck(CAHN_HILLIARD), "--set", LARGE]
            self.assertIn(expected, self.command(*words, env=env | {"HALOSTEP_EMULATOR_GPUS": "4"}).stdout)


if __name__ == "__main__":
    harness.main()
