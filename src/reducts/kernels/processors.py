"""The levels of processor that a wheel's kernels are compiled for."""

_X86_64_V2 = {"cx16", "sahf", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2"}
_X86_64_V3 = _X86_64_V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
_LEVELS = frozendict({"x86-64-v3": _X86_64_V3, "generic": set()})  # LLVM's names, and what each needs


def levels_within(features: str) -> list[str]:
    """Those that a processor can run, the best first. LLVM writes its features as `+avx2,-avx512f`."""
    present = {feature[1:] for feature in features.split(",") if feature.startswith("+")}
    return [level for level, needed in _LEVELS.items() if needed <= present]
