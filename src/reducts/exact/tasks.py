"""The old home of `scan_effort`."""

from reducts.exact.effort import scan_effort as scan_effort
