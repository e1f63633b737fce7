"""What every layer uses: errors, words, options, budgets, kernels' compilation and threads."""
