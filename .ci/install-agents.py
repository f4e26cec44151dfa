#!/usr/bin/env python3
"""Installs the agent CLIs that the rig runs."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "shared/rig"))
from sandbox import PACKAGES, seal

seal(list(PACKAGES))
