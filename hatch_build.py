"""Compiles the kernels into the wheel. They are only a checked cache, so its tag stays py3-none-any."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = TemporaryDirectory(prefix="reducts-")
        if version == "editable":
            return
        # The sources are found as the current folder: PYTHONPATH is pip's, for its build environment.
        settings = {"PYTHONSAFEPATH": "", "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-m", "reducts.kernels.build", self._folder.name]
        if subprocess.run(command, cwd=Path(self.root, "src"), env=os.environ | settings).returncode:
            self.app.display_warning("The kernels could not be compiled. Each will be on its first use.")
        build_data["force_include"][self._folder.name] = "reducts/kernels/compiled"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
