"""How kernels are declared, compiled, cached and shipped. Each stands beside its caller."""
